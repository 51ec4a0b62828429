//! The times and ids of a recorded run, in this process.

use std::sync::LazyLock;

use att_replay_plan::{Occasion, RecordedRun};

use crate::capture::plan;
use crate::state::contexts::Event;
use crate::status;

/// The run that is played, if it is not a thread trace.
pub fn run() -> Option<&'static RecordedRun> {
    plan().run.as_ref()
}

/// A recorded time. All move alike, so that the run begins when it is played. An unknown one stays 0.
pub fn time(recorded_ns: u64) -> u64 {
    static SHIFT: LazyLock<u64> =
        LazyLock::new(|| status::now().wrapping_sub(run().map_or(0, |run| run.first_ns)));
    if recorded_ns == 0 { 0 } else { recorded_ns.wrapping_add(*SHIFT) }
}

pub fn times(occasion: &Occasion) -> (u64, u64) {
    (time(occasion.start_ns), time(occasion.end_ns))
}

pub fn event(occasion: &Occasion) -> Event {
    Event { thread: occasion.thread, correlation: occasion.correlation, ancestor: occasion.parent }
}
