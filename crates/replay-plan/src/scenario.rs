//! How the SDK and the machine behave in a replay, whatever was recorded.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::Recording;

/// The shape of the shader-data callback.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallbackForm {
    /// ROCm 7.0 to 7.12.
    #[default]
    A,
    /// With flags: ROCm 7.13 and 7.14.
    B,
    /// With a chunk index too: never released.
    B7,
    /// A struct of 64 bytes: ROCm 10.0.
    C64,
    /// A struct of 96 bytes: ROCm 10.2.
    C96,
}

/// What the hardware does wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// Each engine fills its share of the buffer.
    Full,
    /// Each engine's share comes back as zeros, and counters read zero.
    Zeros,
    /// No engine writes anything, and counters read zero.
    Empty,
}

/// How the SDK and the machine behave.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Scenario {
    /// The callback's shape, which also sets the version that the SDK reports.
    pub callback_form: CallbackForm,
    /// Refuse what ROCm 7.0 does not have.
    pub rocm_7_0: bool,
    /// The SDK has no list of counters of its own, and aborts unless it finds one.
    pub wheel_sdk: bool,
    /// SDK 1.1.0: each launch of a graph has its own correlation id.
    pub split_graph_ids: bool,
    /// The GPUs are partitions that share one unique id.
    pub shared_gpu_id: bool,
    /// How many GPUs there are; `None` for as many as the visibility variables need.
    pub gpus: Option<u32>,
    /// Another process samples the GPUs by host trap, at this interval.
    pub sampled_elsewhere: Option<u64>,
    /// The driver's devices cannot be opened, so the GPUs' names are empty.
    pub nameless_gpus: bool,
    /// The launch of each kernel, from 1, that takes ten times as long.
    pub slow_launch: Option<u64>,
    /// What is delivered instead of the plain recording.
    pub fault: Option<Fault>,
    /// A target CU, and what every launch delivers unless it is the chosen one.
    pub unless_target_cu: Option<(u8, Recording)>,
    /// Milliseconds for which each kernel holds its queue.
    pub kernel_time_ms: u64,
    /// Milliseconds from a kernel's end to its trace.
    pub delivery_delay_ms: u64,
    /// Code objects are announced by file descriptor.
    pub file_storage: bool,
    /// A tool that does nothing registers first.
    pub dormant_tool: bool,
    /// Where to log tracers and deliveries.
    pub log: Option<OsString>,
}
