//! What an export wrote, and what it left out.

use att_model::{Error, Origin, thousands};
use serde::Serialize;

/// The outcome of an export.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Summary {
    /// The dispatches in the file.
    pub dispatches: Vec<Exported>,
    /// What the user should know.
    pub warnings: Vec<Error>,
}

/// One dispatch in the file.
#[derive(Debug, Clone, Serialize)]
pub struct Exported {
    /// What the timelines call it.
    pub name: String,
    /// Its process's machine.
    pub host: Option<String>,
    /// Its process.
    pub pid: Option<u32>,
    /// The GPU's handle in file names.
    pub agent: u64,
    /// Its id.
    pub dispatch: u64,
    /// Its kernel.
    pub kernel: Option<String>,
    /// Its chip.
    pub gfx_target: Option<String>,
    /// Where the trace comes from.
    pub origin: Origin,
    /// How much of it was exported.
    #[serde(flatten)]
    pub counts: Counts,
    /// Where the limit ended it, if it did.
    pub cut: Option<Cut>,
}

/// How much of a dispatch lies in the exported cycles.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Counts {
    /// Waves.
    pub waves: u64,
    /// Instruction records, of which a gfx9 barrier has two.
    pub instructions: u64,
    /// Passes through loops.
    pub iterations: u64,
    /// Values of hardware counters.
    pub counter_values: u64,
}

/// The end of a dispatch that did not fit the limit.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Cut {
    /// The first cycle that was left out.
    pub cycle: i64,
    /// How many records the whole selection has.
    pub records: u64,
    /// The dispatch's share of the limit.
    pub limit: u64,
}

impl std::fmt::Display for Cut {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (records, limit) = (thousands(self.records), thousands(self.limit));
        write!(
            out,
            "only the cycles before {} (all of them take {records} records; its limit is {limit})",
            self.cycle
        )
    }
}
