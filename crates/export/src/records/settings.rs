//! How records are written.

/// What rocprofv3's flags change in the files.
#[derive(Debug, Clone, Copy, Default)]
pub struct Settings {
    /// `--stats`: CSV gets its `_stats` files, and JSON its `summary`.
    pub stats: bool,
    /// `-M` and `-T`.
    pub kernel_names: KernelNames,
    /// `-A`.
    pub agent_index: AgentIndex,
    /// `--group-by-queue`: Perfetto has a track for each queue, and none for streams.
    pub group_by_queue: bool,
    /// Of the application's command line, only the program is written.
    pub hide_arguments: bool,
    /// Known only while the capture writes its own files.
    pub capture: Option<CaptureFlags>,
}

/// Further flags of a capture, which JSON lists in `metadata.config`.
#[derive(Debug, Clone, Copy, Default)]
pub struct CaptureFlags {
    /// `--kernel-rename`.
    pub kernel_rename: bool,
    /// `--summary`.
    pub summary: bool,
    /// `--summary-per-domain`.
    pub summary_per_domain: bool,
}

/// The form of kernels' names. A launch that `--kernel-rename` named keeps that name in each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum KernelNames {
    /// With scopes and parameters.
    #[default]
    Demangled,
    /// The symbol.
    Mangled,
    /// The function's own name.
    Truncated,
}

/// The number that files call a GPU or a CPU by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum AgentIndex {
    /// The driver's node
    Absolute,
    /// The place among the agents that the process could see
    #[default]
    Relative,
    /// The place among the GPUs, or among the CPUs
    TypeRelative,
}
