//! What validation finds, as scripts read it.

use std::collections::BTreeMap;

use att_model::{EngineHealth, Error, Origin};
use serde::Serialize;

/// The outcome of [`validate`](crate::validate). Paths in it are relative to `root`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Validation {
    /// There is no error.
    pub valid: bool,
    /// The folder or archive.
    pub root: String,
    /// The rocpd databases.
    pub results_databases: Vec<String>,
    /// The files with the records of services other than thread trace.
    pub record_files: Vec<String>,
    /// The `.att` files.
    pub raw_traces: Vec<String>,
    /// How many `.out` files there are.
    pub code_objects: usize,
    /// The data rows of each stats CSV, labels included.
    pub stats_rows: BTreeMap<String, u64>,
    /// The UI folders.
    pub ui_directories: Vec<UiDirectory>,
    /// The verdict on each traced dispatch.
    pub dispatches: Vec<DispatchVerdict>,
    /// The messages of the errors among the findings.
    pub errors: Vec<String>,
    /// The messages of the warnings.
    pub warnings: Vec<String>,
    /// The messages of the notes.
    pub notes: Vec<String>,
    /// Everything that was found, errors first.
    pub findings: Vec<Finding>,
}

impl Validation {
    /// The findings of one level.
    pub fn found(&self, level: Level) -> impl Iterator<Item = &Error> {
        self.findings.iter().filter(move |finding| finding.level == level).map(|finding| &finding.problem)
    }

    /// The first error, saying how many follow it; `None` if all is valid.
    pub fn failure(&self) -> Option<Error> {
        let first = self.found(Level::Error).next()?.clone();
        Some(match self.errors.len() {
            0 | 1 => first,
            count => Error { message: format!("{} (the first of {count} errors)", first.message), ..first },
        })
    }

    /// Adds findings, and brings the summaries up to date.
    pub fn add(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
        self.findings.sort_by_key(|finding| finding.level);
        let messages = |level| self.found(level).map(|problem| problem.message.clone()).collect::<Vec<_>>();
        [self.errors, self.warnings, self.notes] = [Level::Error, Level::Warning, Level::Note].map(messages);
        self.valid = self.errors.is_empty();
    }
}

/// How much a finding weighs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Validation fails.
    Error,
    /// The trace can be used, knowing this.
    Warning,
    /// Nothing is wrong.
    Note,
}

impl Level {
    /// The name that the JSON has too.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }

    /// A finding of this level.
    pub fn finding(self, problem: Error) -> Finding {
        Finding { level: self, problem }
    }
}

/// One thing that was found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// How much it weighs.
    pub level: Level,
    /// What it is.
    #[serde(flatten)]
    pub problem: Error,
}

/// The files of one UI folder.
#[derive(Debug, Clone, Default, Serialize)]
pub struct UiDirectory {
    /// Where it is.
    pub path: String,
    /// The bundle version that its index states.
    pub version: Option<String>,
    /// Its JSON files.
    pub json_files: usize,
    /// The wave files among them.
    pub wave_files: usize,
    /// Its source copies.
    pub source_files: usize,
    /// Whether it has a `snapshots.json`.
    pub has_snapshots: bool,
}

/// The state of a dispatch or of one of its shader engines, from best to worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Nothing is wrong.
    #[default]
    Ok,
    /// No wave ran on the traced CU.
    Empty,
    /// It can be used, but a warning says what is lacking.
    Degraded,
    /// It cannot be used.
    Failed,
}

impl Verdict {
    /// The name that the JSON has too.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Empty => "empty",
            Self::Degraded => "degraded",
            Self::Failed => "failed",
        }
    }
}

/// Waves and instructions, counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Counts {
    /// Waves with instructions.
    pub waves: u64,
    /// Their instruction records.
    pub instructions: u64,
    /// Those without a PC, context switches apart; `None` if that was not checked.
    pub without_pc: Option<u64>,
    /// The share with a PC, from 0 to 1; `None` also with no instructions.
    pub pc_share: Option<f64>,
}

impl Counts {
    pub(crate) fn of(engines: &[EngineHealth]) -> Self {
        let sum = |count: fn(&EngineHealth) -> u64| engines.iter().map(count).fold(0, u64::saturating_add);
        let (instructions, without_pc) = (sum(|engine| engine.instructions), sum(|engine| engine.without_pc));
        let pc_share = (instructions > 0).then(|| 1.0 - without_pc as f64 / instructions as f64);
        Self { waves: sum(|engine| engine.waves), instructions, without_pc: Some(without_pc), pc_share }
    }
}

/// One traced dispatch.
#[derive(Debug, Clone, Default, Serialize)]
pub struct DispatchVerdict {
    /// Its UI folder, if it was decoded.
    pub ui_directory: Option<String>,
    /// The GPU's handle, if a name gives it.
    pub agent: Option<u64>,
    /// The dispatch id, if a name gives it.
    pub dispatch_id: Option<u64>,
    /// The kernel.
    pub kernel: Option<String>,
    /// Where the trace's bytes come from.
    pub origin: Origin,
    /// The worst of what was found.
    pub verdict: Verdict,
    /// The sums over its engines.
    #[serde(flatten)]
    pub counts: Counts,
    /// Its shader engines, ascending.
    pub shader_engines: Vec<EngineVerdict>,
}

/// One shader engine of a dispatch.
#[derive(Debug, Clone, Default, Serialize)]
pub struct EngineVerdict {
    /// Which one.
    pub shader_engine: u32,
    /// The worst of what was found.
    pub verdict: Verdict,
    /// What it holds.
    #[serde(flatten)]
    pub counts: Counts,
    /// The codes of its problems.
    pub problems: Vec<String>,
}
