//! Whether something is so busy that only less work on it can help: a unit, or the path to memory.

use super::causes::{Cause, Expenses};
use super::observations::Observations;
use super::thresholds::Thresholds;
use crate::{Focus, Replay, UnitLoad, WhatIf};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Ceiling {
    Unit(UnitLoad),
    MemoryPath,
}

impl Ceiling {
    pub fn find(
        focus: &Focus,
        expenses: &Expenses<'_>,
        observed: &Observations,
        thresholds: &Thresholds,
    ) -> Option<Self> {
        if let Some(&busiest) = observed.units.first().filter(|busiest| busiest.share >= thresholds.saturated)
        {
            return Some(Self::Unit(busiest));
        }
        let replay =
            observed.replay.as_ref().filter(|replay| is_path_loaded(replay, focus, expenses, thresholds))?;
        // Without barriers the youngest wave ends alone, so all edits together can gain less than one of them.
        let edits = [
            focus.loop_id.map(|_| WhatIf::LoadEarlier),
            Some(WhatIf::Everything),
            (expenses.of(Cause::Spills).cycles() > 0.0).then_some(WhatIf::NoSpills),
        ];
        let an_edit_helps = edits.into_iter().flatten().any(|edit| replay.gain(edit) >= thresholds.large);
        (!an_edit_helps).then_some(Self::MemoryPath)
    }
}

/// Whether memory takes much of the time, with nearly as many bytes in flight as there can be.
pub(super) fn is_path_loaded(
    replay: &Replay,
    focus: &Focus,
    expenses: &Expenses<'_>,
    thresholds: &Thresholds,
) -> bool {
    // The fitted latency absorbs every delay that the model lacks, so the trace must blame memory too.
    expenses.of(Cause::GlobalMemory).cycles() >= thresholds.notable * focus.cycles.mean
        && replay.figures().bytes_in_flight >= thresholds.full_path_bytes
        && memory_part(replay) >= thresholds.memory_part
}

/// The share of the replay's time that instant memory would save.
pub(super) fn memory_part(replay: &Replay) -> f64 {
    let figures = replay.figures();
    1.0 - figures.core_cycles / figures.measured_cycles
}
