//! The gfx9 token stream: words of 2 to 8 bytes whose low four bits give the type.

use fearless_simd::Simd;

use super::bulk::BulkRun;
use crate::bits::{self, Bits};
use crate::location::Location;
use crate::queue::Queue;

/// A SIMD has its turn to issue once in so many cycles, and the trace counts time in such turns.
pub(crate) const ISSUE_CYCLES: i64 = 4;

pub(crate) const MISC: u64 = 0;
pub(crate) const TIMESTAMP: u64 = 1;
pub(crate) const REG: u64 = 2;
pub(crate) const WAVE_START: u64 = 3;
pub(crate) const WAVE_ALLOC: u64 = 4;
pub(crate) const REG_CS: u64 = 5;
pub(crate) const WAVE_END: u64 = 6;
pub(crate) const INST: u64 = 10;
pub(crate) const INST_PC: u64 = 11;
pub(crate) const SHADER_DATA: u64 = 12;
pub(crate) const ISSUE: u64 = 13;
pub(crate) const PERF: u64 = 14;
pub(crate) const REG_CS_PRIVILEGED: u64 = 15;

/// The kinds of MISC token. The others only carry time.
pub(crate) mod misc {
    pub const TIME_RESET: u64 = 1;
    pub const PACKET_LOST: u64 = 2;
    pub const STALL_BEGIN: u64 = 4;
    pub const STALL_END: u64 = 5;
    pub const SAVE_CONTEXT: u64 = 6;
}

/// The bytes of each type of token, one hexadecimal digit each, from type 15 down.
const SIZES: u64 = 0x6846_8222_2262_4882;

/// A token, followed by whatever comes after it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Token(pub u64);

impl Token {
    #[inline]
    pub const fn kind(self) -> u64 {
        self.0 & 15
    }

    #[inline]
    pub fn size(self) -> usize {
        (SIZES >> (4 * self.kind()) & 15) as usize
    }

    /// The cycles since the token before it.
    #[inline]
    pub const fn delta(self) -> i64 {
        let mask = if self.kind() == MISC { 0xFF } else { 1 };
        ISSUE_CYCLES * (self.0 >> 4 & mask) as i64
    }

    pub fn is_time_reset(self) -> bool {
        self.kind() == MISC && self.0.field(13..=15) == misc::TIME_RESET
    }

    /// Of WAVE_START, WAVE_ALLOC, WAVE_END and SHADER_DATA.
    pub fn location(self) -> Location {
        Location { cu: self.0.small(6..=9), simd: self.0.small(14..=15), slot: self.0.small(10..=13) }
    }

    /// Of those and PERF: it comes from the engine's second shader array, which no record tells of.
    pub fn is_of_second_array(self) -> bool {
        self.0.flag(5)
    }

    /// Of the register tokens, which hold the engine inverted.
    pub fn queue(self) -> Queue {
        Queue { me: 1 - self.0.small(7..=7), pipe: self.0.small(5..=6) }
    }

    /// The register and the data of a REG token that is a write.
    pub fn register_write(self) -> Option<(u32, u32)> {
        (self.kind() == REG && self.0.flag(15)).then(|| (self.0.dword(16..=31), self.0.dword(32..=63)))
    }
}

/// The tokens after the header, without the padding between them.
#[derive(Debug, Clone)]
pub(super) struct Tokens<'a> {
    bytes: &'a [u8],
    /// Only zeros lie from here on.
    used: usize,
    /// Where the next token starts.
    pub position: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(bytes: &'a [u8], used: usize) -> Self {
        Self { bytes, used, position: 8 }
    }

    /// Whether the last token reached past the end.
    pub fn was_cut(&self) -> bool {
        self.position > self.bytes.len()
    }

    #[inline]
    pub fn next_with_offset(&mut self) -> Option<(usize, Token)> {
        while self.position < self.used {
            let (offset, token) =
                (self.position, Token(u64::from_le_bytes(bits::load(self.bytes, self.position))));
            if token.0 == 0 {
                self.position += bits::leading_zeros(&self.bytes[offset..self.used]).max(8) & !1;
                continue;
            }
            self.position += token.size();
            // AMD's decoder reads a cut token as a blank timestamp.
            return Some((offset, if self.was_cut() { Token(TIMESTAMP) } else { token }));
        }
        None
    }

    /// Takes the bulk tokens ahead, or the first of them. `None` at any other token, and near the end.
    #[inline(always)]
    pub fn next_run<S: Simd>(&mut self, simd: S) -> Option<BulkRun<S>> {
        let run = BulkRun::of(simd, self.bytes.get(self.position..self.used)?.first_chunk()?)?;
        self.position += 2 * run.words;
        Some(run)
    }

    /// The ISSUE token at an offset.
    #[inline(always)]
    pub fn issue_at(&self, offset: usize) -> u32 {
        u32::from_le_bytes(bits::load(self.bytes, offset))
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    #[inline]
    fn next(&mut self) -> Option<Token> {
        self.next_with_offset().map(|(_, token)| token)
    }
}
