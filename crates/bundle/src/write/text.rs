//! Writing text files that are mostly integers.
//!
//! A bundle has about ten numbers for each instruction, so formatting them is a large part of a
//! decode. Here a number is a table lookup and one fixed-size store; what the store writes past
//! the number's end is overwritten by the next piece.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use att_model::{IoContext, Result};
use serde::Serialize;

/// Small enough to stay in the cache until the kernel has copied it. Every write but a file's last has
/// exactly this size, so that the page cache can take it as one aligned block.
const CHUNK: usize = 128 << 10;
/// Room behind a chunk for one more line. It would hold sixteen pieces of any `u8` length, so that
/// the compiler can prove every store to be in bounds.
const LINE: usize = 16 << 8;

/// The numbers below this are in a table.
pub(crate) const SMALL: usize = 4096;

/// They are together, so that one register points at all.
struct Tables {
    /// Each number and a comma, from the lowest byte.
    numbers: [u64; SMALL],
    lengths: [u8; SMALL],
    /// Three digits with leading zeros, and a comma.
    triples: [[u8; 4]; 1000],
}

static TABLES: Tables = {
    let mut tables = Tables { numbers: [b',' as u64; SMALL], lengths: [1; SMALL], triples: [*b"000,"; 1000] };
    let mut value = 0;
    while value < SMALL {
        let mut rest = value;
        while tables.lengths[value] == 1 || rest > 0 {
            tables.numbers[value] = tables.numbers[value] << 8 | (b'0' as u64 + (rest % 10) as u64);
            tables.lengths[value] += 1;
            rest /= 10;
        }
        if value < 1000 {
            tables.triples[value][0] += (value / 100) as u8;
            tables.triples[value][1] += (value / 10 % 10) as u8;
            tables.triples[value][2] += (value % 10) as u8;
        }
        value += 1;
    }
    tables
};

/// Remembers the thousands of the last time that was written, as the next one usually shares them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    base: i64,
    digits: [u8; 16],
    length: u8,
}

/// The last number of a row with the `],` after it, for one that comes again and again.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ending {
    bytes: [u8; 16],
    length: u8,
}

impl Ending {
    pub fn new(value: u32) -> Self {
        let (mut bytes, length) = spell(value);
        bytes[usize::from(length) - 1] = b']';
        Self { bytes: *bytes.first_chunk().expect("24 bytes"), length: length + 1 }
    }
}

/// The end of the text, with room for one short line.
pub(crate) struct Line<'a> {
    bytes: &'a mut [u8; CHUNK + LINE],
    length: usize,
}

impl Line<'_> {
    #[inline(always)]
    fn store<const N: usize>(&mut self, bytes: [u8; N], length: u8) {
        self.bytes[self.length..][..N].copy_from_slice(&bytes);
        self.length += usize::from(length);
    }

    /// Appends literal text.
    #[inline(always)]
    pub fn text<const N: usize>(&mut self, text: &[u8; N]) {
        self.store(*text, N as u8);
    }

    /// Appends a number and a comma.
    #[inline(always)]
    pub fn number(&mut self, value: impl Into<i64>) {
        let value: i64 = value.into();
        match usize::try_from(value) {
            Ok(small @ ..SMALL) => self.small(small),
            _ => self.length += usize::from(spell_into(&mut self.bytes[self.length..], value)),
        }
    }

    /// The same, for one that is known to be below [`SMALL`].
    #[inline(always)]
    pub fn small(&mut self, value: usize) {
        self.store(TABLES.numbers[value % SMALL].to_le_bytes(), TABLES.lengths[value % SMALL]);
    }

    /// Appends any unsigned number and a comma.
    pub fn unsigned(&mut self, value: u64) {
        let (bytes, length) = spell(value);
        self.store(bytes, length);
    }

    /// As [`Self::number`], for one of a series of times.
    #[inline(always)]
    pub fn time(&mut self, clock: &mut Clock, time: i64) {
        if let Some(since) = clock.since(time) {
            self.near_time(clock, since);
        } else if !(1000..i64::MAX / 2).contains(&time) {
            // From a higher base, the difference to a negative time could wrap round to a small one.
            self.number(time);
        } else {
            *clock = Clock::at(time);
            self.near_time(clock, (time % 1000) as usize);
        }
    }

    /// The same, with what [`Clock::since`] gave.
    #[inline(always)]
    pub fn near_time(&mut self, clock: &Clock, since: usize) {
        self.store(clock.digits, clock.length);
        self.store(TABLES.triples[since], 4);
    }

    /// Ends a row.
    #[inline(always)]
    pub fn end(&mut self, ending: &Ending) {
        self.store(ending.bytes, ending.length);
    }

    /// Replaces the comma after the last number with `text`.
    #[inline(always)]
    pub fn close<const N: usize>(&mut self, text: &[u8; N]) {
        self.length -= 1;
        self.text(text);
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self::at(1000)
    }
}

impl Clock {
    /// The last three digits of a time that shares the others.
    #[inline(always)]
    pub fn since(&self, time: i64) -> Option<usize> {
        Some(time.wrapping_sub(self.base) as usize).filter(|&since| since < 1000)
    }

    #[cold]
    fn at(time: i64) -> Self {
        let (bytes, length) = spell(time / 1000);
        Self { base: time / 1000 * 1000, digits: *bytes.first_chunk().expect("24 bytes"), length: length - 1 }
    }
}

#[inline(never)]
fn spell(value: impl itoa::Integer) -> ([u8; 24], u8) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    let mut bytes = [b','; 24];
    bytes[..digits.len()].copy_from_slice(digits);
    (bytes, digits.len() as u8 + 1)
}

/// Returns the length.
#[cold]
#[inline(never)]
fn spell_into(room: &mut [u8], value: i64) -> u8 {
    let (bytes, length) = spell(value);
    room[..bytes.len()].copy_from_slice(&bytes);
    length
}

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
