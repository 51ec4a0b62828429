//! The journal of a traced process: one JSON object a line, appended as things happen.
//!
//! [`Entry`] is a line as it is written. [`Journal`] is what the lines add up to.

mod entry;
mod read;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use att_model::{CodeObjectLoad, DispatchInfo, Error, Gpu, Process, TraceSettings};

pub use entry::{Agent, Engine, Entry, Header, LaunchBatch, Mode, Settings, Trace};

/// The version of the format. Within it, entries and keys are only added.
pub const VERSION: u32 = 1;

/// The launches of a process that are listed one by one. Later ones are only counted.
pub const MAX_LAUNCHES: usize = 1 << 21;

/// How long a launch may wait in memory for the journal.
pub const FLUSH_PERIOD: Duration = Duration::from_millis(20);

/// Everything that one process recorded.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Journal {
    /// Who wrote it.
    pub header: Header,
    /// Its GPUs, code and kernels, traced or not, and the first [`MAX_LAUNCHES`] of its launches.
    pub process: Process,
    /// How it traced; `None` if it refused to, for the reason in `problems`.
    pub settings: Option<Settings>,
    /// The GPUs whose launches could be traced, by handle, each with the mask of its traced shader engines.
    pub engine_masks: BTreeMap<u64, u64>,
    /// The traces, in the order in which they began.
    pub traces: Vec<Trace>,
    /// What went wrong in the process.
    pub problems: Vec<Error>,
    /// The limit on traces, if it kept a launch from being traced.
    pub max_traces_hit: Option<u64>,
    /// Counters that did not fit this run, in sets that each fit another.
    pub counters_left: Vec<Vec<String>>,
    /// Whether the SDK finalised the tool, as it does at a normal exit.
    pub finalised: bool,
    /// Lines that could not be read, a torn last one apart.
    pub damaged_lines: u64,
}

impl Journal {
    /// The GPUs whose launches could be traced.
    pub fn selected_gpus(&self) -> impl Iterator<Item = &Gpu> {
        self.process.gpus.iter().filter(|gpu| self.engine_masks.contains_key(&gpu.handle))
    }

    /// The trace whose files carry these two numbers.
    pub fn trace(&self, agent: u64, dispatch_id: u64) -> Option<&Trace> {
        self.traces.iter().find(|trace| trace.agent == agent && trace.launch.dispatch_id == dispatch_id)
    }

    /// Where each code object was loaded.
    pub fn loads(&self) -> Vec<CodeObjectLoad> {
        self.process.code_objects.values().map(|object| object.load()).collect()
    }

    /// All that is known of a trace before it is decoded.
    pub fn dispatch_info(&self, trace: &Trace) -> DispatchInfo {
        let mut launch = trace.launch;
        launch.shape.agent = trace.agent;
        let mut info = DispatchInfo::of_launch(&self.process, &launch);
        info.label.clone_from(&trace.label);
        info.origin = self.header.origin;
        if let Some(Settings { trace: asked, counter_names, .. }) = &self.settings {
            // The GPU may have fewer engines than the mask named.
            let traced = self.engine_masks.get(&trace.agent).copied().unwrap_or(asked.shader_engine_mask);
            info.settings = Some(TraceSettings { shader_engine_mask: traced, ..*asked });
            info.counter_names.clone_from(counter_names);
        }
        info
    }
}
