//! The SDK's services, one to a file. Each asks the SDK for its callbacks, and turns the SDK's structs
//! into calls of the [`Recorder`](crate::recorder::Recorder).

mod arguments;
mod buffered;
mod call_trace;
mod code_objects;
mod counters;
mod device_counters;
mod dispatch_counters;
mod driver_trace;
mod hsa_table;
mod kernel_trace;
mod kinds;
mod launches;
mod marker_trace;
mod markers;
mod memory_trace;
mod payload;
mod pc_sampling;
mod shader_data;
mod spm;
mod streams;
mod thread_trace;
mod tracing;

use att_capture::options::{CounterService, Options};
use att_model::{Error, Result};
use att_sys::sdk::rocprofiler_context_id_t;

use crate::setup::Setup;
use crate::{counter_plan, gpus};

/// Configures what the options ask for on the GPUs that allow it, and returns what is wrong with the others.
pub(crate) fn configure(setup: &mut Setup, options: &Options) -> Vec<Error> {
    let mut problems = Vec::new();
    if let Err(problem) = configure_all(setup, options, &mut problems) {
        problems.push(problem);
    }
    problems
}

fn configure_all(setup: &mut Setup, options: &Options, problems: &mut Vec<Error>) -> Result<()> {
    let chosen = gpus::chosen(&setup.gpus, options)?;
    counter_plan::load_extra_counters(setup, options)?;
    let measuring_context = configure_measuring(setup, &chosen, options, problems)?;
    let dispatch_context = thread_trace::dispatch_context(setup, options)?;
    for position in chosen {
        let configured = thread_trace::configure(setup, position, dispatch_context, options, problems);
        let gpu = &mut setup.gpus[position];
        gpu.agent.selected = configured.is_ok();
        if let Err(problem) = configured {
            let message = format!("{} is not traced: {}", gpu.describe(), problem.message);
            problems.push(Error { message, ..problem });
        }
    }
    if !setup.gpus.iter().any(|gpu| gpu.agent.selected) {
        return Ok(());
    }
    let callbacks = setup.create_context()?;
    if options.watches_launches() {
        code_objects::configure(setup, callbacks)?;
        launches::configure(setup, callbacks, options)?;
    }
    markers::configure(setup, callbacks, options)?;
    hsa_table::configure(setup, options);
    // Starting the tracer while dispatches are already being watched can hang the next traced kernel.
    setup.standing = dispatch_context.into_iter().chain(measuring_context).chain([callbacks]).collect();
    tracing::configure(setup, callbacks, options, problems)
}

/// Configures the one of counters, SPM and PC sampling that a run can have. Returns its standing context.
fn configure_measuring(
    setup: &mut Setup,
    chosen: &[usize],
    options: &Options,
    problems: &mut Vec<Error>,
) -> Result<Option<rocprofiler_context_id_t>> {
    if let Some(wanted) = options.sampling() {
        return pc_sampling::configure(setup, chosen, wanted, problems).map(Some);
    }
    let Some((service, sets)) = options.counter_service() else { return Ok(None) };
    counters::prepare(setup, chosen, (service, sets), options, problems)?;
    match service {
        CounterService::Dispatch => dispatch_counters::configure(setup).map(Some),
        CounterService::Spm => spm::configure(setup).map(Some),
        CounterService::Device => device_counters::configure(setup).map(|()| None),
    }
}
