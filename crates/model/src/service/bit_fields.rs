//! The SDK's bit fields, by the names that rocprofv3's JSON gives them.

/// The name and the width of each field, from the lowest bit. Bits that JSON lacks have an empty name.
pub type Layout = &'static [(&'static str, u32)];

/// Where a sampled wave ran.
#[rustfmt::skip]
pub const HARDWARE_ID: Layout = &[
    ("chiplet", 6), ("wave_id", 7), ("simd_id", 2), ("pipe_id", 4), ("cu_or_wgp_id", 4), ("shader_array_id", 1),
    // Readers expect the blank.
    ("shader_engine_id", 5), ("workgroup_id ", 7), ("vm_id", 6), ("queue_id", 4), ("microengine_id", 2),
];

/// The pipes of a stochastic sample.
#[rustfmt::skip]
pub const SNAPSHOT: Layout = &[
    ("", 5),
    ("arb_state_issue_valu", 1), ("arb_state_issue_matrix", 1), ("arb_state_issue_lds", 1),
    ("arb_state_issue_lds_direct", 1), ("arb_state_issue_scalar", 1), ("arb_state_issue_vmem_tex", 1),
    ("arb_state_issue_flat", 1), ("arb_state_issue_exp", 1), ("arb_state_issue_misc", 1), ("arb_state_issue_brmsg", 1),
    ("", 1),
    ("arb_state_stall_valu", 1), ("arb_state_stall_matrix", 1), ("arb_state_stall_lds", 1),
    ("arb_state_stall_lds_direct", 1), ("arb_state_stall_scalar", 1), ("arb_state_stall_vmem_tex", 1),
    ("arb_state_stall_flat", 1), ("arb_state_stall_exp", 1), ("arb_state_stall_misc", 1), ("arb_state_stall_brmsg", 1),
    ("", 1), ("dual_issue_valu", 1), ("lck_err", 1),
];

/// Its accesses in flight.
pub const MEMORY_COUNTERS: Layout =
    &[("load_cnt", 6), ("store_cnt", 6), ("bvh_cnt", 3), ("sample_cnt", 6), ("ds_cnt", 6), ("km_cnt", 5)];

/// The version of an agent's firmware.
pub const FIRMWARE: Layout = &[("uCode", 10), ("Major", 6), ("Minor", 8), ("Stepping", 8)];

/// That of its copy engines'.
pub const SDMA_FIRMWARE: Layout = &[("uCodeSDMA", 10), ("uCodeRes", 10)];

/// What an agent can do. rocprofv3 leaves out the last two.
#[rustfmt::skip]
pub const CAPABILITY: Layout = &[
    ("HotPluggable", 1), ("HSAMMUPresent", 1), ("SharedWithGraphics", 1), ("QueueSizePowerOfTwo", 1),
    ("QueueSize32bit", 1), ("QueueIdleEvent", 1), ("VALimit", 1), ("WatchPointsSupported", 1),
    ("WatchPointsTotalBits", 4), ("DoorbellType", 2), ("AQLQueueDoubleMap", 1), ("DebugTrapSupported", 1),
    ("WaveLaunchTrapOverrideSupported", 1), ("WaveLaunchModeSupported", 1), ("PreciseMemoryOperationsSupported", 1),
    ("DEPRECATED_SRAM_EDCSupport", 1), ("Mem_EDCSupport", 1), ("RASEventNotify", 1), ("ASICRevision", 4),
    ("SRAM_EDCSupport", 1), ("SVMAPISupported", 1), ("CoherentHostAccess", 1), ("DebugSupportedFirmware", 1),
    ("PreciseALUOperationsSupported", 1), ("PerQueueResetSupported", 1),
];

/// The named fields of a word.
pub fn fields(layout: Layout, mut word: u64) -> impl Iterator<Item = (&'static str, u64)> {
    let all = layout.iter().map(move |&(name, width)| {
        let value = word & ((1 << width) - 1);
        word >>= width;
        (name, value)
    });
    all.filter(|(name, _)| !name.is_empty())
}

/// Joins fields into their word. One that `value_of` does not know is 0.
pub fn packed(layout: Layout, value_of: impl Fn(&str) -> Option<u64>) -> u64 {
    let (mut word, mut shift) = (0, 0);
    for &(field, width) in layout {
        word |= (value_of(field).unwrap_or(0) & ((1 << width) - 1)) << shift;
        shift += width;
    }
    word
}
