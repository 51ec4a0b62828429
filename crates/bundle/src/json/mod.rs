//! Walks a bundle's JSON without building a tree.
//!
//! Nearly all of a bundle's bytes are compact lists of small integers, which [`compact`] reads several
//! times faster than a general parser. Whatever it declines goes to `serde_json`, value by value, so
//! indentation, key order and unknown keys make no difference to the result.

mod compact;
mod file;

use serde::Deserialize;
use serde::de::IgnoredAny;

pub(crate) use file::{REMAKE, missing_file, parse_file, parse_text_file};

/// What is wrong in a file, and at which byte.
#[derive(Debug)]
pub(crate) struct Flaw {
    pub what: String,
    pub offset: usize,
}

/// Boxed, so that the hot loops return a single word.
pub(crate) type Scan<T = ()> = Result<T, Box<Flaw>>;

/// A position in a JSON text.
pub(crate) struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
}

/// Runs `read` over a whole text, which may start with a byte order mark.
pub(crate) fn parse<T>(bytes: &[u8], read: impl FnOnce(&mut Scanner<'_>) -> Scan<T>) -> Scan<T> {
    let mut json = Scanner { bytes, at: bytes.len() - att_model::without_bom(bytes).len() };
    if bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF") {
        return Err(json.flaw("the text is UTF-16, not UTF-8"));
    }
    let value = read(&mut json)?;
    match json.peek() {
        None => Ok(value),
        Some(_) => Err(json.flaw("more follows the end of the JSON")),
    }
}

impl<'a> Scanner<'a> {
    /// A complaint about the current place.
    #[cold]
    pub fn flaw(&self, what: impl Into<String>) -> Box<Flaw> {
        Box::new(Flaw { what: what.into(), offset: self.at })
    }

    /// The value of a key that must have been there.
    pub fn required<T>(&self, key: &str, value: Option<T>) -> Scan<T> {
        value.ok_or_else(|| self.flaw(format!("the key `{key}` is missing")))
    }

    /// The next byte that is no white space.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.bytes.get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                next => return next.copied(),
            }
        }
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    #[cold]
    fn expected(&mut self, what: &str) -> Box<Flaw> {
        match self.peek() {
            Some(_) => self.flaw(format!("expected {what}")),
            None => self.flaw("the file ends too early"),
        }
    }

    /// Any value, through `serde_json`.
    pub fn value<T: Deserialize<'a>>(&mut self) -> Scan<T> {
        let mut values = serde_json::Deserializer::from_slice(&self.bytes[self.at..]).into_iter();
        match values.next() {
            Some(Ok(value)) => {
                self.at += values.byte_offset();
                Ok(value)
            }
            Some(Err(cause)) if !cause.is_eof() => {
                // Its line and column count from this value, not from the start of the file.
                let text = cause.to_string();
                Err(self.flaw(text.rsplit_once(" at line ").map_or(text.as_str(), |(what, _)| what)))
            }
            _ => Err(self.flaw("the file ends too early")),
        }
    }

    /// Passes over any value.
    pub fn skip(&mut self) -> Scan {
        self.value().map(|IgnoredAny| ())
    }

    /// Calls `item` at each element of a list or member of an object. `null` is an empty one.
    #[inline]
    fn sequence(&mut self, [open, close]: [u8; 2], mut item: impl FnMut(&mut Self) -> Scan) -> Scan {
        if !self.eat(open) {
            let is_null = self.bytes[self.at..].starts_with(b"null");
            let kind = if open == b'[' { "a list" } else { "an object" };
            return if is_null { self.skip() } else { Err(self.expected(kind)) };
        }
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                let what = if close == b']' { "`,` or `]`" } else { "`,` or `}`" };
                return if self.eat(close) { Ok(()) } else { Err(self.expected(what)) };
            }
        }
    }

    /// Calls `element` at each element of a list; it must read exactly that element.
    #[inline]
    pub fn list(&mut self, element: impl FnMut(&mut Self) -> Scan) -> Scan {
        self.sequence(*b"[]", element)
    }

    /// Calls `member` with each key of an object; it must read exactly that key's value.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &str) -> Scan) -> Scan {
        self.sequence(*b"{}", |json| {
            let key: String = json.value()?;
            if json.eat(b':') { member(json, &key) } else { Err(json.expected("`:`")) }
        })
    }

    /// As [`Self::object`], for keys that are numbers.
    pub fn numbered<K: std::str::FromStr>(&mut self, mut member: impl FnMut(&mut Self, K) -> Scan) -> Scan {
        self.object(|json, key| match key.parse() {
            Ok(number) => member(json, number),
            Err(_) => Err(json.flaw(format!("the key `{key}` is no number, or too large"))),
        })
    }

    /// Reads a list whose first `columns` elements matter, and returns how many of those it had.
    #[inline]
    pub fn columns(&mut self, columns: usize, mut read: impl FnMut(&mut Self, usize) -> Scan) -> Scan<usize> {
        let mut count = 0;
        self.list(|json| {
            if count == columns {
                return json.skip();
            }
            count += 1;
            read(json, count - 1)
        })?;
        Ok(count)
    }

    /// An integer. One above `i64::MAX` keeps its bits.
    #[inline]
    pub fn integer(&mut self) -> Scan<i64> {
        self.peek();
        if let Some((value, length)) = compact::whole_integer(&self.bytes[self.at..]) {
            self.at += length;
            return Ok(value);
        }
        let number: serde_json::Number = self.value()?;
        let bits = number.as_i64().or(number.as_u64().map(u64::cast_signed));
        bits.ok_or_else(|| self.flaw(format!("{number} is not a whole number")))
    }

    /// Narrows a number to the type that holds it in memory.
    #[inline]
    pub fn fit<T: TryFrom<i64>>(&self, name: &str, value: i64) -> Scan<T> {
        T::try_from(value).map_err(|_| self.out_of_range(name, value))
    }

    /// Checks a clock, so that sums and differences of clocks cannot overflow.
    #[inline]
    pub fn clock(&self, value: i64) -> Scan<i64> {
        const LIMIT: u64 = 1 << 56;
        if value.unsigned_abs() < LIMIT { Ok(value) } else { Err(self.out_of_range("time", value)) }
    }

    #[cold]
    fn out_of_range(&self, name: &str, value: i64) -> Box<Flaw> {
        self.flaw(format!("the {name} {value} is out of range"))
    }

    /// A row of at least `least` integers. Missing columns up to `N` are 0, and later ones are passed over.
    #[inline(always)]
    pub fn row<const N: usize>(&mut self, least: usize) -> Scan<[i64; N]> {
        match compact::row(&self.bytes[self.at..]) {
            Some((row, length)) => {
                self.at += length;
                Ok(row)
            }
            None => self.spaced_row(least),
        }
    }

    #[inline(never)]
    fn spaced_row<const N: usize>(&mut self, least: usize) -> Scan<[i64; N]> {
        let mut row = [0; N];
        let found = self.columns(N, |json, column| json.integer().map(|value| row[column] = value))?;
        if found < least {
            return Err(self.flaw(format!("a row has {found} columns where {least} are needed")));
        }
        Ok(row)
    }

    /// Calls `each` with every row of a list of rows of at least `N` integers.
    #[inline]
    pub fn rows<const N: usize>(&mut self, mut each: impl FnMut(&Self, [i64; N]) -> Scan) -> Scan {
        self.list(|json| {
            let row = json.row(N)?;
            each(json, row)
        })
    }

    /// Checks a list of integers and returns its length.
    pub fn count_integers(&mut self) -> Scan<u64> {
        if let Some((count, length)) = compact::count_integers(&self.bytes[self.at..]) {
            self.at += length;
            return Ok(count);
        }
        let mut count = 0;
        self.list(|json| json.integer().map(|_| count += 1))?;
        Ok(count)
    }
}

#[cfg(test)]
mod tests;
