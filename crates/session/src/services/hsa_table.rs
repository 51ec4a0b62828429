//! The application's HSA calls that the SDK's endings trip over.
//!
//! - At `hsa_shut_down`, SDK 1.3.2 drops the traces in flight.
//! - With the counters of each launch, launches need a [hold](crate::launch_hold) at exit.
//!
//! The calls are wrapped in the runtime's own table. Tracing them as API calls would bypass the SDK's
//! wrapper, which counts the runtime's users.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use att_capture::options::{CounterService, Options};
use att_sys::sdk::*;

use crate::host::shielded;
use crate::recorder::Recorder;
use crate::setup::Setup;
use crate::tool::Tool;
use crate::{exit, launch_hold};

/// What the table held before.
static SHUT_DOWN: OnceLock<unsafe extern "C" fn() -> u32> = OnceLock::new();
static RESERVE_PACKETS: OnceLock<[att_hsa_add_write_index_t; 4]> = OnceLock::new();

/// Tracing works without the table, so a refusal is no problem.
pub(super) fn configure(setup: &Setup, options: &Options) {
    let holds_launches =
        matches!(options.counter_service(), Some((CounterService::Dispatch | CounterService::Spm, _)));
    let data = ptr::without_provenance_mut(holds_launches.into());
    if let Some(ask) = setup.sdk.at_intercept_table_registration {
        // SAFETY: the callback lives as long as the process.
        unsafe { ask(Some(on_hsa_table), ROCPROFILER_HSA_TABLE as _, data) };
    }
}

/// The SDK calls this as the GPU runtime starts.
unsafe extern "C" fn on_hsa_table(
    _: rocprofiler_intercept_table_t,
    _version: u64,
    _instance: u64,
    tables: *mut *mut c_void,
    _count: u64,
    holds_launches: *mut c_void,
) {
    shielded(|| {
        exit::guard_endings();
        // SAFETY: the SDK passes the runtime's one table, for tools to change.
        let core = unsafe { tables.read().cast::<att_hsa_table_t>().as_ref()?.core.as_mut()? };
        // Only once: a later table may already lead here.
        SHUT_DOWN.set(core.hsa_shut_down_fn?).ok()?;
        core.hsa_shut_down_fn = Some(save_traces_and_shut_down);
        if !holds_launches.is_null() {
            RESERVE_PACKETS.set(core.hsa_queue_add_write_index_fn).ok()?;
            core.hsa_queue_add_write_index_fn = [
                Some(reserve_packets::<0>),
                Some(reserve_packets::<1>),
                Some(reserve_packets::<2>),
                Some(reserve_packets::<3>),
            ];
            launch_hold::notice_possible();
        }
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

/// The first step of a launch.
unsafe extern "C" fn reserve_packets<const MEMORY_ORDER: usize>(queue: *const c_void, count: u64) -> u64 {
    if let Some(tool) = Tool::get() {
        launch_hold::wait(&tool.setup.sdk);
    }
    // SAFETY: it is the function that the application called, and was set before this one was installed.
    RESERVE_PACKETS.wait()[MEMORY_ORDER].map_or(0, |reserve| unsafe { reserve(queue, count) })
}
