//! SPM: what the GPU can stream, and setting it up.

use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::ptr;

use att_sys::sdk::*;

use crate::capture::plan;
use crate::catalogue::{Counter, Kind};
use crate::contexts::{self, status_of};
use crate::counters;
use crate::discovery::switch;
use crate::fatal::die;
use crate::state::measuring::{Config, LaunchService, Measuring};
use crate::state::state;
use crate::tracing::items;

const INTERVALS: RangeInclusive<u64> = 32..=65_504;
const BLOCKS: [&str; 9] = ["SQ", "SPI", "TA", "TD", "TCP", "TCC", "TCA", "CPC", "CPF"];

/// ROCm 7.0 lacks these functions. A library cannot leave out a symbol, so there this GPU has no SPM.
fn is_offered() -> bool {
    matches!(&*plan().chip.gfx_target, "gfx942" | "gfx950") && !plan().scenario.rocm_7_0
}

fn can_stream(counter: &Counter) -> bool {
    is_offered() && matches!(counter.kind, Kind::Basic(block) if BLOCKS.contains(&block))
}

fn check_allowed() -> Result<(), Status> {
    let is_allowed = switch("ROCPROFILER_SPM_BETA_ENABLED") == Some(true);
    if is_allowed { Ok(()) } else { Err(ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_spm_iterate_agent_supported_counters(
    agent: rocprofiler_agent_id_t,
    callback: rocprofiler_available_counters_cb_t,
    data: *mut c_void,
) -> Status {
    // SAFETY: the SDK's contract.
    unsafe { counters::list(agent, can_stream, callback, data) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_spm_query_agent_configurations(
    _: rocprofiler_agent_id_t,
    callback: rocprofiler_spm_available_configurations_cb_t,
    data: *mut c_void,
) -> Status {
    let Some(callback) = callback.filter(|_| is_offered()) else {
        println!("replay: this GPU has no SPM, which the SDK too says on standard output");
        return ROCPROFILER_STATUS_ERROR;
    };
    let offered = rocprofiler_spm_available_configuration_t {
        size: size_of::<rocprofiler_spm_available_configuration_t>() as u64,
        type_: ROCPROFILER_SPM_PARAMETER_TYPE_SAMPLE_INTERVAL_SCLK_CYCLES,
        interval: att_spm_interval_t { min_interval: *INTERVALS.start(), max_interval: *INTERVALS.end() },
    };
    // SAFETY: the tool's own callback and data, with one pointer.
    unsafe { callback(&mut ptr::from_ref(&offered), 1, data) };
    ROCPROFILER_STATUS_SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_spm_create_counter_config(
    agent: rocprofiler_agent_id_t,
    ids: *mut rocprofiler_counter_id_t,
    count: usize,
    parameters: *mut *mut rocprofiler_spm_parameters_t,
    parameter_count: usize,
    id: *mut rocprofiler_counter_config_id_t,
) -> Status {
    // SAFETY: the SDK's contract.
    let (ids, id, last) =
        unsafe { (items(ids, count), &mut *id, items(parameters, parameter_count).last().map(|it| **it)) };
    let spm_interval = last.map_or(4096, |parameter| parameter.value);
    status_of(check_allowed().and_then(|()| {
        if ids.iter().filter_map(|id| Counter::with_id(id.handle)).any(|counter| !can_stream(counter)) {
            return Err(ROCPROFILER_STATUS_ERROR_METRIC_NOT_VALID_FOR_AGENT);
        }
        if !INTERVALS.contains(&spm_interval) || !spm_interval.is_multiple_of(32) {
            die(&format!("the hardware has no SPM interval of {spm_interval}: the SDK could abort"));
        }
        let earlier = state().spm_configs.get(*id);
        let config = Config { spm_interval, ..counters::config_of(agent, ids, earlier.as_deref())? };
        *id = state().spm_configs.add(config);
        Ok(())
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_spm_destroy_counter_config(id: rocprofiler_counter_config_id_t) -> Status {
    state().spm_configs.remove(id);
    ROCPROFILER_STATUS_SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_spm_configure_callback_dispatch_service(
    context: rocprofiler_context_id_t,
    on_dispatch: rocprofiler_spm_dispatch_counting_service_cb_t,
    dispatch_data: *mut c_void,
    on_records: rocprofiler_spm_dispatch_counting_record_cb_t,
    record_data: *mut c_void,
) -> Status {
    let service = LaunchService::Spm(on_dispatch, on_records, [dispatch_data as usize, record_data as usize]);
    contexts::configure(context, |context| {
        check_allowed()?;
        context.measure_by(Measuring::EachLaunch(service)).map(drop)
    })
}
