//! Launches: what happens on the launching thread, and later on the runtime's signal thread.

use std::ffi::c_void;
use std::sync::{Condvar, PoisonError};
use std::thread;
use std::time::Duration;

use att_replay_plan::{Kernel, RecordedLaunch};
use att_sys::sdk::*;
use serde_json::json;

use crate::agents::MACHINE;
use crate::capture::{log, plan};
use crate::fatal::{Callback, die};
use crate::state::measuring::Measuring;
use crate::state::queue::{DispatchTrace, Launch, Queue};
use crate::state::tracer::{Played, Tracer};
use crate::state::{Guard, State, state};
use crate::tracing::emit;
use crate::{
    code_objects, correlation, delivery, device_counters, hsa, launch_counters, pc_sampling, recorded, status,
};

/// A launch waits while this many are ahead of it, as on a full hardware queue.
const DEPTH: usize = 4096;

/// Long enough for the application to act on a kernel's end before the trace arrives.
const SHORTEST_DELIVERY_DELAY: Duration = Duration::from_micros(200);

/// After a launch the signal thread looks again this soon, which spares a busy application a system
/// call for each of the next ones.
const DOZE: Duration = Duration::from_millis(1);

static SUBMITTED: Condvar = Condvar::new();
static PROGRESSED: Condvar = Condvar::new();

pub fn launch(index: usize, gpu: usize) {
    submit(enqueue(admit(index, gpu)));
}

/// A launch with the shape, the ids and the times that were recorded.
pub fn launch_recorded(recorded: &'static RecordedLaunch, gpu: usize) {
    let (mut launch, shape) = (admit(recorded.kernel, gpu), recorded.shape);
    launch.info = rocprofiler_kernel_dispatch_info_t {
        queue_id: rocprofiler_queue_id_t { handle: shape.queue },
        private_segment_size: shape.scratch_bytes.unwrap_or(launch.info.private_segment_size),
        group_segment_size: shape.lds_bytes.unwrap_or(launch.info.group_segment_size),
        workgroup_size: dimensions(shape.workgroup.unwrap_or_default()),
        grid_size: dimensions(shape.grid.unwrap_or_default()),
        ..launch.info
    };
    let duration_ns = recorded.occasion.end_ns.saturating_sub(recorded.occasion.start_ns);
    let event = recorded::event(&recorded.occasion);
    submit(enqueue(Launch { event, duration_ns, recorded: Some(recorded), ..launch }));
}

/// Every kernel in one batch. None runs until all are enqueued.
pub fn launch_graph(gpu: usize) {
    let mut batch = Vec::<Launch>::new();
    let completes_as_one = state().contexts.dispatching.is_none();
    // Inside a traced call they share its id anyway.
    let shares_id = !plan().scenario.split_graph_ids;
    for index in 0..plan().kernels.len() {
        let mut launch = admit(index, gpu);
        launch.event = batch.first().filter(|_| shares_id).map_or(launch.event, |first| first.event);
        let launch = enqueue(launch);
        batch.push(Launch { batched: completes_as_one && index + 1 < plan().kernels.len(), ..launch });
    }
    let correlation_ids: Vec<_> = batch.iter().map(|launch| launch.event.correlation).collect();
    log("graph", || json!({ "correlation_ids": correlation_ids }));
    batch.into_iter().for_each(submit);
}

/// Loads the kernel, and waits for room in the queue.
fn admit(index: usize, gpu: usize) -> Launch {
    hsa::reserve_packet();
    let kernel = &plan().kernels[index];
    let loaded = |state: &State| {
        state.queue.counts.contains_key(&(index, gpu))
            && kernel.symbol.is_none_or(|symbol| state.loader.kernel_id(symbol, gpu).is_some())
    };
    if !loaded(&state()) {
        code_objects::load_for_launch(kernel.symbol.map(|(object, _)| object), gpu);
    }
    prepare(&mut wait_until(|queue| queue.waiting.len() < DEPTH), index, gpu)
}

/// The callbacks on the launching thread.
fn enqueue(mut launch: Launch) -> Launch {
    for listener in &mut launch.listeners {
        let (kind, operation) =
            (ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE);
        listener.external = correlation::external_id(listener.context, kind, operation, launch.event);
    }
    launch.emit(ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, ROCPROFILER_CALLBACK_PHASE_ENTER, 0, 0);
    launch.dispatch_trace = launch.dispatch_trace.take().and_then(|offer| launch.ask(offer));
    launch_counters::offer(&mut launch);
    launch.emit(ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, ROCPROFILER_CALLBACK_PHASE_EXIT, 0, 0);
    launch
}

fn submit(launch: Launch) {
    let State { contexts, queue, .. } = &mut *state();
    if contexts.stuck && launch.dispatch_trace.is_some() {
        die("the dispatch-trace context was started with a kernel in flight: the application would hang");
    }
    // A tool may be waiting for the end of a launch that it traces.
    let launch_is_plain =
        launch.dispatch_trace.is_none() && !contexts.all.iter().any(|context| context.recording);
    queue.waiting.push_back(launch);
    queue.submitted += 1;
    if std::mem::take(&mut queue.idle) || !launch_is_plain {
        SUBMITTED.notify_one();
    }
}

fn prepare(state: &mut State, index: usize, gpu: usize) -> Launch {
    let State { registry, contexts, loader, queue, .. } = state;
    let kernel = &plan().kernels[index];
    let number = *queue.counts.entry((index, gpu)).and_modify(|count| *count += 1).or_insert(1);
    let mut listeners = contexts.listeners(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH);
    if registry.tearing_down && (!listeners.is_empty() || contexts.dispatching.is_some()) {
        die("a context watches a launch while the SDK finalises: the SDK could abort");
    }
    listeners.retain(|_| registry.intercepting);
    let dispatching = contexts.dispatching.filter(|_| registry.intercepting);
    // Ids advance only while some dispatch-level service is active.
    let is_measured = contexts.measuring().any(|service| !matches!(service, Measuring::Devices(_)));
    let seen =
        u64::from(dispatching.is_some() || !listeners.is_empty() || (is_measured && registry.intercepting));
    queue.dispatch_ids += seen;
    queue.intercepted += seen;
    let dispatch_id = queue.dispatch_ids * seen;
    let kernel_id = kernel.symbol.and_then(|symbol| loader.kernel_id(symbol, gpu)).unwrap_or(0);
    let offer = dispatching.and_then(|context| {
        let owner = &contexts.all[context];
        let tracer =
            owner.tracers.iter().find(|tracer| tracer.built && MACHINE.gpu(tracer.agent) == Some(gpu))?;
        Some(DispatchTrace { tracer: tracer.clone(), context, stops: owner.stops, user: 0 })
    });
    let turn = (number as usize - 1).checked_rem(kernel.recordings.len());
    Launch {
        info: dispatch_info(kernel, gpu, kernel_id, dispatch_id),
        event: correlation::caused_event(dispatch_id != 0),
        duration_ns: kernel.duration_ns * if plan().scenario.slow_launch == Some(number) { 10 } else { 1 },
        listeners,
        played: turn.map(|turn| Played { dispatch_id, recording: &kernel.recordings[turn] }),
        dispatch_trace: offer,
        measurement: None,
        code: (kernel, kernel.symbol.and_then(|(object, _)| loader.object_id(object, gpu)).unwrap_or(0)),
        batched: false,
        recorded: None,
    }
}

fn dimensions([x, y, z]: [u32; 3]) -> rocprofiler_dim3_t {
    rocprofiler_dim3_t { x, y, z }
}

fn dispatch_info(
    kernel: &Kernel,
    gpu: usize,
    kernel_id: u64,
    dispatch_id: u64,
) -> rocprofiler_kernel_dispatch_info_t {
    let symbol = plan().symbol_of(kernel);
    rocprofiler_kernel_dispatch_info_t {
        // The SDK leaves the padding out.
        size: std::mem::offset_of!(rocprofiler_kernel_dispatch_info_t, att_unused_72) as u64,
        agent_id: MACHINE.handle(gpu),
        queue_id: rocprofiler_queue_id_t { handle: 1 + gpu as u64 },
        kernel_id,
        dispatch_id,
        private_segment_size: symbol.and_then(|symbol| symbol.resources.scratch_bytes).unwrap_or(0),
        group_segment_size: kernel.lds_bytes,
        workgroup_size: dimensions(kernel.workgroup),
        grid_size: dimensions(kernel.grid),
        ..Default::default()
    }
}

impl Launch {
    fn emit(&mut self, operation: i32, phase: rocprofiler_callback_phase_t, start: u64, end: u64) {
        let mut payload = rocprofiler_callback_tracing_kernel_dispatch_data_t {
            size: size_of::<rocprofiler_callback_tracing_kernel_dispatch_data_t>() as u64,
            start_timestamp: start,
            end_timestamp: end,
            dispatch_info: self.info,
        };
        emit(&mut self.listeners, self.event, operation, phase, &mut payload);
    }

    /// Runs the dispatch callback. Any answer but 0 traces.
    fn ask(&self, offer: DispatchTrace) -> Option<DispatchTrace> {
        let (callback, data) = (offer.tracer.on_dispatch?, offer.tracer.data as *mut c_void);
        let rocprofiler_kernel_dispatch_info_t { agent_id, queue_id, kernel_id, dispatch_id, .. } = self.info;
        let correlation = self.correlation_id();
        let mut user = rocprofiler_user_data_t::default();
        // SAFETY: the tool's own callback and data.
        let ask =
            || unsafe { callback(agent_id, queue_id, correlation, kernel_id, dispatch_id, data, &mut user) };
        let wanted = Callback::Dispatch.run(ask) != ROCPROFILER_THREAD_TRACE_CONTROL_NONE;
        wanted.then_some(DispatchTrace { user: user.value, ..offer })
    }
}

pub fn start_signal_thread() -> Result<(), String> {
    let thread = thread::Builder::new().name("replay-signals".into()).spawn(|| {
        let (mut free_at, mut finished) = (0, Vec::<Launch>::new());
        loop {
            while finished.last().is_none_or(|launch| launch.batched) {
                finished.push(run_next());
            }
            for launch in finished.drain(..) {
                let as_recorded = launch.recorded.map(|it| recorded::time(it.occasion.start_ns));
                let start = as_recorded.unwrap_or_else(|| status::now().max(free_at));
                free_at = start + launch.duration_ns;
                retire(launch, start);
            }
        }
    });
    thread.map(drop).map_err(|cause| format!("cannot start a thread: {cause}"))
}

/// The GPU's part: the kernel runs, and the application may learn of its end.
fn run_next() -> Launch {
    let mut guard = state();
    if guard.queue.waiting.is_empty() {
        guard = SUBMITTED.wait_timeout(guard, DOZE).unwrap_or_else(PoisonError::into_inner).0;
    }
    let launch = loop {
        match guard.queue.waiting.pop_front() {
            Some(launch) => break launch,
            None => guard.queue.idle = true,
        }
        guard = SUBMITTED.wait(guard).unwrap_or_else(PoisonError::into_inner);
    };
    if plan().scenario.kernel_time_ms > 0 {
        drop(guard);
        thread::sleep(Duration::from_millis(plan().scenario.kernel_time_ms));
        guard = state();
    }
    // A device trace sees whatever runs, however long ago it was enqueued.
    for context in guard.contexts.all.iter_mut().filter(|context| context.recording) {
        let on_its_gpu = |tracer: &&mut Tracer| tracer.agent.handle == launch.info.agent_id.handle;
        if let Some(tracer) = context.tracers.iter_mut().find(on_its_gpu) {
            log("in_device_trace", || json!({ "dispatch_id": launch.info.dispatch_id }));
            tracer.played = tracer.played.or(launch.played);
        }
    }
    device_counters::count(&mut guard.contexts, &launch);
    guard.queue.finished += 1;
    guard.queue.report_progress();
    launch
}

/// The SDK's part: COMPLETE, then the trace.
fn retire(mut launch: Launch, start: u64) {
    if launch.dispatch_trace.is_some() {
        thread::sleep(Duration::from_millis(plan().scenario.delivery_delay_ms).max(SHORTEST_DELIVERY_DELAY));
    }
    let end = start + launch.duration_ns;
    pc_sampling::sample(&launch, start);
    launch.emit(ROCPROFILER_KERNEL_DISPATCH_COMPLETE, ROCPROFILER_CALLBACK_PHASE_NONE, start, end);
    launch_counters::deliver(&launch, start);
    if let Some(DispatchTrace { tracer, context, stops, user }) = &launch.dispatch_trace {
        let still_listening = {
            let contexts = &state().contexts;
            contexts.dispatching == Some(*context) && contexts.all[*context].stops == *stops
        };
        if still_listening {
            delivery::deliver(tracer, *user, launch.played);
        }
    }
    let queue = &mut state().queue;
    queue.retired += 1;
    queue.intercepted -= u64::from(launch.info.dispatch_id != 0);
    queue.report_progress();
}

impl Queue {
    fn report_progress(&self) {
        // A launcher that waits for room is woken when there is plenty, not after every kernel.
        if self.watchers > 0 && (self.waiting.len() < 64 || self.retired.is_multiple_of(1024)) {
            PROGRESSED.notify_all();
        }
    }
}

fn wait_until(reached: impl Fn(&Queue) -> bool) -> Guard {
    let mut guard = state();
    while !reached(&guard.queue) {
        SUBMITTED.notify_one();
        guard.queue.watchers += 1;
        guard = PROGRESSED.wait(guard).unwrap_or_else(PoisonError::into_inner);
        guard.queue.watchers -= 1;
    }
    guard
}

/// Waits for the kernels submitted so far, but not for their traces.
pub fn synchronize() {
    let submitted = state().queue.submitted;
    drop(wait_until(|queue| queue.finished >= submitted));
}

/// Waits until the callbacks of every launch so far have returned.
pub fn drain() {
    if state().forked {
        return;
    }
    let submitted = state().queue.submitted;
    drop(wait_until(|queue| queue.retired >= submitted));
}

/// Waits for every launch that the SDK has seen, even one that another thread is still enqueueing.
pub fn drain_intercepted() {
    if !state().forked {
        drop(wait_until(|queue| queue.intercepted == 0));
    }
}
