//! ISSUE, INST and plain time tokens, which are nearly all of a trace, found and dated many at once.
//!
//! Going from token to token, each load would wait for the last, and their types come in no order that could be
//! predicted. So all the words of a window are looked at side by side. Everything here must be inlined into the
//! caller's `dispatch!`, which chooses the vector instructions.

use fearless_simd::prelude::*;
use fearless_simd::{mask16x32, mask32x16, u8x64, u16x32, u32x16};

use super::step::Step;
use super::token::{INST, ISSUE, ISSUE_CYCLES, MISC};

/// The 16-bit words whose tokens are found at once.
pub(super) const WORDS: usize = 32 * HALVES;
const HALVES: usize = 2;
/// Those words, and one more for a token that starts in the last.
type Window = [u8; 2 * WORDS + 2];
/// The bits that are zero in a MISC token that only carries time.
const NOT_TIME: u16 = 0xE00F;

/// The bulk tokens that a window begins with. A mask has a bit for each word that starts such a token.
pub(super) struct BulkRun<S: Simd> {
    simd: S,
    halves: [u16x32<S>; HALVES],
    starts: u64,
    pub issues: u64,
    pub completions: u64,
    pub words: usize,
}

/// A bit for each word whose bits under `mask` are `value`.
#[inline(always)]
fn words_with<S: Simd>([low, high]: [u16x32<S>; HALVES], mask: u16, value: u64) -> u64 {
    (low & mask).simd_eq(value as u16).to_bitmask() | (high & mask).simd_eq(value as u16).to_bitmask() << 32
}

/// Adds each lane to all that follow it.
#[inline(always)]
fn running_sums<S: Simd>(mut sums: u16x32<S>) -> u16x32<S> {
    sums += sums.shift_elements_right::<1>(0);
    sums += sums.shift_elements_right::<2>(0);
    sums += sums.shift_elements_right::<4>(0);
    sums += sums.shift_elements_right::<8>(0);
    sums + sums.shift_elements_right::<16>(0)
}

impl<S: Simd> BulkRun<S> {
    #[inline(always)]
    pub fn of(simd: S, window: &Window) -> Option<Self> {
        const EVEN: u64 = 0x5555_5555_5555_5555;
        let first = u16::from_le_bytes([window[0], window[1]]);
        if !(matches!(u64::from(first % 16), ISSUE | INST) | (first & NOT_TIME == 0)) {
            return None;
        }
        let (low, high) = (&window[..WORDS], &window[WORDS..2 * WORDS]);
        let halves = [u8x64::from_slice(simd, low).bitcast(), u8x64::from_slice(simd, high).bitcast()];
        let (issues, completions) = (words_with(halves, 15, ISSUE), words_with(halves, 15, INST));
        let others = !(issues | completions | words_with(halves, NOT_TIME, MISC));
        // An ISSUE token has two words, and the others one. So in a row of words that look like its first, and the word
        // after them, every second one is a second half. The sum clears the rows that begin at an odd place.
        let rows_from_even = issues.wrapping_add(issues & !(issues << 1) & !EVEN);
        let starts = !((EVEN ^ rows_from_even << 1) & issues << 1);
        let (starts, words) = match starts & others {
            0 => (starts, WORDS + ((starts & issues) >> (WORDS - 1)) as usize),
            stops => (starts & ((1 << stops.trailing_zeros()) - 1), stops.trailing_zeros() as usize),
        };
        let (issues, completions) = (issues & starts, completions & starts);
        Some(Self { simd, halves, starts, issues, completions, words })
    }

    /// Gives each word the time of its token, for a run that begins at `time`. Returns that of its end.
    #[inline(always)]
    pub fn date(&self, mut time: u32, times: &mut [u32; WORDS]) -> u32 {
        let simd = self.simd;
        for (half, times) in times.as_chunks_mut::<32>().0.iter_mut().enumerate() {
            let (words, starts) =
                (self.halves[half], mask16x32::from_bitmask(simd, self.starts >> (32 * half)));
            let turns = (words & 15).simd_eq(MISC as u16).select(words >> 4 & 0xFF, words >> 4 & 1);
            let turns = starts.select(turns, u16x32::splat(simd, 0));
            let (first, second) = running_sums(turns << ISSUE_CYCLES.ilog2()).widen();
            (first + time).store_slice(&mut times[..16]);
            (second + time).store_slice(&mut times[16..]);
            time = times[31];
            if self.words <= 32 {
                break;
            }
        }
        time
    }

    /// Writes the [`Step`]s of some of the tokens, for a run that begins at a batch's word `first`. Returns how many.
    #[inline(always)]
    pub fn list(&self, tokens: u64, first: usize, steps: &mut [u32; WORDS]) -> usize {
        const PLACES: [u32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        let ((a, b), (c, d)) = (self.halves[0].widen(), self.halves[1].widen());
        let (mut places, mut count) = (u32x16::load_array(self.simd, PLACES) + first as u32, 0);
        for (quarter, contents) in [a, b, c, d].into_iter().enumerate() {
            let chosen = tokens >> (16 * quarter) & 0xFFFF;
            let all = places << Step::CONTENT_BITS | contents;
            all.compress(mask32x16::from_bitmask(self.simd, chosen)).store_slice(&mut steps[count..][..16]);
            (places, count) = (places + 16, count + chosen.count_ones() as usize);
            if self.words <= 16 * (quarter + 1) {
                break;
            }
        }
        count
    }
}
