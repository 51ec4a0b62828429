//! A wait that stalled, with the operation that it waited for.

use att_model::thousands;

use super::causes::Expense;
use super::words::{named, place};
use crate::{Site, WaitSummary};

#[derive(Clone, Copy)]
pub(super) struct Stall<'a> {
    pub wait: &'a WaitSummary,
    pub culprit: &'a Site,
    pub distance: u64,
    pub latency: u64,
}

impl<'a> Stall<'a> {
    pub fn of(expense: &Expense<'a>) -> Option<Self> {
        let wait = expense.wait?;
        Some(Self { wait, culprit: wait.culprit.as_ref()?, distance: wait.distance?, latency: wait.latency? })
    }

    pub fn is_for_store(&self) -> bool {
        ["store", "write", "atomic"].iter().any(|word| self.culprit.mnemonic().contains(word))
    }

    pub fn describe(&self) -> String {
        format!(
            "Worst: `{}` at {} comes {} cycles after {}{}, which takes {}{}.",
            self.wait.wait.text,
            place(&self.wait.wait),
            thousands(self.distance),
            if self.wait.loop_carried { "an earlier iteration's " } else { "" },
            named(self.culprit),
            if self.wait.estimated { "an estimated " } else { "" },
            thousands(self.latency),
        )
    }
}
