//! Why a service other than thread trace has no record.

use att_capture::Options;
use att_capture::options::{CounterService, Traced};
use att_model::{Code, Kernel};

use super::evidence::Evidence;
use super::finding::Finding;
use super::{died_in_setup, nothing_traced};
use crate::processes::TracedProcess;
use crate::results::RecordKind;

/// Why a capture without thread traces is of no use, if so. One of the processes' own `problems` is taken
/// out of them.
pub fn explain(evidence: &Evidence, problems: &mut Vec<Finding>) -> Option<Finding> {
    let Evidence { options, processes, .. } = *evidence;
    if processes.is_empty() {
        return Some(nothing_traced::not_loaded(evidence));
    }
    let is_empty = !processes.iter().any(TracedProcess::has_records);
    if !is_empty && main_kind(options).is_none_or(|kind| has(processes, kind)) {
        return None;
    }
    let reported = problems.iter().position(|problem| problem.error.code != Code::OptionDropped);
    if let Some(cause) = died_in_setup::explain(processes).or_else(|| Some(problems.remove(reported?))) {
        return Some(cause);
    }
    // An application may well launch nothing, or end between two samples. Filters that choose nothing are a slip.
    let launched: Vec<&Kernel> = processes.iter().flat_map(TracedProcess::launched_kernels).collect();
    let takes_each_launch =
        matches!(main_kind(options), Some(RecordKind::Launches | RecordKind::Counters | RecordKind::Spm));
    let is_chosen = |kernel: &&Kernel| {
        kernel.matched
            && options.launch_of.is_empty()
            && kernel.counted_launches >= options.dispatch.as_ref().map_or(1, |numbers| numbers.first())
    };
    let is_slip = takes_each_launch && !launched.is_empty() && !launched.iter().any(is_chosen);
    (is_slip && options.collection_period.is_empty())
        .then(|| nothing_traced::none_chosen(evidence, &launched))
}

/// The warning for a capture that lacks what it was mainly taken for.
pub fn warnings(evidence: &Evidence) -> Vec<Finding> {
    let Evidence { options, processes, .. } = *evidence;
    let message = match main_kind(options) {
        _ if !options.wants_other_service() => return Vec::new(),
        Some(RecordKind::Samples) if !has(processes, RecordKind::Samples) => {
            let hint = "let the kernels run for longer, or lower --pc-sampling-interval";
            return vec![Finding::new(Code::NothingRecorded, "no PC sample was taken".to_owned(), hint)];
        }
        Some(kind) if !has(processes, kind) => format!("there is no {}", kind.noun()),
        None if !processes.iter().any(TracedProcess::has_records) => {
            let but = if processes.iter().any(TracedProcess::has_traces) { " but thread traces" } else { "" };
            format!("nothing was recorded{but}")
        }
        _ => return Vec::new(),
    };
    vec![Code::NothingRecorded.error(message).into()]
}

/// The kind of record that the options are sure to bring from an application that launches kernels.
fn main_kind(options: &Options) -> Option<RecordKind> {
    match options.counter_service() {
        Some((CounterService::Dispatch, _)) => Some(RecordKind::Counters),
        Some((CounterService::Device, _)) => Some(RecordKind::DeviceCounters),
        Some((CounterService::Spm, _)) => Some(RecordKind::Spm),
        None if options.sampling().is_some() => Some(RecordKind::Samples),
        None => options.traces(Traced::Kernels).then_some(RecordKind::Launches),
    }
}

/// Whether any process has such a record. One whose results could not be written may have any.
fn has(processes: &[TracedProcess], kind: RecordKind) -> bool {
    let may_have = |process: &TracedProcess| {
        let counts = &process.results.counts;
        process.has_records() && (counts.is_empty() || counts.contains_key(&kind))
    };
    processes.iter().any(may_have)
}
