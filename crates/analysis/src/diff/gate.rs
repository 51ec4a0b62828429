//! `--fail-above`: the gate that CI puts on a comparison. It follows the verdict, and so never contradicts it.

use crate::{Diff, Verdict};

/// What the gate makes of a kernel. Of several kernels, the greatest decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gate {
    /// The mean is within the limit.
    Passed,
    /// The mean is above the limit, but the change is within noise.
    PassedAsNoise,
    /// The sides are not comparable, or noise cannot be judged where it matters.
    Undecided,
    /// A regression.
    Failed,
}

impl Gate {
    /// `limit` is the slowdown, in percent, that is still allowed. One below zero demands a gain.
    pub(super) fn of(diff: &Diff, limit: f64) -> Self {
        Self::of_verdict(diff.verdict, diff.percent, limit)
    }

    /// What it found, where the verdict does not say so.
    pub fn remark(self, limit: f64) -> Option<String> {
        match self {
            Self::Failed if limit < 0.0 => {
                Some(format!("regression: a kernel is not shown to be {}% faster", -limit))
            }
            Self::Failed => Some(format!("regression: a kernel is slower by more than {limit}%")),
            Self::PassedAsNoise => Some(format!(
                "a mean grew by more than {limit}%, but within noise; trace more launches to tell"
            )),
            Self::Passed | Self::Undecided => None,
        }
    }

    pub(crate) fn of_verdict(verdict: Verdict, percent: f64, limit: f64) -> Self {
        let (above, demands_gain) = (percent > limit, limit < 0.0);
        match verdict {
            Verdict::NotComparable => Self::Undecided,
            Verdict::TooFewWorkgroups if above || demands_gain => Self::Undecided,
            Verdict::WithinNoise if demands_gain => Self::Failed,
            Verdict::WithinNoise if above => Self::PassedAsNoise,
            _ if above => Self::Failed,
            _ => Self::Passed,
        }
    }
}
