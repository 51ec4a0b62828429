//! What a results database says of one process. Times are nanoseconds.

use att_model::CodeObjectLoad;

/// One process and what it ran. It has no place for the environment, which may hold secrets.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Process {
    /// The machine's name.
    pub host: String,
    /// The process id.
    pub pid: u32,
    /// The parent's process id.
    pub parent_pid: Option<u32>,
    /// The command line.
    pub command: String,
    /// When it started. The writer widens the range to hold every dispatch.
    pub start: u64,
    /// When it ended.
    pub end: u64,
    /// Its GPUs.
    pub agents: Vec<Agent>,
    /// The code objects that it loaded.
    pub code_objects: Vec<CodeObject>,
    /// The kernels in them.
    pub kernels: Vec<Kernel>,
    /// Their launches. rocprofv3 lists them only with `--kernel-trace`.
    pub dispatches: Vec<Dispatch>,
}

/// A GPU.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Agent {
    /// What the other rows call it; rocprofv3 uses the kernel driver's node id.
    pub id: u64,
    /// The SDK's handle, which file names hold. It is read where rocprofv3 stored it, and never written.
    pub handle: Option<u64>,
    /// Its position among the machine's GPUs.
    pub gpu_index: u32,
    /// The chip, such as `gfx942`.
    pub gfx_target: String,
    /// The product's name.
    pub product_name: String,
}

/// A loaded code object.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CodeObject {
    /// Its id, and where it lay.
    pub load: CodeObjectLoad,
    /// The [`Agent::id`] of its GPU.
    pub agent: Option<u64>,
    /// Where it was loaded from.
    pub uri: Option<String>,
}

/// A kernel symbol.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Kernel {
    /// The SDK's kernel id.
    pub id: u64,
    /// The id of its code object.
    pub code_object: u64,
    /// The symbol, without `.kd`.
    pub mangled_name: String,
    /// The name to show.
    pub display_name: String,
    /// Scalar registers.
    pub sgprs: Option<u32>,
    /// Vector registers, without the accumulation registers.
    pub arch_vgprs: Option<u32>,
    /// Accumulation registers.
    pub accum_vgprs: Option<u32>,
    /// Static LDS bytes per workgroup.
    pub lds_bytes: Option<u32>,
    /// Static scratch bytes per work-item.
    pub scratch_bytes: Option<u32>,
}

/// One launch of a kernel.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Dispatch {
    /// The process-wide dispatch id, which file names hold.
    pub id: u64,
    /// The [`Agent::id`] of its GPU.
    pub agent: u64,
    /// The [`Kernel::id`].
    pub kernel: u64,
    /// Its queue; 0 if unknown.
    pub queue: u64,
    /// The launching thread's id.
    pub thread: Option<u64>,
    /// When it started. Optiq ignores a time of 0, so that is written as 1.
    pub start: u64,
    /// When it ended.
    pub end: u64,
    /// The grid, in work-items.
    pub grid: [u32; 3],
    /// The workgroup, in work-items.
    pub workgroup: [u32; 3],
    /// LDS bytes per workgroup, as launched.
    pub lds_bytes: Option<u32>,
    /// Scratch bytes per work-item, as launched.
    pub scratch_bytes: Option<u32>,
}

impl Process {
    /// The dispatch with that id, and its kernel.
    pub fn dispatch(&self, id: u64) -> Option<(&Dispatch, &Kernel)> {
        let dispatch = self.dispatches.iter().find(|dispatch| dispatch.id == id)?;
        Some((dispatch, self.kernels.iter().find(|kernel| kernel.id == dispatch.kernel)?))
    }
}
