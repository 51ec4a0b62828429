//! The kinds of buffered record, under SDK 1.3.2's numbers, and the operations that this runtime has of each.

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

use att_sys::sdk::*;

use crate::capture::c_string;
use crate::contexts::status_of;
use crate::recorded;

pub type Kind = rocprofiler_buffer_tracing_kind_t;

/// Each kind's name and its operations', by number.
const KINDS: [(&CStr, &[&CStr]); 33] = [
    (c"NONE", &[]),
    (c"HSA_CORE_API", &[c"hsa_signal_store_screlease", c"hsa_signal_wait_scacquire"]),
    (
        c"HSA_AMD_EXT_API",
        &[c"hsa_amd_memory_pool_allocate", c"hsa_amd_memory_pool_free", c"hsa_amd_memory_async_copy"],
    ),
    (c"HSA_IMAGE_EXT_API", &[c"hsa_ext_image_get_capability"]),
    (c"HSA_FINALIZE_EXT_API", &[c"hsa_ext_program_create"]),
    (c"HIP_RUNTIME_API", HIP_RUNTIME),
    (c"HIP_COMPILER_API", HIP_COMPILER),
    (c"MARKER_CORE_API", &[]),
    (c"MARKER_CONTROL_API", &[]),
    (c"MARKER_NAME_API", &[]),
    (
        c"MEMORY_COPY",
        &[
            c"MEMORY_COPY_NONE",
            c"MEMORY_COPY_HOST_TO_HOST",
            c"MEMORY_COPY_HOST_TO_DEVICE",
            c"MEMORY_COPY_DEVICE_TO_HOST",
            c"MEMORY_COPY_DEVICE_TO_DEVICE",
        ],
    ),
    (c"KERNEL_DISPATCH", &[]),
    (
        c"SCRATCH_MEMORY",
        &[
            c"SCRATCH_MEMORY_NONE",
            c"SCRATCH_MEMORY_ALLOC",
            c"SCRATCH_MEMORY_FREE",
            c"SCRATCH_MEMORY_ASYNC_RECLAIM",
        ],
    ),
    (c"CORRELATION_ID_RETIREMENT", &[]),
    (c"RCCL_API", &[c"ncclAllGather", c"ncclAllReduce"]),
    (c"OMPT", &[c"omp_thread_begin", c"omp_task_create"]),
    (
        c"MEMORY_ALLOCATION",
        &[
            c"MEMORY_ALLOCATION_NONE",
            c"MEMORY_ALLOCATION_ALLOCATE",
            c"MEMORY_ALLOCATION_VMEM_ALLOCATE",
            c"MEMORY_ALLOCATION_FREE",
            c"MEMORY_ALLOCATION_VMEM_FREE",
        ],
    ),
    (c"RUNTIME_INITIALIZATION", &[]),
    (c"ROCDECODE_API", &[]),
    (c"ROCJPEG_API", &[c"rocJpegStreamCreate"]),
    (c"HIP_STREAM", &[]),
    (c"HIP_RUNTIME_API_EXT", HIP_RUNTIME),
    (c"HIP_COMPILER_API_EXT", HIP_COMPILER),
    (c"ROCDECODE_API_EXT", &[c"rocDecCreateVideoParser"]),
    (c"KFD_EVENT_PAGE_MIGRATE", &[]),
    (c"KFD_EVENT_PAGE_FAULT", &[]),
    (c"KFD_EVENT_QUEUE", &[]),
    (c"KFD_EVENT_UNMAP_FROM_GPU", &[c"ROCPROFILER_KFD_EVENT_UNMAP_FROM_GPU_MMU_NOTIFY"]),
    (c"KFD_EVENT_DROPPED_EVENTS", &[c"ROCPROFILER_KFD_EVENT_DROPPED_EVENTS"]),
    (c"KFD_PAGE_MIGRATE", &[c"ROCPROFILER_KFD_PAGE_MIGRATE_PREFETCH"]),
    (c"KFD_PAGE_FAULT", &[c"ROCPROFILER_KFD_PAGE_FAULT_READ_FAULT_MIGRATED"]),
    (c"KFD_QUEUE", &[c"ROCPROFILER_KFD_QUEUE_EVICT_SVM"]),
    (c"MARKER_CORE_RANGE_API", &[]),
];

const HIP_RUNTIME: &[&CStr] = &[
    c"hipDeviceSynchronize",
    c"hipFree",
    c"hipGraphLaunch",
    c"hipLaunchKernel",
    c"hipMalloc",
    c"hipMemcpyAsync",
    c"hipModuleGetFunction",
];
const HIP_COMPILER: &[&CStr] = &[c"__hipPopCallConfiguration", c"__hipPushCallConfiguration"];

/// Each kind's operations, and after them those of a recorded run.
static OPERATIONS: LazyLock<Vec<Vec<&CStr>>> = LazyLock::new(|| {
    let mut all: Vec<_> = KINDS.iter().map(|(_, operations)| operations.to_vec()).collect();
    for (kind, name) in recorded::run().iter().flat_map(|run| &run.operations) {
        if let Some(position) = position_of(kind) {
            all[position].push(Box::leak(c_string(name).into_boxed_c_str()));
        }
    }
    all
});

fn position_of(kind: &str) -> Option<usize> {
    KINDS.iter().position(|(own, _)| own.to_bytes() == kind.as_bytes())
}

/// A kind, and one of its operations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Operation {
    pub kind: Kind,
    pub number: i32,
}

impl Operation {
    pub fn find(kind: &str, name: &str) -> Option<Self> {
        let position = position_of(kind)?;
        let number = OPERATIONS[position].iter().position(|own| own.to_bytes() == name.as_bytes())?;
        Some(Self { kind: position as Kind, number: number as i32 })
    }

    pub fn name(self) -> Option<&'static CStr> {
        operations(self.kind).ok()?.get(usize::try_from(self.number).ok()?).copied()
    }
}

pub fn name(kind: Kind) -> Option<&'static CStr> {
    KINDS.get(kind as usize).map(|&(name, _)| name)
}

fn operations(kind: Kind) -> Result<&'static [&'static CStr], Status> {
    OPERATIONS.get(kind as usize).map(Vec::as_slice).ok_or(ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND)
}

/// # Safety
/// Each pointer is null or writable.
unsafe fn answer(found: Result<&CStr, Status>, name: *mut *const c_char, length: *mut u64) -> Status {
    // SAFETY: the caller's promise.
    let (name, length) = unsafe { (name.as_mut(), length.as_mut()) };
    name.into_iter().for_each(|name| *name = found.map_or(std::ptr::null(), CStr::as_ptr));
    length.into_iter().for_each(|length| *length = found.map_or(0, CStr::count_bytes) as u64);
    status_of(found.map(drop))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_query_buffer_tracing_kind_name(
    kind: Kind,
    text: *mut *const c_char,
    length: *mut u64,
) -> Status {
    // SAFETY: the SDK's contract.
    unsafe { answer(name(kind).ok_or(ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND), text, length) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_query_buffer_tracing_kind_operation_name(
    kind: Kind,
    number: i32,
    text: *mut *const c_char,
    length: *mut u64,
) -> Status {
    let found = Operation { kind, number }.name().ok_or(ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND);
    // SAFETY: the SDK's contract.
    unsafe { answer(operations(kind).and(found), text, length) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_iterate_buffer_tracing_kind_operations(
    kind: Kind,
    callback: rocprofiler_buffer_tracing_kind_operation_cb_t,
    data: *mut c_void,
) -> Status {
    let Some(callback) = callback else { return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT };
    // SAFETY: the tool's own callback and data. Any answer but 0 ends the list.
    let offer = |count| _ = (0..count as i32).all(|number| unsafe { callback(kind, number, data) } == 0);
    status_of(operations(kind).map(|all| offer(all.len())))
}
