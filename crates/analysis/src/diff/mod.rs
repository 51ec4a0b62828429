//! Before and after. Nothing is matched by address, so a comparison survives recompiling.

mod captures;
mod groups;
mod kernels;
mod pair;
mod pairing;
mod verdict;

use att_model::{Code, Result, WaveSource};

use self::pair::Pair;
use crate::{Analysis, Diff, Focus, Scope, analyse};
pub use captures::CaptureComparison;
pub use kernels::KernelPairs;

/// The share of an iteration by which a class must grow or shrink for a stall to have moved.
const MOVED: f64 = 0.02;

/// Two dispatches, each analysed with the paired loop as its focus, and their differences.
#[derive(Debug, Clone)]
pub struct Comparison {
    /// The differences.
    pub diff: Diff,
    /// The first dispatch.
    pub before: Analysis,
    /// The second dispatch.
    pub after: Analysis,
}

/// Compares two dispatches. A loop that `scope` chooses is one of `before`.
pub fn compare(before: &dyn WaveSource, after: &dyn WaveSource, scope: &Scope) -> Result<Comparison> {
    let mut sides = [analyse(before, scope)?, analyse(after, &Scope { chosen_loop: None, ..scope.clone() })?];
    let loops = pairing::pair(&sides);
    let partner = loops.iter().find(|pair| Some(pair.ids[0]) == sides[0].model.focus);
    let both_loop = sides.iter().all(|side| side.model.focus.is_some());
    match partner.filter(|_| both_loop || scope.chosen_loop.is_some()) {
        Some(pair) if Some(pair.ids[1]) == sides[1].model.focus => {}
        Some(pair) => {
            sides[1] = analyse(after, &Scope { chosen_loop: Some(pair.header_pcs[1].0), ..scope.clone() })?
        }
        None if scope.chosen_loop.is_some() || scope.iterations.is_some() => {
            let error = Code::NoLoop.error("the second trace has no loop like the chosen one of the first");
            return Err(error.hint("leave out --loop and --iterations, to compare whole waves"));
        }
        None => {
            let whole = Scope { whole_wave: true, ..scope.clone() };
            for (side, source) in
                sides.iter_mut().zip([before, after]).filter(|(side, _)| side.model.focus.is_some())
            {
                *side = analyse(source, &whole)?;
            }
        }
    }
    let [before, after] = sides;
    let diff = Diff { loops, ..Pair::new(&before, &after)?.diff() };
    Ok(Comparison { diff, before, after })
}

impl Pair<'_> {
    fn diff(&self) -> Diff {
        let total = self.change(self.foci.map(|focus| focus.cycles.mean));
        let wave_budgets = self.foci.map(|focus| &focus.wave_budget);
        let budgets = if self.piped { self.foci.map(Focus::budget) } else { wave_budgets };
        let classes = self.classes(budgets);
        let notable = MOVED * total.before.max(total.after);
        let shrank = classes.iter().any(|class| class.cycles.change <= -notable);
        let grown = classes.iter().rev().filter(|class| shrank && class.cycles.change >= notable);
        let (before, after) = (self.side(0), self.side(1));
        let (verdict, warnings) = self.verdict(total, [before.workgroup_means, after.workgroup_means]);
        let (matched_instructions, lines, groups) = self.groups();
        let mut diff = Diff {
            before,
            after,
            basis: self.basis,
            total,
            percent: 100.0 * total.change / total.before,
            verdict,
            warnings,
            matrix: self.piped.then(|| self.change(budgets.map(|budget| budget.matrix().unwrap_or(0.0)))),
            moved_to: grown.map(|class| class.class).collect(),
            classes,
            wave_classes: self.classes(wave_budgets),
            matched_instructions,
            lines,
            groups,
            loops: Vec::new(),
            omitted: 0,
        };
        if self.decoders_differ() {
            // These would show the change of decoder as one of the kernel.
            (diff.classes, diff.wave_classes, diff.moved_to) = Default::default();
            (diff.lines, diff.groups) = Default::default();
        }
        diff
    }
}
