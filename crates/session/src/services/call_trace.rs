//! Calls of HIP, HSA, RCCL, rocDecode and rocJPEG, and OpenMP's events.

use att_model::known;
use att_model::service::{Call, ServiceRecord};
use att_sys::sdk::*;

use super::arguments::CallRecord;
use super::buffered::Buffered;
use crate::records::Batch;

/// The records of all calls start alike.
type RawCall = rocprofiler_buffer_tracing_hsa_api_record_t;

/// # Safety
/// The record is that of a call.
pub(super) unsafe fn plain(record: &Buffered<'_>, batch: &mut Batch<'_>) {
    // SAFETY: the caller's promise.
    batch.push(&ServiceRecord::Call(call_of(record, &unsafe { record.read() })));
}

/// # Safety
/// The record is that of a call, of a kind whose arguments the SDK can print.
pub(super) unsafe fn with_arguments(record: &Buffered<'_>, batch: &mut Batch<'_>) {
    // SAFETY: the caller's promise.
    let (raw, copy) = unsafe {
        (record.read::<RawCall>(), CallRecord::copy(&record.recorder.tool.setup.sdk, record.header))
    };
    let mut text = String::with_capacity(256);
    let arguments = match record.kind.parameters(raw.operation) {
        Some(known) => {
            let parameters = known.get_or_init(|| copy.parameters());
            copy.arguments(parameters, &mut text)
        }
        None => Vec::new(),
    };
    batch.push(&ServiceRecord::Call(Call { arguments, ..call_of(record, &raw) }));
}

fn call_of<'a>(record: &Buffered<'a>, raw: &RawCall) -> Call<'a> {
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
