//! What must be known of a whole dispatch before any one wave can be explained.

use std::collections::BTreeMap;
use std::sync::Arc;

use att_model::{BlockStore, CodeIndex, PackedList, Wave};

use crate::isa::{Op, Program};
use crate::loops::Forest;
use crate::{Scope, Span, Timeline};

/// The code and loops of a dispatch. It turns each wave into a [`Timeline`].
#[derive(Debug, Clone)]
pub struct Model {
    pub(crate) program: Program,
    pub(crate) forest: Forest,
    pub(crate) scope: Scope,
    pub(crate) lds_latency: u64,
    pub(crate) lost_at: BTreeMap<u32, i64>,
    pub(crate) hot: Option<usize>,
    pub(crate) focus: Option<usize>,
}

impl Model {
    /// Explains one wave of the dispatch.
    pub fn timeline(&self, wave: &Wave) -> Timeline {
        let mut timeline = Timeline::default();
        self.fill(wave, &mut timeline);
        timeline
    }

    /// As [`Self::timeline`], reusing the buffers of an earlier one.
    pub fn fill(&self, wave: &Wave, timeline: &mut Timeline) {
        timeline.copy_records((wave, &PackedList::default()), &self.program);
        self.cut(wave, None, timeline);
        self.follow_loops(timeline);
    }

    /// Labels the cycles of a timeline that has the wave's records. `store` is that of a packed wave.
    pub(crate) fn cut(&self, wave: &Wave, store: Option<&Arc<BlockStore>>, timeline: &mut Timeline) {
        timeline.cut(store, &self.program, self.lds_latency);
        if let Some(&lost_at) = self.lost_at.get(&wave.key.shader_engine) {
            timeline.resolved_until = timeline.resolved_until.min(lost_at);
        }
    }

    /// Completes a timeline that has been cut.
    pub(crate) fn follow_loops(&self, timeline: &mut Timeline) {
        self.forest.walk(timeline, &self.program);
    }

    /// The cycles of a wave that the scope chose, if any.
    pub fn chosen_span(&self, wave: &Wave, timeline: &Timeline) -> Option<Span> {
        let mut span = timeline.span.clip(self.scope.span());
        if let Some(numbers) = &self.scope.iterations {
            let chosen =
                |pass: &&crate::Iteration| Some(pass.loop_id) == self.focus && numbers.contains(&pass.number);
            let mut passes = timeline.iterations.iter().filter(chosen).map(|pass| pass.span);
            let first = passes.next()?;
            span = span.clip(Span::new(first.start, passes.next_back().unwrap_or(first).end));
        }
        (self.scope.has_wave(wave.key) && span.cycles() > 0).then_some(span)
    }

    /// When a wave was in the focus, within the chosen cycles. Iterations that follow each other are one stay.
    pub(crate) fn stays(&self, timeline: &Timeline) -> Vec<Span> {
        let mut stays = Vec::<Span>::new();
        for pass in timeline.iterations.iter().filter(|pass| pass.full && Some(pass.loop_id) == self.focus) {
            match stays.last_mut() {
                Some(stay) if stay.end == pass.span.start => stay.end = pass.span.end,
                _ => stays.push(pass.span),
            }
        }
        stays.extend(self.focus.is_none().then_some(timeline.span));
        stays.iter_mut().for_each(|stay| *stay = stay.clip(self.scope.span()));
        stays
    }

    /// How many rows of the code table it knows.
    pub fn rows(&self) -> usize {
        self.program.len()
    }

    /// The row of each loop's header, by the loop's id.
    pub fn loop_headers(&self) -> impl ExactSizeIterator<Item = CodeIndex> {
        self.forest.loops.iter().map(|found| CodeIndex(found.header as u32))
    }

    /// The id of the innermost loop with the most time.
    pub fn hot_loop(&self) -> Option<usize> {
        self.hot
    }

    /// The id of the loop that is explained: the chosen one, else as a rule the hot one.
    pub fn focus_loop(&self) -> Option<usize> {
        self.focus
    }

    /// The cycles for which a row holds the matrix pipe, if it is a known matrix instruction.
    pub fn matrix_cycles(&self, code: CodeIndex) -> Option<u32> {
        match self.program.op(code) {
            Op::Matrix(cycles) => cycles.map(u32::from),
            _ => None,
        }
    }

    /// Whether waves that were measured with `other` need not be measured again.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        (&self.forest, self.focus, &self.lost_at) == (&other.forest, other.focus, &other.lost_at)
    }
}
