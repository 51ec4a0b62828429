//! The HIP stream of a launch, a copy or an allocation, which is in none of their records.
//!
//! The SDK tells of each call that takes a stream, and lets a tool attach a word to the work that a
//! thread causes. Ours is the stream's id plus one, or 0 outside such a call.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr;

use att_model::Result;
use att_sys::sdk::*;

use super::payload::payload;
use crate::setup::{Setup, needed};

// It has no destructor, so it works in exit handlers.
thread_local!(static WORD: Cell<u64> = const { Cell::new(0) });

/// Follows each thread's stream, in a context that never pauses.
pub(super) fn follow(setup: &Setup, context: rocprofiler_context_id_t) -> Result<()> {
    setup.trace_calls(context, ROCPROFILER_CALLBACK_TRACING_HIP_STREAM, &[], on_record)
}

/// Attaches it to these kinds of a context's records.
pub(super) fn attach(
    setup: &Setup,
    context: rocprofiler_context_id_t,
    kinds: &[rocprofiler_external_correlation_id_request_kind_t],
) -> Result<()> {
    let configure = needed(setup.sdk.configure_external_correlation_id_request_service, "external ids")?;
    // SAFETY: the SDK copies the kinds, and the callback lives as long as the process.
    let status =
        unsafe { configure(context, kinds.as_ptr(), kinds.len(), Some(on_request), ptr::null_mut()) };
    setup.check("to attach streams to records", status)
}

/// The stream of the call that this thread is in, if streams are followed.
pub(super) fn current() -> Option<u64> {
    stream_of(rocprofiler_user_data_t { value: WORD.get() })
}

/// The stream in a record's external id.
pub(super) fn stream_of(external: rocprofiler_user_data_t) -> Option<u64> {
    external.value.checked_sub(1)
}

unsafe extern "C" fn on_record(
    record: rocprofiler_callback_tracing_record_t,
    scratch: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    // SAFETY: the SDK calls this with stream records alone, and with a word that lasts through the call.
    let given =
        unsafe { payload::<rocprofiler_callback_tracing_hip_stream_data_t>(&record).zip(scratch.as_mut()) };
    let Some((data, outer)) = given.filter(|_| record.operation == ROCPROFILER_HIP_STREAM_SET) else {
        return;
    };
    match record.phase {
        ROCPROFILER_CALLBACK_PHASE_ENTER => outer.value = WORD.replace(data.stream_id.wrapping_add(1)),
        _ => WORD.set(outer.value),
    }
}

unsafe extern "C" fn on_request(
    _thread: u64,
    _: rocprofiler_context_id_t,
    _: rocprofiler_external_correlation_id_request_kind_t,
    _operation: i32,
    _internal: u64,
    external: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) -> c_int {
    // SAFETY: the SDK passes a word to fill.
    unsafe { external.write(rocprofiler_user_data_t { value: WORD.get() }) };
    0
}
