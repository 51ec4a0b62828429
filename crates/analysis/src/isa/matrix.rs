//! How long each matrix instruction holds its pipe. `docs/metrics.md` names the sources.

/// Cycles, and the opcodes after `v_` that take them. Braces list alternatives.
type Table = &'static [(u16, &'static [&'static str])];

const GFX90A: Table = &[
    (8, &["mfma_f32_4x4x{1f32,4f16,2bf16,4bf16_1k}", "mfma_i32_4x4x4i8"]),
    (16, &["mfma_f64_4x4x4f64"]),
    (32, &["mfma_f32_16x16x{1f32,4f32,4f16,16f16,2bf16,8bf16,4bf16_1k,16bf16_1k}"]),
    (32, &["mfma_i32_16x16x{4,16}i8", "mfma_f64_16x16x4f64"]),
    (64, &["mfma_f32_32x32x{1f32,2f32,4f16,8f16,2bf16,4bf16,4bf16_1k,8bf16_1k}", "mfma_i32_32x32x{4,8}i8"]),
];

const GFX942_AND_GFX950: Table = &[
    (8, &["mfma_f32_4x4x1_16b_f32", "mfma_f32_4x4x4_16b_{f16,bf16}", "mfma_i32_4x4x4_16b_i8"]),
    (16, &["mfma_f32_16x16x16_{f16,bf16}", "mfma_f32_16x16x32_{fp8,bf8}_{fp8,bf8}"]),
    (16, &["mfma_i32_16x16x32_i8", "mfma_f64_4x4x4_4b_f64", "smfmac_i32_16x16x64_i8"]),
    (16, &["smfmac_f32_16x16x32_{f16,bf16}", "smfmac_f32_16x16x64_{fp8,bf8}_{fp8,bf8}"]),
    (32, &["mfma_f32_16x16x{4,1_4b}_f32", "mfma_f32_16x16x4_4b_{f16,bf16}", "mfma_i32_16x16x4_4b_i8"]),
    (32, &["mfma_f32_32x32x8_{f16,bf16}", "mfma_f32_32x32x16_{fp8,bf8}_{fp8,bf8}"]),
    (32, &["mfma_i32_32x32x16_i8", "smfmac_i32_32x32x32_i8"]),
    (32, &["smfmac_f32_32x32x16_{f16,bf16}", "smfmac_f32_32x32x32_{fp8,bf8}_{fp8,bf8}"]),
    (64, &["mfma_f32_32x32x{2,1_2b}_f32", "mfma_f32_32x32x4_2b_{f16,bf16}", "mfma_i32_32x32x4_2b_i8"]),
];

const GFX942_ONLY: Table = &[(16, &["mfma_f32_16x16x8_xf32"]), (32, &["mfma_f32_32x32x4_xf32"])];

const GFX950_ONLY: Table = &[
    (16, &["mfma_f32_16x16x32_{f16,bf16}", "mfma_i32_16x16x64_i8", "smfmac_i32_16x16x128_i8"]),
    (16, &["smfmac_f32_16x16x64_{f16,bf16}", "smfmac_f32_16x16x128_{fp8,bf8}_{fp8,bf8}"]),
    (32, &["mfma_f32_32x32x16_{f16,bf16}", "mfma_i32_32x32x32_i8", "smfmac_i32_32x32x64_i8"]),
    (32, &["smfmac_f32_32x32x32_{f16,bf16}", "smfmac_f32_32x32x64_{fp8,bf8}_{fp8,bf8}"]),
    (16, &["{mfma,mfma_scale}_f32_16x16x128_f8f6f4"]),
    (32, &["{mfma,mfma_scale}_f32_32x32x64_f8f6f4"]),
];

const GFX11: Table = &[
    (16, &["wmma_i32_16x16x16_iu4"]),
    (32, &["wmma_{f32,f16}_16x16x16_f16", "wmma_{f32,bf16}_16x16x16_bf16", "wmma_i32_16x16x16_iu8"]),
];

const GFX12: Table = &[
    (8, &["wmma_i32_16x16x16_{iu8,iu4}", "wmma_i32_16x16x32_iu4", "wmma_f32_16x16x16_{fp8,bf8}_{fp8,bf8}"]),
    (8, &["swmmac_i32_16x16x32_{iu8,iu4}", "swmmac_i32_16x16x64_iu4"]),
    (8, &["swmmac_f32_16x16x32_{fp8,bf8}_{fp8,bf8}"]),
    (16, &["wmma_{f32,f16}_16x16x16_f16", "wmma_{f32,bf16}_16x16x16_bf16"]),
    (16, &["swmmac_{f32,f16}_16x16x32_f16", "swmmac_{f32,bf16}_16x16x32_bf16"]),
];

/// Whether the mnemonic is work for the matrix pipe.
pub(crate) fn is_matrix(mnemonic: &str) -> bool {
    ["v_mfma_", "v_smfmac_", "v_wmma_", "v_swmmac_"].iter().any(|prefix| mnemonic.starts_with(prefix))
        && !mnemonic.starts_with("v_mfma_ld_scale")
}

/// The cycles for which an instruction holds the matrix pipe, or `None` if that is not known.
pub fn cycles(text: &str, gfxip: u8, gfx_target: Option<&str>) -> Option<u16> {
    let opcode = opcode(text.split_ascii_whitespace().next()?)?;
    let tables: &[Table] = match (gfxip, gfx_target) {
        (9, Some("gfx942")) if opcode == "mfma_f64_16x16x4_f64" => return Some(32),
        (9, Some("gfx950")) if opcode == "mfma_f64_16x16x4_f64" => return Some(64),
        (9, _) => &[GFX942_AND_GFX950, GFX950_ONLY, GFX942_ONLY, GFX90A],
        (11, _) => &[GFX11],
        (12, None | Some("gfx1200" | "gfx1201")) => &[GFX12],
        _ => &[],
    };
    let cycles = tables.iter().find_map(|table| look_up(table, opcode))?;
    // Formats 0 and 1 are the 8-bit ones, and the disassembler leaves out a field that is 0.
    let narrow = |field| text.split_once(field).is_some_and(|(_, rest)| rest.starts_with(['2', '3', '4']));
    let eight_bit = opcode.ends_with("f8f6f4") && !(narrow("cbsz:") && narrow("blgp:"));
    Some(if eight_bit { 2 * cycles } else { cycles })
}

/// The chip, if only one has this instruction.
pub(crate) fn only_on(mnemonic: &str) -> Option<&'static str> {
    let opcode = opcode(mnemonic).filter(|_| is_matrix(mnemonic))?;
    let chips = [("gfx950", GFX950_ONLY), ("gfx942", GFX942_ONLY)];
    chips.into_iter().find(|(_, table)| look_up(table, opcode).is_some()).map(|(chip, _)| chip)
}

/// Whether only chips before gfx942 have this instruction.
pub(crate) fn is_before_gfx942(mnemonic: &str) -> bool {
    opcode(mnemonic).is_some_and(|opcode| is_matrix(mnemonic) && look_up(GFX90A, opcode).is_some())
}

/// Whether the SIMD can do other vector work while this instruction runs.
pub(crate) fn overlaps_valu(mnemonic: &str) -> bool {
    mnemonic.contains("mfma") && !mnemonic.ends_with("f64") && !mnemonic.ends_with("_f32")
}

fn opcode(mnemonic: &str) -> Option<&str> {
    Some(mnemonic.strip_prefix("v_")?.trim_end_matches("_e64"))
}

fn look_up(table: Table, opcode: &str) -> Option<u16> {
    let row = table.iter().find(|(_, patterns)| patterns.iter().any(|pattern| matches(pattern, opcode)));
    row.map(|&(cycles, _)| cycles)
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((literal, rest)) = pattern.split_once('{') else { return pattern == text };
    let (Some(text), Some((choices, rest))) = (text.strip_prefix(literal), rest.split_once('}')) else {
        return false;
    };
    choices.split(',').any(|choice| text.strip_prefix(choice).is_some_and(|text| matches(rest, text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opcodes(tables: &[Table]) -> usize {
        let patterns = tables.iter().flat_map(|table| table.iter()).flat_map(|(_, patterns)| patterns.iter());
        let choices = |group: &str| group.split('}').next().unwrap().split(',').count();
        patterns.map(|pattern| pattern.split('{').skip(1).map(choices).product::<usize>()).sum()
    }

    #[test]
    fn the_tables_hold_every_opcode_of_each_chip() {
        // `v_mfma_f64_16x16x4_f64` is in no table, as its cycles differ by chip.
        assert_eq!(opcodes(&[GFX90A]), 27);
        assert_eq!(opcodes(&[GFX942_AND_GFX950, GFX942_ONLY]) + 1, 46);
        assert_eq!(opcodes(&[GFX942_AND_GFX950, GFX950_ONLY]) + 1, 68);
        assert_eq!((opcodes(&[GFX11]), opcodes(&[GFX12])), (6, 22));
    }

    #[test]
    fn an_eight_bit_operand_doubles_a_mixed_format_instruction() {
        let of = |fields| cycles(&format!("v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v4 {fields}"), 9, None);
        assert_eq!(of("cbsz:4 blgp:4"), Some(16));
        for fields in ["", "cbsz:4", "blgp:2", "cbsz:1 blgp:4"] {
            assert_eq!(of(fields), Some(32), "{fields}");
        }
    }

    #[test]
    fn cycles_depend_on_the_chip_and_are_never_guessed() {
        let double = |chip| cycles("v_mfma_f64_16x16x4_f64 v[0:7]", 9, chip);
        assert_eq!(
            [double(Some("gfx942")), double(Some("gfx950")), double(None)],
            [Some(32), Some(64), None]
        );
        let wmma = |gfxip, chip| cycles("v_wmma_f32_16x16x16_f16 v[0:7]", gfxip, chip);
        assert_eq!([wmma(11, None), wmma(12, None), wmma(12, Some("gfx1250"))], [Some(32), Some(16), None]);
        assert_eq!(cycles("v_mfma_f32_16x16x16bf16_1k a[0:3]", 9, None), Some(32));
        assert_eq!(cycles("v_mfma_f32_64x64x4_f16 a[0:3]", 9, None), None);
        assert!(!is_matrix("v_mfma_ld_scale_b32") && !is_matrix("v_accvgpr_read_b32"));
    }
}
