//! The counters of a whole GPU. They add up from the start of their context.

use std::ffi::c_void;

use att_sys::sdk::*;

use crate::agents::MACHINE;
use crate::contexts::{self, status_of};
use crate::counter_values::Work;
use crate::launch_counters;
use crate::state::contexts::Contexts;
use crate::state::measuring::{DeviceService, Measuring};
use crate::state::queue::Launch;
use crate::state::registry::Progress;
use crate::state::state;

/// The counts are returned to the caller, so a buffer stays empty.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_configure_device_counting_service(
    context: rocprofiler_context_id_t,
    _: rocprofiler_buffer_id_t,
    agent: rocprofiler_agent_id_t,
    on_start: rocprofiler_device_counting_service_cb_t,
    data: *mut c_void,
) -> Status {
    contexts::configure(context, |context| {
        let gpu = MACHINE.gpu(agent).ok_or(ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND)?;
        match context.measure_by(Measuring::Devices(Vec::new()))? {
            Measuring::Devices(devices) if devices.iter().all(|device| device.gpu != gpu) => {
                devices.push(DeviceService {
                    gpu,
                    on_start,
                    data: data as usize,
                    config: None,
                    work: Work::default(),
                });
                Ok(())
            }
            _ => Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT),
        }
    })
}

/// Adds a kernel that has run.
pub fn count(contexts: &mut Contexts, launch: &Launch) {
    let services =
        contexts.measuring().filter_map(|it| if let Measuring::Devices(all) = it { Some(all) } else { None });
    for device in services.flatten().filter(|device| MACHINE.gpu(launch.info.agent_id) == Some(device.gpu)) {
        let work = Work::of(&launch.info, launch.duration_ns);
        device.work =
            Work { waves: device.work.waves + work.waves, cycles: device.work.cycles + work.cycles, ..work };
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_sample_device_counting_service(
    context: rocprofiler_context_id_t,
    _: rocprofiler_user_data_t,
    flags: rocprofiler_counter_flag_t,
    room: *mut rocprofiler_counter_record_t,
    count: *mut usize,
) -> Status {
    if room.is_null() || count.is_null() || flags != ROCPROFILER_COUNTER_FLAG_NONE {
        return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    }
    status_of(running_services(context).and_then(|devices| {
        let counting = devices.iter().filter_map(|device| Some((device.config.as_ref()?, device.work)));
        let records: Vec<_> =
            counting.flat_map(|(config, work)| launch_counters::records(config, 0, work)).collect();
        // SAFETY: by the SDK's contract, `count` says how many records there is room for.
        unsafe {
            if count.replace(records.len()) < records.len() {
                return Err(ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES);
            }
            room.copy_from_nonoverlapping(records.as_ptr(), records.len());
        }
        Ok(())
    }))
}

fn running_services(id: rocprofiler_context_id_t) -> Result<Vec<DeviceService>, Status> {
    let state = state();
    let context = &state.contexts.all[state.contexts.index(id)?];
    match &context.measuring {
        _ if state.registry.finalized != Progress::No => Err(ROCPROFILER_STATUS_ERROR_FINALIZED),
        _ if !context.active => Err(ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED),
        _ if !state.registry.intercepting => Err(ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED),
        Some(Measuring::Devices(devices)) => Ok(devices.clone()),
        _ => Err(ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID),
    }
}
