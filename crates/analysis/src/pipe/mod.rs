//! What the waves of one CU did together: workgroups, and the matrix pipe of each SIMD.
//!
//! A wave is held until every wave that overlaps it has come, then settled and dropped.

mod labels;
mod simd;
mod workgroup;

use std::collections::BTreeMap;

use att_model::WaveKey;

use crate::measure::{Chosen, Tally};
use crate::{Scope, Slice, Slices, Span, Timeline};
use simd::Simd;
pub(crate) use workgroup::Workgroups;
use workgroup::{LAUNCH_CYCLES, Workgroup};

/// What the trace allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Plan {
    /// The code has matrix instructions.
    pub matrix: bool,
    /// Every wave of a traced workgroup is traced.
    pub whole_workgroups: bool,
}

/// What is held of one wave.
#[derive(Debug)]
pub(crate) struct Track {
    key: WaveKey,
    /// Tells it from the other held waves.
    serial: u32,
    life: Span,
    /// From here on, what it did is not known.
    lost_at: Option<i64>,
    slices: Slices,
    barriers: Vec<Slice>,
    /// The issue time and cycles of its matrix instructions that the pipe has not yet run, the last first.
    matrix: Vec<(i64, u32)>,
    chosen: Option<Chosen>,
    settled: bool,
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

/// The held waves of one CU.
#[derive(Debug, Default)]
pub(crate) struct ComputeUnit {
    ungrouped: Vec<Track>,
    workgroups: Vec<Workgroup>,
    simds: BTreeMap<u8, Simd>,
}

impl ComputeUnit {
    pub fn add(&mut self, track: Track, scope: &Scope) {
        let WaveKey { shader_engine, simd, .. } = track.key;
        let chosen = if scope.has_simd(shader_engine, simd) { scope.span() } else { Span::default() };
        self.simds.entry(simd).or_insert_with(|| Simd::new(simd, chosen)).admit(&track);
        self.ungrouped.push(track);
    }

    pub fn weight(&self) -> usize {
        let grouped = self.workgroups.iter().flat_map(|group| &group.waves);
        grouped.chain(&self.ungrouped).map(Track::weight).sum()
    }

    /// Settles what it can, given that every wave which began before `horizon` has come; `None` means all.
    pub fn advance(&mut self, horizon: Option<i64>, tally: &mut Tally) {
        let until = horizon.map(|horizon| horizon.saturating_sub(LAUNCH_CYCLES));
        for group in workgroup::form(&mut self.ungrouped, until, tally.plan) {
            tally.workgroups.add(&group);
            self.workgroups.push(group);
        }
        for simd in self.simds.values_mut() {
            simd.advance(until, &mut self.workgroups, tally);
        }
        self.workgroups.retain(|group| group.waves.iter().any(|wave| !wave.settled));
        if horizon.is_none() {
            tally.waves.simds += self.simds.len() as u64;
        }
    }
}
