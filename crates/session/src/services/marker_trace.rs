//! `--marker-trace` and `--kernel-rename`: ROCTx ranges, marks, pauses and resumes.
//!
//! These come by callback, as the SDK's buffered records lack the text.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::sync::Arc;

use att_capture::options::{Options, Traced};
use att_capture::records::{Called, Function};
use att_model::{Result, known};
use att_sys::sdk::*;
use smallvec::SmallVec;

use super::kinds::function_id;
use super::payload::payload;
use crate::host::shielded;
use crate::recorder::Recorder;
use crate::setup::Setup;

/// The SDK's name for the kind of ranges and marks.
pub(super) const RANGES: &str = "MARKER_CORE_RANGE_API";
const CONTROL: &str = "MARKER_CONTROL_API";

const MARK: Function<'_> = function(0, RANGES, "roctxMarkA");
const PUSHED_RANGE: Function<'_> = function(1, RANGES, "roctxThreadRangeA");
const STARTED_RANGE: Function<'_> = function(2, RANGES, "roctxProcessRangeA");
const PAUSE: Function<'_> = function(3, CONTROL, "roctxProfilerPause");
const RESUME: Function<'_> = function(4, CONTROL, "roctxProfilerResume");

const fn function(number: u32, domain: &'static str, name: &'static str) -> Function<'static> {
    Function { id: function_id(0, number), domain, name, parameters: &[] }
}

// It has no destructor, so it works in exit handlers.
thread_local! {
    /// The name of the thread's innermost pushed range.
    static INNERMOST: Cell<ManuallyDrop<Option<Arc<str>>>> = const { Cell::new(ManuallyDrop::new(None)) };
}

/// A range or mark between its two callbacks.
struct Open {
    /// `None` if it is not recorded.
    start_ns: Option<u64>,
    /// A copy: by the range's end the application may have freed its own. Most need no allocation of their own.
    message: SmallVec<[u8; 64]>,
    /// If it names kernels, the name that they had before it.
    outer: Option<Option<Arc<str>>>,
}

pub(super) fn configure(setup: &mut Setup, options: &Options) -> Result<()> {
    let context = setup.create_context()?;
    let operations = [
        ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA,
        ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA,
        ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA,
    ];
    setup.trace_calls(context, ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API, &operations, on_range)?;
    if options.traces(Traced::Markers) {
        setup.trace_calls(context, ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API, &[], on_control)?;
    }
    setup.standing.push(context);
    Ok(())
}

/// The name that `--kernel-rename` gives a launch from this thread: that of its innermost range.
pub(super) fn launch_name(recorder: &Recorder) -> Option<Arc<str>> {
    if !renames(recorder) {
        return None;
    }
    let name = replace_innermost(None);
    replace_innermost(name.clone());
    name
}

fn renames(recorder: &Recorder) -> bool {
    recorder.options.kernel_rename || recorder.options.kokkos_trace
}

fn replace_innermost(name: Option<Arc<str>>) -> Option<Arc<str>> {
    ManuallyDrop::into_inner(INNERMOST.replace(ManuallyDrop::new(name)))
}

unsafe extern "C" fn on_range(
    record: rocprofiler_callback_tracing_record_t,
    scratch: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    shielded(|| {
        // SAFETY: the SDK passes a word that starts as 0 and lasts from the first callback to the second.
        let word = &mut unsafe { scratch.as_mut() }?.value;
        if record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER {
            // SAFETY: the record is of the kind and operations that were asked for.
            *word = Box::into_raw(unsafe { open(&record) }?) as u64;
        } else {
            // SAFETY: a word that is not 0 is the box from above.
            close(&record, &mut *unsafe { Box::from_raw(known(std::mem::take(word))? as *mut Open) });
        }
        Some(())
    });
}

/// # Safety
/// The record is the start of a range or mark.
unsafe fn open(record: &rocprofiler_callback_tracing_record_t) -> Option<Box<Open>> {
    // SAFETY: the caller's promise. The first argument is a message or null.
    let message = match unsafe { payload::<rocprofiler_callback_tracing_marker_api_data_t>(record) }?.args[0]
    {
        0 => &[],
        // SAFETY: as above.
        text => unsafe { CStr::from_ptr(text as *const c_char) }.to_bytes(),
    };
    let recorder = Recorder::current_or_forked()?;
    let is_recorded = recorder.options.traces(Traced::Markers) && !recorder.gate.is_paused();
    let is_pushed = record.operation == ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA;
    let names_kernels = is_pushed && renames(recorder) && !message.is_empty();
    let outer = names_kernels.then(|| replace_innermost(Some(String::from_utf8_lossy(message).into())));
    let mut open = Box::new(Open { message: SmallVec::new(), outer, start_ns: None });
    // Moving a copy that was just made would stall the processor.
    open.message.extend_from_slice(message);
    open.start_ns = is_recorded.then(|| now_ns(recorder));
    Some(open)
}

#[allow(non_upper_case_globals, reason = "the SDK's names")]
fn close(
    record: &rocprofiler_callback_tracing_record_t,
    Open { start_ns, message, outer }: &mut Open,
) -> Option<()> {
    if let Some(name) = outer.take() {
        replace_innermost(name);
    }
    let (start_ns, recorder) = ((*start_ns)?, Recorder::current()?);
    let (function, end_ns) = match record.operation {
        ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA => (MARK, start_ns),
        ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA => (PUSHED_RANGE, now_ns(recorder)),
        _ => (STARTED_RANGE, now_ns(recorder)),
    };
    let call = Called { message: Some(message), start_ns, end_ns, ..call_of(record) };
    recorder.records.encode(|encoder| encoder.push_call(function, &call, |_| {}));
    Some(())
}

/// The SDK times the other records, so its clock is asked.
fn now_ns(recorder: &Recorder) -> u64 {
    let mut time = 0;
    // SAFETY: it stores one number, in any phase.
    unsafe { (recorder.tool.setup.sdk.get_timestamp)(&mut time) };
    time
}

fn call_of(record: &rocprofiler_callback_tracing_record_t) -> Called<'static> {
    let ids = record.correlation_id;
    Called {
        thread: record.thread_id,
        correlation: ids.internal,
        parent: known(ids.ancestor),
        ..Called::default()
    }
}

unsafe extern "C" fn on_control(
    record: rocprofiler_callback_tracing_record_t,
    scratch: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    shielded(|| {
        // SAFETY: the SDK passes a word that lasts through the call.
        let start_ns = &mut unsafe { scratch.as_mut() }?.value;
        let recorder = Recorder::current_or_forked()?;
        if record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER {
            *start_ns = now_ns(recorder);
            return None;
        }
        let is_pause = record.operation == ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause;
        let call = Called { start_ns: *start_ns, end_ns: now_ns(recorder), ..call_of(&record) };
        let function = if is_pause { PAUSE } else { RESUME };
        recorder.records.encode(|encoder| encoder.push_call(function, &call, |_| {}));
        Some(())
    });
}
