//! The edges between consecutive instructions of all waves.

use att_model::{Category, CodeIndex, Instruction, PackedList, Wave};
use rustc_hash::FxHashSet;

use crate::Span;
use crate::isa::{Op, Program};

const NO_ROW: u32 = u32::MAX;

#[derive(Debug, Clone, Copy)]
struct Node {
    /// Two successors that are among the edges, which saves hashing each instruction.
    known: [u32; 2],
    /// The chosen cycles from it to the next instruction; for a call, to its return.
    cycles: i64,
    /// It is a call or a jump, so that the next instruction need not be its successor.
    leaves: bool,
}

/// A call is an edge to its return address, and the callee a root of its own. Otherwise a function
/// that is called twice would look like a loop.
#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub roots: FxHashSet<u32>,
    pub edges: FxHashSet<(u32, u32)>,
    nodes: Vec<Node>,
    /// The chosen cycles of all waves.
    pub total_cycles: u64,
}

impl Graph {
    /// The chosen cycles that waves spent at a row, or in what it calls.
    pub fn cycles(&self, row: usize) -> i64 {
        self.nodes[row].cycles
    }

    /// Adds a wave up to its first instruction without a PC or `lost_at`. Only `chosen` cycles are counted.
    pub fn add(
        &mut self,
        (wave, earlier): (&Wave, &PackedList<Instruction>),
        program: &Program,
        chosen: Span,
        lost_at: i64,
    ) {
        self.nodes.extend((self.nodes.len()..program.len()).map(|row| {
            let leaves = program.op(CodeIndex(row as u32)).leaves_function();
            Node { known: [NO_ROW; 2], cycles: 0, leaves }
        }));
        let chosen = chosen.clip(Span::new(wave.begin, wave.end));
        self.total_cycles = self.total_cycles.saturating_add(chosen.cycles());
        let mut calls = Vec::new();
        let (mut previous, mut since) = (NO_ROW, 0);
        for piece in earlier.pieces(&wave.instructions) {
            for record in piece.iter() {
                att_model::prefetch::for_reading(record);
                if record.time >= lost_at {
                    return;
                }
                let (row, time) = (record.code.0, record.time.max(chosen.start).min(chosen.end));
                match self.nodes.get_mut(previous as usize) {
                    Some(node) if node.known[0] == row && row != NO_ROW && !node.leaves => {
                        node.cycles = node.cycles.wrapping_add(time.wrapping_sub(since));
                    }
                    _ => match program.op(record.code) {
                        Op::Unresolved if record.category == Category::CONTEXT => continue,
                        Op::Unresolved => return,
                        // The second record of a gfx9 barrier.
                        Op::Barrier if row == previous => continue,
                        _ => self.add_step((previous, since), (row, time), &mut calls, program),
                    },
                }
                (previous, since) = (row, time);
            }
        }
    }

    /// The pairs are a row and the time at which it began.
    fn add_step(
        &mut self,
        from: (u32, i64),
        (row, time): (u32, i64),
        calls: &mut Vec<(u32, i64)>,
        program: &Program,
    ) {
        let (previous, since) = match program.op(CodeIndex(from.0)) {
            Op::Call => {
                calls.push(from);
                (NO_ROW, 0)
            }
            Op::Jump => {
                calls.pop_if(|(call, _)| program.resumes(*call as usize, row as usize)).unwrap_or(from)
            }
            _ => from,
        };
        let Some(node) = self.nodes.get_mut(previous as usize) else {
            self.roots.insert(row);
            return;
        };
        node.cycles = node.cycles.wrapping_add(time.wrapping_sub(since));
        if !node.known.contains(&row) {
            self.edges.insert((previous, row));
        }
        if node.known[0] != row {
            node.known = [row, node.known[0]];
        }
    }
}
