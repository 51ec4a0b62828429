//! Cycles by instruction, source line and class, summed over all chosen waves.

use serde::Serialize;

use super::{Site, SourceLine};
use crate::Class;

/// Each list is ranked by blame if there is a matrix pipe, and otherwise by cycles.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Hotspots {
    /// By instruction.
    pub instructions: Vec<InstructionCost>,
    /// By source line, ranked by its own cost.
    pub lines: Vec<LineCost>,
    /// By class.
    pub classes: Vec<ClassCost>,
}

/// Wave cycles, and what they meant for the matrix pipe. Without a pipe, the last three are null.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Cost {
    /// The cycles that waves spent here.
    pub cycles: u64,
    /// Those in which the SIMD's matrix pipe was busy (modelled).
    pub hidden: Option<u64>,
    /// The others. Two waves can be exposed in one idle cycle, so these do not add up.
    pub exposed: Option<u64>,
    /// The pipe's idle cycles that are charged to this, each once (modelled).
    pub blame: Option<u64>,
}

/// The cost of one instruction.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct InstructionCost {
    /// The instruction.
    #[serde(flatten)]
    pub site: Site,
    /// The id of the innermost loop that holds it.
    pub loop_id: Option<usize>,
    /// Executions.
    pub hits: u64,
    /// The class with the most of its cycles.
    pub class: Class,
    /// Its cost.
    #[serde(flatten)]
    pub cost: Cost,
}

/// The cost of one source line.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LineCost {
    /// The line.
    pub source: SourceLine,
    /// Its text, if the capture kept the file.
    pub text: Option<String>,
    /// The instructions whose innermost frame it is.
    #[serde(rename = "self")]
    pub own: Cost,
    /// With the code that was inlined into it. These do not add up.
    pub inclusive: Cost,
}

/// The cost of one class.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ClassCost {
    /// The class.
    pub class: Class,
    /// Its cost.
    #[serde(flatten)]
    pub cost: Cost,
}
