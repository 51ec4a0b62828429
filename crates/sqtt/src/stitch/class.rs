//! Which tokens a line of disassembly can give, judged by its text.

use att_model::Category;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// One token of that category.
    Plain(Category),
    Branch,
    /// gfx9: a token on entry, and one on release.
    Barrier,
    /// gfx9: a matrix instruction whose scale load has no token.
    ScaledMatrix,
    /// gfx12: reported as one cycle, but takes two.
    Move64,
    /// A hint to the hardware, such as `s_delay_alu`.
    NoToken,
    /// Not a compute instruction.
    Unknown,
    /// gfx12: a barrier wait that has been found to leave no token.
    OmittedWait,
    /// The disassembler gave no text.
    NoText,
}

const ANY: Option<u8> = None;

/// The architecture, the class and its prefixes. The first row that fits decides. The oddities
/// (`s_memtime` as scalar ALU, say) are those of AMD's decoder.
#[rustfmt::skip]
const ROWS: &[(Option<u8>, Class, &[&str])] = &[
    (Some(9), Class::ScaledMatrix, &["v_mfma_scale_"]),
    (Some(12), Class::Move64, &["v_mov_b64"]),
    (ANY, Class::Plain(Category::VALU), &["v_"]),
    (Some(9), Class::Barrier, &["s_barrier"]),
    (Some(12), Class::Plain(Category::BVH), &["ds_bvh"]),
    (ANY, Class::Plain(Category::BVH), &["image_bvh"]),
    (ANY, Class::NoToken, &["s_delay", "s_wait_alu", "s_wait_dep", "s_set_vgpr", "buffer_nop"]),
    (ANY, Class::Plain(Category::SALU), &["s_setprio_inc"]),
    (ANY, Class::Plain(Category::IMMED), &[
        "s_wait", "s_barrier", "s_nop", "s_sleep", "s_monitor", "s_wakeup", "s_endpgm", "s_sendmsg",
        "s_ttrace", "s_trap", "s_sethalt", "s_setkill", "s_setprio", "s_setvskip", "s_set_inst",
        "s_inst_prefetch", "s_icache_inv", "s_clause", "s_version", "s_incperf", "s_decperf",
    ]),
    (ANY, Class::Plain(Category::SMEM), &[
        "s_load", "s_store", "s_buffer", "s_scratch", "s_atomic", "s_atc", "s_dcache", "s_prefetch",
        "s_memrealtime",
    ]),
    (ANY, Class::Plain(Category::SALU), &["s_"]),
    (ANY, Class::Plain(Category::FLAT), &["flat_"]),
    (ANY, Class::Plain(Category::LDS), &["ds_", "lds_"]),
    (ANY, Class::Plain(Category::VMEM), &[
        "buffer_", "tbuffer_", "global_", "scratch_", "image_", "cluster_", "tensor_", "dds_",
    ]),
];

impl Class {
    pub fn of(text: &str, gfxip: u8) -> Self {
        if text.is_empty() {
            return Self::NoText;
        }
        if text.contains("branch") {
            return Self::Branch;
        }
        for &(only_on, class, prefixes) in ROWS {
            if only_on.is_none_or(|only| only == gfxip)
                && prefixes.iter().any(|prefix| text.starts_with(prefix))
            {
                return class;
            }
        }
        Self::Unknown
    }

    /// Whether such a line gives exactly such an instruction, with nothing to adjust.
    pub fn fits(self, category: Category) -> bool {
        match (self, category) {
            // `s_endpgm` and `s_sendmsg` come as messages, and gfx9 reports `global_*` and `scratch_*` as flat.
            (Self::Branch, Category::NEXT | Category::JUMP)
            | (Self::Plain(Category::IMMED), Category::MESSAGE)
            | (Self::Plain(Category::VMEM), Category::FLAT) => true,
            _ => self == Self::Plain(category),
        }
    }

    /// Whether RDNA reports it as immediate when it has no work, as with an empty EXEC mask.
    pub fn is_maskable(self) -> bool {
        use Category as C;
        matches!(self, Self::Plain(C::SMEM | C::VMEM | C::FLAT | C::LDS | C::VALU | C::IMMED))
    }

    pub fn is_tokenless(self) -> bool {
        matches!(self, Self::NoToken | Self::Unknown)
    }
}

/// The bytes from a branch to its target. An operand that is no number makes it fall through.
pub(super) fn branch_distance(text: &str) -> i64 {
    let operand = text.rsplit(' ').next().unwrap_or_default();
    let sign = usize::from(operand.starts_with(['-', '+']));
    let digits = operand[sign..].bytes().take_while(u8::is_ascii_digit).count();
    let words = i64::from(operand[..sign + digits].parse::<i32>().unwrap_or(0));
    // The operand counts dwords from the next instruction, and is printed as unsigned 16 bits.
    4 + 4 * if words >= 0x8000 { words - 0x1_0000 } else { words }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_can_depend_on_the_architecture() {
        assert_eq!(Class::of("s_barrier", 9), Class::Barrier);
        assert_eq!(Class::of("s_barrier", 11), Class::Plain(Category::IMMED));
        assert_eq!(Class::of("ds_bvh_stack_rtn_b32 v0", 11), Class::Plain(Category::LDS));
        assert_eq!(Class::of("ds_bvh_stack_rtn_b32 v0", 12), Class::Plain(Category::BVH));
        assert_eq!(Class::of("s_waitcnt_depctr 0xfff", 11), Class::Plain(Category::IMMED));
        assert_eq!(Class::of("s_wait_alu 0xfffe", 12), Class::NoToken);
        assert_eq!(Class::of("exp mrt0 v0", 10), Class::Unknown);
    }

    #[test]
    fn branch_operands_are_signed_words() {
        assert_eq!(branch_distance("s_branch 3"), 16);
        assert_eq!(branch_distance("s_cbranch_scc0 65535"), 0);
        assert_eq!(branch_distance("s_cbranch_scc0 -3"), -8);
        for text in ["s_branch .LBB0_1", "s_branch 0x10", "s_branch 99999999999", "s_branch é"] {
            assert_eq!(branch_distance(text), 4, "{text}");
        }
    }
}
