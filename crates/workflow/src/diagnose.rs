//! Says why a capture holds nothing, or less than it seems to, and which flags would mend it.

mod died_in_setup;
mod engines;
mod no_match;
mod nothing_traced;
mod power;
mod quality;
mod storage;

use att_capture::Options;
use att_capture::options::Definition;
use att_decode::DecodedDispatch;
use att_model::{Error, Result};
use att_rocm::Gpu;

use crate::command_line;
use crate::processes::TracedProcess;

/// The code of a run in which no process loaded the tool.
pub const TOOL_NOT_LOADED: &str = "tool_not_loaded";

/// How many kernels a message lists.
const LISTED: usize = 5;

/// Whether a trace holds what it was taken for: waves, or in an occupancy trace their starts.
fn has_content(dispatch: &DecodedDispatch, options: &Options) -> bool {
    dispatch.waves() > 0
        || options.occupancy_only && dispatch.engines.iter().any(|engine| !engine.waves_by_cu.is_empty())
}

/// All that is known of a finished run.
#[derive(Debug, Clone, Copy)]
pub struct Evidence<'a> {
    /// What was asked for.
    pub options: &'a Options,
    /// The processes that loaded the tool.
    pub processes: &'a [TracedProcess],
    /// Their traces.
    pub dispatches: &'a [DecodedDispatch],
    /// What is known to keep any process from loading the tool.
    pub obstacle: Option<&'a Error>,
    /// The machine's GPUs.
    pub gpus: &'a [Gpu],
}

/// Options and their new values.
pub type Fix = Vec<(&'static str, String)>;

/// One thing that is wrong.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// Its code, its cause and what to do.
    pub error: Error,
    /// The options that another run should change; empty if none is known to help.
    pub fix: Fix,
}

impl Finding {
    fn new(code: &str, message: String, hint: impl Into<String>) -> Self {
        Error::new(code, message).hint(hint).into()
    }

    /// A finding whose hint is `advice`, with the flags of `fix` in place of its `{}`.
    fn with_fix(code: &str, message: String, advice: &str, fix: Fix) -> Self {
        let hint = advice.replace("{}", &command_line::quoted(&flags(&fix)));
        Self { error: Error::new(code, message).hint(hint), fix }
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        Self { error, fix: Fix::new() }
    }
}

/// A fix as the words of a command line.
pub fn flags(fix: &Fix) -> Vec<String> {
    let words = |(key, value): &(&str, String)| {
        command_line::flag(Definition::find(key).expect("a fix names an option"), value.as_ref())
    };
    fix.iter().flat_map(words).collect()
}

/// What is wrong with a capture.
#[derive(Debug, Clone, Default)]
pub struct Diagnosis {
    /// Why it holds nothing of use, if so.
    pub failure: Option<Finding>,
    /// All else.
    pub warnings: Vec<Finding>,
}

impl Diagnosis {
    /// The changes of all findings. Where two change one option, the graver one decides.
    pub fn fix(&self) -> Fix {
        let mut fix = Fix::new();
        for finding in self.failure.iter().chain(&self.warnings) {
            if finding.fix.iter().all(|(key, _)| fix.iter().all(|(taken, _)| taken != key)) {
                fix.extend(finding.fix.iter().cloned());
            }
        }
        fix
    }

    /// `options` with [`Self::fix`] applied.
    pub fn mend(&self, options: &Options) -> Result<Options> {
        let mut mended = options.clone();
        self.fix().iter().try_for_each(|(key, value)| mended.set(key, value))?;
        mended.validate()?;
        Ok(mended)
    }
}

/// Judges a finished run.
pub fn diagnose(evidence: &Evidence) -> Diagnosis {
    let mut in_process = process_problems(evidence.processes);
    let mut in_traces = engines::findings(evidence);
    let failure = if evidence.dispatches.is_empty() {
        Some(nothing_traced::explain(evidence, &mut in_process))
    } else if evidence.dispatches.iter().any(|dispatch| has_content(dispatch, evidence.options)) {
        in_traces.extend(nothing_traced::missed_launches(evidence));
        None
    } else if in_traces.is_empty() {
        let hint = "try another --shader-engine-mask or --target-cu";
        Some(Finding::new("no_waves", "no trace holds a wave".to_owned(), hint))
    } else {
        Some(in_traces.remove(0))
    };
    let mut warnings =
        [in_process, in_traces, power::findings(evidence), quality::findings(evidence)].concat();
    fold_repeats(&mut warnings);
    Diagnosis { failure, warnings }
}

/// What the tool reported from inside the processes, each only once.
pub fn process_problems(processes: &[TracedProcess]) -> Vec<Finding> {
    let mut seen = std::collections::HashSet::new();
    let problems = processes.iter().flat_map(|process| &process.journal.problems);
    problems.filter(|problem| seen.insert(&problem.message)).map(|problem| problem.clone().into()).collect()
}

/// Keeps the first few findings of each code, and counts the rest in the last of those.
fn fold_repeats(findings: &mut Vec<Finding>) {
    const SHOWN: usize = 4;
    let mut counts = std::collections::HashMap::<String, usize>::new();
    findings.retain(|finding| {
        let count = counts.entry(finding.error.code.clone()).or_default();
        *count += 1;
        *count <= SHOWN
    });
    for finding in findings.iter_mut().rev() {
        if let Some(count) = counts.remove(&finding.error.code).filter(|&count| count > SHOWN) {
            finding.error.message += &format!("\n{} more like this are not shown", count - SHOWN);
        }
    }
}
