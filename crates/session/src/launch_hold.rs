//! Holding other threads' launches back while an SDK that collects each launch's counters ends.
//!
//! Such an SDK takes every launch even after its context has stopped. SDK 1.0.0 hangs if that stop falls
//! between two launches, and also if it takes one while it finalises. Afterwards it lets launches pass.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use att_sys::sdk::Sdk;

use crate::{fork, host};

/// How long the exit handlers before the SDK's may take. One of them may be waiting for a held thread.
const HANDLERS_PATIENCE: Duration = Duration::from_secs(1);

/// How long the SDK's own may take, an injected tool's decoding included.
const SDK_PATIENCE: Duration = Duration::from_secs(60);

static IS_POSSIBLE: AtomicBool = AtomicBool::new(false);

/// When the exit began, and on which thread.
static EXIT: OnceLock<(Instant, libc::pthread_t)> = OnceLock::new();

fn own_thread() -> libc::pthread_t {
    // SAFETY: it has no preconditions, and unlike Rust's it works in exit handlers.
    unsafe { libc::pthread_self() }
}

/// From now on every launch calls [`wait`] first.
pub(crate) fn notice_possible() {
    IS_POSSIBLE.store(true, Relaxed);
}

/// For the exiting thread. Returns whether launches are held.
pub(crate) fn begin() -> bool {
    IS_POSSIBLE.load(Relaxed) && EXIT.set((Instant::now(), own_thread())).is_ok()
}

pub(crate) fn wait(sdk: &Sdk) {
    let Some(&(start, _)) = EXIT.get().filter(|&&(_, exiting)| exiting != own_thread()) else { return };
    host::poll_until(SDK_PATIENCE, || {
        (fork::has_reached_finalize() || start.elapsed() >= HANDLERS_PATIENCE) && !sdk.is_finalizing()
    });
}
