//! Opening a window of launches, and starting its device traces.

use std::sync::MutexGuard;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use att_capture::journal::Mode;
use att_model::{Launch, lock};

use crate::gpus::SdkGpu;
use crate::ledger::Choice;
use crate::queues::Queue;
use crate::recorder::Recorder;
use crate::window_state::{Running, State};

/// How long a launch waits to keep a trace to its window: the first in it for each kernel ahead, and
/// the first after it for the window's kernels. There is a limit because they may be waiting for it.
const LAUNCH_PATIENCE: Duration = Duration::from_secs(1);

impl Recorder {
    /// The queue's progress, which only the device modes follow.
    pub fn watched_queue(&self, id: u64) -> Option<&Queue> {
        self.options.uses_device_service().then(|| self.windows.queues.get(id))
    }

    /// `gpu` is `None` for a launch on a GPU that is not traced.
    pub fn launch_in_window(&self, gpu: Option<&SdkGpu>, launch: &Launch, choice: Option<Choice>) {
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
            let in_region = self.mode == Mode::Regions && (!self.gate.is_paused() || choice.is_region());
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

    fn join_trace(&self, state: &mut State, gpu: &SdkGpu, launch: &Launch, choice: &Choice) -> Option<()> {
        let context = gpu.device_context?;
        let batch = self.windows.queues.get(launch.shape.queue).batch();
        if let Some(running) = state.running_on(gpu) {
            running.in_flight.insert(launch.dispatch_id);
            running.batch = batch;
            return Some(());
        }
        let trace = self.begin_trace(gpu, launch, choice)?;
        if let Err(problem) = self.tool.setup.start_context(context) {
            self.store.problem(problem);
            self.ledger.abandon(Some(trace));
            return None;
        }
        state.running.push(Running { context, trace, in_flight: [launch.dispatch_id].into(), batch });
        Some(())
    }
}
