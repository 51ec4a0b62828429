//! What a cycle was spent on.

use std::ops::{AddAssign, Index, IndexMut};

use serde::Serialize;

use crate::timeline::Charge;

/// What a wave was doing, or what an idle matrix pipe was waiting for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// Instructions issuing.
    Work,
    /// A vector memory instruction could not issue.
    VmemQueue,
    /// A wait for vector memory.
    WaitVmem,
    /// An LDS instruction could not issue.
    LdsQueue,
    /// A wait for LDS.
    WaitLds,
    /// A wait for scalar memory.
    WaitSmem,
    /// A wait for several kinds of memory, or for `flat_*`.
    WaitMixed,
    /// Any other instruction could not issue.
    AluStall,
    /// Instruction fetch, or a dependency that the trace does not name.
    Gap,
    /// In a barrier.
    Barrier,
    /// `s_nop` or `s_sleep`.
    Nop,
    /// Before the wave's first instruction.
    Start,
    /// Waiting at `s_endpgm`.
    Drain,
    /// Instructions without a PC, or a context switch.
    Unknown,
    /// Matrix pipe only: the wave with the next matrix instruction has not begun.
    NoWave,
    /// Matrix pipe only: after the SIMD's last matrix instruction.
    Tail,
}

impl Class {
    /// Every class, in the order of its number.
    pub const ALL: [Self; 16] = [
        Self::Work,
        Self::VmemQueue,
        Self::WaitVmem,
        Self::LdsQueue,
        Self::WaitLds,
        Self::WaitSmem,
        Self::WaitMixed,
        Self::AluStall,
        Self::Gap,
        Self::Barrier,
        Self::Nop,
        Self::Start,
        Self::Drain,
        Self::Unknown,
        Self::NoWave,
        Self::Tail,
    ];

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// What it means, in a few words.
    pub fn description(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Work => ("work", "instructions issuing"),
            Self::VmemQueue => ("vmem-queue", "global memory blocked at issue"),
            Self::WaitVmem => ("wait-vmem", "waiting for global memory"),
            Self::LdsQueue => ("lds-queue", "LDS blocked at issue"),
            Self::WaitLds => ("wait-lds", "waiting for LDS"),
            Self::WaitSmem => ("wait-smem", "waiting for scalar loads"),
            Self::WaitMixed => ("wait-mixed", "waiting for mixed memory"),
            Self::AluStall => ("alu-stall", "ALU stalls"),
            Self::Gap => ("gap", "fetch and dependency gaps"),
            Self::Barrier => ("barrier", "barriers"),
            Self::Nop => ("nop", "s_nop and s_sleep"),
            Self::Start => ("start", "wave start"),
            Self::Drain => ("drain", "draining at s_endpgm"),
            Self::Unknown => ("unknown", "unresolved or switched out"),
            Self::NoWave => ("no-wave", "next wave not yet launched"),
            Self::Tail => ("tail", "after the last matrix instruction"),
        }
    }
}

/// Cycles by class.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Cycles([u64; 16]);

impl Cycles {
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    #[inline]
    pub fn add(&mut self, charge: Charge, cycles: u64) {
        self.0[charge.class_number()] += cycles;
    }

    /// The classes that have any.
    pub fn iter(&self) -> impl Iterator<Item = (Class, u64)> {
        Class::ALL.into_iter().zip(self.0).filter(|&(_, cycles)| cycles > 0)
    }
}

impl Index<Class> for Cycles {
    type Output = u64;

    #[inline]
    fn index(&self, class: Class) -> &u64 {
        &self.0[class as usize]
    }
}

impl IndexMut<Class> for Cycles {
    #[inline]
    fn index_mut(&mut self, class: Class) -> &mut u64 {
        &mut self.0[class as usize]
    }
}

impl AddAssign<&Self> for Cycles {
    fn add_assign(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, cycles)| *sum += cycles);
    }
}
