//! The application's kernels: their files, their resources, and the work of one launch.

use std::sync::OnceLock;

use att_model::CodeObjectLoad;
use att_sqtt::encode;

use crate::program::Program;
use crate::timing::{self, Totals, Workload};
use crate::trace;

pub const GEMM_NAME: &str = "synthetic_gemm";
pub const TARGET_CU: u8 = 1;
pub const COMPUTE_UNITS: u32 = 304;
pub const WORKGROUP: [u32; 3] = [256, 1, 1];

/// A kernel. Its resources are those of its code object's metadata, as allocated.
pub struct Kernel {
    /// Also that of its code object.
    pub id: u64,
    /// It labels the trace even in programs that know nothing of its origin.
    pub name: &'static str,
    pub source: &'static str,
    pub code_object: &'static [u8],
    pub listing: &'static str,
    pub arch_vgprs: u32,
    pub accum_vgprs: u32,
    pub sgprs: u32,
    pub lds_bytes: u32,
    pub kernarg_bytes: u32,
    /// In work-items.
    pub grid: [u32; 3],
    pub workload: Workload,
    pub traffic: Traffic,
    /// The tests ask hundreds of times.
    modelled: OnceLock<Modelled>,
}

/// What one launch moves and computes, by the kernel's source.
pub struct Traffic {
    /// The bytes that its loads ask L2 for.
    pub requested: u64,
    /// Those that L2 reads from memory.
    pub read: u64,
    pub written: u64,
    /// Additions and multiplications of floats in the vector units.
    pub additions: u64,
    pub multiplications: u64,
}

/// One launch, as the model ran it on the traced CU.
pub struct Modelled {
    pub trace: Vec<u8>,
    pub entry_address: u64,
    pub totals: Totals,
}

/// The GEMM's sizes. 76 by 32 tiles of C make eight for each CU.
const M: u64 = 76 * 64;
const N: u64 = 4096;
const K: u64 = 1024;
/// Each has an L2 of its own.
pub const XCCS: u64 = 8;

const fn gemm(code_object: &'static [u8], listing: &'static str) -> Kernel {
    Kernel {
        id: 1,
        name: GEMM_NAME,
        source: include_str!("../kernel/synthetic_gemm.hip"),
        code_object,
        listing,
        arch_vgprs: 56,
        accum_vgprs: 32,
        sgprs: 32,
        lds_bytes: 27_648,
        kernarg_bytes: 24,
        grid: [32 * 256, 76, 1],
        // The LDS of two workgroups fits. A wave's 1,024 bytes pass the vector cache at 64 a cycle.
        workload: Workload { workgroups: 8, resident: 2, trips: 16, load_cycles: 16, store_cycles: 8 },
        traffic: Traffic {
            requested: 76 * 32 * (64 + 128) * K * 2,
            // Workgroups go round the XCCs, so each reads all of A, and its own eighth of B.
            read: (XCCS * M + N) * K * 2,
            written: M * N * 4,
            additions: 0,
            multiplications: 0,
        },
        modelled: OnceLock::new(),
    }
}

pub static SLOW_GEMM: Kernel =
    gemm(include_bytes!("../kernel/slow.hsaco"), include_str!("../kernel/slow.lst"));
pub static TUNED_GEMM: Kernel =
    gemm(include_bytes!("../kernel/tuned.hsaco"), include_str!("../kernel/tuned.lst"));

/// Four workgroups for each CU, whose threads take four floats in each of four trips.
const SUMS: u64 = COMPUTE_UNITS as u64 * 4 * 256 * 4 * 4;

pub static ADD: Kernel = Kernel {
    id: 2,
    name: "synthetic_vector_add",
    source: include_str!("../kernel/synthetic_vector_add.hip"),
    code_object: include_bytes!("../kernel/add.hsaco"),
    listing: include_str!("../kernel/add.lst"),
    arch_vgprs: 24,
    accum_vgprs: 0,
    sgprs: 16,
    lds_bytes: 0,
    kernarg_bytes: 24,
    grid: [COMPUTE_UNITS * 4 * 256, 1, 1],
    // Nothing is used twice, so a wave's 1,024 bytes pass at the CU's share of 4.8 TB/s.
    workload: Workload { workgroups: 4, resident: 4, trips: 4, load_cycles: 136, store_cycles: 136 },
    traffic: Traffic {
        requested: SUMS * 8,
        read: SUMS * 8,
        written: SUMS * 4,
        additions: SUMS,
        multiplications: 0,
    },
    modelled: OnceLock::new(),
};

const VALUES: u64 = COMPUTE_UNITS as u64 * 256;

pub static SCALE: Kernel = Kernel {
    id: 3,
    name: "synthetic_scale",
    source: include_str!("../kernel/synthetic_scale.hip"),
    code_object: include_bytes!("../kernel/scale.hsaco"),
    listing: include_str!("../kernel/scale.lst"),
    arch_vgprs: 8,
    accum_vgprs: 0,
    sgprs: 16,
    lds_bytes: 0,
    kernarg_bytes: 12,
    grid: [COMPUTE_UNITS * 256, 1, 1],
    workload: Workload { workgroups: 1, resident: 1, trips: 1, load_cycles: 4, store_cycles: 4 },
    traffic: Traffic {
        requested: VALUES * 4,
        read: VALUES * 4,
        written: VALUES * 4,
        additions: 0,
        multiplications: VALUES,
    },
    modelled: OnceLock::new(),
};

impl Kernel {
    pub fn load(&self) -> CodeObjectLoad {
        CodeObjectLoad { id: self.id, address: 0x7f00_0000_0000 + (self.id - 1) * 0x1_0000, size: 0x5000 }
    }

    pub fn modelled(&self) -> &Modelled {
        self.modelled.get_or_init(|| {
            let program = Program::parse(self.listing);
            let launch = encode::Launch {
                entry_address: self.load().address + program.entry,
                workgroup: WORKGROUP,
                vgprs: self.arch_vgprs + self.accum_vgprs,
                sgprs: self.sgprs,
                user_sgprs: 2,
                lds_bytes: self.lds_bytes,
                packet_address: 0,
            };
            let events = timing::simulate(&program, self.workload);
            Modelled {
                trace: trace::encode(&events, TARGET_CU, self.load(), &launch),
                entry_address: launch.entry_address,
                totals: Totals::of(&events),
            }
        })
    }
}
