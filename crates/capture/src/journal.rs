//! The journal of a traced process: one JSON object a line, appended as things happen.
//!
//! [`Entry`] is a line as it is written. [`Journal`] is what the lines add up to.

mod entry;
mod read;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use att_model::{CodeObjectLoad, DispatchInfo, Error, KernelResources, TraceSettings};

pub use entry::{
    Agent, CodeObject, Engine, Entry, Kernel, Launch, LaunchBatch, Mode, Process, Settings, Shape, Trace,
};

use crate::names;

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
    pub process: Process,
    /// How it traced; `None` if it refused to, for the reason in `problems`.
    pub settings: Option<Settings>,
    /// The machine's GPUs, traced or not.
    pub agents: Vec<Agent>,
    /// The code objects by id.
    pub code_objects: BTreeMap<u64, CodeObject>,
    /// The kernels by id, launched or not. Id 0 stands for those that the SDK does not know.
    pub kernels: BTreeMap<u64, Kernel>,
    /// The launches by ascending dispatch id: the first [`MAX_LAUNCHES`].
    pub launches: Vec<Launch>,
    /// The traces, in the order in which they began.
    pub traces: Vec<Trace>,
    /// What went wrong in the process.
    pub problems: Vec<Error>,
    /// The limit on traces, if it kept a launch from being traced.
    pub max_traces_hit: Option<u64>,
    /// When the SDK finalised the tool, in nanoseconds; `None` after any other ending.
    pub ended_ns: Option<u64>,
    /// Lines that could not be read, a torn last one apart.
    pub damaged_lines: u64,
}

impl Journal {
    /// The GPU with that handle.
    pub fn agent(&self, handle: u64) -> Option<&Agent> {
        self.agents.iter().find(|agent| agent.handle == handle)
    }

    /// The launch with that dispatch id.
    pub fn launch(&self, dispatch_id: u64) -> Option<&Launch> {
        let found = self.launches.binary_search_by_key(&dispatch_id, |launch| launch.dispatch_id);
        found.ok().map(|index| &self.launches[index])
    }

    /// The trace whose files carry these two numbers.
    pub fn trace(&self, agent: u64, dispatch_id: u64) -> Option<&Trace> {
        self.traces.iter().find(|trace| trace.agent == agent && trace.launch.dispatch_id == dispatch_id)
    }

    /// Where each code object was loaded.
    pub fn loads(&self) -> Vec<CodeObjectLoad> {
        let load = |object: &CodeObject| CodeObjectLoad {
            id: object.id,
            address: object.load_delta,
            size: object.load_size,
        };
        self.code_objects.values().map(load).collect()
    }

    /// All that is known of a trace before it is decoded.
    pub fn dispatch_info(&self, trace: &Trace) -> DispatchInfo {
        let Launch { dispatch_id, number, shape, .. } = trace.launch;
        let agent = self.agent(trace.agent);
        let kernel = self.kernels.get(&shape.kernel_id).filter(|kernel| kernel.id != 0);
        let launched = shape.grid != [0; 3];
        let mut resources = kernel.map(Kernel::resources).unwrap_or_default();
        if launched {
            resources = KernelResources {
                lds_bytes: Some(shape.lds_bytes),
                scratch_bytes: Some(shape.scratch_bytes),
                ..resources
            };
        }
        let as_configured = |settings: &Settings| TraceSettings {
            shader_engine_mask: agent.map_or(settings.trace.shader_engine_mask, |agent| agent.engine_mask),
            ..settings.trace
        };
        DispatchInfo {
            agent: trace.agent,
            dispatch_id,
            kernel: kernel.map(Kernel::name),
            mangled_kernel: kernel.map(|kernel| names::without_kd(&kernel.symbol).to_owned()),
            launch: (number > 0).then_some(number),
            label: trace.label.clone(),
            gfx_target: agent.map(|agent| agent.gfx_target.clone()),
            gpu_name: agent.map(|agent| agent.product.clone()).filter(|name| !name.is_empty()),
            gpu_index: agent.map(|agent| agent.index),
            host: Some(self.process.host.clone()),
            pid: Some(self.process.pid),
            rank: self.process.rank,
            grid: launched.then_some(shape.grid),
            workgroup: launched.then_some(shape.workgroup),
            resources,
            settings: self.settings.as_ref().map(as_configured),
            counter_names: self.settings.iter().flat_map(|settings| settings.counter_names.clone()).collect(),
            origin: self.process.origin,
            ..DispatchInfo::default()
        }
    }
}
