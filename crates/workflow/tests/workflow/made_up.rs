//! Journals and traces that no application made.

use att_capture::Options;
use att_capture::journal::{Agent, CodeObject, Journal, Kernel, Launch, Settings, Shape};
use att_decode::DecodedDispatch;
use att_model::{Code, DispatchInfo, EngineHealth};
use att_workflow::diagnose::{Diagnosis, Evidence, diagnose};
use att_workflow::processes::TracedProcess;

pub const AGENT: u64 = 300;

/// A process on a GPU with four engines. Each kernel is a symbol, whether it matched, and its launches' microseconds.
pub fn process(kernels: &[(&str, bool, &[u64])]) -> TracedProcess {
    let mut journal = Journal { settings: Some(Settings::default()), ..Journal::default() };
    journal.agents.push(Agent { handle: AGENT, shader_engines: 4, selected: true, ..Agent::default() });
    journal.code_objects.insert(1, CodeObject { id: 1, agent: AGENT, ..CodeObject::default() });
    for (id, &(symbol, matched, times)) in (1..).zip(kernels) {
        let launches = times.len() as u64;
        let kernel =
            Kernel { id, code_object_id: 1, symbol: format!("{symbol}.kd"), matched, ..Kernel::default() };
        journal.kernels.insert(id, Kernel { launches, counted_launches: launches, ..kernel });
        for (number, time) in (1..).zip(times) {
            let dispatch_id = journal.launches.len() as u64 + 1;
            let shape = Shape { kernel_id: id, agent: AGENT, grid: [256, 1, 1], ..Shape::default() };
            journal.launches.push(Launch {
                dispatch_id,
                number,
                shape,
                start_ns: 1,
                end_ns: 1 + time * 1000,
            });
        }
    }
    TracedProcess { journal, ..TracedProcess::default() }
}

pub fn engine(shader_engine: u32, waves: u64, problems: &[Code]) -> EngineHealth {
    let problems = problems.iter().map(|code| code.error("from the decoder")).collect();
    EngineHealth { shader_engine, waves, problems, ..EngineHealth::default() }
}

pub fn dispatch(chip: &str, engines: Vec<EngineHealth>) -> DecodedDispatch {
    let info = DispatchInfo { agent: AGENT, gfx_target: Some(chip.to_owned()), ..DispatchInfo::default() };
    DecodedDispatch { info, engines, ..DecodedDispatch::default() }
}

pub fn options(settings: &[(&str, &str)]) -> Options {
    let mut options = Options::default();
    settings.iter().for_each(|(key, value)| options.set(key, value).unwrap());
    options
}

pub fn diagnose_run(
    settings: &[(&str, &str)],
    process: TracedProcess,
    dispatches: &[DecodedDispatch],
) -> Diagnosis {
    diagnose(&Evidence {
        options: &options(settings),
        processes: &[process],
        dispatches,
        obstacle: None,
        gpus: &[],
    })
}
