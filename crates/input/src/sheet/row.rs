//! Splits a row into its cells.
//!
//! The `csv` crate cannot do this: rocprofv3 does not escape the quotes in a text, and such a row can only be
//! told apart by counting its cells from both ends.

use std::ops::Range;

/// Whether a row's quotes were in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Split {
    Sound,
    /// It ends inside a quoted text.
    Open,
    /// A quoted text goes on after its closing quote.
    StrayQuote,
}

/// The cells of one row, without their quotes and the blanks around them.
#[derive(Debug, Default)]
pub(crate) struct Row {
    /// Its first line, from 1.
    pub line: usize,
    /// The file ends in it with no line end, so it may be cut short.
    pub is_torn: bool,
    text: String,
    cells: Vec<Range<usize>>,
}

impl Row {
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|range| &self.text[range.clone()])
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// A cell; empty if the row or the table has no such column.
    pub fn text(&self, column: Option<usize>) -> &str {
        let cell =
            column.and_then(|column| self.cells.get(column)).map_or("", |range| &self.text[range.clone()]);
        // We put this mark before text that a spreadsheet would run.
        cell.strip_prefix('\'')
            .filter(|rest| rest.starts_with(['=', '+', '-', '@', '\t', '\r']))
            .unwrap_or(cell)
    }

    pub(super) fn split(&mut self, line: &str, separator: u8) -> Split {
        self.text.clear();
        self.cells.clear();
        let (mut rest, mut outcome) = (Some(line.trim_end_matches(['\n', '\r'])), Split::Sound);
        while let Some(text) = rest {
            let split;
            (rest, split) = self.take_cell(text, separator);
            if outcome == Split::Sound {
                outcome = split;
            }
        }
        outcome
    }

    /// Splits a row of `width` cells, taking all between the outer quotes of `column` as it stands.
    /// Returns whether the row has that shape.
    pub(super) fn split_around(&mut self, line: &str, separator: u8, column: usize, width: usize) -> bool {
        self.text.clear();
        self.cells.clear();
        let mut rest = line.trim_end_matches(['\n', '\r']);
        for _ in 0..column {
            let (Some(after), Split::Sound) = self.take_cell(rest, separator) else { return false };
            rest = after;
        }
        let mut from_the_end: Vec<&str> = rest.rsplitn(width - column, char::from(separator)).collect();
        let quoted = from_the_end.pop().and_then(|text| text.strip_prefix('"')?.strip_suffix('"'));
        let Some(text) = quoted.filter(|_| column + 1 + from_the_end.len() == width) else { return false };
        self.push(text);
        from_the_end.into_iter().rev().all(|cell| self.take_cell(cell, separator).1 == Split::Sound)
    }

    /// Adds the first cell of `text`, and returns what follows its separator.
    fn take_cell<'t>(&mut self, text: &'t str, separator: u8) -> (Option<&'t str>, Split) {
        let up_to_separator = |text: &'t str| match text.bytes().position(|byte| byte == separator) {
            Some(end) => (&text[..end], Some(&text[end + 1..])),
            None => (text, None),
        };
        let Some(mut quoted) = text.trim_start_matches(' ').strip_prefix('"') else {
            let (cell, rest) = up_to_separator(text);
            self.push(cell);
            return (rest, Split::Sound);
        };
        let start = self.text.len();
        loop {
            let Some(quote) = memchr::memchr(b'"', quoted.as_bytes()) else {
                self.text.push_str(quoted);
                self.close_cell(start);
                return (None, Split::Open);
            };
            self.text.push_str(&quoted[..quote]);
            quoted = &quoted[quote + 1..];
            let Some(after_escaped_quote) = quoted.strip_prefix('"') else { break };
            self.text.push('"');
            quoted = after_escaped_quote;
        }
        let (stray, rest) = up_to_separator(quoted);
        self.text.push_str(stray);
        self.close_cell(start);
        (rest, if stray.trim_ascii().is_empty() { Split::Sound } else { Split::StrayQuote })
    }

    fn push(&mut self, cell: &str) {
        let start = self.text.len();
        self.text.push_str(cell);
        self.close_cell(start);
    }

    fn close_cell(&mut self, start: usize) {
        // Spreadsheets and web pages put these in the place of blanks.
        if !self.text[start..].is_ascii() {
            let plain = self.text.split_off(start).replace('\u{a0}', " ");
            self.text.push_str(&plain);
        }
        let cell = &self.text[start..];
        let start = start + cell.len() - cell.trim_start_matches(' ').len();
        self.cells.push(start..start + cell.trim_matches(' ').len());
    }
}
