//! Advice about global memory, checked against the code.

use super::causes::Cause;
use super::evidence::Evidence;
use super::stall::Stall;
use super::toolchain::Change;
use super::words::{amount, named, sentences, whole};
use crate::isa::Op;
use crate::isa::memory::{WIDEST_ACCESS, global_bytes_per_lane};
use crate::{Limiter, Site, WhatIf};

impl<'a> Evidence<'a> {
    /// Advises only what the code does not do yet. `promising` is the edit that is worth trying, if one is.
    pub fn scheduling_advice(&self, stall: Stall<'_>, at_once: bool, promising: Option<WhatIf>) -> String {
        if self.focus.loop_id.is_none() {
            return self.advice_without_loop(stall);
        }
        if promising == Some(WhatIf::AlternateWaves) {
            return self.alternating_advice();
        }
        if let Some(delay) = self.work_before_reloading(stall) {
            let advice = format!(
                "Issue them earlier in the iteration: after this wait, {} cycles of other work pass before the \
                 last of them goes out. If that is not enough, add a stage.",
                whole(delay)
            );
            return self.with_setting(&advice, Change::LoadAhead);
        }
        let advice = match (at_once, stall.wait.loop_carried) {
            (true, true) => "Issue them earlier in the iteration, ahead of its work.",
            (true, false) => "Load one iteration ahead, and wait only where the data is used.",
            (false, true) => "They are ahead of their iteration already, so add a stage: load further ahead.",
            (false, false) => "Load further ahead: in the iteration before.",
        };
        let is_one_wait = promising == Some(WhatIf::DropWait(stall.wait.wait.row));
        let one_wait = is_one_wait
            .then_some("If nothing needs the data there yet, raising that wait's count is enough.");
        let no_room =
            (!at_once && self.lds_is_full()).then_some("LDS has no room for it without a smaller tile.");
        self.with_setting(&sentences([Some(advice), one_wait, no_room]), Change::LoadAhead)
    }

    /// For loads of the iteration before, the work between the wait and their next issue, if there is much.
    fn work_before_reloading(&self, stall: Stall<'_>) -> Option<f64> {
        let steps = self.steps();
        let wait = steps.iter().position(|step| step.instruction.row == stall.wait.wait.row)?;
        let load = steps.iter().position(|step| step.instruction.row == stall.culprit.row)?;
        let between = steps.get(wait + 1..load).filter(|_| stall.wait.loop_carried)?;
        let is_work = |site: &Site| !self.is_global(site) && self.op(site) != Op::Barrier;
        let cycles: f64 =
            between.iter().filter(|step| is_work(&step.instruction)).map(|step| step.mean).sum();
        (cycles >= self.thresholds.at_once * (cycles + stall.distance as f64)).then_some(cycles)
    }

    fn advice_without_loop(&self, stall: Stall<'_>) -> String {
        if let Some((wait, load)) = self.load_behind_a_wait() {
            return format!(
                "Issue more loads before the wait at {}: the address of {} needs no earlier one.",
                wait.pc,
                named(load)
            );
        }
        self.widening(stall.culprit).unwrap_or_else(|| {
            "No later load can go out sooner. Give each wave more elements, so that more bytes are in flight.".into()
        })
    }

    /// The typical wave's first notable wait for memory, and a later load that needs nothing that was loaded.
    fn load_behind_a_wait(&self) -> Option<(&'a Site, &'a Site)> {
        /// Each takes a search backwards.
        const MOST_TRIED: usize = 16;
        let is_notable = |cycles| cycles >= self.thresholds.notable * self.focus.cycles.mean;
        let waits =
            self.expenses.of(Cause::GlobalMemory).only(|it| it.wait.is_some() && is_notable(it.cycles));
        let mut sites = self.steps().iter().map(|step| &step.instruction);
        let wait = sites.find(|site| waits.iter().any(|expense| expense.site.row == site.row))?;
        let loads = sites.filter(|site| self.is_global(site) && site.mnemonic().contains("load"));
        let is_independent = |load: &&Site| self.producer(load, |site| self.is_global(site)).is_none();
        Some((wait, loads.take(MOST_TRIED).find(is_independent)?))
    }

    /// The advice to widen an access, if the ISA has a wider one and narrow ones are not the exception.
    pub fn widening(&self, access: &Site) -> Option<String> {
        let (name, width) = (access.mnemonic(), global_bytes_per_lane(access.mnemonic()));
        let to_lds = name.contains("_lds_") || access.text.ends_with(" lds");
        // Only gfx950 loads more than a dword straight to LDS.
        let is_widest = width >= WIDEST_ACCESS
            || (to_lds && self.report.dispatch.gfx_target.as_deref() != Some("gfx950"))
            || name.contains("atomic")
            || name.starts_with("image_");
        let bytes = att_model::counted(width.into(), "byte");
        let advice = format!(
            "{name} moves only {bytes} per lane. Where the data is contiguous, move {WIDEST_ACCESS}."
        );
        let narrow =
            self.count(|site| self.is_global(site) && global_bytes_per_lane(site.mnemonic()) < WIDEST_ACCESS);
        let is_typical = 2.0 * narrow >= self.count(|site| self.is_global(site));
        (self.is_global(access) && !is_widest && is_typical)
            .then(|| self.with_setting(&advice, Change::WiderAccesses))
    }

    pub fn occupancy_advice(&self) -> String {
        let occupancy = &self.report.occupancy;
        let resource = match occupancy.limiter {
            Some(Limiter::Lds) => "less LDS per workgroup",
            _ => "fewer registers",
        };
        let limit = amount(occupancy.limit.unwrap_or_default());
        format!(
            "It cannot go out earlier, and a SIMD has room for only {limit} of these waves. Use {resource}."
        )
    }

    /// Whether even one workgroup could not have half as much LDS again, as a third stage takes.
    fn lds_is_full(&self) -> bool {
        let occupancy = &self.report.occupancy;
        occupancy
            .lds_bytes
            .zip(occupancy.lds_capacity)
            .is_some_and(|(bytes, all)| bytes / 2 > all.saturating_sub(bytes))
    }
}
