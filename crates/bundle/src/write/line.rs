//! Spells a short line of integers.
//!
//! A bundle has about ten numbers for each instruction, so formatting them is a large part of a
//! decode. Here a number is a table lookup and one fixed-size store; what the store writes past
//! the number's end is overwritten by the next piece.

/// Small enough to stay in the cache until the kernel has copied it. Every write but a file's last has
/// exactly this size, so that the page cache can take it as one aligned block.
pub(super) const CHUNK: usize = 128 << 10;
/// Room behind a chunk for one more line. It would hold sixteen pieces of any `u8` length, so that
/// the compiler can prove every store to be in bounds.
pub(super) const LINE: usize = 16 << 8;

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
    pub(super) bytes: &'a mut [u8; CHUNK + LINE],
    pub(super) length: usize,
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
