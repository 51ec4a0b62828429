//! The methods of PC sampling that a GPU offers just now.

use std::ffi::c_void;

use att_capture::offer::{Intervals, Step};
use att_capture::options::{PC_SAMPLING_VARIABLE, Sampling, SamplingMethod, SamplingUnit};
use att_model::{Code, Error, Result};
use att_sys::sdk::*;

use crate::gpus::SdkGpu;
use crate::host;
use crate::setup::needed;

const METHODS: [(SamplingMethod, rocprofiler_pc_sampling_method_t); 2] = [
    (SamplingMethod::Stochastic, ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC),
    (SamplingMethod::HostTrap, ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP),
];

const UNITS: [(SamplingUnit, rocprofiler_pc_sampling_unit_t); 3] = [
    (SamplingUnit::Instructions, ROCPROFILER_PC_SAMPLING_UNIT_INSTRUCTIONS),
    (SamplingUnit::Cycles, ROCPROFILER_PC_SAMPLING_UNIT_CYCLES),
    (SamplingUnit::Time, ROCPROFILER_PC_SAMPLING_UNIT_TIME),
];

const CHIPS: &str = "host_trap takes gfx90a, gfx94x, gfx950 or gfx12, and stochastic gfx94x, gfx950 or gfx1250, \
                     each with a recent amdgpu";

pub(crate) struct Offered {
    pub method: SamplingMethod,
    pub unit: SamplingUnit,
    pub intervals: Intervals,
    /// The same in the SDK's numbers.
    pub raw: rocprofiler_pc_sampling_configuration_t,
}

/// There is at least one.
pub(crate) fn of(sdk: &Sdk, gpu: &SdkGpu) -> Result<Vec<Offered>> {
    let query = needed(sdk.query_pc_sampling_agent_configurations, "PC sampling")?;
    host::switch_on(PC_SAMPLING_VARIABLE);
    let mut offers = Vec::<Offered>::new();
    // SAFETY: the callback runs before this returns.
    match unsafe { query(gpu.id(), Some(collect), (&raw mut offers).cast()) } {
        ROCPROFILER_STATUS_SUCCESS if offers.is_empty() => Err(unavailable("it has no PC sampling", CHIPS)),
        ROCPROFILER_STATUS_SUCCESS => Ok(offers),
        status => Err(refusal(sdk, status)),
    }
}

/// The offer that takes `wanted`, or else the nearest that would do.
pub(crate) fn choose(sdk: &Sdk, gpu: &SdkGpu, wanted: Sampling) -> Result<Offered> {
    let mut offers = of(sdk, gpu)?;
    let own = offers.iter().position(|offer| (offer.method, offer.unit) == (wanted.method, wanted.unit));
    let offer = offers.swap_remove(own.unwrap_or(0));
    let Offered { method, unit, intervals, .. } = offer;
    let is_in_use = intervals.min_interval == intervals.max_interval;
    if is_in_use && (own.is_none() || wanted.interval != intervals.min_interval) {
        let interval = intervals.min_interval;
        return Err(unavailable(
            "another process samples it, and a GPU has one setting for all",
            &format!(
                "wait, or use --pc-sampling-method {method} --pc-sampling-unit {unit} --pc-sampling-interval {interval}"
            ),
        ));
    }
    if own.is_none() {
        let hint = format!("use --pc-sampling-method {method} --pc-sampling-unit {unit}");
        return Err(unavailable(&format!("it has no {} sampling", wanted.method), &hint));
    }
    intervals
        .check("--pc-sampling-interval", wanted.interval, &format!("its {method} sampling"))
        .map(|()| offer)
}

/// What a status of either call of PC sampling means.
pub(crate) fn refusal(sdk: &Sdk, status: Status) -> Error {
    match status {
        ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_KERNEL => {
            unavailable("its driver is too old for PC sampling", "update amdgpu")
        }
        ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE => {
            unavailable("it has no such PC sampling, or another process or a debugger holds it", CHIPS)
        }
        _ => unavailable(
            &format!("rocprofiler-sdk refused PC sampling: {}", sdk.describe(status)),
            "att-launch probe checks /dev/kfd, and ROCPROFILER_LOG_LEVEL=info shows the SDK's reasons",
        ),
    }
}

fn unavailable(message: &str, hint: &str) -> Error {
    Code::ServiceUnavailable.error(message).hint(hint)
}

unsafe extern "C" fn collect(
    configurations: *const rocprofiler_pc_sampling_configuration_t,
    count: usize,
    found: *mut c_void,
) -> Status {
    let mut next = configurations;
    for _ in 0..count {
        // SAFETY: the SDK passes `count` structs, each of its own `size`, and `found` is the vector above.
        unsafe {
            (*found.cast::<Vec<Offered>>()).extend(Offered::new(*next));
            next = next.byte_add((*next).size as usize);
        }
    }
    ROCPROFILER_STATUS_SUCCESS
}

impl Offered {
    /// `None` for a method or a unit of a later release.
    fn new(raw: rocprofiler_pc_sampling_configuration_t) -> Option<Self> {
        let doubles = raw.flags & ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2 != 0;
        let step = if doubles { Step::PowerOfTwo } else { Step::Any };
        Some(Self {
            method: METHODS.iter().find(|(_, number)| *number == raw.method)?.0,
            unit: UNITS.iter().find(|(_, number)| *number == raw.unit)?.0,
            intervals: Intervals { min_interval: raw.min_interval, max_interval: raw.max_interval, step },
            raw,
        })
    }
}
