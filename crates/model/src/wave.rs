//! One wave, whichever decoder or bundle it came from.

use std::fmt;

use crate::CodeIndex;

/// The kind of an instruction, by the numbers of AMD's decoder. Unknown numbers pass through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Category(pub u8);

impl Category {
    /// Unknown.
    pub const NONE: Self = Self(0);
    /// Scalar memory.
    pub const SMEM: Self = Self(1);
    /// Scalar ALU.
    pub const SALU: Self = Self(2);
    /// Vector memory.
    pub const VMEM: Self = Self(3);
    /// Flat memory; on gfx9 also global and scratch.
    pub const FLAT: Self = Self(4);
    /// Local data share.
    pub const LDS: Self = Self(5);
    /// Vector ALU, matrix instructions included.
    pub const VALU: Self = Self(6);
    /// A branch that was taken.
    pub const JUMP: Self = Self(7);
    /// A branch that was not taken.
    pub const NEXT: Self = Self(8);
    /// A wait, or another instruction that uses no pipe.
    pub const IMMED: Self = Self(9);
    /// A context switch or a trap. It has no PC.
    pub const CONTEXT: Self = Self(10);
    /// A message: barrier entry, `s_endpgm`, `s_ttracedata`.
    pub const MESSAGE: Self = Self(11);
    /// Ray tracing.
    pub const BVH: Self = Self(12);
    /// Issued on gfx9, but the trace ended before it said what.
    pub const PENDING: Self = Self(14);

    /// The name in upper case.
    pub fn name(self) -> &'static str {
        const NAMES: [&str; 15] = [
            "NONE", "SMEM", "SALU", "VMEM", "FLAT", "LDS", "VALU", "JUMP", "NEXT", "IMMED", "CONTEXT",
            "MESSAGE", "BVH", "UNKNOWN", "PENDING",
        ];
        NAMES.get(usize::from(self.0)).unwrap_or(&"UNKNOWN")
    }
}

/// What a wave was doing, by the numbers of AMD's decoder.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WaveState(pub u8);

impl WaveState {
    /// The slot holds no wave.
    pub const EMPTY: Self = Self(0);
    /// Launched, but nothing issued yet.
    pub const IDLE: Self = Self(1);
    /// Executing.
    pub const EXEC: Self = Self(2);
    /// In a wait instruction or a barrier.
    pub const WAIT: Self = Self(3);
    /// Ready, but unable to issue.
    pub const STALL: Self = Self(4);

    /// The name in upper case.
    pub fn name(self) -> &'static str {
        ["EMPTY", "IDLE", "EXEC", "WAIT", "STALL"].get(usize::from(self.0)).unwrap_or(&"UNKNOWN")
    }
}

/// One executed instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Instruction {
    /// The first attempt to issue.
    pub time: i64,
    /// The stall, then the issue time (gfx9) or the execution time (gfx10 and later).
    pub duration: i32,
    /// Cycles from `time` to the issue; below 2^24.
    pub stall: u32,
    /// Its line of code.
    pub code: CodeIndex,
    /// Its kind.
    pub category: Category,
}

impl Instruction {
    /// When it issued.
    #[inline]
    pub fn issue(&self) -> i64 {
        self.time.wrapping_add(self.stall.into())
    }

    /// When it ended.
    #[inline]
    pub fn end(&self) -> i64 {
        self.time.wrapping_add(self.duration.into())
    }

    /// The cycles before it in which its wave ran nothing: the `Idle` of the stats CSV.
    ///
    /// `busy_until` starts at the wave's begin, and is moved past this record. Leave out records
    /// without a PC, as rocprofv3 does.
    #[inline(always)]
    pub fn idle_before(&self, busy_until: &mut i64) -> i64 {
        let idle = self.time.wrapping_sub(*busy_until).max(0);
        *busy_until = self.end().max(*busy_until);
        idle
    }
}

/// One entry of a wave's timeline. Entries lie end to end from the wave's begin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StateSpan {
    /// The state.
    pub state: WaveState,
    /// Its length; it can be zero or negative.
    pub duration: i32,
}

/// Names a wave within its dispatch. It prints as the stem of the wave's file in a bundle.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WaveKey {
    /// The shader engine. A decoder leaves it 0.
    pub shader_engine: u32,
    /// The SIMD.
    pub simd: u8,
    /// The wave slot.
    pub slot: u8,
    /// How many waves of this slot came before it. A decoder leaves it 0.
    pub number: u32,
}

impl fmt::Display for WaveKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "se{}_sm{}_sl{}_wv{}", self.shader_engine, self.simd, self.slot, self.number)
    }
}

impl std::str::FromStr for WaveKey {
    type Err = String;

    /// Reads `se0_sm1_sl2_wv3`, in any case, with or without `.json`.
    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase();
        let parse = || {
            let (shader_engine, rest) =
                name.trim_end_matches(".json").strip_prefix("se")?.split_once("_sm")?;
            let (simd, rest) = rest.split_once("_sl")?;
            let (slot, number) = rest.split_once("_wv")?;
            Some(Self {
                shader_engine: shader_engine.parse().ok()?,
                simd: simd.parse().ok()?,
                slot: slot.parse().ok()?,
                number: number.parse().ok()?,
            })
        };
        parse().ok_or_else(|| format!("`{text}` is not a wave; write it like se0_sm0_sl0_wv0"))
    }
}

/// A wave of the traced CU, with everything it executed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Wave {
    /// Its name.
    pub key: WaveKey,
    /// The CU; on gfx10 and later the WGP in bits 0-6 and the shader array in bit 7.
    pub cu: u8,
    /// How often its context was saved. Bundles do not keep this.
    pub contexts: u8,
    /// The queue that launched it: micro engine × 16 + pipe. Bundles do not keep this.
    pub dispatcher: u8,
    /// As AMD's decoder gives it; on gfx9 this is really the number of active lanes.
    pub workgroup_id: u8,
    /// The cluster, on gfx1250.
    pub cluster_id: u8,
    /// The trace ended before the wave did. Only the built-in decoder can tell for each wave.
    pub truncated: bool,
    /// When it began.
    pub begin: i64,
    /// When it ended.
    pub end: i64,
    /// What it executed, in order.
    pub instructions: Vec<Instruction>,
    /// Its states, in order.
    pub timeline: Vec<StateSpan>,
}

impl Wave {
    /// A wave with nothing in it, which has this one's buffers.
    #[must_use]
    pub fn emptied(self) -> Self {
        let Self { mut instructions, mut timeline, .. } = self;
        instructions.clear();
        timeline.clear();
        Self { instructions, timeline, ..Self::default() }
    }

    /// Whether only its start and end were traced. Such a wave gets no file and no number.
    pub fn is_blank(&self) -> bool {
        self.instructions.is_empty() && self.timeline.len() < 3
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wave_key_reads_what_it_prints() {
        let key = WaveKey { shader_engine: 22, simd: 3, slot: 9, number: 120 };
        assert_eq!(key.to_string().parse(), Ok(key));
        assert_eq!("SE22_sm3_sl9_wv120.json".parse(), Ok(key));
        assert!("se22_perfcounter.json".parse::<WaveKey>().is_err());
    }
}
