//! The device service: one trace a GPU over a window of launches.
//!
//! A GPU's trace starts at its first launch in the window, when the runtime is sure to be up, and
//! after the kernels ahead of that launch in its queue. It stops once the window has ended and its
//! launches there have completed, so none is cut short, and none needs a later launch to end it. One
//! that is open at exit is stopped before the SDK drops it.

use std::collections::HashSet;
use std::num::NonZeroU32;
use std::sync::atomic::AtomicBool;
use std::sync::{Condvar, Mutex};

use att_sys::sdk::rocprofiler_context_id_t;

use crate::gpus::SdkGpu;
use crate::ledger::Choice;
use crate::queues::Queues;

#[derive(Default)]
pub(crate) struct Windows {
    /// Whether a window or a trace is open. While not, a launch takes no lock.
    pub busy: AtomicBool,
    pub state: Mutex<State>,
    pub changed: Condvar,
    pub queues: Queues,
}

#[derive(Default)]
pub(crate) struct State {
    /// Why the window is open, and how many more launches it takes.
    pub window: Option<(Choice, u64)>,
    pub running: Vec<Running>,
    /// A launch has waited in vain for the running traces.
    pub overdue: bool,
    /// A launch is waiting for its queue, and will then start a trace.
    pub starting: bool,
}

pub(crate) struct Running {
    pub context: rocprofiler_context_id_t,
    pub trace: NonZeroU32,
    pub in_flight: HashSet<u64>,
    /// The batch of its latest launch.
    pub batch: u64,
}

impl State {
    pub fn running_on(&mut self, gpu: &SdkGpu) -> Option<&mut Running> {
        let context = gpu.device_context?;
        self.running.iter_mut().find(|running| running.context.handle == context.handle)
    }
}
