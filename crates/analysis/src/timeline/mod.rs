//! One wave, made ready for analyses and for drawing.

mod cut;
mod merge;
mod packed;
mod queues;
mod slices;

use std::ops::Range;

use att_model::{Instruction, LongList};

use crate::{Class, Span};
pub(crate) use slices::Charge;
pub use slices::{Slice, Slices};

/// What one wave did. Make it with [`crate::Model::timeline`].
#[derive(Debug, Default)]
pub struct Timeline {
    /// The wave's life.
    pub span: Span,
    /// The trace ended before the wave did.
    pub truncated: bool,
    /// Records without a PC, context switches apart.
    pub unresolved: u64,
    /// Records whose kind contradicts their line of code: a sign that the two are out of step.
    pub mismatched: u64,
    /// Times that its context was switched.
    pub context_switches: u64,
    /// The time of the first record without a PC or of lost packets, else the wave's end. No loop is followed past it.
    pub resolved_until: i64,
    pub(crate) records: LongList<Instruction>,
    /// Every cycle of its life, labelled.
    pub slices: Slices,
    pub(crate) waits: LongList<Wait>,
    pub(crate) matrix: LongList<MatrixIssue>,
    /// Its stay at each barrier, from its arrival to its release.
    pub barriers: Vec<Slice>,
    /// Its stays in loops, in the order of their ends.
    pub entries: Vec<Entry>,
    /// Its passes through loops, in the order of their ends.
    pub iterations: Vec<Iteration>,
}

// Only the timeline of a wave that came packed is packed too, and none of those leaves this crate.
impl Timeline {
    /// Its instructions, with the two records of a gfx9 barrier merged into one.
    pub fn records(&self) -> &[Instruction] {
        self.records.whole()
    }

    /// Its waits that had anything to wait for, in order. One for LDS and vector memory is here twice.
    pub fn waits(&self) -> &[Wait] {
        self.waits.whole()
    }

    /// Its matrix instructions, in order.
    pub fn matrix(&self) -> &[MatrixIssue] {
        self.matrix.whole()
    }

    /// The records that begin in `span`. One that reaches the wave's end also takes those on that cycle.
    pub fn records_within(&self, span: Span) -> Range<u32> {
        let first_from = |time| self.records.partition_point(|record| record.time < time) as u32;
        let end = if span.end < self.span.end { first_from(span.end) } else { self.records.len() as u32 };
        first_from(span.start).min(end)..end
    }
}

/// One execution of a memory wait.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wait {
    /// The wait, in [`Timeline::records`].
    pub record: u32,
    /// The youngest operation that it retired, in [`Timeline::records`], if that can be known.
    pub culprit: Option<u32>,
    /// Which kind of memory it waited for.
    pub class: Class,
    /// How many operations it retired.
    pub retired: u32,
    /// The cycles for which it stalled; 0 if it did not.
    pub stall: u64,
    /// From the culprit's issue to the wave's arrival at the wait.
    pub distance: u64,
    /// From the culprit's issue to the wait's end: only an upper bound unless it stalled.
    pub latency: u64,
    /// The wait named two counters, and its cycles were split between them by an estimate.
    pub estimated: bool,
}

/// One execution of a matrix instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MatrixIssue {
    /// Which, in [`Timeline::records`].
    pub record: u32,
    /// When it issued.
    pub issue: i64,
    /// How long it holds the pipe, if its opcode is known.
    pub cycles: Option<u32>,
}

/// One stay in a loop: from a visit of its header to the first instruction outside.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    /// The loop's id.
    pub loop_id: usize,
    /// When.
    pub span: Span,
    /// Visits of the header.
    pub trips: u32,
    /// The wave was in no other loop.
    pub outermost: bool,
    /// The trace ended or was lost before the wave left the loop.
    pub cut_short: bool,
}

/// One pass through a loop, from a visit of its header.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Iteration {
    /// The loop's id.
    pub loop_id: usize,
    /// How often the wave had visited this header before.
    pub number: u32,
    /// When.
    pub span: Span,
    /// Its part of [`Timeline::records`].
    pub records: Range<u32>,
    /// It reached the header again, with no context switch on the way. Only these count in statistics.
    pub full: bool,
}

/// The matrix pipe of one SIMD, which runs instructions one after another.
#[derive(Debug, Clone, Copy, Default)]
pub struct MatrixPipe {
    free_at: Option<i64>,
}

impl MatrixPipe {
    /// When the pipe is busy with an instruction. Give it those of all the SIMD's waves, by issue time.
    #[inline]
    pub fn run(&mut self, issue: i64, cycles: u32) -> Span {
        let start = self.free_at.map_or(issue, |free_at| free_at.max(issue));
        let end = start.saturating_add(cycles.into());
        self.free_at = Some(end);
        Span::new(start, end)
    }
}
