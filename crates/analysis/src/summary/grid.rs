//! Whether the launch fills the GPU, and whether the traced waves reached the kernel's work.

use std::collections::BTreeMap;

use att_model::{Chip, CodeRow, EngineRecords};

use super::facts::Facts;
use crate::{Report, Site};

/// How far the launch spread over the traced shader engines.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fill {
    /// CUs; on RDNA, WGPs.
    pub used: u32,
    pub available: u32,
    /// The capture does not name the GPU's size, so that is the chip's usual one.
    pub is_assumed: bool,
    /// Some CU ran workgroups one after another, so more of them were waiting.
    pub several_rounds: bool,
}

/// How much of the kernel the traced waves ran.
#[derive(Debug, Clone)]
pub(crate) struct Reach {
    pub run: u64,
    pub instructions: u64,
    /// The kernel stores results, and no traced wave did.
    pub stored_nothing: bool,
    /// Its matrix instructions, if none of them ran.
    pub skipped_matrix: u64,
    /// The last branch that ran, or else the last instruction.
    pub exit: Site,
}

/// What the starts and ends of waves say of one CU.
#[derive(Default)]
struct History {
    starts: u32,
    last_start: Option<i64>,
    first_end: Option<i64>,
}

impl History {
    fn had_several_rounds(&self) -> bool {
        self.first_end.zip(self.last_start).is_some_and(|(end, start)| end < start)
    }
}

impl Facts<'_> {
    /// `None` if the trace does not tell.
    pub fn fill(&self, report: &Report) -> Option<Fill> {
        let engines: Vec<_> = self.trace.engines.iter().map(histories).collect();
        let units = || engines.iter().flat_map(BTreeMap::values);
        let used = units().count() as u32;
        // One engine with one CU looks the same as a trace that was cut down to that CU.
        let shows_other_units = used > 1 || engines.len() > 1 || report.dispatch.grid.is_some();
        if used == 0 || !shows_other_units || !report.coverage.complete {
            return None;
        }
        let several_rounds = units().any(History::had_several_rounds);
        let workgroup =
            report.occupancy.waves_per_workgroup.or(self.tally.workgroups.sizes.map(|[_, most]| most));
        let rdna = self.model.program.gfxip > 9;
        let shared = !rdna && workgroup.is_some_and(|waves| units().any(|unit| unit.starts > waves));
        // A gfx9 CU gets a second workgroup only when none is empty, whatever the chip's usual size.
        if several_rounds || shared {
            return Some(Fill { used, available: used, is_assumed: false, several_rounds });
        }
        let most_seen = engines.iter().map(|units| units.len() as u32).max()?;
        let stated = self.stated_units_per_engine();
        let per_engine = stated.or(self.usual_units_per_engine()).unwrap_or(0).max(most_seen);
        let available = per_engine.saturating_mul(engines.len() as u32);
        Some(Fill { used, available, is_assumed: stated.is_none(), several_rounds })
    }

    fn stated_units_per_engine(&self) -> Option<u32> {
        let gpu = &self.trace.info.gpu;
        let per_unit = if self.model.program.gfxip == 9 { 1 } else { 2 };
        Some(gpu.compute_units?.checked_div(gpu.shader_engines?)? / per_unit)
    }

    fn usual_units_per_engine(&self) -> Option<u32> {
        match self.gfx_target.as_deref() {
            Some(chip) => Chip::units_per_engine(chip),
            // Of the gfx9 chips, this one has the fewest.
            None => Chip::units_per_engine("gfx950").filter(|_| self.model.program.gfxip == 9),
        }
    }

    /// `None` unless all waves began in one kernel, whose whole listing is there.
    pub fn reach(&self) -> Option<Reach> {
        let (rows, entries) = (&self.trace.code.rows, &self.tally.waves.entry_rows);
        let entry = entries.first().filter(|_| entries.len() == 1)?.get()?;
        let start = rows[..entry].iter().rposition(CodeRow::is_label).map_or(0, |label| label + 1);
        let kernel = || rows[start..].iter().take_while(|row| !row.is_label());
        let ran = || self.executed().map(|(_, row, _)| row);
        let is_matrix = |row: &&CodeRow| crate::isa::matrix::is_matrix(row.mnemonic());
        let last_branch = self.executed().filter(|(_, row, _)| row.text.starts_with("s_cbranch")).last();
        let (exit, ..) = last_branch.or_else(|| self.executed().last())?;
        Some(Reach {
            run: ran().count() as u64,
            instructions: kernel().count().max(ran().count()) as u64,
            stored_nothing: kernel().any(stores_result) && !ran().any(stores_result),
            skipped_matrix: if ran().any(|row| is_matrix(&row)) {
                0
            } else {
                kernel().filter(is_matrix).count() as u64
            },
            exit: self.site(exit.get()?),
        })
    }
}

/// By CU, for those that got a wave.
fn histories(engine: &EngineRecords) -> BTreeMap<u8, History> {
    let mut units = BTreeMap::<u8, History>::new();
    for change in &engine.occupancy {
        let unit = units.entry(change.cu).or_default();
        if change.start {
            unit.starts += 1;
            unit.last_start = unit.last_start.max(Some(change.time));
        } else {
            unit.first_end = Some(unit.first_end.map_or(change.time, |end| end.min(change.time)));
        }
    }
    units
}

fn stores_result(row: &CodeRow) -> bool {
    let name = row.mnemonic();
    !name.starts_with("ds_")
        && !name.starts_with("scratch_")
        && (name.contains("store") || name.contains("atomic"))
}
