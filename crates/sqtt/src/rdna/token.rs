//! The RDNA token stream: a string of bits in which a token's low byte gives its type and length.

use crate::bits::{self, Bits};

/// AMD's decoder treats the last bits of a trace differently, and its results show it.
const TAIL_BITS: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Valu,
    Inst,
    Immediate,
    ImmediateMask,
    Ready,
    Nop,
    Time,
    Timestamp,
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

#[derive(Debug, Clone, Copy)]
pub(super) struct Token {
    pub kind: Kind,
    /// Its first bits, which are all that an instruction token has.
    pub head: u32,
    /// Its place in the stream, in bits.
    pub start: usize,
    pub time: i64,
}

/// The bytes of a trace, as bits.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stream<'a> {
    pub bytes: &'a [u8],
    /// Only zeros lie from this byte on.
    pub used: usize,
}

impl Stream<'_> {
    /// At least 60 bits from `position` on.
    #[inline]
    fn narrow(self, position: usize) -> u64 {
        u64::from_le_bytes(bits::load(self.bytes, position / 8)) >> (position % 8)
    }

    /// Enough bits from `position` on for any token.
    pub fn wide(self, position: usize) -> u128 {
        u128::from_le_bytes(bits::load(self.bytes, position / 8)) >> (position % 8)
    }

    pub fn len(self) -> usize {
        self.bytes.len() * 8
    }

    /// Whether `position` lies in the last bits.
    #[inline]
    pub fn is_late(self, position: usize) -> bool {
        position + TAIL_BITS >= self.len()
    }

    /// The end of a long run of zeros, or a place shortly before it.
    #[cold]
    fn skip_zeros(self, position: usize) -> usize {
        let from = position / 8 + 1;
        8 * (from + bits::leading_zeros(&self.bytes[from..self.used]))
    }
}

/// The tokens of a stream, with their times. Padding and extension bytes are left out.
#[derive(Debug, Clone)]
pub(super) struct Tokens<'a> {
    stream: Stream<'a>,
    gfxip: u8,
    layouts: &'static [Layout; 256],
    position: usize,
    /// Where the predecessor of the last token starts, padding included, and then where that token does.
    starts: [usize; 2],
    pub clock: i64,
}

impl<'a> Tokens<'a> {
    pub fn new(stream: Stream<'a>, gfxip: u8) -> Self {
        Self { stream, gfxip, layouts: layouts(gfxip), position: 0, starts: [0; 2], clock: 0 }
    }

    /// Whether the last token belongs to the tail.
    #[inline]
    pub fn in_tail(&self) -> bool {
        self.stream.is_late(self.starts[0])
    }

    /// Whether the last token reached past the end.
    pub fn was_cut(&self) -> bool {
        self.position > self.stream.len()
    }

    /// On gfx12, odd bytes may follow a WAVE_START_EXT, with padding between them.
    #[inline]
    pub fn skip_extensions(&mut self) {
        while self.gfxip == 12 && self.position < 8 * self.stream.used {
            let length = match self.stream.narrow(self.position) {
                word if word.flag(0) => 8,
                word if word.field(0..=3) == 0 => 4,
                _ => break,
            };
            self.starts[1] = self.position;
            self.position += length;
        }
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    #[inline]
    fn next(&mut self) -> Option<Token> {
        while self.position < 8 * self.stream.used {
            let start = self.position;
            let word = self.stream.narrow(start);
            let layout = &self.layouts[word as u8 as usize];
            if layout.kind == Kind::Nop {
                self.position = match word {
                    0 => self.stream.skip_zeros(start),
                    _ => start + (word.trailing_zeros() as usize & !3),
                };
                self.starts[1] = self.position - 4;
                continue;
            }
            self.position += usize::from(layout.length);
            self.starts = [self.starts[1], start];
            // Older chips' decoding takes zeros for the missing bits.
            if self.gfxip == 12 && self.was_cut() {
                break;
            }
            self.clock +=
                i64::from(((word >> layout.delta_shift) as u16 & layout.delta_mask) + layout.delta_base);
            return Some(Token { kind: layout.kind, head: word as u32, start, time: self.clock });
        }
        None
    }
}
