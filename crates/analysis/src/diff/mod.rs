//! Before and after. Nothing is matched by address, so a comparison survives recompiling.

mod captures;
mod groups;
mod kernels;
mod pairing;
mod verdict;

use att_model::{CodeIndex, Error, Result, WaveSource};

use crate::{
    Analysis, Basis, Budget, Change, Class, ClassChange, Diff, Focus, Scope, Side, WorkgroupMeans, analyse,
};
pub use captures::CaptureComparison;
pub use kernels::KernelPairs;

/// The share of an iteration by which a class must grow or shrink for a stall to have moved.
const MOVED: f64 = 0.02;
/// Iterations whose matrix cycles differ by less than this share do the same work.
const SAME_WORK: f64 = 0.01;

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
            let error =
                Error::new("no_loop", "the second trace has no loop like the chosen one of the first");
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

/// Both sides, on a common basis.
struct Pair<'a> {
    sides: [&'a Analysis; 2],
    foci: [&'a Focus; 2],
    /// Both have a pipe budget.
    piped: bool,
    basis: Basis,
    /// What each side's cycles per iteration are divided by.
    units: [f64; 2],
}

impl<'a> Pair<'a> {
    fn new(before: &'a Analysis, after: &'a Analysis) -> Result<Self> {
        let focus = |side: &'a Analysis, which: &str| {
            side.report.focus.as_ref().filter(|focus| focus.cycles.mean > 0.0).ok_or_else(|| {
                Error::new("no_waves", format!("the {which} trace has no wave with instructions"))
                    .hint("`att-launch report` on it says why")
            })
        };
        let (sides, foci) = ([before, after], [focus(before, "first")?, focus(after, "second")?]);
        let piped = foci.iter().all(|focus| focus.budget().matrix().is_some_and(|busy| busy > 0.0));
        let basis = if foci[0].loop_id.is_some() { Basis::CyclesPerIteration } else { Basis::CyclesPerWave };
        let mut pair = Self { sides, foci, piped, basis, units: [1.0; 2] };
        if piped && pair.occupancy_differs() {
            // More waves make each one's iteration longer, and share it.
            (pair.basis, pair.units) =
                (Basis::CyclesPerMatrixCycle, foci.map(|focus| focus.budget().matrix().unwrap_or(1.0)));
        } else if piped && pair.matrix_work_differs() {
            (pair.basis, pair.units) = (Basis::CyclesPerMatrixCycle, pair.matrix_cycles());
        }
        Ok(pair)
    }

    fn matrix_cycles(&self) -> [f64; 2] {
        [0, 1].map(|index| {
            let side = self.sides[index];
            let cycles = |row: u32| u64::from(side.model.matrix_cycles(CodeIndex(row)).unwrap_or(0));
            let sum: u64 = side.focus_rows.iter().map(|row| row.hits * cycles(row.site.row)).sum();
            sum as f64 / self.foci[index].iterations as f64
        })
    }

    fn matrix_work_differs(&self) -> bool {
        let [before, after] = self.matrix_cycles();
        (before - after).abs() > SAME_WORK * before.max(after)
    }

    /// Whether a difference between the sides may be their decoders' doing. Equal sides have none to explain.
    fn decoders_differ(&self) -> bool {
        let mut classes = self.classes(self.foci.map(|focus| &focus.wave_budget)).into_iter();
        self.sides[0].trace.old_decoder != self.sides[1].trace.old_decoder
            && classes.any(|class| class.cycles.change != 0.0)
    }

    fn occupancy_differs(&self) -> bool {
        let [before, after] = self.sides.map(|side| side.report.occupancy.observed_peak);
        before != after
    }

    /// A figure in cycles per iteration, on the common basis.
    fn change(&self, cycles: [f64; 2]) -> Change {
        [cycles[0] / self.units[0], cycles[1] / self.units[1]].into()
    }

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

    fn classes(&self, budgets: [&Budget; 2]) -> Vec<ClassChange> {
        let change = |class| {
            let cycles = self.change(budgets.map(|budget| budget.cycles(class)));
            let line = budgets[usize::from(cycles.change >= 0.0)].line(class)?;
            Some(ClassChange { class, cycles, source: line.sources.first().map(|part| part.source.clone()) })
        };
        let mut classes: Vec<_> = Class::ALL.into_iter().filter_map(change).collect();
        classes.sort_by(|a, b| a.cycles.change.total_cmp(&b.cycles.change));
        classes
    }

    fn side(&self, index: usize) -> Side {
        let (side, focus, unit) = (self.sides[index], self.foci[index], self.units[index]);
        let (report, means) = (&side.report, focus.workgroup_means);
        Side {
            dispatch: report.dispatch.clone(),
            header_pc: report.focus_loop().map(|found| found.header_pc),
            iterations: focus.iterations,
            cycles: focus.cycles.mean,
            instructions: side.focus_rows.iter().filter(|row| row.hits > 0).count(),
            matrix_cycles: focus.pipe_budget.as_ref().map(|_| self.matrix_cycles()[index]),
            matrix_utilization: focus.budget().matrix().map(|busy| busy / focus.cycles.mean),
            cycles_per_wave: report.wave_time.cycles_per_wave.map_or(0.0, |cycles| cycles.mean),
            waves_per_simd: report.occupancy.observed_peak,
            workgroup_means: WorkgroupMeans { min: means.min / unit, max: means.max / unit, ..means },
            findings: report.findings.clone(),
        }
    }
}
