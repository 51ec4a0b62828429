//! The framing of OTF2's files, and its integers.

use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

/// The size of a chunk: the least that OTF2 allows.
pub const CHUNK: u64 = 256 << 10;
/// What each file and chunk starts with. It says that integers are little-endian.
pub const OPENING: [u8; 2] = [0x03, 0x42];
/// What each file ends with.
pub const CLOSING: [u8; 2] = [0x02, 0x01];
/// The opening, and the numbers of the chunk's first and last event.
pub const HEADER_BYTES: u64 = 18;
/// The integer that stands for no value.
pub const UNDEFINED: u8 = 0xff;

/// How many bytes wait before they are written. It is small, as an archive may have thousands of locations.
const PENDING: usize = 16 << 10;

/// Appends an integer: a count of bytes, and that many.
pub fn push_integer(bytes: &mut Vec<u8>, value: u64) {
    let count = (u64::BITS - value.leading_zeros()).div_ceil(8) as usize;
    bytes.push(count as u8);
    bytes.extend(&value.to_le_bytes()[..count]);
}

/// A file of chunks that is being written. It is open only during a write, so there may be any number of them.
#[derive(Debug)]
pub struct ChunkedFile {
    path: PathBuf,
    /// Where the open chunk starts, and where the pending bytes go.
    chunk_start: u64,
    written: u64,
    pending: Vec<u8>,
    /// The events in earlier chunks, and in all.
    earlier_events: u64,
    pub events: u64,
}

impl ChunkedFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            chunk_start: 0,
            written: HEADER_BYTES,
            pending: Vec::new(),
            earlier_events: 0,
            events: 0,
        }
    }

    /// Adds bytes that must lie in one chunk.
    pub fn add(&mut self, record: &[u8]) -> io::Result<()> {
        // Zeros end a chunk, and the closing bytes the last one.
        let end = self.written + (self.pending.len() + record.len() + CLOSING.len()) as u64;
        if end > self.chunk_start + CHUNK {
            self.end_chunk()?;
            self.chunk_start += CHUNK;
            self.written = self.chunk_start + HEADER_BYTES;
            self.earlier_events = self.events;
        } else if self.pending.len() + record.len() > PENDING {
            self.flush()?;
        }
        self.pending.extend(record);
        Ok(())
    }

    pub fn add_event(&mut self, record: &[u8]) -> io::Result<()> {
        self.add(record)?;
        self.events += 1;
        Ok(())
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.pending.extend(CLOSING);
        self.end_chunk()
    }

    /// Replaces bytes of a finished file.
    pub fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let file = OpenOptions::new().write(true).create(true).truncate(false).open(&self.path)?;
        file.write_all_at(bytes, offset)
    }

    fn end_chunk(&mut self) -> io::Result<()> {
        self.flush()?;
        let [first, last] = [self.earlier_events + 1, self.events].map(u64::to_le_bytes);
        self.write_at(&[&OPENING[..], &first, &last].concat(), self.chunk_start)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_at(&self.pending, self.written)?;
        self.written += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }
}
