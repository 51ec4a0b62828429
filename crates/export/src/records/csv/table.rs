//! rocprofv3's CSV files: their names and columns.

use std::fmt;

use att_model::service::ServiceRecord;
use serde::{Serialize, Serializer};

use crate::records::agents;
use crate::records::domain::Domain;

const CALL: &str = "Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp";
const LAUNCH: &str =
    "Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name Correlation_Id
    Start_Timestamp End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count
    Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z";
const COPY: &str = "Kind Direction Stream_Id Source_Agent_Id Destination_Agent_Id Correlation_Id Start_Timestamp End_Timestamp";
const ALLOCATION: &str =
    "Kind Operation Agent_Id Allocation_Size Address Correlation_Id Start_Timestamp End_Timestamp";
const SCRATCH: &str =
    "Kind Operation Agent_Id Queue_Id Thread_Id Alloc_Flags Start_Timestamp End_Timestamp Allocation_Size";
const COUNTERS: &str = "Correlation_Id Dispatch_Id Agent_Id Queue_Id Process_Id Thread_Id Grid_Size Kernel_Id
    Kernel_Name Workgroup_Size LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count Counter_Name
    Counter_Value Start_Timestamp End_Timestamp";
const DEVICE_COUNTERS: &str = "Agent_Id Process_Id Counter_Name Counter_Value Start_Timestamp End_Timestamp";
const SPM: &str =
    "Correlation_Id Dispatch_Id Agent_Id Process_Id Kernel_Id Kernel_Name Counter_Name Counter_Value
    Gpu_Timestamp XCC AID Shader_Engine Shader_Array WGP Instance After_Loss";
const SAMPLE: &str = "Sample_Timestamp Exec_Mask Dispatch_Id Instruction Instruction_Comment Correlation_Id";
const SAMPLE_STATE: &str = "Wave_Issued_Instruction Instruction_Type Stall_Reason Wave_Count";
const STATS: &str = "Name Calls TotalDurationNs AverageNs Percentage MinNs MaxNs StdDev";

/// One of the CSV files of a process's records.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    /// The counters of each launch.
    Counters,
    /// Stochastic PC samples.
    Stochastic,
    /// Host-trap PC samples.
    HostTrap,
    /// Streamed counters. rocprofv3 has no such file.
    Spm,
    /// The counters of whole GPUs. rocprofv3 has no such file.
    DeviceCounters,
    /// Each record of a domain.
    Trace(Domain),
    /// A domain's durations, by name.
    Stats(Domain),
    /// The durations of each domain.
    DomainStats,
    /// The GPUs and CPUs.
    Agents,
}

impl Table {
    /// Every table.
    pub fn all() -> impl Iterator<Item = Self> {
        let others = [Self::Counters, Self::Stochastic, Self::HostTrap, Self::Spm, Self::DeviceCounters];
        let by_domain = [Self::Trace, Self::Stats].into_iter().flat_map(|table| Domain::ALL.map(table));
        by_domain.chain(others).chain([Self::DomainStats, Self::Agents])
    }

    pub(crate) fn file_name(self, prefix: &str) -> String {
        format!("{prefix}_{self}.csv")
    }

    /// The table that has a record's rows.
    pub(super) fn of(record: &ServiceRecord<'_>) -> Option<Self> {
        Some(match record {
            ServiceRecord::Call(call) => Self::Trace(Domain::of_call(call.domain)),
            ServiceRecord::Launch(_) => Self::Trace(Domain::Kernel),
            ServiceRecord::Copy(_) => Self::Trace(Domain::Copy),
            ServiceRecord::Allocation(_) => Self::Trace(Domain::Allocation),
            ServiceRecord::Scratch(_) => Self::Trace(Domain::Scratch),
            ServiceRecord::Counters(_) => Self::Counters,
            ServiceRecord::DeviceCounters(_) => Self::DeviceCounters,
            ServiceRecord::Spm(_) => Self::Spm,
            ServiceRecord::Sample(sample) if sample.state.is_some() => Self::Stochastic,
            ServiceRecord::Sample(_) => Self::HostTrap,
            ServiceRecord::InvalidSamples(_) => return None,
        })
    }

    pub(super) fn columns(self) -> Vec<&'static str> {
        let parts: &[&str] = match self {
            Self::Trace(Domain::Kernel) => &[LAUNCH],
            Self::Trace(Domain::Copy) => &[COPY],
            Self::Trace(Domain::Allocation) => &[ALLOCATION],
            Self::Trace(Domain::Scratch) => &[SCRATCH],
            Self::Trace(_) => &[CALL],
            Self::Counters => &[COUNTERS],
            Self::DeviceCounters => &[DEVICE_COUNTERS],
            Self::Spm => &[SPM],
            Self::HostTrap => &[SAMPLE],
            Self::Stochastic => &[SAMPLE, SAMPLE_STATE],
            Self::Stats(_) | Self::DomainStats => &[STATS],
            Self::Agents => &agents::COLUMNS,
        };
        parts.iter().flat_map(|part| part.split_whitespace()).collect()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trace(domain) => write!(out, "{}_trace", domain.stem()),
            Self::Stats(domain) => write!(out, "{}_stats", domain.stem()),
            Self::Counters => out.write_str("counter_collection"),
            Self::Stochastic => out.write_str("pc_sampling_stochastic"),
            Self::HostTrap => out.write_str("pc_sampling_host_trap"),
            Self::Spm => out.write_str("spm_counter_collection"),
            Self::DeviceCounters => out.write_str("device_counter_collection"),
            Self::DomainStats => out.write_str("domain_stats"),
            Self::Agents => out.write_str("agent_info"),
        }
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}
