//! One side of a comparison: the launches of a kernel that repeat each other.

use std::collections::BTreeMap;

use att_model::{Code, Result, WaveSource};

use crate::batches::Batch;
use crate::summary::FocusRow;
use crate::{Analysis, Focus, Scope, WorkgroupMeans, analyse};

/// Each launch takes a decode, and more than these narrow the interval but little.
const MOST_LAUNCHES: usize = 8;
/// Counts that are closer than this factor stand for the same work. Peeling a few trips, or dealing workgroups
/// unevenly to the engines, changes a count by less; unrolling or another tile changes it by 1.5 or more.
const SAME_COUNT: f64 = 1.25;

pub(super) fn is_same_count([a, b]: [f64; 2]) -> bool {
    a.max(b) <= SAME_COUNT * a.min(b)
}

/// Analyses those of the `earlier` dispatches, the latest first, that repeat the `last`.
pub(super) fn repeats(last: &Analysis, earlier: &[&dyn WaveSource], scope: &Scope) -> Vec<Analysis> {
    let scope = match last.report.focus_loop() {
        Some(found) => Scope { chosen_loop: Some(found.header_pc.0), ..scope.clone() },
        None => Scope { whole_wave: true, ..scope.clone() },
    };
    let mut repeats = Vec::new();
    for source in earlier.iter().take(MOST_LAUNCHES - 1) {
        // One that cannot be read, or lacks the loop, is no repeat. The result lists those that were used.
        repeats.extend(analyse(*source, &scope).ok().filter(|other| is_repeat(other, last)));
    }
    repeats
}

/// An autotuner launches many kernels of one name, and an application one kernel on many problems.
fn is_repeat(other: &Analysis, last: &Analysis) -> bool {
    let (Some(other_focus), Some(last_focus)) = (&other.report.focus, &last.report.focus) else {
        return false;
    };
    let is_sound = other.report.coverage.in_step
        && other.report.coverage.complete
        && other.trace.old_decoder == last.trace.old_decoder;
    is_sound
        && is_same_code(&other.focus_rows, &last.focus_rows)
        && is_same_count([other_focus.instructions, last_focus.instructions])
        && is_same_count([trips_per_wave(other), trips_per_wave(last)])
}

/// The data may steer two launches down different branches, so only the addresses that both ran must agree.
fn is_same_code(a: &[FocusRow], b: &[FocusRow]) -> bool {
    let texts: BTreeMap<_, _> = a.iter().map(|row| (row.site.pc, &row.site.text)).collect();
    let mut in_both = b.iter().filter_map(|row| Some((*texts.get(&row.site.pc)?, &row.site.text))).peekable();
    in_both.peek().is_some() && in_both.all(|(a, b)| a == b)
}

/// How often a wave runs the focus, over all its entries.
pub(super) fn trips_per_wave(analysis: &Analysis) -> f64 {
    analysis.report.focus_loop().map_or(1.0, |found| found.total_trips as f64 / found.waves.max(1) as f64)
}

pub(super) fn cycles_per_wave(analysis: &Analysis) -> f64 {
    analysis.report.wave_time.cycles_per_wave.map_or(0.0, |cycles| cycles.mean)
}

/// At least one launch, the last first. Each has a focus.
pub(super) struct Launches<'a>(Vec<(&'a Analysis, &'a Focus)>);

impl<'a> Launches<'a> {
    /// `which` names the side.
    pub fn new(last: &'a Analysis, repeats: &'a [Analysis], which: &str) -> Result<Self> {
        let with_focus = |analysis: &'a Analysis| {
            let focus = analysis.report.focus.as_ref().filter(|focus| focus.cycles.mean > 0.0)?;
            Some((analysis, focus))
        };
        let Some(last) = with_focus(last) else {
            let error = Code::NoWaves.error(format!("the {which} trace has no wave with instructions"));
            return Err(error.hint("`att-launch report` on it says why"));
        };
        Ok(Self([last].into_iter().chain(repeats.iter().filter_map(with_focus)).collect()))
    }

    pub fn last(&self) -> (&'a Analysis, &'a Focus) {
        self.0[0]
    }

    pub fn iterations(&self) -> u64 {
        self.0.iter().map(|(_, focus)| focus.iterations).sum()
    }

    /// The mean of a figure, in which each launch weighs as its iterations do.
    pub fn mean(&self, figure: impl Fn(&Focus) -> f64) -> f64 {
        let all = self.iterations() as f64;
        self.0.iter().map(|(_, focus)| focus.iterations as f64 / all * figure(focus)).sum()
    }

    pub fn cycles_per_wave(&self) -> f64 {
        self.0.iter().map(|(analysis, _)| cycles_per_wave(analysis)).sum::<f64>() / self.0.len() as f64
    }

    /// The rows of all launches, so an instruction comes once for each.
    pub fn rows(&self) -> impl Iterator<Item = &'a FocusRow> {
        self.0.iter().flat_map(|(analysis, _)| &analysis.focus_rows)
    }

    pub fn batches(&self) -> Vec<&'a [Batch]> {
        self.0.iter().map(|(analysis, _)| analysis.batches.as_slice()).collect()
    }

    /// In the order of launch.
    pub fn dispatch_ids(&self) -> Vec<u64> {
        self.0.iter().rev().map(|(analysis, _)| analysis.report.dispatch.id).collect()
    }

    pub fn workgroup_means(&self) -> WorkgroupMeans {
        let mut all = self.last().1.workgroup_means;
        for (_, focus) in &self.0[1..] {
            let WorkgroupMeans { count, min, max } = focus.workgroup_means;
            all = WorkgroupMeans { count: all.count + count, min: all.min.min(min), max: all.max.max(max) };
        }
        all
    }
}
