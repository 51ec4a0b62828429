//! Calls of HIP, HSA, RCCL, rocDecode and rocJPEG, and OpenMP's events.

use att_capture::records::{Called, Encoder, Function};
use att_model::known;
use att_sys::sdk::*;

use super::arguments::CallRecord;
use super::buffered::Buffered;
use super::kinds::function_id;

/// The records of all calls start alike.
type RawCall = rocprofiler_buffer_tracing_hsa_api_record_t;

/// The word of a HIP call's record that holds its result, a union of the types that functions return.
const HIP_RESULT: usize = 152 / 8;
/// In a record of another size, the result lies at an unknown place.
const HIP_WORDS: usize = 176 / 8;

/// # Safety
/// The record is that of a call.
pub(super) unsafe fn plain(record: Buffered<'_>, encoder: &mut Encoder) {
    // SAFETY: the caller's promise.
    let raw: RawCall = unsafe { record.read() };
    encoder.push_call(function_of(&record, &raw), &call_of(&raw), |_| {});
}

/// # Safety
/// The record is that of a call, of a kind whose arguments the SDK can print.
pub(super) unsafe fn with_arguments(record: Buffered<'_>, encoder: &mut Encoder) {
    // SAFETY: the caller's promise.
    unsafe { push_with_arguments(record, None, encoder) }
}

/// # Safety
/// The record is that of a HIP call with arguments.
pub(super) unsafe fn hip(record: Buffered<'_>, encoder: &mut Encoder) {
    let error = (record.words.len() == HIP_WORDS).then(|| record.words[HIP_RESULT] as u32);
    // SAFETY: the caller's promise.
    unsafe { push_with_arguments(record, error, encoder) }
}

/// # Safety
/// As for [`with_arguments`].
#[inline]
unsafe fn push_with_arguments(record: Buffered<'_>, hip_error: Option<u32>, encoder: &mut Encoder) {
    // SAFETY: the caller's promise.
    let raw: RawCall = unsafe { record.read() };
    let call = Called { hip_error, ..call_of(&raw) };
    let function = function_of(&record, &raw);
    let Some(known) = record.kind.parameters(raw.operation) else {
        return encoder.push_call(function, &call, |_| {});
    };
    // SAFETY: the caller's promise.
    let printable =
        unsafe { CallRecord::new(&record.recorder.tool.setup.sdk, record.kind.number, record.words) };
    let parameters = known.get_or_init(|| printable.parameters());
    let function = Function { parameters: &parameters.types_and_names, ..function };
    encoder.push_call(function, &call, |values| printable.print_values(parameters, values));
}

fn function_of<'a>(record: &Buffered<'a>, raw: &RawCall) -> Function<'a> {
    // Operations that the SDK does not list share one id.
    let number = record.kind.parameters(raw.operation).map_or(0, |_| raw.operation as u32 + 1);
    Function {
        id: function_id(record.position + 1, number),
        domain: record.kind.name,
        name: record.kind.operation(raw.operation),
        parameters: &[],
    }
}

fn call_of(raw: &RawCall) -> Called<'static> {
    Called {
        message: None,
        thread: raw.thread_id,
        correlation: raw.correlation_id.internal,
        parent: known(raw.correlation_id.ancestor),
        start_ns: raw.start_timestamp,
        end_ns: raw.end_timestamp,
        hip_error: None,
    }
}
