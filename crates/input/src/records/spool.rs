//! The nameless temporary file in which the records of an input wait, in the form of a capture's own.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use att_capture::records::{self, HEADER};
use att_model::service::{RecordVisitor, ServiceRecord};
use att_model::{Error, Result};

const BLOCK: usize = 1 << 18;

/// Takes records, and gives them back in extents. A failure to write is told by the next [`Self::cut`].
#[derive(Default)]
pub(super) struct Spool {
    /// Made with the first record.
    file: Option<Arc<File>>,
    waiting: Vec<u8>,
    /// The part of the file that was written since the last cut.
    written: Range<u64>,
    failure: Option<io::Error>,
}

impl Spool {
    pub fn push(&mut self, record: &ServiceRecord<'_>) {
        records::append(record, &mut self.waiting);
        if self.waiting.len() >= BLOCK {
            self.flush();
        }
    }

    /// The records since the last cut, if there are any.
    pub fn cut(&mut self) -> Result<Option<Extent>> {
        self.flush();
        let bytes = self.written.clone();
        self.written.start = bytes.end;
        if let Some(cause) = self.failure.take() {
            // What the file holds from here on is unknown.
            *self = Self::default();
            let error = Error::io("write in", &std::env::temp_dir(), &cause);
            return Err(error.hint("set TMPDIR to a writable folder with enough room"));
        }
        Ok(self.file.clone().filter(|_| !bytes.is_empty()).map(|file| Extent { file, bytes }))
    }

    fn flush(&mut self) {
        if self.failure.is_none() && !self.waiting.is_empty() {
            self.failure = self.write().err();
        }
        self.waiting.clear();
    }

    fn write(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(Arc::new(tempfile::tempfile()?)),
        };
        file.write_all(&self.waiting)?;
        self.written.end += self.waiting.len() as u64;
        Ok(())
    }
}

/// Some records of the spool. It keeps the file alive.
#[derive(Debug, Clone)]
pub(super) struct Extent {
    file: Arc<File>,
    bytes: Range<u64>,
}

impl Extent {
    pub fn stream(&self, visit: &mut RecordVisitor<'_>) -> Result<()> {
        let capacity = (self.bytes.end - self.bytes.start).min(BLOCK as u64) as usize;
        let input = HEADER[..].chain(BufReader::with_capacity(capacity, self.clone()));
        records::read(input, &std::env::temp_dir(), visit).map(drop)
    }
}

impl Read for Extent {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.bytes.end - self.bytes.start).min(into.len() as u64) as usize;
        let count = self.file.read_at(&mut into[..wanted], self.bytes.start)?;
        self.bytes.start += count as u64;
        Ok(count)
    }
}
