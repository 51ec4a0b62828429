//! Pausing and resuming, by the application or by the clock.

use std::sync::PoisonError;

use att_capture::journal::Mode;
use att_model::lock;

use crate::recorder::Recorder;

impl Recorder {
    pub fn pause(&self) {
        self.gate.pause();
        self.follow_gate();
        if self.gate.is_paused() && self.mode == Mode::Regions {
            self.end_window();
        }
    }

    pub fn resume(&self) {
        self.gate.resume();
        self.follow_gate();
    }

    /// Stops the pausable contexts during a pause, so that calls cost nothing then, and else starts them.
    pub fn follow_gate(&self) {
        let setup = &self.tool.setup;
        if setup.pausable.is_empty() {
            return;
        }
        let _switching = lock(&self.switching);
        let is_exiting = self.exiting.read().unwrap_or_else(PoisonError::into_inner);
        if *is_exiting || self.has_ended() {
            return;
        }
        for &context in &setup.pausable {
            if self.gate.is_paused() {
                // It may be stopped already.
                let _ = setup.stop_context(context);
            } else if let Err(problem) = setup.start_context(context) {
                self.store.problem(problem);
            }
        }
    }
}
