//! The part of a wave that the scope selects.

use std::ops::Range;

use crate::Span;

/// Full iterations of one loop that follow each other.
#[derive(Debug, Clone)]
pub(crate) struct LoopRun {
    pub loop_id: usize,
    pub span: Span,
    pub records: Range<u32>,
}

/// The selected part of a wave, as the matrix pipe's model needs it.
#[derive(Debug, Default)]
pub(crate) struct SelectedPart {
    /// All of it in order, and whether each segment is in the focus.
    pub segments: Vec<(Span, bool)>,
    /// Those that are not settled yet, the latest start first.
    pub runs: Vec<LoopRun>,
    /// Its iterations that were sampled, by their keys.
    pub samples: Vec<(Span, u64)>,
    /// Its iterations of the focus, and their cycles.
    pub iterations: u64,
    pub iteration_cycles: u64,
}

impl SelectedPart {
    pub fn sums_only(self) -> Self {
        Self { runs: Vec::new(), samples: Vec::new(), ..self }
    }

    /// Takes what the runs have before the end of `step`.
    pub fn take_runs(&mut self, step: Span) -> Vec<LoopRun> {
        let mut taken = self.runs.split_off(self.runs.partition_point(|run| run.span.start >= step.end));
        for run in taken.iter_mut().filter(|run| run.span.end > step.end) {
            self.runs.push(LoopRun { span: Span::new(step.end, run.span.end), ..run.clone() });
            run.span.end = step.end;
        }
        taken.reverse();
        taken
    }

    pub fn span(&self) -> Span {
        let ends = self.segments.first().zip(self.segments.last());
        ends.map_or(Span::default(), |((first, _), (last, _))| first.hull(*last))
    }

    /// The part of `span` that lies in the focus, if its start does.
    pub fn in_focus(&self, span: Span) -> Option<Span> {
        let index = self.segments.partition_point(|(segment, _)| segment.end <= span.start);
        let &(segment, in_focus) = self.segments.get(index)?;
        in_focus.then(|| segment.clip(span))
    }
}
