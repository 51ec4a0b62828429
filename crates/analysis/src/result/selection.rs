//! The part of a dispatch that a report is about.

use att_model::thousands;
use serde::Serialize;

use crate::{Scope, Span};

/// What `--wave`, `--iterations` and `--cycles` chose.
///
/// Every cycle, hit and share of the report is about this part. Only `coverage`, `occupancy` and the loops' trips
/// describe the dispatch itself.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChosenPart {
    /// In words, such as `iterations 10 to 14 of waves se0_sm1`.
    pub description: String,
    /// The waves that have a cycle in it.
    pub waves: u64,
    /// The instructions that they executed in it; a barrier counts once.
    pub instructions: u64,
}

impl Scope {
    /// The chosen part in words, unless it is everything.
    pub fn description(&self) -> Option<String> {
        let iterations = self.iterations.as_ref().map(|numbers| match (*numbers.start(), *numbers.end()) {
            (first, u32::MAX) => format!("iterations from {first} on"),
            (first, last) if first == last => format!("iteration {first}"),
            (first, last) => format!("iterations {first} to {last}"),
        });
        let cycles = self.cycles.map(|Span { start, end }| match end {
            i64::MAX => format!("cycles from {} on", thousands(start)),
            _ => format!("cycles {} to {}", thousands(start), thousands(end)),
        });
        let time = iterations
            .into_iter()
            .chain(cycles)
            .reduce(|iterations, cycles| format!("{iterations} within {cycles}"));
        let names = self.waves.iter().map(ToString::to_string).reduce(|all, name| format!("{all}, {name}"));
        let waves = names.map(|names| format!("waves {names}"));
        time.into_iter().chain(waves).reduce(|time, waves| format!("{time} of {waves}"))
    }
}
