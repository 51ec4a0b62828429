//! The types of RDNA token. The low byte of each gives its type, its length and the place of its delta.

/// The kind of REG_INIT token that writes the dispatch initiator.
pub(crate) const INIT_DISPATCH: u8 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Valu,
    Inst,
    Immediate,
    ImmediateMask,
    Ready,
    NewPc,
    WaveStart,
    WaveStartExtended,
    WaveEnd,
    ShaderData,
    ShaderDataShort,
    Register,
    RegisterInit,
    Event,
    Misc,
    Header,
    /// It only moves the clock.
    Inert,
    /// No token of this architecture.
    Unknown,
    Timestamp,
    Time,
    Nop,
}

/// How the tokens with some low bits are laid out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Layout {
    pub kind: Kind,
    /// The low bits.
    pub pattern: u8,
    /// In bits.
    pub length: u8,
    pub delta_shift: u8,
    pub delta_mask: u16,
    /// Cycles that it adds besides its delta.
    pub delta_base: u16,
}

impl Layout {
    pub const fn delta(&self, word: u64) -> i64 {
        (((word >> self.delta_shift) as u16 & self.delta_mask) + self.delta_base) as i64
    }
}

/// The architecture from which a row holds, the type, the low bits and how many they are, the
/// length, and the first bit and width of the delta. A later row overrides an earlier one.
#[rustfmt::skip]
const ROWS: &[(u8, Kind, u8, u8, u8, u8, u8)] = &[
    (10, Kind::Unknown,           0,           0,  4, 0, 0),
    (10, Kind::Nop,               0b0000,      4,  4, 0, 0),
    (10, Kind::Header,            0b001_0001,  7, 64, 0, 0),
    (10, Kind::Time,              0b1000,      4,  8, 4, 4),
    (10, Kind::Timestamp,         0b000_0001,  7, 64, 0, 0),
    (11, Kind::Timestamp,         0b000_0001,  7, 48, 0, 0),
    (12, Kind::Timestamp,         0b000_0001,  7, 64, 0, 0),
    (10, Kind::Inst,              0b010,       3, 20, 4, 3),
    (12, Kind::Inst,              0b010,       3, 20, 3, 3),
    (10, Kind::Valu,              0b011,       3, 12, 3, 3),
    (10, Kind::Immediate,         0b1101,      4, 12, 4, 3),
    (10, Kind::ImmediateMask,     0b0_0100,    5, 24, 5, 3),
    (10, Kind::Ready,             0b1_0100,    5, 24, 5, 3),
    (10, Kind::NewPc,             0b010_0001,  7, 64, 8, 3),
    (12, Kind::NewPc,             0b010_0001,  7, 72, 8, 3),
    (10, Kind::WaveStart,         0b0_1100,    5, 32, 5, 2),
    (10, Kind::WaveStartExtended, 0b1_1100,    5, 48, 5, 2),
    (12, Kind::WaveStartExtended, 0b1_1100,    5, 40, 5, 2),
    (10, Kind::WaveEnd,           0b1_0101,    5, 20, 5, 3),
    (10, Kind::ShaderData,        0b0_0110,    5, 52, 5, 3),
    (10, Kind::ShaderDataShort,   0b1_0110,    5, 28, 5, 3),
    (12, Kind::Unknown,           0b0_0110,    5, 52, 5, 3),
    (12, Kind::Unknown,           0b1_0110,    5, 28, 5, 3),
    (12, Kind::ShaderData,        0b000_0110,  7, 56, 7, 3),
    (12, Kind::ShaderDataShort,   0b100_0110,  7, 32, 7, 3),
    (10, Kind::Register,          0b1001,      4, 64, 4, 3),
    (10, Kind::RegisterInit,      0b111_0001,  7, 64, 7, 3),
    (10, Kind::Event,             0b0110_0001, 8, 24, 8, 3),
    (10, Kind::Misc,              0b101_0001,  7, 24, 7, 9),
    (10, Kind::Inert,             0b1110_0001, 8, 32, 8, 3), // EVENT_SYNC
    (10, Kind::Inert,             0b0_0101,    5, 20, 5, 3), // WAVE_ALLOC
    (12, Kind::Inert,             0b0_0101,    5, 24, 5, 3),
    (10, Kind::Inert,             0b011_0001,  7, 64, 7, 2), // UTIL_COUNTER
    (11, Kind::Inert,             0b011_0001,  7, 48, 7, 2),
    (12, Kind::Inert,             0b110_0110,  7, 24, 7, 3), // POPCOUNT1
    (12, Kind::Inert,             0b01_0110,   6, 48, 6, 3), // POPCOUNT3
    (11, Kind::Inert,             0b1110,      4,  8, 4, 2), // ALU_EXEC
    (11, Kind::Inert,             0b1111,      4,  8, 4, 2), // VMEM_EXEC
];

/// The layout for each low byte.
pub(crate) fn layouts(gfxip: u8) -> &'static [Layout; 256] {
    static TABLES: [[Layout; 256]; 3] = [table(10), table(11), table(12)];
    &TABLES[usize::from(gfxip - 10)]
}

const fn table(gfxip: u8) -> [Layout; 256] {
    let blank =
        Layout { kind: Kind::Unknown, pattern: 0, length: 0, delta_shift: 0, delta_mask: 0, delta_base: 0 };
    let mut table = [blank; 256];
    let mut row = 0;
    while row < ROWS.len() {
        let (since, kind, pattern, pattern_bits, length, delta_shift, delta_bits) = ROWS[row];
        let delta_base = if matches!(kind, Kind::Time) { 4 } else { 0 };
        let mut byte = pattern as usize;
        while since <= gfxip && byte < 256 {
            table[byte] =
                Layout { kind, pattern, length, delta_shift, delta_mask: (1 << delta_bits) - 1, delta_base };
            byte += 1 << pattern_bits;
        }
        row += 1;
    }
    table
}

/// What the next twelve bits say of the bulk reader's step: over a nibble of padding, if any, and one short token.
#[derive(Debug, Clone, Copy)]
#[repr(align(4))]
pub(super) struct Step {
    pub kind: Kind,
    pub padding: u8,
    /// The bits of both; 0 if the twelve do not tell enough.
    pub length: u8,
    pub delta: u8,
}

#[inline]
pub(super) fn steps(gfxip: u8) -> &'static [Step; 4096] {
    static TABLES: [[Step; 4096]; 3] = [step_table(10), step_table(11), step_table(12)];
    &TABLES[usize::from(gfxip - 10)]
}

const fn step_table(gfxip: u8) -> [Step; 4096] {
    let layouts = table(gfxip);
    let mut steps = [Step { kind: Kind::Nop, padding: 0, length: 0, delta: 0 }; 4096];
    // Twelve zeros get no step: they may be the start of millions, which a scan passes faster.
    let mut bits = 1;
    while bits < steps.len() {
        let padding = if bits % 16 == 0 { 4 } else { 0 };
        let byte = (bits >> padding) % 256;
        let layout = layouts[byte];
        let delta_is_in_byte = (layout.delta_mask as u32) << layout.delta_shift < 256;
        if layout.length <= 32 && delta_is_in_byte {
            let delta = layout.delta(byte as u64) as u8;
            steps[bits] = Step { kind: layout.kind, padding, length: padding + layout.length, delta };
        }
        bits += 1;
    }
    steps
}
