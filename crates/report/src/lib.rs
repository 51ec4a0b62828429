//! An analysis or a diff as text or Markdown. The JSON is `att_analysis`'s own types.

mod budget;
mod details;
mod diff;
mod headline;
mod page;
mod run;
mod section;
mod summary;
mod typical;
mod words;

use att_analysis::{Diffs, Overview, RunReport};

pub use diff::verdict;
pub use headline::{conclusion, headline};
pub use page::Format;
use page::Page;
pub use section::Section;

/// How to present a result.
#[derive(Debug, Clone, Copy)]
pub struct Layout<'a> {
    /// The markup.
    pub format: Format,
    /// Sections to print in place of the one-screen summary.
    pub sections: &'a [Section],
    /// The most rows of a ranked table.
    pub top: usize,
}

/// Writes the report. Its lists must be whole: [`Layout::top`] cuts them.
pub fn report(overview: &Overview, layout: Layout<'_>) -> String {
    let mut page = Page::new(layout.format);
    let mut bounded = overview.clone();
    bounded.keep_top(layout.top);
    summary::dispatches(&mut page, &bounded);
    headline::write(&mut page, &overview.report);
    if layout.sections.is_empty() && overview.report.coverage.totals_only {
        Section::Hotspots.write(&mut page, &overview.report, &bounded.report);
    } else if layout.sections.is_empty() {
        summary::write(&mut page, &overview.report, true);
    }
    for section in layout.sections {
        section.write(&mut page, &overview.report, &bounded.report);
    }
    page.finish()
}

/// Writes the report of a run's records. Its lists must be whole too.
pub fn run_report(report: &RunReport, layout: Layout<'_>) -> String {
    let mut page = Page::new(layout.format);
    run::write(&mut page, report, layout.top, layout.sections.contains(&Section::Counters));
    page.finish()
}

/// Writes the comparisons, each list cut to `top` rows.
pub fn diff(diffs: &Diffs, format: Format, top: usize) -> String {
    let mut page = Page::new(format);
    diff::write(&mut page, diffs, top);
    diffs.run.iter().for_each(|run| run::write_diff(&mut page, run, top));
    page.finish()
}
