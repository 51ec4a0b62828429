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
            "gfx900" | "gfx906" | "gfx908" => Self {
                wave_slots: 10,
                vgprs: 256,
                vgpr_granule: 4,
                instruction_cache_bytes: 32 * KIB,
                ..GFX942
            },
            "gfx90a" => Self { instruction_cache_bytes: 32 * KIB, ..GFX942 },
            "gfx942" => GFX942,
            "gfx950" => {
                Self { lds_bytes: 160 * KIB, lds_granule: 1280, lds_bytes_per_cycle: Some(256), ..GFX942 }
            }
            "gfx1100" | "gfx1101" | "gfx1151" | "gfx1200" | "gfx1201" => GFX1100,
            "gfx1010" | "gfx1011" | "gfx1012" => {
                Self { wave_slots: 20, vgprs: 1024, vgpr_granule: 8, ..GFX1100 }
            }
            "gfx1030" | "gfx1031" | "gfx1032" | "gfx1033" | "gfx1034" | "gfx1035" | "gfx1036" | "gfx1102"
            | "gfx1103" | "gfx1150" | "gfx1152" | "gfx1153" => {
                Self { vgprs: 1024, vgpr_granule: 16, ..GFX1100 }
            }
            _ => return None,
        })
    }

    /// The waves per SIMD that have room for that many SGPRs each. On RDNA, all have.
    pub fn waves_by_sgprs(&self, sgprs: u32) -> u32 {
        let waves = match sgprs {
            _ if self.rdna => self.wave_slots,
            0..=80 => 10,
            81..=88 => 9,
            89..=100 => 8,
            _ => 7,
        };
        waves.min(self.wave_slots)
    }

    /// The largest instruction cache of a generation, for a trace that does not name its chip.
    pub fn largest_instruction_cache(gfxip: u8) -> u32 {
        if gfxip == 9 { GFX942 } else { GFX1100 }.instruction_cache_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_chip_that_can_be_disassembled_has_its_sizes() {
        let lacking: Vec<_> = att_trace::known_chips().filter(|name| Chip::named(name).is_none()).collect();
        assert_eq!(lacking, [""; 0]);
    }
}
