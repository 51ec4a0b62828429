//! The findings, which say where time is lost and what to try.

use serde::Serialize;

use super::{Site, Source, SourceLine};
use crate::Class;

/// A cause of lost time. A report has each at most once, so it identifies a finding across reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// The path to global memory is full, all the time or in bursts.
    MemorySaturated,
    /// Waits follow their global accesses too closely.
    LoadUsedAtOnce,
    /// A global load that was issued well ahead still comes late.
    SlowLoad,
    /// Waves wait at their end for their last stores.
    StoreDrain,
    /// LDS instructions are blocked at issue, or the port is saturated.
    LdsSaturated,
    /// One wave has more to do, and keeps its workgroup waiting.
    BarrierStraggler,
    /// `s_nop` covers hazards.
    Nops,
    /// Registers are spilled.
    Spills,
    /// Values are copied to or from accumulation registers.
    AgprCopies,
    /// The code does not fit in the instruction cache.
    InstructionCache,
    /// The traced waves left before the kernel's work.
    MissedWork,
    /// Many CUs get no wave.
    SmallGrid,
    /// The matrix pipe is saturated.
    MatrixSaturated,
    /// Vector ALU instructions take the time.
    VectorWork,
    /// Scalar instructions take the time.
    ScalarWork,
    /// Waves wait for LDS accesses.
    LdsWaits,
    /// Waves wait for cross-lane shuffles, which pass through LDS.
    Shuffles,
    /// Waves wait for scalar loads.
    ScalarLoads,
    /// Waves wait at barriers, and no one wave is to blame.
    Barriers,
    /// Most of the time passes outside the loop that is explained.
    OutsideLoop,
    /// By the counters, waves mostly wait for memory.
    MemoryWaits,
    /// By the counters, bank conflicts take much of the LDS's time.
    LdsBankConflicts,
    /// The GPU is idle between launches.
    LaunchGaps,
    /// The GPU runs no kernel while data is copied.
    SynchronousCopies,
    /// The GPU runs nothing but collectives.
    Collectives,
}

impl Rule {
    /// Its name in a table.
    pub fn description(self) -> &'static str {
        match self {
            Self::MemorySaturated => "memory traffic",
            Self::LoadUsedAtOnce => "load used at once",
            Self::SlowLoad => "slow load",
            Self::StoreDrain => "stores at the end",
            Self::LdsSaturated => "LDS saturated",
            Self::BarrierStraggler => "barrier straggler",
            Self::Nops => "s_nop",
            Self::Spills => "spills",
            Self::AgprCopies => "AGPR copies",
            Self::InstructionCache => "instruction cache",
            Self::MissedWork => "work not traced",
            Self::SmallGrid => "small grid",
            Self::MatrixSaturated => "matrix pipe saturated",
            Self::VectorWork => "vector work",
            Self::ScalarWork => "scalar work",
            Self::LdsWaits => "LDS waits",
            Self::Shuffles => "shuffles",
            Self::ScalarLoads => "scalar loads",
            Self::Barriers => "barriers",
            Self::OutsideLoop => "time outside the loop",
            Self::MemoryWaits => "waits for memory",
            Self::LdsBankConflicts => "LDS bank conflicts",
            Self::LaunchGaps => "launch gaps",
            Self::SynchronousCopies => "synchronous copies",
            Self::Collectives => "waits on collectives",
        }
    }
}

/// What the models expect of following a finding's advice. It is never a figure: the gain cannot be known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Outlook {
    /// The replay runs clearly faster with the change.
    WorthTrying,
    /// The replay hardly notices the change.
    LittleGain,
    /// A saturated unit or a full memory path would take up the gain.
    Masked,
}

/// One cause of lost time, and what to do about it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Finding {
    /// The rule.
    pub rule: Rule,
    /// The cycles per iteration that are charged to it, which are not the gain from removing it. It is 0 for a
    /// finding about the launch or the time outside the loop, and for one that is not from a thread trace.
    pub cycles: f64,
    /// Those as a share of the iteration. Without a thread trace, the share that its evidence names.
    pub share: f64,
    /// The classes of the budget that hold those cycles, the largest first.
    pub classes: Vec<Class>,
    /// What is wrong, in one sentence.
    pub title: String,
    /// What shows it.
    pub evidence: String,
    /// What to try.
    pub advice: String,
    /// What to expect of that (modelled). Null where the models do not tell.
    pub outlook: Option<Outlook>,
    /// The instruction to look at first. Null unless the finding is from a thread trace.
    pub site: Option<Site>,
    /// What it is drawn from.
    pub found_in: Source,
    /// For a finding about the whole run: how long the GPU is idle, and what lies behind that.
    pub idle: Option<IdleCause>,
}

impl Finding {
    /// The source line of its instruction.
    pub fn source_line(&self) -> Option<&SourceLine> {
        self.site.as_ref()?.source.as_ref()
    }

    /// One that has no instruction.
    pub(crate) fn without_site(rule: Rule, found_in: Source, share: f64, words: [&str; 3]) -> Self {
        let [title, evidence, advice] = words.map(str::to_owned);
        let (cycles, classes, outlook, site, idle) = (0.0, Vec::new(), None, None, None);
        Self { rule, cycles, share, classes, title, evidence, advice, outlook, site, found_in, idle }
    }
}

/// The time that the GPUs lose to one cause.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct IdleCause {
    /// The nanoseconds, summed over the GPUs.
    pub time_ns: u64,
    /// The function behind it, if calls were recorded and one stands out.
    pub call: Option<String>,
    /// The innermost ROCTx range that holds most of it, without a number at its end.
    pub range: Option<String>,
    /// The kernel that the longest gaps come before, or the collective's.
    pub kernel: Option<String>,
}
