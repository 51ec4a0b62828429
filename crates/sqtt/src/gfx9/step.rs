//! What an ISSUE or INST token says of one wave, and when.

use super::op::Gfx9Op;
use crate::bits::Bits;

/// The places for waves: 16 slots on each of four SIMDs. The hardware uses [`SLOTS`] of the 16.
pub(super) const PLACES: usize = 64;
pub(super) const SLOTS: usize = 10;

pub(super) fn place(simd: u8, slot: u8) -> usize {
    usize::from(simd << 4 | slot) % PLACES
}

/// The two bits that an ISSUE token has for each slot of one SIMD. 0 means nothing.
pub(super) mod code {
    pub const STALLED: u16 = 1;
    pub const ISSUED: u16 = 2;
    /// It ran an instruction that needs no pipe.
    pub const IMMEDIATE: u16 = 3;
}

/// The 16-bit words of a trace that a batch has room for. Its tokens stay in the cache until they are applied.
pub(super) const BATCH_WORDS: usize = 1 << (u32::BITS - Step::CONTENT_BITS);

/// A slot's [`code`] in an ISSUE token, or an INST token, which says what a wave's oldest issued instruction was.
///
/// Above that content is the token's word in its batch, so steps compare as their tokens come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Step(pub u32);

impl Step {
    pub const CONTENT_BITS: u32 = 18;
    /// Comes after all others.
    pub const LAST: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn new(word: usize, content: u16) -> Self {
        Self((word as u32) << Self::CONTENT_BITS | u32::from(content))
    }

    #[inline(always)]
    pub fn word(self) -> usize {
        (self.0 >> Self::CONTENT_BITS) as usize
    }

    /// Of an ISSUE token.
    #[inline(always)]
    pub fn code(self) -> u16 {
        self.0 as u16
    }

    /// Of an INST token.
    #[inline(always)]
    pub fn place(self) -> usize {
        self.0.field(5..=10) as usize
    }

    /// Of an INST token.
    #[inline(always)]
    pub fn op(self) -> Gfx9Op {
        Gfx9Op(self.0.small(11..=15))
    }
}

/// The times of a batch's steps.
#[derive(Debug)]
pub(super) struct Times {
    pub start: i64,
    /// By word, the cycles since then. They never fall.
    pub cycles: Box<[u32; BATCH_WORDS]>,
}

impl Times {
    #[inline(always)]
    pub fn of(&self, step: Step) -> i64 {
        self.start + i64::from(self.cycles[step.word()])
    }
}

impl Default for Times {
    fn default() -> Self {
        Self { start: 0, cycles: vec![0; BATCH_WORDS].try_into().expect("the length is the array's") }
    }
}
