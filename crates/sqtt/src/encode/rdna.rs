//! The RDNA encoder.

use super::{Launch, Location, Marker, pack};
use crate::bits::LINE_BYTES;
use crate::markers::USERDATA_2;
use crate::rdna::layout::{INIT_DISPATCH, Kind, Layout, layouts};
use crate::{header, registers};

/// Writes the trace of one shader engine of gfx10, gfx11 or gfx12.
#[derive(Debug, Clone)]
pub struct RdnaEncoder {
    gfxip: u8,
    nibbles: Vec<u8>,
    lds_granule: u32,
    /// The time of the last token.
    written: i64,
    now: i64,
}

impl RdnaEncoder {
    /// Writes the header at time 0. On gfx12 it says, as real ones do, that barrier waits may be left out.
    ///
    /// # Panics
    /// If `gfxip` is not 10, 11 or 12.
    pub fn new(gfxip: u8, target_cu: u8, target_simd: u8) -> Self {
        assert!((10..=12).contains(&gfxip), "gfx{gfxip} is not RDNA");
        let version = gfxip - 8;
        let word = pack([
            (version, 7, 12),
            (target_simd, 13, 14),
            (target_cu, 15, 17),
            (target_cu >> 7, 19, 19),
            (u8::from(gfxip == 12), 59, 59),
        ]);
        let lds_granule = registers::lds_granule(&header::Header::rdna(gfxip, word));
        let mut encoder = Self { gfxip, nibbles: Vec::new(), lds_granule, written: 0, now: 0 };
        encoder.typed(Kind::Header, word);
        encoder
    }

    /// The encoder's clock.
    pub fn now(&self) -> i64 {
        self.now
    }

    /// Moves the clock to `time`.
    ///
    /// # Panics
    /// If that is in the past.
    pub fn at(&mut self, time: i64) -> &mut Self {
        assert!(time >= self.now, "tokens must come in time order: {time} is before {}", self.now);
        self.now = time;
        self
    }

    fn layout(&self, kind: Kind) -> &'static Layout {
        layouts(self.gfxip).iter().find(|layout| layout.kind == kind).expect("every architecture has it")
    }

    fn write(&mut self, layout: &Layout, token: u128) {
        let token = token | u128::from(layout.pattern);
        self.nibbles.extend((0..layout.length).step_by(4).map(|bit| (token >> bit) as u8 & 15));
    }

    /// Writes any token, given without its delta. Its low byte decides its length.
    pub fn token(&mut self, token: u128) -> &mut Self {
        let layout = &layouts(self.gfxip)[usize::from(token as u8)];
        let mut delta = (self.now - self.written) as u128;
        self.written = self.now;
        // A gap that the token cannot hold goes into one of its own.
        if delta > layout.delta_mask.into() {
            match (delta, self.gfxip) {
                (4..20, _) => self.write(self.layout(Kind::Time), (delta - 4) << 4),
                (_, 10) => self.write(self.layout(Kind::Timestamp), delta << 16 | 1 << 14),
                _ => self.write(self.layout(Kind::Timestamp), delta << 12),
            }
            delta = 0;
        }
        self.write(layout, token | delta << layout.delta_shift);
        self
    }

    fn typed(&mut self, kind: Kind, fields: impl Into<u128>) -> &mut Self {
        self.token(fields.into() | u128::from(self.layout(kind).pattern))
    }

    /// Writes one of the profiler's announcements.
    pub fn marker(&mut self, marker: Marker) -> &mut Self {
        for word in marker.words() {
            self.typed(Kind::Register, pack([(USERDATA_2, 16, 31), (word, 32, 63)]));
        }
        self
    }

    /// A reading of the constant-rate clock, of which gfx11 keeps 36 bits.
    pub fn realtime(&mut self, clock: u64) -> &mut Self {
        let (flag, first) = [(15, 16), (9, 12), (7, 12)][usize::from(self.gfxip - 10)];
        self.typed(Kind::Timestamp, clock << first | 1 << flag)
    }

    /// Launches a kernel. The waves that start from now on belong to it.
    pub fn dispatch(&mut self, launch: &Launch) -> &mut Self {
        for (register, data) in launch.register_writes(self.lds_granule) {
            self.typed(Kind::Register, pack([(1, 15, 15), (register, 16, 31), (data, 32, 63)]));
        }
        self.typed(Kind::RegisterInit, pack([(INIT_DISPATCH, 18, 19), (1, 20, 20)]))
    }

    /// The register write with which the profiler stops the trace.
    pub fn stop(&mut self) -> &mut Self {
        self.typed(Kind::Register, pack([(1, 15, 15), (registers::TRACE_ENABLE, 16, 31)]))
    }

    /// A wave starts on any SIMD. `count` is its lanes; 66 is a context save, and 68 a restore.
    pub fn wave_start(&mut self, at: Location, count: u8) -> &mut Self {
        let slot = if self.gfxip == 12 { 15 } else { 13 };
        self.typed(Kind::WaveStart, self.place(at, 7, slot) | pack([(count, 25, 31)]))
    }

    /// A wave ends on any SIMD.
    pub fn wave_end(&mut self, at: Location) -> &mut Self {
        self.typed(Kind::WaveEnd, self.place(at, 8, 15))
    }

    /// A wave of the traced SIMD issues a one-cycle vector instruction.
    pub fn valu(&mut self, slot: u8) -> &mut Self {
        self.typed(Kind::Valu, pack([(slot, 7, 11)]))
    }

    /// It issues another instruction: 0 is scalar ALU, 3 and 4 are a branch taken and not, and so on.
    pub fn inst(&mut self, slot: u8, op: u8) -> &mut Self {
        let first = if self.gfxip == 12 { 7 } else { 8 };
        self.typed(Kind::Inst, pack([(slot, first, first + 4), (op, first + 5, 19)]))
    }

    /// It finishes a wait.
    pub fn immediate(&mut self, slot: u8) -> &mut Self {
        self.typed(Kind::Immediate, pack([(slot, 7, 11)]))
    }

    /// The waves in a mask of slots finish their waits.
    pub fn immediates(&mut self, slots: u16) -> &mut Self {
        self.typed(Kind::ImmediateMask, pack([(slots, 8, 23)]))
    }

    /// The waves in a mask of slots begin to stall: now on gfx12, and a cycle ago on older chips.
    pub fn ready(&mut self, slots: u16) -> &mut Self {
        self.typed(Kind::Ready, pack([(slots, 8, 23)]))
    }

    /// Says where a wave's indirect jump went.
    pub fn new_pc(&mut self, slot: u8, address: u64) -> &mut Self {
        self.typed(Kind::NewPc, u128::from(pack([(slot, 11, 15)])) | u128::from(address >> 2) << 16)
    }

    /// The value of an `s_ttracedata`.
    pub fn shader_data(&mut self, at: Location, value: u32) -> &mut Self {
        let first = if self.gfxip == 12 { 10 } else { 8 };
        self.typed(Kind::ShaderData, self.place(at, first, first + 7) | u64::from(value) << (first + 12))
    }

    /// The hardware says that it dropped packets.
    pub fn packet_lost(&mut self) -> &mut Self {
        if self.gfxip == 10 {
            self.typed(Kind::Misc, 1_u32 << 16)
        } else {
            self.typed(Kind::Timestamp, 1_u32 << 8)
        }
    }

    fn place(&self, at: Location, first: u32, slot: u32) -> u64 {
        let last = first + if self.gfxip == 12 { 6 } else { 5 };
        pack([
            (at.cu >> 7, first, first),
            (at.simd, first + 1, first + 2),
            (at.cu, first + 3, last),
            (at.slot, slot, slot + 4),
        ])
    }

    /// The trace so far, with at least one line of padding.
    pub fn finish(&self) -> Vec<u8> {
        let pairs = self.nibbles.chunks(2);
        let mut bytes: Vec<u8> = pairs.map(|pair| pair[0] | pair.get(1).unwrap_or(&0) << 4).collect();
        bytes.resize(bytes.len().next_multiple_of(LINE_BYTES) + LINE_BYTES, 0);
        bytes
    }
}
