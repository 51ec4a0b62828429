//! The two thread-trace services: configuring them, and what they die of later.

use std::ffi::c_void;

use att_sys::sdk::*;
use serde_json::json;

use crate::agents::MACHINE;
use crate::capture::log;
use crate::fatal::{die, segfault};
use crate::state::state;
use crate::state::tracer::{INVALID, Mode, Parameters, Tracer, refuses_unknown_ids};
use crate::tracing::items;
use crate::{contexts, counters};

/// What the SDK does inside `hsa_init`, whether or not a context has been started.
pub fn build_all() {
    for context in &mut state().contexts.all {
        let Some(mode) = context.mode else { continue };
        context.tracers.iter_mut().for_each(|tracer| build(tracer, mode));
    }
}

fn build(tracer: &mut Tracer, mode: Mode) {
    if MACHINE.is_cpu(tracer.agent) {
        segfault("thread trace was configured on a CPU agent");
    }
    let Some(gpu) = MACHINE.gpu(tracer.agent) else { return };
    match mode {
        _ if MACHINE.hsa_gpus.contains(&gpu) => tracer.built = true,
        Mode::Device => segfault("device thread trace was configured on a hidden GPU"),
        Mode::Dispatch => return,
    }
    let parameters = &tracer.parameters;
    if let Some(flaw) = parameters.fatal_flaw() {
        die(&format!("failed to create ATT packet: {flaw}"));
    }
    log("configured", || {
        json!({
            "gpu": gpu,
            "mode": format!("{mode:?}").to_lowercase(),
            "target_cu": parameters.target_cu,
            "shader_engine_mask": parameters.engine_mask,
            "buffer_size": parameters.buffer_size,
            "simd_select": parameters.simd_select,
            "counter_period": parameters.counter_period,
            "counters": parameters.counters,
            "serialize_all": parameters.serialize_all,
            "counter_exclude_mask": parameters.counter_exclude_mask,
            "no_detail": parameters.no_detail,
        })
    });
}

struct Request<'a> {
    mode: Mode,
    agent: rocprofiler_agent_id_t,
    parameters: &'a [rocprofiler_thread_trace_parameter_t],
    on_dispatch: rocprofiler_thread_trace_dispatch_callback_t,
    on_shader_data: rocprofiler_thread_trace_shader_data_callback_t,
    data: usize,
}

fn configure(context: rocprofiler_context_id_t, request: Request) -> Status {
    let Request { mode, agent, parameters, on_dispatch, on_shader_data, data } = request;
    counters::load();
    contexts::configure(context, |context| {
        if *context.mode.get_or_insert(mode) != mode {
            return Err(ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID);
        }
        let unknown_agent = MACHINE.gpu(agent).is_none() && !MACHINE.is_cpu(agent);
        if (mode == Mode::Dispatch && on_dispatch.is_none()) || (unknown_agent && refuses_unknown_ids()) {
            return Err(INVALID);
        }
        let (parameters, on_shader_data) =
            (Parameters::read(parameters, mode)?, on_shader_data.ok_or(INVALID)?);
        context.tracers.retain(|earlier| earlier.agent.handle != agent.handle);
        let tracer =
            Tracer { agent, parameters, on_dispatch, on_shader_data, data, built: false, played: None };
        context.tracers.push(tracer);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_configure_dispatch_thread_trace_service(
    context: rocprofiler_context_id_t,
    agent: rocprofiler_agent_id_t,
    parameters: *mut rocprofiler_thread_trace_parameter_t,
    count: usize,
    on_dispatch: rocprofiler_thread_trace_dispatch_callback_t,
    on_shader_data: rocprofiler_thread_trace_shader_data_callback_t,
    data: *mut c_void,
) -> Status {
    // SAFETY: the SDK's contract.
    let (parameters, data) = (unsafe { items(parameters, count) }, data as usize);
    configure(context, Request { mode: Mode::Dispatch, agent, parameters, on_dispatch, on_shader_data, data })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_configure_device_thread_trace_service(
    context: rocprofiler_context_id_t,
    agent: rocprofiler_agent_id_t,
    parameters: *mut rocprofiler_thread_trace_parameter_t,
    count: usize,
    on_shader_data: rocprofiler_thread_trace_shader_data_callback_t,
    user: rocprofiler_user_data_t,
) -> Status {
    // SAFETY: the SDK's contract.
    let (parameters, data) = (unsafe { items(parameters, count) }, user.value as usize);
    configure(
        context,
        Request { mode: Mode::Device, agent, parameters, on_dispatch: None, on_shader_data, data },
    )
}
