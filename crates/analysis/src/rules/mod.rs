//! Patterns that cost cycles, each priced from the focus's main budget. The thresholds are judgement.

mod code;
mod queues;
mod waits;

use crate::summary::{Facts, FocusRow};
use crate::{Class, Finding, Focus, Report, Rule, Site};

/// The share of an iteration from which a blocked queue counts as saturated.
const SATURATED: f64 = 0.10;
/// The share of an iteration from which most other patterns are worth a finding.
const NOTABLE: f64 = 0.05;

/// What the rules look at.
struct Evidence<'a> {
    facts: &'a Facts<'a>,
    report: &'a Report,
    focus: &'a Focus,
    rows: &'a [FocusRow],
}

/// A finding's title, evidence and advice.
type Words = [String; 3];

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

impl Evidence<'_> {
    fn finding(
        &self,
        rule: Rule,
        cycles: f64,
        mut classes: Vec<Class>,
        site: &Site,
        words: Words,
    ) -> Finding {
        let [title, evidence, advice] = words;
        classes.sort_unstable();
        classes.dedup();
        Finding {
            rule,
            cycles,
            share: cycles / self.focus.cycles.mean,
            classes,
            title,
            evidence,
            advice,
            site: site.clone(),
        }
    }

    /// The cycles, if they are at least that share of an iteration.
    fn at_least(&self, share: f64, cycles: f64) -> Option<f64> {
        (cycles >= share * self.focus.cycles.mean).then_some(cycles)
    }

    fn mean(&self, sum: u64) -> f64 {
        sum as f64 / self.focus.iterations as f64
    }

    /// The instruction with the most cycles of a class.
    fn worst(&self, class: Class) -> Option<&Site> {
        self.focus.budget().line(class)?.site.as_ref()
    }

    /// Executions per iteration.
    fn count(&self, wanted: impl Fn(&Site) -> bool) -> f64 {
        self.mean(self.rows.iter().filter(|row| wanted(&row.site)).map(|row| row.hits).sum())
    }

    /// `MFMAs` or `WMMAs`, if the focus has a pipe budget.
    fn matrix_word(&self) -> Option<&'static str> {
        self.focus
            .pipe_budget
            .as_ref()
            .map(|_| if self.facts.model.program.gfxip == 9 { "MFMAs" } else { "WMMAs" })
    }
}

/// An instruction's address, and its source line if it has one.
fn place(site: &Site) -> String {
    site.source.as_ref().map_or_else(|| site.pc.to_string(), |source| format!("{} ({source})", site.pc))
}

/// A mean count: whole where it nearly is.
fn amount(count: f64) -> String {
    if count >= 10.0 || (count - count.round()).abs() < 0.005 {
        format!("{count:.0}")
    } else {
        format!("{count:.2}")
    }
}
