//! What is kept of a wave until all the waves that overlap it have come.

use att_model::WaveKey;

use super::capabilities::Plan;
use crate::measure::Chosen;
use crate::{Slice, Slices, Span, Timeline};

#[derive(Debug)]
pub(crate) struct Track {
    pub key: WaveKey,
    /// Tells it from the other held waves.
    pub serial: u32,
    pub life: Span,
    /// From here on, what it did is not known.
    pub lost_at: Option<i64>,
    pub slices: Slices,
    pub barriers: Vec<Slice>,
    /// The issue time and cycles of its matrix instructions that the pipe has not yet run, the last first.
    pub matrix: Vec<(i64, u32)>,
    pub chosen: Option<Chosen>,
    pub settled: bool,
}

impl Track {
    pub fn new(
        key: WaveKey,
        serial: u32,
        timeline: &Timeline,
        mut chosen: Option<Chosen>,
        plan: Plan,
    ) -> Self {
        if let Some(chosen) = chosen.as_mut().filter(|_| !plan.matrix) {
            (chosen.pieces, chosen.runs, chosen.lots) = Default::default();
        }
        let life = timeline.span;
        let issues = timeline.matrix.iter().rev();
        Self {
            key,
            serial,
            life,
            lost_at: (timeline.truncated || timeline.resolved_until < life.end)
                .then_some(timeline.resolved_until),
            slices: if plan.matrix { timeline.slices.clone() } else { Slices::default() },
            barriers: timeline.barriers.clone(),
            matrix: issues.filter_map(|matrix| Some((matrix.issue.min(life.end), matrix.cycles?))).collect(),
            chosen,
            settled: !plan.matrix,
        }
    }

    /// About its size, in slices.
    pub fn weight(&self) -> usize {
        self.slices.len() + 3 * self.barriers.len() + 64
    }
}
