//! Two whole runs, from the times of all their kernels down to the lines of those that both traced.

use att_model::{Code, Error, Result, Run};

use super::captures::CaptureComparison;
use super::kernels::KernelPairs;
use crate::diagnosis::join_counters;
use crate::run::compare_times;
use crate::{DiagnosisChange, Diff, RunReport, RunSettings, Scope, summarise_run};

impl<'a> CaptureComparison<'a> {
    /// Compares what both runs have: their kernels' times, their thread traces, or both.
    ///
    /// `fail_above` is the slowdown, in percent, that is a regression. Where there are undisturbed times, they
    /// decide that: cycles on one CU explain a change of time, but do not prove it.
    pub fn of_runs(
        runs: [&'a Run; 2],
        scope: &Scope,
        settings: &RunSettings,
        fail_above: Option<f64>,
    ) -> Result<Self> {
        let [before, after] = runs;
        let both_traced = runs.iter().all(|run| !run.traces.is_empty());
        if both_traced && runs.iter().any(|run| run.records.is_empty()) {
            return Self::new(before, after, scope, fail_above);
        }
        let summaries = [summarise_run(before, settings)?, summarise_run(after, settings)?];
        if both_traced && !summaries.iter().all(|summary| summary.undisturbed) {
            return Self::new(before, after, scope, fail_above);
        }
        let (diffs, gate) = compare_times(&summaries, fail_above)?;
        let mut all = Self { diffs, pairs: Vec::new(), warnings: Vec::new(), gate };
        if !both_traced {
            return Ok(all);
        }
        let kernels = KernelPairs::by_name(&before.traces, &after.traces);
        (all.diffs.only_before, all.diffs.only_after) =
            (kernels.only_before.clone(), kernels.only_after.clone());
        if !kernels.pairs.is_empty() {
            match Self::of_pairs(kernels, scope, None) {
                Ok(traces) => all.add_traces(traces, &summaries),
                Err(error) if error.is_any(&[Code::NothingSelected, Code::NoLoop]) => return Err(error),
                Err(error) => {
                    let message = format!("the thread traces are left out: {}", error.message);
                    all.warnings.push(Error { message, ..error });
                }
            }
        }
        Ok(all)
    }

    /// Puts them in the order of the kernels' times, with the bounds that `report` gives.
    fn add_traces(&mut self, traces: Self, summaries: &[RunReport; 2]) {
        (self.pairs, self.warnings) = (traces.pairs, traces.warnings);
        let kernels = self.diffs.run.as_mut().map_or(&mut [][..], |run| &mut run.kernels);
        let place =
            |diff: &Diff| kernels.iter().position(|it| Some(&it.name) == diff.after.dispatch.kernel.as_ref());
        self.pairs.sort_by_cached_key(|(comparison, _)| place(&comparison.diff).unwrap_or(usize::MAX));
        for (comparison, _) in &mut self.pairs {
            let diff = &mut comparison.diff;
            if diff.selection.is_none() {
                for (side, run) in [&mut diff.before, &mut diff.after].into_iter().zip(summaries) {
                    join_counters(run, &side.dispatch, &mut side.bound, &mut side.findings);
                }
                diff.diagnosis =
                    diff.diagnosis.take().map(|_| DiagnosisChange::between(&diff.before, &diff.after));
                let name = diff.after.dispatch.kernel.as_ref();
                if let Some(kernel) = kernels.iter_mut().find(|kernel| Some(&kernel.name) == name) {
                    kernel.bounds = [diff.before.bound.kind, diff.after.bound.kind];
                }
            }
            self.diffs.kernels.push(diff.clone());
        }
    }
}
