//! The lines of a journal. Times are nanoseconds of `CLOCK_BOOTTIME`, the SDK's clock.

use att_model::{Error, KernelResources, Origin, TraceSettings};
use serde::{Deserialize, Serialize};

use crate::names;

/// One line: an object whose only key names the kind.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// The first line.
    Process(Process),
    /// ROCm libraries that were mapped later than [`Process::rocm_libraries`].
    RocmLibraries(Vec<String>),
    /// The tool was attached to the running process at this time.
    Attached(u64),
    /// The tool is ready to trace.
    Settings(Settings),
    /// A GPU.
    Agent(Agent),
    /// A code object was loaded, and saved.
    CodeObject(CodeObject),
    /// A kernel was loaded.
    Kernel(Kernel),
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

/// The traced process.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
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
    /// Nothing is traced; launches are only listed.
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
}

/// A GPU.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    /// The number in file names.
    pub handle: u64,
    /// Its position among all the machine's GPUs.
    pub index: u32,
    /// The kernel driver's node.
    pub node_id: u32,
    /// The chip, such as `gfx942`.
    pub gfx_target: String,
    /// The product's name; empty if unknown.
    pub product: String,
    /// Shader engines, over all XCCs.
    pub shader_engines: u32,
    /// Compute units.
    pub compute_units: u32,
    /// Bytes of memory; 0 if unknown.
    pub memory_bytes: u64,
    /// Whether the HSA runtime may use it.
    pub visible: bool,
    /// Whether its launches could be traced.
    pub selected: bool,
    /// The traced shader engines: those of the mask that it has.
    pub engine_mask: u64,
}

/// A loaded code object.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeObject {
    /// The SDK's id.
    pub id: u64,
    /// The GPU's handle.
    pub agent: u64,
    /// The name of its copy in the process folder, if one was saved.
    pub file: Option<String>,
    /// Where the runtime says it came from.
    pub uri: String,
    /// The lowest GPU address.
    pub load_base: u64,
    /// The GPU address of ELF address 0.
    pub load_delta: u64,
    /// Bytes of GPU address space.
    pub load_size: u64,
}

/// One kernel of one loaded code object on one GPU.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kernel {
    /// The SDK's id.
    pub id: u64,
    /// Its code object's id.
    pub code_object_id: u64,
    /// The descriptor's symbol as the SDK gives it: mangled, with `.kd`.
    pub symbol: String,
    /// The GPU address of its first instruction.
    pub address: u64,
    /// Scalar registers.
    pub sgprs: u32,
    /// Vector registers, without the accumulation registers.
    pub arch_vgprs: u32,
    /// Accumulation registers.
    pub accum_vgprs: u32,
    /// Static LDS bytes per workgroup.
    pub lds_bytes: u32,
    /// Scratch bytes per work-item.
    pub scratch_bytes: u32,
    /// Bytes of arguments.
    pub kernarg_bytes: u32,
    /// Whether the include and exclude filters let it through.
    pub matched: bool,
    /// How often it was launched. The reader fills this in.
    #[serde(skip)]
    pub launches: u64,
    /// The highest [`Launch::number`] among those. The reader fills this in.
    #[serde(skip)]
    pub counted_launches: u64,
}

impl Kernel {
    /// The demangled name.
    pub fn name(&self) -> String {
        names::demangle(&self.symbol)
    }

    /// Its registers and static memory.
    pub fn resources(&self) -> KernelResources {
        KernelResources {
            vgprs: Some(self.arch_vgprs.saturating_add(self.accum_vgprs)),
            agprs: Some(self.accum_vgprs),
            sgprs: Some(self.sgprs),
            lds_bytes: Some(self.lds_bytes),
            scratch_bytes: Some(self.scratch_bytes),
            ..KernelResources::default()
        }
    }
}

/// What launches of a kernel usually have in common.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    /// The kernel's id.
    pub kernel_id: u64,
    /// The GPU's handle.
    pub agent: u64,
    /// The queue's handle.
    pub queue: u64,
    /// The launching thread.
    pub thread: u64,
    /// The grid, in work-items; zeros if unknown.
    pub grid: [u32; 3],
    /// The workgroup, in work-items.
    pub workgroup: [u32; 3],
    /// LDS bytes per workgroup, as launched.
    pub lds_bytes: u32,
    /// Scratch bytes per work-item.
    pub scratch_bytes: u32,
}

/// One launch of a kernel.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    /// The process-wide id.
    pub dispatch_id: u64,
    /// The number that `--dispatch` selects by: per kernel, from 1. It is 0 for a launch that was not
    /// counted: in a pause, in the warm-up, or outside the chosen range.
    pub number: u64,
    /// Kernel, GPU and grid.
    pub shape: Shape,
    /// When it began on the GPU; 0 if unknown.
    pub start_ns: u64,
    /// When it ended; 0 if unknown.
    pub end_ns: u64,
}

impl Launch {
    /// Its time on the GPU, if it was seen to complete.
    pub fn duration_ns(&self) -> Option<u64> {
        self.end_ns.checked_sub(self.start_ns).filter(|_| self.start_ns > 0)
    }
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
