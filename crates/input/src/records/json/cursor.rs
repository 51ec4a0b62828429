//! Walks through a JSON file of any size, and hands out one value at a time for `serde_json` to parse.

use std::borrow::Cow;
use std::io::{self, Read};

use serde::Deserialize;

const BLOCK: usize = 1 << 18;
/// No record or table row is longer, and the value in hand lies in memory.
const LONGEST_VALUE: usize = 128 << 20;

pub(super) struct Cursor<R> {
    input: R,
    buffer: Vec<u8>,
    /// The next byte of the buffer.
    at: usize,
    /// How many bytes came before the buffer.
    passed: u64,
}

/// Parses what [`Cursor::text`] gave.
pub(super) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> io::Result<T> {
    serde_json::from_str(text).map_err(|cause| {
        // Its line and column count from the start of the value.
        let cause = cause.to_string();
        io::Error::other(cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause))
    })
}

impl<R: Read> Cursor<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: Vec::new(), at: 0, passed: 0 }
    }

    /// How many bytes have been taken.
    pub fn position(&self) -> u64 {
        self.passed + self.at as u64
    }

    /// Calls `take` with each key of an object. It must take the key's value.
    pub fn object(&mut self, mut take: impl FnMut(&mut Self, &str) -> io::Result<()>) -> io::Result<()> {
        self.sequence(*b"{}", |this| {
            let key: String = parse(&this.text()?)?;
            this.expect(b':')?;
            take(this, &key)
        })
    }

    /// Calls `take` before each item of a list. It must take the item.
    pub fn list(&mut self, take: impl FnMut(&mut Self) -> io::Result<()>) -> io::Result<()> {
        self.sequence(*b"[]", take)
    }

    /// Calls `take` with the text of each item of a list.
    pub fn texts(&mut self, mut take: impl FnMut(&str) -> io::Result<()>) -> io::Result<()> {
        self.list(|this| take(&this.text()?))
    }

    /// Takes the next value.
    pub fn text(&mut self) -> io::Result<Cow<'_, str>> {
        let length = self.pass_value(true)?;
        let bytes = &self.buffer[self.at - length..self.at];
        Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed))
    }

    /// Passes over the next value, however long.
    pub fn skip(&mut self) -> io::Result<()> {
        self.pass_value(false).map(drop)
    }

    fn sequence(
        &mut self,
        [open, close]: [u8; 2],
        mut take: impl FnMut(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.peek()? == b'n' {
            return self.skip();
        }
        self.expect(open)?;
        if self.peek()? != close {
            take(self)?;
            while self.peek()? == b',' {
                self.at += 1;
                take(self)?;
            }
        }
        self.expect(close)
    }

    fn expect(&mut self, wanted: u8) -> io::Result<()> {
        if self.peek()? != wanted {
            return Err(io::Error::other(format!("`{}` is missing", char::from(wanted))));
        }
        self.at += 1;
        Ok(())
    }

    /// The next byte that is not blank.
    fn peek(&mut self) -> io::Result<u8> {
        loop {
            match self.buffer.get(self.at) {
                Some(byte) if byte.is_ascii_whitespace() => self.at += 1,
                Some(&byte) => return Ok(byte),
                None => self.refill(0)?,
            }
        }
    }

    /// Moves past a value. With `keep`, it stays in the buffer, and its length is returned.
    fn pass_value(&mut self, keep: bool) -> io::Result<usize> {
        self.peek()?;
        let (start, mut extent) = (self.position(), Extent::default());
        loop {
            let end = extent.find_end(&self.buffer[self.at..]);
            self.at = end.map_or(self.buffer.len(), |end| self.at + end);
            let length = if keep { (self.position() - start) as usize } else { 0 };
            match end {
                Some(_) => return Ok(length),
                None if length > LONGEST_VALUE => return Err(io::Error::other("a record is too long")),
                None => self.refill(length)?,
            }
        }
    }

    /// Reads on, and drops all that has been taken but its last `kept` bytes.
    fn refill(&mut self, kept: usize) -> io::Result<()> {
        let dropped = self.at - kept;
        self.buffer.drain(..dropped);
        (self.at, self.passed) = (kept, self.passed + dropped as u64);
        match self.input.by_ref().take(BLOCK as u64).read_to_end(&mut self.buffer)? {
            0 => Err(io::Error::other("it is cut short")),
            _ => Ok(()),
        }
    }
}

/// How far into a value the search for its end has come.
#[derive(Default)]
struct Extent {
    depth: usize,
    in_string: bool,
    after_backslash: bool,
}

impl Extent {
    /// How many of these bytes still belong to the value, if it ends among them.
    fn find_end(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < bytes.len() {
            if self.after_backslash {
                (self.after_backslash, at) = (false, at + 1);
                continue;
            }
            if self.in_string {
                at += memchr::memchr2(b'"', b'\\', &bytes[at..])?;
                self.after_backslash = bytes[at] == b'\\';
                self.in_string = self.after_backslash;
                at += 1;
                if !self.in_string && self.depth == 0 {
                    return Some(at);
                }
                continue;
            }
            match bytes[at] {
                b'"' => self.in_string = true,
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' | b',' if self.depth == 0 => return Some(at),
                b'}' | b']' if self.depth == 1 => return Some(at + 1),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
            at += 1;
        }
        None
    }
}
