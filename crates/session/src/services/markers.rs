//! ROCTx: pause and resume, and the ranges that choose launches.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};

use att_capture::filter::RangeStack;
use att_capture::options::Options;
use att_model::Result;
use att_sys::sdk::*;

use super::payload::payload;
use crate::host::shielded;
use crate::recorder::Recorder;
use crate::setup::Setup;

// It has no destructor, so it works in exit handlers.
thread_local!(static RANGES: Cell<RangeStack> = const { Cell::new(RangeStack::EMPTY) });

pub(super) fn configure(setup: &Setup, context: rocprofiler_context_id_t, options: &Options) -> Result<()> {
    setup.trace_calls(context, ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API, &[], on_record)?;
    if options.roctx_range.is_some() {
        setup.trace_calls(context, ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, &[], on_record)?;
    }
    Ok(())
}

/// The ranges that this thread is in.
pub(super) fn open_ranges() -> RangeStack {
    RANGES.get()
}

unsafe extern "C" fn on_record(
    record: rocprofiler_callback_tracing_record_t,
    _: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    shielded(|| match record.kind {
        ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API => on_control(&record),
        // SAFETY: the other kind that this was configured for is that of ranges.
        _ => unsafe { on_range(&record) },
    });
}

#[allow(non_upper_case_globals, reason = "the SDK's names")]
fn on_control(record: &rocprofiler_callback_tracing_record_t) -> Option<()> {
    match (record.operation, record.phase) {
        (ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause, ROCPROFILER_CALLBACK_PHASE_ENTER) => {
            Recorder::current_or_forked()?.pause();
        }
        (ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume, ROCPROFILER_CALLBACK_PHASE_EXIT) => {
            Recorder::current_or_forked()?.resume();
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
