//! What happens when a context of counters or samples starts.

use std::ffi::c_void;
use std::mem::discriminant;

use att_sys::sdk::*;

use crate::agents::MACHINE;
use crate::counter_values::Work;
use crate::fatal::die;
use crate::state::contexts::{Context, Contexts};
use crate::state::measuring::Measuring;
use crate::state::state;

/// The SDK checks a mix only within one context. In two, each call succeeds and the hazard stays.
pub fn check_company(contexts: &Contexts, index: usize) -> Result<(), Status> {
    let own = &contexts.all[index];
    let has_trace_counters =
        |context: &Context| context.tracers.iter().any(|it| !it.parameters.counters.is_empty());
    let reads_counters = |context: &Context| {
        context.measuring.as_ref().is_some_and(|it| !matches!(it, Measuring::Sampling(_)))
    };
    for other in contexts.all.iter().filter(|other| other.active && !own.active) {
        match (&own.measuring, &other.measuring) {
            (Some(Measuring::EachLaunch(own)), Some(Measuring::EachLaunch(other)))
                if discriminant(own) == discriminant(other) =>
            {
                return Err(ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT);
            }
            (Some(own), Some(other)) if own.conflict_with(other).is_some() => {
                die("two of counters, SPM and PC sampling run at once: the GPU could hang");
            }
            _ if (reads_counters(own) && has_trace_counters(other))
                || (has_trace_counters(own) && reads_counters(other)) =>
            {
                die("a thread trace's counters and other counters run at once: both would be wrong");
            }
            _ => {}
        }
    }
    Ok(())
}

/// Asks the tool for each GPU's counters. Before the runtime is up this fails, and the context stays active.
pub fn start_devices(id: rocprofiler_context_id_t) -> Result<(), Status> {
    let (devices, runtime_is_up) = {
        let state = state();
        match &state.contexts.all[state.contexts.index(id)?].measuring {
            Some(Measuring::Devices(devices)) => (devices.clone(), state.registry.intercepting),
            _ => return Ok(()),
        }
    };
    if !runtime_is_up {
        return Err(ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED);
    }
    for device in devices {
        if let Some(on_start) = device.on_start {
            // SAFETY: the tool's own callback and data.
            unsafe { on_start(id, MACHINE.handle(device.gpu), Some(set_config), device.data as *mut c_void) };
        }
    }
    Ok(())
}

extern "C" fn set_config(context: rocprofiler_context_id_t, id: rocprofiler_counter_config_id_t) -> Status {
    let state = &mut *state();
    let Some(config) = state.counter_configs.get(id) else {
        return ROCPROFILER_STATUS_ERROR_PROFILE_NOT_FOUND;
    };
    let service =
        state.contexts.index(context).ok().and_then(|index| state.contexts.all[index].measuring.as_mut());
    let Some(Measuring::Devices(devices)) = service else { return ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID };
    let Some(device) = devices.iter_mut().find(|device| device.gpu == config.gpu) else {
        return ROCPROFILER_STATUS_ERROR_AGENT_MISMATCH;
    };
    (device.config, device.work) = (Some(config), Work::default());
    ROCPROFILER_STATUS_SUCCESS
}
