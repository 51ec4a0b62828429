//! What is known of a traced dispatch apart from its waves. `None` always means unknown.

use serde::{Deserialize, Serialize};

use crate::{Code, Error};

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
    /// The label that every output must carry, unless the trace is straight from a GPU.
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Hardware => None,
            Self::Replayed => Some("replayed: a recording, not a live GPU"),
            Self::Synthetic => Some("synthetic: modelled, never run on a GPU"),
        }
    }
}

/// Where a code object lay in the GPU's address space.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeObjectLoad {
    /// The SDK's id.
    pub id: u64,
    /// The GPU address of ELF address 0.
    pub address: u64,
    /// Bytes from there; 0 if unknown.
    pub size: u64,
}

/// What a kernel holds while it runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelResources {
    /// Vector registers per lane, accumulation registers included.
    pub vgprs: Option<u32>,
    /// The accumulation registers among them.
    pub agprs: Option<u32>,
    /// Scalar registers.
    pub sgprs: Option<u32>,
    /// LDS bytes per workgroup, as launched.
    pub lds_bytes: Option<u32>,
    /// Scratch bytes per work-item.
    pub scratch_bytes: Option<u32>,
    /// Scalar registers that the compiler spilled.
    pub sgpr_spills: Option<u32>,
    /// Vector registers that the compiler spilled.
    pub vgpr_spills: Option<u32>,
    /// Lanes per wave: 32 or 64.
    pub wave_size: Option<u32>,
    /// Whether a workgroup spans a WGP instead of one CU (gfx10 and later).
    pub wgp_mode: Option<bool>,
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

/// One traced dispatch.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DispatchInfo {
    /// The GPU's handle in file names. It means nothing across runs.
    pub agent: u64,
    /// The number in file names: the process-wide dispatch id.
    pub dispatch_id: u64,
    /// The kernel's demangled name.
    pub kernel: Option<String>,
    /// The kernel's symbol, without `.kd`.
    pub mangled_kernel: Option<String>,
    /// Which launch of that kernel it was, from 1.
    pub launch: Option<u64>,
    /// The name given to the trace: an embedding harness's label, or a ROCTx range.
    pub label: Option<String>,
    /// The chip, such as `gfx942`.
    pub gfx_target: Option<String>,
    /// The GPU's product name.
    pub gpu_name: Option<String>,
    /// The GPU's position among the machine's GPUs.
    pub gpu_index: Option<u32>,
    /// The machine.
    pub host: Option<String>,
    /// The process.
    pub pid: Option<u32>,
    /// The process's rank in its job.
    pub rank: Option<u32>,
    /// The grid, in work-items.
    pub grid: Option<[u32; 3]>,
    /// The workgroup, in work-items.
    pub workgroup: Option<[u32; 3]>,
    /// Registers and memory.
    pub resources: KernelResources,
    /// How it was traced.
    pub settings: Option<TraceSettings>,
    /// The in-trace counters, in the order of their columns.
    pub counter_names: Vec<String>,
    /// Where the bytes come from.
    pub origin: Origin,
    /// Which decoder made the waves.
    pub decoder: Option<String>,
    /// The folder of its run, where the path that was given holds several runs.
    #[serde(skip)]
    pub run_folder: Option<String>,
}

impl DispatchInfo {
    /// Whether [`Self::decoder`] names AMD's library of before 0.2, which times some instructions
    /// otherwise and leaves others out.
    pub fn names_old_decoder(&self) -> bool {
        self.decoder.as_ref().is_some_and(|name| name.starts_with("library 0.1."))
    }
}

/// How the trace of one shader engine decoded.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct EngineHealth {
    /// The shader engine.
    pub shader_engine: u32,
    /// The name of the `.att` file.
    pub file: Option<String>,
    /// Its size.
    pub bytes: Option<u64>,
    /// Waves with instructions.
    pub waves: u64,
    /// Their instruction records.
    pub instructions: u64,
    /// Those among them without a PC, context switches apart.
    pub without_pc: u64,
    /// Lines of code that were passed over to regain step. Only the built-in decoder counts them.
    pub lines_skipped: Option<u64>,
    /// Waves started on each CU, traced or not, as (CU, count) by ascending CU.
    pub waves_by_cu: Vec<(u8, u64)>,
    /// The same for each SIMD, as (CU, SIMD, count).
    pub waves_by_simd: Vec<(u8, u8, u64)>,
    /// What is wrong.
    pub problems: Vec<Error>,
}

impl EngineHealth {
    /// The problems that make a decode fail.
    pub const UNUSABLE: [Code; 6] = [
        Code::TraceInvalid,
        Code::FileUnreadable,
        Code::DecoderCrashed,
        Code::CodeObjectMissing,
        Code::CodeObjectWrong,
        Code::LoadAddressUnknown,
    ];

    /// Whether its file is absent or could not be read, so that nothing is known of its waves.
    pub fn lacks_file(&self) -> bool {
        self.bytes.is_none() && (self.has(Code::TraceTruncated) || self.has(Code::FileUnreadable))
    }

    /// Whether it has the problem with that code.
    pub fn has(&self, code: Code) -> bool {
        self.problems.iter().any(|problem| problem.code == code)
    }
}
