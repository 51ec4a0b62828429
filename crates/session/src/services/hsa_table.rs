//! The application's `hsa_shut_down`, at which SDK 1.3.2 drops the traces in flight.
//!
//! The call is wrapped in the runtime's own table. Tracing it as an API call would bypass the SDK's
//! wrapper, which counts the runtime's users.

use std::ffi::c_void;
use std::sync::OnceLock;

use att_sys::sdk::{ROCPROFILER_HSA_TABLE, att_hsa_table_t, rocprofiler_intercept_table_t};

use crate::exit;
use crate::host::shielded;
use crate::recorder::Recorder;
use crate::setup::Setup;

/// What the table held before.
static SHUT_DOWN: OnceLock<unsafe extern "C" fn() -> u32> = OnceLock::new();

/// Tracing works without the table, so a refusal is no problem.
pub(super) fn configure(setup: &Setup) {
    if let Some(ask) = setup.sdk.at_intercept_table_registration {
        // SAFETY: the callback lives as long as the process.
        unsafe { ask(Some(on_hsa_table), ROCPROFILER_HSA_TABLE as _, std::ptr::null_mut()) };
    }
}

/// The SDK calls this as the GPU runtime starts.
unsafe extern "C" fn on_hsa_table(
    _: rocprofiler_intercept_table_t,
    _version: u64,
    _instance: u64,
    tables: *mut *mut c_void,
    _count: u64,
    _: *mut c_void,
) {
    shielded(|| {
        exit::guard_endings();
        // SAFETY: the SDK passes the runtime's one table, for tools to change.
        let core = unsafe { tables.read().cast::<att_hsa_table_t>().as_ref()?.core.as_mut()? };
        // Only once: a later table may already lead here.
        SHUT_DOWN.set(core.hsa_shut_down_fn?).ok()?;
        core.hsa_shut_down_fn = Some(save_traces_and_shut_down);
        Some(())
    });
}

unsafe extern "C" fn save_traces_and_shut_down() -> u32 {
    shielded(|| {
        let recorder = Recorder::running()?;
        recorder.finish_open_traces(exit::PATIENCE);
        recorder.finish_measuring(exit::PATIENCE);
        Some(())
    });
    // SAFETY: it is the function that the application called, and was set before this one was installed.
    unsafe { SHUT_DOWN.wait()() }
}
