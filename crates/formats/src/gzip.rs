//! One gzip stream whose blocks are compressed on many threads.
//!
//! Each block is deflated by itself and ends on a byte, so the bytes do not depend on the number of threads.
//! Several gzip members would do as well, but some readers stop after the first.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

/// With more, the one thread that supplies the bytes would set the pace.
const MOST_THREADS: usize = 16;
/// Deflate, with no name and no date, from an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];
/// An empty block that is marked as the last.
const LAST_BLOCK: [u8; 2] = [3, 0];

/// A compressed block, and the checksum of what it holds.
type Deflated = (Vec<u8>, Crc);

/// How many threads a compressor is given.
pub(crate) fn compressing_threads() -> usize {
    thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS)
}

/// A part of a stream, which is compressed on a thread of its own.
#[derive(Debug)]
pub struct GzipBlock(Compressing);

#[derive(Debug)]
enum Compressing {
    Running(JoinHandle<io::Result<Deflated>>),
    Done(io::Result<Deflated>),
}

impl GzipBlock {
    /// A smaller one compresses less well.
    pub const BYTES: usize = 1 << 20;

    /// `level` is gzip's, from 1 to 9.
    pub fn start(bytes: Vec<u8>, level: u32) -> Self {
        let bytes = Arc::new(bytes);
        let shared = Arc::clone(&bytes);
        Self(match thread::Builder::new().spawn(move || deflate(&shared, level)) {
            Ok(thread) => Compressing::Running(thread),
            // Where a limit on processes allows no thread, the work is only slower.
            Err(_) => Compressing::Done(deflate(&bytes, level)),
        })
    }

    fn finish(self) -> io::Result<Deflated> {
        match self.0 {
            Compressing::Running(thread) => {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
            Compressing::Done(deflated) => deflated,
        }
    }
}

/// Compresses what is written to it.
#[derive(Debug)]
pub struct GzipWriter<W> {
    out: W,
    level: u32,
    threads: usize,
    block: Vec<u8>,
    /// The blocks that are being compressed, in their order.
    pending: VecDeque<GzipBlock>,
    /// Of the blocks that have been written.
    checksum: Crc,
}

impl<W: Write> GzipWriter<W> {
    /// `level` is gzip's, from 1 to 9.
    pub fn new(mut out: W, level: u32) -> io::Result<Self> {
        out.write_all(&HEADER)?;
        let threads = compressing_threads();
        Ok(Self { out, level, threads, block: Vec::new(), pending: VecDeque::new(), checksum: Crc::new() })
    }

    /// Goes on with a block that was started ahead of its turn.
    pub fn append(&mut self, block: GzipBlock) -> io::Result<()> {
        if !self.block.is_empty() {
            self.start_block()?;
        }
        self.pending.push_back(block);
        self.write_until(self.threads)
    }

    /// Ends the stream.
    pub fn finish(mut self) -> io::Result<W> {
        self.start_block()?;
        self.write_until(0)?;
        self.out.write_all(&LAST_BLOCK)?;
        self.out
            .write_all([self.checksum.sum(), self.checksum.amount()].map(u32::to_le_bytes).as_flattened())?;
        Ok(self.out)
    }

    fn start_block(&mut self) -> io::Result<()> {
        let block = std::mem::replace(&mut self.block, Vec::with_capacity(GzipBlock::BYTES));
        self.pending.push_back(GzipBlock::start(block, self.level));
        self.write_until(self.threads)
    }

    /// Writes the oldest blocks, until only that many are pending.
    fn write_until(&mut self, pending: usize) -> io::Result<()> {
        while self.pending.len() > pending {
            let (bytes, checksum) = self.pending.pop_front().expect("one is pending").finish()?;
            self.checksum.combine(&checksum);
            self.out.write_all(&bytes)?;
        }
        Ok(())
    }
}

fn deflate(block: &[u8], level: u32) -> io::Result<Deflated> {
    let mut encoder = DeflateEncoder::new(Vec::with_capacity(block.len() / 2), Compression::new(level));
    encoder.write_all(block)?;
    let (mut bytes, mut checksum) = (encoder.flush_finish()?, Crc::new());
    // It may wait long for its turn.
    bytes.shrink_to_fit();
    checksum.update(block);
    Ok((bytes, checksum))
}

impl<W: Write> Write for GzipWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(GzipBlock::BYTES - self.block.len());
        self.block.extend_from_slice(&bytes[..taken]);
        if self.block.len() == GzipBlock::BYTES {
            self.start_block()?;
        }
        Ok(taken)
    }

    /// Ending a block early would change the bytes, so only [`Self::finish`] writes everything.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn any_number_of_threads_gives_the_same_single_stream() {
        for length in [0, GzipBlock::BYTES, 3 * GzipBlock::BYTES + 5] {
            let text: Vec<u8> = (0..length).map(|position| (position / 7 % 251) as u8).collect();
            let [one, many] = [1, 7].map(|threads| {
                let mut writer = GzipWriter { threads, ..GzipWriter::new(Vec::new(), 3).unwrap() };
                writer.write_all(&text).unwrap();
                writer.finish().unwrap()
            });
            let mut read = Vec::new();
            flate2::read::GzDecoder::new(&many[..]).read_to_end(&mut read).unwrap();
            assert!(one == many && read == text, "{length}");
        }
    }
}
