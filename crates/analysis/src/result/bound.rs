//! What limits the kernel.

use serde::Serialize;

/// What limits the kernel.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Bound {
    /// The limit.
    pub kind: BoundKind,
    /// The limit, its evidence, and what kind of change can help. If the kind is unknown, the reason.
    pub summary: String,
    /// What the call rests on. Null if the kind is unknown.
    pub basis: Option<Standing>,
    /// Another limit, where the call is close.
    pub runner_up: Option<BoundKind>,
    /// The figures behind the call.
    pub evidence: BoundEvidence,
    /// What the call is drawn from. Empty if the kind is unknown.
    pub sources: Vec<Source>,
    /// How the counters and the thread trace contradict each other, if they do.
    pub disagreement: Option<String>,
}

/// A kind of evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The waves of a few CUs.
    ThreadTrace,
    /// The counters of the whole GPU.
    Counters,
    /// The launches' times and grids, with the calls and copies around them.
    Timeline,
}

impl Bound {
    /// `reason` completes the sentence.
    pub(crate) fn unknown(reason: &str) -> Self {
        Self {
            kind: BoundKind::Unknown,
            summary: format!("What limits this kernel is unknown: {reason}."),
            basis: None,
            runner_up: None,
            evidence: BoundEvidence::default(),
            sources: Vec::new(),
            disagreement: None,
        }
    }
}

/// The kinds of limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum BoundKind {
    /// The path to global memory takes no more.
    MemoryBandwidth,
    /// Waves wait for global or scalar loads, though the path has room.
    MemoryLatency,
    /// Global memory, where the counters do not tell its bandwidth from its latency.
    Memory,
    /// The LDS port, or waits for LDS and for the shuffles that pass through it.
    Lds,
    /// The matrix pipe.
    Matrix,
    /// Vector ALU instructions.
    VectorIssue,
    /// Scalar instructions.
    ScalarIssue,
    /// Waves wait for each other.
    Barrier,
    /// Accesses to scratch memory, with their waits.
    Spills,
    /// Registers or LDS leave too few waves to cover a wait that cannot be moved.
    Occupancy,
    /// The launch leaves much of the GPU without work.
    Grid,
    /// The code does not fit in the instruction cache.
    InstructionFetch,
    /// The evidence does not tell.
    Unknown,
}

impl BoundKind {
    /// Its name in a sentence or a table.
    pub fn description(self) -> &'static str {
        match self {
            Self::MemoryBandwidth => "memory bandwidth",
            Self::MemoryLatency => "memory latency",
            Self::Memory => "memory",
            Self::Lds => "LDS",
            Self::Matrix => "the matrix pipe",
            Self::VectorIssue => "vector issue",
            Self::ScalarIssue => "scalar issue",
            Self::Barrier => "barriers",
            Self::Spills => "spills",
            Self::Occupancy => "occupancy",
            Self::Grid => "the grid",
            Self::InstructionFetch => "instruction fetch",
            Self::Unknown => "unknown",
        }
    }
}

/// How a claim is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// From the trace's own times and records, or from counters.
    Measured,
    /// From the instructions' costs, the matrix pipe's budget, or the replay.
    Modelled,
}

/// The figures behind a bound. Those of time are about the focus.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct BoundEvidence {
    /// The share of the time that the limit takes; of a saturated unit, its load.
    pub share: Option<f64>,
    /// The kernel's instructions that any traced wave ran.
    pub instructions_run: Option<u64>,
    /// All its instructions.
    pub instructions: Option<u64>,
    /// The CUs (on RDNA, WGPs) of the traced shader engines that got a wave.
    pub compute_units_used: Option<u32>,
    /// All those of the traced shader engines. Where the capture does not say, the chip's usual number.
    pub compute_units: Option<u32>,
    /// How busy each unit is, the busiest first (modelled).
    pub units: Vec<UnitLoad>,
    /// The replay's figures. Null where it does not apply, or was not needed.
    pub replay: Option<ReplayFigures>,
}

/// A part of a CU that instructions take turns on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// A SIMD's matrix pipe.
    Matrix,
    /// A SIMD's vector ALU.
    Vector,
    /// A SIMD's turns on the scalar ALU.
    Scalar,
    /// The CU's port to LDS.
    Lds,
    /// The CU's unit that takes the addresses of vector memory instructions.
    Address,
}

impl Unit {
    /// Its name in a sentence.
    pub fn description(self) -> &'static str {
        match self {
            Self::Matrix => "matrix pipe",
            Self::Vector => "vector unit",
            Self::Scalar => "scalar unit",
            Self::Lds => "LDS port",
            Self::Address => "address unit",
        }
    }

    /// The limit that it is when it is saturated.
    pub(crate) fn bound(self) -> BoundKind {
        match self {
            Self::Matrix => BoundKind::Matrix,
            Self::Vector => BoundKind::VectorIssue,
            Self::Scalar => BoundKind::ScalarIssue,
            Self::Lds => BoundKind::Lds,
            Self::Address => BoundKind::MemoryBandwidth,
        }
    }
}

/// How busy a unit is, by counting the instructions of the waves that share it (modelled).
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UnitLoad {
    /// The unit.
    pub unit: Unit,
    /// Its busy cycles during one iteration.
    pub cycles: f64,
    /// Those as a share of the iteration.
    pub share: f64,
}

/// The traced instructions, run again on a model of one CU.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReplayFigures {
    /// The mean iteration. Without a loop, the time from the first replayed wave's start to the last one's end.
    pub measured_cycles: f64,
    /// That time if global memory answered at once (modelled).
    pub core_cycles: f64,
    /// The mean bytes on their way between a CU and memory (modelled).
    pub bytes_in_flight: f64,
}
