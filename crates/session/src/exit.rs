//! The application's `exit`: saving the open traces, and leaving the SDK before it tears itself down.
//!
//! The SDK's own exit handler drops a running device trace. It waits for a dispatch trace, but a
//! preloaded SDK registers it before `main`, so it runs only after the libraries' destructors. And it
//! frees what another thread's launch is using, unless no context is watching launches any more.

use std::sync::{Once, PoisonError};
use std::time::Duration;

use crate::host::shielded;
use crate::recorder::Recorder;
use crate::{fork, launch_hold, other_threads};

/// How long the exit waits for traced kernels, as the SDK does for others.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

/// Exit handlers run last to first, so this is called late: when a trace begins.
pub(crate) fn save_traces_at_exit() {
    static REGISTERED: Once = Once::new();
    // SAFETY: the handler lives as long as the process, as the library is never unloaded.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(save_traces) });
}

extern "C" fn save_traces() {
    shielded(|| {
        let recorder = Recorder::running()?;
        if recorder.options.uses_device_service() {
            // This delivers the data. A window that another thread opens afterwards may never end.
            recorder.stop_windows(PATIENCE);
        } else {
            recorder.ledger.wait_for_data(PATIENCE);
        }
        Some(())
    });
}

/// This is called early, so that most of the application's exit handlers are still traced: as the GPU
/// runtime starts. A handler from `initialize` would run after the SDK's.
pub(crate) fn guard_endings() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        // SAFETY: as above.
        unsafe { libc::atexit(leave_sdk) };
        fork::guard_children();
    });
}

extern "C" fn leave_sdk() {
    shielded(|| {
        let recorder = Recorder::running().filter(|_| !fork::is_child())?;
        *recorder.exiting.write().unwrap_or_else(PoisonError::into_inner) = true;
        // Stopping the contexts loses the traces in flight, so this first waits as long as the SDK would.
        recorder.stop_windows(PATIENCE);
        if recorder.ledger.has_open_traces() {
            let waits_for_ever = recorder.tool.setup.sdk.version() < [1, 1, 0];
            recorder.await_launches(if waits_for_ever { Duration::MAX } else { PATIENCE });
            recorder.ledger.wait_for_data(PATIENCE);
        }
        recorder.finish_measuring(PATIENCE);
        if launch_hold::begin() {
            recorder.tool.setup.stop_pausable();
        } else {
            recorder.tool.setup.stop();
        }
        // A launch that has slipped through must get as far as the SDK's count, for the SDK to wait for it.
        other_threads::let_them_move_on();
        // The application's older exit handlers may yet crash.
        recorder.flush_records();
        Some(())
    });
}
