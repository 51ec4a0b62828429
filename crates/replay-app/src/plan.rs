//! Turns a raw capture into the runtime's plan, in a file that lives in memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use att_decode::{DecodeOptions, RawDispatch, RawProcess};
use att_input::Input;
use att_model::{Code, Error, IoContext, Result};
use att_replay_plan::{Blob, Chip, CodeObject, Kernel, Plan, Recording, Scenario, Symbol, Writer};
use att_rocm::{KeptText, Mapping};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::{recorded, sample_sites};

const KERNEL_NS: u64 = 100_000;
const RUNTIME_KERNEL_NS: u64 = 5_000;
const RUNTIME_KERNELS: [&str; 2] = ["__amd_rocclr_fillBufferAligned", "__amd_rocclr_copyBuffer"];

/// What errors call the file.
const PLAN_FILE: &str = "the replay's copy of the capture";

/// What to replay, and on what kind of machine.
#[derive(Debug, Clone)]
pub struct Settings {
    /// A raw capture, or else the other services' records. Its first process that has any is played.
    pub path: PathBuf,
    /// Play its records even if it has thread traces, which its launches then deliver.
    pub as_recorded: bool,
    /// Code object ids with their load addresses, where the capture does not give them.
    pub load_addresses: Vec<(u64, u64)>,
    /// How the SDK and the machine behave.
    pub scenario: Scenario,
    /// The symbols of further kernels, which play the first kernel's recording.
    pub extra_kernels: Vec<String>,
    /// Launch the runtime's own fill and copy kernels first.
    pub runtime_kernels: bool,
    /// A capture whose first recording is delivered instead, unless the target CU is this one.
    pub missed: Option<(PathBuf, u8)>,
}

struct Builder {
    writer: Writer<File>,
    plan: Plan,
    warn: fn(&Error),
}

/// The plan, and its file. That stays open across `exec`, and leaves nothing behind.
pub fn write(settings: &Settings, warn: fn(&Error)) -> Result<(Plan, File)> {
    let file = memfd_create("att-replay", MemfdFlags::empty()).map_err(Into::into).at("create", PLAN_FILE)?;
    let plan = Plan { scenario: settings.scenario.clone(), ..Plan::default() };
    let mut builder = Builder { writer: Writer::new(file.into()), plan, warn };
    let path = &settings.path;
    let traced = with_first_process(path, &settings.load_addresses, warn, |process| {
        builder.add_process(process, path)
    });
    if let Err(no_traces) = traced {
        builder.add_recorded_run(path, false).unwrap_or(Err(no_traces))?;
    } else if settings.as_recorded {
        let only_traces = || {
            nothing_to_replay(format!("{} has only thread traces", path.display()))
                .hint("leave out --as-recorded")
        };
        builder.add_recorded_run(path, true).unwrap_or_else(|| Err(only_traces()))?;
    }
    if let Some((path, cu)) = &settings.missed {
        let recording =
            with_first_process(path, &[], warn, |process| builder.recording(&process.dispatches[0]))?;
        builder.plan.scenario.unless_target_cu = Some((*cu, recording));
    }
    if builder.plan.run.is_none() && sample_sites::may_be_needed() {
        sample_sites::add(&mut builder.plan, path);
    }
    builder.add_invented_kernels(settings)?;
    let file = builder.writer.finish(&builder.plan).at("write", PLAN_FILE)?;
    Ok((builder.plan, file))
}

fn nothing_to_replay(message: String) -> Error {
    Code::NothingToReplay.error(message)
}

/// Files that had to be unpacked last only as long as the call.
fn with_first_process<T>(
    path: &Path,
    load_addresses: &[(u64, u64)],
    warn: fn(&Error),
    read: impl FnOnce(&RawProcess) -> Result<T>,
) -> Result<T> {
    let input = Input::open(path, &DecodeOptions::default())?;
    let mut capture = input.raw()?;
    capture.processes.retain(|process| !process.dispatches.is_empty());
    capture.processes.truncate(1);
    capture.set_load_addresses(load_addresses);
    capture.identify_kernels();
    capture.warnings.iter().for_each(warn);
    read(capture.processes.first().ok_or_else(|| {
        nothing_to_replay(format!("{} holds no raw trace (*.att)", path.display())).hint(
            "name a capture root or a rocprofv3 output folder; a decoded bundle alone cannot be replayed",
        )
    })?)
}

/// The most shader engines that a chip of that name has.
fn usual_engines(gfx_target: &str) -> u32 {
    match gfx_target {
        "gfx942" | "gfx950" => 32,
        "gfx908" | "gfx90a" => 8,
        "gfx1100" => 6,
        "gfx1030" | "gfx1201" => 4,
        "gfx1101" => 3,
        "gfx1102" | "gfx1151" | "gfx1200" => 2,
        _ => 1,
    }
}

impl Builder {
    fn store(&mut self, path: &Path) -> Result<Blob> {
        self.writer.add(&Mapping::open(path)?).at("write", PLAN_FILE)
    }

    fn recording(&mut self, dispatch: &RawDispatch) -> Result<Recording> {
        dispatch.traces.iter().map(|trace| Ok((trace.shader_engine, self.store(&trace.path)?))).collect()
    }

    fn add_process(&mut self, process: &RawProcess, path: &Path) -> Result<()> {
        let first = &process.dispatches[0].info;
        let named_in_files = || process.code_objects.values().find_map(|file| file.gfx_target.clone());
        let gfx_target = first.gpu.gfx_target.clone().or_else(named_in_files).ok_or_else(|| {
            nothing_to_replay(format!("{} does not say which chip made its traces", path.display()))
                .hint("keep the capture's *_code_object_id_*.out files beside the traces")
        })?;
        let same_chip = |dispatch: &&RawDispatch| {
            dispatch.info.gpu.gfx_target.as_ref().is_none_or(|it| *it == gfx_target)
        };
        let dispatches: Vec<_> = process.dispatches.iter().filter(same_chip).collect();
        let recorded =
            dispatches.iter().flat_map(|dispatch| &dispatch.traces).map(|trace| trace.shader_engine);
        let shader_engines =
            recorded.max().map_or(0, |last| last.min(63) + 1).max(usual_engines(&gfx_target));

        self.plan.chip = Chip {
            gfx_target,
            product: first.gpu.name.clone().unwrap_or_default(),
            shader_engines,
            ..Chip::default()
        };
        self.plan.origin = first.origin;
        self.plan.counter_names.clone_from(&first.counter_names);
        let ids = process.code_objects.keys().chain(process.loads.keys());
        self.plan.highest_code_object_id = ids.max().copied().unwrap_or(0);
        let positions = self.add_code_objects(process)?;
        self.add_kept_text(process)?;
        for dispatch in dispatches {
            self.add_dispatch(dispatch, dispatch.code_object.and_then(|id| positions.get(&id).copied()))?;
        }
        Ok(())
    }

    /// `None` unless the path has records of the other services. Its traces, if any, must have been added.
    fn add_recorded_run(&mut self, path: &Path, has_traces: bool) -> Option<Result<()>> {
        let input = Input::open(path, &DecodeOptions::default()).ok()?;
        let run = input.run().ok().filter(|run| has_traces || run.traces.is_empty())?;
        let mut records = run.records;
        // A profile's first pass has all its launches, and some processes have none.
        records.sort_by_key(|source| {
            (source.pass() != Some(1), source.process().launched_kernels().next().is_none())
        });
        let (first, others) = records.split_first()?;
        input.warnings().iter().for_each(self.warn);
        Some(recorded::add(&mut self.plan, &**first, others))
    }

    /// Returns the position of each id in the plan.
    fn add_code_objects(&mut self, process: &RawProcess) -> Result<BTreeMap<u64, usize>> {
        for (id, file) in &process.code_objects {
            let (load, elf) = (process.loads.get(id), self.store(&file.path)?);
            let span = || {
                att_rocm::CodeObject::open(&file.path, file.gfx_target.as_deref()).map(|object| object.span())
            };
            let size = load.map(|load| load.size).filter(|size| *size > 0).or_else(|| span().ok());
            self.plan.code_objects.push(CodeObject {
                id: Some(*id),
                address: load.map(|load| load.address),
                size: size.unwrap_or(elf.size as u64),
                elf,
                symbols: Vec::new(),
            });
        }
        Ok(process.code_objects.keys().copied().zip(0..).collect())
    }

    fn add_kept_text(&mut self, process: &RawProcess) -> Result<()> {
        let mut kept = KeptText::read(&process.text_file()).inspect_err(self.warn).unwrap_or_default();
        // The replay's dispatches get other ids.
        kept.dispatches.clear();
        if kept != KeptText::default() {
            let blob = kept.to_bytes().and_then(|bytes| self.writer.add(&bytes));
            self.plan.kept_text = Some(blob.at("write", PLAN_FILE)?);
        }
        Ok(())
    }

    fn add_dispatch(&mut self, dispatch: &RawDispatch, object: Option<usize>) -> Result<()> {
        let (info, recording) = (&dispatch.info, self.recording(dispatch)?);
        let symbol = object.zip(info.mangled_kernel()).map(|(object, name)| {
            let symbols = &mut self.plan.code_objects[object].symbols;
            let position = symbols.iter().position(|symbol| symbol.name == name).unwrap_or(symbols.len());
            if position == symbols.len() {
                let entry = dispatch.entry.map_or(0, |entry| entry.address);
                symbols.push(Symbol { name: name.to_owned(), entry, resources: info.resources });
            }
            (object, position)
        });
        let kernels = &mut self.plan.kernels;
        if let Some(known) = kernels.iter_mut().find(|kernel| kernel.symbol == symbol) {
            known.recordings.push(recording);
            return Ok(());
        }
        if symbol.is_none() {
            let message = format!(
                "the capture does not say which kernel dispatch {} ran; it is replayed without a name",
                info.launch.dispatch_id
            );
            (self.warn)(&Code::KernelUnknown.error(message));
        }
        kernels.push(Kernel {
            symbol,
            grid: info.launch.shape.grid.unwrap_or_default(),
            workgroup: info.launch.shape.workgroup.unwrap_or_default(),
            lds_bytes: info.resources.lds_bytes.unwrap_or(0),
            duration_ns: KERNEL_NS * (kernels.len() as u64 + 1),
            recordings: vec![recording],
            sample_sites: Vec::new(),
        });
        Ok(())
    }

    /// Further kernels join the first kernel's code object. The runtime's get a copy of it.
    fn add_invented_kernels(&mut self, settings: &Settings) -> Result<()> {
        if settings.extra_kernels.is_empty() && !settings.runtime_kernels {
            return Ok(());
        }
        let Plan { kernels, code_objects, .. } = &mut self.plan;
        let first = kernels.first().cloned().unwrap_or_default();
        let (object, symbol) = first.symbol.ok_or_else(|| {
            nothing_to_replay(
                "--kernel and --runtime-kernels need a capture whose first kernel is known".into(),
            )
        })?;
        let model = code_objects[object].symbols[symbol].clone();
        for name in &settings.extra_kernels {
            let symbols = &mut code_objects[object].symbols;
            let duration_ns = KERNEL_NS * (kernels.len() as u64 + 1);
            kernels.push(Kernel { symbol: Some((object, symbols.len())), duration_ns, ..first.clone() });
            symbols.push(Symbol { name: att_model::names::without_kd(name).into(), ..model.clone() });
        }
        if settings.runtime_kernels {
            let kernel = |symbol| Kernel {
                symbol: Some((code_objects.len(), symbol)),
                duration_ns: RUNTIME_KERNEL_NS,
                ..Kernel::default()
            };
            kernels.splice(0..0, (0..RUNTIME_KERNELS.len()).map(kernel));
            let symbols =
                RUNTIME_KERNELS.map(|name| Symbol { name: name.into(), ..Symbol::default() }).into();
            code_objects.push(CodeObject {
                id: None,
                address: None,
                symbols,
                ..code_objects[object].clone()
            });
        }
        Ok(())
    }
}
