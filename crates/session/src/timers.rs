//! The threads that bring records to disk, and that open and close the collection periods.

use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use att_capture::journal::FLUSH_PERIOD;
use att_capture::options::Phase;

use crate::host;
use crate::recorder::Recorder;

/// A period of nanoseconds must not cost the application a core.
const SHORTEST_PHASE: Duration = Duration::from_micros(100);

/// Flushing PC samples reaches into the driver, and has been known to hang there, so it is done seldom.
const SAMPLES_PERIOD: Duration = Duration::from_millis(500);

impl Recorder {
    /// Starts those that the options need, once. It waits for neither.
    pub fn start_timers(&'static self) {
        if self.has_timers.load(Relaxed) || self.has_timers.swap(true, Relaxed) {
            return;
        }
        if self.options.wants_other_service() {
            self.spawn("att-records", || self.keep_records());
        }
        if !self.options.collection_period.is_empty() {
            // A period without a delay holds the process's very first call.
            self.enter_phase(Duration::ZERO);
            let start = Instant::now();
            self.spawn("att-periods", move || self.keep_periods(start));
        }
    }

    pub fn spawn(&self, name: &str, body: impl FnOnce() + Send + 'static) {
        if let Err(problem) = host::spawn(name, body) {
            self.store.problem(problem);
        }
    }

    fn keep_records(&self) {
        let buffers_period = if self.options.sampling().is_some() { SAMPLES_PERIOD } else { FLUSH_PERIOD };
        let mut flushed_at = Instant::now();
        while !self.has_ended() {
            self.records.wait(FLUSH_PERIOD);
            if flushed_at.elapsed() < buffers_period {
                self.records.flush(&self.store);
            } else {
                self.flush_records();
                flushed_at = Instant::now();
            }
        }
    }

    fn keep_periods(&self, start: Instant) {
        while !self.has_ended()
            && let Some(remaining) = self.enter_phase(start.elapsed())
        {
            thread::sleep(remaining.max(SHORTEST_PHASE));
        }
    }

    /// Returns how long the phase lasts, unless it is the last.
    fn enter_phase(&self, elapsed: Duration) -> Option<Duration> {
        let phase = Phase::at(elapsed, &self.options.collection_period, self.options.collection_period_unit);
        self.gate.set_period(phase.is_open);
        self.follow_gate();
        phase.remaining
    }
}
