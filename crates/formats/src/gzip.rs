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

const BLOCK_BYTES: usize = 1 << 20;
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

/// Compresses what is written to it.
#[derive(Debug)]
pub struct GzipWriter<W> {
    out: W,
    level: Compression,
    threads: usize,
    block: Vec<u8>,
    /// The blocks that are being compressed, in their order.
    pending: VecDeque<JoinHandle<io::Result<Deflated>>>,
    /// Of the blocks that have been written.
    checksum: Crc,
}

impl<W: Write> GzipWriter<W> {
    /// `level` is gzip's, from 1 to 9.
    pub fn new(mut out: W, level: u32) -> io::Result<Self> {
        out.write_all(&HEADER)?;
        let (level, threads) = (Compression::new(level), compressing_threads());
        Ok(Self { out, level, threads, block: Vec::new(), pending: VecDeque::new(), checksum: Crc::new() })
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
        let (block, level) =
            (std::mem::replace(&mut self.block, Vec::with_capacity(BLOCK_BYTES)), self.level);
        let block = Arc::new(block);
        let shared = Arc::clone(&block);
        if let Ok(thread) = thread::Builder::new().spawn(move || deflate(&shared, level)) {
            self.pending.push_back(thread);
            return self.write_until(self.threads);
        }
        // Where a limit on processes allows no thread, the work is only slower.
        self.write_until(0)?;
        self.write_block(deflate(&block, level)?)
    }

    /// Writes the oldest blocks, until only that many are pending.
    fn write_until(&mut self, pending: usize) -> io::Result<()> {
        while self.pending.len() > pending {
            let thread = self.pending.pop_front().expect("one is pending");
            self.write_block(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)?;
        }
        Ok(())
    }

    fn write_block(&mut self, (bytes, checksum): Deflated) -> io::Result<()> {
        self.checksum.combine(&checksum);
        self.out.write_all(&bytes)
    }
}

fn deflate(block: &[u8], level: Compression) -> io::Result<Deflated> {
    let (mut encoder, mut checksum) =
        (DeflateEncoder::new(Vec::with_capacity(block.len() / 2), level), Crc::new());
    checksum.update(block);
    encoder.write_all(block)?;
    Ok((encoder.flush_finish()?, checksum))
}

impl<W: Write> Write for GzipWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(BLOCK_BYTES - self.block.len());
        self.block.extend_from_slice(&bytes[..taken]);
        if self.block.len() == BLOCK_BYTES {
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
        for length in [0, BLOCK_BYTES, 3 * BLOCK_BYTES + 5] {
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
