//! The waves that are replayed: the first of one CU, with only the order of their instructions.

use att_model::{Category, CodeIndex};

use crate::{Span, Timeline};

/// A wave is kept up to this visit of the loop's header. Longer windows give much the same results.
const VISITS: usize = 23;
/// The instructions of a whole window, which bound the replay's cost.
pub(super) const MOST_INSTRUCTIONS: usize = 48 * 1024;
/// Those of one wave, so that a workgroup of four always fits.
const MOST_PER_WAVE: usize = MOST_INSTRUCTIONS / 4;
/// No CU holds more waves at once.
const MOST_WAVES_AT_ONCE: usize = 40;

/// An instruction that ran.
#[derive(Debug, Clone, Copy)]
pub(super) struct Executed(u32);

impl Executed {
    const JUMPED: u32 = 1 << 31;

    pub fn row(self) -> usize {
        (self.0 & !Self::JUMPED) as usize
    }

    /// It is a branch, and was taken.
    pub fn jumped(self) -> bool {
        self.0 & Self::JUMPED != 0
    }
}

/// A visit of the loop's header.
#[derive(Debug, Clone, Copy)]
pub(super) struct Visit {
    /// The header's place among the wave's instructions.
    pub position: usize,
    /// The pass that begins here reaches the header again.
    pub full: bool,
}

/// What one wave ran.
#[derive(Debug, Clone)]
pub(crate) struct Script {
    pub(super) simd: u8,
    pub(super) life: Span,
    pub(super) instructions: Vec<Executed>,
    /// Empty if whole waves are the focus.
    pub(super) visits: Vec<Visit>,
}

impl Script {
    /// `None` for a wave that does not go round the `focus` loop early enough, or is not known throughout.
    pub fn new(simd: u8, timeline: &Timeline, focus: Option<usize>) -> Option<Self> {
        let passes = timeline.iterations.iter().filter(|pass| Some(pass.loop_id) == focus);
        let visits: Vec<_> = passes
            .map(|pass| Visit { position: pass.records.start as usize, full: pass.full })
            .take_while(|visit| visit.position <= MOST_PER_WAVE)
            .take(VISITS)
            .collect();
        let is_whole = !timeline.truncated && timeline.records.len() <= MOST_PER_WAVE;
        let length = match (focus, &visits[..]) {
            (None, _) if is_whole => timeline.records.len(),
            (Some(_), [_, .., _]) if is_whole && visits.len() < VISITS => timeline.records.len(),
            (Some(_), [_, .., last]) => last.position,
            _ => return None,
        };
        let mut instructions = Vec::with_capacity(length);
        let jumped = |category| if category == Category::JUMP { Executed::JUMPED } else { 0 };
        for (_, records) in timeline.records.stretches(0..length) {
            instructions.extend(records.iter().map(|it| Executed(it.code.0 | jumped(it.category))));
        }
        // Unlike `any`, this is vectorised.
        let lacks_a_pc = instructions.iter().fold(false, |lacks, it| lacks | (it.0 == CodeIndex::NONE.0));
        // A recursive function's passes nest, and so are not in the order of their starts.
        let is_usable = !lacks_a_pc && visits.is_sorted_by_key(|visit| visit.position);
        is_usable.then_some(Self { simd, life: timeline.span, instructions, visits })
    }

    pub fn len(&self) -> usize {
        self.instructions.len()
    }

    fn keep_visits(&mut self, count: usize) {
        if let Some(last) = self.visits.get(count - 1) {
            self.instructions.truncate(last.position);
            self.visits.truncate(count);
        }
    }
}

/// With a loop, the workgroups that begin before any ends. Without one, as many as fit.
#[derive(Debug, Clone, Default)]
pub(crate) struct Window {
    pub(super) workgroups: Vec<Vec<Script>>,
    /// No later workgroup belongs to it.
    closed: bool,
    instructions: usize,
}

impl Window {
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    pub fn is_empty(&self) -> bool {
        self.workgroups.is_empty()
    }

    pub(super) fn waves(&self) -> impl Iterator<Item = &Script> {
        self.workgroups.iter().flatten()
    }

    /// Workgroups must come in the order of their starts.
    pub fn offer(&mut self, waves: Vec<Script>) {
        let Some(first) = waves.first().filter(|_| !self.closed) else { return };
        self.instructions += waves.iter().map(Script::len).sum::<usize>();
        self.closed = if first.visits.is_empty() {
            self.instructions > MOST_INSTRUCTIONS
        } else {
            self.waves().any(|earlier| earlier.life.end <= first.life.start)
                || self.waves().count() + waves.len() > MOST_WAVES_AT_ONCE
        };
        if !self.closed {
            self.workgroups.push(waves);
        }
    }

    /// Drops iterations until it is within [`MOST_INSTRUCTIONS`]. `None` if not one would be left.
    pub(super) fn shortened(mut self) -> Option<Self> {
        for visits in (2..=VISITS).rev() {
            self.workgroups.iter_mut().flatten().for_each(|wave| wave.keep_visits(visits));
            if (1..=MOST_INSTRUCTIONS).contains(&self.waves().map(Script::len).sum()) {
                return Some(self);
            }
        }
        None
    }
}
