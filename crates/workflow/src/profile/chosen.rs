//! The launches that the first run shows to matter, and whether a later run met them again.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;

use att_analysis::{Candidates, TypicalLaunch, choose_launches};
use att_capture::Options;
use att_capture::filter::{KernelFilter, UNKNOWN_KERNEL};
use att_capture::options::{OwnLaunches, Ranges, code_mark, file_size};
use att_model::service::{RecordSource, ServiceRecord};
use att_model::{Code, Error, Gpu, Kernel, Launch, Process, Result};

use super::settings::Settings;
use crate::diagnose;
use crate::manifest::{ChosenLaunch, Manifest};
use crate::processes::shortened;

const NAME_WIDTH: usize = 80;

/// The launches to measure; at least one.
pub struct Chosen {
    /// The costliest kernel's first.
    pub launches: Vec<ChosenLaunch>,
    /// The same, as the tool finds them.
    filters: Vec<OwnLaunches>,
    /// The costliest kernel's GPU.
    pub gpu: Gpu,
    /// A collective that ran.
    pub collective: Option<String>,
}

impl Chosen {
    /// Chooses from the run that `timing` describes, or says why nothing can be.
    pub fn from_run(timing: &Manifest, settings: &Settings) -> Result<Self> {
        let sources = sources(timing)?;
        // As for a thread trace, the runtime's own kernels count only if they are named.
        let kernels = KernelFilter::new(&Options { thread_trace: Some(true), ..settings.options.clone() })?;
        let Options { dispatch, dispatch_id, after, .. } = &settings.options;
        let holds = |set: &Option<Ranges>, number| set.as_ref().is_none_or(|set| set.contains(number));
        let candidates = Candidates {
            top: settings.top,
            after: after.unwrap_or_default(),
            kernel: &|kernel| kernels.matches(&kernel.symbol),
            launch: &|launch| {
                holds(dispatch, launch.number.unwrap_or(0)) && holds(dispatch_id, launch.dispatch_id)
            },
        };
        let choice = choose_launches(&sources, &candidates)?;
        let Some(first) = choice.launches.first() else {
            return Err(why_none(&sources, &kernels, &settings.options, choice.collective));
        };
        let process = |typical: &TypicalLaunch| sources[typical.source].process();
        Ok(Self {
            launches: choice.launches.iter().map(|typical| entry(typical, process(typical))).collect(),
            filters: choice.launches.iter().filter_map(|typical| filter(typical, process(typical))).collect(),
            gpu: process(first).gpu(first.launch.shape.agent).cloned().unwrap_or_default(),
            collective: choice.collective,
        })
    }

    /// `options`, narrowed to these launches. Other ranks and GPUs then run undisturbed.
    pub fn narrow(&self, options: Options) -> Options {
        let all = |number: fn(&ChosenLaunch) -> Option<u32>| {
            let numbers: Option<Vec<_>> = self.launches.iter().map(number).collect();
            Ranges::of(numbers?.into_iter().map(u64::from))
        };
        let gpu_index = all(|launch| launch.gpu).or(options.gpu_index.clone());
        let ranks = all(|launch| launch.rank).or(options.ranks.clone());
        // Samples are sparse, so they cover every launch of these kernels.
        let launch_of = match options.sampling().is_some() {
            true => self.filters.iter().cloned().map(OwnLaunches::with_any_number).collect(),
            false => self.filters.clone(),
        };
        Options { launch_of, gpu_index, ranks, ..options }
    }

    /// The warning for those that the run of `manifest` did not measure.
    pub fn without_partner(&self, manifest: &Manifest) -> Result<Option<Error>> {
        let mut measured = BTreeSet::new();
        for trace in &manifest.dispatches {
            measured.insert(trace.info.mangled_kernel().unwrap_or(UNKNOWN_KERNEL).to_owned());
        }
        let only_traced = manifest.processes.iter().all(|process| process.records.is_empty());
        for source in if only_traced { Vec::new() } else { sources(manifest)? } {
            source.stream(&mut |record| {
                let launch: Option<&Launch> = match record {
                    ServiceRecord::Counters(counted) => Some(&counted.launch),
                    ServiceRecord::Spm(streamed) => Some(&streamed.launch),
                    _ => None,
                };
                let kernel = launch.and_then(|launch| source.process().kernels.get(&launch.shape.kernel_id));
                measured.extend(kernel.map(|kernel| kernel.mangled_name().to_owned()));
                ControlFlow::Continue(())
            })?;
        }
        let missed: Vec<_> =
            self.launches.iter().filter(|launch| !measured.contains(&launch.symbol)).collect();
        let lines: String = missed.iter().map(|launch| format!("\n{}", describe(launch))).collect();
        Ok((!missed.is_empty()).then(|| {
            Code::LaunchNotRepeated
                .error(format!("these did not come again with the same code and grid:{lines}"))
                .hint("fix the application's seeds and its number of steps, or choose an early launch with --launch")
        }))
    }
}

/// A launch in a few words.
pub fn describe(launch: &ChosenLaunch) -> String {
    format!("launch {} of {}", launch.launch, att_model::shortened(&launch.kernel, NAME_WIDTH))
}

fn sources(manifest: &Manifest) -> Result<Vec<Box<dyn RecordSource>>> {
    let folders = manifest.processes.iter().map(|process| Path::new(&manifest.root).join(&process.folder));
    folders.map(|folder| Ok(att_input::process_records(&folder, true)?.source)).collect()
}

fn entry(typical: &TypicalLaunch, process: &Process) -> ChosenLaunch {
    let TypicalLaunch { kernel, launch, spare, .. } = typical;
    ChosenLaunch {
        kernel: if kernel.id == 0 { "unknown kernel".to_owned() } else { kernel.name() },
        symbol: kernel.mangled_name().to_owned(),
        launch: launch.number.unwrap_or(0),
        spare_launch: *spare,
        grid: launch.shape.grid,
        gpu: process.gpu(launch.shape.agent).and_then(|gpu| gpu.index),
        rank: process.rank,
        duration_ns: launch.duration_ns(),
    }
}

fn filter(typical: &TypicalLaunch, process: &Process) -> Option<OwnLaunches> {
    let TypicalLaunch { kernel, launch, spare, has_namesakes, .. } = typical;
    let mut own = OwnLaunches::new(&kernel.symbol, Ranges::of(launch.number.into_iter().chain(*spare))?);
    own.grid = launch.shape.grid;
    let file_size = process.code_objects.get(&kernel.code_object_id).and_then(file_size);
    own.code = has_namesakes.then(|| code_mark(kernel, file_size));
    Some(own)
}

fn why_none(
    sources: &[Box<dyn RecordSource>],
    filter: &KernelFilter,
    options: &Options,
    collective: Option<String>,
) -> Error {
    let launched: Vec<&Kernel> = sources.iter().flat_map(|it| it.process().launched_kernels()).collect();
    if launched.is_empty() {
        return diagnose::no_kernel_launched().error;
    }
    if !launched.iter().any(|kernel| filter.matches(&kernel.symbol)) {
        return diagnose::no_kernel_matched(options, &launched).error;
    }
    let collectives = collective.map(|name| format!(", or is of a collective such as {}", shortened(&name)));
    Code::NoLaunchCounted
        .error(format!("each launch is left out by a filter{}", collectives.unwrap_or_default()))
        .hint("check --launch, --dispatch-id, --after, --roctx-range and --gpu-index against att-launch kernels")
}
