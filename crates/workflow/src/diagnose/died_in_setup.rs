//! A process that loaded the tool, and ended before the tool had set the SDK up.

use super::finding::Finding;
use crate::processes::TracedProcess;
use att_model::Code;

/// The tool journals its process first, and then the GPUs or the reason why it has none.
pub fn explain(processes: &[TracedProcess]) -> Option<Finding> {
    let mut journals = processes.iter().map(|process| &process.journal);
    let process =
        &journals.find(|journal| journal.process.gpus.is_empty() && journal.problems.is_empty())?.header;
    let message = format!(
        "process {} loaded the tool, and ended while rocprofiler-sdk {} ({}) was setting its services up",
        process.pid,
        process.sdk_version,
        process.sdk_path.as_deref().unwrap_or("of unknown path"),
    );
    let hint =
        "the SDK gives its reason on the application's stderr, and more with ROCPROFILER_LOG_LEVEL=info";
    Some(Finding::new(Code::DiedInSetup, message, hint))
}
