//! Contexts: creating, starting and stopping them.

use std::ffi::c_int;
use std::sync::Mutex;

use att_model::lock;
use att_sys::sdk::*;

use crate::fatal::{Callback, die, warn};
use crate::state::contexts::{Context, id};
use crate::state::registry::Progress;
use crate::state::tracer::{Mode, Played, Tracer};
use crate::state::{State, state};
use crate::{delivery, measuring_start};

/// The SDK's context lock, which it holds while a device trace is read back.
static SWITCHING: Mutex<()> = Mutex::new(());

pub fn status_of(outcome: Result<(), Status>) -> Status {
    outcome.err().unwrap_or(ROCPROFILER_STATUS_SUCCESS)
}

/// Changes a context's services, which is legal only in `initialize`.
pub fn configure(
    id: rocprofiler_context_id_t,
    change: impl FnOnce(&mut Context) -> Result<(), Status>,
) -> Status {
    let State { registry, contexts, .. } = &mut *state();
    if registry.initialized != Progress::Underway {
        return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
    }
    status_of(contexts.index(id).and_then(|index| change(&mut contexts.all[index])))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_create_context(context: *mut rocprofiler_context_id_t) -> Status {
    Callback::forbid("create_context", &[Callback::Configure]);
    let State { registry, contexts, .. } = &mut *state();
    // SAFETY: valid, by the SDK's contract.
    let context = unsafe { &mut *context };
    let Some(client) = registry.initializing else { return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED };
    if context.handle != 0 {
        return ROCPROFILER_STATUS_ERROR_CONTEXT_ID_NOT_ZERO;
    }
    *context = id(contexts.all.len());
    contexts.all.push(Context { client, ..Context::default() });
    ROCPROFILER_STATUS_SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_start_context(id: rocprofiler_context_id_t) -> Status {
    Callback::forbid("start_context", &[Callback::Dispatch, Callback::ShaderData]);
    let _switching = lock(&SWITCHING);
    let started = start(&mut state(), id);
    status_of(started.and_then(|()| measuring_start::start_devices(id)))
}

fn start(state: &mut State, id: rocprofiler_context_id_t) -> Result<(), Status> {
    if state.registry.finalized == Progress::Done {
        return Err(ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED);
    }
    let index = state.contexts.index(id)?;
    measuring_start::check_company(&state.contexts, index)?;
    let context = &mut state.contexts.all[index];
    if !state.registry.clients.iter().any(|client| client.handle == context.client) {
        return Err(ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED);
    }
    if std::mem::replace(&mut context.active, true) {
        return Ok(());
    }
    match context.mode {
        Some(Mode::Dispatch) if state.contexts.dispatching.is_none() => {
            state.contexts.dispatching = Some(index);
            state.contexts.stuck |= state.queue.intercepted > 0;
        }
        Some(Mode::Device) if state.registry.intercepting => context.recording = true,
        Some(Mode::Device) => warn("Thread trace context not present for agent!"),
        _ => {}
    }
    Ok(())
}

#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_stop_context(id: rocprofiler_context_id_t) -> Status {
    Callback::forbid("stop_context", &[Callback::Dispatch, Callback::ShaderData]);
    // A forked child may have inherited the lock from a thread that it does not have.
    let forked = state().forked;
    let _switching = (!forked).then(|| lock(&SWITCHING));
    let stopped = stop(&mut state(), id);
    status_of(stopped.map(|device_traces| {
        for (tracer, played) in device_traces {
            delivery::deliver(&tracer, tracer.data as u64, played);
        }
    }))
}

/// Returns the device traces that are now due.
fn stop(state: &mut State, id: rocprofiler_context_id_t) -> Result<Vec<(Tracer, Option<Played>)>, Status> {
    let (index, forked) = (state.contexts.index(id)?, state.forked);
    let context = &mut state.contexts.all[index];
    if !std::mem::take(&mut context.active) {
        return Err(ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND);
    }
    context.stops += 1;
    context.recording = false;
    if context.mode == Some(Mode::Dispatch) {
        // Stopping any such context silences the one that was listening.
        state.contexts.dispatching = None;
        return Ok(Vec::new());
    }
    let built = context.tracers.iter_mut().filter(|tracer| tracer.built);
    let due: Vec<_> = built.map(|tracer| (tracer.clone(), tracer.played.take())).collect();
    if forked && !due.is_empty() {
        die("stop_context on a device trace in a forked child: the SDK would hang");
    }
    Ok(due)
}

pub fn stop_all_of(client: u32) {
    let ids = state().contexts.ids_of(client);
    for id in ids {
        rocprofiler_stop_context(id);
    }
}

/// At exit. A device trace that is still running is dropped.
pub fn destroy_tracers() {
    for context in &mut state().contexts.all {
        if context.recording {
            warn("Thread tracer being destroyed with thread trace active");
        }
        context.tracers.clear();
    }
}

unsafe fn query(id: rocprofiler_context_id_t, answer: *mut c_int, question: fn(&Context) -> bool) -> Status {
    let contexts = &state().contexts;
    let index = contexts.index(id);
    // SAFETY: writable, by the SDK's contract.
    unsafe { answer.write(index.is_ok_and(|index| question(&contexts.all[index])).into()) };
    status_of(index.map(drop))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_context_is_active(
    id: rocprofiler_context_id_t,
    active: *mut c_int,
) -> Status {
    // SAFETY: the same contract.
    unsafe { query(id, active, |context| context.active) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_context_is_valid(
    id: rocprofiler_context_id_t,
    valid: *mut c_int,
) -> Status {
    // SAFETY: the same contract.
    unsafe { query(id, valid, |_| true) }
}
