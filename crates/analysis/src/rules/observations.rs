//! What the rules need beyond the report. None of it depends on a threshold.

use super::toolchain::Toolchain;
use crate::isa::demand::Hardware;
use crate::summary::{Facts, Fill, FocusRow, Reach};
use crate::{Class, Replay, Report, UnitLoad};

#[derive(Debug)]
pub(crate) struct Observations {
    pub hardware: Hardware,
    pub toolchain: Option<Toolchain>,
    pub reach: Option<Reach>,
    pub fill: Option<Fill>,
    /// The busiest first.
    pub units: Vec<UnitLoad>,
    pub replay: Option<Replay>,
    pub several_kernels: bool,
    pub spills_sgprs: bool,
    /// The `gap` cycles of an iteration, without each wave's first, which meets a cold instruction cache.
    pub warm_gaps: Option<f64>,
}

impl Observations {
    pub fn new(facts: &Facts<'_>, report: &Report, rows: &[FocusRow]) -> Self {
        let focus = report.focus.as_ref().filter(|focus| focus.cycles.mean > 0.0);
        Self {
            hardware: facts.hardware(),
            toolchain: Toolchain::of(facts.trace, rows),
            reach: facts.reach(),
            fill: facts.fill(report),
            units: focus.map_or_else(Vec::new, |focus| facts.unit_loads(focus, rows)),
            replay: focus.and_then(|focus| facts.replay(report, focus, rows)),
            several_kernels: facts.tally.waves.entry_rows.len() > 1,
            spills_sgprs: facts.trace.info.resources.sgpr_spills.is_some_and(|count| count > 0),
            warm_gaps: warm_gaps(facts),
        }
    }
}

fn warm_gaps(facts: &Facts<'_>) -> Option<f64> {
    let focus = facts.tally.focus();
    // Without a loop, no wave runs anything twice, and every wave counts.
    let (cold_iterations, cold_gaps) =
        if facts.model.focus.is_some() { (focus.waves, facts.tally.first_iteration_gaps) } else { (0, 0) };
    let iterations = focus.lengths.count.checked_sub(cold_iterations).filter(|&count| count > 0)?;
    Some(focus.wave[Class::Gap].saturating_sub(cold_gaps) as f64 / iterations as f64)
}
