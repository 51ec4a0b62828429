//! The gfx9 encoder.

use super::{Launch, Location, Marker, pack};
use crate::bits::{Halves, LINE_BYTES};
use crate::gfx9::DISPATCH_INITIATOR;
use crate::gfx9::clock::{OPCODE_FULL_READING, USERDATA_3};
use crate::gfx9::op::Gfx9Op;
use crate::gfx9::token::{self, ISSUE_CYCLES, Token, misc};
use crate::markers::USERDATA_2;
use crate::registers::lds_granule;
use crate::{Header, header};

/// The hardware's clock at time 0.
const CLOCK_BASE: i64 = 1 << 32;
const LONGEST_DELTA: i64 = 255;
/// In register tokens, the bit that names micro engine 0.
const ENGINE_0: u64 = 1 << 7;

/// The chip that a header names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gfx9Chip {
    /// MI200.
    Gfx90a = 4,
    /// MI300.
    Gfx942 = 5,
    /// MI350.
    Gfx950 = 6,
}

/// What a wave did in one turn of its SIMD.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Issue {
    /// It became ready, but could not issue. Its next instruction counts its stall from here.
    Stalled = 1,
    /// It issued. An INST token must follow to say what.
    Issued = 2,
    /// A wait, `s_nop` or barrier finished. That is an instruction from the end of the one before
    /// until four cycles from now, with no INST token.
    Immediate = 3,
}

/// Writes the trace of one gfx9 shader engine.
#[derive(Debug, Clone)]
pub struct Gfx9Encoder {
    bytes: Vec<u8>,
    lds_granule: u32,
    /// The time of the last token.
    written: i64,
    now: i64,
}

impl Gfx9Encoder {
    /// The time after the tokens with which every trace begins.
    pub const START: i64 = 1016;

    /// Writes the header and the first timestamp.
    pub fn new(chip: Gfx9Chip, shader_engine: u8, target_cu: u8) -> Self {
        let word = header::PATTERN
            | pack([(chip as u8, 13, 15), (0xF, 16, 19), (target_cu, 20, 24), (shader_engine, 26, 31)]);
        let mut encoder = Self {
            bytes: word.to_le_bytes().to_vec(),
            lds_granule: lds_granule(&Header::gfx9(word)),
            written: Self::START,
            now: Self::START,
        };
        encoder.reset_time();
        encoder
    }

    /// The encoder's clock.
    pub fn now(&self) -> i64 {
        self.now
    }

    /// Moves the clock to `time`, rounded down to a multiple of 4.
    ///
    /// # Panics
    /// If that is in the past.
    pub fn at(&mut self, time: i64) -> &mut Self {
        assert!(time >= self.now, "tokens must come in time order: {time} is before {}", self.now);
        self.now = time & !3;
        self
    }

    fn write(&mut self, token: u64) {
        self.bytes.extend(&token.to_le_bytes()[..Token(token).size()]);
    }

    fn reset_time(&mut self) {
        self.write(token::MISC | (LONGEST_DELTA as u64) << 4 | misc::TIME_RESET << 13);
        self.write(token::TIMESTAMP | ((CLOCK_BASE + self.now) as u64) << 16);
    }

    /// Writes any token, given without its delta.
    pub fn token(&mut self, token: u64) -> &mut Self {
        let delta = (self.now - self.written) / ISSUE_CYCLES;
        self.written = self.now;
        match delta {
            0 | 1 => {}
            2..=LONGEST_DELTA => self.write(token::MISC | (delta as u64) << 4),
            _ => self.reset_time(),
        }
        self.write(token | u64::from(delta == 1) << 4);
        self
    }

    fn write_register(&mut self, register: u32, words: &[u32]) -> &mut Self {
        for &word in words {
            self.token(token::REG | ENGINE_0 | pack([(1, 15, 15), (register, 16, 31), (word, 32, 63)]));
        }
        self
    }

    /// Writes one of the profiler's announcements.
    pub fn marker(&mut self, marker: Marker) -> &mut Self {
        self.write_register(USERDATA_2, &marker.words())
    }

    /// A reading of the constant-rate clock.
    pub fn realtime(&mut self, clock: u64) -> &mut Self {
        let Halves { low, high } = Halves::of(clock);
        self.write_register(USERDATA_3, &[OPCODE_FULL_READING, low, high, low])
    }

    /// Launches a kernel. The waves that start from now on belong to it.
    pub fn dispatch(&mut self, launch: &Launch) -> &mut Self {
        let writes = launch.register_writes(self.lds_granule).into_iter().chain([(DISPATCH_INITIATOR, 1)]);
        for (register, data) in writes {
            self.token(token::REG_CS | ENGINE_0 | pack([(register, 9, 15), (data, 16, 47)]));
        }
        self
    }

    /// A wave of 64 lanes starts on any CU. `workgroup` is its group's place there, 0 to 7.
    pub fn wave_start(&mut self, at: Location, workgroup: u8) -> &mut Self {
        self.token(token::WAVE_START | place(at) | pack([(64, 22, 28), (workgroup, 29, 31)]))
    }

    /// A wave ends on any CU. Its record ends four cycles later.
    pub fn wave_end(&mut self, at: Location) -> &mut Self {
        self.token(token::WAVE_END | place(at))
    }

    /// One turn of a SIMD of the target CU: what happened in which slot.
    pub fn issue(&mut self, simd: u8, slots: &[(u8, Issue)]) -> &mut Self {
        let codes = slots.iter().fold(0, |codes, &(slot, issue)| codes | (issue as u32) << (2 * slot));
        self.token(token::ISSUE | pack([(simd.into(), 5, 6), (codes, 8, 27)]))
    }

    /// Says what a wave's oldest open issue was. Written at the time of the issue, it gives four
    /// cycles. Written later, it adds the delay, less a lag of 0 to 8 cycles that depends on the
    /// operation and the SIMD.
    pub fn inst(&mut self, simd: u8, slot: u8, op: Gfx9Op) -> &mut Self {
        self.token(token::INST | pack([(slot, 5, 8), (simd, 9, 10), (op.0, 11, 15)]))
    }

    /// Says where a wave's indirect jump went.
    pub fn inst_pc(&mut self, simd: u8, slot: u8, address: u64) -> &mut Self {
        self.token(token::INST_PC | pack([(slot.into(), 5, 8), (simd.into(), 9, 10), (address / 4, 16, 63)]))
    }

    /// Four counters of 13 bits. Their record is dated 4 × `cu` cycles ago.
    pub fn counters(&mut self, cu: u8, bank: u8, counts: [u16; 4]) -> &mut Self {
        let [a, b, c, d] = counts;
        let counts = pack([(a, 12, 24), (b, 25, 37), (c, 38, 50), (d, 51, 63)]);
        self.token(token::PERF | pack([(cu, 6, 9), (bank, 10, 11)]) | counts)
    }

    /// The value of an `s_ttracedata`.
    pub fn shader_data(&mut self, at: Location, value: u32) -> &mut Self {
        self.token(token::SHADER_DATA | place(at) | u64::from(value) << 16)
    }

    /// The hardware says that it dropped packets.
    pub fn packet_lost(&mut self) -> &mut Self {
        self.token(token::MISC | misc::PACKET_LOST << 13)
    }

    /// The trace so far, padded as the hardware pads it.
    pub fn finish(&self) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        bytes.resize(8 + (bytes.len() - 8).next_multiple_of(LINE_BYTES), 0);
        bytes
    }
}

fn place(at: Location) -> u64 {
    pack([(at.cu, 6, 9), (at.slot, 10, 13), (at.simd, 14, 15)])
}
