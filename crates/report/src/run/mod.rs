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
use crate::{Layout, Section};

/// Writes a run's report. Its lists must be whole: [`Layout::top`] cuts them.
pub fn run_report(run: &RunReport, layout: Layout<'_>) -> String {
    let mut page = Page::new(layout.format);
    let passes = if run.passes > 1 { format!(" in {} passes", run.passes) } else { String::new() };
    let processes =
        if run.processes == 1 { "1 process".into() } else { format!("{} processes", run.processes) };
    page.title(&format!("Run of {processes}{passes}"));
    if let Some(origin) = &run.origin {
        page.sentence(&format!("These records are {origin}."));
    }
    times::kernels(&mut page, run, layout.top);
    times::gpus(&mut page, run);
    times::calls(&mut page, run, layout.top);
    times::memory(&mut page, run);
    counters::metrics(&mut page, run, layout.top);
    counters::counters(&mut page, run, layout.top, layout.sections.contains(&Section::Counters));
    counters::device_counters(&mut page, run, layout.top);
    samples::write(&mut page, &run.samples, layout.top);
    let untimed = run.kernels.iter().filter(|kernel| kernel.durations.total_ns.is_none()).count() as u64;
    if untimed > 0 {
        page.gap();
        page.sentence(&format!("{} left no times.", counted(untimed, "kernel")));
    }
    page.finish()
}
