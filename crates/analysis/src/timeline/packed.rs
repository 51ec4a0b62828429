//! The packed forms of a long wave's waits and matrix instructions.

use att_model::{Packable, PackedItem};

use super::{MatrixIssue, Wait};
use crate::Class;

/// Stands for `None`. No wave has so many records, and no instruction so many cycles.
const ABSENT: u32 = u32::MAX;

fn put<const N: usize>(words: [u64; N], room: &mut PackedItem) -> usize {
    room[..8 * N].copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
    8 * N
}

fn get<const N: usize>(bytes: &PackedItem) -> ([u64; N], usize) {
    (std::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word])), 8 * N)
}

fn pair(low: u32, high: Option<u32>) -> u64 {
    u64::from(low) | u64::from(high.unwrap_or(ABSENT)) << 32
}

fn unpair(word: u64) -> (u32, Option<u32>) {
    (word as u32, Some((word >> 32) as u32).filter(|&high| high != ABSENT))
}

impl Packable for MatrixIssue {
    fn pack(self, _: &mut i64, room: &mut PackedItem) -> usize {
        put([pair(self.record, self.cycles), self.issue.cast_unsigned()], room)
    }

    fn unpack(_: &mut i64, bytes: &PackedItem) -> (Self, usize) {
        let ([both, issue], length) = get(bytes);
        let (record, cycles) = unpair(both);
        (Self { record, issue: issue.cast_signed(), cycles }, length)
    }
}

impl Packable for Wait {
    fn pack(self, _: &mut i64, room: &mut PackedItem) -> usize {
        let kind = u64::from(self.retired) << 32 | u64::from(self.estimated) << 8 | self.class as u64;
        put([pair(self.record, self.culprit), kind, self.stall, self.distance, self.latency], room)
    }

    fn unpack(_: &mut i64, bytes: &PackedItem) -> (Self, usize) {
        let ([records, kind, stall, distance, latency], length) = get(bytes);
        let (record, culprit) = unpair(records);
        let (class, estimated) = (Class::ALL[usize::from(kind as u8)], kind >> 8 & 1 != 0);
        let retired = (kind >> 32) as u32;
        (Self { record, culprit, class, retired, stall, distance, latency, estimated }, length)
    }
}
