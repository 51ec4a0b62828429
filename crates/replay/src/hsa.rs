//! The HSA runtime's function table, which tools may change, and the calls that go through it.

use std::ffi::{c_int, c_void};
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use att_model::lock;
use att_sys::sdk::*;

use crate::fatal::die;
use crate::state::measuring::Measuring;
use crate::state::registry::Progress;
use crate::state::state;

/// The callbacks that want the table, each with its data.
static WANTED_BY: Mutex<Vec<(rocprofiler_intercept_library_cb_t, usize)>> = Mutex::new(Vec::new());

/// Null until the tools are through with it.
static CORE_TABLE: AtomicPtr<att_hsa_core_table_t> = AtomicPtr::new(std::ptr::null_mut());

#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_at_intercept_table_registration(
    callback: rocprofiler_intercept_library_cb_t,
    libraries: c_int,
    data: *mut c_void,
) -> Status {
    if state().registry.initialized == Progress::Done {
        return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
    }
    if libraries & ROCPROFILER_HSA_TABLE as c_int != 0 {
        lock(&WANTED_BY).push((callback, data as usize));
    }
    ROCPROFILER_STATUS_SUCCESS
}

pub fn offer_table() {
    let core = att_hsa_core_table_t {
        hsa_shut_down_fn: Some(drop_traces),
        hsa_queue_add_write_index_fn: [Some(first_index); 4],
        ..Default::default()
    };
    let core = Box::into_raw(Box::new(core));
    let mut table = Box::into_raw(Box::new(att_hsa_table_t { core, ..Default::default() })).cast::<c_void>();
    for (callback, data) in std::mem::take(&mut *lock(&WANTED_BY)) {
        let Some(callback) = callback else { continue };
        // SAFETY: the tool's own callback and data, with one table that lives for ever.
        unsafe { callback(ROCPROFILER_HSA_TABLE, 0, 0, &mut table, 1, data as *mut c_void) };
    }
    CORE_TABLE.store(core, SeqCst);
}

/// Calls what the table holds by now.
pub fn shut_down() {
    // SAFETY: the table is null or leaked, and holds our function or a tool's wrapper of it.
    unsafe { CORE_TABLE.load(SeqCst).as_ref().and_then(|core| core.hsa_shut_down_fn).map(|call| call()) };
}

/// The first step of a launch, through the table.
pub fn reserve_packet() {
    let was_too_late = is_too_late_to_count();
    // SAFETY: as above. The last is the one that HIP calls.
    unsafe {
        let reserve = CORE_TABLE.load(SeqCst).as_ref().and_then(|core| core.hsa_queue_add_write_index_fn[3]);
        reserve.map(|reserve| reserve(std::ptr::null(), 1));
    }
    if was_too_late && is_too_late_to_count() {
        die("a launch while the SDK finalises, after it has collected counters: the SDK could hang");
    }
}

/// A service for each launch's counters goes on taking launches after its context has stopped.
fn is_too_late_to_count() -> bool {
    let state = state();
    let mut services = state.contexts.all.iter().filter_map(|context| context.measuring.as_ref());
    state.registry.tearing_down && services.any(|service| matches!(service, Measuring::EachLaunch(_)))
}

extern "C" fn first_index(_: *const c_void, _: u64) -> u64 {
    0
}

/// As in SDK 1.3.2: no dispatch trace arrives any more, not even one in flight.
extern "C" fn drop_traces() -> u32 {
    state().contexts.dispatching = None;
    0
}
