//! Rules about the arithmetic itself: the matrix pipe, the vector unit and the scalar unit.

use std::collections::BTreeMap;

use super::candidate::{Candidate, Words, Worth};
use super::causes::{Cause, Expenses, cause_of};
use super::evidence::Evidence;
use super::words::{amount, percent, place, sentences};
use crate::isa::Op;
use crate::{Class, Rule, Site, Unit};

impl Evidence<'_> {
    pub(super) fn matrix_saturated(&self) -> Option<Candidate> {
        let load = self.saturated(Unit::Matrix)?;
        let site = self.commonest(|site| matches!(self.op(site), Op::Matrix(_)))?;
        let words = Words {
            title: "The matrix pipe is saturated.",
            evidence: format!(
                "It is busy for {} of {} (modelled), with {} {} per wave, such as {}.",
                percent(load.share),
                self.time(),
                amount(self.focus.matrix_instructions),
                self.matrix_word(),
                site.mnemonic(),
            ),
            advice:
                "Little is left to gain from the schedule. Only less matrix work helps: a narrower type, or \
                     skipping tiles."
                    .into(),
        };
        let mut finding = self.finding(Rule::MatrixSaturated, &Expenses::default(), site, words);
        (finding.cycles, finding.share) = (load.cycles, load.share);
        let claim = self.busy_claim(load, "Only less matrix work can help.");
        Some(Candidate { finding, claim, worth: Worth::Ceiling(load.share) })
    }

    pub(super) fn vector_work(&self) -> Option<Candidate> {
        let advice = "Do less per element: hoist what does not change, and simplify the index arithmetic and the \
                      conversions that remain.";
        let title = "Vector instructions take the time.";
        self.alu_work(Rule::VectorWork, Cause::VectorWork, Unit::Vector, title, advice)
    }

    pub(super) fn scalar_work(&self) -> Option<Candidate> {
        let advice = "Use fewer, or move long chains of arithmetic to the vector unit if that has room.";
        let title = "Scalar instructions take the time.";
        self.alu_work(Rule::ScalarWork, Cause::ScalarWork, Unit::Scalar, title, advice)
    }

    fn alu_work(
        &self,
        rule: Rule,
        cause: Cause,
        unit: Unit,
        title: &'static str,
        advice: &str,
    ) -> Option<Candidate> {
        // Where the code overflows the cache, gaps are fetches and not the unit's doing.
        let gaps_are_fetches = self.fetch_gaps().is_some();
        let all = self.expenses.of(cause).only(|expense| expense.class != Class::Gap || !gaps_are_fetches);
        let remedy = "Fewer of these instructions can help.";
        let (claim, worth) = match self.saturated(unit) {
            Some(load) => (
                self.busy_claim(load, "Only fewer of its instructions can help."),
                Worth::Ceiling(load.share),
            ),
            // Every kernel has arithmetic, so it takes more than a stall to be worth a finding.
            None if self.thresholds.discount * self.share(&all) < self.thresholds.large => return None,
            None => {
                let subject =
                    if unit == Unit::Vector { "vector instructions" } else { "scalar instructions" };
                (self.claim(unit.bound(), subject, &all, remedy), self.worth_of_less_work(&all))
            }
        };
        let (mnemonic, site) = costliest_mnemonic(&all)?;
        let is_own = |site: &Site| cause_of(site, Class::Work, self.observed.spills_sgprs) == cause;
        let counts = format!(
            "There are {} per {}. The costliest kind is {mnemonic} ({} of them), as at {}.",
            amount(self.count(is_own)),
            self.focus.unit(),
            amount(self.count(|site| site.mnemonic() == mnemonic)),
            place(site),
        );
        let gaps = self.share(&all.in_class(Class::Gap));
        let gaps = (gaps >= self.thresholds.large).then(|| {
            format!(
                "They wait for their turn or their operands in gaps, {} of {}.",
                percent(gaps),
                self.time()
            )
        });
        let words =
            Words { title, evidence: sentences([Some(&counts), gaps.as_deref()]), advice: advice.into() };
        Some(Candidate { finding: self.finding(rule, &all, site, words), claim, worth })
    }
}

/// With its costliest instruction.
fn costliest_mnemonic<'a>(expenses: &Expenses<'a>) -> Option<(&'a str, &'a Site)> {
    let mut sums = BTreeMap::<&str, f64>::new();
    for expense in expenses.iter() {
        *sums.entry(expense.site.mnemonic()).or_default() += expense.cycles;
    }
    let (mnemonic, _) = sums.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some((mnemonic, expenses.only(|expense| expense.site.mnemonic() == mnemonic).costliest()?.site))
}
