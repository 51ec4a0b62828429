//! `--pmc`: the counters of each launch. While its context runs, the SDK serialises every kernel.

use std::ffi::c_void;
use std::{ptr, slice};

use att_model::service::TimedLaunch;
use att_model::{Launch, Result, known};
use att_sys::sdk::*;

use super::counters;
use crate::host::shielded;
use crate::recorder::Recorder;
use crate::setup::{Setup, needed};

/// The counters of so many launches are written at once, so that a short run loses none at the abort that ends
/// a GPU fault. Later ones are queued, as a write costs many times what the record does.
const WRITTEN_AT_ONCE: u64 = 256;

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
    let values = records.iter().filter_map(|record| own.value(&setup.sdk, record.id, record.counter_value));
    let awaited = &recorder.measuring.as_ref()?.awaited;
    awaited.finish(info.dispatch_id, |expected| {
        let (start_ns, end_ns) = (known(dispatch.start_timestamp), known(dispatch.end_timestamp));
        let timed = TimedLaunch {
            launch: Launch { start_ns, end_ns, ..counters::launch_of(info, &expected, recorder) },
            correlation: known(dispatch.correlation_id.internal),
            stream: expected.stream,
            renamed: expected.renamed.as_deref(),
        };
        recorder.records.encode(|encoder| encoder.push_counters(&timed, values));
        if awaited.arrived() < WRITTEN_AT_ONCE || recorder.has_ended() {
            recorder.records.flush(&recorder.store);
        }
    });
    Some(())
}
