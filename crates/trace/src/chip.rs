//! The GPUs that code objects are built for.

/// The machine number in the ELF header, the chip to disassemble for, and the first LLVM that knows
/// that chip. Generic targets and withdrawn chips stand under a chip with the same encodings.
const CHIPS: &[(u8, &str, u32)] = &[
    (0x2C, "gfx900", 11),
    (0x2F, "gfx906", 11),
    (0x30, "gfx908", 11),
    (0x33, "gfx1010", 11),
    (0x34, "gfx1011", 11),
    (0x35, "gfx1012", 11),
    (0x36, "gfx1030", 12),
    (0x37, "gfx1031", 12),
    (0x38, "gfx1032", 12),
    (0x39, "gfx1033", 12),
    (0x3D, "gfx1035", 13),
    (0x3E, "gfx1034", 13),
    (0x3F, "gfx90a", 13),
    (0x40, "gfx942", 17),
    (0x41, "gfx1100", 16),
    (0x43, "gfx1150", 17),
    (0x44, "gfx1103", 16),
    (0x45, "gfx1036", 15),
    (0x46, "gfx1101", 16),
    (0x47, "gfx1102", 16),
    (0x48, "gfx1200", 19),
    (0x4A, "gfx1151", 17),
    (0x4B, "gfx942", 17),
    (0x4C, "gfx942", 17),
    (0x4E, "gfx1201", 19),
    (0x4F, "gfx950", 20),
    (0x51, "gfx900", 11),
    (0x52, "gfx1010", 11),
    (0x53, "gfx1030", 12),
    (0x54, "gfx1100", 16),
    (0x55, "gfx1152", 19),
    (0x58, "gfx1153", 20),
    (0x59, "gfx1200", 19),
    (0x5F, "gfx942", 17),
];

/// The names in the table, some of them repeatedly.
pub fn known_chips() -> impl Iterator<Item = &'static str> {
    CHIPS.iter().map(|chip| chip.1)
}

/// The chip that an ELF header's flags name.
pub(crate) fn from_elf_flags(flags: u32) -> Option<&'static str> {
    CHIPS.iter().find(|chip| chip.0 == flags as u8).map(|chip| chip.1)
}

/// The first LLVM major version whose disassembler is fit for `chip`, if it is in the table.
pub(crate) fn first_llvm(chip: &str) -> Option<u32> {
    CHIPS.iter().find(|known| known.1 == chip).map(|known| known.2)
}

/// The major version in a chip's name: 9 for `gfx90a`, 12 for `gfx1201`.
pub fn gfxip(chip: &str) -> Option<u8> {
    let number = chip.strip_prefix("gfx")?;
    number.get(..number.len().checked_sub(2)?)?.parse().ok()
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
    fn feature_bits_do_not_hide_the_chip() {
        assert_eq!(from_elf_flags(0x54C), Some("gfx942"));
    }
}
