//! The counters that the metrics are made of, by chip.

use super::hardware::{VECTOR_TYPES, matrix_types};

/// The basic counters that a diagnosis uses on a chip such as `gfx942`, the most valuable first.
///
/// The counters of a group are the terms of one figure, and must share a pass. `GRBM_GUI_ACTIVE` is in several
/// groups. By the blocks' published sizes, all fit in three passes. A chip that is not known has none.
pub fn needed_counters(gfx_target: &str) -> Vec<Vec<String>> {
    let chip = gfx_target.split([':', '-']).next().unwrap_or_default();
    match chip {
        "gfx90a" => of_cdna(chip, "TCC_EA_", &["TCC_EA_RDREQ", "TCC_EA_RDREQ_32B"]),
        "gfx940" | "gfx941" | "gfx942" => {
            of_cdna(chip, "TCC_EA0_", &["TCC_EA0_RDREQ", "TCC_EA0_RDREQ_32B", "TCC_BUBBLE"])
        }
        "gfx950" => {
            of_cdna(chip, "TCC_EA0_", &["TCC_EA0_RDREQ_32B", "TCC_EA0_RDREQ_64B", "TCC_EA0_RDREQ_128B"])
        }
        _ if chip.starts_with("gfx120") => of_rdna([32, 64, 128, 256], false),
        _ if chip.starts_with("gfx103") || chip.starts_with("gfx11") => of_rdna([32, 64, 96, 128], true),
        _ => Vec::new(),
    }
}

fn group(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

fn of_cdna(chip: &str, block: &str, reads: &[&str]) -> Vec<Vec<String>> {
    let mut groups = vec![
        group(reads),
        vec![format!("{block}WRREQ"), format!("{block}WRREQ_64B")],
        group(&["SQ_VALU_MFMA_BUSY_CYCLES", "GRBM_GUI_ACTIVE"]),
        group(&["SQ_LDS_BANK_CONFLICT", "SQ_LDS_IDX_ACTIVE", "GRBM_GUI_ACTIVE"]),
        group(&["SQ_ACTIVE_INST_VALU", "GRBM_GUI_ACTIVE"]),
        group(&["TCC_HIT", "TCC_MISS"]),
    ];
    groups.extend(matrix_types(chip).iter().map(|kind| vec![format!("SQ_INSTS_VALU_MFMA_MOPS_{kind}")]));
    for kind in VECTOR_TYPES {
        groups.push(["ADD", "MUL", "TRANS", "FMA"].map(|it| format!("SQ_INSTS_VALU_{it}_{kind}")).to_vec());
    }
    // On gfx950 they would take a fourth pass, and a thread trace tells more of waits.
    groups.extend((chip != "gfx950").then(|| group(&["SQ_WAIT_ANY", "SQ_WAVE_CYCLES"])));
    groups
}

fn of_rdna(read_sizes: [u32; 4], counts_writes: bool) -> Vec<Vec<String>> {
    let mut groups = vec![read_sizes.map(|size| format!("GL2C_EA_RDREQ_{size}B")).to_vec()];
    groups.extend(counts_writes.then(|| group(&["GL2C_MC_WRREQ", "GL2C_EA_WRREQ_64B"])));
    groups.extend([
        group(&["SQ_INSTS_VALU", "GRBM_GUI_ACTIVE"]),
        group(&["SQC_LDS_BANK_CONFLICT", "SQC_LDS_IDX_ACTIVE"]),
        group(&["GL2C_HIT", "GL2C_MISS"]),
        group(&["SQ_WAIT_ANY", "SQ_WAVE_CYCLES", "SQ_INSTS_LDS"]),
    ]);
    groups
}
