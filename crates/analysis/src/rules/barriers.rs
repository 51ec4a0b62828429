//! The rule about barriers. Where a stall made a wave late, the cycles have gone to that stall's cause already.

use super::candidate::{Candidate, Words, Worth};
use super::causes::Cause;
use super::evidence::Evidence;
use super::words::{amount, percent, place, sentences, whole};
use crate::isa::Op;
use crate::{Barriers, BoundKind, Class, Rule};

/// With fewer meetings per workgroup, some wave comes last at most of them by chance.
const LEAST_MEETINGS: u64 = 4;

impl<'a> Evidence<'a> {
    pub(super) fn barriers(&self) -> Option<Candidate> {
        let all = self.expenses.of(Cause::Barriers);
        let uneven = all.only(|expense| expense.class != Class::Barrier);
        let is_uneven = uneven.cycles() >= self.thresholds.most * all.cycles();
        let straggler = self.straggler().filter(|_| is_uneven);
        let least = if straggler.is_some() { self.thresholds.notable } else { self.thresholds.large };
        if self.share(&all) < least {
            return None;
        }
        let barrier = &self.rows.iter().rev().max_by_key(|row| row.wave[Class::Barrier])?.site;
        let count = format!(
            "There are {} per {}, and waves wait longest at {}.",
            amount(self.count(|site| self.op(site) == Op::Barrier)),
            self.focus.unit(),
            place(barrier),
        );
        let cause = match straggler {
            Some(barriers) => Some(format!(
                "One wave (such as {}) is last at {} of its workgroup's barriers.",
                barriers.straggler,
                percent(barriers.straggler_share)
            )),
            None if self.report.barriers.is_none() => {
                Some("Not every wave of a workgroup is traced, so what makes one late is unknown.".into())
            }
            None => None,
        };
        let work = is_uneven.then(|| {
            format!(
                "For {} of the cycles, the last wave issues instructions that the others do not.",
                whole(uneven.cycles())
            )
        });
        let alternating =
            self.gain_from_alternating(Cause::Barriers).filter(|&gain| gain >= self.thresholds.large);
        let (rule, title, advice) = match straggler {
            Some(_) => (
                Rule::BarrierStraggler,
                "One wave keeps its workgroup waiting.",
                "Look at that wave with --wave, and share its extra work among the others.",
            ),
            None if is_uneven => (
                Rule::Barriers,
                "The waves have uneven work between barriers.",
                "Even out the work between two barriers.",
            ),
            None => (
                Rule::Barriers,
                "Waves wait at barriers.",
                "Meet less often: do more work between two barriers, or use smaller workgroups.",
            ),
        };
        let words = Words {
            title,
            evidence: sentences([Some(&count), cause.as_deref(), work.as_deref()]),
            advice: if alternating.is_some() { self.alternating_advice() } else { advice.into() },
        };
        let estimate = match self.report.barriers {
            Some(_) => self.estimate(&all),
            // The late waves' own stalls and work are findings too, and say more.
            None => Worth::Secondary(self.thresholds.discount * self.estimate(&all).weight()),
        };
        Some(Candidate {
            finding: self.finding(rule, &all, barrier, words),
            claim: self.claim(
                BoundKind::Barrier,
                "waits at barriers",
                &all,
                "Fewer barriers, or more even work, can help.",
            ),
            worth: alternating.map_or(estimate, |gain| Worth::Replayed { gain, at_least: estimate.weight() }),
        })
    }

    /// The figures of the barriers, if one wave is last at most of them.
    fn straggler(&self) -> Option<&'a Barriers> {
        let workgroups = self.report.coverage.workgroups.unwrap_or(1);
        self.report.barriers.as_ref().filter(|barriers| {
            barriers.straggler_share >= self.thresholds.straggling
                && barriers.meetings >= LEAST_MEETINGS * workgroups
        })
    }
}
