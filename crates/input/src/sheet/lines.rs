//! The lines of a text, whichever system ended them.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// No table has a longer row, and a file without line ends must not be read whole.
const LONGEST: usize = 16 << 20;

/// The bytes of a text as UTF-8, without the byte order mark that says if it is UTF-16.
pub(crate) fn as_utf8<R: Read>(input: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

pub(super) struct Lines<R> {
    input: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    /// How many have been read.
    pub count: usize,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::with_capacity(1 << 16, as_utf8(input)), count: 0 }
    }

    /// Appends a line with its end. Returns whether there was one.
    pub fn append_next(&mut self, line: &mut Vec<u8>) -> io::Result<bool> {
        let start = line.len();
        loop {
            let ready = self.input.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', ready);
            let taken = end.map_or(ready.len(), |end| end + 1);
            line.extend(&ready[..taken]);
            self.input.consume(taken);
            if line.len() > LONGEST {
                return Err(io::Error::other(format!("line {} is too long for a table", self.count + 1)));
            }
            if end.is_some() || taken == 0 {
                break;
            }
        }
        if line.len() == start {
            return Ok(false);
        }
        if line.ends_with(b"\r") && self.input.fill_buf()?.starts_with(b"\n") {
            line.push(b'\n');
            self.input.consume(1);
        }
        self.count += 1;
        Ok(true)
    }
}
