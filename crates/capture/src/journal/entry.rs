//! The lines of a journal. Times are nanoseconds of `CLOCK_BOOTTIME`, the SDK's clock.

use att_model::{
    AgentProperties, CodeObject, CounterInfo, Error, Gpu, HostFunction, Kernel, Launch, Origin, Shape,
    TraceSettings, blank_is_unknown,
};
use serde::{Deserialize, Serialize};

/// One line: an object whose only key names the kind.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// The first line.
    Process(Header),
    /// ROCm libraries that were mapped later than [`Header::rocm_libraries`].
    RocmLibraries(Vec<String>),
    /// The tool was attached to the running process at this time.
    Attached(u64),
    /// The tool is ready to trace.
    Settings(Settings),
    /// A GPU.
    Agent(Agent),
    /// All that the SDK says of a GPU or a CPU.
    AgentProperties(AgentProperties),
    /// A code object was loaded, and saved.
    CodeObject(CodeObject),
    /// A kernel was loaded.
    Kernel(Kernel),
    /// HIP has named a kernel's host function.
    HostFunction(HostFunction),
    /// A counter that the process collects.
    Counter(CounterInfo),
    /// Counters that did not fit this run, in sets that each fit another.
    CountersLeft(Vec<Vec<String>>),
    /// Kernels were launched, or completed.
    Launches(LaunchBatch),
    /// How often kernels have been launched so far: kernel id, all launches, the counted ones.
    Counts(Vec<(u64, u64, u64)>),
    /// A trace begins.
    Trace(Trace),
    /// One shader engine of a trace is on disk.
    Engine(Engine),
    /// Something went wrong.
    Problem(Error),
    /// This limit on traces kept a launch from being traced.
    MaxTraces(u64),
    /// The SDK finalised the tool at this time.
    End(u64),
    /// A kind of a later release.
    #[serde(other)]
    Unknown,
}

impl Entry {
    /// Appends the line, with its newline.
    pub fn append_to(&self, text: &mut Vec<u8>) {
        serde_json::to_writer(&mut *text, self).expect("entries hold only strings and numbers");
        text.push(b'\n');
    }
}

/// The traced process, and the tool and the SDK in it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    /// The journal's [`VERSION`](super::VERSION).
    pub version: u32,
    /// The version of the tool library.
    pub tool_version: String,
    /// The machine.
    pub host: String,
    /// The process id.
    pub pid: u32,
    /// Its parent's.
    pub parent_pid: u32,
    /// What the names of its raw files start with.
    pub prefix: String,
    /// For a launcher with rocprofv3's layout: the output folder as the process expands it, if that has keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<String>,
    /// For the same: what the paths of its files are to start with, from that folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_prefix: Option<String>,
    /// Its rank in an MPI, Slurm or `torchrun` job.
    pub rank: Option<u32>,
    /// The run of the launcher that started it, among those that share a root.
    pub run_id: Option<String>,
    /// Its command line.
    pub command: Vec<String>,
    /// When the tool started.
    pub started_ns: u64,
    /// The same moment, in seconds since 1970.
    pub started_unix: u64,
    /// The version that the SDK reported.
    pub sdk_version: String,
    /// The file of the SDK that loaded the tool.
    pub sdk_path: Option<String>,
    /// Each mapped copy of the HIP runtime, the HSA runtime and the SDK.
    pub rocm_libraries: Vec<String>,
    /// The path of rocprofv3's tool library, if the process runs under `rocprofv3 --att`.
    pub rocprofv3: Option<String>,
    /// Whether the tool was attached to a running process. The reader fills this in.
    #[serde(skip)]
    pub attached: bool,
    /// Where the traces come from.
    pub origin: Origin,
    /// Where the other services' records come from. A replay of a real trace makes synthetic ones.
    pub records_origin: Origin,
}

/// What one trace covers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// One launch.
    #[default]
    Dispatch,
    /// A chosen launch and those after it.
    Consecutive,
    /// All launches between a resume and a pause.
    Regions,
    /// No thread trace is taken; launches are only listed.
    List,
}

/// How the process was traced.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// What one trace covers.
    pub mode: Mode,
    /// The thread-trace parameters.
    pub trace: TraceSettings,
    /// The counters in the order of their columns: `NAME`, or `NAME:<hex SIMD mask>`.
    pub counter_names: Vec<String>,
    /// Only calls or memory were traced, so the journal knows of no kernel and no launch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignores_launches: bool,
}

/// A GPU, and what the tool does with it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    /// The GPU.
    #[serde(flatten, with = "GpuKeys")]
    pub spec: Gpu,
    /// Whether the HSA runtime may use it.
    pub visible: bool,
    /// Whether its launches could be traced.
    pub selected: bool,
    /// The traced shader engines: those of the mask that it has.
    pub engine_mask: u64,
}

/// How a journal spells a [`Gpu`].
#[derive(Serialize, Deserialize)]
#[serde(remote = "Gpu")]
struct GpuKeys {
    #[serde(default)]
    handle: u64,
    index: Option<u32>,
    node_id: Option<u32>,
    #[serde(default, with = "blank_is_unknown")]
    gfx_target: Option<String>,
    #[serde(default, with = "blank_is_unknown", rename = "product")]
    name: Option<String>,
    #[serde(default, with = "blank_is_unknown")]
    shader_engines: Option<u32>,
    #[serde(default, with = "blank_is_unknown")]
    compute_units: Option<u32>,
    #[serde(default, with = "blank_is_unknown")]
    memory_bytes: Option<u64>,
}

/// Many launches on one line.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaunchBatch {
    /// Shapes that are new. All of a journal's are numbered from 0, in the order written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shapes: Vec<Shape>,
    /// The number of the first of `shapes`.
    pub first_shape: u64,
    /// Dispatch id, launch number and shape number.
    pub enqueued: Vec<(u64, u64, u64)>,
    /// The time from which `completed` counts.
    pub base_ns: u64,
    /// Dispatch id, start and duration.
    pub completed: Vec<(u64, u64, u64)>,
}

/// One trace: a launch, or in the device modes several, on one GPU.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    /// The GPU's handle.
    pub agent: u64,
    /// The first launch, whose dispatch id is in the file names.
    pub launch: Launch,
    /// The name that the user, a harness or a ROCTx range gave it.
    pub label: Option<String>,
    /// The shader engines that should deliver.
    pub engine_mask: u64,
    /// The bytes that each can hold.
    pub capacity: u64,
    /// Those that did deliver. The reader fills this in.
    #[serde(skip)]
    pub engines: Vec<Engine>,
}

impl Trace {
    /// Whether every shader engine delivered.
    pub fn is_complete(&self) -> bool {
        !self.engines.is_empty() && self.missing_engines().next().is_none()
    }

    /// The shader engines that have not.
    pub fn missing_engines(&self) -> impl Iterator<Item = u32> {
        let delivered = |index| self.engines.iter().any(|engine| engine.shader_engine == index);
        (0..u64::BITS).filter(move |&index| self.engine_mask >> index & 1 == 1 && !delivered(index))
    }
}

/// One shader engine's part of a trace.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Engine {
    /// The GPU's handle.
    pub agent: u64,
    /// The dispatch id of the trace's first launch.
    pub dispatch_id: u64,
    /// The shader engine.
    pub shader_engine: u32,
    /// The file's name in the process folder.
    pub file: String,
    /// Its size.
    pub bytes: u64,
    /// The SDK's flags, where its callback has them: 1 end, 2 GPU buffer full, 4 CPU buffer full.
    pub flags: Option<u32>,
}
