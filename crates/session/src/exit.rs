//! Saving the open traces when the application exits, while the runtime is still whole.
//!
//! The SDK's own exit handler drops a running device trace. It waits for a dispatch trace, but a
//! preloaded SDK registers it before `main`, so it runs only after the libraries' destructors.

use std::sync::Once;
use std::time::Duration;

use crate::host::shielded;
use crate::recorder::Recorder;

/// How long the exit waits for traced kernels, as the SDK does for others.
const PATIENCE: Duration = Duration::from_secs(5);

/// Exit handlers run last to first, so this is called late: when a trace begins.
pub(crate) fn save_traces_at_exit() {
    static REGISTERED: Once = Once::new();
    // SAFETY: the handler lives as long as the process, as the library is never unloaded.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(save_traces) });
}

extern "C" fn save_traces() {
    shielded(|| {
        // In a forked child `stop_context` would hang, and no data would come.
        let recorder = Recorder::current().filter(|recorder| recorder.is_own() && !recorder.has_ended())?;
        recorder.stop_windows(PATIENCE);
        Some(recorder.ledger.wait_for_data(PATIENCE))
    });
}
