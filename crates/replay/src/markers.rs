//! ROCTx: ranges, pause and resume. The SDK only reports them; pausing is up to the tool.

use std::ffi::CStr;

use att_sys::sdk::*;

use crate::correlation;
use crate::registration::start_roctx;
use crate::state::ranges::{Range, Span};
use crate::state::state;
use crate::tracing::emit;

const ENTER: rocprofiler_callback_phase_t = ROCPROFILER_CALLBACK_PHASE_ENTER;
const EXIT: rocprofiler_callback_phase_t = ROCPROFILER_CALLBACK_PHASE_EXIT;

impl Span {
    fn enter(kind: rocprofiler_callback_tracing_kind_t, operation: i32, argument: u64) -> Self {
        let listeners = if start_roctx() { state().contexts.listeners(kind) } else { Vec::new() };
        let size = size_of::<rocprofiler_callback_tracing_marker_api_data_t>() as u64;
        let mut span = Self {
            event: correlation::new_event(!listeners.is_empty()),
            listeners,
            operation,
            payload: rocprofiler_callback_tracing_marker_api_data_t { size, args: [argument, 0], retval: 0 },
        };
        emit(&mut span.listeners, span.event, operation, ENTER, &mut span.payload);
        span
    }

    fn exit(mut self, result: u64) {
        self.payload.retval = result;
        self.listeners.retain(|listener| state().contexts.all[listener.context].active);
        emit(&mut self.listeners, self.event, self.operation, EXIT, &mut self.payload);
    }
}

fn address(name: Option<&CStr>) -> u64 {
    name.map_or(0, |name| name.as_ptr() as u64)
}

impl Range {
    fn open(operation: i32, name: Option<&CStr>) -> Self {
        let mut copy = name.map(|name| name.to_bytes_with_nul().to_vec());
        let kind = ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API;
        let span = Span::enter(kind, operation, copy.as_ref().map_or(0, |copy| copy.as_ptr() as u64));
        // The SDK keeps only the application's pointer, which may dangle by the range's end.
        copy.iter_mut().flatten().filter(|byte| **byte != 0).for_each(|byte| *byte = b'?');
        Self(span, copy)
    }

    fn close(self) {
        let Self(span, _name) = self;
        span.exit(0);
    }
}

fn core_call(operation: i32, argument: u64) -> Span {
    Span::enter(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, operation, argument)
}

pub fn mark(text: Option<&CStr>) {
    let call = core_call(ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA, address(text));
    let kind = ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API;
    Span::enter(kind, ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA, address(text)).exit(0);
    call.exit(0);
}

pub fn push(name: Option<&CStr>) {
    let call = core_call(ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA, address(name));
    let range = Range::open(ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA, name);
    correlation::enter(range.0.event);
    let level = {
        let mut state = state();
        let stack = state.ranges.stacks.entry(call.event.thread).or_default();
        stack.push(range);
        stack.len() - 1
    };
    call.exit(level as u64);
}

pub fn pop() -> Result<(), String> {
    let call = core_call(ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop, 0);
    let popped =
        state().ranges.stacks.get_mut(&call.event.thread).and_then(|stack| Some((stack.pop()?, stack.len())));
    let level = popped.map(|(range, level)| {
        correlation::leave(range.0.event);
        range.close();
        level as u64
    });
    call.exit(level.unwrap_or(u64::MAX));
    level.map(drop).ok_or_else(|| "this thread has no range to pop".into())
}

pub fn start(name: Option<&CStr>) -> u64 {
    let call = core_call(ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStartA, address(name));
    let range = Range::open(ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA, name);
    let id = {
        let ranges = &mut state().ranges;
        ranges.ids += 1;
        ranges.started.insert(ranges.ids, range);
        ranges.ids
    };
    call.exit(id);
    id
}

pub fn stop(id: u64) -> Result<(), String> {
    let call = core_call(ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop, id);
    let range = state().ranges.started.remove(&id);
    let closed = range.map(Range::close);
    call.exit(0);
    closed.ok_or_else(|| format!("range {id} is not open"))
}

/// Pause or resume, for the whole process.
pub fn control(operation: i32) {
    Span::enter(ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API, operation, 0).exit(0);
}
