//! The SDK's tracing and dispatch callbacks: its structs in, calls of the [`Recorder`] out.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::num::NonZeroU32;

use att_capture::filter::RangeStack;
use att_capture::journal::{CodeObject, Kernel, Shape};
use att_sys::sdk::*;

use crate::code_objects::Image;
use crate::host::shielded;
use crate::recorder::Recorder;
use crate::shader;

// Neither has a destructor, so both work in exit handlers.
thread_local! {
    /// The thread's latest dispatch id, and its trace if it has one.
    static LATEST: Cell<(u64, Option<NonZeroU32>)> = const { Cell::new((0, None)) };
    static RANGES: Cell<RangeStack> = const { Cell::new(RangeStack::EMPTY) };
}

/// Records a launch once, though two services report it.
fn launch(dispatch_id: u64, shape: Shape) -> Option<NonZeroU32> {
    if LATEST.get().0 != dispatch_id {
        LATEST.set((dispatch_id, None));
        LATEST.set((dispatch_id, Recorder::current_or_forked()?.launch(dispatch_id, shape, RANGES.get())));
    }
    LATEST.get().1
}

/// Tells the dispatch service whether to trace.
pub(crate) unsafe extern "C" fn on_dispatch(
    agent: rocprofiler_agent_id_t,
    queue: rocprofiler_queue_id_t,
    _: rocprofiler_async_correlation_id_t,
    kernel_id: u64,
    dispatch_id: u64,
    _: *mut c_void,
    user_data: *mut rocprofiler_user_data_t,
) -> rocprofiler_thread_trace_control_flags_t {
    let shape = Shape { kernel_id, agent: agent.handle, queue: queue.handle, ..Shape::default() };
    let Some(trace) = shielded(|| launch(dispatch_id, shape)).flatten() else {
        return ROCPROFILER_THREAD_TRACE_CONTROL_NONE;
    };
    // SAFETY: the SDK passes a slot for this dispatch.
    unsafe { user_data.write(shader::cookie(Some(trace))) };
    ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP
}

/// Takes the records of all callback tracing.
pub(crate) unsafe extern "C" fn on_record(
    record: rocprofiler_callback_tracing_record_t,
    _: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    // SAFETY: the kind says what the payload is, and it is valid during the call.
    shielded(|| unsafe {
        match record.kind {
            ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH => on_kernel(&record, payload(&record)?),
            ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT => on_code_object(&record),
            ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API => on_control(&record),
            ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API => on_range(&record),
            _ => None,
        }
    });
}

/// # Safety
/// The payload is null or a `T`.
unsafe fn payload<T>(record: &rocprofiler_callback_tracing_record_t) -> Option<&T> {
    // SAFETY: the caller's promise.
    unsafe { record.payload.cast::<T>().as_ref() }
}

fn on_kernel(
    record: &rocprofiler_callback_tracing_record_t,
    data: &rocprofiler_callback_tracing_kernel_dispatch_data_t,
) -> Option<()> {
    let info = &data.dispatch_info;
    let sizes = |size: rocprofiler_dim3_t| [size.x, size.y, size.z];
    match (record.operation, record.phase) {
        (ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, ROCPROFILER_CALLBACK_PHASE_ENTER) => {
            let shape = Shape {
                kernel_id: info.kernel_id,
                agent: info.agent_id.handle,
                queue: info.queue_id.handle,
                thread: record.thread_id,
                grid: sizes(info.grid_size),
                workgroup: sizes(info.workgroup_size),
                lds_bytes: info.group_segment_size,
                scratch_bytes: info.private_segment_size,
            };
            if let Some(queue) = Recorder::current_or_forked()?.watched_queue(shape.queue) {
                queue.enqueue(record.correlation_id.internal);
            }
            launch(info.dispatch_id, shape);
        }
        (ROCPROFILER_KERNEL_DISPATCH_COMPLETE, _) => {
            let recorder = Recorder::current()?;
            recorder.complete(info.dispatch_id, data.start_timestamp, data.end_timestamp);
            recorder.watched_queue(info.queue_id.handle)?.complete();
        }
        _ => {}
    }
    Some(())
}

/// Unloading needs nothing: the copy on disk stays, and ids are never used again.
///
/// # Safety
/// The record is a code-object record in progress.
unsafe fn on_code_object(record: &rocprofiler_callback_tracing_record_t) -> Option<()> {
    // SAFETY: the operation says what the payload is.
    unsafe {
        match (record.operation, record.phase) {
            (ROCPROFILER_CODE_OBJECT_LOAD, ROCPROFILER_CALLBACK_PHASE_LOAD) => on_load(payload(record)?),
            (ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, ROCPROFILER_CALLBACK_PHASE_LOAD) => {
                on_symbol(payload(record)?)
            }
            _ => None,
        }
    }
}

/// # Safety
/// The payload's pointers are valid.
unsafe fn on_load(data: &rocprofiler_callback_tracing_code_object_load_data_t) -> Option<()> {
    let object = CodeObject {
        id: data.code_object_id,
        agent: data.agent_id.handle,
        file: None,
        // SAFETY: the caller's promise.
        uri: unsafe { att_sys::text(data.uri) }.unwrap_or_default(),
        load_base: data.load_base,
        load_delta: data.load_delta as u64,
        load_size: data.load_size,
    };
    let image = match data.storage_type {
        ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY if data.memory_base != 0 => {
            // SAFETY: the caller's promise. Only `write` reads the bytes, so that it is an error and
            // no fault if, before an attach, their owner has unmapped them.
            Image::Memory(unsafe {
                std::slice::from_raw_parts(data.memory_base as *const u8, data.memory_size as usize)
            })
        }
        ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE => Image::File(Some(data.memory_base as i32)),
        _ => Image::File(None),
    };
    Recorder::current_or_forked().map(|recorder| recorder.add_code_object(object, image))
}

/// # Safety
/// The payload's pointers are valid.
unsafe fn on_symbol(
    data: &rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t,
) -> Option<()> {
    let kernel = Kernel {
        id: data.kernel_id,
        code_object_id: data.code_object_id,
        // SAFETY: the caller's promise.
        symbol: unsafe { att_sys::text(data.kernel_name) }.unwrap_or_default(),
        address: data.kernel_address,
        sgprs: data.sgpr_count,
        arch_vgprs: data.arch_vgpr_count,
        accum_vgprs: data.accum_vgpr_count,
        lds_bytes: data.group_segment_size,
        scratch_bytes: data.private_segment_size,
        kernarg_bytes: data.kernarg_segment_size,
        ..Kernel::default()
    };
    Recorder::current_or_forked()?.add_kernel(kernel).map(drop)
}

#[allow(non_upper_case_globals, reason = "the SDK's names")]
fn on_control(record: &rocprofiler_callback_tracing_record_t) -> Option<()> {
    match (record.operation, record.phase) {
        (ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause, ROCPROFILER_CALLBACK_PHASE_ENTER) => {
            Recorder::current_or_forked()?.pause();
        }
        (ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume, ROCPROFILER_CALLBACK_PHASE_EXIT) => {
            Recorder::current_or_forked()?.gate.resume();
        }
        _ => {}
    }
    Some(())
}

/// # Safety
/// The record is a ROCTx record in progress.
#[allow(non_upper_case_globals, reason = "the SDK's names")]
unsafe fn on_range(record: &rocprofiler_callback_tracing_record_t) -> Option<()> {
    // A started range has its id only on the way out.
    (record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT).then_some(())?;
    // SAFETY: the caller's promise.
    let data: &rocprofiler_callback_tracing_marker_api_data_t = unsafe { payload(record) }?;
    let (gate, first) = (&Recorder::current_or_forked()?.gate, data.args[0]);
    // SAFETY: only asked of the operations whose first argument is a message or null.
    let chosen =
        || first != 0 && gate.chooses_range(unsafe { CStr::from_ptr(first as *const c_char) }.to_bytes());
    match record.operation {
        ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA => RANGES.set(RANGES.get().pushed(chosen())),
        ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop => RANGES.set(RANGES.get().popped()),
        ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStartA if chosen() => {
            gate.set_process_range(data.retval, true)
        }
        ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop => gate.set_process_range(first, false),
        _ => {}
    }
    Some(())
}
