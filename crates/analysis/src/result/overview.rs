//! Several dispatches side by side, with the report of one.

use serde::Serialize;

use super::{BoundKind, Report, Rule, RunReport, Subject, Warning};

/// What `att-launch report` prints: a table of the dispatches, and the report of one of them.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Overview {
    /// Within a version, keys are only added.
    pub schema_version: u32,
    /// The chosen dispatches.
    pub dispatches: Vec<DispatchRow>,
    /// How many more of them `--top` left out.
    pub omitted_dispatches: usize,
    /// The report of the dispatch with the most wave time.
    #[serde(flatten)]
    pub report: Report,
    /// What the other services recorded, if any did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunReport>,
}

impl Overview {
    /// As [`Report::keep_top`]. Of the dispatches, the explained one and the outliers are the last to go.
    pub fn keep_top(&mut self, top: usize) {
        self.report.keep_top(top);
        let mut ranked: Vec<_> = std::mem::take(&mut self.dispatches).into_iter().enumerate().collect();
        ranked.sort_by_key(|(_, row)| (!row.explained, !row.outlier, row.error.is_none()));
        self.omitted_dispatches += ranked.drain(top.max(1).min(ranked.len())..).count();
        ranked.sort_by_key(|&(position, _)| position);
        self.dispatches = ranked.into_iter().map(|(_, row)| row).collect();
    }
}

/// One dispatch in brief.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DispatchRow {
    /// Which.
    #[serde(flatten)]
    pub dispatch: Subject,
    /// Waves with instructions.
    pub waves: Option<u64>,
    /// Whether its trace is complete and in step.
    pub sound: Option<bool>,
    /// The mean life of a wave.
    pub cycles_per_wave: Option<f64>,
    /// The mean iteration of the loop that explains it.
    pub cycles_per_iteration: Option<f64>,
    /// The share of the time in which the matrix pipes were busy (modelled).
    pub matrix_utilization: Option<f64>,
    /// What limits it.
    pub bound: Option<BoundKind>,
    /// Its first finding.
    pub first_finding: Option<Rule>,
    /// Its cycles per wave over the median of its kernel's dispatches, minus 1. That takes three of them.
    pub deviation: Option<f64>,
    /// That deviation is more than a tenth.
    pub outlier: bool,
    /// The rest of the report is about this dispatch.
    pub explained: bool,
    /// Why it could not be analysed.
    pub error: Option<Warning>,
}
