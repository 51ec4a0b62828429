//! Natural loops and their nesting, from dominators.

use std::collections::BTreeMap;

use att_model::CodeIndex;

use super::flow::Flow;
use super::graph::Graph;
use crate::isa::Program;

const NONE: usize = usize::MAX;

/// A natural loop. All numbers but `parent` and `descendants_end` are rows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct NaturalLoop {
    pub header: usize,
    /// The source of its last back edge.
    pub latch: usize,
    /// Ascending, inner loops included.
    pub body: Vec<usize>,
    pub parent: Option<usize>,
    /// The loops inside it have the ids after its own, up to this one.
    pub descendants_end: usize,
}

/// The loops of a dispatch: each before those inside it, and siblings by address.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Forest {
    pub loops: Vec<NaturalLoop>,
    /// A row in each cycle that has no dominating header.
    pub irreducible: Vec<usize>,
    /// The rows at which kernels and functions begin, ascending.
    pub roots: Vec<usize>,
    /// The innermost loop of each row, up to the last row that has one.
    innermost: Vec<usize>,
    /// The same plus one, and 0 outside loops; but `None` for headers, calls and jumps.
    plain_in: Vec<Option<u32>>,
}

impl Forest {
    pub fn new(graph: &Graph, program: &Program) -> Self {
        let flow = Flow::new(graph, program);
        let (latches_by_header, irreducible) = back_edges(&flow);
        let mut found = Vec::new();
        for (&header, latches) in &latches_by_header {
            let last_latch = latches.iter().map(|&node| flow.rows[node]).max_by_key(|&row| program.pc(row));
            found.push(NaturalLoop {
                header: flow.rows[header],
                latch: last_latch.unwrap_or(flow.rows[header]),
                body: flow.loop_body(header, latches),
                parent: None,
                descendants_end: 0,
            });
        }
        let mut loops = in_preorder(found, program);
        let innermost = nest(&mut loops);
        let plain_in = plain_rows(&loops, &innermost, program);
        Self { loops, irreducible, roots: flow.roots, innermost, plain_in }
    }

    #[inline]
    pub fn innermost(&self, row: usize) -> Option<usize> {
        self.innermost.get(row).copied().filter(|&id| id != NONE)
    }

    /// Rows for which this is equal, and not `None`, can follow each other without any loop taking notice.
    #[inline]
    pub(super) fn plain_in(&self, code: CodeIndex) -> Option<u32> {
        self.plain_in.get(code.0 as usize).copied().flatten()
    }

    #[inline]
    pub fn contains(&self, id: usize, row: usize) -> bool {
        self.innermost(row).is_some_and(|inner| (id..self.loops[id].descendants_end).contains(&inner))
    }

    /// The loop, then those around it.
    pub fn outwards(&self, id: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(id), |&id| self.loops[id].parent)
    }
}

/// The latches of each header, as nodes; and the rows that a cycle returns to without their dominating it.
fn back_edges(flow: &Flow) -> (BTreeMap<usize, Vec<usize>>, Vec<usize>) {
    let dominators = flow.dominators();
    let (mut latches, mut irreducible) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (target, sources) in flow.predecessors.iter().enumerate() {
        for &source in sources.iter().filter(|&&source| source >= target) {
            if dominators.dominates(target, source) {
                latches.entry(target).or_default().push(source);
            } else {
                irreducible.push(flow.rows[target]);
            }
        }
    }
    irreducible.dedup();
    (latches, irreducible)
}

/// A table with an entry for each row up to the last one in a loop.
fn no_loop_in_any_row(loops: &[NaturalLoop]) -> Vec<usize> {
    let last_row = loops.iter().filter_map(|found| found.body.last()).max();
    vec![NONE; last_row.map_or(0, |last| last + 1)]
}

/// Sorts each loop before those inside it, and siblings by address. Outer loops must come first in `found`.
fn in_preorder(found: Vec<NaturalLoop>, program: &Program) -> Vec<NaturalLoop> {
    let mut innermost = no_loop_in_any_row(&found);
    // For each loop, the headers from its outermost ancestor's down to its own.
    let mut ancestries: Vec<Vec<_>> = Vec::new();
    for (index, found) in found.iter().enumerate() {
        let mut ancestry = ancestries.get(innermost[found.header]).cloned().unwrap_or_default();
        ancestry.push((program.pc(found.header), found.header));
        ancestries.push(ancestry);
        for &row in &found.body {
            innermost[row] = index;
        }
    }
    let mut ordered: Vec<_> = ancestries.into_iter().zip(found).collect();
    ordered.sort_by(|a, b| a.0.cmp(&b.0));
    ordered.into_iter().map(|(_, found)| found).collect()
}

/// Links each loop, in preorder, to those around and inside it. Gives the innermost loop of each row.
fn nest(loops: &mut [NaturalLoop]) -> Vec<usize> {
    let mut innermost = no_loop_in_any_row(loops);
    for id in 0..loops.len() {
        loops[id].parent = Some(innermost[loops[id].header]).filter(|&parent| parent != NONE);
        for &row in &loops[id].body {
            innermost[row] = id;
        }
        let mut outer = Some(id);
        while let Some(ancestor) = outer {
            loops[ancestor].descendants_end = id + 1;
            outer = loops[ancestor].parent;
        }
    }
    innermost
}

/// The table behind [`Forest::plain_in`].
fn plain_rows(loops: &[NaturalLoop], innermost: &[usize], program: &Program) -> Vec<Option<u32>> {
    let mut plain_in = Vec::with_capacity(innermost.len());
    for (row, &id) in innermost.iter().enumerate() {
        let is_header = loops.get(id).is_some_and(|found| found.header == row);
        let leaves_function = program.op(CodeIndex(row as u32)).leaves_function();
        plain_in.push((!is_header && !leaves_function).then_some(id.wrapping_add(1) as u32));
    }
    plain_in
}
