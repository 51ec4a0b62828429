//! The records of copies, allocations and scratch memory.

use att_replay_plan::{MemoryWork, Owner};
use att_sys::sdk::*;

use crate::agents::MACHINE;
use crate::buffered::{Takers, record};
use crate::capture::plan;
use crate::correlation;
use crate::kinds::Operation;
use crate::state::contexts::Event;

fn handle(owner: Owner) -> rocprofiler_agent_id_t {
    match owner {
        Owner::Nobody => Default::default(),
        Owner::Cpu => MACHINE.cpu(),
        Owner::Gpu(position) => MACHINE.handle(MACHINE.hip_gpu(position)),
    }
}

/// Call it on the thread that causes the work, where the tools are asked for their words.
pub fn report(takers: &Takers, operation: Operation, event: Event, times: (u64, u64), work: MemoryWork) {
    let (internal, thread_id, (start_timestamp, end_timestamp)) = (event.correlation, event.thread, times);
    let external = |context, kind| correlation::external_id(context, kind, operation.number, event);
    match work {
        MemoryWork::Copy { source, destination, bytes } => takers.give(|context| {
            let external = external(context, ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY);
            record!(
                operation,
                rocprofiler_buffer_tracing_memory_copy_record_t {
                    correlation_id: rocprofiler_async_correlation_id_t { internal, external },
                    thread_id,
                    start_timestamp,
                    end_timestamp,
                    bytes,
                    src_agent_id: handle(source.0),
                    src_address: source.1,
                    dst_agent_id: handle(destination.0),
                    dst_address: destination.1,
                }
            )
        }),
        MemoryWork::Allocation { owner, address, bytes } => takers.give(|context| {
            let external = external(context, ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_ALLOCATION);
            record!(
                operation,
                rocprofiler_buffer_tracing_memory_allocation_record_t {
                    correlation_id: rocprofiler_correlation_id_t { internal, external, ancestor: 0 },
                    thread_id,
                    start_timestamp,
                    end_timestamp,
                    address,
                    agent_id: handle(owner),
                    allocation_size: bytes,
                }
            )
        }),
        MemoryWork::Scratch { owner, queue, flags, bytes } => {
            let bytes = bytes.filter(|_| !plan().scenario.rocm_7_0);
            let mut record = record!(
                operation,
                rocprofiler_buffer_tracing_scratch_memory_record_t {
                    correlation_id: rocprofiler_correlation_id_t { internal, ..Default::default() },
                    thread_id,
                    start_timestamp,
                    end_timestamp,
                    flags,
                    agent_id: handle(owner),
                    queue_id: rocprofiler_queue_id_t { handle: queue },
                    allocation_size: bytes.unwrap_or(u64::MAX),
                }
            );
            // In ROCm 7.0 the record is a word shorter, and the next one lies in that place.
            record.size -= if bytes.is_none() { 8 } else { 0 };
            takers.give(|_| record);
        }
    }
}
