//! The first eight bytes of a trace.

use crate::FailureKind;
use crate::bits::Bits;

/// The low bits of every header.
pub(crate) const PATTERN: u64 = 0x11;

/// What a trace says of itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header {
    /// The architecture's major version, 9 to 12.
    pub gfxip: u8,
    /// The CU whose instructions are traced; from gfx10 on, the WGP with the shader array in bit 7.
    pub target_cu: u8,
    /// The one SIMD whose instructions are traced, from gfx10 on.
    pub target_simd: Option<u8>,
    /// On gfx9 the chip's generation: 5 is MI300, 6 is MI350, and 4 is older or, from a profiler
    /// of before October 2025, any chip. Otherwise the format's version, 1 to 4.
    pub version: u8,
    /// The trace was taken with double buffering.
    pub double_buffered: bool,
    pub(crate) word: u64,
}

impl Header {
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, FailureKind> {
        let word = u64::from_le_bytes(*bytes.first_chunk().ok_or(FailureKind::Empty)?);
        if matches!(word.field(0..=12), 0 | PATTERN) && matches!(word.field(13..=15), 4..=6) {
            return if bytes.len() > 8 { Ok(Self::gfx9(word)) } else { Err(FailureKind::Empty) };
        }
        match (word.field(0..=6), word.small(7..=12)) {
            (PATTERN, 1 | 2) => Ok(Self::rdna(10, word)),
            (PATTERN, 3) => Ok(Self::rdna(11, word)),
            (PATTERN, 4) => Ok(Self::rdna(12, word)),
            (PATTERN, version @ 5..) => Err(FailureKind::UnsupportedVersion(version)),
            _ => Err(FailureKind::NotATrace),
        }
    }

    pub(crate) fn gfx9(word: u64) -> Self {
        Self {
            gfxip: 9,
            target_cu: word.small(20..=24),
            target_simd: None,
            version: word.small(13..=15),
            double_buffered: word.flag(32),
            word,
        }
    }

    /// On RDNA the header is a token, and may come again later.
    pub(crate) fn rdna(gfxip: u8, word: u64) -> Self {
        Self {
            gfxip,
            target_cu: word.small(19..=19) << 7 | word.small(15..=17),
            target_simd: Some(word.small(13..=14)),
            version: word.small(7..=12),
            double_buffered: gfxip == 12 && word.flag(43),
            word,
        }
    }

    /// Whether an `s_barrier_wait` may leave no token.
    pub(crate) fn omits_barrier_waits(&self) -> bool {
        self.gfxip == 12 && self.word.flag(59)
    }
}
