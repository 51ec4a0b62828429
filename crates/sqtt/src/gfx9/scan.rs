//! Finds, dates and sorts the tokens. That needs nothing of the waves, so it can run ahead on a thread of its own.

use std::ops::ControlFlow::Continue;

use fearless_simd::{Level, Simd, dispatch};

use super::bulk::WORDS;
use super::clock::TimeResets;
use super::step::{BATCH_WORDS, PLACES, Step, Times, place};
use super::token::{INST, ISSUE, Token, Tokens};
use crate::ahead::Filled;
use crate::bits::{self, Bits};
use crate::delivery::Flow;

/// No token or run of a batch begins later.
const LAST_WORD: usize = BATCH_WORDS - WORDS;

/// A token that is neither ISSUE nor INST.
#[derive(Debug, Clone, Copy)]
pub(super) struct Other {
    pub token: Token,
    /// Its time and its place among the steps.
    pub at: Step,
    /// How many of [`Batch::completions`] come before it.
    pub completions: usize,
}

/// Steps in the order of their tokens, with room for vectors to write past them.
#[derive(Debug)]
pub(super) struct StepList {
    room: Vec<u32>,
    len: usize,
}

impl Default for StepList {
    fn default() -> Self {
        Self { room: vec![0; BATCH_WORDS], len: 0 }
    }
}

impl StepList {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn range(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = Step> {
        self.room[range].iter().copied().map(Step)
    }

    fn push(&mut self, step: Step) {
        self.room[self.len] = step.0;
        self.len += 1;
    }

    #[inline(always)]
    fn rest(&mut self) -> &mut [u32; WORDS] {
        self.room[self.len..].first_chunk_mut().expect("no more tokens than words")
    }
}

/// Tokens that follow each other, sorted by type.
#[derive(Debug)]
pub(super) struct Batch {
    /// The offsets of its first word, and of what follows its last token.
    pub start: usize,
    pub end: usize,
    /// That token reached past the trace's end.
    pub was_cut: bool,
    pub times: Times,
    /// By the place of their wave.
    pub issues: [Vec<Step>; PLACES],
    /// The INST tokens.
    pub completions: StepList,
    pub others: Vec<Other>,
}

impl Default for Batch {
    fn default() -> Self {
        let (times, completions, others) = Default::default();
        Self {
            start: 0,
            end: 0,
            was_cut: false,
            times,
            issues: [const { Vec::new() }; _],
            completions,
            others,
        }
    }
}

#[derive(Debug)]
pub(super) struct Scanner<'a> {
    tokens: Tokens<'a>,
    /// When the batch at hand began, and the cycles since.
    start_time: i64,
    cycles: u32,
    resets: TimeResets,
    issue_tokens: StepList,
}

impl<'a> Scanner<'a> {
    pub fn new(tokens: Tokens<'a>) -> Self {
        Self {
            tokens,
            start_time: 0,
            cycles: 0,
            resets: TimeResets::default(),
            issue_tokens: StepList::default(),
        }
    }

    /// Gives all batches to `filled`, until that breaks.
    pub fn scan(mut self, filled: &mut Filled<'_, Batch>) -> Flow {
        let (level, mut batch) = (Level::new(), Batch::default());
        while dispatch!(level, simd => self.fill(simd, &mut batch)) {
            filled(&mut batch)?;
        }
        Continue(())
    }

    /// Returns whether anything was left.
    #[inline(always)]
    fn fill(&mut self, simd: impl Simd, batch: &mut Batch) -> bool {
        self.start_time += i64::from(std::mem::take(&mut self.cycles));
        (batch.start, batch.times.start) = (self.tokens.position, self.start_time);
        (batch.completions.len, self.issue_tokens.len) = (0, 0);
        batch.others.clear();
        while self.add_one(batch) {
            self.add_runs(simd, batch);
        }
        self.sort_issues(batch);
        (batch.end, batch.was_cut) = (self.tokens.position, self.tokens.was_cut());
        batch.end > batch.start
    }

    /// Returns whether the batch goes on. It ends at a time reset, and at a token for which it has no room.
    #[inline(never)]
    fn add_one(&mut self, batch: &mut Batch) -> bool {
        let Some((offset, token)) = self.tokens.next_with_offset() else { return false };
        let word = (offset - batch.start) / 2;
        if word > LAST_WORD {
            self.tokens.position = offset;
            return false;
        }
        // The timestamp that dates a reset is read ahead of its turn, and must not count twice.
        if self.tokens.position == self.resets.used_until {
            return true;
        }
        self.cycles += token.delta() as u32;
        if token.is_time_reset() {
            let time = self.start_time + i64::from(std::mem::take(&mut self.cycles));
            self.start_time = self.resets.resolve(time, self.tokens.clone());
            return false;
        }
        batch.times.cycles[word] = self.cycles;
        let at = Step::new(word, token.0 as u16);
        match token.kind() {
            ISSUE => self.issue_tokens.push(at),
            INST => batch.completions.push(at),
            _ => batch.others.push(Other { token, at, completions: batch.completions.len }),
        }
        true
    }

    #[inline(always)]
    fn add_runs(&mut self, simd: impl Simd, batch: &mut Batch) {
        while let word @ ..=LAST_WORD = (self.tokens.position - batch.start) / 2
            && let Some(run) = self.tokens.next_run(simd)
        {
            let times = batch.times.cycles[word..].first_chunk_mut().expect("room after the last word");
            self.cycles = run.date(self.cycles, times);
            self.issue_tokens.len += run.list(run.issues, word, self.issue_tokens.rest());
            batch.completions.len += run.list(run.completions, word, batch.completions.rest());
        }
    }

    #[inline(always)]
    fn sort_issues(&self, batch: &mut Batch) {
        batch.issues.iter_mut().for_each(Vec::clear);
        for word in self.issue_tokens.range(0..self.issue_tokens.len).map(Step::word) {
            let token = self.tokens.issue_at(batch.start + 2 * word);
            let (simd, codes) = (token.small(5..=6), token.dword(8..=27));
            for position in bits::ones((codes | codes >> 1) & 0x5_5555) {
                batch.issues[place(simd, position as u8 / 2)]
                    .push(Step::new(word, (codes >> position & 3) as u16));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The offset and time of a token, and its first word, or a place with its code.
    type Found = (usize, i64, usize, u16);

    /// Mostly bulk tokens, with rows of words that look like ISSUE tokens.
    fn any_word() -> impl Strategy<Value = u16> {
        let of_kind = |kind: u64, mask: u16| any::<u16>().prop_map(move |word| word & mask | kind as u16);
        prop_oneof![60 => of_kind(ISSUE, !15), 30 => of_kind(INST, !15), 9 => of_kind(0, 0x1FF0), 1 => any::<u16>()]
    }

    fn is_only_time(word: u16) -> bool {
        word & 0xE00F == 0
    }

    fn one_by_one(mut tokens: Tokens<'_>) -> Vec<Found> {
        let (mut time, mut resets, mut found) = (0, TimeResets::default(), Vec::new());
        while let Some((offset, token)) = tokens.next_with_offset() {
            if tokens.position == resets.used_until {
                continue;
            }
            time += token.delta();
            if token.is_time_reset() {
                time = resets.resolve(time, tokens.clone());
            } else if token.kind() == ISSUE {
                let codes = (0..10).map(|slot| (slot, (token.0 >> (8 + 2 * slot) & 3) as u16));
                let named = codes.filter(|&(_, code)| code > 0);
                found.extend(
                    named.map(|(slot, code)| (offset, time, place(token.0.small(5..=6), slot), code)),
                );
            } else if !is_only_time(token.0 as u16) {
                found.push((offset, time, PLACES, token.0 as u16));
            }
        }
        found
    }

    fn in_batches(tokens: Tokens<'_>, level: Level) -> Vec<Found> {
        let (mut scanner, mut batch, mut found) = (Scanner::new(tokens), Batch::default(), Vec::new());
        while dispatch!(level, simd => scanner.fill(simd, &mut batch)) {
            let completions = Vec::from_iter(batch.completions.range(0..batch.completions.len()));
            for other in &batch.others {
                assert_eq!(other.completions, completions.partition_point(|&inst| inst < other.at));
            }
            let others = batch.others.iter().map(|other| other.at).filter(|at| !is_only_time(at.0 as u16));
            for (place, steps) in
                batch.issues.iter().enumerate().chain([(PLACES, &completions), (PLACES, &others.collect())])
            {
                assert!(steps.is_sorted());
                found.extend(steps.iter().map(|&step| {
                    (batch.start + 2 * step.word(), batch.times.of(step), place, step.0 as u16)
                }));
            }
        }
        found.sort();
        found
    }

    /// This processor's best, and those below it.
    fn levels() -> Vec<Level> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let between = [best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)];
        #[cfg(not(target_arch = "x86_64"))]
        let between: [Option<Level>; 0] = [];
        between.into_iter().flatten().chain([best, Level::baseline()]).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn batches_hold_the_tokens_that_are_found_one_by_one(
            words in prop::collection::vec(any_word(), 4..900),
            repeats in prop_oneof![5 => Just(1_usize), 1 => 20..50_usize],
            padding in prop_oneof![0..9_usize, LAST_WORD - 900..BATCH_WORDS],
        ) {
            let words = [words.repeat(repeats), vec![0; padding], words].concat();
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            let tokens = Tokens::new(&bytes, bytes.len());
            let expected = one_by_one(tokens.clone());
            for level in levels() {
                prop_assert!(in_batches(tokens.clone(), level) == expected, "{level:?}");
            }
        }
    }
}
