//! Bit fields, loads that may reach past the end, and scans over zeros.

use std::ops::RangeInclusive;

/// The hardware writes whole lines of this many bytes.
pub(crate) const LINE_BYTES: usize = 32;

/// Compared at once in a scan, which the compiler turns into vector instructions.
const BLOCK: usize = 128;

/// A 64-bit value that is written in halves.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Halves {
    pub low: u32,
    pub high: u32,
}

impl Halves {
    pub fn of(value: u64) -> Self {
        Self { low: value as u32, high: (value >> 32) as u32 }
    }

    pub fn value(self) -> u64 {
        u64::from(self.high) << 32 | u64::from(self.low)
    }
}

/// The fields of a token or a register, numbered from the lowest bit.
pub(crate) trait Bits: Copy {
    /// A field of at most 63 bits.
    fn field(self, bits: RangeInclusive<u32>) -> u64;

    /// A field of at most 8 bits.
    #[inline]
    fn small(self, bits: RangeInclusive<u32>) -> u8 {
        self.field(bits) as u8
    }

    /// A field of at most 32 bits.
    #[inline]
    fn dword(self, bits: RangeInclusive<u32>) -> u32 {
        self.field(bits) as u32
    }

    #[inline]
    fn flag(self, bit: u32) -> bool {
        self.field(bit..=bit) != 0
    }
}

impl<T: Into<u128> + Copy> Bits for T {
    #[inline]
    fn field(self, bits: RangeInclusive<u32>) -> u64 {
        (self.into() >> bits.start()) as u64 & ((2 << (bits.end() - bits.start())) - 1)
    }
}

/// The `N` bytes at `offset`, with zeros for those past the end.
#[inline]
pub(crate) fn load<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    #[cold]
    fn padded<const N: usize>(rest: &[u8]) -> [u8; N] {
        std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0))
    }
    let rest = bytes.get(offset..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_else(|| padded(rest))
}

/// The positions of the set bits, lowest first.
#[inline]
pub(crate) fn ones(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask = mask.into();
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(position)
    })
}

fn is_zero(block: &[u8; BLOCK]) -> bool {
    block.iter().fold(0, |seen, byte| seen | byte) == 0
}

/// How many zero bytes `bytes` begins with.
pub(crate) fn leading_zeros(bytes: &[u8]) -> usize {
    let blocks = bytes.as_chunks().0.iter().take_while(|block| is_zero(block)).count() * BLOCK;
    let words = bytes[blocks..].as_chunks().0.iter().take_while(|word| **word == [0; 8]).count() * 8;
    blocks + words + bytes[blocks + words..].iter().take_while(|byte| **byte == 0).count()
}

pub(crate) fn without_trailing_zeros(bytes: &[u8]) -> &[u8] {
    let blocks = bytes.as_rchunks().1.iter().rev().take_while(|block| is_zero(block)).count();
    let rest = &bytes[..bytes.len() - blocks * BLOCK];
    &rest[..rest.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scans_find_a_lone_byte_anywhere() {
        for position in 0..3 * BLOCK + 5 {
            let mut bytes = [0; 3 * BLOCK + 5];
            bytes[position] = 0x80;
            assert_eq!(leading_zeros(&bytes), position);
            assert_eq!(without_trailing_zeros(&bytes).len(), position + 1);
        }
        assert_eq!(leading_zeros(&[0; 300]), 300);
        assert!(without_trailing_zeros(&[0; 300]).is_empty());
    }

    #[test]
    fn a_load_past_the_end_gives_zeros() {
        assert_eq!(load(&[1, 2, 3], 1), [2, 3, 0, 0]);
        assert_eq!(load(&[1, 2, 3], 9), [0, 0]);
    }
}
