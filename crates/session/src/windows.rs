//! The device service: one trace a GPU over a window of launches.
//!
//! A GPU's trace starts at its first launch in the window, when the runtime is sure to be up, and
//! after the kernels ahead of that launch in its queue. It stops once the window has ended and its
//! launches there have completed, so none is cut short, and none needs a later launch to end it. One
//! that is open at exit is stopped before the SDK drops it.

use std::collections::HashSet;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use att_capture::journal::{Launch, Mode};
use att_model::lock;
use att_sys::sdk::rocprofiler_context_id_t;

use crate::gpus::Gpu;
use crate::ledger::Choice;
use crate::queues::{Queue, Queues};
use crate::recorder::Recorder;

/// How long a launch waits to keep a trace to its window: the first in it for each kernel ahead, and
/// the first after it for the window's kernels. There is a limit because they may be waiting for it.
const LAUNCH_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Windows {
    /// Whether a window or a trace is open. While not, a launch takes no lock.
    busy: AtomicBool,
    state: Mutex<State>,
    changed: Condvar,
    queues: Queues,
}

#[derive(Default)]
struct State {
    /// Why the window is open, and how many more launches it takes.
    window: Option<(Choice, u64)>,
    running: Vec<Running>,
    /// A launch has waited in vain for the running traces.
    overdue: bool,
    /// A launch is waiting for its queue, and will then start a trace.
    starting: bool,
}

struct Running {
    context: rocprofiler_context_id_t,
    trace: NonZeroU32,
    in_flight: HashSet<u64>,
    /// The batch of its latest launch.
    batch: u64,
}

impl State {
    fn running_on(&mut self, gpu: &Gpu) -> Option<&mut Running> {
        let context = gpu.device_context?;
        self.running.iter_mut().find(|running| running.context.handle == context.handle)
    }
}

impl Recorder {
    /// The queue's progress, which only the device modes follow.
    pub fn watched_queue(&self, id: u64) -> Option<&Queue> {
        self.options.uses_device_service().then(|| self.windows.queues.get(id))
    }

    /// `gpu` is `None` for a launch on a GPU that is not traced.
    pub fn launch_in_window(&self, gpu: Option<&Gpu>, launch: &Launch, choice: Option<Choice>) {
        if choice.is_none() && !self.windows.busy.load(SeqCst) {
            return;
        }
        let queue = self.windows.queues.get(launch.shape.queue);
        let mut state = lock(&self.windows.state);
        loop {
            state = self.await_ended_window(state, Some(queue.batch()), LAUNCH_PATIENCE);
            if !state.starting {
                break;
            }
            state = self.await_start(state);
        }
        let in_window = choice.is_some() || state.window.is_some();
        if in_window && gpu.is_some_and(|gpu| state.running_on(gpu).is_none()) {
            state = self.drain_before_start(state, queue);
        }
        if let Some(choice) = choice {
            let in_region = self.mode() == Mode::Regions && (!self.gate.is_paused() || choice.is_region());
            let length = if in_region { u64::MAX } else { self.options.consecutive_kernels.max(1).into() };
            // As in rocprofv3, a chosen launch inside a window starts the count again.
            state.window = Some((state.window.take().map_or(choice, |(first, _)| first), length));
        }
        if let Some((choice, length)) = state.window.take() {
            let traced = gpu.is_none_or(|gpu| self.join_trace(&mut state, gpu, launch, &choice).is_some());
            state.window =
                (length > 1 && (traced || !state.running.is_empty())).then(|| (choice, length - 1));
        }
        self.stop_finished(&mut state);
    }

    /// Holds back other launches meanwhile, but not completions, which take the lock too.
    fn drain_before_start(&self, mut state: MutexGuard<'_, State>, queue: &Queue) -> MutexGuard<'_, State> {
        state.starting = true;
        self.windows.busy.store(true, SeqCst);
        drop(state);
        queue.drain(LAUNCH_PATIENCE);
        let mut state = lock(&self.windows.state);
        state.starting = false;
        self.windows.changed.notify_all();
        state
    }

    fn await_start<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        self.windows.changed.wait_while(state, |state| state.starting).unwrap_or_else(PoisonError::into_inner)
    }

    fn join_trace(&self, state: &mut State, gpu: &Gpu, launch: &Launch, choice: &Choice) -> Option<()> {
        let context = gpu.device_context?;
        let batch = self.windows.queues.get(launch.shape.queue).batch();
        if let Some(running) = state.running_on(gpu) {
            running.in_flight.insert(launch.dispatch_id);
            running.batch = batch;
            return Some(());
        }
        let trace = self.begin_trace(gpu, launch, choice)?;
        if let Err(problem) = self.tool.services.start_context(context) {
            self.store.problem(problem);
            self.ledger.abandon(Some(trace));
            return None;
        }
        state.running.push(Running { context, trace, in_flight: [launch.dispatch_id].into(), batch });
        Some(())
    }

    pub fn complete_in_window(&self, dispatch_id: u64) {
        if self.windows.busy.load(SeqCst) {
            let mut state = lock(&self.windows.state);
            state.running.iter_mut().for_each(|running| _ = running.in_flight.remove(&dispatch_id));
            self.stop_finished(&mut state);
        }
    }

    /// Admits no more launches. The traces stop when those in flight have completed.
    pub fn end_window(&self) {
        let mut state = self.await_start(lock(&self.windows.state));
        state.window = None;
        self.stop_finished(&mut state);
    }

    /// A launch does not wait for kernels of its own `batch`, which cannot run before it returns.
    fn await_ended_window<'a>(
        &self,
        state: MutexGuard<'a, State>,
        batch: Option<u64>,
        patience: Duration,
    ) -> MutexGuard<'a, State> {
        let draining = |state: &mut State| {
            let can_stop = |running: &Running| Some(running.batch) != batch;
            state.window.is_none() && state.running.iter().any(can_stop) && !state.overdue
        };
        let waited = self.windows.changed.wait_timeout_while(state, patience, draining);
        let (mut state, outcome) = waited.unwrap_or_else(PoisonError::into_inner);
        state.overdue |= outcome.timed_out();
        state
    }

    /// Stops the traces that have no kernel in flight, even those of an open window.
    pub fn stop_idle_traces(&self) {
        let mut state = lock(&self.windows.state);
        self.stop_idle(&mut state);
        self.stop_finished(&mut state);
    }

    /// The shader callback runs inside `stop_context`, and never takes the lock of `state`.
    fn stop_idle(&self, state: &mut State) {
        for running in state.running.extract_if(.., |running| running.in_flight.is_empty()) {
            if let Err(problem) = self.tool.services.stop_context(running.context) {
                self.store.problem(problem);
            }
            self.abandon_traces(Some(running.trace));
        }
    }

    fn stop_finished(&self, state: &mut State) {
        let ended = state.window.is_none();
        if ended {
            self.stop_idle(state);
        }
        if state.running.is_empty() {
            state.overdue = false;
            self.windows.changed.notify_all();
        }
        self.windows.busy.store(!ended || !state.running.is_empty() || state.starting, SeqCst);
    }

    /// Stops the traces after `patience` at the latest, even with kernels in flight.
    pub fn stop_windows(&self, patience: Duration) {
        self.end_window();
        let mut state = lock(&self.windows.state);
        state.overdue = false;
        state = self.await_ended_window(state, None, patience);
        state.window = None;
        state.running.iter_mut().for_each(|running| running.in_flight.clear());
        self.stop_finished(&mut state);
    }
}
