//! Hardware counters: of a launch, of a whole GPU, and streamed.

use serde::{Deserialize, Serialize};

use super::tracing::TimedLaunch;
use crate::Launch;

/// The value of one instance of a counter, or of all together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CounterValue {
    /// The counter's [id](crate::CounterInfo::id).
    pub counter: u64,
    /// The count.
    pub value: f64,
    /// Its XCC, AID, shader engine, shader array, WGP and instance.
    pub place: Option<[u16; 6]>,
}

/// The counters of one launch. Its times are those of a serialised kernel.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaunchCounters {
    /// The launch.
    pub launch: Launch,
    /// That of the call that made it.
    pub correlation: Option<u64>,
    /// Its HIP stream.
    pub stream: Option<u64>,
    /// Their values.
    pub values: Vec<CounterValue>,
    /// The ROCTx range that `--kernel-rename` names the launch after.
    pub renamed: Option<String>,
}

impl LaunchCounters {
    /// The launch's own record, for a run that did not trace kernels.
    pub fn timed(&self) -> TimedLaunch<'_> {
        let Self { launch, correlation, stream, .. } = *self;
        TimedLaunch { launch, correlation, stream, renamed: self.renamed.as_deref() }
    }
}

/// A whole GPU's counters over a stretch of time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeviceCounters {
    /// The GPU.
    pub agent: u64,
    /// When it began.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
    /// What was counted in between.
    pub values: Vec<CounterValue>,
}

/// A part of what the hardware streamed during one launch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SpmSamples {
    /// The launch.
    pub launch: Launch,
    /// That of the call that made it.
    pub correlation: Option<u64>,
    /// The SDK said that data was lost.
    pub is_after_loss: bool,
    /// Each interval's count, after its time on the GPU's own clock.
    pub values: Vec<(u64, CounterValue)>,
}
