//! Natural loops and their nesting, from dominators.

use std::collections::BTreeMap;

use att_model::CodeIndex;

use super::Graph;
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
        let dominators = flow.dominators();
        let mut latches = BTreeMap::<usize, Vec<usize>>::new();
        let mut irreducible = Vec::new();
        for (target, sources) in flow.predecessors.iter().enumerate() {
            for &source in sources.iter().filter(|&&source| source >= target) {
                if common_dominator(&dominators, source, target) == target {
                    latches.entry(target).or_default().push(source);
                } else {
                    irreducible.push(flow.rows[target]);
                }
            }
        }
        irreducible.dedup();
        let loops = latches.iter().map(|(&header, latches)| flow.natural_loop(header, latches, program));
        let nested = Self::nest(loops.collect(), program);
        Self { irreducible, roots: flow.roots, ..nested }
    }

    /// Outer loops must come first in `found`.
    fn nest(found: Vec<NaturalLoop>, program: &Program) -> Self {
        let rows = found.iter().filter_map(|found| found.body.last()).max().map_or(0, |last| last + 1);
        let mut innermost = vec![NONE; rows];
        let mut paths: Vec<Vec<_>> = Vec::new();
        for (index, found) in found.iter().enumerate() {
            let mut path = paths.get(innermost[found.header]).cloned().unwrap_or_default();
            path.push((program.pc(found.header), found.header));
            paths.push(path);
            found.body.iter().for_each(|&row| innermost[row] = index);
        }
        let mut ordered: Vec<_> = paths.into_iter().zip(found).collect();
        ordered.sort_by(|a, b| a.0.cmp(&b.0));
        let mut loops: Vec<_> = ordered.into_iter().map(|(_, found)| found).collect();
        innermost.fill(NONE);
        for id in 0..loops.len() {
            loops[id].parent = Some(innermost[loops[id].header]).filter(|&parent| parent != NONE);
            loops[id].body.iter().for_each(|&row| innermost[row] = id);
            let mut outer = Some(id);
            while let Some(ancestor) = outer {
                loops[ancestor].descendants_end = id + 1;
                outer = loops[ancestor].parent;
            }
        }
        let plain = |(row, &id): (usize, &usize)| {
            let header = loops.get(id).is_some_and(|found| found.header == row);
            let leaves = program.op(CodeIndex(row as u32)).leaves_function();
            (!header && !leaves).then_some(id.wrapping_add(1) as u32)
        };
        Self {
            plain_in: innermost.iter().enumerate().map(plain).collect(),
            loops,
            innermost,
            ..Self::default()
        }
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

/// The graph with its nodes numbered in reverse postorder. Node 0 is a root above the real ones.
struct Flow {
    rows: Vec<usize>,
    roots: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
}

impl Flow {
    fn new(graph: &Graph, program: &Program) -> Self {
        let root = program.len();
        let mut edges: Vec<_> = graph.edges.iter().map(|&(from, to)| (from as usize, to as usize)).collect();
        let mut has_predecessor = vec![false; root];
        edges.iter().for_each(|&(_, to)| has_predecessor[to] = true);
        edges.extend(graph.roots.iter().map(|&row| (root, row as usize)));
        edges.sort_unstable_by_key(|&(from, to)| {
            (from, from == root && has_predecessor[to], program.pc(to), to)
        });
        let first_edge = |row| edges.partition_point(|&(from, _)| from < row);

        let mut seen = vec![false; root + 1];
        let (mut rows, mut roots) = (Vec::new(), Vec::new());
        let mut stack = vec![(root, first_edge(root))];
        while let Some((row, edge)) = stack.last_mut() {
            let Some(&(_, to)) = edges.get(*edge).filter(|(from, _)| from == row) else {
                rows.push(*row);
                stack.pop();
                continue;
            };
            *edge += 1;
            if !std::mem::replace(&mut seen[to], true) {
                roots.extend((*row == root).then_some(to));
                stack.push((to, first_edge(to)));
            }
        }
        rows.reverse();

        let mut nodes = vec![NONE; root + 1];
        rows.iter().enumerate().for_each(|(node, &row)| nodes[row] = node);
        let mut predecessors = vec![Vec::new(); rows.len()];
        // A wave that resumes after a context switch begins in mid-code, which is no way into a loop.
        roots.sort_unstable();
        edges.retain(|(from, to)| *from != root || roots.binary_search(to).is_ok());
        edges.iter().for_each(|&(from, to)| predecessors[nodes[to]].push(nodes[from]));
        Self { rows, roots, predecessors }
    }

    /// Each node's immediate dominator, by the iteration of Cooper, Harvey and Kennedy.
    fn dominators(&self) -> Vec<usize> {
        let mut dominators = vec![NONE; self.rows.len()];
        dominators[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for node in 1..self.rows.len() {
                let settled =
                    self.predecessors[node].iter().copied().filter(|&from| dominators[from] != NONE);
                let dominator = settled.reduce(|a, b| common_dominator(&dominators, a, b)).unwrap_or(0);
                changed |= std::mem::replace(&mut dominators[node], dominator) != dominator;
            }
        }
        dominators
    }

    fn natural_loop(&self, header: usize, latches: &[usize], program: &Program) -> NaturalLoop {
        let mut nodes = rustc_hash::FxHashSet::from_iter([header]);
        let mut pending = latches.to_vec();
        while let Some(node) = pending.pop() {
            if nodes.insert(node) {
                pending.extend(&self.predecessors[node]);
            }
        }
        let mut body: Vec<_> = nodes.into_iter().map(|node| self.rows[node]).collect();
        body.sort_unstable();
        let header = self.rows[header];
        let latch = latches.iter().map(|&node| self.rows[node]).max_by_key(|&row| program.pc(row));
        NaturalLoop { header, latch: latch.unwrap_or(header), body, parent: None, descendants_end: 0 }
    }
}

fn common_dominator(dominators: &[usize], mut a: usize, mut b: usize) -> usize {
    while a != b {
        if a > b { a = dominators[a] } else { b = dominators[b] }
    }
    a
}
