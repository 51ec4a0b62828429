//! Several dispatches side by side, with the report of one.

use serde::Serialize;

use super::{Bound, BoundKind, Finding, Report, Rule, RunReport, Subject, Warning};

/// What `att-launch report` prints. Either kind has `bound` and `findings`, and `run` if there are records.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Explanation {
    /// Of a run with a thread trace.
    Traced(Box<Overview>),
    /// Of one without.
    Untraced(Box<RunOverview>),
}

impl Explanation {
    /// What limits the kernel that is explained.
    pub fn bound(&self) -> &Bound {
        match self {
            Self::Traced(overview) => &overview.report.bound,
            Self::Untraced(overview) => &overview.bound,
        }
    }

    /// The findings about the whole run, and then those of that kernel.
    pub fn findings(&self) -> &[Finding] {
        match self {
            Self::Traced(overview) => &overview.report.findings,
            Self::Untraced(overview) => &overview.findings,
        }
    }

    /// What the services beside thread trace recorded, with each kernel's diagnosis.
    pub fn run(&self) -> Option<&RunReport> {
        match self {
            Self::Traced(overview) => overview.run.as_ref(),
            Self::Untraced(overview) => Some(&overview.run),
        }
    }

    /// The same, to cut its lists.
    pub fn run_mut(&mut self) -> Option<&mut RunReport> {
        match self {
            Self::Traced(overview) => overview.run.as_mut(),
            Self::Untraced(overview) => Some(&mut overview.run),
        }
    }

    /// A trace without an instruction that has a PC fails with its first warning, which is the nearest to the
    /// cause, unless a timed pass has something to say.
    pub fn failure(&self) -> Option<att_model::Error> {
        let Self::Traced(overview) = self else { return None };
        let coverage = &overview.report.coverage;
        let is_empty = coverage.instructions == coverage.unresolved_instructions
            && !self.run().is_some_and(|run| run.undisturbed);
        coverage.warnings.first().filter(|_| is_empty).cloned().map(Into::into)
    }
}

/// The report of a run that has no thread trace.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RunOverview {
    /// As in [`Overview`].
    pub schema_version: u32,
    /// What limits the heaviest kernel that has counters, or else the heaviest.
    pub bound: Bound,
    /// Those of the whole run, and then that kernel's.
    pub findings: Vec<Finding>,
    /// The rest.
    pub run: RunReport,
}

/// A table of the traced dispatches, and the report of one of them.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Overview {
    /// Within a version, keys are only added.
    pub schema_version: u32,
    /// The chosen dispatches.
    pub dispatches: Vec<DispatchRow>,
    /// How many more of them `--top` left out.
    pub omitted_dispatches: usize,
    /// The report of the heaviest kernel by the timed pass, and there of the dispatch with the most wave time.
    /// Its bound takes in the counters, and its findings start with those about the whole run.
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
