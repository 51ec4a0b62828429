//! The counters of each launch, whole or streamed: asking the tool for a set, and delivering the values.

use std::ffi::c_void;
use std::ptr;

use att_sys::sdk::*;

use crate::agents::MACHINE;
use crate::contexts;
use crate::counter_values::{self, CLOCK_MHZ, Work};
use crate::fatal::{Callback, die};
use crate::state::measuring::{Config, LaunchService, Measurement, Measuring};
use crate::state::queue::Launch;
use crate::state::state;

/// SPM's buffer is modelled to hold this many intervals of a launch. Earlier ones are lost.
const INTERVALS_HELD: u64 = 256;

#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_configure_callback_dispatch_counting_service(
    context: rocprofiler_context_id_t,
    on_dispatch: rocprofiler_dispatch_counting_service_cb_t,
    dispatch_data: *mut c_void,
    on_records: rocprofiler_dispatch_counting_record_cb_t,
    record_data: *mut c_void,
) -> Status {
    let service =
        LaunchService::Counters(on_dispatch, on_records, [dispatch_data as usize, record_data as usize]);
    contexts::configure(context, |context| context.measure_by(Measuring::EachLaunch(service)).map(drop))
}

/// Runs the dispatch callback, on the launching thread. It shares the thread trace's word.
pub fn offer(launch: &mut Launch) {
    let Some(service) = state().contexts.launch_service().filter(|_| launch.info.dispatch_id != 0) else {
        return;
    };
    let mut user =
        rocprofiler_user_data_t { value: launch.dispatch_trace.as_ref().map_or(0, |trace| trace.user) };
    let mut id = rocprofiler_counter_config_id_t::default();
    // SAFETY: the tool's own callback and data.
    Callback::Dispatch.run(|| unsafe {
        match service {
            LaunchService::Counters(ask, _, [data, _]) => {
                ask.map(|ask| ask(counted(launch, 0, 0), &mut id, &mut user, data as *mut c_void))
            }
            LaunchService::Spm(ask, _, [data, _]) => {
                ask.map(|ask| ask(&streamed(launch), &mut id, &mut user, data as *mut c_void))
            }
        }
    });
    launch.dispatch_trace.iter_mut().for_each(|trace| trace.user = user.value);
    if id.handle == 0 {
        return;
    }
    let config = match service {
        LaunchService::Counters(..) => state().counter_configs.get(id),
        LaunchService::Spm(..) => state().spm_configs.get(id),
    };
    let Some(config) = config.filter(|config| MACHINE.gpu(launch.info.agent_id) == Some(config.gpu)) else {
        die("a dispatch callback named a config that is unknown, or another GPU's: the SDK would abort");
    };
    launch.measurement = Some(Measurement { service, config, user });
}

/// Runs the record callback, after COMPLETE.
pub fn deliver(launch: &Launch, start: u64) {
    match &launch.measurement {
        Some(Measurement { service: LaunchService::Counters(_, Some(take), [_, data]), config, user }) => {
            let recorded = launch.recorded.map_or(&[][..], |recorded| &recorded.counters);
            let work = Work { recorded, ..Work::of(&launch.info, launch.duration_ns) };
            let mut records = records(config, launch.info.dispatch_id, work);
            let dispatch = counted(launch, start, start + launch.duration_ns);
            // SAFETY: the tool's own callback and data, with that many records.
            Callback::Buffer.run(|| unsafe {
                take(dispatch, records.as_mut_ptr(), records.len(), *user, *data as *mut c_void)
            });
        }
        Some(Measurement { service: LaunchService::Spm(_, Some(take), [_, data]), config, user }) => {
            let (records, has_loss) = stream(config, launch, start);
            let mut pointers: Vec<_> = records.iter().map(ptr::from_ref).collect();
            let loss = if has_loss { ROCPROFILER_SPM_RECORD_FLAG_DATA_LOSS } else { 0 };
            let calls = [
                (pointers.as_mut_ptr(), pointers.len(), ROCPROFILER_SPM_RECORD_FLAG_DATA | loss),
                (ptr::null_mut(), 0, ROCPROFILER_SPM_RECORD_FLAG_DISPATCH_END),
            ];
            for (first, count, flags) in calls {
                // SAFETY: as above.
                Callback::Buffer.run(|| unsafe {
                    take(&streamed(launch), first, count, flags, *user, *data as *mut c_void)
                });
            }
        }
        _ => {}
    }
}

/// A record for each instance of each counter.
pub fn records(config: &Config, dispatch_id: u64, work: Work) -> Vec<rocprofiler_counter_record_t> {
    let instances = config.counters.iter().flat_map(|counter| counter_values::instances(counter, work));
    let record = |(id, counter_value)| rocprofiler_counter_record_t {
        id,
        counter_value,
        dispatch_id,
        agent_id: MACHINE.handle(config.gpu),
        ..Default::default()
    };
    instances.map(record).collect()
}

/// The launch's counts, spread evenly over its intervals, and whether some of those were lost.
fn stream(config: &Config, launch: &Launch, start: u64) -> (Vec<rocprofiler_spm_counter_record_t>, bool) {
    let work = Work::of(&launch.info, launch.duration_ns);
    let (totals, intervals) =
        (records(config, launch.info.dispatch_id, work), work.cycles.div_ceil(config.spm_interval));
    let mut records = Vec::new();
    for interval in intervals.saturating_sub(INTERVALS_HELD)..intervals {
        let until = |total: f64, interval: u64| (total * interval as f64 / intervals as f64).floor();
        records.extend(totals.iter().map(|total| rocprofiler_spm_counter_record_t {
            size: size_of::<rocprofiler_spm_counter_record_t>() as u64,
            dispatch_id: total.dispatch_id,
            id: total.id,
            agent_id: total.agent_id,
            timestamp: start / 1000 * CLOCK_MHZ + (interval + 1) * config.spm_interval,
            value: until(total.counter_value, interval + 1) - until(total.counter_value, interval),
        }));
    }
    (records, intervals > INTERVALS_HELD)
}

fn counted(
    launch: &Launch,
    start_timestamp: u64,
    end_timestamp: u64,
) -> rocprofiler_dispatch_counting_service_data_t {
    rocprofiler_dispatch_counting_service_data_t {
        size: size_of::<rocprofiler_dispatch_counting_service_data_t>() as u64,
        correlation_id: launch.correlation_id(),
        start_timestamp,
        end_timestamp,
        dispatch_info: launch.info,
    }
}

fn streamed(launch: &Launch) -> rocprofiler_spm_dispatch_counting_service_data_t {
    rocprofiler_spm_dispatch_counting_service_data_t {
        size: size_of::<rocprofiler_spm_dispatch_counting_service_data_t>() as u64,
        correlation_id: launch.correlation_id(),
        dispatch_info: launch.info,
    }
}
