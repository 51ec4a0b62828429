//! What the services beside thread trace recorded, as a page.

mod counters;
mod diff;
mod samples;
mod times;
mod units;

use att_analysis::RunReport;

pub(crate) use self::diff::write as write_diff;
use crate::page::Page;
use crate::words::counted;

pub(crate) fn write(page: &mut Page, run: &RunReport, top: usize, with_all_counters: bool) {
    let passes = if run.passes > 1 { format!(" in {} passes", run.passes) } else { String::new() };
    let processes =
        if run.processes == 1 { "1 process".into() } else { format!("{} processes", run.processes) };
    page.title(&format!("Run of {processes}{passes}"));
    if let Some(origin) = &run.origin {
        page.sentence(&format!("These records are {origin}."));
    }
    times::kernels(page, run, top);
    times::gpus(page, run);
    times::calls(page, run, top);
    times::memory(page, run);
    counters::metrics(page, run, top);
    counters::counters(page, run, top, with_all_counters);
    counters::device_counters(page, run, top);
    samples::write(page, &run.samples, top);
    let untimed = run.kernels.iter().filter(|kernel| kernel.durations.total_ns.is_none()).count() as u64;
    if untimed > 0 {
        page.gap();
        page.sentence(&format!("{} left no times.", counted(untimed, "kernel")));
    }
}
