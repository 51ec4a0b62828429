//! `--spm`: counters that the hardware streams during each launch. The SDK serialises every kernel for it.
//!
//! This takes the callback form, since the buffered one does not tell of lost data.

use std::ffi::c_void;
use std::{ptr, slice};

use att_model::service::{ServiceRecord, SpmSamples};
use att_model::{Code, Result, known};
use att_sys::sdk::*;

use super::counters;
use crate::host::shielded;
use crate::recorder::Recorder;
use crate::records::Batch;
use crate::setup::{Setup, needed};

/// One call can bring millions of values, and a reader holds a record whole.
const VALUES_IN_A_RECORD: usize = 1 << 14;

/// Returns its context.
pub(super) fn configure(setup: &Setup) -> Result<rocprofiler_context_id_t> {
    let configure = needed(setup.sdk.spm_configure_callback_dispatch_service, "SPM")?;
    let context = setup.create_context()?;
    // SAFETY: the callbacks live as long as the process.
    let status =
        unsafe { configure(context, Some(on_dispatch), ptr::null_mut(), Some(on_records), ptr::null_mut()) };
    setup.check("SPM", status).map(|()| context)
}

unsafe extern "C" fn on_dispatch(
    dispatch: *const rocprofiler_spm_dispatch_counting_service_data_t,
    config: *mut rocprofiler_counter_config_id_t,
    _: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    // SAFETY: the SDK passes the dispatch, and a slot for it.
    shielded(|| unsafe {
        counters::choose(&dispatch.as_ref()?.dispatch_info).map(|chosen| config.write(chosen))
    });
}

/// Comes several times for a launch, each time with one XCC's data, and last with none.
unsafe extern "C" fn on_records(
    dispatch: *const rocprofiler_spm_dispatch_counting_service_data_t,
    records: *mut *const rocprofiler_spm_counter_record_t,
    count: usize,
    flags: rocprofiler_spm_record_flag_t,
    _: rocprofiler_user_data_t,
    _: *mut c_void,
) {
    // SAFETY: the SDK passes the dispatch and `count` pointers to records, none of them null.
    let (dispatch, records) = unsafe {
        let records =
            if count == 0 { &[] } else { slice::from_raw_parts(records.cast_const().cast(), count) };
        (dispatch.as_ref(), records)
    };
    shielded(|| save(dispatch?, records, flags));
}

fn save(
    dispatch: &rocprofiler_spm_dispatch_counting_service_data_t,
    records: &[&rocprofiler_spm_counter_record_t],
    flags: rocprofiler_spm_record_flag_t,
) -> Option<()> {
    let recorder = Recorder::current()?;
    let (setup, awaited) = (&recorder.tool.setup, &recorder.measuring.as_ref()?.awaited);
    let info = &dispatch.dispatch_info;
    let launch = counters::launch_of(info, &awaited.get(info.dispatch_id)?, recorder);
    let (gpu, correlation) = (setup.gpu(launch.shape.agent)?, known(dispatch.correlation_id.internal));
    let has_loss = flags & ROCPROFILER_SPM_RECORD_FLAG_DATA_LOSS != 0;
    if has_loss {
        // The store tells each message once.
        let message = format!("SPM lost data on {}; the records mark each gap", gpu.describe());
        recorder.store.problem(Code::SpmDataLost.error(message));
    }
    let mut batch = Batch::new(&recorder.store);
    let mut parts = records.chunks(VALUES_IN_A_RECORD).collect::<Vec<_>>();
    if parts.is_empty() && has_loss {
        parts.push(&[]);
    }
    for (index, part) in parts.into_iter().enumerate() {
        let value = |record: &&rocprofiler_spm_counter_record_t| {
            Some((record.timestamp, gpu.counters.value(&setup.sdk, record.id, record.value)?))
        };
        let (is_after_loss, values) = (has_loss && index == 0, part.iter().filter_map(value).collect());
        batch.push(&ServiceRecord::Spm(SpmSamples { launch, correlation, is_after_loss, values }));
    }
    drop(batch);
    if flags & ROCPROFILER_SPM_RECORD_FLAG_DISPATCH_END != 0 {
        awaited.finish(launch.dispatch_id, drop);
    }
    Some(())
}
