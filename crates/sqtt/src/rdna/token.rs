//! The RDNA token stream: a string of bits, in which tokens follow each other with no gap.

use super::layout::{Kind, layouts, steps};
use super::reorder::{ReorderBuffer, Token};
use crate::bits::{self, Bits, LINE_BYTES};

/// AMD's decoder treats the last bits of a trace differently, and its results show it.
const TAIL_BITS: usize = 128;
/// The bytes that are read in bulk at a time, and those that must follow them.
const WINDOW: usize = 512;
const MARGIN: usize = 2 * TAIL_BITS / 8;

/// The tokens of a trace, with their times. Padding and extension bytes are left out.
#[derive(Debug, Clone)]
pub(super) struct Tokens<'a, const GFXIP: u8> {
    bytes: &'a [u8],
    /// Only zeros lie from this byte on.
    used: usize,
    /// In bits.
    position: usize,
    /// Where the last token or padding starts, and where the one before the last token does. They are exact
    /// only near the tail.
    last_start: usize,
    previous_start: usize,
    /// On gfx12, odd bytes may follow a WAVE_START_EXT, with padding between them.
    in_extension: bool,
    pub clock: i64,
}

impl<'a, const GFXIP: u8> Tokens<'a, GFXIP> {
    pub fn new(bytes: &'a [u8], used: usize) -> Self {
        Self { bytes, used, position: 0, last_start: 0, previous_start: 0, in_extension: false, clock: 0 }
    }

    /// The bytes that are read.
    pub fn offset(&self) -> usize {
        self.position / 8
    }

    fn is_near_end(&self, position: usize) -> bool {
        position + TAIL_BITS >= 8 * self.bytes.len()
    }

    /// Whether the last token belongs to the tail.
    pub fn in_tail(&self) -> bool {
        self.is_near_end(self.previous_start)
    }

    /// Whether the last token reached past the end.
    pub fn was_cut(&self) -> bool {
        self.position > 8 * self.bytes.len()
    }

    /// The offset of the next end of a line that splits no token. The hardware pads a trace's last
    /// line, so this is never past the trace's end.
    pub fn next_clean_line_end(mut self) -> usize {
        let mut token_end = self.position;
        loop {
            let line_end = token_end.div_ceil(8).next_multiple_of(LINE_BYTES);
            self.used = line_end.min(self.bytes.len());
            while self.next().is_some() {
                token_end = self.position;
            }
            if token_end <= 8 * line_end {
                return line_end;
            }
        }
    }

    /// Reads short tokens in bulk, and stops at any other, or well before the tail.
    ///
    /// Their types come in no order that could be predicted, so this loop does not branch on them.
    #[inline(never)]
    pub fn read_ahead(&mut self, buffer: &mut ReorderBuffer<GFXIP>) {
        if self.in_extension {
            return;
        }
        let rest = self.bytes.get(self.position / 8..);
        let Some(window) = rest.and_then(<[u8]>::first_chunk::<{ WINDOW + MARGIN }>) else { return };
        let word_at = |offset: usize| u64::from_le_bytes(bits::load(window, offset / 8)) >> (offset % 8);
        let (mut offset, mut time, mut len) = (self.position % 8, self.clock, buffer.len);
        // The bits that decide the next step come from the word before, which is at hand sooner.
        let mut low = word_at(offset);
        while offset < 8 * WINDOW && len < buffer.tokens.len() {
            let (step, word) = (&steps(GFXIP)[low as usize % 4096], word_at(offset));
            if step.length == 0 {
                break;
            }
            low = word >> step.length;
            offset += usize::from(step.length);
            time += i64::from(step.delta);
            let token = Token { kind: step.kind, word: word >> step.padding, time };
            ReorderBuffer::<GFXIP>::put(&mut buffer.tokens, len, token);
            // Time and padding are written too, and then overwritten.
            len += usize::from(!matches!(step.kind, Kind::Time | Kind::Nop));
        }
        (self.position, self.clock, buffer.len) = (self.position / 8 * 8 + offset, time, len);
    }

    /// The bits from `start` to the next token, or to shortly before it; 0 if one starts there.
    fn padding(&self, start: usize, word: u64) -> usize {
        match word {
            0 => {
                let next_byte = start / 8 + 1;
                8 * (next_byte + bits::leading_zeros(&self.bytes[next_byte..self.used])) - start
            }
            _ if self.in_extension && word.flag(0) => 8,
            // A NOP is a nibble of zeros.
            _ => word.trailing_zeros() as usize & !3,
        }
    }
}

impl<const GFXIP: u8> Iterator for Tokens<'_, GFXIP> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        while self.position < 8 * self.used {
            let start = self.position;
            let wide = u128::from_le_bytes(bits::load(self.bytes, start / 8)) >> (start % 8);
            let word = wide as u64;
            if let padding @ 1.. = self.padding(start, word) {
                self.position += padding;
                // Of a run of NOPs, the last one counts as a token.
                self.last_start = if word.flag(0) { start } else { self.position - 4 };
                continue;
            }
            let layout = &layouts(GFXIP)[usize::from(word as u8)];
            self.position += usize::from(layout.length);
            (self.previous_start, self.last_start) = (self.last_start, start);
            self.in_extension = GFXIP == 12 && layout.kind == Kind::WaveStartExtended;
            // For older chips, AMD's decoder takes zeros for the missing bits.
            if GFXIP == 12 && self.was_cut() {
                break;
            }
            self.clock += layout.delta(word);
            // A token of 72 bits fits without its first byte. Near the end, AMD's decoder forgets to drop that.
            let word = if layout.length > 64 && !self.is_near_end(start) { (wide >> 8) as u64 } else { word };
            return Some(Token { kind: layout.kind, word, time: self.clock });
        }
        None
    }
}
