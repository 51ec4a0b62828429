//! The edges between consecutive instructions of all waves.

use att_model::{Category, Wave};
use rustc_hash::FxHashSet;

use crate::Span;
use crate::isa::{Op, Program};

const NO_ROW: u32 = u32::MAX;

/// A call is an edge to its return address, and the callee a root of its own. Otherwise a function
/// that is called twice would look like a loop.
#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub roots: FxHashSet<u32>,
    pub edges: FxHashSet<(u32, u32)>,
    /// Two successors of each row that are in `edges`, which saves hashing each instruction.
    known: Vec<[u32; 2]>,
    /// The chosen cycles from each row to the next; for a call, to its return.
    pub cycles: Vec<u64>,
    /// The chosen cycles of all waves.
    pub total_cycles: u64,
}

impl Graph {
    /// Adds a wave up to its first instruction without a PC or `lost_at`. Only `chosen` cycles are counted.
    pub fn add(&mut self, wave: &Wave, program: &Program, chosen: Span, lost_at: i64) {
        self.known.resize(program.len(), [NO_ROW; 2]);
        self.cycles.resize(program.len(), 0);
        let chosen = chosen.clip(Span::new(wave.begin, wave.end));
        self.total_cycles = self.total_cycles.saturating_add(chosen.cycles());
        let mut calls: Vec<(u32, i64)> = Vec::new();
        let (mut previous, mut previous_op, mut since) = (NO_ROW, Op::Plain, 0);
        for record in &wave.instructions {
            let (row, op) = (record.code.0, program.op(record.code));
            match op {
                Op::Unresolved if record.category == Category::CONTEXT => continue,
                Op::Unresolved => break,
                _ if record.time >= lost_at => break,
                // The second record of a gfx9 barrier.
                Op::Barrier if row == previous => continue,
                _ => {}
            }
            if matches!(previous_op, Op::Call) {
                calls.push((previous, since));
                previous = NO_ROW;
            } else if matches!(previous_op, Op::Jump)
                && let Some(call) = calls.pop_if(|(call, _)| program.resumes(*call as usize, row as usize))
            {
                (previous, since) = call;
            }
            if previous == NO_ROW {
                self.roots.insert(row);
            } else {
                self.add_edge(previous, row, Span::new(since, record.time).clip(chosen).cycles());
            }
            (previous, previous_op, since) = (row, op, record.time);
        }
    }

    #[inline]
    fn add_edge(&mut self, from: u32, to: u32, cycles: u64) {
        let sum = &mut self.cycles[from as usize];
        *sum = sum.saturating_add(cycles);
        let known = &mut self.known[from as usize];
        if known[0] != to && known[1] != to {
            *known = [to, known[0]];
            self.edges.insert((from, to));
        }
    }
}
