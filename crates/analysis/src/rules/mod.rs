//! Patterns that cost cycles, each priced from the focus's main budget. The thresholds are judgement.

mod code;
mod evidence;
mod queues;
mod waits;

use self::evidence::Evidence;
use crate::summary::{Facts, FocusRow};
use crate::{Finding, Report};

pub(crate) fn findings(facts: &Facts<'_>, report: &Report, rows: &[FocusRow]) -> Vec<Finding> {
    let Some(focus) = report.focus.as_ref().filter(|focus| focus.cycles.mean > 0.0) else {
        return Vec::new();
    };
    let evidence = Evidence { facts, report, focus, rows };
    let rules = [
        Evidence::memory_saturated,
        Evidence::load_used_at_once,
        Evidence::slow_load,
        Evidence::lds_saturated,
        Evidence::barrier_straggler,
        Evidence::nops,
        Evidence::spills,
        Evidence::agpr_copies,
        Evidence::instruction_cache,
    ];
    let mut findings: Vec<_> = rules.iter().filter_map(|rule| rule(&evidence)).collect();
    findings.sort_by(|a, b| b.cycles.total_cmp(&a.cycles));
    findings
}
