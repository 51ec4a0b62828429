//! Calls of HIP, HSA, RCCL, rocDecode and rocJPEG, and OpenMP's events.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;

use att_model::known;
use att_model::service::{Argument, Call, ServiceRecord};
use att_sys::sdk::*;

use super::buffered::Buffered;
use crate::records::Batch;

/// # Safety
/// The record is that of a call.
pub(super) unsafe fn plain(record: &Buffered<'_>, batch: &mut Batch<'_>) {
    // SAFETY: the caller's promise.
    batch.push(&ServiceRecord::Call(unsafe { call_of(record) }));
}

/// # Safety
/// The record is that of a call, of a kind whose arguments the SDK can print.
pub(super) unsafe fn with_arguments(record: &Buffered<'_>, batch: &mut Batch<'_>) {
    let mut printed = Printed { text: String::with_capacity(512), places: Vec::with_capacity(12) };
    if let Some(iterate) = record.recorder.tool.setup.sdk.iterate_buffer_tracing_record_args {
        // SAFETY: the caller's promise, and the callback runs before this returns.
        unsafe { iterate(record.header, Some(on_argument), (&raw mut printed).cast()) };
    }
    let Printed { text, places } = printed;
    let argument = |places: [Range<usize>; 3]| {
        let [type_name, name, value] = places.map(|place| &text[place]);
        Argument { type_name, name, value }
    };
    let arguments = places.into_iter().map(argument).collect();
    // SAFETY: the caller's promise.
    batch.push(&ServiceRecord::Call(Call { arguments, ..unsafe { call_of(record) } }));
}

unsafe fn call_of<'a>(record: &Buffered<'a>) -> Call<'a> {
    // SAFETY: the records of all calls start alike.
    let raw: rocprofiler_buffer_tracing_hsa_api_record_t = unsafe { record.read() };
    Call {
        domain: record.kind.name,
        function: record.kind.operation(raw.operation),
        thread: raw.thread_id,
        correlation: raw.correlation_id.internal,
        parent: known(raw.correlation_id.ancestor),
        start_ns: raw.start_timestamp,
        end_ns: raw.end_timestamp,
        ..Call::default()
    }
}

/// Copies of the SDK's texts, which last only for one callback.
struct Printed {
    text: String,
    /// Of each argument's type, name and value.
    places: Vec<[Range<usize>; 3]>,
}

#[allow(clippy::too_many_arguments, reason = "the SDK's signature")]
unsafe extern "C" fn on_argument(
    _: rocprofiler_buffer_tracing_kind_t,
    _operation: i32,
    _position: u32,
    _address: *const c_void,
    _indirection: i32,
    type_name: *const c_char,
    name: *const c_char,
    value: *const c_char,
    printed: *mut c_void,
) -> c_int {
    // SAFETY: it is the struct of `with_arguments`.
    let Printed { text, places } = unsafe { &mut *printed.cast::<Printed>() };
    places.push([type_name, name, value].map(|part| {
        let start = text.len();
        if !part.is_null() {
            // SAFETY: the SDK passes C strings.
            text.push_str(&unsafe { CStr::from_ptr(part) }.to_string_lossy());
        }
        start..text.len()
    }));
    0
}
