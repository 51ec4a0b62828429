//! The gfx9 token stream: words of 2 to 8 bytes whose low four bits give the type.

use crate::bits::{self, Bits};
use crate::location::Location;
use crate::queue::Queue;

/// A SIMD has its turn to issue once in so many cycles, and the trace counts time in such turns.
pub(crate) const ISSUE_CYCLES: i64 = 4;

pub(crate) const MISC: u64 = 0;
pub(crate) const TIMESTAMP: u64 = 1;
pub(crate) const REG: u64 = 2;
pub(crate) const WAVE_START: u64 = 3;
pub(crate) const WAVE_ALLOC: u64 = 4;
pub(crate) const REG_CS: u64 = 5;
pub(crate) const WAVE_END: u64 = 6;
pub(crate) const INST: u64 = 10;
pub(crate) const INST_PC: u64 = 11;
pub(crate) const SHADER_DATA: u64 = 12;
pub(crate) const ISSUE: u64 = 13;
pub(crate) const PERF: u64 = 14;
pub(crate) const REG_CS_PRIVILEGED: u64 = 15;

/// The kinds of MISC token. The others only carry time.
pub(crate) mod misc {
    pub const TIME_RESET: u64 = 1;
    pub const PACKET_LOST: u64 = 2;
    pub const STALL_BEGIN: u64 = 4;
    pub const STALL_END: u64 = 5;
    pub const SAVE_CONTEXT: u64 = 6;
}

/// The bytes of each type of token, one hexadecimal digit each, from type 15 down.
const SIZES: u64 = 0x6846_8222_2262_4882;

/// A token, followed by whatever comes after it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Token(pub u64);

impl Token {
    #[inline]
    pub const fn kind(self) -> u64 {
        self.0 & 15
    }

    #[inline]
    pub fn size(self) -> usize {
        (SIZES >> (4 * self.kind()) & 15) as usize
    }

    /// The cycles since the token before it.
    #[inline]
    pub const fn delta(self) -> i64 {
        let mask = if self.kind() == MISC { 0xFF } else { 1 };
        ISSUE_CYCLES * (self.0 >> 4 & mask) as i64
    }

    pub fn is_time_reset(self) -> bool {
        self.kind() == MISC && self.0.field(13..=15) == misc::TIME_RESET
    }

    /// Of WAVE_START, WAVE_ALLOC, WAVE_END and SHADER_DATA.
    pub fn location(self) -> Location {
        Location { cu: self.0.small(6..=9), simd: self.0.small(14..=15), slot: self.0.small(10..=13) }
    }

    /// Of those and PERF: it comes from the engine's second shader array, which no record tells of.
    pub fn is_of_second_array(self) -> bool {
        self.0.flag(5)
    }

    /// Of the register tokens, which hold the engine inverted.
    pub fn queue(self) -> Queue {
        Queue { me: 1 - self.0.small(7..=7), pipe: self.0.small(5..=6) }
    }

    /// The register and the data of a REG token that is a write.
    pub fn register_write(self) -> Option<(u32, u32)> {
        (self.kind() == REG && self.0.flag(15)).then(|| (self.0.dword(16..=31), self.0.dword(32..=63)))
    }
}

/// The tokens after the header, without the padding between them.
#[derive(Debug, Clone)]
pub(super) struct Tokens<'a> {
    bytes: &'a [u8],
    /// Only zeros lie from here on.
    used: usize,
    /// Where the next token starts.
    pub position: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(bytes: &'a [u8], used: usize) -> Self {
        Self { bytes, used, position: 8 }
    }

    /// Whether the last token reached past the end.
    pub fn was_cut(&self) -> bool {
        self.position > self.bytes.len()
    }
}

/// An ISSUE or INST token, which is nearly all that a trace holds besides time.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct BulkToken {
    pub time: i64,
    pub head: u32,
    /// In words, from where the reading began.
    pub offset: u32,
}

/// The cycles that a bulk token adds, by its low twelve bits.
static DELTAS: [u16; 4096] = {
    let (mut deltas, mut head) = ([0; 4096], 0);
    while head < deltas.len() {
        deltas[head] = Token(head as u64).delta() as u16;
        head += 1;
    }
    deltas
};

/// The 16-bit words whose tokens are found at once.
const WORDS: usize = 64;
/// Those words, and one more for a token that starts in the last.
type Window = [u8; 2 * WORDS + 2];

const MOST_BULK_BYTES: usize = 1024;

/// Room for the tokens of a few windows.
pub(super) type Block = [BulkToken; 4 * WORDS];

/// Whether it would start an ISSUE token, an INST token, or a MISC token that only carries time.
#[inline(always)]
fn is_bulk(word: u16) -> bool {
    let kind = u64::from(word % 16);
    (kind == ISSUE) | (kind == INST) | (word & 0xE00F == 0)
}

/// The bulk tokens that a window begins with.
struct BulkRun {
    /// A bit for each word that starts one.
    starts: u64,
    bytes: usize,
    /// Another kind of token follows.
    is_last: bool,
}

impl BulkRun {
    /// Going from token to token, each load would wait for the last. So all words are looked at side by side.
    #[inline(always)]
    fn of(window: &Window) -> Self {
        const EVEN: u64 = 0x5555_5555_5555_5555;
        let (mut is_other, mut is_odd) = ([0; WORDS], [0; WORDS]);
        for (index, &word) in window.as_chunks().0[..WORDS].iter().enumerate() {
            let word = u16::from_le_bytes(word);
            (is_other[index], is_odd[index]) = (u8::from(!is_bulk(word)), word as u8 & 1);
        }
        let (other, odd) = (bits::gather(&is_other), bits::gather(&is_odd));
        // An ISSUE token is odd and has two words; the others are even and have one. So in a run of odd words, and the
        // word after it, every second one is a second half. The sum clears the runs that begin at an odd place.
        let runs_from_even = odd.wrapping_add(odd & !(odd << 1) & !EVEN);
        let starts = !((EVEN ^ runs_from_even << 1) & odd << 1);
        match starts & other {
            0 => {
                Self { starts, bytes: 2 * (WORDS + ((starts & odd) >> (WORDS - 1)) as usize), is_last: false }
            }
            stops => {
                let words = stops.trailing_zeros();
                Self { starts: starts & ((1 << words) - 1), bytes: 2 * words as usize, is_last: true }
            }
        }
    }
}

impl<'a> Tokens<'a> {
    /// The bytes ahead, if they begin with a bulk token and are not near the end.
    #[inline(always)]
    fn window(&self) -> Option<&'a Window> {
        let window: &Window = self.bytes.get(self.position..self.used)?.first_chunk()?;
        is_bulk(u16::from_le_bytes([window[0], window[1]])).then_some(window)
    }

    /// Reads ISSUE, INST and plain time tokens in bulk, and stops at any other, or near the end.
    ///
    /// The three come in no order that could be predicted, so this loop does not branch on them.
    #[inline(never)]
    pub fn read_ahead<'b>(&mut self, clock: &mut i64, block: &'b mut Block) -> &'b [BulkToken] {
        let (first, mut time, mut len) = (self.position, *clock, 0);
        while len + WORDS <= block.len()
            && let Some(window) = self.window()
        {
            let (run, passed) = (BulkRun::of(window), self.position - first);
            for word in bits::ones(run.starts) {
                let head = u32::from_le_bytes(bits::load(window, 2 * word));
                time += i64::from(DELTAS[head as usize % DELTAS.len()]);
                att_model::prefetch::for_writing(block, len);
                block[len % block.len()] = BulkToken { time, head, offset: (passed / 2 + word) as u32 };
                // MISC is the only one of the three without bit 3.
                len += usize::from(head.flag(3));
            }
            self.position += run.bytes;
            // Padding is passed faster outside, and would overflow the offsets.
            if run.is_last || passed > MOST_BULK_BYTES {
                break;
            }
        }
        *clock = time;
        &block[..len]
    }

    /// Passes over the tokens that [`Self::read_ahead`] would read.
    pub fn skip_bulk(&mut self) {
        while let Some(window) = self.window() {
            self.position += BulkRun::of(window).bytes;
        }
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    #[inline]
    fn next(&mut self) -> Option<Token> {
        while self.position < self.used {
            let token = Token(u64::from_le_bytes(bits::load(self.bytes, self.position)));
            if token.0 == 0 {
                self.position += bits::leading_zeros(&self.bytes[self.position..self.used]).max(8) & !1;
                continue;
            }
            self.position += token.size();
            // AMD's decoder reads a cut token as a blank timestamp.
            return Some(if self.was_cut() { Token(TIMESTAMP) } else { token });
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Mostly bulk tokens, with runs of odd words.
    fn any_word() -> impl Strategy<Value = u16> {
        let of_kind = |kind: u64, mask: u16| any::<u16>().prop_map(move |word| word & mask | kind as u16);
        prop_oneof![60 => of_kind(ISSUE, !15), 30 => of_kind(INST, !15), 9 => of_kind(MISC, 0x1FF0), 1 => any::<u16>()]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn reading_and_skipping_in_bulk_find_the_same_tokens(words in prop::collection::vec(any_word(), 4..900)) {
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            // The time and first word of each token that is more than time.
            let read = |mode: &str| {
                let (mut tokens, mut time, mut found) = (Tokens::new(&bytes, bytes.len()), 0, Vec::new());
                while let Some(token) = tokens.next() {
                    time += token.delta();
                    found.push((time, token.0 as u16));
                    if mode == "bulk" {
                        let (start, block) = (tokens.position, &mut [BulkToken::default(); _]);
                        for bulk in tokens.read_ahead(&mut time, block) {
                            assert_eq!(words[start / 2 + bulk.offset as usize], bulk.head as u16);
                            found.push((bulk.time, bulk.head as u16));
                        }
                    } else if mode == "skip" {
                        tokens.skip_bulk();
                    }
                }
                found.retain(|&(_, word)| word & 0xE00F != 0);
                found
            };
            prop_assert_eq!(read("bulk"), read("single"));
            let others = |mode| Vec::from_iter(read(mode).into_iter().map(|(_, word)| word).filter(|&word| !is_bulk(word)));
            prop_assert_eq!(others("skip"), others("single"));
        }
    }
}
