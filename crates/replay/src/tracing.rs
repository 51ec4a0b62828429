//! Callback tracing: signing listeners up, and calling them.

use std::ffi::c_void;
use std::ptr;

use att_sys::sdk::*;

use crate::contexts;
use crate::fatal::die;
use crate::state::contexts::{Event, Kind, Listener, Service, id};
use crate::state::state;

/// Calls the listeners that asked for `operation`.
pub fn emit<T>(
    listeners: &mut [Listener],
    event: Event,
    operation: i32,
    phase: rocprofiler_callback_phase_t,
    payload: &mut T,
) {
    for Listener { context, service, scratch, external } in listeners {
        if !service.covers(operation) {
            continue;
        }
        let record = rocprofiler_callback_tracing_record_t {
            context_id: id(*context),
            thread_id: event.thread,
            correlation_id: rocprofiler_correlation_id_t {
                internal: event.correlation,
                external: *external,
                ancestor: event.ancestor,
            },
            kind: service.kind,
            operation,
            phase,
            payload: ptr::from_mut(payload).cast(),
        };
        // SAFETY: the tool's own callback and data, with the payload of that kind and operation.
        unsafe { (service.callback)(record, scratch, service.data as *mut c_void) };
    }
}

pub fn announce_runtimes() {
    let mut listeners = state().contexts.listeners(ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION);
    let mut payload = rocprofiler_callback_tracing_runtime_initialization_data_t::default();
    payload.size = size_of_val(&payload) as u64;
    for runtime in [ROCPROFILER_RUNTIME_INITIALIZATION_HSA, ROCPROFILER_RUNTIME_INITIALIZATION_HIP] {
        emit(
            &mut listeners,
            Event::on_this_thread(0),
            runtime,
            ROCPROFILER_CALLBACK_PHASE_NONE,
            &mut payload,
        );
    }
}

/// A C array that may be null when it is empty.
///
/// # Safety
/// `first` is null, or points to `count` items.
pub unsafe fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if first.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_configure_callback_tracing_service(
    context: rocprofiler_context_id_t,
    kind: Kind,
    operations: *const i32,
    count: usize,
    callback: rocprofiler_callback_tracing_cb_t,
    data: *mut c_void,
) -> Status {
    if kind > ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API {
        die(&format!("callback tracing kind {kind} is out of range: the SDK would throw a C++ exception"));
    }
    // SAFETY: the SDK's contract.
    let mut listed = unsafe { items(operations, count) }.to_vec();
    if kind == ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT && !listed.is_empty() {
        // The SDK sends these whether or not they were asked for.
        listed.push(ROCPROFILER_CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER);
    }
    let operations = (!listed.is_empty()).then(|| &*listed.leak());
    contexts::configure(context, |context| {
        if context.services.iter().any(|service| service.kind == kind) {
            return Err(ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED);
        }
        let callback = callback.ok_or(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT)?;
        context.services.push(Service { kind, operations, callback, data: data as usize });
        Ok(())
    })
}
