//! What each row of the code table does, read once from its text so that no later step needs strings.

pub(crate) mod demand;
pub(crate) mod matrix;
pub(crate) mod memory;
pub(crate) mod registers;

use att_model::{CodeIndex, CodeRow, CodeTable, Pc, parse_integer};

use memory::{Access, Counts};

/// Rows from this index on count as unresolved, so that a row fits in a packed slice.
pub(crate) const MAX_ROWS: usize = (1 << 24) - 1;

/// The part that an instruction plays in the analyses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Op {
    Plain,
    /// With its cycles in the matrix pipe, if the opcode is known.
    Matrix(Option<u16>),
    Memory(Access),
    Wait(Counts),
    /// A barrier at which the wave waits for its workgroup.
    Barrier,
    /// The other parts of a split barrier.
    BarrierSignal,
    /// `s_nop`, with the cycles that it asks for.
    Nop(u8),
    Sleep,
    End,
    Call,
    /// `s_setpc`: a return or a long jump.
    Jump,
    /// No PC.
    Unresolved,
}

impl Op {
    fn of(row: &CodeRow, gfxip: u8, gfx_target: Option<&str>) -> Self {
        match row.mnemonic() {
            _ if row.is_label() => Self::Unresolved,
            "s_barrier" | "s_barrier_wait" => Self::Barrier,
            "s_nop" => Self::Nop((immediate(row) % 16 + 1) * if gfxip == 9 { 4 } else { 1 }),
            name if name.starts_with("s_barrier") => Self::BarrierSignal,
            name if name.starts_with("s_sleep") => Self::Sleep,
            name if name.starts_with("s_endpgm") => Self::End,
            name if name.starts_with("s_swappc") || name.starts_with("s_call") => Self::Call,
            name if name.starts_with("s_setpc") => Self::Jump,
            name if matrix::is_matrix(name) => Self::Matrix(matrix::cycles(&row.text, gfxip, gfx_target)),
            _ => Counts::of(row, gfxip)
                .map(Self::Wait)
                .or_else(|| Access::of(row, gfxip).map(Self::Memory))
                .unwrap_or(Self::Plain),
        }
    }

    /// Whether the next instruction may lie in another function.
    pub fn leaves_function(self) -> bool {
        matches!(self, Self::Call | Self::Jump)
    }
}

/// The number after a mnemonic, as in `s_nop 7` or `s_setprio 1`.
pub(crate) fn immediate(row: &CodeRow) -> u8 {
    let operand = row.text.split_ascii_whitespace().nth(1).unwrap_or_default();
    parse_integer(operand).unwrap_or(0) as u8
}

/// The code table, classified.
#[derive(Debug, Clone)]
pub(crate) struct Program {
    pub gfxip: u8,
    pub gfx_target: Option<String>,
    ops: Vec<Op>,
    pcs: Vec<Pc>,
}

impl Program {
    pub fn new(gfxip: u8, gfx_target: Option<String>) -> Self {
        Self { gfxip, gfx_target, ops: Vec::new(), pcs: Vec::new() }
    }

    /// Takes in the rows that the table has gained.
    pub fn extend(&mut self, code: &CodeTable) {
        for row in code.rows.iter().take(MAX_ROWS).skip(self.ops.len()) {
            self.ops.push(Op::of(row, self.gfxip, self.gfx_target.as_deref()));
            self.pcs.push(row.pc);
        }
    }

    pub fn len(&self) -> usize {
        self.ops.len()
    }

    #[inline]
    pub fn op(&self, code: CodeIndex) -> Op {
        self.ops.get(code.0 as usize).copied().unwrap_or(Op::Unresolved)
    }

    #[inline]
    pub fn is_resolved(&self, code: CodeIndex) -> bool {
        !matches!(self.ops.get(code.0 as usize), None | Some(Op::Unresolved))
    }

    pub fn has_matrix(&self) -> bool {
        self.ops.iter().any(|op| matches!(op, Op::Matrix(_)))
    }

    pub fn pc(&self, row: usize) -> Pc {
        self.pcs[row]
    }

    /// Whether `row` is where the call in row `call` returns to.
    pub fn resumes(&self, call: usize, row: usize) -> bool {
        let call = self.pcs[call];
        self.pcs[row] == Pc::new(call.code_object, call.address.wrapping_add(4))
    }
}
