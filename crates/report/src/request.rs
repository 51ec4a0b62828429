//! What `report` was asked to show, and so what it prints.

use att_analysis::{Explanation, Overview, RunReport};
use att_model::{Code, Result};

use crate::page::{Format, Page};
use crate::run::RawCounters;
use crate::{Section, headline, run, summary};

const EVERY_SECTION: &str = "all";
const RUN_SECTION: &str = "run";
const TOP: usize = 20;
/// The rows of each of the run's lists beside a thread trace's report.
const TOP_BESIDE_A_TRACE: usize = 5;

/// How to present a report.
#[derive(Debug, Clone)]
pub struct Request {
    format: Format,
    /// Sections to print in place of the one-screen summary.
    sections: Vec<Section>,
    names_run: bool,
    names_all: bool,
    top: Option<usize>,
}

impl Request {
    /// The words that `show` may hold.
    pub fn section_names() -> impl Iterator<Item = &'static str> {
        Section::ALL.into_iter().map(|(name, _)| name).chain([RUN_SECTION, EVERY_SECTION])
    }

    /// `top` is the most rows of a ranked list.
    pub fn new(format: Format, show: &[String], top: Option<usize>) -> Self {
        let names = |name: &str| show.iter().any(|word| word.eq_ignore_ascii_case(name));
        let wanted = Section::ALL.into_iter().filter(|(name, _)| names(name) || names(EVERY_SECTION));
        let sections = wanted.map(|(_, section)| section).collect();
        Self { format, sections, names_run: names(RUN_SECTION), names_all: names(EVERY_SECTION), top }
    }

    /// Whether it names the other services' records.
    pub fn asks_for_run(&self) -> bool {
        self.names_run || self.names_all
    }

    /// Whether it names them and nothing of a thread trace.
    pub fn asks_for_run_alone(&self) -> bool {
        self.names_run && self.sections.iter().all(|&section| section == Section::Counters)
    }

    /// Refuses a section that needs waves, for a run that has none.
    pub fn require_no_waves(&self) -> Result<()> {
        let needs_waves = |section: &Section| !matches!(section, Section::Summary | Section::Counters);
        let refused = Section::ALL.into_iter().find(|(_, it)| needs_waves(it) && self.sections.contains(it));
        let Some((name, _)) = refused.filter(|_| !self.names_all) else { return Ok(()) };
        let error = Code::NoTrace.error(format!("--show {name} needs a thread trace, and this run has none"));
        Err(error.hint("leave it out, or capture with --att"))
    }

    /// Cuts the lists for JSON. Those of the run stay whole unless `top` was given.
    pub fn cut(&self, explanation: &mut Explanation) {
        explanation.run_mut().zip(self.top).into_iter().for_each(|(run, top)| run.keep_top(top));
        let Explanation::Traced(overview) = explanation else { return };
        overview.keep_top(self.top.unwrap_or(TOP));
        overview.report.listing.take_if(|_| !self.shows(Section::Listing));
        if let Some(typical) = overview.report.focus.as_mut().and_then(|focus| focus.typical.as_mut()) {
            typical.steps.take_if(|_| !self.shows(Section::Iteration));
        }
    }

    /// Writes the report. Its lists must be whole.
    pub fn text(&self, explanation: &Explanation) -> String {
        let mut page = Page::new(self.format);
        match (explanation, explanation.run()) {
            (Explanation::Traced(overview), _) if !self.asks_for_run_alone() => {
                self.write_traced(&mut page, overview)
            }
            (_, Some(run)) => {
                run::write(&mut page, run, self.top.unwrap_or(TOP), self.shows(Section::Counters))
            }
            (_, None) => {}
        }
        page.finish()
    }

    fn shows(&self, section: Section) -> bool {
        self.sections.contains(&section)
    }

    /// From the whole run down to one trace, and then the rest of the run.
    fn write_traced(&self, page: &mut Page, overview: &Overview) {
        let (run, top) = (overview.run.as_ref(), self.top.unwrap_or(TOP_BESIDE_A_TRACE));
        let verdict = run.filter(|_| self.sections.is_empty() || self.shows(Section::Summary));
        if let Some(run) = verdict.filter(|run| run.passes > 1 || run.undisturbed) {
            run::top_kernels(page, run, top);
            if let Some(part) = &overview.report.selection {
                page.sentence(&format!(
                    "The traced kernels' bounds and findings cover only {}.",
                    part.description
                ));
            }
        }
        let mut bounded = overview.clone();
        bounded.keep_top(self.top.unwrap_or(TOP));
        summary::dispatches(page, &bounded);
        headline::write(page, &overview.report);
        if self.sections.is_empty() && overview.report.coverage.totals_only {
            Section::Hotspots.write(page, &overview.report, &bounded.report);
        } else if self.sections.is_empty() {
            summary::write(page, &overview.report, true);
        }
        for section in &self.sections {
            section.write(page, &overview.report, &bounded.report);
        }
        if let Some(kernel) = verdict.and_then(RunReport::explained) {
            run::evidence(page, kernel);
        }
        if let Some(run) = run.filter(|_| self.sections.is_empty() || self.asks_for_run()) {
            run::write_title(page, run);
            // A profile's counters were chosen for its metrics, and not by its reader.
            let unasked = if run.undisturbed { RawCounters::None } else { RawCounters::Few };
            run::write_tables(
                page,
                run,
                top,
                if self.shows(Section::Counters) { RawCounters::All } else { unasked },
            );
        }
    }
}
