//! A finding before it is ranked.

use crate::{BoundKind, Finding, Standing};

#[derive(Debug)]
pub(super) struct Candidate {
    pub finding: Finding,
    pub claim: Claim,
    pub worth: Worth,
}

/// What the bound says if the finding comes first.
#[derive(Debug)]
pub(super) struct Claim {
    pub kind: BoundKind,
    pub basis: Standing,
    /// The evidence, as a clause.
    pub because: String,
    /// What kind of change can help, as a sentence.
    pub remedy: &'static str,
    /// The share of the time that the clause names.
    pub share: Option<f64>,
}

/// How far up a finding belongs. The figures are shares of the time, and serve only to rank.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Worth {
    /// It is about the launch, which comes before anything in the code.
    Launch(f64),
    /// It is the saturated unit or the full path, or takes work off that.
    Ceiling(f64),
    /// The replay's gain from its advice, and the weight that it has even if that advice does not help.
    Replayed { gain: f64, at_least: f64 },
    /// The replay has no edit for it.
    Estimated(f64),
    /// It lies outside the loop, where no ceiling of the loop masks it.
    Elsewhere(f64),
    /// It is no wait that can be moved, but arithmetic on a unit with room, or a barrier of unknown cause.
    Secondary(f64),
    /// It rests on a guess at the GPU's size.
    Doubtful,
}

impl Worth {
    pub fn weight(self) -> f64 {
        match self {
            Self::Launch(weight)
            | Self::Ceiling(weight)
            | Self::Estimated(weight)
            | Self::Elsewhere(weight)
            | Self::Secondary(weight) => weight,
            Self::Doubtful => 0.0,
            Self::Replayed { gain, at_least } => gain.max(at_least),
        }
    }
}

/// A finding's sentences.
pub(super) struct Words {
    pub title: &'static str,
    pub evidence: String,
    pub advice: String,
}
