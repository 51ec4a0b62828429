//! What every rule looks at, and how it words a finding.

use crate::summary::{Facts, FocusRow};
use crate::{Class, Finding, Focus, Report, Rule, Site};

/// The share of an iteration from which a blocked queue counts as saturated.
pub(super) const SATURATED: f64 = 0.10;
/// The share of an iteration from which most other patterns are worth a finding.
pub(super) const NOTABLE: f64 = 0.05;

/// What the rules look at.
pub(super) struct Evidence<'a> {
    pub facts: &'a Facts<'a>,
    pub report: &'a Report,
    pub focus: &'a Focus,
    pub rows: &'a [FocusRow],
}

/// A finding's title, evidence and advice.
pub(super) type Words = [String; 3];

impl Evidence<'_> {
    pub fn finding(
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
    pub fn at_least(&self, share: f64, cycles: f64) -> Option<f64> {
        (cycles >= share * self.focus.cycles.mean).then_some(cycles)
    }

    pub fn mean(&self, sum: u64) -> f64 {
        sum as f64 / self.focus.iterations as f64
    }

    /// The instruction with the most cycles of a class.
    pub fn worst(&self, class: Class) -> Option<&Site> {
        self.focus.budget().line(class)?.site.as_ref()
    }

    /// Executions per iteration.
    pub fn count(&self, wanted: impl Fn(&Site) -> bool) -> f64 {
        self.mean(self.rows.iter().filter(|row| wanted(&row.site)).map(|row| row.hits).sum())
    }

    /// `MFMAs` or `WMMAs`, if the focus has a pipe budget.
    pub fn matrix_word(&self) -> Option<&'static str> {
        self.focus
            .pipe_budget
            .as_ref()
            .map(|_| if self.facts.model.program.gfxip == 9 { "MFMAs" } else { "WMMAs" })
    }
}

/// An instruction's address, and its source line if it has one.
pub(super) fn place(site: &Site) -> String {
    site.source.as_ref().map_or_else(|| site.pc.to_string(), |source| format!("{} ({source})", site.pc))
}

/// A mean count: whole where it nearly is.
pub(super) fn amount(count: f64) -> String {
    if count >= 10.0 || (count - count.round()).abs() < 0.005 {
        format!("{count:.0}")
    } else {
        format!("{count:.2}")
    }
}
