//! PC samples.

use serde::{Deserialize, Serialize};

/// Where one wave was at one moment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct PcSample<'a> {
    /// When.
    pub time_ns: u64,
    /// Its launch.
    pub dispatch_id: u64,
    /// That of the call that made the launch.
    pub correlation: Option<u64>,
    /// The code object's id, and the offset from its load base. rocprofv3's CSV has neither.
    pub pc: Option<(u64, u64)>,
    /// The instruction there. A capture leaves it to its readers to disassemble.
    pub instruction: Option<&'a str>,
    /// Its `file:line`.
    pub source: Option<&'a str>,
    /// The active lanes.
    pub exec_mask: u64,
    /// Where the wave ran, in the SDK's bit fields.
    pub hardware_id: Option<u64>,
    /// Its workgroup's place in the grid.
    pub workgroup: Option<[u32; 3]>,
    /// Its place in the workgroup.
    pub wave_in_workgroup: Option<u8>,
    /// What a stochastic sample adds to a host trap's.
    pub state: Option<SampleState>,
}

/// What the wave and its SIMD were doing, by the SDK's numbers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SampleState {
    /// Whether the wave issued its instruction.
    pub issued: bool,
    /// The instruction's type, which counts only if it did.
    pub instruction_type: u8,
    /// Why not, which counts only if it did not.
    pub stall_reason: u8,
    /// The waves on its CU.
    pub resident_waves: u32,
    /// The pipes that issued and stalled, in the SDK's bit fields.
    pub snapshot: Option<u32>,
    /// Its accesses in flight, in the SDK's bit fields.
    pub memory_counters: Option<u64>,
}

impl SampleState {
    /// How the SDK's names of the instruction types end, by number.
    #[rustfmt::skip]
    pub const INSTRUCTION_TYPES: [&str; 17] = [
        "NONE", "VALU", "MATRIX", "SCALAR", "TEX", "LDS", "LDS_DIRECT", "FLAT", "EXPORT", "MESSAGE", "BARRIER",
        "BRANCH_NOT_TAKEN", "BRANCH_TAKEN", "JUMP", "OTHER", "NO_INST", "DUAL_VALU",
    ];

    /// How its names of the reasons for a stall end, by number.
    #[rustfmt::skip]
    pub const STALL_REASONS: [&str; 10] = [
        "NONE", "NO_INSTRUCTION_AVAILABLE", "ALU_DEPENDENCY", "WAITCNT", "INTERNAL_INSTRUCTION", "BARRIER_WAIT",
        "ARBITER_NOT_WIN", "ARBITER_WIN_EX_STALL", "OTHER_WAIT", "SLEEP_WAIT",
    ];
}
