//! From the figures of a report to what limits the kernel, and what is worth trying.
//!
//! The questions come in an expert's order. Did the trace catch the kernel's work? Does the grid fill the GPU?
//! Is a unit saturated? Is the memory path full? Only then: which wait? Each cause of lost time has one rule,
//! which gives at most one finding, and the first finding names the bound.

mod barriers;
mod candidate;
mod causes;
mod ceiling;
mod code;
mod evidence;
mod global;
mod global_advice;
mod launch;
mod lds;
mod observations;
mod phrases;
mod ranking;
mod scalar_loads;
mod schedule;
mod stall;
mod thresholds;
mod toolchain;
mod units;
pub(crate) mod words;
mod worth;

use self::evidence::Evidence;
pub(crate) use self::observations::Observations;
pub use self::thresholds::Thresholds;
use crate::summary::FocusRow;
use crate::{Bound, Finding, Model, Report};

pub(crate) fn judge(
    report: &Report,
    rows: &[FocusRow],
    model: &Model,
    observations: &Observations,
    thresholds: &Thresholds,
) -> (Bound, Vec<Finding>) {
    let Some(focus) = report.focus.as_ref().filter(|focus| focus.cycles.mean > 0.0) else {
        let reason = match report.coverage.totals_only {
            true => "only each instruction's totals are here",
            false => "no wave with instructions was traced",
        };
        return (Bound::unknown(reason), Vec::new());
    };
    let evidence = Evidence::new(report, focus, rows, model, observations, thresholds);
    if let Some(missed) = evidence.missed_work() {
        // Whatever else those waves did says nothing about the kernel.
        return evidence.conclude(vec![missed]);
    }
    let rules = [
        Evidence::small_grid,
        Evidence::matrix_saturated,
        Evidence::global_memory,
        Evidence::spills,
        Evidence::lds,
        Evidence::shuffles,
        Evidence::scalar_loads,
        Evidence::vector_work,
        Evidence::scalar_work,
        Evidence::barriers,
        Evidence::nops,
        Evidence::agpr_copies,
        Evidence::instruction_cache,
        Evidence::outside_loop,
    ];
    let (bound, findings) = evidence.conclude(rules.iter().filter_map(|rule| rule(&evidence)).collect());
    match evidence.reason_for_distrust() {
        Some(reason) => (Bound { evidence: bound.evidence, ..Bound::unknown(reason) }, findings),
        None => (bound, findings),
    }
}
