//! What a comparison loses if only one side comes from a decoder before 0.2.

use crate::{Analysis, Class};

/// The old decoders leave these out or misplace them, and may then give their neighbours wrong PCs.
const MISREAD: [&str; 3] = ["s_ttracedata", "s_wakeup", "ds_bvh"];

/// What may differ between the sides by their decoders' doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum DecoderEffect {
    None,
    /// Cycles are booked to other classes and instructions, but their sum holds.
    Breakdown,
    Everything,
}

impl DecoderEffect {
    pub fn of(sides: [&Analysis; 2]) -> Self {
        let [before, after] = sides;
        if before.trace.old_decoder == after.trace.old_decoder
            || cycles_by_class(before) == cycles_by_class(after)
        {
            return Self::None;
        }
        if sides.into_iter().any(has_misread_instruction) {
            return Self::Everything;
        }
        // On gfx9 the rest of their differences lie at a wave's end, which is in no iteration.
        let in_gfx9_loop = before.report.dispatch.gfxip == Some(9) && before.model.focus.is_some();
        if in_gfx9_loop { Self::None } else { Self::Breakdown }
    }
}

fn cycles_by_class(side: &Analysis) -> Vec<(Class, f64)> {
    let lines = side.report.focus.iter().flat_map(|focus| &focus.wave_budget.classes);
    lines.map(|line| (line.class, line.cycles)).collect()
}

fn has_misread_instruction(side: &Analysis) -> bool {
    side.trace.code.rows.iter().any(|row| MISREAD.iter().any(|prefix| row.text.starts_with(prefix)))
}
