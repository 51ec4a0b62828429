//! Rules about what the compiler made of the code: spills, copies, hazards and its size.

use super::candidate::{Candidate, Words, Worth};
use super::causes::{Cause, is_lane_move};
use super::ceiling::Ceiling;
use super::evidence::Evidence;
use super::stall::Stall;
use super::toolchain::Change;
use super::words::{amount, named, place, sentences, whole};
use crate::isa::memory::is_scratch;
use crate::isa::{Op, matrix};
use crate::{BoundKind, Class, Rule, Site, Unit, WhatIf};

impl Evidence<'_> {
    /// Any spill is a finding, since it is never wanted.
    pub(super) fn spills(&self) -> Option<Candidate> {
        let all = self.expenses.of(Cause::Spills);
        let is_spill =
            |site: &Site| is_scratch(site.mnemonic()) || (self.observed.spills_sgprs && is_lane_move(site));
        let commonest = self.commonest(is_spill)?;
        let worst = all.costliest();
        let stall = worst.as_ref().and_then(Stall::of);
        let site = stall.map(|stall| stall.culprit).or(worst.map(|it| it.site)).unwrap_or(commonest);
        let waits = all.only(|expense| expense.wait.is_some()).cycles();
        let count = format!("Such instructions per {}: {}.", self.focus.unit(), amount(self.count(is_spill)));
        let waits = (waits >= 0.5).then(|| format!("The waits for them take {} cycles.", whole(waits)));
        let worst = stall.map_or_else(|| format!("Worst: {}.", named(site)), |stall| stall.describe());
        let advice =
            "Lower the register pressure: a smaller tile, less unrolling, or no arrays indexed at run time.";
        let words = Words {
            title: "Registers spill, or private arrays live in scratch memory.",
            evidence: sentences([Some(&count), waits.as_deref(), Some(&worst)]),
            advice: self.with_setting(advice, Change::FewerRegisters),
        };
        let to_memory = is_scratch(site.mnemonic());
        let uses_ceiling = match self.ceiling {
            Some(Ceiling::MemoryPath) => to_memory,
            Some(Ceiling::Unit(load)) => load.unit == if to_memory { Unit::Address } else { Unit::Vector },
            None => false,
        };
        let worth = match self.replay().filter(|_| to_memory) {
            _ if uses_ceiling => Worth::Ceiling(self.share(&all)),
            // Unlike other stalls, these cycles all go when their cause does.
            Some(replay) => {
                Worth::Replayed { gain: replay.gain(WhatIf::NoSpills), at_least: self.share(&all) }
            }
            None => Worth::Estimated(self.share(&all)),
        };
        Some(Candidate {
            finding: self.finding(Rule::Spills, &all, site, words),
            claim: self.claim(
                BoundKind::Spills,
                "spills and their waits",
                &all,
                "Needing fewer registers can help.",
            ),
            worth,
        })
    }

    pub(super) fn agpr_copies(&self) -> Option<Candidate> {
        // Outside a loop these only set up and read out the accumulators.
        self.focus.loop_id?;
        let all = self.expenses.of(Cause::AgprCopies);
        let is_copy = |site: &Site| site.text.starts_with("v_accvgpr_");
        let commonest = self.commonest(is_copy)?;
        let site = all.costliest().map_or(commonest, |worst| worst.site);
        let words = Words {
            title: "The loop copies values to or from AGPRs.",
            evidence: format!(
                "Copies per iteration: {}. Worst: {}.",
                amount(self.count(is_copy)),
                named(site)
            ),
            advice:
                "Keep the accumulators in one register file for the whole loop, or lower the VGPR pressure."
                    .into(),
        };
        let is_ceiling = self.saturated(Unit::Vector).is_some();
        Some(Candidate {
            finding: self.finding(Rule::AgprCopies, &all, site, words),
            claim: self.claim(
                BoundKind::VectorIssue,
                "copies to and from AGPRs",
                &all,
                "Removing them can help.",
            ),
            worth: if is_ceiling { Worth::Ceiling(self.share(&all)) } else { self.estimate(&all) },
        })
    }

    pub(super) fn nops(&self) -> Option<Candidate> {
        let all = self.expenses.of(Cause::Nops);
        let site = all.costliest().filter(|_| self.share(&all) >= self.thresholds.notable)?.site;
        let holds_vector_unit =
            |site: &Site| matches!(self.op(site), Op::Matrix(_)) && !matrix::overlaps_valu(site.mnemonic());
        let filler = if self.count(holds_vector_unit) > 0.0 { "scalar or memory" } else { "independent" };
        let words = Words {
            title: "Cycles go to s_nop.",
            evidence: format!(
                "There are {} per {}; the costliest is `{}` at {}.",
                amount(self.count(|site| site.mnemonic() == "s_nop")),
                self.focus.unit(),
                site.text,
                place(site)
            ),
            advice: format!(
                "They cover hazards, so do not delete them: schedule {filler} instructions in their place."
            ),
        };
        let remedy = "Interleaving independent instructions can help.";
        Some(Candidate {
            finding: self.finding(Rule::Nops, &all, site, words),
            claim: self.claim(BoundKind::VectorIssue, "s_nop instructions", &all, remedy),
            worth: self.worth_of_less_work(&all),
        })
    }

    pub(super) fn instruction_cache(&self) -> Option<Candidate> {
        let gaps = self.fetch_gaps()?;
        let all = self.expenses.in_class(Class::Gap);
        let when =
            if self.focus.loop_id.is_some() { "After the first iteration, gaps still" } else { "Gaps" };
        let words = Words {
            title: "The code overflows the instruction cache.",
            evidence: format!(
                "It runs {} KiB and the cache holds {} KiB. {when} take {} cycles.",
                self.focus.code_bytes.div_ceil(1024),
                self.observed.hardware.chip.instruction_cache_bytes / 1024,
                whole(gaps),
            ),
            advice: self
                .with_setting("Unroll less, or split the code into several loops.", Change::UnrollLess),
        };
        Some(Candidate {
            finding: self.finding(Rule::InstructionCache, &all, all.costliest()?.site, words),
            claim: self.claim(
                BoundKind::InstructionFetch,
                "gaps between instructions",
                &all,
                "Less code can help.",
            ),
            worth: self.estimate(&all),
        })
    }
}
