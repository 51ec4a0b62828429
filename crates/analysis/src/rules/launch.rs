//! Rules about where the time is: in waves that were not traced, on CUs that got none, or outside the loop.

use att_model::thousands;

use super::candidate::{Candidate, Claim, Words, Worth};
use super::causes::{Cause, Expenses, cause_of};
use super::evidence::Evidence;
use super::toolchain::Change;
use super::words::{named, percent, place, whole};
use crate::{BoundKind, Class, InstructionCost, Rule, Standing};

impl Evidence<'_> {
    /// Why the figures may not be those of one kernel's code.
    pub(super) fn reason_for_distrust(&self) -> Option<&'static str> {
        let unresolved = self.focus.wave_budget.cycles(Class::Unknown) / self.focus.cycles.mean;
        let coverage = &self.report.coverage;
        let without_pc = coverage.unresolved_instructions as f64 / coverage.instructions as f64;
        if without_pc >= self.thresholds.large {
            Some("the trace is out of step with the code")
        } else if unresolved >= self.thresholds.most {
            Some("the waves were switched out, or not followed, for most of their time")
        } else if self.observed.several_kernels && !self.model.scope.is_partial() {
            Some("the trace mixes several kernels")
        } else {
            None
        }
    }

    pub(super) fn missed_work(&self) -> Option<Candidate> {
        let reach = self.observed.reach.as_ref()?;
        let share = reach.run as f64 / reach.instructions as f64;
        let coverage = &self.report.coverage;
        let saw_whole_waves = coverage.complete && coverage.in_step && !self.model.scope.is_partial();
        if !saw_whole_waves || !reach.stored_nothing || share >= self.thresholds.reached {
            return None;
        }
        let (run, all) = (thousands(reach.run), thousands(reach.instructions));
        let matrix = match reach.skipped_matrix {
            0 => String::new(),
            count => format!(", and none of its {} {}", thousands(count), self.matrix_word()),
        };
        let words = Words {
            title: "The trace missed the kernel's work.",
            evidence: format!(
                "The traced waves ran {run} of its {all} instructions{matrix}. They stored nothing, and left at {}.",
                place(&reach.exit)
            ),
            advice:
                "Give every workgroup a share of the work, or trace a larger problem. To see the workgroups \
                     that have work, capture again with another --target-cu or more shader engines."
                    .into(),
        };
        Some(Candidate {
            finding: self.finding(Rule::MissedWork, &Expenses::default(), &reach.exit, words),
            claim: Claim {
                kind: BoundKind::Grid,
                basis: Standing::Measured,
                because: format!(
                    "the traced workgroups had no work, and left after {run} of {all} instructions"
                ),
                remedy: "The trace missed the work, so it says nothing of the code; spread the work over more workgroups.",
                share: None,
            },
            worth: Worth::Launch(1.0),
        })
    }

    pub(super) fn small_grid(&self) -> Option<Candidate> {
        let fill = self.observed.fill?;
        let share = f64::from(fill.used) / f64::from(fill.available);
        if share >= self.thresholds.filled {
            return None;
        }
        let rdna = self.observed.hardware.chip.rdna;
        // One RDNA chip is sold in many sizes, so its usual one is not enough to lead a report.
        let is_doubtful = rdna && fill.is_assumed;
        let units = if rdna { "WGPs" } else { "CUs" };
        let verb = if fill.used == 1 { "gets" } else { "get" };
        let count = format!(
            "{} of the {} {units} in the traced shader engines {verb} a wave",
            fill.used, fill.available
        );
        let advice = match self.focus.pipe_budget {
            Some(_) => {
                "Launch more workgroups: smaller tiles, a further split of the reduction, or a larger batch."
            }
            None => "Launch more workgroups with less work each, or a larger batch.",
        };
        let words = Words {
            title: "The grid leaves much of the GPU empty.",
            evidence: format!(
                "Only {count}{}.",
                if is_doubtful { ", if the GPU has the usual number" } else { "" }
            ),
            advice: self.with_setting(advice, Change::MoreWorkgroups),
        };
        let site =
            self.report.focus_loop().map(|found| &found.header).or(self.rows.first().map(|row| &row.site))?;
        Some(Candidate {
            finding: self.finding(Rule::SmallGrid, &Expenses::default(), site, words),
            claim: Claim {
                kind: BoundKind::Grid,
                basis: Standing::Measured,
                because: format!("only {count}"),
                remedy: "More, smaller workgroups can help.",
                share: None,
            },
            worth: if is_doubtful { Worth::Doubtful } else { Worth::Launch(1.0 - share) },
        })
    }

    /// The other rules see only the loop, so they would miss a prologue that outweighs it.
    pub(super) fn outside_loop(&self) -> Option<Candidate> {
        let found = self.report.focus_loop().filter(|_| self.model.scope.chosen_loop.is_none())?;
        if 1.0 - found.share < self.thresholds.most || self.model.scope.is_partial() {
            return None;
        }
        let is_outside =
            |row: &&InstructionCost| !self.model.forest.contains(found.id, row.site.row as usize);
        let outside = || self.report.listing.iter().flatten().filter(is_outside);
        let kind_of =
            |row: &InstructionCost| kind_outside(cause_of(&row.site, row.class, self.observed.spills_sgprs));
        let cycles_of =
            |kind| outside().filter(|row| kind_of(row) == Some(kind)).map(|row| row.cost.cycles).sum::<u64>();
        let kind = KINDS_OUTSIDE.into_iter().max_by_key(|&kind| cycles_of(kind))?;
        let worst = outside().filter(|row| kind_of(row) == Some(kind)).max_by_key(|row| row.cost.cycles)?;
        let share = cycles_of(kind) as f64 / self.report.wave_time.total as f64;
        let words = Words {
            title: "Most of the time passes outside the loop.",
            evidence: format!(
                "The loop has {} of the waves' time, and {} outside it has {}. Worst: {}, with {} cycles a time.",
                percent(found.share),
                kind.description(),
                percent(share),
                named(&worst.site),
                whole(worst.cost.cycles as f64 / worst.hits.max(1) as f64),
            ),
            advice: "See that part with --whole-wave. More iterations per wave would make it count for less."
                .into(),
        };
        Some(Candidate {
            finding: self.finding(Rule::OutsideLoop, &Expenses::default(), &worst.site, words),
            claim: Claim {
                kind,
                basis: Standing::Measured,
                because: format!("outside the loop, it takes {} of the waves' time", percent(share)),
                remedy: "Shortening the code around the loop can help more than tuning the loop.",
                share: Some(share),
            },
            // Weights are shares of the loop's time.
            worth: Worth::Elsewhere(self.thresholds.discount * share / found.share.max(f64::MIN_POSITIVE)),
        })
    }
}

const KINDS_OUTSIDE: [BoundKind; 6] = [
    BoundKind::Barrier,
    BoundKind::ScalarIssue,
    BoundKind::VectorIssue,
    BoundKind::Lds,
    BoundKind::Spills,
    BoundKind::MemoryLatency,
];

fn kind_outside(cause: Cause) -> Option<BoundKind> {
    Some(match cause {
        Cause::GlobalMemory | Cause::ScalarLoads => BoundKind::MemoryLatency,
        Cause::Spills => BoundKind::Spills,
        Cause::Lds | Cause::Shuffles => BoundKind::Lds,
        Cause::VectorWork | Cause::Nops | Cause::AgprCopies => BoundKind::VectorIssue,
        Cause::ScalarWork => BoundKind::ScalarIssue,
        Cause::Barriers => BoundKind::Barrier,
        Cause::Other => return None,
    })
}
