//! The kernel's instructions, sorted into the kinds that the timing model tells apart.

/// What an instruction does, as far as its timing goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Op {
    Scalar,
    Vector,
    /// A move to an accumulation register, which the hardware reports as a matrix instruction.
    Accumulator,
    Matrix,
    ScalarLoad,
    Load,
    Store,
    Lds,
    /// Waits until at most so many operations of each counter are outstanding.
    Wait {
        vmcnt: usize,
        lgkmcnt: usize,
    },
    Nop {
        extra_slots: u64,
    },
    Barrier,
    /// The loop's closing branch, with the index of its header.
    LoopBranch {
        header: usize,
    },
    End,
}

/// The kernel, from its entry to `s_endpgm`.
#[derive(Debug)]
pub struct Program {
    /// The ELF address of the first instruction.
    pub entry: u64,
    pub ops: Vec<Op>,
}

impl Program {
    /// Reads a listing that `kernel/rebuild.sh` wrote.
    ///
    /// # Panics
    /// If the kernel has been edited to hold something that the model cannot time.
    pub fn parse(listing: &str) -> Self {
        let lines = lines(listing);
        let ops = lines.iter().map(|&(address, text)| classify(address, text, &lines)).collect();
        Self { entry: lines[0].0, ops }
    }
}

/// The address and the text of each instruction in a listing.
pub fn lines(listing: &str) -> Vec<(u64, &str)> {
    let lines = listing.lines().filter_map(|line| line.split_once(' '));
    lines
        .map(|(address, text)| (u64::from_str_radix(address, 16).expect("a hexadecimal address"), text))
        .collect()
}

fn classify(address: u64, text: &str, lines: &[(u64, &str)]) -> Op {
    const BY_PREFIX: [(&str, Op); 11] = [
        ("v_mfma_f32_32x32x8", Op::Matrix),
        ("v_accvgpr", Op::Accumulator),
        ("v_", Op::Vector),
        ("global_load", Op::Load),
        ("global_store", Op::Store),
        ("ds_read", Op::Lds),
        ("ds_write", Op::Lds),
        ("s_load", Op::ScalarLoad),
        ("s_barrier", Op::Barrier),
        ("s_endpgm", Op::End),
        ("s_", Op::Scalar),
    ];
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
    match mnemonic {
        "s_waitcnt" => Op::Wait { vmcnt: count(operands, "vmcnt("), lgkmcnt: count(operands, "lgkmcnt(") },
        "s_nop" => Op::Nop { extra_slots: operands.parse().expect("a count") },
        _ if mnemonic.contains("branch") => {
            let words = operands.parse::<u16>().expect("a raw branch offset").cast_signed();
            let target = (address + 4).wrapping_add_signed(4 * i64::from(words));
            let header = lines.iter().position(|&(start, _)| start == target && start < address);
            Op::LoopBranch { header: header.expect("the only branch closes the loop") }
        }
        _ => match BY_PREFIX.iter().find(|(prefix, _)| mnemonic.starts_with(prefix)) {
            Some(&(_, op)) => op,
            None => panic!("the timing model does not know `{text}`"),
        },
    }
}

/// The number after `opening`. A counter that a wait does not name has no limit.
fn count(operands: &str, opening: &str) -> usize {
    let number = operands.split_once(opening).and_then(|(_, rest)| rest.split_once(')'));
    number.map_or(usize::MAX, |(digits, _)| digits.parse().expect("a count"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_and_the_loop_are_read_from_their_operands() {
        let program = Program::parse("100 s_nop 2\n104 s_waitcnt vmcnt(3)\n108 s_cbranch_scc0 65534\n");
        let wait = Op::Wait { vmcnt: 3, lgkmcnt: usize::MAX };
        assert_eq!(program.ops, [Op::Nop { extra_slots: 2 }, wait, Op::LoopBranch { header: 1 }]);
        assert_eq!(program.entry, 0x100);
    }
}
