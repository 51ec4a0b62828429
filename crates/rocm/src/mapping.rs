//! A file's bytes, without a copy in memory.

use std::fs::{self, File};
use std::io;
use std::ops::Deref;
use std::path::Path;

use att_model::{IoContext, Result};
use memmap2::{Mmap, UncheckedAdvice};

/// A read-only mapping of a whole file.
#[derive(Debug)]
pub struct Mapping(Mmap);

impl Mapping {
    /// Maps a regular file.
    pub fn open(path: &Path) -> Result<Self> {
        let map = || {
            // Opening a named pipe would wait for ever.
            if !fs::metadata(path)?.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            // SAFETY: captures are written once, under another name, and then only read. The
            // parsers check every index, so changed content would give errors, not wild reads.
            unsafe { Mmap::map(&File::open(path)?) }
        };
        map().map(Self).at("read", path)
    }

    /// Takes the pages that were read out of the process's memory. They come back if they are read again.
    pub fn release_pages(&self) {
        // SAFETY: the mapping is of a file and is never written, so its content stays the same.
        let _ = unsafe { self.0.unchecked_advise(UncheckedAdvice::DontNeed) };
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}
