//! The launches that wait for the GPU.

use std::collections::{HashMap, VecDeque};

use att_replay_plan::{Kernel, RecordedLaunch};
use att_sys::sdk::{rocprofiler_async_correlation_id_t, rocprofiler_kernel_dispatch_info_t};

use super::contexts::{Event, Listener};
use super::measuring::Measurement;
use super::tracer::{Played, Tracer};

#[derive(Default)]
pub struct Queue {
    pub waiting: VecDeque<Launch>,
    /// Launches that have been submitted, that have run, and whose callbacks have all returned.
    pub submitted: u64,
    pub finished: u64,
    pub retired: u64,
    /// Launches that the SDK has seen and that are not yet retired.
    pub intercepted: u64,
    pub dispatch_ids: u64,
    /// Launches so far of each kernel on each GPU.
    pub counts: HashMap<(usize, usize), u64>,
    /// Threads that wait for progress, and whether the signal thread waits for work.
    pub watchers: usize,
    pub idle: bool,
    pub on_delivery: Option<extern "C" fn(u32)>,
}

pub struct Launch {
    /// The dispatch id is 0 if the SDK did not see it.
    pub info: rocprofiler_kernel_dispatch_info_t,
    pub event: Event,
    pub duration_ns: u64,
    pub listeners: Vec<Listener>,
    pub played: Option<Played>,
    pub dispatch_trace: Option<DispatchTrace>,
    pub measurement: Option<Measurement>,
    /// Its kernel, and the id of that one's code object on this GPU.
    pub code: (&'static Kernel, u64),
    /// Its COMPLETE waits for the end of the next kernel.
    pub batched: bool,
    pub recorded: Option<&'static RecordedLaunch>,
}

impl Launch {
    pub fn correlation_id(&self) -> rocprofiler_async_correlation_id_t {
        rocprofiler_async_correlation_id_t { internal: self.event.correlation, ..Default::default() }
    }
}

pub struct DispatchTrace {
    pub tracer: Tracer,
    pub context: usize,
    pub stops: u64,
    pub user: u64,
}
