//! Asking the SDK what it can collect, in a process that runs no application.

use std::path::Path;

use att_capture::offer::{CounterParts, GpuOffer, Offer, OfferedCounter, SamplingOffer};
use att_capture::options::Options;
use att_model::{Code, Error, Result};
use att_sys::sdk::Sdk;

use crate::counter_list::LentList;
use crate::counter_plan::{self, Planner};
use crate::gpus::{self, SdkGpu};
use crate::setup::Setup;
use crate::store::Store;
use crate::tool::SdkCopy;
use crate::{counter_catalogue, counter_faults, sampling_support, spm_support};

/// Loads the SDK at `library`, checks the options' counters, SPM and PC sampling against it, and splits each
/// set of counters into those that fit. With `lists_gpus` it also lists all that each chosen GPU offers.
///
/// `scratch` is an empty folder. The GPU runtime is not started. The SDK may end the process, and reads its
/// counters only once, so call this once, in a process of its own.
pub fn survey(library: &Path, options: &Options, lists_gpus: bool, scratch: &Path) -> Result<Offer> {
    // SAFETY: the caller names it as the SDK.
    let sdk = unsafe { Sdk::open(library) }
        .map_err(|cause| Code::SdkUnusable.error(format!("cannot use rocprofiler-sdk: {cause}")))?;
    let version = sdk.version().map(|part| part.to_string()).join(".");
    let copy = SdkCopy { path: sdk.path().unwrap_or_else(|| library.to_owned()), version, rocprofv3: None };
    let store = Store::create(scratch.to_owned(), true)?;
    let lent_list = LentList::for_sdk(&copy.path, &copy.version, &store)?;
    let mut setup = Setup::new(sdk);
    setup.lacks_counter_list = lent_list.as_ref().is_some_and(|list| list.is_empty);
    let chosen = gpus::chosen(&setup.gpus, options)?;
    counter_plan::load_extra_counters(&setup, options)?;

    let own_gpus = || chosen.iter().map(|&position| &setup.gpus[position]);
    let reads_counters = lists_gpus || options.counter_service().is_some();
    let doubts =
        own_gpus().filter(|_| reads_counters).filter_map(|gpu| counter_faults::cause_of_zeros(&setup, gpu));
    Ok(Offer {
        origin: copy.records_origin(),
        sdk_version: copy.version,
        gpus: own_gpus().filter(|_| lists_gpus).map(|gpu| list(&setup, gpu)).collect(),
        parts: options.passes().iter().map(|pass| check(&setup, &chosen, pass)).collect::<Result<_>>()?,
        warnings: doubts.collect(),
    })
}

/// Refuses what the tool would, and gives the parts that the pass must be run in.
fn check(setup: &Setup, chosen: &[usize], pass: &Options) -> Result<CounterParts> {
    if let Some(wanted) = pass.sampling() {
        setup.on_any_gpu(chosen, |position| {
            sampling_support::choose(&setup.sdk, &setup.gpus[position], wanted)
        })?;
    }
    let Some((service, sets)) = pass.counter_service() else { return Ok(Vec::new()) };
    let mut planner = Planner::new(setup, chosen, service, pass)?;
    let parts: Vec<_> = sets.iter().map(|names| planner.split(names)).collect::<Result<_>>()?;
    // Groups that do not fit become more groups of the same run.
    Ok(if pass.pmc_groups.is_empty() { parts.concat() } else { Vec::new() })
}

fn list(setup: &Setup, gpu: &SdkGpu) -> GpuOffer {
    let mut unavailable = Vec::new();
    let mut note = |service: &str, cause: Error| unavailable.push(format!("{service}: {cause}"));
    let counters = counter_plan::counters_of(setup, gpu).map_err(|cause| note("counters", cause));
    let methods = sampling_support::of(&setup.sdk, gpu).map_err(|cause| note("PC sampling", cause));
    let spm = spm_support::of(&setup.sdk, gpu).map_err(|cause| note("SPM", cause)).ok();

    let counters = counters.unwrap_or_default().into_values().map(|counter| OfferedCounter {
        spm: spm.as_ref().is_some_and(|(streamed, _)| streamed.contains_key(&counter.name)),
        dimensions: counter_catalogue::dimensions(&setup.sdk, &counter),
        name: counter.name,
        description: counter.description,
        block: counter.block,
        expression: counter.expression,
    });
    let methods = methods.unwrap_or_default().into_iter().map(|offered| SamplingOffer {
        method: offered.method.to_string(),
        unit: offered.unit.to_string(),
        intervals: offered.intervals,
    });
    let spec = &gpu.agent.spec;
    GpuOffer {
        index: spec.number(),
        gfx_target: spec.gfx_target.clone(),
        name: spec.name.clone(),
        counters: counters.collect(),
        pc_sampling: methods.collect(),
        spm: spm.map(|(_, intervals)| intervals),
        unavailable,
    }
}
