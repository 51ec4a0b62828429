//! What the three services that read counters share: their sets, and the choice of a launch.

use att_capture::options::{CounterService, Options};
use att_model::{Code, Error, Launch, Result, Shape, counted};
use att_sys::sdk::*;

use super::launches::{launch, launching_thread, shape_of};
use super::{marker_trace, streams};
use crate::awaited::Expected;
use crate::counter_faults;
use crate::counter_plan::Planner;
use crate::recorder::Recorder;
use crate::setup::Setup;

/// Gives each chosen GPU its sets. What is left out on some of them becomes one of the `problems`.
pub(super) fn prepare(
    setup: &mut Setup,
    chosen: &[usize],
    (service, asked): (CounterService, &[Vec<String>]),
    options: &Options,
    problems: &mut Vec<Error>,
) -> Result<()> {
    let mut planner = Planner::new(setup, chosen, service, options)?;
    let mut sets = asked.iter().map(|names| planner.split(names)).collect::<Result<Vec<_>>>()?.concat();
    let left = if options.pmc_groups.is_empty() { sets.split_off(1) } else { Vec::new() };
    // A launcher that could not ask the SDK beforehand reads in the journal what needs further runs.
    if !left.is_empty() && options.run_id.is_none() {
        return Err(do_not_fit(&[sets, left].concat()));
    }
    let configs = planner.configs(&sets)?;
    problems.append(&mut planner.warnings);
    for (position, own) in configs {
        let gpu = &mut setup.gpus[position];
        problems.extend(own.counters().filter_map(|counter| counter_faults::wrong_definition(gpu, counter)));
        gpu.counters = own;
    }
    setup.counters_left = left;
    Ok(())
}

fn do_not_fit(sets: &[Vec<String>]) -> Error {
    let listed = sets.iter().map(|names| names.join(",")).collect::<Vec<_>>().join("; ");
    Code::CountersDoNotFit
        .error(format!("the counters take {}: {listed}", counted(sets.len() as u64, "run")))
        .hint("keep one of those sets, or let att-launch run the application; in pmc_groups they take turns")
}

/// The set for a launch, if it is chosen. This runs on the launching thread.
pub(super) fn choose(info: &rocprofiler_kernel_dispatch_info_t) -> Option<rocprofiler_counter_config_id_t> {
    let thread = launching_thread(info.dispatch_id);
    let counted =
        launch(info.dispatch_id, || shape_of(info, thread)).filter(|counted| counted.is_measured)?;
    let recorder = Recorder::current()?;
    let own = &recorder.tool.setup.gpu(info.agent_id.handle)?.counters;
    let config = own.next_config(recorder.options.pmc_group_interval)?;
    let (stream, renamed) = (streams::current(), marker_trace::launch_name(recorder));
    let expected = Expected { number: counted.number, thread, stream, renamed };
    recorder.measuring.as_ref()?.awaited.add(info.dispatch_id, expected);
    Some(config)
}

/// A chosen launch, without its times.
#[inline]
pub(super) fn launch_of(
    info: &rocprofiler_kernel_dispatch_info_t,
    expected: &Expected,
    recorder: &Recorder,
) -> Launch {
    let shape =
        Shape { kernel_id: recorder.kernels.known_id(info.kernel_id), ..shape_of(info, expected.thread) };
    Launch { dispatch_id: info.dispatch_id, number: expected.number, shape, ..Launch::default() }
}
