//! The control-flow graph in reverse postorder, and its dominators.

use rustc_hash::FxHashSet;

use super::graph::Graph;
use crate::isa::Program;

const UNKNOWN: usize = usize::MAX;

/// An edge from one row to another.
type Edge = (usize, usize);

/// Nodes are numbered in reverse postorder, so only an edge that closes a cycle leads to a number that is no
/// higher. Node 0 is an entry above the real roots.
pub(super) struct Flow {
    /// The row of each node.
    pub rows: Vec<usize>,
    /// The rows at which kernels and functions begin, ascending.
    pub roots: Vec<usize>,
    pub predecessors: Vec<Vec<usize>>,
}

impl Flow {
    pub fn new(graph: &Graph, program: &Program) -> Self {
        let entry = program.len();
        let edges = edges_in_search_order(graph, program, entry);
        let (rows, roots) = depth_first_search(&edges, entry);
        let mut nodes = vec![UNKNOWN; entry + 1];
        for (node, &row) in rows.iter().enumerate() {
            nodes[row] = node;
        }
        let mut predecessors = vec![Vec::new(); rows.len()];
        for (from, to) in edges {
            // A wave that resumes after a context switch begins in mid-code, which is no way into a loop.
            if from != entry || roots.binary_search(&to).is_ok() {
                predecessors[nodes[to]].push(nodes[from]);
            }
        }
        Self { rows, roots, predecessors }
    }

    /// By the iteration of Cooper, Harvey and Kennedy.
    pub fn dominators(&self) -> Dominators {
        let mut dominators = Dominators(vec![UNKNOWN; self.rows.len()]);
        dominators.0[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for node in 1..self.rows.len() {
                let reached =
                    self.predecessors[node].iter().copied().filter(|&from| dominators.0[from] != UNKNOWN);
                let dominator = reached.reduce(|a, b| dominators.nearest_common(a, b)).unwrap_or(0);
                changed |= dominators.0[node] != dominator;
                dominators.0[node] = dominator;
            }
        }
        dominators
    }

    /// The rows, ascending, of the header and of every node that reaches a latch without passing it.
    pub fn loop_body(&self, header: usize, latches: &[usize]) -> Vec<usize> {
        let mut nodes = FxHashSet::from_iter([header]);
        let mut pending = latches.to_vec();
        while let Some(node) = pending.pop() {
            if nodes.insert(node) {
                pending.extend(&self.predecessors[node]);
            }
        }
        let mut body: Vec<_> = nodes.into_iter().map(|node| self.rows[node]).collect();
        body.sort_unstable();
        body
    }
}

/// Each node's immediate dominator.
pub(super) struct Dominators(Vec<usize>);

impl Dominators {
    /// Whether every way to `node` passes `dominator`.
    pub fn dominates(&self, dominator: usize, node: usize) -> bool {
        self.nearest_common(dominator, node) == dominator
    }

    fn nearest_common(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            if a > b { a = self.0[a] } else { b = self.0[b] }
        }
        a
    }
}

/// By source, and then by the target's address, so that the order of the waves does not matter. The entry leads
/// first to the rows that nothing else leads to, as those are surely roots.
fn edges_in_search_order(graph: &Graph, program: &Program, entry: usize) -> Vec<Edge> {
    let mut edges: Vec<_> = graph.edges.iter().map(|&(from, to)| (from as usize, to as usize)).collect();
    let mut has_predecessor = vec![false; entry];
    for &(_, to) in &edges {
        has_predecessor[to] = true;
    }
    edges.extend(graph.roots.iter().map(|&row| (entry, row as usize)));
    edges
        .sort_unstable_by_key(|&(from, to)| (from, from == entry && has_predecessor[to], program.pc(to), to));
    edges
}

/// Gives the rows in reverse postorder, and the roots: those that only the entry had led to when they were met.
fn depth_first_search(edges: &[Edge], entry: usize) -> (Vec<usize>, Vec<usize>) {
    let mut seen = vec![false; entry + 1];
    let (mut rows, mut roots) = (Vec::new(), Vec::new());
    let mut stack = vec![(entry, successors(edges, entry))];
    while let Some((row, remaining)) = stack.last_mut() {
        let row = *row;
        match remaining.find(|&to| !seen[to]) {
            Some(to) => {
                seen[to] = true;
                if row == entry {
                    roots.push(to);
                }
                stack.push((to, successors(edges, to)));
            }
            None => {
                rows.push(row);
                stack.pop();
            }
        }
    }
    rows.reverse();
    roots.sort_unstable();
    (rows, roots)
}

fn successors(edges: &[Edge], row: usize) -> impl Iterator<Item = usize> {
    let own = &edges[edges.partition_point(|&(from, _)| from < row)..];
    own.iter().take_while(move |&&(from, _)| from == row).map(|&(_, to)| to)
}
