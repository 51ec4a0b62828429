//! Rules about LDS, and about the shuffles that pass through it.

use super::candidate::{Candidate, Words, Worth};
use super::causes::{Cause, Expenses};
use super::evidence::Evidence;
use super::stall::Stall;
use super::toolchain::Change;
use super::words::{amount, named, percent, sentences};
use crate::isa::memory::{WIDEST_ACCESS, is_shuffle, lds_bytes_per_lane};
use crate::{BoundKind, Class, Rule, Site, Unit, WhatIf};

const CONFLICTS: &str = "The trace cannot show bank conflicts: capture SQ_LDS_BANK_CONFLICT to see if a swizzle or padding would help.";

fn is_lds_access(site: &Site) -> bool {
    site.text.starts_with("ds_") && !is_shuffle(site.mnemonic())
}

impl<'a> Evidence<'a> {
    pub(super) fn lds(&self) -> Option<Candidate> {
        let all = self.expenses.of(Cause::Lds);
        let (blocked, waiting) = (all.in_class(Class::LdsQueue), all.in_class(Class::WaitLds));
        if self.saturated(Unit::Lds).is_some() && !self.shuffles_fill_the_port() {
            return self.lds_saturated(&all, &blocked);
        }
        if self.share(&waiting) < self.thresholds.notable && self.share(&all) < self.thresholds.large {
            return None;
        }
        if blocked.cycles() > waiting.cycles() {
            self.lds_saturated(&all, &blocked)
        } else {
            self.lds_waits(&all)
        }
    }

    fn lds_saturated(&self, all: &Expenses<'a>, blocked: &Expenses<'a>) -> Option<Candidate> {
        let site = blocked.costliest().map(|it| it.site).or_else(|| self.commonest(is_lds_access))?;
        let port = self.observed.units.iter().find(|load| load.unit == Unit::Lds);
        let port = port.map(|load| {
            format!("Without conflicts, the port is busy for {} (modelled).", percent(load.share))
        });
        let evidence = sentences([
            Some(&self.describe_queue("LDS accesses", is_lds_access)),
            Some(&format!("Worst: {}.", named(site))),
            port.as_deref(),
            self.barrier_note(all).as_deref(),
        ]);
        let (name, width) = (site.mnemonic(), lds_bytes_per_lane(site.mnemonic()));
        // Atomics and transposing reads come in no wider form.
        let moves_data = ["read", "write", "load", "store"].iter().any(|word| name.contains(word));
        let widening = (moves_data && width < WIDEST_ACCESS && !name.contains("_tr"))
            .then(|| format!("{name} moves {width} of the {WIDEST_ACCESS} bytes that a lane can."));
        let (advice, claim, worth);
        if let Some(load) = self.saturated(Unit::Lds) {
            let reuse = "Read less: keep more of the data in registers, as with a larger tile per wave.";
            advice = sentences([Some(reuse), widening.as_deref()]);
            claim = self.busy_claim(load, "Only less traffic through LDS can help.");
            worth = Worth::Ceiling(load.share);
        } else {
            let alternating =
                self.gain_from_alternating(Cause::Lds).filter(|&gain| gain >= self.thresholds.large);
            let first = match alternating {
                Some(_) => self.alternating_advice(),
                None if self.burst(is_lds_access).is_some() => {
                    format!("Spread them among the {}.", self.matrix_word())
                }
                None => "Use fewer of them.".into(),
            };
            advice = sentences([Some(&first), widening.as_deref(), Some(CONFLICTS)]);
            let remedy = "Fewer LDS accesses, spread out and free of conflicts, can help.";
            claim = self.claim(BoundKind::Lds, "blocked LDS accesses and their waits", all, remedy);
            let estimate = self.estimate(all);
            worth =
                alternating.map_or(estimate, |gain| Worth::Replayed { gain, at_least: estimate.weight() });
        }
        let words = Words { title: "LDS accesses queue up at its port.", evidence, advice };
        Some(Candidate { finding: self.finding(Rule::LdsSaturated, all, site, words), claim, worth })
    }

    fn lds_waits(&self, all: &Expenses<'a>) -> Option<Candidate> {
        let known = all.only(|expense| Stall::of(expense).is_some());
        let (alike, for_writes) =
            known.costlier_part(|it| Stall::of(it).is_some_and(|stall| stall.is_for_store()));
        // A wait for both LDS and memory has only an estimated part for LDS, so a pure one shows more.
        let pure = alike.only(|expense| expense.wait.is_some_and(|wait| !wait.estimated));
        let stall = Stall::of(&pure.costliest().or(alike.costliest())?)?;
        let hiding = self.gain_from_hiding_lds(all);
        let alternating = self.gain_from_alternating(Cause::Lds);
        let alternating = alternating.filter(|&gain| gain >= self.thresholds.large && Some(gain) > hiding);
        let is_chained = !for_writes && self.producer(stall.culprit, is_lds_access).is_some();
        let advice = match () {
            () if alternating.is_some() => self.alternating_advice(),
            () if for_writes => {
                "Write earlier, so that other work lies between the write and the wait.".into()
            }
            () if is_chained => "Its address comes from LDS too, so interleave several such chains.".into(),
            () if self.by_pipe => {
                let advice = format!("Read one group of {} further ahead.", self.matrix_word());
                self.with_setting(&advice, Change::ReadLdsAhead)
            }
            () => "Put independent work between the reads and the wait.".into(),
        };
        let words = Words {
            title: if for_writes { "Waves wait for LDS writes." } else { "Waves wait for LDS reads." },
            evidence: sentences([Some(&stall.describe()), self.barrier_note(all).as_deref()]),
            advice,
        };
        Some(Candidate {
            finding: self.finding(Rule::LdsWaits, all, &stall.wait.wait, words),
            claim: self.claim(
                BoundKind::Lds,
                "waits for LDS",
                all,
                "Overlapping them with other work can help.",
            ),
            worth: alternating
                .or(hiding)
                .map_or(self.estimate(all), |gain| Worth::Replayed { gain, at_least: 0.0 }),
        })
    }

    pub(super) fn shuffles(&self) -> Option<Candidate> {
        let all = self.expenses.of(Cause::Shuffles);
        let saturated = self.saturated(Unit::Lds).filter(|_| self.shuffles_fill_the_port());
        if saturated.is_none() && self.share(&all) < self.thresholds.notable {
            return None;
        }
        let is_shuffle = |site: &Site| is_shuffle(site.mnemonic());
        let stall = all.only(|expense| Stall::of(expense).is_some()).costliest().as_ref().and_then(Stall::of);
        let site = stall.map(|stall| stall.culprit).or_else(|| self.commonest(is_shuffle))?;
        let count = format!("There are {} per {}.", amount(self.count(is_shuffle)), self.focus.unit());
        let chain = self
            .producer(site, is_shuffle)
            .map(|_| "It needs the shuffle before it, so it cannot start earlier.");
        let has_permlane =
            self.observed.hardware.chip.rdna || self.report.dispatch.gfx_target.as_deref() == Some("gfx950");
        let advice = format!(
            "Where the pattern of lanes is fixed, as in a reduction, use {}, which stays in the vector unit.",
            if has_permlane { "DPP or v_permlane" } else { "DPP" }
        );
        let words = Words {
            title: "Cross-lane shuffles take the long way through LDS.",
            evidence: sentences([Some(&count), stall.map(|stall| stall.describe()).as_deref(), chain]),
            advice: self.with_setting(&advice, Change::CrossLane),
        };
        let remedy = "Shuffling in the vector unit can help.";
        let (claim, worth) = match (saturated, self.gain_from_hiding_lds(&all)) {
            (Some(load), _) => (self.busy_claim(load, remedy), Worth::Ceiling(load.share)),
            (None, gain) => (
                self.claim(BoundKind::Lds, "cross-lane shuffles and their waits", &all, remedy),
                gain.map_or(self.estimate(&all), |gain| Worth::Replayed { gain, at_least: 0.0 }),
            ),
        };
        Some(Candidate { finding: self.finding(Rule::Shuffles, &all, site, words), claim, worth })
    }

    fn shuffles_fill_the_port(&self) -> bool {
        self.count(|site| is_shuffle(site.mnemonic())) > self.count(is_lds_access)
    }

    /// The replay hides every wait on lgkmcnt at once, so the causes share the gain by their waits.
    fn gain_from_hiding_lds(&self, part: &Expenses<'_>) -> Option<f64> {
        let waits = |expenses: &Expenses<'_>| expenses.in_class(Class::WaitLds).cycles();
        let replay = self.replay().filter(|_| waits(part) > 0.0)?;
        Some(replay.gain(WhatIf::HideLds) * waits(part) / waits(&self.expenses))
    }
}
