//! The runtime's copies, allocations and scratch memory.

use att_capture::records::Encoder;
use att_model::known;
use att_model::service::{Allocation, MemoryCopy, ScratchUse, ServiceRecord};
use att_sys::sdk::*;

use super::buffered::Buffered;
use super::streams::stream_of;

/// # Safety
/// The record is that of a copy.
pub(super) unsafe fn copy(record: Buffered<'_>, encoder: &mut Encoder) {
    // SAFETY: the caller's promise.
    let raw: rocprofiler_buffer_tracing_memory_copy_record_t = unsafe { record.read() };
    let (recorder, ends) = (record.recorder, [raw.src_agent_id.handle, raw.dst_agent_id.handle]);
    let is_chosen_gpu = |&end: &u64| recorder.tool.setup.gpu(end).is_some() && !recorder.leaves_out_gpu(end);
    if ends.iter().any(|&end| recorder.leaves_out_gpu(end)) && !ends.iter().any(is_chosen_gpu) {
        return;
    }
    encoder.push(&ServiceRecord::Copy(MemoryCopy {
        direction: record.kind.operation(raw.operation),
        source: known(raw.src_agent_id.handle),
        destination: known(raw.dst_agent_id.handle),
        bytes: known(raw.bytes),
        source_address: known(raw.src_address),
        destination_address: known(raw.dst_address),
        thread: known(raw.thread_id),
        correlation: known(raw.correlation_id.internal),
        stream: stream_of(raw.correlation_id.external),
        start_ns: raw.start_timestamp,
        end_ns: raw.end_timestamp,
    }));
}

/// # Safety
/// The record is that of an allocation or a free.
pub(super) unsafe fn allocation(record: Buffered<'_>, encoder: &mut Encoder) {
    // SAFETY: the caller's promise.
    let raw: rocprofiler_buffer_tracing_memory_allocation_record_t = unsafe { record.read() };
    if record.recorder.leaves_out_gpu(raw.agent_id.handle) {
        return;
    }
    encoder.push(&ServiceRecord::Allocation(Allocation {
        operation: record.kind.operation(raw.operation),
        // The handle that stands for no agent is 0 in some releases, and all ones in others.
        agent: known(raw.agent_id.handle).filter(|&handle| handle != u64::MAX),
        address: raw.address,
        bytes: raw.allocation_size,
        thread: known(raw.thread_id),
        correlation: known(raw.correlation_id.internal),
        stream: stream_of(raw.correlation_id.external),
        start_ns: raw.start_timestamp,
        end_ns: raw.end_timestamp,
    }));
}

/// # Safety
/// The record is that of scratch memory.
pub(super) unsafe fn scratch(record: Buffered<'_>, encoder: &mut Encoder) {
    // SAFETY: the caller's promise.
    let raw: rocprofiler_buffer_tracing_scratch_memory_record_t = unsafe { record.read() };
    if record.recorder.leaves_out_gpu(raw.agent_id.handle) {
        return;
    }
    encoder.push(&ServiceRecord::Scratch(ScratchUse {
        operation: record.kind.operation(raw.operation),
        agent: raw.agent_id.handle,
        queue: raw.queue_id.handle,
        flags: raw.flags,
        bytes: (raw.size >= size_of_val(&raw) as u64).then_some(raw.allocation_size),
        thread: known(raw.thread_id),
        correlation: known(raw.correlation_id.internal),
        start_ns: raw.start_timestamp,
        end_ns: raw.end_timestamp,
    }));
}
