//! Callback tracing: who listens to which kind of record, and calling them.

use std::ffi::c_void;
use std::ptr;

use att_sys::sdk::*;

use crate::contexts::{self, Context, Contexts};
use crate::state::{die, state};

type Kind = rocprofiler_callback_tracing_kind_t;

#[derive(Clone, Copy)]
pub struct Service {
    kind: Kind,
    /// `None` for all.
    operations: Option<&'static [i32]>,
    callback: unsafe extern "C" fn(
        rocprofiler_callback_tracing_record_t,
        *mut rocprofiler_user_data_t,
        *mut c_void,
    ),
    data: usize,
}

impl Service {
    fn covers(&self, operation: i32) -> bool {
        self.operations.is_none_or(|listed| listed.contains(&operation))
    }
}

/// A service that follows one event, with the word that it keeps from phase to phase.
#[derive(Clone, Copy)]
pub struct Listener {
    pub context: usize,
    service: Service,
    scratch: rocprofiler_user_data_t,
}

/// What the records of one event have in common.
#[derive(Clone, Copy)]
pub struct Event {
    pub thread: u64,
    pub correlation: u64,
}

impl Event {
    pub fn on_this_thread(correlation: u64) -> Self {
        // SAFETY: it has no preconditions.
        Self { thread: unsafe { libc::gettid() } as u64, correlation }
    }
}

impl Contexts {
    pub fn traces(&self, kind: Kind, operation: i32) -> bool {
        self.listeners(kind).iter().any(|listener| listener.service.covers(operation))
    }

    pub fn listeners(&self, kind: Kind) -> Vec<Listener> {
        let listener = |(context, owner): (usize, &Context)| {
            let service = *owner.services.iter().find(|service| owner.active && service.kind == kind)?;
            Some(Listener { context, service, scratch: Default::default() })
        };
        self.all.iter().enumerate().filter_map(listener).collect()
    }
}

/// Calls the listeners that asked for `operation`.
pub fn emit<T>(
    listeners: &mut [Listener],
    event: Event,
    operation: i32,
    phase: rocprofiler_callback_phase_t,
    payload: &mut T,
) {
    for Listener { context, service, scratch } in listeners {
        if !service.covers(operation) {
            continue;
        }
        let record = rocprofiler_callback_tracing_record_t {
            context_id: contexts::id(*context),
            thread_id: event.thread,
            correlation_id: rocprofiler_correlation_id_t {
                internal: event.correlation,
                ..Default::default()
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
