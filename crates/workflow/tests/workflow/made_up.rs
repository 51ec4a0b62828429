//! Journals and traces that no application made.

use att_capture::Options;
use att_capture::journal::{Journal, Settings};
use att_decode::DecodedDispatch;
use att_model::{Code, CodeObject, DispatchInfo, EngineHealth, Gpu, Kernel, Launch, Shape};
use att_workflow::diagnose::{Diagnosis, Evidence, diagnose};
use att_workflow::processes::TracedProcess;

pub const AGENT: u64 = 300;

/// A process on a GPU with four engines. Each kernel is a symbol, whether it matched, and its launches' microseconds.
pub fn process(kernels: &[(&str, bool, &[u64])]) -> TracedProcess {
    let mut journal = Journal { settings: Some(Settings::default()), ..Journal::default() };
    journal.process.gpus.push(Gpu { handle: AGENT, shader_engines: Some(4), ..Gpu::default() });
    journal.engine_masks.insert(AGENT, 1);
    journal.process.code_objects.insert(1, CodeObject { id: 1, agent: Some(AGENT), ..CodeObject::default() });
    for (id, &(symbol, matched, times)) in (1..).zip(kernels) {
        let launches = times.len() as u64;
        let kernel =
            Kernel { id, code_object_id: 1, symbol: format!("{symbol}.kd"), matched, ..Kernel::default() };
        journal.process.kernels.insert(id, Kernel { launches, counted_launches: launches, ..kernel });
        for (number, time) in (1..).zip(times) {
            let dispatch_id = journal.process.launches.len() as u64 + 1;
            let shape = Shape { kernel_id: id, agent: AGENT, grid: Some([256, 1, 1]), ..Shape::default() };
            journal.process.launches.push(Launch {
                dispatch_id,
                number: Some(number),
                shape,
                start_ns: Some(1),
                end_ns: Some(1 + time * 1000),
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
    let mut info = DispatchInfo::numbered(AGENT, 0);
    info.gpu.gfx_target = Some(chip.to_owned());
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
