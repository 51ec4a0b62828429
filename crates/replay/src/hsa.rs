//! The HSA runtime's function table, which tools may change, and `hsa_shut_down`.

use std::ffi::{c_int, c_void};
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use att_model::lock;
use att_sys::sdk::*;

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
    let core = att_hsa_core_table_t { hsa_shut_down_fn: Some(drop_traces), ..Default::default() };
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

/// As in SDK 1.3.2: no dispatch trace arrives any more, not even one in flight.
extern "C" fn drop_traces() -> u32 {
    state().contexts.dispatching = None;
    0
}
