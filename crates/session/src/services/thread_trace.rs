//! Thread trace: of single dispatches, or of a whole device for a while.

use std::ffi::c_void;
use std::ptr;

use att_capture::options::{Layout, Options};
use att_model::{Code, Error, Result, Shape};
use att_sys::sdk::*;

use super::launches::launch;
use super::shader_data;
use crate::counter_catalogue::{self, Catalogue};
use crate::counter_list::no_counter_list;
use crate::gpus::SdkGpu;
use crate::host::shielded;
use crate::setup::{Setup, needed};

/// The context for traces of single dispatches, if those are wanted. Only one such context of a process
/// gets callbacks, so all GPUs share it.
pub(super) fn dispatch_context(setup: &Setup, options: &Options) -> Result<Option<rocprofiler_context_id_t>> {
    let by_dispatch = options.wants_thread_trace() && !options.uses_device_service();
    by_dispatch.then(|| setup.create_context()).transpose()
}

/// Configures the GPU at that position, and adds to `warnings` what it drops of the options.
pub(super) fn configure(
    setup: &mut Setup,
    position: usize,
    dispatch_context: Option<rocprofiler_context_id_t>,
    options: &Options,
    warnings: &mut Vec<Error>,
) -> Result<()> {
    if !options.wants_thread_trace() {
        return Ok(());
    }
    let sdk = setup.sdk;
    let options = &fit(&setup.gpus[position], &sdk, options, warnings);
    setup.gpus[position].trace_options = Some(options.clone());
    let mut parameters = plan(&mut setup.gpus[position], &sdk, options, setup.lacks_counter_list)?;
    let (agent, count, first) = (setup.gpus[position].id(), parameters.len(), parameters.as_mut_ptr());
    let on_data = Some(shader_data::entry as _);
    let status = if let Some(context) = dispatch_context {
        let configure = needed(sdk.configure_dispatch_thread_trace_service, "thread trace")?;
        // SAFETY: the SDK copies the parameters, and the callbacks live as long as the process.
        unsafe { configure(context, agent, first, count, Some(on_dispatch), on_data, ptr::null_mut()) }
    } else {
        let configure = needed(sdk.configure_device_thread_trace_service, "thread trace")?;
        // Stopping a context stops all its GPUs, so each has its own.
        let context = setup.create_context()?;
        setup.gpus[position].device_context = Some(context);
        // SAFETY: as above.
        unsafe { configure(context, agent, first, count, on_data, shader_data::cookie(None)) }
    };
    setup.check("the thread-trace parameters", status).map_err(|refusal| match too_new(options) {
        Some(hint) if status == ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT => refusal.hint(hint),
        _ => refusal,
    })
}

/// Tells the dispatch service whether to trace.
unsafe extern "C" fn on_dispatch(
    agent: rocprofiler_agent_id_t,
    queue: rocprofiler_queue_id_t,
    _: rocprofiler_async_correlation_id_t,
    kernel_id: u64,
    dispatch_id: u64,
    _: *mut c_void,
    user_data: *mut rocprofiler_user_data_t,
) -> rocprofiler_thread_trace_control_flags_t {
    let shape = Shape { kernel_id, agent: agent.handle, queue: queue.handle, ..Shape::default() };
    let Some(trace) = shielded(|| launch(dispatch_id, || shape)?.trace).flatten() else {
        return ROCPROFILER_THREAD_TRACE_CONTROL_NONE;
    };
    // SAFETY: the SDK passes a slot for this dispatch.
    unsafe { user_data.write(shader_data::cookie(Some(trace))) };
    ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP
}

/// In rocprofv3's place, what a GPU cannot do is dropped, as it is there.
fn fit(gpu: &SdkGpu, sdk: &Sdk, options: &Options, warnings: &mut Vec<Error>) -> Options {
    let (mut fitted, dropped) = options.fitted_to(&gpu.agent.spec);
    warnings.extend(dropped);
    if fitted.layout == Layout::Rocprofv3 && fitted.sampling_period() > 0 {
        let usable = traceable_counters(gpu, sdk);
        for counter in fitted.sampled_counters().iter().filter(|counter| !usable.contains_key(&counter.name))
        {
            let Error { message, hint, .. } = unknown_counter(&counter.name, &usable);
            warnings.push(Error { hint, ..Code::OptionDropped.error(message) });
        }
        fitted.sample_only(|name| usable.contains_key(name));
    }
    fitted
}

/// Checks the options against the GPU, and gives the parameters of its thread-trace service.
fn plan(
    gpu: &mut SdkGpu,
    sdk: &Sdk,
    options: &Options,
    lacks_counter_list: bool,
) -> Result<Vec<rocprofiler_thread_trace_parameter_t>> {
    let plan = options.check_against(&gpu.agent.spec)?;
    (gpu.agent.engine_mask, gpu.capacity) = (plan.engine_mask, plan.capacity);

    let period = options.sampling_period().into();
    let other_cus = u64::from(!(1_u32 << options.target_cu));
    // Older SDKs refuse the last two, so what is off is not sent.
    let values = [
        (ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU, Some(options.target_cu.into())),
        (ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK, Some(plan.engine_mask)),
        (ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE, Some(options.buffer_size)),
        (ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT, Some(options.simd_select.into())),
        (ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTERS_CTRL, (period > 0).then_some(period)),
        (ROCPROFILER_THREAD_TRACE_PARAMETER_SERIALIZE_ALL, options.serialize_all.then_some(1)),
        (
            ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER_EXCLUDE_MASK,
            options.counters_target_only.then_some(other_cus),
        ),
        (ROCPROFILER_THREAD_TRACE_PARAMETER_NO_DETAIL, options.occupancy_only.then_some(1)),
    ];
    let mut parameters: Vec<_> =
        values.into_iter().filter_map(|(kind, value)| Some(parameter(kind, value?, 0))).collect();
    let counters = options.sampled_counters();
    let usable = if counters.is_empty() { Catalogue::new() } else { traceable_counters(gpu, sdk) };
    if !counters.is_empty() && usable.is_empty() && lacks_counter_list {
        return Err(no_counter_list(
            "--counters and --activity need the SDK's list of counters, and this SDK came without it, \
             as in PyTorch's wheels",
        ));
    }
    for counter in counters {
        let id = usable.get(&counter.name).ok_or_else(|| unknown_counter(&counter.name, &usable))?.id;
        parameters.push(parameter(ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER, id, counter.simd_mask));
    }
    Ok(parameters)
}

/// The counters that a trace can sample. Older SDKs drop any other in silence.
fn traceable_counters(gpu: &SdkGpu, sdk: &Sdk) -> Catalogue {
    let mut counters = counter_catalogue::list(sdk, sdk.iterate_agent_supported_counters, gpu.id());
    counters.retain(|name, counter| name.starts_with("SQ_") && counter.expression.is_none());
    counters
}

fn parameter(
    kind: rocprofiler_thread_trace_parameter_type_t,
    value: u64,
    simd_mask: u8,
) -> rocprofiler_thread_trace_parameter_t {
    rocprofiler_thread_trace_parameter_t { type_: kind, value, att_simd_mask: simd_mask.into() }
}

fn unknown_counter(name: &str, usable: &Catalogue) -> Error {
    let names = counter_catalogue::closest(name, usable.keys());
    let message =
        format!("a trace cannot sample `{name}`; it takes only plain SQ_ counters that the GPU has");
    let hint = match names.as_slice() {
        [] => "leave out --counters and --activity: the SDK lists no such counter".to_owned(),
        near => format!("the closest for --counters are {}", near.join(", ")),
    };
    Code::UnknownCounter.error(message).hint(hint)
}

/// The advice for an option that the SDK of ROCm 7.0 refuses.
fn too_new(options: &Options) -> Option<String> {
    let used = [
        (options.occupancy_only, "--occupancy-only"),
        (options.counters_target_only, "--counters-target-only"),
        (options.buffer_size > i32::MAX as u64, "a --buffer-size of 2G or more"),
    ];
    let names: Vec<_> = used.into_iter().filter_map(|(used, name)| used.then_some(name)).collect();
    (!names.is_empty()).then(|| format!("leave out {}, or use ROCm 7.1 or later", names.join(" and ")))
}
