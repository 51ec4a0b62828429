//! The result of a comparison: the JSON of `diff`.

use serde::Serialize;

use super::{Address, Bound, Finding, Rule, RunDiff, SourceLine, Subject, Warning, WorkgroupMeans};
use crate::Class;

/// How often an [`Interval`] holds the true change.
pub const CONFIDENCE: f64 = 0.95;
/// The least standard deviation of a launch's mean, as a share of it. The workgroups of one launch share its
/// clocks, caches and memory placement, so they cannot show how it differs from the next. Steady launches of
/// real kernels vary by about this much.
pub const LAUNCH_NOISE: f64 = 0.02;

/// What `att-launch diff` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Diffs {
    /// Within a version, keys are only added.
    pub schema_version: u32,
    /// One for each kernel that both sides traced.
    pub kernels: Vec<Diff>,
    /// The kernels that only the first side traced.
    pub only_before: Vec<String>,
    /// The kernels that only the second side traced.
    pub only_after: Vec<String>,
    /// Whether a kernel is slower, by more than `--fail-above`; null without that flag, or if that cannot be told.
    pub regression: Option<bool>,
    /// The file that `--html` wrote.
    pub page: Option<String>,
    /// The comparison of two runs by their kernels' times, if both have records and not both have traces,
    /// or if both have a timed pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunDiff>,
}

/// One kernel, before and after. Every [`Change`] but those under `loops` is in the unit of `basis`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Diff {
    /// The first side.
    pub before: Side,
    /// The second side.
    pub after: Side,
    /// The part of each side that is compared, in words. Null if that is all of it.
    pub selection: Option<String>,
    /// What is compared.
    pub basis: Basis,
    /// The mean of that.
    pub total: Change,
    /// Its change in percent; negative is faster.
    pub percent: f64,
    /// Where the true change lies. Null if the sides are not comparable, or one has a single workgroup.
    pub interval: Option<Interval>,
    /// What that change means.
    pub verdict: Verdict,
    /// How the two sides differ in other ways than the change.
    pub warnings: Vec<Warning>,
    /// How the bound and the findings changed. Null if the sides' decoders may have changed them.
    pub diagnosis: Option<DiagnosisChange>,
    /// The cycles in which the matrix pipe is busy. If null, `classes` is the wave budget.
    pub matrix: Option<Change>,
    /// The main budget by class, the greatest fall first. With `matrix`, these sum to `total`.
    pub classes: Vec<ClassChange>,
    /// The wave budget by class.
    pub wave_classes: Vec<ClassChange>,
    /// The classes that grew notably while others shrank: where the stall moved.
    pub moved_to: Vec<Class>,
    /// How many instructions have a partner with the same mnemonic and source line.
    pub matched_instructions: usize,
    /// The main budget by source line, the greatest change first. Empty if under half the instructions match.
    pub lines: Vec<GroupChange>,
    /// The main budget by mnemonic and, if `lines` has any, by source line.
    pub groups: Vec<GroupChange>,
    /// The loops that were paired.
    pub loops: Vec<LoopChange>,
    /// How many entries of those three lists `--top` left out.
    pub omitted: usize,
}

impl Diff {
    /// Cuts each list that grows with the kernel to its `top` entries.
    pub fn keep_top(&mut self, top: usize) {
        let lengths = [self.lines.len(), self.groups.len(), self.loops.len()];
        self.omitted += lengths.iter().map(|length| length.saturating_sub(top)).sum::<usize>();
        self.lines.truncate(top);
        self.groups.truncate(top);
        self.loops.truncate(top);
    }
}

/// One side of a comparison.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Side {
    /// The dispatch; of several, the last. The code, the occupancy, the bound and the findings are its own.
    pub dispatch: Subject,
    /// The dispatches that were measured: that one, and earlier ones that repeat it. Cycles are their mean.
    pub dispatch_ids: Vec<u64>,
    /// How many dispatches of the kernel there were to choose from.
    pub traced_dispatches: usize,
    /// The header of the compared loop; null for whole waves.
    pub header_pc: Option<Address>,
    /// The iterations, or waves, that were measured.
    pub iterations: u64,
    /// Their mean length in cycles.
    pub cycles: f64,
    /// The distinct instructions that they ran.
    pub instructions: usize,
    /// The cycles of one wave's matrix instructions in an iteration.
    pub matrix_cycles: Option<f64>,
    /// The share of an iteration in which the matrix pipe is busy (modelled).
    pub matrix_utilization: Option<f64>,
    /// The mean life of a wave, or of the selection in it.
    pub cycles_per_wave: f64,
    /// The most waves that a SIMD held.
    pub waves_per_simd: u32,
    /// The means of its workgroups, in the unit of `basis`.
    pub workgroup_means: WorkgroupMeans,
    /// What limits the compared part.
    pub bound: Bound,
    /// Its findings.
    pub findings: Vec<Finding>,
}

/// How the conclusions changed. Each side has its own `bound` and `findings` in full.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DiagnosisChange {
    /// Whether the kinds of the two bounds differ. Null if either is unknown.
    pub bound_moved: Option<bool>,
    /// The findings that only the first side has, in its order.
    pub gone: Vec<Rule>,
    /// Those that both have, in the second side's order.
    pub stayed: Vec<Rule>,
    /// Those that only the second side has, in its order.
    pub new: Vec<Rule>,
}

/// The unit of a comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// Cycles per iteration of the paired loops.
    CyclesPerIteration,
    /// The two sides differ in their matrix work, or in the waves that share it. A matrix cycle is the work
    /// that the first side's opcodes do in one.
    CyclesPerMatrixCycle,
    /// No loop is the same work on both sides, or most of the change lies outside it.
    CyclesPerWave,
    /// A wave's cycles over the mean number of waves that share its SIMD, where the sides differ in that number.
    SimdCyclesPerWave,
}

/// What a change means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The whole interval is below zero.
    Faster,
    /// The whole interval is above zero.
    Slower,
    /// The means are equal.
    Unchanged,
    /// The interval holds zero.
    WithinNoise,
    /// A side has a single workgroup, so noise cannot be judged.
    TooFewWorkgroups,
    /// The two sides do not do the same work; the warnings say why.
    NotComparable,
}

/// A confidence interval for a change, in percent of the first side.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Interval {
    /// Its lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// How often such an interval holds the true change: 0.95.
    pub confidence: f64,
}

/// A figure on both sides.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Change {
    /// On the first side.
    pub before: f64,
    /// On the second side.
    pub after: f64,
    /// The second minus the first.
    pub change: f64,
}

impl From<[f64; 2]> for Change {
    fn from([before, after]: [f64; 2]) -> Self {
        Self { before, after, change: after - before }
    }
}

/// One class of a budget.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ClassChange {
    /// The class.
    pub class: Class,
    /// Its cycles.
    #[serde(flatten)]
    pub cycles: Change,
    /// The source line with the most of it, on the side that has more.
    pub source: Option<SourceLine>,
}

/// The instructions that share a source line, a mnemonic, or both.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GroupChange {
    /// Their mnemonic.
    pub mnemonic: Option<String>,
    /// Their source line.
    pub source: Option<SourceLine>,
    /// How many there are on each side.
    pub instructions: [usize; 2],
    /// Their cycles.
    #[serde(flatten)]
    pub cycles: Change,
    /// The class that changed the most.
    pub class: Class,
}

/// A loop on both sides.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LoopChange {
    /// Its id on each side.
    pub ids: [usize; 2],
    /// Its header on each side.
    pub header_pcs: [Address; 2],
    /// How alike their mixes of mnemonics are, from 0 to 1.
    pub similarity: f64,
    /// The mean trips per entry.
    pub trips: Change,
    /// The mean cycles per iteration.
    pub cycles_per_iteration: Change,
}
