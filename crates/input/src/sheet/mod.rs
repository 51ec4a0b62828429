//! Reads a CSV file row by row, as a profiler wrote it or as a spreadsheet has saved it since.

mod lines;
mod numbers;
mod row;

use std::io::{self, Read};

use self::lines::Lines;
pub(crate) use self::lines::as_utf8;
pub(crate) use self::numbers::{Decimals, is_rounded, whole_number};
pub(crate) use self::row::Row;
use self::row::Split;

/// How many lines of titles and notes may stand above the header.
const MOST_LINES_ABOVE: usize = 40;
/// How many lines one row may span.
const MOST_LINES_OF_A_ROW: usize = 200;
const SEPARATORS: [u8; 4] = *b",;\t|";

/// The titles of the columns.
#[derive(Debug, Default)]
pub(crate) struct Header {
    pub titles: Vec<String>,
}

impl Header {
    /// The column with that title, whatever its letter case and whatever parts its words.
    pub fn column(&self, wanted: &str) -> Option<usize> {
        fn letters(title: &str) -> impl Iterator<Item = u8> {
            title.bytes().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase())
        }
        self.titles.iter().position(|title| letters(title).eq(letters(wanted)))
    }

    pub fn has(&self, wanted: &str) -> bool {
        self.column(wanted).is_some()
    }
}

/// A table whose header has been found.
pub(crate) struct Sheet<R> {
    pub header: Header,
    pub separator: u8,
    /// The column whose text may hold quotes that were not escaped, as rocprofv3 leaves them.
    pub free_text: Option<usize>,
    lines: Lines<R>,
    /// The lines of the current row.
    bytes: Vec<u8>,
    row: Row,
}

impl<R: Read> Sheet<R> {
    /// Reads up to the first line that `is_header` accepts with any separator.
    pub fn open(input: R, is_header: impl Fn(&Header) -> bool) -> io::Result<Option<Self>> {
        let (mut lines, mut bytes, mut row) = (Lines::new(input), Vec::new(), Row::default());
        while lines.count < MOST_LINES_ABOVE && lines.append_next(&mut bytes)? {
            for separator in SEPARATORS {
                row.split(&String::from_utf8_lossy(&bytes), separator);
                let header = Header { titles: row.cells().map(str::to_owned).collect() };
                if is_header(&header) {
                    return Ok(Some(Self { header, separator, free_text: None, lines, bytes, row }));
                }
            }
            bytes.clear();
        }
        Ok(None)
    }

    /// The next row that is neither blank nor the header again.
    pub fn next_row(&mut self) -> io::Result<Option<&Row>> {
        Ok(self.advance()?.then_some(&self.row))
    }

    /// The row that was read last.
    pub fn row(&self) -> &Row {
        &self.row
    }

    /// As [`Self::next_row`], but returns only whether there is one.
    pub fn advance(&mut self) -> io::Result<bool> {
        loop {
            self.bytes.clear();
            if !self.lines.append_next(&mut self.bytes)? {
                return Ok(false);
            }
            self.row.line = self.lines.count;
            self.read_whole_row()?;
            self.row.is_torn = !self.bytes.ends_with(b"\n") && !self.bytes.ends_with(b"\r");
            if self.row.cells().any(|cell| !cell.is_empty()) && !self.row.cells().eq(&self.header.titles) {
                return Ok(true);
            }
        }
    }

    /// Splits the line, and takes further ones while a quoted text is open.
    fn read_whole_row(&mut self) -> io::Result<()> {
        let width = self.header.titles.len();
        for _ in 0..MOST_LINES_OF_A_ROW {
            let text = String::from_utf8_lossy(&self.bytes);
            let split = self.row.split(&text, self.separator);
            if split == Split::Sound && self.row.width() <= width {
                return Ok(());
            }
            if self
                .free_text
                .is_some_and(|column| self.row.split_around(&text, self.separator, column, width))
            {
                return Ok(());
            }
            self.row.split(&text, self.separator);
            let may_go_on = split == Split::Open || split == Split::StrayQuote && self.row.width() < width;
            if !may_go_on || !self.lines.append_next(&mut self.bytes)? {
                return Ok(());
            }
        }
        Err(io::Error::other(format!("a quote in line {} is never closed", self.row.line)))
    }
}
