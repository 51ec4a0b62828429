//! The parts of a report that `--show` can name.

use att_analysis::Report;

use crate::page::Page;
use crate::{details, summary, typical};

/// A part of the report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    /// The one screen that is printed by default.
    Summary,
    /// Every loop.
    Loops,
    /// The pipe budget and the wave budget, whole.
    Budgets,
    /// Each wait with its culprit.
    Waits,
    /// The typical iteration, instruction by instruction.
    Iteration,
    /// The costliest instructions, source lines and classes.
    Hotspots,
    /// Every instruction that ran, beside its source.
    Listing,
    /// The in-trace counters.
    Counters,
    /// The values of `s_ttracedata`.
    Markers,
}

impl Section {
    /// Every section with its name, in the order of a whole report.
    pub const ALL: [(&str, Self); 9] = [
        ("summary", Self::Summary),
        ("loops", Self::Loops),
        ("budgets", Self::Budgets),
        ("waits", Self::Waits),
        ("iteration", Self::Iteration),
        ("hotspots", Self::Hotspots),
        ("listing", Self::Listing),
        ("counters", Self::Counters),
        ("markers", Self::Markers),
    ];

    pub fn write(self, page: &mut Page, report: &Report, bounded: &Report) {
        match self {
            Self::Summary => summary::write(page, report, false),
            Self::Loops => details::loops(page, bounded),
            Self::Budgets => details::budgets(page, report),
            Self::Waits => details::waits(page, bounded),
            Self::Iteration => typical::instructions(page, report),
            Self::Hotspots => details::hotspots(page, bounded),
            Self::Listing => details::listing(page, report),
            Self::Counters => details::counters(page, report),
            Self::Markers => details::markers(page, bounded),
        }
    }
}
