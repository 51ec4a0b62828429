//! What the services beside thread trace recorded, as a page.

mod counters;
mod diff;
mod samples;
mod times;
mod units;
mod verdict;

use att_analysis::{BoundKind, RunReport};

pub(crate) use self::counters::RawCounters;
pub(crate) use self::diff::write as write_diff;
pub(crate) use self::verdict::{evidence, top_kernels};
use crate::page::Page;
use crate::words::counted;

/// The kernels whose bounds stand above the tables.
const TOP_BOUNDS: usize = 5;

/// The whole report of a run, without the waves of any trace.
pub(crate) fn write(page: &mut Page, run: &RunReport, top: usize, with_all_counters: bool) {
    write_title(page, run);
    let is_known = |kernel: &att_analysis::KernelSummary| kernel.diagnosis.bound.kind != BoundKind::Unknown;
    if run.kernels.len() > 1 && run.kernels.iter().take(top.min(TOP_BOUNDS)).any(is_known) {
        top_kernels(page, run, top.min(TOP_BOUNDS));
    } else {
        verdict::idle(page, run);
    }
    if let Some(kernel) = run.explained() {
        verdict::kernel(page, kernel);
        evidence(page, kernel);
    }
    write_tables(page, run, top, if with_all_counters { RawCounters::All } else { RawCounters::Few });
}

pub(crate) fn write_title(page: &mut Page, run: &RunReport) {
    let passes = if run.passes > 1 { format!(" in {} passes", run.passes) } else { String::new() };
    let processes =
        if run.processes == 1 { "1 process".into() } else { format!("{} processes", run.processes) };
    page.title(&format!("Run of {processes}{passes}"));
    if let Some(origin) = &run.origin {
        page.sentence(&format!("These records are {origin}."));
    }
}

pub(crate) fn write_tables(page: &mut Page, run: &RunReport, top: usize, raw_counters: RawCounters) {
    times::kernels(page, run, top);
    times::gpus(page, run);
    times::calls(page, run, top);
    times::memory(page, run);
    counters::metrics(page, run, top);
    counters::counters(page, run, top, raw_counters);
    counters::device_counters(page, run, top);
    samples::write(page, &run.samples, top);
    let untimed = run.kernels.iter().filter(|kernel| kernel.durations.total_ns.is_none()).count() as u64;
    if untimed > 0 {
        page.gap();
        page.sentence(&format!("{} left no times.", counted(untimed, "kernel")));
    }
}
