//! One kernel, before and after: finds the part that both sides share, measures it, and takes the differences.

use att_model::{Code, Result, WaveSource};

use super::decoders::DecoderEffect;
use super::kernels::Dispatches;
use super::launches::{Launches, repeats};
use super::pair::Pair;
use super::{pairing, work};
use crate::{Analysis, Class, ClassChange, DiagnosisChange, Diff, Focus, LoopChange, Scope, analyse};

/// The share of an iteration by which a class must grow or shrink for a stall to have moved.
const MOVED: f64 = 0.02;

/// The differences of one kernel, and the last dispatch of each side, analysed with the compared part as its focus.
#[derive(Debug, Clone)]
pub struct Comparison {
    /// The differences.
    pub diff: Diff,
    /// The first side's dispatch.
    pub before: Analysis,
    /// The second side's dispatch.
    pub after: Analysis,
}

/// Compares two dispatches. A loop that `scope` chooses is one of `before`.
pub fn compare(before: &dyn WaveSource, after: &dyn WaveSource, scope: &Scope) -> Result<Comparison> {
    compare_kernel(&[before, after].map(Dispatches::only), scope)
}

pub(super) fn compare_kernel(dispatches: &[Dispatches<'_>; 2], scope: &Scope) -> Result<Comparison> {
    let ([before, after], loops) = analyse_alike([dispatches[0].last, dispatches[1].last], scope)?;
    let earlier_before = repeats(&before, &dispatches[0].earlier, scope);
    let earlier_after = repeats(&after, &dispatches[1].earlier, scope);
    let pair = Pair::new([
        Launches::new(&before, &earlier_before, "first")?,
        Launches::new(&after, &earlier_after, "second")?,
    ]);
    let diff = differences(&pair, loops, [dispatches[0].count, dispatches[1].count]);
    Ok(Comparison { diff, before, after })
}

/// Analyses both sides with versions of one loop as their focus, or else whole waves. Also pairs all their loops.
fn analyse_alike(sources: [&dyn WaveSource; 2], scope: &Scope) -> Result<([Analysis; 2], Vec<LoopChange>)> {
    let any_loop = Scope { chosen_loop: None, ..scope.clone() };
    let mut sides = [analyse(sources[0], scope)?, analyse(sources[1], &any_loop)?];
    let loops = pairing::pair(&sides);
    let loop_is_chosen = scope.chosen_loop.is_some() || scope.iterations.is_some();
    let both_loop = sides.iter().all(|side| side.model.focus.is_some());
    let partner = loops.iter().find(|pair| Some(pair.ids[0]) == sides[0].model.focus);
    if let Some(pair) = partner.filter(|_| both_loop || scope.chosen_loop.is_some()) {
        if Some(pair.ids[1]) != sides[1].model.focus {
            sides[1] = analyse(sources[1], &Scope { chosen_loop: Some(pair.header_pcs[1].0), ..any_loop })?;
        }
        // A range of cycles cuts the waves, so it leaves no whole ones to turn to.
        if loop_is_chosen || scope.cycles.is_some() || !work::needs_whole_waves(sides.each_ref()) {
            return Ok((sides, loops));
        }
    } else if loop_is_chosen {
        let error = Code::NoLoop.error("the second trace has no loop like the chosen one of the first");
        return Err(error.hint("leave out --loop and --iterations, to compare whole waves"));
    }
    let whole_waves = Scope { whole_wave: true, ..scope.clone() };
    for (side, source) in sides.iter_mut().zip(sources) {
        if side.model.focus.is_some() {
            *side = analyse(source, &whole_waves)?;
        }
    }
    Ok((sides, loops))
}

fn differences(pair: &Pair<'_>, loops: Vec<LoopChange>, traced_dispatches: [usize; 2]) -> Diff {
    let total = pair.change(pair.mean(|focus| focus.cycles.mean));
    let wave_classes = pair.classes(|focus| &focus.wave_budget);
    let classes = if pair.piped { pair.classes(Focus::budget) } else { wave_classes.clone() };
    let busy = pair.change(pair.mean(|focus| focus.budget().matrix().unwrap_or(0.0)));
    let (verdict, interval, warnings) = pair.verdict(total);
    let (matched_instructions, lines, groups) = pair.groups();
    let [before, after] = [0, 1].map(|index| pair.side(index, traced_dispatches[index]));
    let mut diff = Diff {
        diagnosis: Some(DiagnosisChange::between(&before, &after)),
        before,
        after,
        selection: pair.sides[0].model.scope.description(),
        basis: pair.basis,
        total,
        percent: 100.0 * total.change / total.before,
        interval,
        verdict,
        warnings,
        matrix: pair.piped.then_some(busy),
        moved_to: moved_to(&classes, MOVED * total.before.max(total.after)),
        classes,
        wave_classes,
        matched_instructions,
        lines,
        groups,
        loops,
        omitted: 0,
    };
    if DecoderEffect::of(pair.sides) != DecoderEffect::None {
        // These would show the change of decoder as one of the kernel.
        (diff.classes, diff.wave_classes, diff.moved_to) = Default::default();
        (diff.lines, diff.groups, diff.diagnosis) = Default::default();
    }
    diff
}

/// The classes that grew by `notable` cycles, the most first, provided that another shrank as much.
fn moved_to(classes: &[ClassChange], notable: f64) -> Vec<Class> {
    if !classes.iter().any(|class| class.cycles.change <= -notable) {
        return Vec::new();
    }
    classes.iter().rev().filter(|class| class.cycles.change >= notable).map(|class| class.class).collect()
}
