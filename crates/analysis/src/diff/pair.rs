//! The two sides of a comparison, and the basis on which their cycles compare.

use att_model::{Code, CodeIndex, Result};

use crate::{Analysis, Basis, Budget, Change, Class, ClassChange, Focus, Side, WorkgroupMeans};

/// Iterations whose matrix cycles differ by less than this share do the same work.
const SAME_WORK: f64 = 0.01;

/// Both sides, on a common basis.
pub(super) struct Pair<'a> {
    pub sides: [&'a Analysis; 2],
    pub foci: [&'a Focus; 2],
    /// Both have a pipe budget.
    pub piped: bool,
    pub basis: Basis,
    /// What each side's cycles per iteration are divided by.
    units: [f64; 2],
}

impl<'a> Pair<'a> {
    pub fn new(before: &'a Analysis, after: &'a Analysis) -> Result<Self> {
        let focus = |side: &'a Analysis, which: &str| {
            side.report.focus.as_ref().filter(|focus| focus.cycles.mean > 0.0).ok_or_else(|| {
                Code::NoWaves
                    .error(format!("the {which} trace has no wave with instructions"))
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

    pub fn matrix_cycles(&self) -> [f64; 2] {
        [0, 1].map(|index| {
            let side = self.sides[index];
            let cycles = |row: u32| u64::from(side.model.matrix_cycles(CodeIndex(row)).unwrap_or(0));
            let sum: u64 = side.focus_rows.iter().map(|row| row.hits * cycles(row.site.row)).sum();
            sum as f64 / self.foci[index].iterations as f64
        })
    }

    pub fn matrix_work_differs(&self) -> bool {
        let [before, after] = self.matrix_cycles();
        (before - after).abs() > SAME_WORK * before.max(after)
    }

    /// Whether a difference between the sides may be their decoders' doing. Equal sides have none to explain.
    pub fn decoders_differ(&self) -> bool {
        let mut classes = self.classes(self.foci.map(|focus| &focus.wave_budget)).into_iter();
        self.sides[0].trace.old_decoder != self.sides[1].trace.old_decoder
            && classes.any(|class| class.cycles.change != 0.0)
    }

    pub fn occupancy_differs(&self) -> bool {
        let [before, after] = self.sides.map(|side| side.report.occupancy.observed_peak);
        before != after
    }

    /// A figure in cycles per iteration, on the common basis.
    pub fn change(&self, cycles: [f64; 2]) -> Change {
        [cycles[0] / self.units[0], cycles[1] / self.units[1]].into()
    }

    pub fn classes(&self, budgets: [&Budget; 2]) -> Vec<ClassChange> {
        let change = |class| {
            let cycles = self.change(budgets.map(|budget| budget.cycles(class)));
            let line = budgets[usize::from(cycles.change >= 0.0)].line(class)?;
            Some(ClassChange { class, cycles, source: line.sources.first().map(|part| part.source.clone()) })
        };
        let mut classes: Vec<_> = Class::ALL.into_iter().filter_map(change).collect();
        classes.sort_by(|a, b| a.cycles.change.total_cmp(&b.cycles.change));
        classes
    }

    pub fn side(&self, index: usize) -> Side {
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
