//! Traced calls: their correlation ids, streams, records and arguments.

use std::ffi::{CStr, CString, c_void};

use att_sys::sdk::*;

use crate::buffered::Takers;
use crate::fatal::segfault;
use crate::kinds::{self, Operation};
use crate::state::contexts::Event;
use crate::state::state;
use crate::tracing::emit;
use crate::{correlation, recorded, status};

/// The record of a call with its arguments, each of which is one word here.
#[repr(C)]
#[derive(Clone, Copy)]
struct WithArguments(rocprofiler_buffer_tracing_hsa_api_record_t, [u64; 14]);

/// Which of those words is the result.
const RESULT: usize = 11;
/// The SDK promises nothing for the bytes around a result of 32 bits.
const UNSET: u64 = 0xA5A5_A5A5_A5A5_A5A5;

/// Types as the SDK gives them: mangled.
const ADDRESS: &CStr = c"Pv";
const SIZE: &CStr = c"m";
const STREAM: &CStr = c"P12ihipStream_t";
const TEXT: &CStr = c"PKc";

/// The type and the name of each argument.
fn parameters(function: &CStr) -> &'static [(&'static CStr, &'static CStr)] {
    match function.to_bytes() {
        // A recording's arguments are not played, and none are made up for it.
        _ if recorded::run().is_some() => &[],
        b"hipFree" => &[(ADDRESS, c"ptr")],
        b"hipGraphLaunch" => &[(STREAM, c"stream")],
        b"hipLaunchKernel" => &[(ADDRESS, c"function_address"), (STREAM, c"stream")],
        b"hipMalloc" => &[(SIZE, c"size")],
        b"hipMemcpyAsync" => {
            &[(ADDRESS, c"dst"), (ADDRESS, c"src"), (SIZE, c"sizeBytes"), (STREAM, c"stream")]
        }
        b"hipModuleGetFunction" => &[(ADDRESS, c"module"), (TEXT, c"kname")],
        _ => &[],
    }
}

fn print(type_name: &CStr, word: u64) -> CString {
    let text = match word {
        _ if type_name == SIZE => word.to_string(),
        0 => "(null)".to_owned(),
        _ if type_name == TEXT => segfault("a text argument is printed after the application has freed it"),
        _ => format!("{word:#x}"),
    };
    CString::new(text).unwrap_or_default()
}

fn has_arguments(kind: kinds::Kind) -> bool {
    kinds::name(kind).is_some_and(|name| name.to_bytes().ends_with(b"_API_EXT"))
}

/// Runs `body` as a call of that function.
pub fn call(operation: Operation, arguments: &[u64], body: impl FnOnce()) {
    let takers = Takers::of(operation);
    let event = correlation::new_event(takers.are_any() || has_listener(operation));
    let start_timestamp = status::now();
    correlation::enter(event);
    body();
    correlation::leave(event);
    report(&takers, operation, event, (start_timestamp, status::now()), arguments);
}

/// Callback tracing of HIP gives a call an id, and here does nothing else.
fn has_listener(operation: Operation) -> bool {
    let number = match operation.name().map(CStr::to_bytes) {
        Some(b"hipGraphLaunch") => ROCPROFILER_HIP_RUNTIME_API_ID_hipGraphLaunch,
        Some(name) if name.starts_with(b"hip") => operation.number,
        _ => return false,
    };
    state().contexts.traces(ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, number)
}

/// Gives the record of a call that has returned.
pub fn report(
    takers: &Takers,
    operation: Operation,
    event: Event,
    (start, end): (u64, u64),
    arguments: &[u64],
) {
    let mut plain = rocprofiler_buffer_tracing_hsa_api_record_t {
        size: size_of::<rocprofiler_buffer_tracing_hsa_api_record_t>() as u64,
        kind: operation.kind,
        operation: operation.number,
        correlation_id: rocprofiler_correlation_id_t {
            internal: event.correlation,
            ancestor: event.ancestor,
            ..Default::default()
        },
        start_timestamp: start,
        end_timestamp: end,
        thread_id: event.thread,
    };
    if !has_arguments(operation.kind) {
        return takers.give(|_| plain);
    }
    plain.size = size_of::<WithArguments>() as u64;
    let mut words = std::array::from_fn(|position| arguments.get(position).copied().unwrap_or(0));
    // Every call succeeds.
    words[RESULT - 1..].copy_from_slice(&[UNSET, UNSET << 32, UNSET, UNSET]);
    takers.give(|_| WithArguments(plain, words));
}

/// Runs `body` as the SDK runs a call that takes a stream.
pub fn on_stream(stream_id: u64, body: impl FnOnce()) {
    let mut listeners = state().contexts.listeners(ROCPROFILER_CALLBACK_TRACING_HIP_STREAM);
    let size = size_of::<rocprofiler_callback_tracing_hip_stream_data_t>() as u64;
    let mut payload =
        rocprofiler_callback_tracing_hip_stream_data_t { size, stream_id, stream_value: stream_id };
    let (event, operation) = (Event::on_this_thread(0), ROCPROFILER_HIP_STREAM_SET);
    emit(&mut listeners, event, operation, ROCPROFILER_CALLBACK_PHASE_ENTER, &mut payload);
    body();
    emit(&mut listeners, event, operation, ROCPROFILER_CALLBACK_PHASE_EXIT, &mut payload);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_iterate_buffer_tracing_record_args(
    header: rocprofiler_record_header_t,
    callback: rocprofiler_buffer_tracing_operation_args_cb_t,
    data: *mut c_void,
) -> Status {
    let Some(callback) = callback.filter(|_| has_arguments(header.kind)) else {
        return ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED;
    };
    // SAFETY: its kind has this struct. As in the SDK, the addresses will be those of a copy.
    let WithArguments(call, words) = &unsafe { header.payload.cast::<WithArguments>().read() };
    let function = Operation { kind: call.kind, number: call.operation }.name().unwrap_or_default();
    for (position, ((type_name, name), word)) in (0..).zip(parameters(function).iter().zip(words)) {
        // It lives only through the callback.
        let value = print(type_name, *word);
        let (address, texts) =
            (std::ptr::from_ref(word).cast(), [*type_name, *name, &value].map(CStr::as_ptr));
        // SAFETY: the tool's own callback and data.
        if unsafe {
            callback(call.kind, call.operation, position, address, 0, texts[0], texts[1], texts[2], data)
        } != 0
        {
            break;
        }
    }
    ROCPROFILER_STATUS_SUCCESS
}
