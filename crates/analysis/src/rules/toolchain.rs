//! What the kernel was written in, and so which setting its author would change.

use std::collections::BTreeSet;

use att_model::Trace;

use crate::summary::FocusRow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Toolchain {
    Triton,
    FlyDsl,
    Hip,
}

/// A kind of change that a toolchain may have a setting for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Change {
    MoreWorkgroups,
    LoadAhead,
    WiderAccesses,
    AlternateWaves,
    ReadLdsAhead,
    FewerRegisters,
    UnrollLess,
    CrossLane,
}

impl Toolchain {
    /// Only where the source's paths or the kernel's name make it plain.
    pub(super) fn of(trace: &Trace, rows: &[FocusRow]) -> Option<Self> {
        let frames = rows.iter().flat_map(|row| trace.code.rows[row.site.row as usize].frames());
        let paths: BTreeSet<_> = frames.map(|frame| frame.path).collect();
        let python =
            |word| paths.iter().any(|path| path.ends_with(".py") && path.to_lowercase().contains(word));
        let is_cpp =
            |path: &&str| [".hip", ".cpp", ".cu", ".hpp", ".cuh", ".h"].iter().any(|end| path.ends_with(end));
        if python("flydsl") {
            Some(Self::FlyDsl)
        } else if python("triton") || python("torchinductor") {
            Some(Self::Triton)
        } else if paths.iter().any(is_cpp)
            || trace.code.rows.first().is_some_and(|it| it.text.starts_with("; _Z"))
        {
            Some(Self::Hip)
        } else {
            None
        }
    }

    /// A sentence that names the setting, if there is one.
    pub(super) fn setting(self, change: Change) -> Option<&'static str> {
        Some(match (self, change) {
            (Self::Triton, Change::MoreWorkgroups) => "In Triton: smaller BLOCK sizes.",
            (Self::Triton, Change::LoadAhead) => "In Triton: a higher num_stages.",
            (Self::Triton, Change::WiderAccesses) => {
                "In Triton: tl.multiple_of and tl.max_contiguous on the offsets."
            }
            (Self::Triton, Change::AlternateWaves) => "In Triton: TRITON_HIP_USE_BLOCK_PINGPONG=1.",
            (Self::Triton, Change::FewerRegisters) => {
                "In Triton: smaller BLOCK sizes, or a lower waves_per_eu."
            }
            (Self::Triton, Change::UnrollLess) => "In Triton: tl.range in place of tl.static_range.",
            (Self::FlyDsl, Change::MoreWorkgroups) => "In FlyDSL: the tile sizes, and the launch's grid.",
            (Self::FlyDsl, Change::WiderAccesses) => "In FlyDSL: the copy atom BufferCopy128b.",
            (Self::FlyDsl, Change::ReadLdsAhead) => "In FlyDSL: rocdl.sched_dsrd before rocdl.sched_mfma.",
            (Self::FlyDsl, Change::FewerRegisters) => "In FlyDSL: the tile sizes, or a lower waves_per_eu.",
            (Self::FlyDsl, Change::UnrollLess) => "In FlyDSL: range in place of range_constexpr.",
            (Self::Hip, Change::MoreWorkgroups) => "In HIP: more blocks in the launch's gridDim.",
            (Self::Hip, Change::WiderAccesses) => "In HIP: a 16-byte type, such as float4.",
            (Self::Hip, Change::ReadLdsAhead) => {
                "In HIP: __builtin_amdgcn_sched_group_barrier keeps that order."
            }
            (Self::Hip, Change::FewerRegisters) => "In HIP: __launch_bounds__ sets how many a wave may have.",
            (Self::Hip, Change::UnrollLess) => "In HIP: a count after #pragma unroll.",
            (Self::Hip, Change::CrossLane) => "In HIP: __builtin_amdgcn_update_dpp in place of __shfl.",
            _ => return None,
        })
    }
}
