//! What a table holds, judged by its columns.

use crate::sheet::Header;

/// A kind of table of rocprofv3, `rocpd convert` or ROCm Compute Profiler.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Kernels,
    /// A row for each launch and counter.
    Counters,
    /// The Compute Profiler's older form: a row for each launch, and a column for each counter.
    CounterColumns,
    /// Our table of streamed counters.
    Spm,
    /// Our table of the counters of whole GPUs.
    DeviceCounters,
    Calls,
    Copies,
    Allocations,
    Scratch,
    Samples,
    /// The sums of one of the kinds above.
    Statistics,
    Agents,
    /// The Compute Profiler's one row about the machine.
    System,
}

impl Kind {
    /// A table that lacks a needed column still has its kind, so that the column can be named.
    pub fn of(header: &Header) -> Option<Self> {
        let has = |titles: &[&str]| titles.iter().all(|title| header.has(title));
        let is_timed = header.has("Start_Timestamp") || header.has("End_Timestamp");
        Some(match () {
            () if has(&["Sample_Timestamp", "Dispatch_Id"]) => Self::Samples,
            () if has(&["Gpu_Timestamp", "Counter_Name"]) => Self::Spm,
            () if is_timed && has(&["Counter_Name", "Agent_Id"]) && !has(&["Dispatch_Id"]) => {
                Self::DeviceCounters
            }
            () if has(&["Dispatch_Id"]) && (has(&["Counter_Name"]) || has(&["Counter_Value"])) => {
                Self::Counters
            }
            () if has(&["Kernel_Name", "GPU_ID", "Arch_VGPR", "Grid_Size"]) => Self::CounterColumns,
            () if is_timed && (has(&["Kernel_Name"]) || has(&["Kernel_Id"])) => Self::Kernels,
            () if is_timed && (has(&["Function"]) || has(&["Domain", "Thread_Id"])) => Self::Calls,
            () if is_timed && has(&["Direction"]) => Self::Copies,
            () if is_timed && has(&["Operation", "Alloc_Flags"]) => Self::Scratch,
            () if is_timed && has(&["Operation", "Allocation_Size"]) => Self::Allocations,
            () if has(&["Name", "Calls", "TotalDurationNs"]) => Self::Statistics,
            () if has(&["Node_Id", "Agent_Type"]) => Self::Agents,
            () if has(&["gpu_arch", "cu_per_gpu"]) => Self::System,
            () => return None,
        })
    }

    /// The columns without which its rows mean nothing.
    pub fn needed_columns(self) -> &'static [&'static str] {
        match self {
            Self::Kernels => &["Kernel_Name", "Start_Timestamp", "End_Timestamp"],
            Self::Counters => &["Kernel_Name", "Counter_Name", "Counter_Value"],
            Self::Spm | Self::DeviceCounters => &["Counter_Value"],
            Self::CounterColumns => &["Dispatch_Id"],
            Self::Calls => &["Function", "Start_Timestamp", "End_Timestamp"],
            Self::Copies | Self::Allocations | Self::Scratch => &["Start_Timestamp", "End_Timestamp"],
            Self::Samples => &["Instruction"],
            Self::Statistics | Self::Agents | Self::System => &[],
        }
    }

    /// How the profilers end the names of its files.
    #[rustfmt::skip]
    pub fn usual_names(self) -> &'static [&'static str] {
        match self {
            Self::Kernels => &["kernel_trace"],
            Self::Counters => &["counter_collection_trace", "counter_collection"],
            Self::Spm => &["spm_counter_collection"],
            Self::DeviceCounters => &["device_counter_collection"],
            Self::Calls => &[
                "hip_api_trace", "hsa_api_trace", "marker_api_trace", "rccl_api_trace", "rocdecode_api_trace",
                "rocjpeg_api_trace", "ompt_trace", "kfd_trace", "regions_trace",
            ],
            Self::Copies => &["memory_copy_trace"],
            Self::Allocations => &["memory_allocation_trace"],
            Self::Scratch => &["scratch_memory_trace"],
            Self::Samples => &["pc_sampling_host_trap", "pc_sampling_stochastic"],
            Self::Agents => &["agent_info"],
            Self::CounterColumns | Self::Statistics | Self::System => &[],
        }
    }
}
