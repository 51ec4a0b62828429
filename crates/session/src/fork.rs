//! A `fork` of a running GPU runtime, whose child may call `exit`.
//!
//! The child inherits the SDK's exit handler, which no tool can take back. It waits for every kernel in
//! flight and for the GPU to stop every open trace, and in the child neither ever happens. So the parent
//! brings the SDK to rest before it forks. If it cannot, a watchdog ends the child's exit.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{process, ptr};

use att_sys::sdk::Sdk;

use crate::buffers::Turn;
use crate::host::{self, shielded};
use crate::other_threads;
use crate::recorder::Recorder;
use crate::tool::Tool;

/// How long a fork waits for kernels, and then for traces. They may be waiting for the child.
const FORK_PATIENCE: Duration = Duration::from_secs(1);

/// The SDK has nothing to wait for in a child, so after this long it is stuck.
const EXIT_PATIENCE: Duration = Duration::from_secs(1);

/// The process in which the GPU runtime started.
static RUNTIME_PID: AtomicU32 = AtomicU32::new(0);

/// The SDK's exit handler has got past its waits.
static FINALIZE_REACHED: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    /// glibc's `atexit` for a handler that needs the status.
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// Call it once, after the SDK has registered its exit handler.
pub(crate) fn guard_children() {
    RUNTIME_PID.store(process::id(), Relaxed);
    // SAFETY: the handlers live as long as the process, as the library is never unloaded.
    unsafe {
        libc::pthread_atfork(Some(bring_sdk_to_rest), None, None);
        on_exit(watch_exit, ptr::null_mut());
    }
}

// It has no destructor, so it works in exit handlers.
thread_local! {
    /// Kept from before a fork until after it.
    static TURN: Cell<Option<ManuallyDrop<Turn<'static>>>> = const { Cell::new(None) };
}

/// Keeps a child from inheriting records that it would write again, or a flush that would never end.
/// Calls are traced before the GPU runtime starts, so this cannot wait for that.
pub(crate) fn guard_buffers() {
    static REGISTERED: Once = Once::new();
    // SAFETY: the handlers live as long as the process, as the library is never unloaded.
    REGISTERED.call_once(|| unsafe {
        libc::pthread_atfork(Some(empty_buffers), Some(release_buffers), Some(inherit_buffers));
    });
}

extern "C" fn empty_buffers() {
    shielded(|| {
        let recorder = Recorder::running()?;
        let turn = recorder.tool.setup.buffers.take_turn()?;
        turn.flush(&recorder.tool.setup.sdk);
        TURN.set(Some(ManuallyDrop::new(turn)));
        Some(())
    });
}

extern "C" fn release_buffers() {
    drop(TURN.take().map(ManuallyDrop::into_inner));
}

extern "C" fn inherit_buffers() {
    release_buffers();
    // The child of a running runtime cannot call it, and so has nothing to flush.
    if let Some(tool) = Tool::get().filter(|_| RUNTIME_PID.load(Relaxed) != 0) {
        tool.setup.buffers.abandon();
    }
}

/// Whether this process has only a copy of a GPU runtime that started in an ancestor.
pub(crate) fn is_child() -> bool {
    RUNTIME_PID.load(Relaxed) != process::id()
}

pub(crate) fn notice_finalize() {
    FINALIZE_REACHED.store(true, Relaxed);
}

pub(crate) fn has_reached_finalize() -> bool {
    FINALIZE_REACHED.load(Relaxed)
}

extern "C" fn bring_sdk_to_rest() {
    static LAUNCHES_AT_LAST_FORK: AtomicUsize = AtomicUsize::new(0);
    shielded(|| {
        let recorder = Recorder::running()?;
        let launches = recorder.backlog.launch_count();
        // A pool of workers waits once, even for a kernel that never ends.
        if LAUNCHES_AT_LAST_FORK.swap(launches, Relaxed) == launches {
            recorder.stop_idle_traces();
        } else if recorder.await_launches(FORK_PATIENCE) && recorder.finish_open_traces(FORK_PATIENCE) {
            // The SDK counts a kernel as done only after our last callback for it.
            other_threads::let_them_move_on();
        }
        Some(())
    });
}

extern "C" fn watch_exit(status: c_int, _: *mut c_void) {
    shielded(|| {
        let sdk = Tool::get().filter(|_| is_child())?.setup.sdk;
        host::spawn("att-exit", move || end_if_stuck(&sdk, status)).ok()
    });
}

/// Ends the process as `exit` would, but for the handlers that are older than the SDK's.
fn end_if_stuck(sdk: &Sdk, status: c_int) {
    // The application's own handlers, before the SDK's and after it, may take their time.
    host::poll_until(Duration::MAX, || sdk.is_finalizing());
    if !host::poll_until(EXIT_PATIENCE, || has_reached_finalize() || !sdk.is_finalizing()) {
        // SAFETY: null flushes every stream, and the process is on its way out with this status.
        unsafe {
            libc::fflush(ptr::null_mut());
            libc::_exit(status);
        }
    }
}
