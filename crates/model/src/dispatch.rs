//! What is known of a traced dispatch apart from its waves. `None` always means unknown.

use serde::{Deserialize, Serialize};

use crate::{Gpu, Kernel, KernelResources, Launch, Process, Shape};

/// Where a trace's bytes come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A GPU, as far as is known.
    #[default]
    Hardware,
    /// A recording, played by the replay runtime.
    Replayed,
    /// A token encoder: no GPU ever ran it.
    Synthetic,
}

impl Origin {
    /// The word by which files state it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hardware => "hardware",
            Self::Replayed => "replayed",
            Self::Synthetic => "synthetic",
        }
    }

    /// What a file states. rocprofv3's state nothing.
    pub fn from_name(name: &str) -> Self {
        [Self::Replayed, Self::Synthetic].into_iter().find(|origin| origin.name() == name).unwrap_or_default()
    }

    /// The label that every output must carry, unless the trace is straight from a GPU.
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Hardware => None,
            Self::Replayed => Some("replayed: a recording, not a live GPU"),
            Self::Synthetic => Some("synthetic: modelled, never run on a GPU"),
        }
    }
}

/// The thread-trace parameters that the capture used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TraceSettings {
    /// The CU or WGP that yields instructions.
    pub target_cu: u32,
    /// The traced shader engines.
    pub shader_engine_mask: u64,
    /// A mask of SIMDs on gfx9, one SIMD's index later.
    pub simd_select: u32,
    /// Bytes of GPU memory, shared by the engines.
    pub buffer_size: u64,
    /// The counters' sampling period; 0 is off.
    pub counter_period: u32,
    /// Only wave starts and ends were traced.
    pub occupancy_only: bool,
}

/// One traced dispatch. It holds its own copy of its part of the run, as a bundle travels alone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredDispatch", into = "StoredDispatch")]
pub struct DispatchInfo {
    /// The machine.
    pub host: Option<String>,
    /// The process.
    pub pid: Option<u32>,
    /// The process's rank in its job.
    pub rank: Option<u32>,
    /// The GPU.
    pub gpu: Gpu,
    /// The kernel.
    pub kernel: Option<Kernel>,
    /// The launch; of a trace that covers several, the first.
    pub launch: Launch,
    /// Registers and memory, from all that tells of them.
    pub resources: KernelResources,
    /// The name given to the trace: an embedding harness's label, or a ROCTx range.
    pub label: Option<String>,
    /// How it was traced.
    pub settings: Option<TraceSettings>,
    /// The in-trace counters, in the order of their columns.
    pub counter_names: Vec<String>,
    /// Where the bytes come from.
    pub origin: Origin,
    /// Which decoder made the waves.
    pub decoder: Option<String>,
    /// The folder of its run, where the path that was given holds several runs.
    pub run_folder: Option<String>,
}

impl DispatchInfo {
    /// A dispatch of which only the two numbers in its files' names are known.
    pub fn numbered(agent: u64, dispatch_id: u64) -> Self {
        Self {
            gpu: Gpu { handle: agent, ..Gpu::default() },
            launch: Launch { dispatch_id, shape: Shape { agent, ..Shape::default() }, ..Launch::default() },
            ..Self::default()
        }
    }

    /// What a process recorded of one of its launches.
    pub fn of_launch(process: &Process, launch: &Launch) -> Self {
        let handle = launch.shape.agent;
        let kernel = process.kernel_of(launch);
        let compiled = kernel.map(Kernel::resources).unwrap_or_default();
        Self {
            host: process.host.clone(),
            pid: Some(process.pid),
            rank: process.rank,
            gpu: process.gpu(handle).cloned().unwrap_or(Gpu { handle, ..Gpu::default() }),
            kernel: kernel.map(|kernel| Kernel { display_name: Some(kernel.name()), ..kernel.clone() }),
            launch: *launch,
            resources: launch.shape.resources().or(compiled),
            ..Self::default()
        }
    }

    /// The kernel's demangled name.
    pub fn kernel_name(&self) -> Option<String> {
        self.kernel.as_ref().map(Kernel::name)
    }

    /// The same, or words that say that it is unknown.
    pub fn kernel_title(&self) -> String {
        self.kernel_name().unwrap_or_else(|| "unknown kernel".to_owned())
    }

    /// The kernel's symbol, without `.kd`.
    pub fn mangled_kernel(&self) -> Option<&str> {
        self.kernel.as_ref().map(Kernel::mangled_name).filter(|name| !name.is_empty())
    }

    /// Whether [`Self::decoder`] names AMD's library of before 0.2, which times some instructions
    /// otherwise and leaves others out.
    pub fn names_old_decoder(&self) -> bool {
        self.decoder.as_ref().is_some_and(|name| name.starts_with("library 0.1."))
    }
}

/// The keys of a dispatch in a sidecar and in the manifest.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredDispatch {
    agent: u64,
    dispatch_id: u64,
    kernel: Option<String>,
    mangled_kernel: Option<String>,
    launch: Option<u64>,
    label: Option<String>,
    gfx_target: Option<String>,
    gpu_name: Option<String>,
    gpu_index: Option<u32>,
    host: Option<String>,
    pid: Option<u32>,
    rank: Option<u32>,
    grid: Option<[u32; 3]>,
    workgroup: Option<[u32; 3]>,
    resources: KernelResources,
    settings: Option<TraceSettings>,
    counter_names: Vec<String>,
    origin: Origin,
    decoder: Option<String>,
}

impl From<DispatchInfo> for StoredDispatch {
    fn from(info: DispatchInfo) -> Self {
        Self {
            agent: info.gpu.handle,
            dispatch_id: info.launch.dispatch_id,
            kernel: info.kernel_name(),
            mangled_kernel: info.mangled_kernel().map(str::to_owned),
            launch: info.launch.number,
            label: info.label,
            gfx_target: info.gpu.gfx_target,
            gpu_name: info.gpu.name,
            gpu_index: info.gpu.index,
            host: info.host,
            pid: info.pid,
            rank: info.rank,
            grid: info.launch.shape.grid,
            workgroup: info.launch.shape.workgroup,
            resources: info.resources,
            settings: info.settings,
            counter_names: info.counter_names,
            origin: info.origin,
            decoder: info.decoder,
        }
    }
}

impl From<StoredDispatch> for DispatchInfo {
    fn from(stored: StoredDispatch) -> Self {
        let StoredDispatch { agent, dispatch_id, grid, workgroup, .. } = stored;
        let has_kernel = stored.kernel.is_some() || stored.mangled_kernel.is_some();
        let symbol = stored.mangled_kernel.unwrap_or_default();
        let shape = Shape { agent, grid, workgroup, ..Shape::default() };
        Self {
            host: stored.host,
            pid: stored.pid,
            rank: stored.rank,
            gpu: Gpu {
                handle: agent,
                index: stored.gpu_index,
                gfx_target: stored.gfx_target,
                name: stored.gpu_name,
                ..Gpu::default()
            },
            kernel: has_kernel.then(|| Kernel { symbol, display_name: stored.kernel, ..Kernel::default() }),
            launch: Launch { dispatch_id, number: stored.launch, shape, ..Launch::default() },
            resources: stored.resources,
            label: stored.label,
            settings: stored.settings,
            counter_names: stored.counter_names,
            origin: stored.origin,
            decoder: stored.decoder,
            run_folder: None,
        }
    }
}
