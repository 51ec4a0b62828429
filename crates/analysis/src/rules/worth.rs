//! How several rules weigh their findings.

use super::candidate::Worth;
use super::causes::{Cause, Expenses};
use super::evidence::Evidence;
use crate::WhatIf;
use crate::isa::Op;

impl Evidence<'_> {
    /// The worth of a stall that the replay has no edit for. No change gains more than the busiest unit leaves.
    pub fn estimate(&self, expenses: &Expenses<'_>) -> Worth {
        let headroom = 1.0 - self.observed.units.first().map_or(0.0, |busiest| busiest.share);
        Worth::Estimated((self.thresholds.discount * self.share(expenses)).min(headroom))
    }

    /// The gain from letting two waves alternate, if the kernel could and does not. It is one change, so it
    /// belongs to one finding: that of the costliest cause which it can hide.
    pub fn gain_from_alternating(&self, cause: Cause) -> Option<f64> {
        let cycles = |cause| self.expenses.of(cause).cycles();
        let is_costliest = [Cause::GlobalMemory, Cause::Lds, Cause::Barriers]
            .into_iter()
            .all(|other| cycles(other) <= cycles(cause));
        let in_step = self.report.barriers.as_ref().is_some_and(|it| it.at_different_instructions == 0);
        let has_phases = self.by_pipe && self.count(|site| self.op(site) == Op::Barrier) > 0.0;
        let replay = self
            .replay()
            .filter(|replay| is_costliest && in_step && has_phases && replay.has_wave_pairs())?;
        Some(replay.gain(WhatIf::AlternateWaves))
    }

    /// The replay halves all ALU work at once, so its kinds share the gain by their cycles.
    pub fn worth_of_less_work(&self, part: &Expenses<'_>) -> Worth {
        let discount = self.thresholds.discount;
        let Some(replay) = self.replay() else {
            return Worth::Secondary(discount * discount * self.share(part));
        };
        let is_alu =
            |cause| matches!(cause, Cause::VectorWork | Cause::ScalarWork | Cause::Nops | Cause::AgprCopies);
        let alu = self.expenses.only(|expense| is_alu(expense.cause));
        Worth::Secondary(discount * replay.gain(WhatIf::HalveAlu) * part.cycles() / alu.cycles())
    }
}
