//! The packed forms. Each has a short one for usual values, and after a zero byte a long one for any.

use crate::{Category, CodeIndex, Instruction, StateSpan, WaveState};

/// Room for the longest packed item.
pub type PackedItem = [u8; 40];
/// The long form of an instruction.
const LONG_INSTRUCTION: usize = 22;

/// An item of a [`PackedList`](super::PackedList). `clock` is the item's own, to remember the one before it.
pub trait Packable: Copy {
    /// Returns the bytes that it took.
    fn pack(self, clock: &mut i64, room: &mut PackedItem) -> usize;

    /// Returns the item and its bytes.
    fn unpack(clock: &mut i64, bytes: &PackedItem) -> (Self, usize);
}

#[inline(always)]
fn get<const N: usize>(bytes: &PackedItem, offset: usize) -> [u8; N] {
    *bytes[offset..].first_chunk().expect("a field of the item")
}

#[inline(always)]
fn put<const N: usize>(room: &mut PackedItem, offset: usize, field: [u8; N]) {
    room[offset..offset + N].copy_from_slice(&field);
}

/// From the lowest bit: the category plus one (4 bits), the cycles since the instruction before (14), the duration
/// (13), the stall (13) and the line plus one (20).
impl Packable for Instruction {
    #[inline(always)]
    fn pack(self, clock: &mut i64, room: &mut PackedItem) -> usize {
        let step = self.time.wrapping_sub(std::mem::replace(clock, self.time)) as u64;
        let (kind, line) = (u64::from(self.category.0) + 1, u64::from(self.code.0.wrapping_add(1)));
        let (duration, stall) = (u64::from(self.duration as u32), u64::from(self.stall));
        if kind >> 4 | step >> 14 | (duration | stall) >> 13 | line >> 20 == 0 {
            put(room, 0, (kind | step << 4 | duration << 18 | stall << 31 | line << 44).to_le_bytes());
            return 8;
        }
        std::hint::cold_path();
        put(room, 0, [0, self.category.0]);
        put(room, 2, self.time.to_le_bytes());
        put(room, 10, self.duration.to_le_bytes());
        put(room, 14, self.stall.to_le_bytes());
        put(room, 18, self.code.0.to_le_bytes());
        LONG_INSTRUCTION
    }

    #[inline(always)]
    fn unpack(clock: &mut i64, bytes: &PackedItem) -> (Self, usize) {
        if bytes[0] != 0 {
            let word = u64::from_le_bytes(get(bytes, 0));
            let field = |first: u32, bits: u32| (word >> first) as u32 & ((1 << bits) - 1);
            *clock = clock.wrapping_add(field(4, 14).into());
            let instruction = Self {
                time: *clock,
                duration: field(18, 13) as i32,
                stall: field(31, 13),
                code: CodeIndex(field(44, 20).wrapping_sub(1)),
                category: Category((field(0, 4) as u8).wrapping_sub(1)),
            };
            return (instruction, 8);
        }
        std::hint::cold_path();
        *clock = i64::from_le_bytes(get(bytes, 2));
        let instruction = Self {
            time: *clock,
            duration: i32::from_le_bytes(get(bytes, 10)),
            stall: u32::from_le_bytes(get(bytes, 14)),
            code: CodeIndex(u32::from_le_bytes(get(bytes, 18))),
            category: Category(bytes[1]),
        };
        (instruction, LONG_INSTRUCTION)
    }
}

/// The state plus one (3 bits), and the duration (13).
impl Packable for StateSpan {
    #[inline(always)]
    fn pack(self, _: &mut i64, room: &mut PackedItem) -> usize {
        let (state, duration) = (u32::from(self.state.0) + 1, self.duration as u32);
        if state >> 3 | duration >> 13 == 0 {
            put(room, 0, ((state | duration << 3) as u16).to_le_bytes());
            return 2;
        }
        std::hint::cold_path();
        put(room, 0, [0, self.state.0]);
        put(room, 2, self.duration.to_le_bytes());
        6
    }

    #[inline(always)]
    fn unpack(_: &mut i64, bytes: &PackedItem) -> (Self, usize) {
        if bytes[0] != 0 {
            let word = u16::from_le_bytes(get(bytes, 0));
            let state = WaveState((word as u8 & 7).wrapping_sub(1));
            return (Self { state, duration: (word >> 3).into() }, 2);
        }
        std::hint::cold_path();
        (Self { state: WaveState(bytes[1]), duration: i32::from_le_bytes(get(bytes, 2)) }, 6)
    }
}

impl Packable for u64 {
    #[inline(always)]
    fn pack(self, _: &mut i64, room: &mut PackedItem) -> usize {
        put(room, 0, self.to_le_bytes());
        8
    }

    #[inline(always)]
    fn unpack(_: &mut i64, bytes: &PackedItem) -> (Self, usize) {
        (Self::from_le_bytes(get(bytes, 0)), 8)
    }
}

impl Packable for u32 {
    #[inline(always)]
    fn pack(self, _: &mut i64, room: &mut PackedItem) -> usize {
        put(room, 0, self.to_le_bytes());
        4
    }

    #[inline(always)]
    fn unpack(_: &mut i64, bytes: &PackedItem) -> (Self, usize) {
        (Self::from_le_bytes(get(bytes, 0)), 4)
    }
}
