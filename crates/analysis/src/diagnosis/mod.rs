//! One verdict from all the evidence of a run: its timed pass, counters, thread traces and samples.

mod join;
mod samples;

use att_model::{Code, Error, Result, Run};
use rustc_hash::FxHashMap;

use crate::overview::{overview, wave_time};
use crate::{
    Bound, BoundKind, Diagnosis, Explanation, Finding, Report, RunOverview, RunReport, RunSettings,
    SCHEMA_VERSION, Scope, Subject, analyse, summarise_run,
};

/// Explains a whole run. Of each thread trace, it analyses the part that `scope` chooses.
pub fn explain(run: &Run, scope: &Scope, settings: &RunSettings) -> Result<Explanation> {
    let mut report_of = |position: usize| Ok(analyse(run.traces[position].as_ref(), scope)?.report);
    explain_with(run, settings, &mut report_of, &mut |_, _| {})
}

/// The same, for a caller that has its own analyses. `report_of` is called once with each position in `run.traces`,
/// and `on_joined` with each of those reports once the counters have entered its bound and findings.
///
/// It fails if no trace can be analysed, unless the run has a timed pass to report.
pub fn explain_with(
    run: &Run,
    settings: &RunSettings,
    report_of: &mut dyn FnMut(usize) -> Result<Report>,
    on_joined: &mut dyn FnMut(usize, &Report),
) -> Result<Explanation> {
    if run.records.is_empty() {
        let overview = overview(run, &mut |position| Ok((report_of(position)?, 0)))?;
        return Ok(Explanation::Traced(Box::new(overview)));
    }
    let mut summary = summarise_run(run, settings)?;
    samples::name_hottest_lines(&mut summary);
    let mut traced = TracedKernels::new(&summary);
    let outcome = overview(run, &mut |position| {
        let (report, kernel_ns) = traced.add(position, report_of(position)?);
        on_joined(position, &report);
        Ok((report, kernel_ns))
    });
    for (kernel, (_, diagnosis)) in traced.best {
        summary.kernels[kernel].diagnosis = diagnosis;
    }
    match outcome {
        Ok(mut overview) => {
            let explained = overview.dispatches.iter().position(|row| row.explained);
            summary.explained_kernel =
                explained.and_then(|position| kernel_name(&summary, position)).cloned();
            overview.report.findings.splice(..0, summary.findings.iter().cloned());
            overview.run = Some(summary);
            Ok(Explanation::Traced(Box::new(overview)))
        }
        Err(_) if run.traces.is_empty() => Ok(without_traces(summary)),
        Err(error) if summary.undisturbed && !error.is_any(&[Code::NothingSelected, Code::NoLoop]) => {
            let message = format!("the thread traces are left out: {}", error.message);
            summary.warnings.push(Error { message, ..error }.into());
            Ok(without_traces(summary))
        }
        Err(error) => Err(error),
    }
}

fn without_traces(mut run: RunReport) -> Explanation {
    let explained = run.kernels.iter().find(|kernel| !kernel.counters.is_empty()).or(run.kernels.first());
    let Diagnosis { bound, findings, .. } = match explained {
        Some(kernel) => kernel.diagnosis.clone(),
        None => Diagnosis { bound: Bound::unknown("no launch was recorded"), ..Diagnosis::default() },
    };
    run.explained_kernel = explained.map(|kernel| kernel.name.clone());
    let findings = run.findings.iter().cloned().chain(findings).collect();
    Explanation::Untraced(Box::new(RunOverview { schema_version: SCHEMA_VERSION, bound, findings, run }))
}

/// Adds what the run's counters say to the bound and the findings of one of its traces, if that has a partner.
pub(crate) fn join_counters(
    run: &RunReport,
    traced: &Subject,
    bound: &mut Bound,
    findings: &mut Vec<Finding>,
) {
    let trace = run.traces.iter().find(|it| (it.pid, it.dispatch_id) == (traced.pid, traced.id));
    let name = trace.and_then(|trace| trace.partner.as_ref()).map(|partner| &partner.kernel);
    if let Some(kernel) = run.kernels.iter().find(|kernel| Some(&kernel.name) == name) {
        join::join(kernel, traced, bound, findings);
    }
}

/// The name under which a trace's kernel stands among the run's kernels.
fn kernel_name(run: &RunReport, position: usize) -> Option<&String> {
    let trace = &run.traces[position];
    trace.partner.as_ref().map(|partner| &partner.kernel).or(trace.kernel.as_ref())
}

/// Joins each trace with what else is known of its kernel.
struct TracedKernels<'a> {
    run: &'a RunReport,
    positions: FxHashMap<&'a str, usize>,
    /// By the kernel's position: the wave time of its heaviest trace, and what follows from that one.
    best: FxHashMap<usize, (u64, Diagnosis)>,
}

impl<'a> TracedKernels<'a> {
    fn new(run: &'a RunReport) -> Self {
        let positions =
            run.kernels.iter().zip(0..).map(|(kernel, position)| (kernel.name.as_str(), position));
        Self { run, positions: positions.collect(), best: FxHashMap::default() }
    }

    /// Returns the report with the joint bound and findings, and its kernel's time in the whole run.
    fn add(&mut self, position: usize, mut report: Report) -> (Report, u64) {
        let Some(&index) = kernel_name(self.run, position).and_then(|name| self.positions.get(name.as_str()))
        else {
            return (report, 0);
        };
        let kernel = &self.run.kernels[index];
        // Counters and samples are about whole launches.
        let is_whole = report.selection.is_none();
        if is_whole && self.run.traces[position].partner.is_some() {
            join::join(kernel, &report.dispatch, &mut report.bound, &mut report.findings);
        }
        let weight = wave_time(&report);
        let adds_nothing = weight == 0 && kernel.diagnosis.bound.kind != BoundKind::Unknown;
        if !adds_nothing && self.best.get(&index).is_none_or(|(other, _)| *other < weight) {
            let costliest = report.hotspots.lines.first().map(|line| &line.source);
            let source = report.findings.iter().find_map(|finding| finding.source_line()).or(costliest);
            let diagnosis = Diagnosis {
                bound: report.bound.clone(),
                findings: report.findings.clone(),
                source: source.or(kernel.diagnosis.source.as_ref()).cloned(),
                trace: Some(position),
                samples: is_whole.then(|| samples::check(&report, &kernel.name, &self.run.samples)).flatten(),
            };
            self.best.insert(index, (weight, diagnosis));
        }
        (report, kernel.durations.total_ns.unwrap_or(0))
    }
}
