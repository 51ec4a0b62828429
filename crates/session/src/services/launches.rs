//! Every kernel launch, and its completion.

use std::cell::Cell;
use std::ffi::c_void;
use std::ops::Range;

use att_capture::options::{Options, Traced};
use att_model::{Launch, Result, Shape, known};
use att_sys::sdk::*;

use super::kernel_trace;
use super::markers::open_ranges;
use super::payload::payload;
use crate::host::shielded;
use crate::launches::Counted;
use crate::recorder::Recorder;
use crate::setup::Setup;

/// The SDKs that get a HIP graph's launches as one batch, but give each a correlation id of its own.
const SPLIT_GRAPH_IDS: Range<[u32; 3]> = [1, 1, 0]..[1, 3, 0];

// It has no destructor, so it works in exit handlers.
thread_local! {
    /// The thread's latest dispatch id, and what became of that launch.
    static LATEST: Cell<(u64, Option<Counted>)> = const { Cell::new((0, None)) };
    /// The thread's id, as the SDK gave it with that launch.
    static THREAD: Cell<Option<u64>> = const { Cell::new(None) };
}

pub(super) fn configure(setup: &Setup, context: rocprofiler_context_id_t, options: &Options) -> Result<()> {
    let on_launch = if options.traces(Traced::Kernels) { on_record_to_keep } else { on_record };
    setup.trace_calls(context, ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, &[], on_launch)?;
    if !options.uses_device_service() {
        return Ok(());
    }
    // Launches take the id of the traced call or range around them, by which a window knows their batch.
    let trace_hip =
        |calls| setup.trace_calls(context, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, calls, on_record);
    if options.follows_ranges() {
        // All the launches of a range would pass for one batch.
        trace_hip(&[])?;
    } else if SPLIT_GRAPH_IDS.contains(&setup.sdk.version()) {
        trace_hip(&[
            ROCPROFILER_HIP_RUNTIME_API_ID_hipGraphLaunch,
            ROCPROFILER_HIP_RUNTIME_API_ID_hipGraphLaunch_spt,
        ])?;
    }
    Ok(())
}

/// Records a launch once, though two services report it.
#[inline]
pub(super) fn launch(dispatch_id: u64, shape: impl FnOnce() -> Shape) -> Option<Counted> {
    if LATEST.get().0 != dispatch_id {
        let shape = shape();
        LATEST.set((dispatch_id, None));
        THREAD.set(shape.thread);
        LATEST.set((dispatch_id, Recorder::current_or_forked()?.launch(dispatch_id, shape, open_ranges())));
    }
    LATEST.get().1
}

/// This thread's id, without a system call if it has met that launch already.
pub(super) fn launching_thread(dispatch_id: u64) -> u64 {
    THREAD.get().filter(|_| LATEST.get().0 == dispatch_id).unwrap_or_else(att_sys::thread_id)
}

unsafe extern "C" fn on_record(
    record: rocprofiler_callback_tracing_record_t,
    _: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    if record.kind == ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH {
        // SAFETY: the kind says what the payload is, and it is valid during the call.
        shielded(|| on_kernel(&record, unsafe { payload(&record) }?));
    }
}

/// As [`on_record`], for a capture that keeps a record of each launch.
unsafe extern "C" fn on_record_to_keep(
    record: rocprofiler_callback_tracing_record_t,
    scratch: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    shielded(|| {
        // SAFETY: the SDK calls this with dispatch records alone, and with a word for this launch.
        let (data, scratch) = unsafe {
            (payload::<rocprofiler_callback_tracing_kernel_dispatch_data_t>(&record)?, scratch.as_mut()?)
        };
        let info = &data.dispatch_info;
        // Whoever waits for the launches to complete then finds their records.
        if record.operation == ROCPROFILER_KERNEL_DISPATCH_COMPLETE {
            kernel_trace::on_complete(&record, data, shape_of(info, record.thread_id), *scratch);
        }
        on_kernel(&record, data);
        match (record.operation, record.phase) {
            (ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, ROCPROFILER_CALLBACK_PHASE_ENTER) => {
                let (dispatch_id, counted) = LATEST.get();
                let shape = shape_of(info, record.thread_id);
                kernel_trace::on_enqueue(
                    &Launch { dispatch_id, number: counted?.number, shape, ..Launch::default() },
                    scratch,
                )
            }
            _ => None,
        }
    });
}

pub(super) fn shape_of(info: &rocprofiler_kernel_dispatch_info_t, thread: u64) -> Shape {
    let sizes = |size: rocprofiler_dim3_t| known([size.x, size.y, size.z]);
    Shape {
        kernel_id: info.kernel_id,
        agent: info.agent_id.handle,
        queue: info.queue_id.handle,
        thread: known(thread),
        grid: sizes(info.grid_size),
        workgroup: sizes(info.workgroup_size),
        lds_bytes: Some(info.group_segment_size),
        scratch_bytes: Some(info.private_segment_size),
    }
}

fn on_kernel(
    record: &rocprofiler_callback_tracing_record_t,
    data: &rocprofiler_callback_tracing_kernel_dispatch_data_t,
) -> Option<()> {
    let info = &data.dispatch_info;
    match (record.operation, record.phase) {
        (ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, ROCPROFILER_CALLBACK_PHASE_ENTER) => {
            let shape = shape_of(info, record.thread_id);
            if let Some(queue) = Recorder::current_or_forked()?.watched_queue(shape.queue) {
                queue.enqueue(record.correlation_id.internal);
            }
            launch(info.dispatch_id, || shape);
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
