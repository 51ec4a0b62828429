//! Rules about the code itself, and about barriers.

use super::evidence::{Evidence, NOTABLE, SATURATED, Words, amount, place};
use crate::isa::{Op, matrix};
use crate::summary::FocusRow;
use crate::{Class, Finding, Rule, Site};
use att_model::Chip;

/// The share of barriers at which one wave must come last.
const STRAGGLING: f64 = 0.75;
/// With fewer meetings per workgroup, some wave comes last at most of them by chance.
const LEAST_MEETINGS: u64 = 4;

impl Evidence<'_> {
    pub(super) fn barrier_straggler(&self) -> Option<Finding> {
        let barriers = self.report.barriers.as_ref().filter(|barriers| {
            barriers.straggler_share >= STRAGGLING
                && barriers.meetings >= LEAST_MEETINGS * self.facts.tally.workgroups.with_barriers
        })?;
        let lines = self.focus.budget().classes.iter();
        let parts: Vec<_> = match self.focus.pipe_budget {
            Some(_) => lines
                .filter_map(|line| Some((line.class, line.via_barrier.filter(|&via| via > 0.0)?)))
                .collect(),
            None => vec![(Class::Barrier, self.focus.wave_budget.cycles(Class::Barrier))],
        };
        let cycles = self.at_least(NOTABLE, parts.iter().map(|(_, cycles)| cycles).sum())?;
        let site = &self.rows.iter().rev().max_by_key(|row| row.wave[Class::Barrier])?.site;
        let late =
            parts.iter().filter(|(class, _)| *class != Class::Barrier).max_by(|a, b| a.1.total_cmp(&b.1));
        let evidence = format!(
            "One wave (such as {}) is last at {:.0}% of its workgroup's barriers. The others wait longest at {}.{}",
            barriers.straggler,
            100.0 * barriers.straggler_share,
            place(site),
            late.map(|(class, _)| format!(" Its largest delay: {}.", class.description()))
                .unwrap_or_default(),
        );
        let advice = "Look at that wave with --wave, and even out the work that it does or waits for.";
        let words = ["One wave keeps its workgroup waiting.".into(), evidence, advice.into()];
        Some(self.finding(
            Rule::BarrierStraggler,
            cycles,
            parts.iter().map(|(class, _)| *class).collect(),
            site,
            words,
        ))
    }

    pub(super) fn nops(&self) -> Option<Finding> {
        let nops = || self.rows.iter().filter(|row| row.site.mnemonic() == "s_nop");
        let cycles = self.at_least(NOTABLE, self.mean(nops().map(|row| row.cycles()[Class::Nop]).sum()))?;
        let site = &nops().rev().max_by_key(|row| row.cycles()[Class::Nop])?.site;
        let count = amount(self.count(|site| site.mnemonic() == "s_nop"));
        let evidence = format!(
            "There are {count} per {}; the costliest is `{}` at {}.",
            self.focus.unit(),
            site.text,
            place(site)
        );
        let blocking = self.rows.iter().any(|row| {
            matches!(self.facts.op(&row.site), Op::Matrix(_)) && !matrix::overlaps_valu(row.site.mnemonic())
        });
        let filler = if blocking { "scalar or memory instructions" } else { "independent instructions" };
        let advice = format!("They cover hazards, so do not delete them: schedule {filler} in their place.");
        Some(self.finding(
            Rule::Nops,
            cycles,
            vec![Class::Nop],
            site,
            ["Cycles go to s_nop.".into(), evidence, advice],
        ))
    }

    pub(super) fn spills(&self) -> Option<Finding> {
        let spills_sgprs = self.facts.trace.info.resources.sgpr_spills.is_some_and(|count| count > 0);
        let wanted = |site: &Site| {
            let lane = site.text.starts_with("v_readlane") || site.text.starts_with("v_writelane");
            site.text.starts_with("scratch_") || (spills_sgprs && lane)
        };
        let advice =
            "Lower the register pressure: a smaller tile, less unrolling, or no arrays indexed at run time.";
        self.instructions(
            Rule::Spills,
            wanted,
            "Registers spill, or private arrays live in scratch memory.",
            advice,
        )
    }

    pub(super) fn agpr_copies(&self) -> Option<Finding> {
        // Outside a loop these only set up and read out the accumulators.
        self.focus.loop_id?;
        let advice =
            "Keep the accumulators in one register file for the whole loop, or lower the VGPR pressure.";
        let wanted = |site: &Site| site.text.starts_with("v_accvgpr_");
        self.instructions(Rule::AgprCopies, wanted, "The loop copies values to or from AGPRs.", advice)
    }

    /// A finding that any execution of such instructions gives, priced by their own cycles.
    fn instructions(
        &self,
        rule: Rule,
        wanted: impl Fn(&Site) -> bool,
        title: &str,
        advice: &str,
    ) -> Option<Finding> {
        let rows: Vec<&FocusRow> = self.rows.iter().filter(|row| row.hits > 0 && wanted(&row.site)).collect();
        let site = &rows.iter().rev().max_by_key(|row| row.cycles().total())?.site;
        let cycles = self.mean(rows.iter().map(|row| row.cycles().total()).sum());
        let classes = rows.iter().flat_map(|row| row.cycles().iter()).map(|(class, _)| class).collect();
        let (count, unit) = (amount(self.count(&wanted)), self.focus.unit());
        let evidence = format!(
            "Such instructions per {unit}: {count}. The costliest is {} at {}.",
            site.mnemonic(),
            place(site)
        );
        let words: Words = [title.into(), evidence, advice.into()];
        Some(self.finding(rule, cycles, classes, site, words))
    }

    pub(super) fn instruction_cache(&self) -> Option<Finding> {
        let (tally, gfxip) = (self.facts.tally, self.facts.model.program.gfxip);
        let cache = self
            .facts
            .chip()
            .map_or(Chip::largest_instruction_cache(gfxip), |chip| chip.instruction_cache_bytes);
        self.focus.loop_id.filter(|_| self.focus.code_bytes > cache.into())?;
        let later_iterations =
            self.focus.iterations.checked_sub(tally.focus().waves).filter(|&count| count > 0)?;
        let later_gaps =
            (tally.focus().wave[Class::Gap] - tally.first_iteration_gaps) as f64 / later_iterations as f64;
        self.at_least(SATURATED, later_gaps)?;
        let evidence = format!(
            "It runs {} KiB of code and the cache holds {} KiB. After the first iteration, gaps still take {later_gaps:.0} cycles.",
            self.focus.code_bytes.div_ceil(1024),
            cache / 1024,
        );
        let words = [
            "The loop overflows the instruction cache.".into(),
            evidence,
            "Unroll less, or split the loop.".into(),
        ];
        let cycles = self.focus.budget().cycles(Class::Gap);
        Some(self.finding(Rule::InstructionCache, cycles, vec![Class::Gap], self.worst(Class::Gap)?, words))
    }
}
