//! The registers that an instruction reads and writes, to follow a value back to the load that made it.

use std::ops::RangeInclusive;

/// Vector registers have their own numbers, and scalar ones follow from here.
const FIRST_SCALAR: usize = 1024;
const REGISTERS: usize = FIRST_SCALAR + 128;

/// A set of VGPRs and SGPRs. Special registers, such as `vcc` and `m0`, are not followed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Registers([u128; REGISTERS / 128]);

impl Registers {
    fn add(&mut self, operand: &str) {
        for number in numbers(operand).into_iter().flatten().take_while(|&number| number < REGISTERS) {
            self.0[number / 128] |= 1 << (number % 128);
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, other)| own & other != 0)
    }

    /// Steps back over an instruction that made some of these: its inputs take the place of its results.
    pub fn replace(&mut self, operands: &Operands) {
        for (index, word) in self.0.iter_mut().enumerate() {
            *word = *word & !operands.written.0[index] | operands.read.0[index];
        }
    }
}

/// `v7`, `-|v7|` or `s[4:7]`.
fn numbers(operand: &str) -> Option<RangeInclusive<usize>> {
    let operand = operand.trim_matches(['-', '|']);
    let (base, rest) = match operand.split_at_checked(1)? {
        ("v", rest) => (0, rest),
        ("s", rest) => (FIRST_SCALAR, rest),
        _ => return None,
    };
    let range = rest.trim_matches(['[', ']']);
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    Some(base + usize::from(first.parse::<u16>().ok()?)..=base + usize::from(last.parse::<u16>().ok()?))
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Operands {
    pub written: Registers,
    pub read: Registers,
}

impl Operands {
    pub fn of(text: &str) -> Self {
        let mut words = text.split([' ', ',']).filter(|word| !word.is_empty());
        let name = words.next().unwrap_or_default();
        let mut operands = Self::default();
        if has_result(name, text) {
            operands.written.add(words.next().unwrap_or_default());
        }
        words.for_each(|word| operands.read.add(word));
        operands
    }
}

/// Whether the first operand is written.
fn has_result(name: &str, text: &str) -> bool {
    let is_store = name.contains("store") || name.starts_with("ds_write");
    let loads_to_lds = name.contains("_lds_") || text.ends_with(" lds");
    !is_store && !loads_to_lds && !name.starts_with("s_cmp") && !name.starts_with("s_bitcmp")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_followed_from_its_reader_to_its_writer() {
        let mut wanted = Operands::of("global_load_dword v0, v[2:3], off").read;
        let add = Operands::of("v_add_u32_e32 v3, s5, -v9");
        assert!(wanted.overlaps(&add.written));
        wanted.replace(&add);
        let writes = |text| wanted.overlaps(&Operands::of(text).written);
        assert!(writes("s_load_dwordx2 s[4:5], s[0:1], 0x0") && writes("ds_read_b32 v9, v1"));
        assert!(!writes("v_mov_b32 v3, 0") && !writes("v_mov_b32 v5, 0") && !writes("ds_write_b32 v9, v1"));
        assert!(!writes("buffer_load_dword v9, s[8:11], 0 offen lds"));
    }
}
