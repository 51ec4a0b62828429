//! Numbers and text as people type and read them.

use std::borrow::Cow;

/// Reads a decimal or `0x` hexadecimal integer, in either case, with optional `_` separators.
pub fn parse_integer(text: &str) -> Result<u64, String> {
    let digits = text.trim().replace('_', "");
    let parsed = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    parsed.map_err(|_| format!("`{text}` is not a whole number; write it like 15 or 0xF"))
}

/// Groups digits: 400320 becomes `400,320`.
pub fn thousands(value: impl Into<i128>) -> String {
    let value: i128 = value.into();
    let digits = value.unsigned_abs().to_string();
    let mut text = String::from(if value < 0 { "-" } else { "" });
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A count with its noun: `1 wave`, `1,416 waves`.
pub fn counted(count: u64, noun: &str) -> String {
    let plural = if noun.ends_with("ch") || noun.ends_with("ss") { "es" } else { "s" };
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { plural })
}

/// Cuts text to at most `width` characters, the last three of them dots.
pub fn shortened(text: &str, width: usize) -> String {
    if text.chars().count() <= width {
        return text.to_owned();
    }
    text.chars().take(width.saturating_sub(3)).chain("...".chars()).collect()
}

/// Escapes control characters, so that a kernel name or a path cannot drive the terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_control() {
            escaped.extend(character.escape_default())
        } else {
            escaped.push(character)
        }
    }
    Cow::Owned(escaped)
}

/// Puts a `'` before text that a spreadsheet would run as a formula.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        Cow::Owned(format!("'{text}"))
    } else {
        Cow::Borrowed(text)
    }
}

/// Drops the UTF-8 byte order mark that editors on Windows put at the start of a file.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)
}

/// The lines of a source file, ready to quote: trimmed, and cut to `width` characters, as generated
/// code can have a whole program on one line.
pub fn quotable_lines(source: &str, width: usize) -> Vec<String> {
    let text = &source[source.len() - without_bom(source.as_bytes()).len()..];
    text.lines().map(|line| line.trim().chars().take(width).collect()).collect()
}

/// Pads cells into columns, two spaces apart, and gives a line for each row.
/// Each row has a cell for each entry of `right_aligned`.
pub fn aligned_columns<Row: AsRef<[String]>>(rows: &[Row], right_aligned: &[bool]) -> Vec<String> {
    let mut widths = vec![0; right_aligned.len()];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row.as_ref()) {
            *width = cell.chars().count().max(*width);
        }
    }
    let mut lines = Vec::new();
    for row in rows {
        let mut line = String::new();
        for ((cell, &width), &right) in row.as_ref().iter().zip(&widths).zip(right_aligned) {
            // Not the formatter's own padding, which panics on a width beyond 65,535.
            let padding = " ".repeat(width - cell.chars().count());
            line += &if right { format!("{padding}{cell}  ") } else { format!("{cell}{padding}  ") };
        }
        lines.push(line.trim_end().to_owned());
    }
    lines
}

/// For `#[serde(serialize_with)]`: a path as text, even if it is not UTF-8.
pub fn serialize_path<S: serde::Serializer>(path: &std::path::Path, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(&path.display())
}

/// Joins words so that a POSIX shell splits them again, and interprets nothing in them.
pub fn shell_quoted(words: &[impl AsRef<str>]) -> String {
    let quote = |word: &str| {
        let plain = |character: char| character.is_ascii_alphanumeric() || "_-+=.,/:@%".contains(character);
        if !word.is_empty() && word.chars().all(plain) {
            word.to_owned()
        } else {
            // Single quotes keep a regex readable, which `shlex` would split into differently quoted parts.
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_read_in_either_radix_and_case() {
        for text in ["255", " 0xff", "0XFF", "2_55"] {
            assert_eq!(parse_integer(text), Ok(255), "{text}");
        }
        for text in ["", "-1", "0x", "1.5", "ff"] {
            assert!(parse_integer(text).is_err(), "{text}");
        }
    }

    #[test]
    fn digits_are_grouped() {
        assert_eq!(
            [thousands(0), thousands(999), thousands(-1000), thousands(400_320)],
            ["0", "999", "-1,000", "400,320"]
        );
    }

    #[test]
    fn quoted_lines_lose_their_byte_order_mark_indentation_and_excess() {
        assert_eq!(quotable_lines("\u{feff}// é\r\n\tint value;\n", 5), ["// é", "int v"]);
    }

    #[test]
    fn columns_are_as_wide_as_their_widest_cell_in_characters() {
        let rows = [["é", "7", "x"], ["abc", "1,000", ""]].map(|row| row.map(String::from));
        assert_eq!(aligned_columns(&rows, &[false, true, false]), ["é        7  x", "abc  1,000"]);
    }

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(printable("a\x1b[2J\nb é"), "a\\u{1b}[2J\\nb é");
    }
}
