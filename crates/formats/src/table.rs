//! Writes one table, row by row, as CSV or as the elements of a JSON array.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use att_model::spreadsheet_text;

/// One value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell<'a> {
    /// Unknown, or without meaning in this row.
    Null,
    /// `true` or `false`.
    Flag(bool),
    /// A whole number.
    Signed(i64),
    /// A whole number that may use all 64 bits.
    Unsigned(u64),
    /// A number that may have a fraction.
    Real(f64),
    /// A number that is already spelled out.
    Digits(&'a str),
    /// Any text; it is escaped as the syntax needs.
    Text(&'a str),
}

macro_rules! cells_from {
    ($($variant:ident: $($kind:ty),+;)+) => {$($(
        impl<'a> From<$kind> for Cell<'a> {
            fn from(value: $kind) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)+};
}

cells_from! {
    Flag: bool;
    Signed: i32, i64;
    Unsigned: u8, u16, u32, u64;
    Real: f64;
    Text: &'a str;
}

/// An array of [`Cell`]s, from values of any of their types.
#[macro_export]
macro_rules! cells {
    ($($value:expr),* $(,)?) => {
        [$($crate::table::Cell::from($value)),*]
    };
}

impl From<usize> for Cell<'_> {
    fn from(value: usize) -> Self {
        Self::Unsigned(value as u64)
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// How a table is spelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// A header line, then a line for each row.
    Csv,
    /// An object for each row, without the brackets around them.
    Json,
}

/// A table that is being written.
#[derive(Debug)]
pub struct TableWriter {
    out: BufWriter<File>,
    syntax: Syntax,
    /// What precedes each column's value.
    prefixes: Vec<String>,
    written: u64,
}

impl TableWriter {
    /// Starts a table. The columns' names need no escaping.
    pub fn new(file: File, syntax: Syntax, columns: &[&str]) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        if syntax == Syntax::Csv {
            writeln!(out, "{}", columns.join(","))?;
        }
        let prefix = |(position, name)| match (syntax, position) {
            (Syntax::Csv, 0) => String::new(),
            (Syntax::Csv, _) => ",".to_owned(),
            (Syntax::Json, 0) => format!("{{\"{name}\":"),
            (Syntax::Json, _) => format!(",\"{name}\":"),
        };
        Ok(Self { out, syntax, prefixes: columns.iter().enumerate().map(prefix).collect(), written: 0 })
    }

    /// Adds a row, whose cells come in parts.
    pub fn add(&mut self, parts: &[&[Cell<'_>]]) -> io::Result<()> {
        debug_assert_eq!(parts.iter().map(|part| part.len()).sum::<usize>(), self.prefixes.len());
        let (out, json) = (&mut self.out, self.syntax == Syntax::Json);
        if json {
            out.write_all(if self.written == 0 { b"\n" } else { b",\n" })?;
        }
        let mut digits = itoa::Buffer::new();
        for (cell, prefix) in parts.iter().copied().flatten().zip(&self.prefixes) {
            out.write_all(prefix.as_bytes())?;
            match *cell {
                Cell::Null => out.write_all(if json { b"null" } else { b"" }),
                Cell::Flag(flag) => out.write_all(if flag { b"true" } else { b"false" }),
                Cell::Signed(number) => out.write_all(digits.format(number).as_bytes()),
                Cell::Unsigned(number) => out.write_all(digits.format(number).as_bytes()),
                Cell::Real(number) => serde_json::to_writer(&mut *out, &number).map_err(io::Error::from),
                Cell::Digits(digits) => out.write_all(digits.as_bytes()),
                Cell::Text(text) if json => serde_json::to_writer(&mut *out, text).map_err(io::Error::from),
                Cell::Text(text) => csv_text(out, text),
            }?;
        }
        self.written += 1;
        out.write_all(if json { b"}" } else { b"\n" })
    }

    /// Ends the table.
    pub fn finish(self) -> io::Result<File> {
        self.out.into_inner().map_err(io::IntoInnerError::into_error)
    }
}

/// Text is always quoted, so that a spreadsheet that splits at `;` or a tab finds no second cell in it.
fn csv_text(out: &mut impl Write, text: &str) -> io::Result<()> {
    out.write_all(b"\"")?;
    for (position, part) in spreadsheet_text(text).split('"').enumerate() {
        if position > 0 {
            out.write_all(b"\"\"")?;
        }
        out.write_all(part.as_bytes())?;
    }
    out.write_all(b"\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn csv_text_is_quoted_and_never_a_formula() {
        for (text, expected) in [
            ("v_add v0, v1", "\"v_add v0, v1\""),
            ("a\"b\nc", "\"a\"\"b\nc\""),
            ("=1+1", "\"'=1+1\""),
            ("\t@x", "\"'\t@x\""),
            ("-2+3", "\"'-2+3\""),
            ("+x", "\"'+x\""),
        ] {
            let mut out = Vec::new();
            csv_text(&mut out, text).unwrap();
            assert_eq!(String::from_utf8(out).unwrap(), expected);
        }
    }
}
