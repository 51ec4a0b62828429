//! The two sides of a comparison, and the basis on which their cycles compare.

use super::launches::Launches;
use super::work::{self, Work};
use crate::{Analysis, Basis, Budget, Change, Class, ClassChange, Focus, Side, WorkgroupMeans};

/// Both sides, on a common basis.
pub(super) struct Pair<'a> {
    pub launches: [Launches<'a>; 2],
    /// The last launch of each side, which speaks for its code and its provenance.
    pub sides: [&'a Analysis; 2],
    /// Both have a pipe budget.
    pub piped: bool,
    pub work: Work,
    pub basis: Basis,
    /// What each side's cycles per iteration are divided by.
    units: [f64; 2],
}

impl<'a> Pair<'a> {
    pub fn new(launches: [Launches<'a>; 2]) -> Self {
        let sides = launches.each_ref().map(|side| side.last().0);
        let (piped, work) = (sides.into_iter().all(work::has_pipe_budget), Work::of(sides));
        let in_loop = sides[0].model.focus.is_some();
        let basis = if in_loop { Basis::CyclesPerIteration } else { Basis::CyclesPerWave };
        let mut pair = Self { launches, sides, piped, work, basis, units: [1.0; 2] };
        if let Some(units) = pair.matrix_units() {
            (pair.basis, pair.units) = (Basis::CyclesPerMatrixCycle, units);
        } else if let Some(units) = pair.resident_waves().filter(|_| !in_loop) {
            (pair.basis, pair.units) = (Basis::SimdCyclesPerWave, units);
        }
        pair
    }

    /// The matrix work of an iteration, in cycles of the first side's opcodes, if the sides differ in it.
    fn matrix_units(&self) -> Option<[f64; 2]> {
        let occupancy_differs = work::occupancy_differs(self.sides);
        let ratio = match self.work {
            Work::Matrix(ratio) => ratio,
            Work::Equal if self.piped && occupancy_differs => 1.0,
            Work::Equal | Work::Unknown => return None,
        };
        let own = self.sides.map(work::matrix_cycles);
        let units = [own[0], own[0] * ratio];
        if !occupancy_differs {
            return Some(units);
        }
        // More waves make each one's iteration longer, and share it: the work of the whole SIMD counts.
        let busy = self.mean(|focus| focus.budget().matrix().unwrap_or(0.0));
        Some([0, 1].map(|index| units[index] * busy[index] / own[index]))
    }

    /// The waves that share a SIMD, if the sides differ in them. In a launch of another size, that would show
    /// how full the GPU is, and not how good the kernel.
    fn resident_waves(&self) -> Option<[f64; 2]> {
        let same_launch = self.work == Work::Equal && work::is_same_size(self.sides) == Some(true);
        if !same_launch || !work::occupancy_differs(self.sides) {
            return None;
        }
        Some([work::resident_waves(self.sides[0])?, work::resident_waves(self.sides[1])?])
    }

    /// A figure of each side, as a mean over its launches.
    pub fn mean(&self, figure: impl Fn(&Focus) -> f64) -> [f64; 2] {
        self.launches.each_ref().map(|side| side.mean(&figure))
    }

    /// A figure in cycles per iteration, on the common basis.
    pub fn change(&self, cycles: [f64; 2]) -> Change {
        [cycles[0] / self.units[0], cycles[1] / self.units[1]].into()
    }

    /// The classes of one budget that have any cycles, the greatest fall first.
    pub fn classes(&self, budget: impl Fn(&Focus) -> &Budget) -> Vec<ClassChange> {
        let mut classes = Vec::new();
        for class in Class::ALL {
            let cycles = self.change(self.mean(|focus| budget(focus).cycles(class)));
            if cycles.before + cycles.after > 0.0 {
                let (_, with_more) = self.launches[usize::from(cycles.change >= 0.0)].last();
                let costliest = budget(with_more).line(class).and_then(|line| line.sources.first());
                classes.push(ClassChange { class, cycles, source: costliest.map(|it| it.source.clone()) });
            }
        }
        classes.sort_by(|a, b| a.cycles.change.total_cmp(&b.cycles.change));
        classes
    }

    /// `traced_dispatches` is how many the side had to choose from.
    pub fn side(&self, index: usize, traced_dispatches: usize) -> Side {
        let (launches, unit) = (&self.launches[index], self.units[index]);
        let ((last, focus), means) = (launches.last(), launches.workgroup_means());
        let cycles = launches.mean(|focus| focus.cycles.mean);
        let has_pipe = focus.pipe_budget.is_some();
        Side {
            dispatch: last.report.dispatch.clone(),
            dispatch_ids: launches.dispatch_ids(),
            traced_dispatches,
            header_pc: last.report.focus_loop().map(|found| found.header_pc),
            iterations: launches.iterations(),
            cycles,
            instructions: work::mnemonics(last).count(),
            matrix_cycles: has_pipe.then(|| work::matrix_cycles(last)),
            matrix_utilization: has_pipe
                .then(|| launches.mean(|focus| focus.budget().matrix().unwrap_or(0.0)) / cycles),
            cycles_per_wave: launches.cycles_per_wave(),
            waves_per_simd: last.report.occupancy.observed_peak,
            workgroup_means: WorkgroupMeans { min: means.min / unit, max: means.max / unit, ..means },
            bound: last.report.bound.clone(),
            findings: last.report.findings.clone(),
        }
    }
}
