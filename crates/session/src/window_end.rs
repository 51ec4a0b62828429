//! Ending a window, stopping its device traces, and waiting for traces to end.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use att_model::lock;

use crate::host;
use crate::recorder::Recorder;
use crate::window_state::{Running, State};

impl Recorder {
    /// Waits until as many kernels have completed as have been launched by now.
    pub fn await_launches(&self, patience: Duration) -> bool {
        let launched = self.backlog.launch_count();
        host::poll_until(patience, || self.backlog.completion_count() >= launched)
    }

    /// Waits until no trace is open. A device trace is stopped once its kernels have completed, and
    /// the next launch of its window starts another.
    pub fn finish_open_traces(&self, patience: Duration) -> bool {
        host::poll_until(patience, || {
            self.stop_idle_traces();
            !self.ledger.has_open_traces()
        })
    }

    pub fn await_start<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        self.windows.changed.wait_while(state, |state| state.starting).unwrap_or_else(PoisonError::into_inner)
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
    pub fn await_ended_window<'a>(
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
            if let Err(problem) = self.tool.setup.stop_context(running.context) {
                self.store.problem(problem);
            }
            self.abandon_traces(Some(running.trace));
        }
    }

    pub fn stop_finished(&self, state: &mut State) {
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
