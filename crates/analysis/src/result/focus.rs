//! Loops, budgets and waits.

use serde::Serialize;

use super::{Address, Site, SourceLine, Spread};
use crate::{Class, Span};

/// A loop of the machine code.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Loop {
    /// Its number, for `--loop`.
    pub id: usize,
    /// The id of the loop around it.
    pub parent: Option<usize>,
    /// How many loops are around it.
    pub depth: usize,
    /// The address of the instruction that opens each iteration.
    pub header_pc: Address,
    /// That instruction.
    pub header: Site,
    /// The loop's own source line.
    pub source: Option<SourceLine>,
    /// It is the innermost loop with the most time.
    pub hot: bool,
    /// Waves that entered it.
    pub waves: u64,
    /// Times that it was entered.
    pub entries: u64,
    /// Visits of the header in all.
    pub total_trips: u64,
    /// Visits of the header per entry.
    pub trips: Option<Spread>,
    /// Some waves were cut off inside it, so the trips are lower bounds.
    pub trips_at_least: bool,
    /// The cycles that waves spent in it.
    pub cycles: u64,
    /// Those as a share of all wave time.
    pub share: f64,
    /// The mean cycles of a wave before its first entry.
    pub prologue_cycles: Option<f64>,
    /// The mean cycles of a wave after its last entry.
    pub epilogue_cycles: Option<f64>,
    /// Passes from one visit of the header to the next.
    pub full_iterations: u64,
    /// Their cycles in all.
    pub full_iteration_cycles: u64,
    /// Their lengths.
    pub cycles_per_iteration: Option<Spread>,
    /// Instructions per full iteration.
    pub instructions: Option<f64>,
    /// Matrix instructions per full iteration.
    pub matrix_instructions: Option<f64>,
    /// The share of an iteration in which the SIMD's matrix pipe is busy (modelled).
    pub matrix_utilization: Option<f64>,
    /// What a wave did in an iteration.
    pub wave_budget: Option<Budget>,
    /// What the SIMD's matrix pipe did in that time, or waited for (modelled).
    pub pipe_budget: Option<Budget>,
}

/// Mean cycles per iteration. The matrix cycles and the classes sum to the total.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Budget {
    /// The mean iteration.
    pub total: f64,
    /// Pipe budget only: busy with this wave's instructions.
    pub matrix_own: Option<f64>,
    /// Pipe budget only: busy with those of the SIMD's other waves.
    pub matrix_others: Option<f64>,
    /// The classes that have any cycles, the largest first.
    pub classes: Vec<BudgetLine>,
}

impl Budget {
    /// The line of a class, if it has any cycles.
    pub fn line(&self, class: Class) -> Option<&BudgetLine> {
        self.classes.iter().find(|line| line.class == class)
    }

    /// The cycles of a class.
    pub fn cycles(&self, class: Class) -> f64 {
        self.line(class).map_or(0.0, |line| line.cycles)
    }

    /// The cycles in which the matrix pipe is busy.
    pub fn matrix(&self) -> Option<f64> {
        Some(self.matrix_own? + self.matrix_others?)
    }
}

/// One class of a budget.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct BudgetLine {
    /// The class.
    pub class: Class,
    /// Its cycles.
    pub cycles: f64,
    /// Pipe budget only: the part that made a wave late while the next matrix instruction sat at a barrier.
    pub via_barrier: Option<f64>,
    /// Wave budget of the focus only: the part in which the matrix pipe was busy.
    pub hidden: Option<f64>,
    /// Focus only: the source lines with the most of it, up to three.
    pub sources: Vec<SourceCycles>,
    /// Focus only: the instruction with the most of it.
    pub site: Option<Site>,
}

/// A source line's part of a budget line.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SourceCycles {
    /// The line.
    pub source: SourceLine,
    /// Its cycles.
    pub cycles: f64,
}

/// The part of the kernel that is explained. Without a loop, an "iteration" is a whole wave.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Focus {
    /// The loop's id; null for the whole wave.
    pub loop_id: Option<usize>,
    /// The iterations that were measured.
    pub iterations: u64,
    /// Their lengths.
    pub cycles: Spread,
    /// Instructions per iteration.
    pub instructions: f64,
    /// Matrix instructions per iteration.
    pub matrix_instructions: f64,
    /// The mean iteration of each workgroup.
    pub workgroup_means: WorkgroupMeans,
    /// What a wave did in an iteration.
    pub wave_budget: Budget,
    /// What the SIMD's matrix pipe did in that time, or waited for (modelled).
    pub pipe_budget: Option<Budget>,
    /// The `work` of the main budget by kind of instruction, the largest first.
    pub work: Vec<KindAmount>,
    /// The bytes of the 64-byte lines of code that ran.
    pub code_bytes: u64,
    /// The least cycles in which the CU's LDS can move the bytes of one iteration of all its waves (modelled).
    pub lds_port_cycles: Option<f64>,
    /// One real iteration that is close to the mean.
    pub typical: Option<Typical>,
}

impl Focus {
    /// The main budget: the pipe's, if there is one.
    pub fn budget(&self) -> &Budget {
        self.pipe_budget.as_ref().unwrap_or(&self.wave_budget)
    }

    /// `iteration`, or `wave` if there is no loop.
    pub fn unit(&self) -> &'static str {
        if self.loop_id.is_some() { "iteration" } else { "wave" }
    }
}

/// Iterations of one workgroup are correlated, so workgroups are the samples of a comparison.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WorkgroupMeans {
    /// Workgroups that had an iteration. Waves without barriers are grouped by their launch.
    pub count: u64,
    /// The least mean.
    pub min: f64,
    /// The greatest mean.
    pub max: f64,
}

/// Cycles or instructions of one kind.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct KindAmount {
    /// Such as `VALU`, `scalar`, `MFMA` or `ds_read`.
    pub kind: String,
    /// How many.
    pub amount: f64,
}

/// One real iteration.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Typical {
    /// Its wave.
    pub wave: String,
    /// Its number in that wave, from 0; null for a whole wave.
    pub iteration: Option<u32>,
    /// When it ran.
    pub span: Span,
    /// The share of iterations that took the same path through the code.
    pub path_share: f64,
    /// The mean cycles in instructions off that path. With the steps' means, they sum to the mean iteration.
    pub mean_off_path: f64,
    /// It, folded at barriers, waits for vector memory and runs of loads.
    pub phases: Vec<Phase>,
    /// Each of its instructions. In JSON it is null unless it was asked for.
    pub steps: Option<Vec<Step>>,
}

/// Consecutive instructions of the typical iteration.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Phase {
    /// Cycles from the iteration's start.
    pub at: u64,
    /// Its length.
    pub cycles: u64,
    /// The same instructions' mean over all iterations.
    pub mean: f64,
    /// The cycles of it in which the matrix pipe was busy (modelled).
    pub pipe_busy: Option<u64>,
    /// The cycles of it in which vector memory instructions could not issue.
    pub blocked: u64,
    /// What it holds, in a few words.
    pub summary: String,
    /// The instruction that took the longest.
    pub slowest: Site,
}

/// One instruction of the typical iteration.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Step {
    /// Cycles from the iteration's start.
    pub at: u64,
    /// Cycles from the wave's arrival at it to that at the next instruction.
    pub cycles: u64,
    /// The mean of that over all iterations.
    pub mean: f64,
    /// The cycles of it in which the matrix pipe was busy (modelled).
    pub pipe_busy: Option<u64>,
    /// The instruction.
    pub instruction: Site,
}

/// The executions of one wait that had one culprit (inferred).
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WaitSummary {
    /// The wait.
    pub wait: Site,
    /// The youngest operation that it retired; null where that cannot be known.
    pub culprit: Option<Site>,
    /// The kind of memory.
    pub class: Class,
    /// These executions are those in the focus's iterations.
    pub in_focus: bool,
    /// As a rule, the culprit was issued in an earlier iteration.
    pub loop_carried: bool,
    /// The mean number of operations retired.
    pub retired: f64,
    /// Executions.
    pub executions: u64,
    /// Those that stalled.
    pub stalled: u64,
    /// Their stall cycles in all.
    pub stall_cycles: u64,
    /// In the focus: its cycles per iteration in the main budget.
    pub cost: Option<f64>,
    /// The median cycles from the culprit's issue to the arrival at the wait, when it stalled.
    pub distance: Option<u64>,
    /// The median cycles from the culprit's issue to the wait's end, when it stalled.
    pub latency: Option<u64>,
    /// The least such latency.
    pub least_latency: Option<u64>,
    /// The mean distance of all executions. Where it never stalled, the latency is below this.
    pub mean_distance: Option<f64>,
    /// The wait names two counters, and its cycles were split between them by an estimate.
    pub estimated: bool,
}
