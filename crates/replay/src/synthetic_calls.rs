//! What a HIP program would do around its launches. A thread trace holds none of it, so it is made up.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use att_replay_plan::{MemoryWork, Owner};
use att_sys::sdk::*;

use crate::agents::MACHINE;
use crate::buffered::{Takers, record};
use crate::calls::{self, on_stream};
use crate::kinds::Operation;
use crate::state::state;
use crate::{correlation, memory, recorded, status};

const HIP: &str = "HIP_RUNTIME_API_EXT";
const BYTES: u64 = 1 << 20;
const HOST_ADDRESS: u64 = 0x5500_0000_0000;
const DEVICE_ADDRESS: u64 = 0x7F00_0000_0000;
/// The modelled time of a copy or a driver's event.
const DURATION_NS: u64 = 20_000;

/// Whether any context could hear of a call. Contexts are fixed by the time that the SDK intercepts.
fn is_watched() -> bool {
    static WATCHED: LazyLock<bool> = LazyLock::new(|| {
        let by_callback =
            [ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, ROCPROFILER_CALLBACK_TRACING_HIP_STREAM];
        state().contexts.all.iter().any(|context| {
            !context.buffered.is_empty() || context.services.iter().any(|it| by_callback.contains(&it.kind))
        })
    });
    let is_intercepting = state().registry.intercepting;
    // Nothing made up may mix with a recorded run.
    is_intercepting && *WATCHED && recorded::run().is_none()
}

fn operation(kind: &str, name: &str) -> Operation {
    Operation::find(kind, name).expect("the table of kinds lists what is made up here")
}

fn call(kind: &str, function: &str, arguments: &[u64], body: impl FnOnce()) {
    calls::call(operation(kind, function), arguments, body);
}

/// Each GPU has one stream.
fn stream_of(gpu: usize) -> u64 {
    1 + gpu as u64
}

pub fn launch(kernel: usize, gpu: usize, enqueue: impl FnOnce()) {
    if !is_watched() {
        return enqueue();
    }
    prepare_once(gpu);
    call("HIP_COMPILER_API_EXT", "__hipPushCallConfiguration", &[], || ());
    call("HIP_COMPILER_API_EXT", "__hipPopCallConfiguration", &[], || ());
    call(HIP, "hipLaunchKernel", &[HOST_ADDRESS + kernel as u64, stream_of(gpu)], || submit(gpu, enqueue));
}

pub fn launch_graph(gpu: usize, enqueue: impl FnOnce()) {
    if !is_watched() {
        return enqueue();
    }
    prepare_once(gpu);
    call(HIP, "hipGraphLaunch", &[stream_of(gpu)], || submit(gpu, enqueue));
}

fn submit(gpu: usize, enqueue: impl FnOnce()) {
    on_stream(stream_of(gpu), || {
        enqueue();
        call("HSA_CORE_API", "hsa_signal_store_screlease", &[], || ());
    });
}

pub fn synchronize(wait: impl FnOnce()) {
    if !is_watched() {
        return wait();
    }
    call(HIP, "hipDeviceSynchronize", &[], || call("HSA_CORE_API", "hsa_signal_wait_scacquire", &[], wait));
}

/// Before a GPU's first launch: one record of each other kind.
fn prepare_once(gpu: usize) {
    static PREPARED: AtomicU64 = AtomicU64::new(0);
    if PREPARED.fetch_or(1 << gpu, Relaxed) >> gpu & 1 == 1 {
        return;
    }
    let position = MACHINE.hip_gpus.iter().position(|&visible| visible == gpu);
    let (owner, stream) = (position.map_or(Owner::Nobody, Owner::Gpu), stream_of(gpu));
    let in_hsa =
        |function, kind, name, work| call("HSA_AMD_EXT_API", function, &[], || memory_work(kind, name, work));
    call(HIP, "hipModuleGetFunction", &[0, HOST_ADDRESS], || ());
    call(HIP, "hipMalloc", &[BYTES], || {
        let work = MemoryWork::Allocation { owner, address: DEVICE_ADDRESS, bytes: BYTES };
        in_hsa("hsa_amd_memory_pool_allocate", "MEMORY_ALLOCATION", "MEMORY_ALLOCATION_ALLOCATE", work);
    });
    call(HIP, "hipMemcpyAsync", &[DEVICE_ADDRESS, HOST_ADDRESS, BYTES, stream], || {
        let work = MemoryWork::Copy {
            source: (Owner::Cpu, HOST_ADDRESS),
            destination: (owner, DEVICE_ADDRESS),
            bytes: BYTES,
        };
        on_stream(stream, || {
            in_hsa("hsa_amd_memory_async_copy", "MEMORY_COPY", "MEMORY_COPY_HOST_TO_DEVICE", work)
        });
    });
    call(HIP, "hipFree", &[DEVICE_ADDRESS], || {
        let work = MemoryWork::Allocation { owner: Owner::Nobody, address: DEVICE_ADDRESS, bytes: 0 };
        in_hsa("hsa_amd_memory_pool_free", "MEMORY_ALLOCATION", "MEMORY_ALLOCATION_FREE", work);
    });
    let scratch = MemoryWork::Scratch { owner, queue: 1 + gpu as u64, flags: 0, bytes: Some(BYTES) };
    memory_work("SCRATCH_MEMORY", "SCRATCH_MEMORY_ALLOC", scratch);
    for (kind, function) in [
        ("HSA_IMAGE_EXT_API", "hsa_ext_image_get_capability"),
        ("HSA_FINALIZE_EXT_API", "hsa_ext_program_create"),
        ("RCCL_API", "ncclAllReduce"),
        ("OMPT", "omp_thread_begin"),
        ("OMPT", "omp_task_create"),
        ("ROCDECODE_API_EXT", "rocDecCreateVideoParser"),
        ("ROCJPEG_API", "rocJpegStreamCreate"),
    ] {
        call(kind, function, &[], || ());
    }
    driver_events(MACHINE.handle(gpu));
}

fn memory_work(kind: &str, name: &str, work: MemoryWork) {
    let operation = operation(kind, name);
    let (takers, start_ns) = (Takers::of(operation), status::now());
    // Only a copy goes on after its call.
    let end_ns = if matches!(work, MemoryWork::Copy { .. }) { start_ns + DURATION_NS } else { status::now() };
    memory::report(&takers, operation, correlation::caused_event(takers.are_any()), (start_ns, end_ns), work);
}

fn driver_events(agent_id: rocprofiler_agent_id_t) {
    let (pid, end_timestamp) = (std::process::id(), status::now());
    let start_timestamp = end_timestamp - DURATION_NS;
    let (start_address, end_address) = (DEVICE_ADDRESS, DEVICE_ADDRESS + BYTES);

    let migration = operation("KFD_PAGE_MIGRATE", "ROCPROFILER_KFD_PAGE_MIGRATE_PREFETCH");
    Takers::of(migration).give(|_| {
        record!(
            migration,
            rocprofiler_buffer_tracing_kfd_page_migrate_record_t {
                start_timestamp,
                end_timestamp,
                pid,
                start_address,
                end_address,
                src_agent: MACHINE.cpu(),
                dst_agent: agent_id,
                prefetch_agent: agent_id,
                ..Default::default()
            }
        )
    });
    let fault = operation("KFD_PAGE_FAULT", "ROCPROFILER_KFD_PAGE_FAULT_READ_FAULT_MIGRATED");
    Takers::of(fault).give(|_| {
        record!(
            fault,
            rocprofiler_buffer_tracing_kfd_page_fault_record_t {
                start_timestamp,
                end_timestamp,
                pid,
                agent_id,
                address: start_address
            }
        )
    });
    let unmapping = operation("KFD_EVENT_UNMAP_FROM_GPU", "ROCPROFILER_KFD_EVENT_UNMAP_FROM_GPU_MMU_NOTIFY");
    Takers::of(unmapping).give(|_| {
        record!(
            unmapping,
            rocprofiler_buffer_tracing_kfd_event_unmap_from_gpu_record_t {
                timestamp: end_timestamp,
                pid,
                agent_id,
                start_address,
                end_address
            }
        )
    });
    let eviction = operation("KFD_QUEUE", "ROCPROFILER_KFD_QUEUE_EVICT_SVM");
    Takers::of(eviction).give(|_| {
        record!(
            eviction,
            rocprofiler_buffer_tracing_kfd_queue_record_t { start_timestamp, end_timestamp, pid, agent_id }
        )
    });
    let loss = operation("KFD_EVENT_DROPPED_EVENTS", "ROCPROFILER_KFD_EVENT_DROPPED_EVENTS");
    Takers::of(loss).give(|_| {
        record!(
            loss,
            rocprofiler_buffer_tracing_kfd_event_dropped_events_record_t {
                timestamp: end_timestamp,
                pid,
                count: 1
            }
        )
    });
}
