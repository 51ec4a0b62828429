//! The sizes of each chip's register file, LDS and instruction cache.

/// On RDNA the figures are for wave32 in WGP mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Chip {
    pub rdna: bool,
    pub wave_slots: u32,
    /// Per lane of a SIMD.
    pub vgprs: u32,
    pub vgpr_granule: u32,
    /// Shared by four SIMDs.
    pub lds_bytes: u32,
    pub lds_granule: u32,
    pub lds_bytes_per_cycle: Option<u32>,
    pub instruction_cache_bytes: u32,
}

const KIB: u32 = 1024;

const GFX942: Chip = Chip {
    rdna: false,
    wave_slots: 8,
    vgprs: 512,
    vgpr_granule: 8,
    lds_bytes: 64 * KIB,
    lds_granule: 512,
    lds_bytes_per_cycle: Some(128),
    instruction_cache_bytes: 64 * KIB,
};

const GFX1100: Chip = Chip {
    rdna: true,
    wave_slots: 16,
    vgprs: 1536,
    vgpr_granule: 24,
    lds_bytes: 128 * KIB,
    lds_granule: 1024,
    lds_bytes_per_cycle: None,
    instruction_cache_bytes: 32 * KIB,
};

impl Chip {
    pub fn named(gfx_target: &str) -> Option<Self> {
        Some(match gfx_target {
            "gfx90a" => Self { instruction_cache_bytes: 32 * KIB, ..GFX942 },
            "gfx942" => GFX942,
            "gfx950" => {
                Self { lds_bytes: 160 * KIB, lds_granule: 1280, lds_bytes_per_cycle: Some(256), ..GFX942 }
            }
            "gfx1100" | "gfx1101" | "gfx1151" | "gfx1200" | "gfx1201" => GFX1100,
            "gfx1030" | "gfx1102" | "gfx1103" | "gfx1150" => {
                Self { vgprs: 1024, vgpr_granule: 16, ..GFX1100 }
            }
            _ => return None,
        })
    }

    /// The largest instruction cache of a generation, for a trace that does not name its chip.
    pub fn largest_instruction_cache(gfxip: u8) -> u32 {
        if gfxip == 9 { GFX942 } else { GFX1100 }.instruction_cache_bytes
    }
}
