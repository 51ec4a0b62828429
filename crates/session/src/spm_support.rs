//! What a GPU can stream.

use std::ffi::c_void;

use att_capture::offer::{Intervals, Step};
use att_capture::options::SPM_VARIABLE;
use att_model::{Code, Result};
use att_sys::sdk::*;

use crate::counter_catalogue::{self, Catalogue};
use crate::gpus::SdkGpu;
use crate::host;

/// Its counters and its intervals, or why it has none.
pub(crate) fn of(sdk: &Sdk, gpu: &SdkGpu) -> Result<(Catalogue, Intervals)> {
    let Some((lister, query)) =
        sdk.spm_iterate_agent_supported_counters.zip(sdk.spm_query_agent_configurations)
    else {
        return Err(Code::ServiceUnavailable
            .error("this rocprofiler-sdk has no SPM")
            .hint("use ROCm 7.14 or later"));
    };
    host::switch_on(SPM_VARIABLE);
    let (counters, mut intervals) = (counter_catalogue::list(sdk, lister, gpu.id()), None::<Intervals>);
    // On a chip without SPM the second query prints to the application's standard output.
    if !counters.is_empty() {
        // SAFETY: the callback runs before this returns.
        unsafe { query(gpu.id(), Some(note_intervals), (&raw mut intervals).cast()) };
    }
    let hint = "SPM takes gfx950, or gfx942 without SR-IOV, and a recent amdgpu; --pmc works without it";
    let intervals = intervals.ok_or_else(|| Code::ServiceUnavailable.error("it has no SPM").hint(hint))?;
    Ok((counters, intervals))
}

unsafe extern "C" fn note_intervals(
    configurations: *mut *const rocprofiler_spm_available_configuration_t,
    count: usize,
    found: *mut c_void,
) -> Status {
    for index in 0..count {
        // SAFETY: the SDK passes `count` pointers, and `found` is the option above.
        let (offered, found) =
            unsafe { (**configurations.add(index), &mut *found.cast::<Option<Intervals>>()) };
        if offered.type_ == ROCPROFILER_SPM_PARAMETER_TYPE_SAMPLE_INTERVAL_SCLK_CYCLES {
            let att_spm_interval_t { min_interval, max_interval } = offered.interval;
            *found = Some(Intervals { min_interval, max_interval, step: Step::MultipleOf32 });
        }
    }
    ROCPROFILER_STATUS_SUCCESS
}
