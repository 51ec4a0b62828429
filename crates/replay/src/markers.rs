//! ROCTx: ranges, pause and resume. The SDK only reports them; pausing is up to the tool.

use std::ffi::CStr;

use att_sys::sdk::*;

use crate::registration::start_roctx;
use crate::state::contexts::Event;
use crate::state::ranges::{Range, Span};
use crate::state::state;
use crate::tracing::emit;

const ENTER: rocprofiler_callback_phase_t = ROCPROFILER_CALLBACK_PHASE_ENTER;
const EXIT: rocprofiler_callback_phase_t = ROCPROFILER_CALLBACK_PHASE_EXIT;

impl Span {
    fn enter(kind: rocprofiler_callback_tracing_kind_t, operation: i32, argument: u64) -> Self {
        let reports = start_roctx();
        let mut span = {
            let state = &mut *state();
            state.ranges.correlations += 1;
            let size = size_of::<rocprofiler_callback_tracing_marker_api_data_t>() as u64;
            Self {
                listeners: if reports { state.contexts.listeners(kind) } else { Vec::new() },
                event: Event::on_this_thread(state.ranges.correlations),
                operation,
                payload: rocprofiler_callback_tracing_marker_api_data_t {
                    size,
                    args: [argument, 0],
                    retval: 0,
                },
            }
        };
        emit(&mut span.listeners, span.event, operation, ENTER, &mut span.payload);
        span
    }

    fn exit(mut self, result: u64) {
        self.payload.retval = result;
        self.listeners.retain(|listener| state().contexts.all[listener.context].active);
        let event = Event::on_this_thread(self.event.correlation);
        emit(&mut self.listeners, event, self.operation, EXIT, &mut self.payload);
    }
}

fn address(name: Option<&CStr>) -> u64 {
    name.map_or(0, |name| name.as_ptr() as u64)
}

impl Range {
    fn open(operation: i32, name: Option<&CStr>) -> Self {
        let name = name.map(CStr::to_owned);
        let kind = ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API;
        Self(Span::enter(kind, operation, address(name.as_deref())), name)
    }

    fn close(self) {
        let Self(span, _name) = self;
        span.exit(0);
    }
}

fn core_call(operation: i32, argument: u64) -> Span {
    Span::enter(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, operation, argument)
}

pub fn push(name: Option<&CStr>) {
    let call = core_call(ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA, address(name));
    let range = Range::open(ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA, name);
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
