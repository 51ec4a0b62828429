//! Cycles by instruction, source line and class.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use att_model::{WaveSource, quotable_lines};

use super::facts::{Facts, source_line};
use crate::{Class, ClassCost, Cost, Hotspots, InstructionCost, LineCost, SourceLine};

/// A source line is quoted up to this many characters.
const QUOTED: usize = 200;

impl Facts<'_> {
    /// Every instruction that ran or has a cost, by address.
    pub(super) fn listing(&self) -> Vec<InstructionCost> {
        let tally = self.tally;
        let pipe = tally.has_pipe().then_some(&tally.pipe);
        let mut listing = Vec::new();
        for (code, &hits) in tally.hits.iter() {
            let Some(row) = code.get() else { continue };
            let cycles = &tally.cycles[code];
            let cost =
                cost(cycles.total(), pipe.map(|pipe| (pipe.hidden[code].total(), pipe.blame[code].total())));
            if hits + cost.cycles + cost.blame.unwrap_or(0) == 0 {
                continue;
            }
            let class =
                cycles.iter().max_by_key(|&(_, cycles)| cycles).map_or(Class::Work, |(class, _)| class);
            let loop_id = self.model.forest.innermost(row);
            listing.push(InstructionCost { site: self.site(row), loop_id, hits, class, cost });
        }
        listing.sort_by_key(|row| (row.site.code_object, row.site.pc));
        listing
    }

    pub(super) fn hotspots(&self, listing: &[InstructionCost], source: &dyn WaveSource) -> Hotspots {
        let mut instructions = listing.to_vec();
        instructions.sort_by_key(|row| rank(row.cost));
        let cycles = self.tally.cycles.sum();
        let pipe = self.tally.has_pipe().then(|| (self.tally.pipe.hidden.sum(), self.tally.pipe.blame.sum()));
        let of_class = |class| ClassCost {
            class,
            cost: cost(cycles[class], pipe.map(|(hidden, blame)| (hidden[class], blame[class]))),
        };
        let mut classes = Class::ALL.map(of_class).to_vec();
        classes.retain(|class| class.cost.cycles + class.cost.blame.unwrap_or(0) > 0);
        classes.sort_by_key(|class| rank(class.cost));
        Hotspots { instructions, lines: self.lines(listing, source), classes }
    }

    fn lines(&self, listing: &[InstructionCost], source: &dyn WaveSource) -> Vec<LineCost> {
        let nothing = cost(0, self.tally.has_pipe().then_some((0, 0)));
        let mut costs = BTreeMap::<SourceLine, (Cost, Cost)>::new();
        for row in listing {
            let frames = || self.trace.code.rows[row.site.row as usize].frames().filter_map(source_line);
            let innermost = frames().next();
            for line in frames().collect::<BTreeSet<_>>() {
                let is_innermost = innermost.as_ref() == Some(&line);
                let (own, inclusive) = costs.entry(line).or_insert((nothing, nothing));
                *inclusive = sum(*inclusive, row.cost);
                if is_innermost {
                    *own = sum(*own, row.cost);
                }
            }
        }
        // The lines come by path, so only one file is held at a time.
        let (mut lines, mut open_path, mut texts) = (Vec::new(), None, Vec::new());
        for (line, (own, inclusive)) in costs {
            if open_path.as_ref() != Some(&line.path) {
                texts = quotable_lines(&source.source_text(&line.path).unwrap_or_default(), QUOTED);
                open_path = Some(line.path.clone());
            }
            let text = texts.get(line.line as usize - 1).cloned();
            lines.push(LineCost { text, source: line, own, inclusive });
        }
        lines.sort_by_key(|line| (rank(line.own), rank(line.inclusive)));
        lines
    }
}

/// `pipe` is the hidden and the blamed cycles.
fn cost(cycles: u64, pipe: Option<(u64, u64)>) -> Cost {
    let (hidden, blame) = pipe.unzip();
    Cost { cycles, hidden, exposed: hidden.map(|hidden| cycles - hidden), blame }
}

fn sum(a: Cost, b: Cost) -> Cost {
    let both = |a: Option<u64>, b: Option<u64>| Some(a? + b?);
    cost(a.cycles + b.cycles, both(a.hidden, b.hidden).zip(both(a.blame, b.blame)))
}

fn rank(cost: Cost) -> impl Ord + use<> {
    Reverse((cost.blame, cost.cycles))
}
