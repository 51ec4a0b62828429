//! Says why a capture holds nothing, or less than it seems to, and which flags would mend it.

mod died_in_setup;
mod engines;
mod evidence;
mod finding;
mod no_match;
mod nothing_recorded;
mod nothing_traced;
mod power;
mod quality;
mod storage;

pub use self::evidence::Evidence;
use self::evidence::has_content;
pub use self::finding::{Diagnosis, Finding, Fix, flags};
pub(crate) use self::no_match::explain as no_kernel_matched;
pub(crate) use self::nothing_traced::no_kernel_launched;
use crate::processes::TracedProcess;
use att_model::Code;

/// Diagnoses a finished run.
pub fn diagnose(evidence: &Evidence) -> Diagnosis {
    let mut in_process = process_problems(evidence.processes);
    let mut in_traces = engines::findings(evidence);
    let failure = if !evidence.options.wants_thread_trace() && evidence.options.wants_other_service() {
        nothing_recorded::explain(evidence, &mut in_process)
    } else if evidence.dispatches.is_empty() {
        Some(nothing_traced::explain(evidence, &mut in_process))
    } else if evidence.dispatches.iter().any(|dispatch| has_content(dispatch, evidence.options)) {
        in_traces.extend(nothing_traced::missed_launches(evidence));
        None
    } else if in_traces.is_empty() {
        let hint = "try another --shader-engine-mask or --target-cu";
        Some(Finding::new(Code::NoWaves, "no trace holds a wave".to_owned(), hint))
    } else {
        Some(in_traces.remove(0))
    };
    let in_records = if failure.is_none() { nothing_recorded::warnings(evidence) } else { Vec::new() };
    let mut warnings =
        [in_process, in_traces, in_records, power::findings(evidence), quality::findings(evidence)].concat();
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
