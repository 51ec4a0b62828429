//! The rule about waits for scalar loads, which as a rule fetch the kernel's arguments.

use super::candidate::{Candidate, Words};
use super::causes::Cause;
use super::evidence::Evidence;
use super::stall::Stall;
use super::words::{named, sentences};
use crate::isa::Op;
use crate::isa::memory::Order;
use crate::{BoundKind, Rule, Site};

/// More waits than these are not listed.
const MOST_LISTED: usize = 4;

impl Evidence<'_> {
    pub(super) fn scalar_loads(&self) -> Option<Candidate> {
        let all = self.expenses.of(Cause::ScalarLoads);
        if self.share(&all) < self.thresholds.notable {
            return None;
        }
        let worst = all.costliest()?;
        let stall = Stall::of(&worst);
        // Each of these is a round trip of its own.
        let rounds = all.only(|expense| expense.cycles >= self.thresholds.large * worst.cycles);
        let mut places: Vec<_> = rounds.iter().map(|expense| expense.site.pc.to_string()).collect();
        places.dedup();
        let in_turn = (places.len() > 1).then(|| {
            let more = if places.len() > MOST_LISTED { " and more" } else { "" };
            format!(
                "They are waited for in turn, at {}{more}.",
                places[..places.len().min(MOST_LISTED)].join(", ")
            )
        });
        let is_load = |site: &Site| matches!(self.op(site), Op::Memory(_));
        let later_loads = || rounds.iter().skip(1).filter_map(Stall::of).map(|stall| stall.culprit);
        let movable =
            later_loads().find(|load| self.is_scalar_load(load) && self.producer(load, is_load).is_none());
        let advice = match movable {
            _ if self.focus.loop_id.is_some() => "Load them before the loop, or one iteration ahead.".into(),
            Some(load) => format!(
                "Issue them together, before the first wait: {} needs no earlier load. Fewer arguments, or more \
                 work per wave, make them count for less.",
                named(load)
            ),
            None => {
                "Each wave pays for this round trip, so more work per wave makes it count for less.".into()
            }
        };
        let words = Words {
            title: "Waves wait for scalar loads.",
            evidence: sentences([in_turn.as_deref(), stall.map(|stall| stall.describe()).as_deref()]),
            advice,
        };
        let remedy = "Fewer rounds of them, or more work per wave, can help.";
        Some(Candidate {
            finding: self.finding(Rule::ScalarLoads, &all, worst.site, words),
            claim: self.claim(BoundKind::MemoryLatency, "waits for scalar loads", &all, remedy),
            worth: self.estimate(&all),
        })
    }

    fn is_scalar_load(&self, site: &Site) -> bool {
        matches!(self.op(site), Op::Memory(access) if access.order == Order::Scalar)
            && site.text.contains("load")
    }
}
