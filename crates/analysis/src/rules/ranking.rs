//! Puts the findings in the order that is worth trying, and states the bound.

use super::candidate::{Candidate, Claim, Worth};
use super::ceiling::Ceiling;
use super::evidence::Evidence;
use super::words::percent;
use crate::{Bound, BoundEvidence, BoundKind, Finding, Outlook, Source, Standing};

impl Evidence<'_> {
    pub(super) fn conclude(&self, mut candidates: Vec<Candidate>) -> (Bound, Vec<Finding>) {
        candidates.sort_by(|a, b| {
            let by_weight = b.worth.weight().total_cmp(&a.worth.weight());
            self.tier(a).cmp(&self.tier(b)).then(by_weight)
        });
        let bound = self.bound(&candidates);
        (bound, candidates.into_iter().map(|candidate| self.with_outlook(candidate)).collect())
    }

    /// The launch; then a ceiling, or else the waits that matter; then the rest; then what a ceiling masks.
    fn tier(&self, candidate: &Candidate) -> u8 {
        match candidate.worth {
            Worth::Launch(_) => 0,
            worth if self.is_masked(worth) => 3,
            Worth::Secondary(_) if candidate.finding.share < self.thresholds.most => 2,
            Worth::Ceiling(_) => 1,
            worth if worth.weight() >= self.thresholds.notable => 1,
            _ => 2,
        }
    }

    fn is_masked(&self, worth: Worth) -> bool {
        self.ceiling.is_some()
            && matches!(worth, Worth::Replayed { .. } | Worth::Estimated(_) | Worth::Secondary(_))
    }

    fn stands_out(&self, candidate: &Candidate) -> bool {
        matches!(candidate.worth, Worth::Launch(_) | Worth::Ceiling(_))
            || candidate.worth.weight() >= self.thresholds.large
            || candidate.finding.share >= self.thresholds.most
    }

    fn with_outlook(&self, Candidate { mut finding, worth, .. }: Candidate) -> Finding {
        if let Some(ceiling) = self.ceiling.filter(|_| self.is_masked(worth)) {
            finding.outlook = Some(Outlook::Masked);
            finding.advice = match ceiling {
                Ceiling::Unit(load) => {
                    format!("Little can be gained here while the {} is saturated.", load.unit.description())
                }
                Ceiling::MemoryPath => "Little can be gained here while the memory path is full.".into(),
            };
        } else if let Worth::Replayed { gain, .. } = worth {
            if gain >= self.thresholds.large {
                finding.outlook = Some(Outlook::WorthTrying);
                finding.advice += " Worth trying by the replay, if it is legal and registers and LDS allow.";
            } else if worth.weight() < self.thresholds.notable {
                finding.outlook = Some(Outlook::LittleGain);
                finding.advice += " The replay gains little from this alone.";
            }
        }
        finding
    }

    fn bound(&self, ranked: &[Candidate]) -> Bound {
        let first = ranked.first();
        let stands_out = first.is_some_and(|first| self.stands_out(first));
        let busiest = self.observed.units.first().filter(|load| load.share >= self.thresholds.most);
        match (first, busiest) {
            (_, Some(&load)) if !stands_out => {
                let claim = self.busy_claim(load, "");
                let runner_up = self.observed.units.get(1).filter(|next| next.share >= self.thresholds.most);
                let mut others =
                    runner_up.map(|next| next.unit.bound()).into_iter().chain(first.map(|it| it.claim.kind));
                self.state(&claim, others.find(|&kind| kind != claim.kind), &self.nothing_stands_out())
            }
            (Some(first), _) if stands_out => {
                self.state(&first.claim, self.runner_up(ranked), first.claim.remedy)
            }
            (Some(first), _) => self.state(&first.claim, self.runner_up(ranked), &self.nothing_stands_out()),
            (None, _) => {
                let bound = Bound::unknown("no unit is busy for most of the time, and no stall stands out");
                Bound { evidence: self.figures(None), ..bound }
            }
        }
    }

    fn state(&self, claim: &Claim, runner_up: Option<BoundKind>, remedy: &str) -> Bound {
        let modelled = if claim.basis == Standing::Modelled { " (modelled)" } else { "" };
        let close = runner_up.map(|kind| format!("; next comes {}", kind.description())).unwrap_or_default();
        Bound {
            kind: claim.kind,
            summary: format!(
                "Bound by {}: {}{modelled}{close}. {remedy}",
                claim.kind.description(),
                claim.because
            ),
            basis: Some(claim.basis),
            runner_up,
            evidence: self.figures(claim.share),
            sources: vec![Source::ThreadTrace],
            disagreement: None,
        }
    }

    /// Real kernels have gained from changes that the replay missed, so this never says that nothing helps.
    fn nothing_stands_out(&self) -> String {
        let Some((replay, busiest)) = self.replay().zip(self.observed.units.first()) else {
            return "No single change stands out.".into();
        };
        let figures = replay.figures();
        format!(
            "No single change stands out: the busiest unit needs {} of the time, and a replay with instant memory {}.",
            percent(busiest.share),
            percent(figures.core_cycles / figures.measured_cycles),
        )
    }

    /// The next limit if it weighs nearly as much, or else one that the first may hide.
    fn runner_up(&self, ranked: &[Candidate]) -> Option<BoundKind> {
        let first = ranked.first()?;
        let is_close = |next: &&Candidate| next.worth.weight() >= self.thresholds.most * first.worth.weight();
        let mut others =
            ranked.iter().filter(|it| it.claim.kind != first.claim.kind && !self.is_masked(it.worth));
        if let Some(next) = others.find(|next| is_close(next) || next.worth == Worth::Doubtful) {
            return Some(next.claim.kind);
        }
        if first.claim.kind != BoundKind::MemoryLatency {
            return None;
        }
        if self.has_low_occupancy() {
            return Some(BoundKind::Occupancy);
        }
        // Unless a schedule helps, a path that is nearly full may be full in truth.
        let helps = matches!(first.worth, Worth::Replayed { gain, .. } if gain >= self.thresholds.large);
        let in_flight = self.replay().filter(|_| !helps)?.figures().bytes_in_flight;
        (in_flight >= self.thresholds.most * self.thresholds.full_path_bytes)
            .then_some(BoundKind::MemoryBandwidth)
    }

    fn figures(&self, share: Option<f64>) -> BoundEvidence {
        let (reach, fill) = (self.observed.reach.as_ref(), self.observed.fill);
        let is_counted = matches!(self.ceiling, Some(Ceiling::Unit(_)));
        BoundEvidence {
            share,
            instructions_run: reach.map(|reach| reach.run),
            instructions: reach.map(|reach| reach.instructions),
            compute_units_used: fill.map(|fill| fill.used),
            compute_units: fill.map(|fill| fill.available),
            units: self.observed.units.clone(),
            replay: self.observed.replay.as_ref().filter(|_| !is_counted).map(|replay| replay.figures()),
        }
    }
}
