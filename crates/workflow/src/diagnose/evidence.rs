//! What a diagnosis goes by.

use att_capture::Options;
use att_decode::DecodedDispatch;
use att_model::Error;
use att_rocm::LocalGpu;

use crate::processes::TracedProcess;

/// Whether a trace holds what it was taken for: waves, or in an occupancy trace their starts.
pub fn has_content(dispatch: &DecodedDispatch, options: &Options) -> bool {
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
    pub gpus: &'a [LocalGpu],
}
