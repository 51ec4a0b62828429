//! Numbers as spreadsheets of any country write them.

use att_model::parse_integer;

/// What groups digits and is never a decimal mark.
const SPACERS: [char; 4] = [' ', '\'', '\u{a0}', '\u{202f}'];

/// A cell that holds a whole number: a mark before three digits groups them, and `.0` is padding.
pub(crate) fn whole_number(cell: &str) -> Option<u64> {
    if let Ok(plain) = cell.parse() {
        return Some(plain);
    }
    if let Some((digits, zeros)) = scientific(cell) {
        // Rounding may have carried a mask of 64 ones past the greatest number.
        return Some(digits.saturating_mul(10_u64.checked_pow(zeros)?));
    }
    let mut groups: Vec<&str> =
        cell.split(|mark| matches!(mark, ',' | '.') || SPACERS.contains(&mark)).collect();
    let is_padding =
        |last: &&str| last.len() != 3 && !last.is_empty() && last.bytes().all(|digit| digit == b'0');
    if groups.len() > 1 && groups.last().is_some_and(is_padding) {
        groups.pop();
    }
    let whole = groups[1..].iter().all(|group| group.len() == 3).then(|| groups.concat())?;
    let has_only_digits = !whole.is_empty() && whole.bytes().all(|digit| digit.is_ascii_digit());
    parse_integer(&whole).ok().or((has_only_digits && whole.len() == 20).then_some(u64::MAX))
}

/// Whether a time in nanoseconds has lost its microseconds, as `1.55015E+15` has.
pub(crate) fn is_rounded(cell: &str) -> bool {
    scientific(cell).is_some_and(|(_, zeros)| zeros > 3)
}

/// The digits of a whole number like `1.25E+4`, and how many zeros follow them.
fn scientific(cell: &str) -> Option<(u64, u32)> {
    let (mantissa, exponent) = cell.split_once(['e', 'E'])?;
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let fraction = fraction.trim_end_matches('0');
    let zeros = exponent.parse::<u32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    Some((format!("{whole}{fraction}").parse().ok()?, zeros))
}

/// Reads fractions. Whether `1,234` is near one or near a thousand is learned from the file's other cells.
#[derive(Debug, Default)]
pub(crate) struct Decimals {
    has_points: bool,
    has_commas: bool,
}

impl Decimals {
    /// Takes note of a cell, if it shows which mark is the decimal one.
    pub fn learn(&mut self, cell: &str) {
        let mark = decimal_mark(cell);
        self.has_points |= mark == Some('.');
        self.has_commas |= mark == Some(',');
    }

    /// The file's decimal mark, unless its cells show none or both.
    fn mark(&self) -> Option<char> {
        (self.has_points != self.has_commas).then_some(if self.has_points { '.' } else { ',' })
    }

    /// `None` if the cell is no number, or could be either of two.
    pub fn number(&self, cell: &str, separator: u8) -> Option<f64> {
        let mark = match decimal_mark(cell).or(self.mark()) {
            Some(mark) => mark,
            // Where commas part the cells, the point is the decimal mark, as it is in rocprofv3's own files.
            None if separator == b',' || !cell.contains([',', '.']) => '.',
            None => return None,
        };
        if let (Ok(plain), '.') = (cell.parse(), mark) {
            return Some(plain);
        }
        let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, "0"));
        format!("{}.{fraction}", whole_number(whole)?).parse().ok()
    }
}

/// The decimal mark of the country that wrote this number, if it gives that away.
fn decimal_mark(cell: &str) -> Option<char> {
    let (before, after) = cell.rsplit_once([',', '.'])?;
    let is_digit = |first: char| first.is_ascii_digit();
    if !before.starts_with(is_digit) || !after.starts_with(is_digit) {
        return None;
    }
    let (last, other) = if cell[before.len()..].starts_with(',') { (',', '.') } else { ('.', ',') };
    if before.contains(last) {
        return Some(other);
    }
    let could_group = after.len() == 3 && before.len() <= 3 && !before.starts_with('0');
    (!could_group).then_some(last)
}
