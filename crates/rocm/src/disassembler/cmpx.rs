//! `v_cmpx_*_e64` with a destination other than `exec`, which some LLVMs refuse.
//!
//! On gfx9 any register pair is legal there, and Tensile's GEMMs use that; LLVM 21 refuses it all the
//! same. Later chips ignore the field, and older assemblers left it 0.

use super::interface::Disassembler;

/// The destination field, which is the instruction's first byte, for `exec`.
const EXEC: u8 = 0x7E;
/// The top six bits of the first word.
const VOP3_ON_GFX9: u8 = 0b11_0100;
const VOP3_ON_RDNA: u8 = 0b11_0101;
/// With a literal or a DPP word.
const LONGEST_VOP3: usize = 12;

/// A disassembler that reads those instructions, whichever LLVM is inside it.
pub(super) struct AnyDestination {
    pub library: Box<dyn Disassembler>,
    pub is_gfx9: bool,
}

impl Disassembler for AnyDestination {
    fn instruction(&mut self, code: &[u8]) -> Option<(String, u32)> {
        self.library.instruction(code).or_else(|| self.read_with_exec(code))
    }
}

impl AnyDestination {
    fn read_with_exec(&mut self, code: &[u8]) -> Option<(String, u32)> {
        let vop3 = if self.is_gfx9 { VOP3_ON_GFX9 } else { VOP3_ON_RDNA };
        if code.get(3)? >> 2 != vop3 {
            return None;
        }
        let mut copy = code[..code.len().min(LONGEST_VOP3)].to_vec();
        copy[0] = EXEC;
        let (text, size) = self.library.instruction(&copy).filter(|(text, _)| text.starts_with("v_cmpx_"))?;
        if !self.is_gfx9 {
            return Some((text, size));
        }
        let (mnemonic, sources) = text.split_once(" exec,")?;
        Some((format!("{mnemonic} {},{sources}", register_pair(code[0])?), size))
    }
}

/// The name of a 64-bit scalar destination on gfx9.
fn register_pair(field: u8) -> Option<String> {
    const FIRST_TTMP: u8 = 108;
    Some(match field {
        _ if !field.is_multiple_of(2) => return None,
        0..=100 => format!("s[{field}:{}]", field + 1),
        102 => "flat_scratch".into(),
        104 => "xnack_mask".into(),
        106 => "vcc".into(),
        FIRST_TTMP..=122 => format!("ttmp[{}:{}]", field - FIRST_TTMP, field - FIRST_TTMP + 1),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fails as LLVM 21 does.
    struct OnlyExec(Box<dyn Disassembler>);

    impl Disassembler for OnlyExec {
        fn instruction(&mut self, code: &[u8]) -> Option<(String, u32)> {
            self.0.instruction(code).filter(|(text, _)| code[0] == EXEC || !text.starts_with("v_cmpx_"))
        }
    }

    fn read(chip: &str, code: &[u8]) -> Option<(String, u32)> {
        let library = Box::new(OnlyExec(super::super::create(None, chip).unwrap()));
        AnyDestination { library, is_gfx9: chip.starts_with("gfx9") }.instruction(code)
    }

    #[test]
    fn the_text_names_the_real_destination() {
        for (field, name) in [(0, "s[0:1]"), (100, "s[100:101]"), (106, "vcc"), (110, "ttmp[2:3]")] {
            let text = format!("v_cmpx_eq_u32_e64 {name}, v12, 0");
            assert_eq!(read("gfx942", &[field, 0, 0xDA, 0xD0, 0x0C, 1, 1, 0]), Some((text, 8)));
        }
        assert_eq!(read("gfx942", &[0xF0, 0, 0xDA, 0xD0, 0x0C, 1, 1, 0]), None);
    }

    #[test]
    fn rdna_has_no_destination_to_name() {
        let expected = ("v_cmpx_eq_u32_e64 v12, 0".to_owned(), 8);
        assert_eq!(read("gfx1100", &[0, 0, 0xCA, 0xD4, 0x0C, 1, 1, 0]), Some(expected));
    }
}
