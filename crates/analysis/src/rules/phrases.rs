//! The parts of findings and claims that several rules word alike.

use super::candidate::{Claim, Words};
use super::causes::Expenses;
use super::evidence::Evidence;
use super::toolchain::Change;
use super::words::{amount, percent, whole};
use crate::{BoundKind, Class, Finding, Rule, Site, Source, Standing, Unit, UnitLoad};

impl Evidence<'_> {
    pub fn finding(&self, rule: Rule, expenses: &Expenses<'_>, site: &Site, words: Words) -> Finding {
        let mut classes = expenses.classes();
        if !self.by_pipe && expenses.at_barriers() > 0.0 && !classes.contains(&Class::Barrier) {
            classes.push(Class::Barrier);
        }
        Finding {
            rule,
            cycles: expenses.cycles(),
            share: self.share(expenses),
            classes,
            title: words.title.into(),
            evidence: words.evidence,
            advice: words.advice,
            outlook: None,
            site: Some(site.clone()),
            found_in: Source::ThreadTrace,
            idle: None,
        }
    }

    /// A claim that rests on the time which `subject`, a plural, takes.
    pub fn claim(
        &self,
        kind: BoundKind,
        subject: &str,
        expenses: &Expenses<'_>,
        remedy: &'static str,
    ) -> Claim {
        let (share, time) = (self.share(expenses), self.time());
        let (basis, because) = match self.by_pipe {
            true => (
                Standing::Modelled,
                format!("{subject} keep the matrix pipe idle for {} of {time}", percent(share)),
            ),
            false => (Standing::Measured, format!("{subject} take {} of {time}", percent(share))),
        };
        Claim { kind, basis, because, remedy, share: Some(share) }
    }

    /// A claim that rests on a unit's load.
    pub fn busy_claim(&self, load: UnitLoad, remedy: &'static str) -> Claim {
        let subject =
            if load.unit == Unit::Matrix { "it".into() } else { format!("the {}", load.unit.description()) };
        let because = format!("{subject} is busy for {} of {}", percent(load.share), self.time());
        Claim { kind: load.unit.bound(), basis: Standing::Modelled, because, remedy, share: Some(load.share) }
    }

    /// A sentence for a cause that much of the time costs by holding up a barrier.
    pub fn barrier_note(&self, expenses: &Expenses<'_>) -> Option<String> {
        let cycles = expenses.at_barriers();
        let is_notable = cycles >= self.thresholds.notable * self.focus.cycles.mean;
        is_notable.then(|| {
            format!(
                "{} of the cycles pass at barriers, waiting for a wave that this made late.",
                whole(cycles)
            )
        })
    }

    /// How many such instructions queue up, and how they bunch.
    pub fn describe_queue(&self, noun: &str, wanted: impl Fn(&Site) -> bool) -> String {
        let (count, unit) = (amount(self.count(&wanted)), self.focus.unit());
        match self.burst(&wanted) {
            Some(burst) => {
                let which = if burst.to_string() == count { "All".into() } else { format!("{burst} of the") };
                format!(
                    "{which} {count} {noun} per {unit} go out with no {} between them.",
                    self.matrix_word()
                )
            }
            None => format!("The {noun} ({count} per {unit}) queue up before they can issue."),
        }
    }

    /// The advice that goes with [`Self::gain_from_alternating`].
    pub fn alternating_advice(&self) -> String {
        let advice =
            "Let the two waves of each SIMD alternate, one on memory while the other is on the matrix pipe.";
        self.with_setting(advice, Change::AlternateWaves)
    }

    /// The advice, and the setting for it where the kernel's toolchain has one.
    pub fn with_setting(&self, advice: &str, change: Change) -> String {
        match self.observed.toolchain.and_then(|toolchain| toolchain.setting(change)) {
            Some(setting) => format!("{advice} {setting}"),
            None => advice.to_owned(),
        }
    }

    /// What shares are of.
    pub fn time(&self) -> &'static str {
        match self.focus.loop_id {
            Some(_) if self.model.scope.is_partial() => "the chosen iterations",
            None if self.model.scope.is_partial() => "the selection",
            Some(_) => "the loop",
            None => "a wave's life",
        }
    }

    pub fn matrix_word(&self) -> &'static str {
        if self.observed.hardware.chip.rdna { "WMMAs" } else { "MFMAs" }
    }
}
