//! The counters of one launch. Every CU does what the traced one does, so they agree with the trace.

use crate::kernels::{COMPUTE_UNITS, Kernel, Traffic, XCCS};
use crate::timing::{LDS_CYCLES, MATRIX_CYCLES};

const LINE_BYTES: u64 = 128;
const WRITE_BYTES: u64 = 64;
/// The unit of the counters of wave time. A vector instruction takes one.
const QUAD_CYCLE: u64 = 4;
const LANES: u64 = 64;
/// The operations of `v_mfma_f32_32x32x8_f16`, in the counter's unit of 512.
const MOPS_PER_MFMA: u64 = 32 * 32 * 8 * 2 / 512;

/// Each counter's sum over its instances. All kernels have the same names, in the same order.
pub fn of(kernel: &Kernel) -> Vec<(String, u64)> {
    let Traffic { requested, read, written, additions, multiplications } = kernel.traffic;
    let (totals, units) = (&kernel.modelled().totals, u64::from(COMPUTE_UNITS));
    let counted = [
        ("GRBM_GUI_ACTIVE", totals.cycles * XCCS),
        ("SQ_WAVES", totals.waves * units),
        ("SQ_VALU_MFMA_BUSY_CYCLES", totals.matrix * units * MATRIX_CYCLES),
        ("SQ_INSTS_VALU_MFMA_MOPS_F16", totals.matrix * units * MOPS_PER_MFMA),
        ("SQ_INSTS_VALU_ADD_F32", additions / LANES),
        ("SQ_INSTS_VALU_MUL_F32", multiplications / LANES),
        ("SQ_ACTIVE_INST_VALU", totals.vector * units),
        ("SQ_WAVE_CYCLES", totals.wave_cycles * units / QUAD_CYCLE),
        ("SQ_WAIT_ANY", totals.waiting_cycles * units / QUAD_CYCLE),
        ("SQ_LDS_IDX_ACTIVE", totals.lds * units * LDS_CYCLES),
        ("SQ_LDS_BANK_CONFLICT", 0),
        ("TCC_HIT", (requested - read) / LINE_BYTES),
        ("TCC_MISS", (read + written) / LINE_BYTES),
        ("TCC_EA0_RDREQ", read / LINE_BYTES),
        ("TCC_BUBBLE", read / LINE_BYTES),
        ("TCC_EA0_RDREQ_32B", 0),
        ("TCC_EA0_WRREQ", written / WRITE_BYTES),
        ("TCC_EA0_WRREQ_64B", written / WRITE_BYTES),
    ];
    let mut counters: Vec<_> = counted.map(|(name, sum)| (name.to_owned(), sum)).into();
    for name in operation_counters() {
        if !counters.iter().any(|(known, _)| *known == name) {
            counters.push((name, 0));
        }
    }
    counters
}

/// All that gfx942 counts operations by.
fn operation_counters() -> Vec<String> {
    let mut names = Vec::from(
        ["F16", "BF16", "F32", "F64", "I8", "F8"].map(|kind| format!("SQ_INSTS_VALU_MFMA_MOPS_{kind}")),
    );
    for kind in ["F16", "F32", "F64"] {
        names.extend(
            ["ADD", "MUL", "TRANS", "FMA"].map(|operation| format!("SQ_INSTS_VALU_{operation}_{kind}")),
        );
    }
    names
}
