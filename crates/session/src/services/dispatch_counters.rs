//! `--pmc`: the counters of each launch. While its context runs, the SDK serialises every kernel.

use std::ffi::c_void;
use std::{ptr, slice};

use att_model::service::{LaunchCounters, ServiceRecord};
use att_model::{Launch, Result, known};
use att_sys::sdk::*;

use super::counters;
use crate::host::shielded;
use crate::measuring::Expected;
use crate::recorder::Recorder;
use crate::records::Batch;
use crate::setup::{Setup, needed};

/// Returns its context. Only one such context can run, so all GPUs share it.
pub(super) fn configure(setup: &Setup) -> Result<rocprofiler_context_id_t> {
    let configure = needed(setup.sdk.configure_callback_dispatch_counting_service, "counter collection")?;
    let context = setup.create_context()?;
    // SAFETY: the callbacks live as long as the process.
    let status =
        unsafe { configure(context, Some(on_dispatch), ptr::null_mut(), Some(on_records), ptr::null_mut()) };
    setup.check("to collect counters", status).map(|()| context)
}

unsafe extern "C" fn on_dispatch(
    dispatch: rocprofiler_dispatch_counting_service_data_t,
    config: *mut rocprofiler_counter_config_id_t,
    _: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    if let Some(chosen) = shielded(|| counters::choose(&dispatch.dispatch_info)).flatten() {
        // SAFETY: the SDK passes a slot for this dispatch.
        unsafe { config.write(chosen) };
    }
}

/// Runs on a thread of the SDK's or on the runtime's, perhaps on both at once. The records are gone when it returns.
unsafe extern "C" fn on_records(
    dispatch: rocprofiler_dispatch_counting_service_data_t,
    records: *mut rocprofiler_counter_record_t,
    count: usize,
    _: rocprofiler_user_data_t,
    _: *mut c_void,
) {
    // SAFETY: the SDK passes `count` records.
    let records = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(records, count) } };
    shielded(|| save(&dispatch, records));
}

fn save(
    dispatch: &rocprofiler_dispatch_counting_service_data_t,
    records: &[rocprofiler_counter_record_t],
) -> Option<()> {
    let (recorder, info) = (Recorder::current()?, &dispatch.dispatch_info);
    let setup = &recorder.tool.setup;
    let own = &setup.gpu(info.agent_id.handle)?.counters;
    let mut values = Vec::with_capacity(records.len());
    values.extend(records.iter().filter_map(|record| own.value(&setup.sdk, record.id, record.counter_value)));
    recorder.measuring.as_ref()?.awaited.finish(info.dispatch_id, |Expected { launch, stream, renamed }| {
        Batch::new(&recorder.store).push(&ServiceRecord::Counters(LaunchCounters {
            launch: Launch {
                start_ns: known(dispatch.start_timestamp),
                end_ns: known(dispatch.end_timestamp),
                ..launch
            },
            correlation: known(dispatch.correlation_id.internal),
            stream,
            values,
            renamed: renamed.as_deref().map(str::to_owned),
        }));
    });
    Some(())
}
