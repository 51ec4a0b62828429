//! Pairs the loops of two builds, by their place in the nest and their mix of mnemonics.

use std::collections::BTreeMap;

use crate::{Analysis, Loop, LoopChange};

/// Less alike than this, two pieces of code are not versions of each other.
pub(super) const ALIKE: f64 = 0.4;
/// Only so many of the longest-running loops are paired, as each is tried against each.
const MOST_LOOPS: usize = 64;
/// What the same depth, or being the focus on both sides, adds to a similarity.
const BONUS: f64 = 0.25;

/// The share of each mnemonic, which unrolling leaves as it is.
pub(super) struct Mix<'a>(BTreeMap<&'a str, f64>);

impl<'a> Mix<'a> {
    pub fn new(mnemonics: impl Iterator<Item = &'a str>) -> Self {
        let mut counts = BTreeMap::<_, f64>::new();
        mnemonics.for_each(|mnemonic| *counts.entry(mnemonic).or_default() += 1.0);
        let total: f64 = counts.values().sum();
        counts.values_mut().for_each(|count| *count /= total);
        Self(counts)
    }

    pub fn similarity(&self, other: &Self) -> f64 {
        self.0.iter().filter_map(|(mnemonic, share)| Some(share.min(*other.0.get(mnemonic)?))).sum()
    }
}

/// In the order of the first side's time in them.
pub(super) fn pair(sides: &[Analysis; 2]) -> Vec<LoopChange> {
    let [before, after] = sides.each_ref().map(candidates);
    let mut options = Vec::new();
    for (position, (a, a_mix)) in before.iter().enumerate() {
        for (b, b_mix) in &after {
            let similarity = a_mix.similarity(b_mix);
            let foci = sides.each_ref().map(|side| side.model.focus) == [Some(a.id), Some(b.id)];
            let bonus = BONUS * f64::from(u8::from(a.depth == b.depth) + u8::from(foci));
            // Two versions of the loop that the kernel lives in can have few mnemonics in common.
            if similarity >= ALIKE || foci {
                options.push((similarity + bonus, position, *a, *b, similarity));
            }
        }
    }
    options.sort_by(|x, y| {
        y.0.total_cmp(&x.0).then_with(|| x.2.id.abs_diff(x.3.id).cmp(&y.2.id.abs_diff(y.3.id)))
    });
    let mut pairs = BTreeMap::<usize, LoopChange>::new();
    for (_, position, a, b, similarity) in options {
        if pairs.values().all(|pair| pair.ids[0] != a.id && pair.ids[1] != b.id) {
            let pair = LoopChange {
                ids: [a.id, b.id],
                header_pcs: [a.header_pc, b.header_pc],
                similarity,
                trips: [a, b].map(|found| found.trips.map_or(0.0, |trips| trips.mean)).into(),
                cycles_per_iteration: [a, b]
                    .map(|found| found.cycles_per_iteration.map_or(0.0, |cycles| cycles.mean))
                    .into(),
            };
            pairs.insert(position, pair);
        }
    }
    pairs.into_values().collect()
}

fn candidates(side: &Analysis) -> Vec<(&Loop, Mix<'_>)> {
    let mut loops: Vec<_> = side.report.loops.iter().filter(|found| found.full_iterations > 0).collect();
    loops.sort_by_key(|found| std::cmp::Reverse((Some(found.id) == side.model.focus, found.cycles)));
    let body =
        |id: usize| side.model.forest.loops[id].body.iter().map(|&row| side.trace.code.rows[row].mnemonic());
    loops.into_iter().take(MOST_LOOPS).map(|found| (found, Mix::new(body(found.id)))).collect()
}
