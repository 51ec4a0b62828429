//! What the operation codes of INST tokens mean.

use att_model::Category;

use crate::Header;
use crate::bits::Bits;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Issue,
    /// The SIMD beside the traced one used a memory pipe.
    OtherSimd,
    /// An indirect jump, whose target follows in a NEW_PC token.
    SetPc,
    Barrier,
    EnterTrap,
    LeaveTrap,
    /// No instruction.
    Unlisted,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Op {
    pub action: Action,
    pub category: Category,
    pub cycles: u16,
}

pub(super) struct Ops([Op; Self::VALU + 1]);

impl Ops {
    /// Past the real codes, one that stands for a VALU token.
    pub const VALU: usize = 256;

    /// The header scales the cycles of 64-bit floating point.
    pub fn new(header: &Header) -> Self {
        let mut ops =
            Self([Op { action: Action::Unlisted, category: Category::NONE, cycles: 0 }; Self::VALU + 1]);
        let rate = header.word.field(28..=if header.gfxip == 10 { 31 } else { 30 });
        let fp64 = 1_u16 << rate.saturating_sub(1);
        ops.add_common();
        match header.gfxip {
            10 => ops.add_gfx10(fp64),
            11 => ops.add_gfx11(fp64),
            _ => ops.add_gfx12(fp64, 1 << header.word.field(33..=35)),
        }
        ops
    }

    #[inline]
    pub fn get(&self, code: usize) -> &Op {
        &self.0[code]
    }

    /// Gives successive codes from `first` on their cycles.
    fn set(
        &mut self,
        action: Action,
        first: usize,
        category: Category,
        cycles: impl IntoIterator<Item = u16>,
    ) {
        for (op, cycles) in self.0[first..].iter_mut().zip(cycles) {
            *op = Op { action, category, cycles };
        }
    }

    fn issue(&mut self, first: usize, category: Category, cycles: impl IntoIterator<Item = u16>) {
        self.set(Action::Issue, first, category, cycles);
    }

    fn add_common(&mut self) {
        self.issue(Self::VALU, Category::VALU, [1]);
        self.issue(0, Category::SALU, [1]);
        self.issue(1, Category::SMEM, [1, 1]); // read, write
        self.issue(3, Category::JUMP, [1]); // a branch, taken
        self.issue(4, Category::NEXT, [1]); // and not taken
        self.set(Action::SetPc, 5, Category::SALU, [1]);
        self.set(Action::EnterTrap, 6, Category::CONTEXT, [1]);
        self.issue(7, Category::SALU, [1]); // not executed
        self.issue(8, Category::CONTEXT, [1]); // a fatal halt
        self.issue(9, Category::MESSAGE, [1]);
        self.issue(18, Category::VALU, [1]); // interpolation
        self.set(Action::Barrier, 19, Category::IMMED, [1]);
        self.issue(41, Category::LDS, (1..=1).chain(1..=5)); // a read, writes
        self.issue(47, Category::VMEM, (1..=2).chain(1..=6)); // buffer reads, writes
        self.issue(55, Category::VMEM, 1..=12); // image samples
        self.issue(68, Category::VMEM, (1..=4).chain(2..=8)); // image reads, writes
        self.issue(103, Category::BVH, [8, 9, 11, 12]);
        self.issue(110, Category::LDS, [1, 1]); // direct and parameter loads
        self.set(Action::LeaveTrap, 117, Category::NONE, [0]);
    }

    fn add_gfx10(&mut self, fp64: u16) {
        let times = |factor| fp64.saturating_mul(factor);
        self.issue(10, Category::VALU, [1, 4, fp64, times(2), times(4), times(16), fp64, fp64]);
        self.issue(30, Category::FLAT, 1..=5);
        self.issue(35, Category::VMEM, (1..=1).chain(1..=5)); // global and scratch: a read, writes
        self.issue(112, Category::SALU, [1, 1]); // subvector loops
    }

    fn add_since_gfx11(&mut self) {
        self.issue(28, Category::FLAT, 2..=6);
        self.issue(33, Category::VMEM, (1..=2).chain(1..=6)); // global and scratch: reads, writes
        self.set(Action::OtherSimd, 80, Category::LDS, 1..=5);
        self.set(Action::OtherSimd, 85, Category::FLAT, 2..=6);
        self.issue(114, Category::SALU, [1]); // writes EXEC
        self.issue(115, Category::VALU, 1..=2); // write EXEC
        self.set(Action::OtherSimd, 119, Category::LDS, [6]);
    }

    fn add_gfx11(&mut self, fp64: u16) {
        self.add_since_gfx11();
        self.issue(10, Category::VALU, [fp64, 4, 1, 2, 4, fp64, 1, 1]);
        self.set(Action::OtherSimd, 90, Category::VMEM, 1..=12);
        self.issue(112, Category::SALU, [1, 1]); // subvector loops
        self.issue(118, Category::LDS, [6]); // the BVH stack
    }

    fn add_gfx12(&mut self, fp64: u16, derate: u16) {
        self.add_since_gfx11();
        self.issue(10, Category::VALU, [1, 4, 1, 2, 4, 16]);
        self.issue(118, Category::BVH, [6]); // the BVH stack
        self.set(Action::OtherSimd, 120, Category::LDS, [10]);
        self.issue(121, Category::BVH, [10]); // the BVH stack
        self.issue(122, Category::MESSAGE, [1]); // barrier signal
        self.issue(135, Category::SALU, [1, 1, 1]); // VGPR allocation, lock, unlock
        self.issue(138, Category::MESSAGE, [1]); // barrier join
        self.issue(140, Category::VALU, [8, 16, 32, 64]); // WMMA
        self.issue(146, Category::VALU, [fp64, fp64 * derate]);
        self.issue(150, Category::SMEM, [1, 1]); // prefetches
        self.issue(152, Category::SALU, [3]); // scalar floating point
        self.issue(153, Category::VALU, [1]); // pseudo-scalar transcendental
        self.issue(155, Category::SALU, [2, 5]);
        self.set(Action::OtherSimd, 188, Category::VMEM, 1..=34);
        self.issue(222, Category::VMEM, 1..=34); // block stores
    }
}
