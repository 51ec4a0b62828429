//! The operations that an INST token names.

use att_model::Category;

/// The operation of an INST token, 0 to 31.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gfx9Op(pub u8);

impl Gfx9Op {
    /// `s_load*`.
    pub const SMEM_READ: Self = Self(0);
    /// Scalar ALU.
    pub const SALU: Self = Self(1);
    /// `buffer_load*`.
    pub const VMEM_READ: Self = Self(2);
    /// `buffer_store*`.
    pub const VMEM_WRITE: Self = Self(3);
    /// `global_store*`, `flat_store*`.
    pub const FLAT_WRITE: Self = Self(4);
    /// Vector ALU.
    pub const VALU: Self = Self(5);
    /// `ds_*`.
    pub const LDS: Self = Self(6);
    /// `s_setpc_b64`, `s_swappc_b64`. An INST_PC token must follow.
    pub const SET_PC: Self = Self(7);
    /// A branch that is taken.
    pub const JUMP: Self = Self(12);
    /// A branch that is not taken.
    pub const NEXT: Self = Self(13);
    /// `global_load*`, `flat_load*`.
    pub const FLAT_READ: Self = Self(14);
    /// `s_endpgm`, `s_ttracedata`, and entering `s_barrier`, whose release is an [`Issue::Immediate`].
    pub const MESSAGE: Self = Self(15);
    /// `v_mfma*`, `v_accvgpr*`.
    pub const MATRIX: Self = Self(28);
    /// Entering the trap handler.
    pub const TRAP: Self = Self(29);

    /// Its category, and the quarters of a turn by which its token trails the issue. Exports and replays are no
    /// instructions, and have no category.
    #[inline(always)]
    pub(super) fn category_and_lag(self) -> (Category, u8) {
        TABLE[usize::from(self.0)]
    }

    /// Whether it is an instruction after which the wave simply goes on.
    #[inline(always)]
    pub(super) fn is_plain(self) -> bool {
        PLAIN >> self.0 & 1 == 1
    }

    /// The operation that this one repeats after a page fault, if it is a replay.
    pub(super) fn replayed(self) -> Option<Self> {
        const FIRST_REPLAY: u8 = 19;
        let originals = [
            Self::SMEM_READ,
            SMEM_WRITE,
            Self::VMEM_READ,
            Self::VMEM_WRITE,
            Self::FLAT_WRITE,
            Self::FLAT_READ,
        ];
        originals.get(usize::from(self.0.wrapping_sub(FIRST_REPLAY))).copied()
    }
}

const SMEM_WRITE: Gfx9Op = Gfx9Op(16);
const SALU_64: Gfx9Op = Gfx9Op(17);
const VALU_64: Gfx9Op = Gfx9Op(18);

const TABLE: [(Category, u8); 32] = {
    let mut table = [(Category::NONE, 0); 32];
    table[Gfx9Op::SMEM_READ.0 as usize] = (Category::SMEM, 5);
    table[SMEM_WRITE.0 as usize] = (Category::SMEM, 5);
    table[Gfx9Op::SALU.0 as usize] = (Category::SALU, 5);
    table[SALU_64.0 as usize] = (Category::SALU, 5);
    table[Gfx9Op::SET_PC.0 as usize] = (Category::SALU, 0);
    table[Gfx9Op::VMEM_READ.0 as usize] = (Category::VMEM, 0);
    table[Gfx9Op::VMEM_WRITE.0 as usize] = (Category::VMEM, 0);
    table[Gfx9Op::FLAT_READ.0 as usize] = (Category::FLAT, 0);
    table[Gfx9Op::FLAT_WRITE.0 as usize] = (Category::FLAT, 0);
    table[Gfx9Op::VALU.0 as usize] = (Category::VALU, 2);
    table[VALU_64.0 as usize] = (Category::VALU, 2);
    table[Gfx9Op::MATRIX.0 as usize] = (Category::VALU, 2);
    table[Gfx9Op::LDS.0 as usize] = (Category::LDS, 1);
    table[Gfx9Op::JUMP.0 as usize] = (Category::JUMP, 1);
    table[Gfx9Op::NEXT.0 as usize] = (Category::NEXT, 1);
    table[Gfx9Op::MESSAGE.0 as usize] = (Category::MESSAGE, 1);
    table[Gfx9Op::TRAP.0 as usize] = (Category::CONTEXT, 0);
    table
};

const PLAIN: u32 = {
    let (mut instructions, mut op) = (0, 0);
    while op < TABLE.len() {
        instructions |= ((TABLE[op].0.0 != Category::NONE.0) as u32) << op;
        op += 1;
    }
    instructions & !(1 << Gfx9Op::SET_PC.0 | 1 << Gfx9Op::TRAP.0)
};
