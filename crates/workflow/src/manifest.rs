//! `att_manifest.json`: what was run, how, and what came of it. It never holds the environment.

mod file;
mod profile;
mod remark;

use std::collections::BTreeMap;
use std::path::Path;

use att_bundle::Validation;
use att_capture::Options;
use att_capture::options::{DEFINITIONS, Group};
use att_decode::DecodedDispatch;
use att_model::{DispatchInfo, Origin};
use serde::{Deserialize, Serialize};

pub use self::profile::{ChosenLaunch, PassEntry, PassStatus, Service};
pub use self::remark::Remark;
use crate::probe::capability::Capability;
use crate::processes::TracedProcess;
use crate::results::RecordCounts;

/// The version of the format. Within it, keys are only added.
pub const VERSION: u32 = 1;

/// A capture. Paths are text, as JSON has no room for other bytes.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// [`VERSION`].
    pub schema_version: u32,
    /// The launcher's version.
    pub att_launch_version: String,
    /// Nothing was run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
    /// The launcher's machine.
    pub hostname: String,
    /// The application's working directory.
    pub working_directory: String,
    /// The application and its arguments, without what looks like a secret. So are the next two.
    pub application: Vec<String>,
    /// A command that makes this capture, with no input file or variable.
    pub command: Vec<String>,
    /// The same, quoted for a shell.
    pub command_display: String,
    /// Where the capture was made.
    pub root: String,
    /// What `ROCR_VISIBLE_DEVICES` was set to.
    pub gpu: Option<String>,
    /// The include regex.
    pub kernel_regex: Option<String>,
    /// The launch numbers, unless something else chooses what is traced.
    pub dispatch: Option<Launches>,
    /// The traced CU.
    pub target_cu: u32,
    /// As typed.
    pub shader_engine_mask: String,
    /// As typed.
    pub simd_select: String,
    /// The period of the activity counters; 0 is off.
    pub activity: u32,
    /// Every capture option by its key, as an input file would give it.
    pub options: BTreeMap<String, Option<String>>,
    /// What `probe` found.
    pub capability: Option<Capability>,
    /// The application's exit status, or 128 plus the signal that killed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returncode: Option<u8>,
    /// Where the traces come from.
    pub origin: Option<Origin>,
    /// The SDK that loaded the tool.
    pub sdk: Option<Sdk>,
    /// The decoder that ran.
    pub decoder: Option<String>,
    /// The GPUs that could be traced.
    pub gpus: Vec<GpuEntry>,
    /// The processes that loaded the tool.
    pub processes: Vec<ProcessEntry>,
    /// The first folder with waves for the viewer to open, relative to the root.
    pub ui_directory: Option<String>,
    /// The traces.
    pub dispatches: Vec<DispatchEntry>,
    /// What `validate` found. It is not read back, as it covers only one rank's part of a shared root.
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    pub validation: Option<Validation>,
    /// What is amiss, short of a failure.
    pub warnings: Vec<Remark>,
    /// Why the capture failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Remark>,
    /// The folders of the attempts that `--retry` set aside.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<String>,
    /// In rocprofv3's layout, the hidden folders to which earlier results of the same names were moved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_results: Vec<String>,
    /// In that layout, what the launchers of one job's ranks know each other by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    /// For a profile: its runs of the application, and then those that were left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passes: Vec<PassEntry>,
    /// For a profile: the launches that its later runs measure, the costliest kernel's first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chosen_launches: Vec<ChosenLaunch>,
}

/// Which launches of each kernel are traced.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Launches {
    /// That with this number.
    One(u64),
    /// A list such as `1,3,5-8`.
    Several(String),
}

impl Launches {
    fn of(options: &Options) -> Option<Self> {
        match &options.dispatch {
            Some(launches) => {
                Some(launches.single().map_or_else(|| Self::Several(launches.to_string()), Self::One))
            }
            None if options.dispatch_id.is_some() || options.selected_regions || options.on_trigger => None,
            None if !options.launch_of.is_empty() => None,
            None => options.wants_thread_trace().then_some(Self::One(1)),
        }
    }
}

/// A rocprofiler-sdk.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sdk {
    /// The version that it reported.
    pub version: String,
    /// Its file.
    pub path: Option<String>,
}

/// What the manifest says of a GPU.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct GpuEntry {
    /// Its machine.
    pub host: String,
    /// Its position among that machine's GPUs.
    pub index: u32,
    /// The chip.
    pub gfx_target: String,
    /// The product.
    pub name: String,
    /// Its shader engines.
    pub shader_engines: u32,
}

/// A process that loaded the tool.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProcessEntry {
    /// Its machine.
    pub host: String,
    /// Its id.
    pub pid: u32,
    /// Its rank.
    pub rank: Option<u32>,
    /// Its raw files' folder, relative to the root.
    pub folder: String,
    /// The kernels that it launched, traced or not. A trace of calls alone does not see them.
    pub launches: Option<u64>,
    /// How many records of each kind the other services gave.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub records: RecordCounts,
    /// The files of its results, relative to the root.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<String>,
}

/// A trace.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DispatchEntry {
    /// Kernel, launch number, dispatch id, grid, registers and more.
    #[serde(flatten)]
    pub info: DispatchInfo,
    /// The folder that the viewer opens, relative to the root.
    pub folder: String,
    /// Waves with instructions.
    pub waves: u64,
    /// Their instructions.
    pub instructions: u64,
}

impl Manifest {
    /// The manifest of a capture with these options, before it is run.
    pub fn new(options: &Options) -> Self {
        let options = &Options { max_traces: Some(options.trace_limit()), ..options.clone() };
        let recorded = DEFINITIONS.iter().filter(|option| option.group != Group::Injection);
        let text =
            |value: std::ffi::OsString| (!value.is_empty()).then(|| value.to_string_lossy().into_owned());
        Self {
            schema_version: VERSION,
            att_launch_version: env!("CARGO_PKG_VERSION").to_owned(),
            hostname: att_capture::layout::host_name(),
            kernel_regex: options.kernel_regex.clone(),
            dispatch: Launches::of(options),
            target_cu: options.target_cu,
            shader_engine_mask: format!("{:#X}", options.shader_engine_mask),
            simd_select: format!("{:#X}", options.simd_select),
            activity: options.activity,
            options: recorded.map(|option| (option.key.to_owned(), text(option.get(options)))).collect(),
            ..Self::default()
        }
    }

    /// Adds what the processes recorded, and what their traces hold.
    pub fn record(&mut self, root: &Path, processes: &[TracedProcess], dispatches: &[DecodedDispatch]) {
        let relative = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned();
        for process in processes {
            let own = &process.journal.header;
            let gpus = process.journal.selected_gpus().map(|gpu| GpuEntry {
                host: own.host.clone(),
                index: gpu.index.unwrap_or_default(),
                gfx_target: gpu.gfx_target.clone().unwrap_or_default(),
                name: gpu.name.clone().unwrap_or_default(),
                shader_engines: gpu.shader_engines.unwrap_or_default(),
            });
            self.absorb(Self {
                origin: Some(own.origin),
                sdk: Some(Sdk { version: own.sdk_version.clone(), path: own.sdk_path.clone() }),
                gpus: gpus.collect(),
                processes: vec![ProcessEntry {
                    host: own.host.clone(),
                    pid: own.pid,
                    rank: own.rank,
                    folder: relative(&process.folder),
                    launches: process.launch_count(),
                    records: process.results.counts.clone(),
                    results: process.results.files.iter().map(|file| relative(file)).collect(),
                }],
                ..Self::default()
            });
        }
        self.decoder = dispatches.iter().find_map(|dispatch| dispatch.info.decoder.clone());
        let with_waves_first = dispatches.iter().min_by_key(|dispatch| dispatch.waves() == 0);
        self.ui_directory = with_waves_first.map(|dispatch| relative(&dispatch.folder));
        self.dispatches.extend(dispatches.iter().map(|dispatch| DispatchEntry {
            info: dispatch.info.clone(),
            folder: relative(&dispatch.folder),
            waves: dispatch.waves(),
            instructions: dispatch.instructions(),
        }));
    }

    /// Takes the results of a pass for its own. Their paths in the root start with `prefix`.
    pub(crate) fn adopt(&mut self, pass: &Self, prefix: &str) {
        let Self { origin, sdk, decoder, gpus, processes, ui_directory, dispatches, validation, .. } =
            pass.clone();
        (self.origin, self.sdk, self.decoder, self.gpus) = (self.origin.max(origin), sdk, decoder, gpus);
        (self.processes, self.ui_directory, self.dispatches) = (processes, ui_directory, dispatches);
        self.validation = validation.map(|validation| Validation { root: self.root.clone(), ..validation });
        for process in &mut self.processes {
            process
                .results
                .iter_mut()
                .chain([&mut process.folder])
                .for_each(|path| path.insert_str(0, prefix));
        }
    }

    /// Adds the results of another part of the same capture.
    fn absorb(&mut self, part: Self) {
        self.returncode = self.returncode.max(part.returncode);
        self.origin = self.origin.max(part.origin);
        self.sdk = self.sdk.take().or(part.sdk);
        self.decoder = self.decoder.take().or(part.decoder);
        self.ui_directory = self.ui_directory.take().or(part.ui_directory);
        self.error = self.error.take().or(part.error);
        self.gpus.extend(part.gpus);
        self.gpus.sort();
        self.gpus.dedup();
        self.processes.extend(part.processes);
        self.dispatches.extend(part.dispatches);
        self.warnings.extend(part.warnings);
        self.earlier_results.extend(part.earlier_results);
    }
}
