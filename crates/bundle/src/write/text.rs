//! Writes text files that are mostly integers, a chunk at a time.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use att_model::{IoContext, Result};
use serde::Serialize;

use super::line::{CHUNK, LINE, Line};

/// Buffered text.
pub(crate) struct Text<W> {
    out: Output<W>,
    buffer: Box<[u8; CHUNK + LINE]>,
    length: usize,
}

/// Keeps a write error for [`Text::finish`], so that hot loops need no `?`.
struct Output<W>(io::Result<W>);

impl<W: Write> Output<W> {
    /// Moves what follows the chunk to the front, and returns its length. It is never empty, so
    /// [`Text::end_list`] always finds the last byte.
    #[cold]
    fn write_chunk(&mut self, buffer: &mut [u8; CHUNK + LINE], length: usize) -> usize {
        self.write(&buffer[..CHUNK]);
        buffer.copy_within(CHUNK..length, 0);
        length - CHUNK
    }

    fn write(&mut self, bytes: &[u8]) {
        if let Ok(Err(cause)) = self.0.as_mut().map(|out| out.write_all(bytes)) {
            self.0 = Err(cause);
        }
    }
}

impl Text<File> {
    /// Writes the file at `path` through `fill`.
    pub fn file(path: &Path, fill: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<()> {
        let mut text = Self::new(File::create_new(path).at("create", path)?);
        fill(&mut text).and_then(|()| text.finish()).map(drop).at("write", path)
    }
}

impl<W: Write> Text<W> {
    pub fn new(out: W) -> Self {
        let buffer = vec![0; CHUNK + LINE].into_boxed_slice().try_into().expect("the length is the array's");
        Self { out: Output(Ok(out)), buffer, length: 0 }
    }

    /// Appends a line of at most sixteen pieces for each item.
    #[inline(always)]
    pub fn lines<T>(&mut self, items: impl IntoIterator<Item = T>, mut fill: impl FnMut(&mut Line<'_>, T)) {
        let mut line = Line { bytes: &mut self.buffer, length: self.length };
        for item in items {
            if line.length > CHUNK {
                // `min` changes nothing, but spares the stores their bounds checks.
                line.length = self.out.write_chunk(line.bytes, line.length).min(LINE);
            }
            fill(&mut line, item);
        }
        self.length = line.length;
    }

    /// As [`Self::lines`], until `fill` declines an item or the chunk is full. Returns the items that are left.
    ///
    /// If `fill` calls nothing, this loop keeps all it needs in registers, and is a third faster.
    #[inline(always)]
    pub fn usual_lines<'a, T>(
        &mut self,
        mut items: &'a [T],
        mut fill: impl FnMut(&mut Line<'_>, &T) -> Option<()>,
    ) -> &'a [T] {
        let mut line = Line { bytes: &mut self.buffer, length: self.length };
        while let [item, later @ ..] = items
            && line.length <= CHUNK
            && fill(&mut line, item).is_some()
        {
            items = later;
        }
        self.length = line.length;
        items
    }

    /// Appends a list of numbers for each record, each list followed by a comma.
    #[inline(always)]
    pub fn rows<T>(&mut self, records: &[T], mut numbers: impl FnMut(&mut Line<'_>, &T)) {
        self.lines(records, |line, record| {
            line.text(b"[");
            numbers(line, record);
            line.close(b"],");
        });
    }

    /// Appends any text.
    pub fn push(&mut self, text: impl AsRef<[u8]>) {
        for part in text.as_ref().chunks(LINE) {
            if self.length > CHUNK {
                self.length = self.out.write_chunk(&mut self.buffer, self.length);
            }
            self.buffer[self.length..][..part.len()].copy_from_slice(part);
            self.length += part.len();
        }
    }

    /// Appends a value as JSON.
    pub fn json(&mut self, value: &(impl Serialize + ?Sized)) {
        self.push(serde_json::to_vec(value).expect("plain data"));
    }

    /// Ends a list whose elements each ended in a comma. rocprofv3 writes an empty one as `null`.
    pub fn end_list(&mut self) {
        self.length -= 1;
        self.push(if self.buffer[self.length] == b'[' { "null" } else { "]" });
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.out.write(&self.buffer[..self.length]);
        self.out.0
    }
}

/// Writes a small value as JSON without blanks.
pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    fs::write(path, serde_json::to_vec(value).expect("plain data")).at("write", path)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::write::line::{Clock, Ending};

    fn any_number() -> impl Strategy<Value = i64> {
        prop_oneof![-5..5000_i64, 998_000..1_002_000_i64, any::<i64>(), Just(i64::MIN), Just(i64::MAX)]
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn numbers_and_times_are_spelled_as_json(values in prop::collection::vec(any_number(), 0..300), repeats in 1..80_usize) {
            let values = values.repeat(repeats);
            let (mut text, mut clock) = (Text::new(Vec::new()), Clock::default());
            text.push("[");
            text.rows(&values, |line, &value| {
                line.time(&mut clock, value);
                line.number(value);
            });
            text.end_list();
            let pairs = (!values.is_empty()).then(|| values.iter().map(|&value| [value; 2]).collect::<Vec<_>>());
            prop_assert!(text.finish().unwrap() == serde_json::to_vec(&pairs).unwrap());
        }
    }

    #[test]
    fn an_ending_closes_a_row_with_any_id() {
        let mut text = Text::new(Vec::new());
        text.lines([0, 4096, u32::MAX], |line, id| line.end(&Ending::new(id)));
        assert_eq!(text.finish().unwrap(), b"0],4096],4294967295],");
    }

    #[test]
    fn writes_are_whole_chunks_wherever_a_list_ends() {
        #[derive(Default)]
        struct Writes(Vec<Vec<u8>>);
        impl Write for Writes {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.push(bytes.to_vec());
                Ok(bytes.len())
            }
            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
        for length in 2 * CHUNK - 12..2 * CHUNK + 3 {
            let (mut text, head) = (Text::new(Writes::default()), " ".repeat(length) + "[");
            text.push(&head);
            text.rows(&[1, 2], |line, &value| line.number(value));
            text.end_list();
            text.push("[");
            text.end_list();
            let writes = text.finish().unwrap().0;
            assert!(writes.concat() == (head + "[1],[2]]null").as_bytes(), "{length}");
            assert!(writes[..writes.len() - 1].iter().all(|write| write.len() == CHUNK), "{length}");
        }
    }

    #[test]
    fn a_write_error_surfaces_at_the_end() {
        let mut text = Text::new(File::create("/dev/full").unwrap());
        text.push(vec![b'x'; 3 * CHUNK]);
        assert_eq!(text.finish().unwrap_err().kind(), io::ErrorKind::StorageFull);
    }
}
