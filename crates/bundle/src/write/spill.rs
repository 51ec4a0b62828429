//! Bytes that are needed again at the end of a dispatch, kept on disk once there are many.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::ops::Deref;
use std::path::PathBuf;

use memmap2::{Mmap, UncheckedAdvice};

const IN_MEMORY: usize = 512 << 10;

/// Writes to the end of a file. It holds no descriptor, as a decode can have hundreds of these.
pub(crate) struct Appender(PathBuf);

impl Appender {
    /// Empties the file if it exists.
    pub fn create(path: PathBuf) -> io::Result<Self> {
        File::create(&path).map(|_| Self(path))
    }
}

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        OpenOptions::new().append(true).open(&self.0)?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An append-only byte string. It holds no descriptor either.
#[derive(Debug)]
pub(crate) struct Spill {
    path: PathBuf,
    on_disk: usize,
    tail: Vec<u8>,
}

/// The content of a finished [`Spill`].
pub(crate) enum Spilled {
    Held(Vec<u8>),
    Mapped(Mmap),
}

impl Spill {
    /// `path` is created, or emptied, only if it is needed.
    pub fn new(path: PathBuf) -> Self {
        Self { path, on_disk: 0, tail: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.on_disk + self.tail.len()
    }

    /// Takes the content. Nothing may be written afterwards.
    pub fn finish(&mut self) -> io::Result<Spilled> {
        if self.on_disk == 0 {
            return Ok(Spilled::Held(std::mem::take(&mut self.tail)));
        }
        self.so_far()
    }

    /// The content up to now. More may be written meanwhile.
    pub fn so_far(&mut self) -> io::Result<Spilled> {
        self.flush()?;
        // SAFETY: the file lies in our own unfinished folder, and is only ever appended to.
        unsafe { Mmap::map(&File::open(&self.path)?) }.map(Spilled::Mapped)
    }
}

impl Spilled {
    /// A reader calls [`Self::release_pages`] after about so many bytes.
    pub const RESIDENT: usize = 4 << 20;

    /// Takes the pages that were read out of the process's memory. They come back if they are read again.
    pub fn release_pages(&self) {
        if let Self::Mapped(bytes) = self {
            // SAFETY: the mapping is of a file and is never written, so its content stays the same.
            let _ = unsafe { bytes.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
    }
}

impl Write for Spill {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.tail.extend_from_slice(bytes);
        if self.tail.len() > IN_MEMORY {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let path = self.path.clone();
        let mut file = if self.on_disk == 0 { Appender::create(path)? } else { Appender(path) };
        file.write_all(&self.tail)?;
        self.on_disk += self.tail.len();
        self.tail.clear();
        Ok(())
    }
}

impl Deref for Spilled {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Held(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

/// Appends `value` in groups of seven bits, lowest first.
#[inline(always)]
pub(crate) fn put_varint(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

/// Takes a value of [`put_varint`] off the front.
#[inline(always)]
pub(crate) fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut byte = *bytes.split_off_first()?;
    let (mut value, mut shift) = (u64::from(byte), 0);
    while byte >= 0x80 {
        std::hint::cold_path();
        (byte, shift) = (*bytes.split_off_first()?, shift + 7);
        value = value & !(1 << shift) | u64::from(byte) << shift;
    }
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_whether_or_not_they_reached_the_disk() {
        let folder = tempfile::tempdir().unwrap();
        for (name, length) in [("small", 10), ("large", 3 * IN_MEMORY + 7)] {
            let bytes: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
            let mut spill = Spill::new(folder.path().join(name));
            bytes.chunks(100_000).for_each(|part| spill.write_all(part).unwrap());
            assert_eq!(spill.len(), length);
            assert!(*spill.finish().unwrap() == *bytes);
            assert_eq!(folder.path().join(name).exists(), name == "large");
        }
    }
}
