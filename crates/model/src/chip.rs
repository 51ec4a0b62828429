//! The one table of chips: how code objects name them, and how large their parts are.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What is known of a chip's register file, LDS and instruction cache. On RDNA the figures are for
/// wave32 in WGP mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Chip {
    /// Whether it is RDNA, and not GCN or CDNA.
    pub rdna: bool,
    /// Waves that a SIMD can hold.
    pub wave_slots: u32,
    /// Vector registers per lane of a SIMD.
    pub vgprs: u32,
    /// They are handed out in multiples of this.
    pub vgpr_granule: u32,
    /// The LDS that four SIMDs share.
    pub lds_bytes: u32,
    /// It is handed out in multiples of this.
    pub lds_granule: u32,
    /// Its bandwidth, where that is known.
    pub lds_bytes_per_cycle: Option<u32>,
    /// The instruction cache.
    pub instruction_cache_bytes: u32,
    /// The cycles that `v_exp` and its like hold the vector unit of a GCN or CDNA chip.
    pub transcendental_cycles: u32,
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
    transcendental_cycles: 16,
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
    transcendental_cycles: 1,
};

const GFX90A: Chip = Chip { instruction_cache_bytes: 32 * KIB, ..GFX942 };
const GFX900: Chip = Chip { wave_slots: 10, vgprs: 256, vgpr_granule: 4, ..GFX90A };
const GFX950: Chip = Chip {
    lds_bytes: 160 * KIB,
    lds_granule: 1280,
    lds_bytes_per_cycle: Some(256),
    transcendental_cycles: 8,
    ..GFX942
};
const GFX1010: Chip = Chip { wave_slots: 20, vgprs: 1024, vgpr_granule: 8, ..GFX1100 };
const GFX1030: Chip = Chip { vgprs: 1024, vgpr_granule: 16, ..GFX1100 };

/// Each chip's name, its machine numbers in an ELF header, the first LLVM that knows it, and its sizes.
/// The numbers of generic targets and withdrawn chips stand with a chip of the same encodings.
const CHIPS: &[(&str, &[u8], u32, Chip)] = &[
    ("gfx900", &[0x2C, 0x51], 11, GFX900),
    ("gfx906", &[0x2F], 11, GFX900),
    ("gfx908", &[0x30], 11, GFX900),
    ("gfx90a", &[0x3F], 13, GFX90A),
    ("gfx942", &[0x40, 0x4B, 0x4C, 0x5F], 17, GFX942),
    ("gfx950", &[0x4F], 20, GFX950),
    ("gfx1010", &[0x33, 0x52], 11, GFX1010),
    ("gfx1011", &[0x34], 11, GFX1010),
    ("gfx1012", &[0x35], 11, GFX1010),
    ("gfx1030", &[0x36, 0x53], 12, GFX1030),
    ("gfx1031", &[0x37], 12, GFX1030),
    ("gfx1032", &[0x38], 12, GFX1030),
    ("gfx1033", &[0x39], 12, GFX1030),
    ("gfx1034", &[0x3E], 13, GFX1030),
    ("gfx1035", &[0x3D], 13, GFX1030),
    ("gfx1036", &[0x45], 15, GFX1030),
    ("gfx1100", &[0x41, 0x54], 16, GFX1100),
    ("gfx1101", &[0x46], 16, GFX1100),
    ("gfx1102", &[0x47], 16, GFX1030),
    ("gfx1103", &[0x44], 16, GFX1030),
    ("gfx1150", &[0x43], 17, GFX1030),
    ("gfx1151", &[0x4A], 17, GFX1100),
    ("gfx1152", &[0x55], 19, GFX1030),
    ("gfx1153", &[0x58], 20, GFX1030),
    ("gfx1200", &[0x48, 0x59], 19, GFX1100),
    ("gfx1201", &[0x4E], 19, GFX1100),
];

impl Chip {
    /// The chip with that name, such as `gfx942`.
    pub fn named(gfx_target: &str) -> Option<Self> {
        CHIPS.iter().find(|(name, ..)| *name == gfx_target).map(|&(.., chip)| chip)
    }

    /// The name of the chip that an ELF header's flags give.
    pub fn name_in_elf(flags: u32) -> Option<&'static str> {
        CHIPS.iter().find(|(_, machines, ..)| machines.contains(&(flags as u8))).map(|&(name, ..)| name)
    }

    /// The first major version of LLVM whose disassembler is fit for that chip.
    pub fn first_llvm(gfx_target: &str) -> Option<u32> {
        CHIPS.iter().find(|(name, ..)| *name == gfx_target).map(|&(_, _, llvm, _)| llvm)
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

    /// The chip of a generation with the fastest units and the largest cache. For a trace that does not
    /// name its chip, it makes no unit look busier than it is.
    pub fn fastest(gfxip: u8) -> Self {
        if gfxip == 9 { GFX950 } else { GFX1100 }
    }

    /// The CUs (on RDNA, WGPs) that each shader engine has in the chip's usual products, at least.
    pub fn units_per_engine(gfx_target: &str) -> Option<u32> {
        Some(match gfx_target {
            "gfx900" | "gfx906" | "gfx908" => 14,
            "gfx90a" => 13,
            "gfx942" | "gfx1030" | "gfx1031" | "gfx1101" => 9,
            "gfx950" | "gfx1151" => 8,
            "gfx1032" | "gfx1100" | "gfx1102" | "gfx1200" | "gfx1201" => 7,
            "gfx1150" => 6,
            _ => return None,
        })
    }
}

/// A chip as the driver numbers it: major × 10000 + minor × 100 + step, so 90010 for `gfx90a`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GfxVersion(pub u32);

impl GfxVersion {
    /// The version in a name such as `gfx90a`, `gfx942:xnack-` or `gfx1250-strict`.
    pub fn of_name(name: &str) -> Option<Self> {
        let digits = name.strip_prefix("gfx")?.split(['-', ':']).next()?;
        let (major, minor_and_step) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
        let major = u32::from(major.parse::<u8>().ok()?);
        let minor_and_step = u32::from_str_radix(minor_and_step, 16).ok()?;
        Some(Self(major * 10_000 + (minor_and_step >> 4) * 100 + (minor_and_step & 0xF)))
    }

    /// The architecture's major version: 9 for GCN 5 and CDNA, 10 to 12 for RDNA.
    pub fn gfxip(self) -> u8 {
        u8::try_from(self.0 / 10_000).unwrap_or(u8::MAX)
    }
}

/// The chip's name.
impl fmt::Display for GfxVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "gfx{}{:x}{:x}", self.0 / 10_000, self.0 / 100 % 100, self.0 % 100)
    }
}

/// The major version in a chip's name: 9 for `gfx90a`, 12 for `gfx1201`.
pub fn gfxip(chip: &str) -> Option<u8> {
    GfxVersion::of_name(chip).map(GfxVersion::gfxip)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_major_version_is_all_but_the_last_two_digits() {
        assert_eq!(
            ["gfx90a", "gfx1030", "gfx1201", "gfx", "x"].map(gfxip),
            [Some(9), Some(10), Some(12), None, None]
        );
    }

    #[test]
    fn a_chip_name_gives_its_version_and_back() {
        let version = |name| GfxVersion::of_name(name).map(|version| version.0);
        assert_eq!(
            ["gfx90a", "gfx942:xnack-", "gfx1250-strict"].map(version),
            [90010, 90402, 120500].map(Some)
        );
        assert_eq!(["", "gfx", "gfx9", "sm_90"].map(version), [None; 4]);
        assert_eq!([90010, 110501].map(|number| GfxVersion(number).to_string()), ["gfx90a", "gfx1151"]);
    }

    #[test]
    fn feature_bits_do_not_hide_the_chip() {
        assert_eq!(Chip::name_in_elf(0x54C), Some("gfx942"));
    }
}
