//! The rule about global memory. Blocked accesses, waits and the drain at a wave's end are one cause.

use super::candidate::{Candidate, Claim, Words, Worth};
use super::causes::{Cause, Expenses};
use super::ceiling::{Ceiling, is_path_loaded, memory_part};
use super::evidence::Evidence;
use super::stall::Stall;
use super::words::{amount, named, percent, place, sentences, whole};
use crate::{BoundKind, Class, Rule, Site, Standing, Unit, WhatIf};

const FEWER_BYTES: &str = "Moving fewer bytes, or hitting the caches more, can help.";

/// The change of schedule that the replay likes best.
#[derive(Clone, Copy)]
struct BestChange {
    what_if: WhatIf,
    gain: f64,
}

impl<'a> Evidence<'a> {
    pub(super) fn global_memory(&self) -> Option<Candidate> {
        let all = self.expenses.of(Cause::GlobalMemory);
        if self.ceiling == Some(Ceiling::MemoryPath) || self.saturated(Unit::Address).is_some() {
            return self.full_path(&all);
        }
        let (blocked, draining) = (all.in_class(Class::VmemQueue), all.in_class(Class::Drain));
        let waiting = all.only(|expense| !matches!(expense.class, Class::VmemQueue | Class::Drain));
        if self.share(&waiting) < self.thresholds.notable && self.share(&all) < self.thresholds.large {
            return None;
        }
        if blocked.cycles() > waiting.cycles().max(draining.cycles()) {
            self.blocked_accesses(&all, &blocked)
        } else if draining.cycles() > waiting.cycles() {
            self.store_drain(&all, &draining)
        } else {
            self.waits_for_memory(&all, &waiting)
        }
    }

    /// No schedule helps, so the advice is about bytes.
    fn full_path(&self, all: &Expenses<'a>) -> Option<Candidate> {
        let before_end = all.only(|expense| expense.class != Class::Drain);
        let (costlier, blocked) = before_end.costlier_part(|expense| expense.class == Class::VmemQueue);
        let worst = costlier.costliest();
        let site = worst.map(|it| it.site).or_else(|| self.commonest(|site| self.is_global(site)))?;
        let access = worst.as_ref().and_then(Stall::of).map_or(site, |stall| stall.culprit);
        let claim = match (self.saturated(Unit::Address), &self.observed.replay) {
            (Some(load), _) => self.busy_claim(load, "Only fewer accesses can help."),
            (None, replay) => Claim {
                kind: BoundKind::MemoryBandwidth,
                basis: Standing::Modelled,
                because: format!(
                    "a CU has about {:.0} KiB in flight, and no change of schedule makes the replay much faster",
                    replay.as_ref()?.figures().bytes_in_flight / 1024.0
                ),
                remedy: FEWER_BYTES,
                share: Some(self.share(all)),
            },
        };
        let where_it_shows = match worst.as_ref().and_then(Stall::of) {
            Some(stall) if !blocked => stall.describe(),
            _ => format!("Worst: {}.", named(site)),
        };
        let stalled: f64 = all.classes().iter().map(|&class| self.focus.wave_budget.cycles(class)).sum();
        let count = format!(
            "The {} global accesses per {} stall a wave for {} of its time.",
            amount(self.count(|site| self.is_global(site))),
            self.focus.unit(),
            percent(stalled / self.focus.cycles.mean),
        );
        let evidence = sentences([Some(&count), Some(&where_it_shows), self.barrier_note(all).as_deref()]);
        let advice = self.widening(access).unwrap_or_else(|| {
            "Reordering them is unlikely to help. Move fewer bytes: smaller types, more reuse, or fusion with \
             a neighbouring kernel."
                .into()
        });
        let words = Words { title: "The memory path is full.", evidence, advice };
        let finding = self.finding(Rule::MemorySaturated, all, site, words);
        Some(Candidate { finding, claim, worth: Worth::Ceiling(1.0) })
    }

    fn blocked_accesses(&self, all: &Expenses<'a>, blocked: &Expenses<'a>) -> Option<Candidate> {
        let site = blocked.costliest()?.site;
        let is_global = |site: &Site| self.is_global(site);
        let best = self.best_change(None);
        let (advice, remedy) = if let Some(advice) = self.widening(site) {
            (advice, "Fewer, wider accesses can help.")
        } else if self.promising(best) == Some(WhatIf::AlternateWaves) {
            (self.alternating_advice(), "Overlapping the accesses with the matrix work can help.")
        } else if self.burst(is_global).is_some() {
            let advice =
                format!("Spread them among the {}, so that the path works all the time.", self.matrix_word());
            (advice, "Overlapping the accesses with the matrix work can help.")
        } else {
            let advice = "Move fewer bytes: reuse data through LDS or registers. The trace has no addresses, so \
                          check too that neighbouring lanes access neighbouring bytes.";
            (advice.into(), FEWER_BYTES)
        };
        let evidence = sentences([
            Some(&self.describe_queue("global accesses", is_global)),
            Some(&format!("Worst: {}.", named(site))),
            self.barrier_note(all).as_deref(),
        ]);
        // The path has room on average, or it would be the ceiling.
        let words = Words { title: "Waves are blocked at their global accesses.", evidence, advice };
        Some(Candidate {
            finding: self.finding(Rule::MemorySaturated, all, site, words),
            claim: self.claim(
                BoundKind::MemoryBandwidth,
                "blocked global accesses and their waits",
                all,
                remedy,
            ),
            // Of this advice, the replay can try only the alternation.
            worth: self.memory_worth(all, best.filter(|best| best.what_if == WhatIf::AlternateWaves)),
        })
    }

    fn store_drain(&self, all: &Expenses<'a>, draining: &Expenses<'a>) -> Option<Candidate> {
        let site = draining.costliest()?.site;
        let words = Words {
            title: "Waves wait for their last stores before they can end.",
            evidence: format!(
                "They keep their slots for {} cycles after {}.",
                whole(draining.cycles()),
                named(site)
            ),
            advice: "Give each wave more work, so that one part's stores overlap the next part's loads."
                .into(),
        };
        let remedy = "More work per wave can help.";
        Some(Candidate {
            finding: self.finding(Rule::StoreDrain, all, site, words),
            claim: self.claim(self.kind_of_waits(None), "waits for global memory", all, remedy),
            worth: self.memory_worth(all, None),
        })
    }

    fn waits_for_memory(&self, all: &Expenses<'a>, waiting: &Expenses<'a>) -> Option<Candidate> {
        let known = waiting.only(|expense| Stall::of(expense).is_some());
        let (alike, for_stores) =
            known.costlier_part(|it| Stall::of(it).is_some_and(|stall| stall.is_for_store()));
        let Some(stall) = alike.costliest().as_ref().and_then(Stall::of) else {
            return self.waits_without_culprit(all, waiting);
        };
        let at_once = self.comes_at_once(stall);
        let source = self.producer(stall.culprit, |site| self.is_global(site)).filter(|_| !for_stores);
        // A load that needs its own last result, or an earlier one outside any loop, has nowhere to move to.
        let is_chained = source.is_some_and(|it| self.focus.loop_id.is_none() || it.row == stall.culprit.row);
        let best = if is_chained { None } else { self.best_change(Some(stall)) };
        let title = match (for_stores, is_chained, at_once) {
            (true, ..) => "Waves wait for their stores.",
            (_, true, _) => "Each global load waits for the one before it.",
            (_, _, true) => "Global loads are waited for soon after they go out.",
            (_, _, false) => "Global loads take longer than the work that covers them.",
        };
        let dependence = source.map(|source| format!("Its address depends on {}.", named(source)));
        let evidence =
            sentences([Some(&stall.describe()), dependence.as_deref(), self.barrier_note(all).as_deref()]);
        let mut kind = self.kind_of_waits(best);
        let (advice, remedy) = if kind == BoundKind::MemoryBandwidth {
            (
                "The path is nearly full, so earlier loads would queue longer. Move fewer bytes.".into(),
                FEWER_BYTES,
            )
        } else if for_stores {
            (
                "Put independent work between the store and the wait.".into(),
                "Waiting for them later can help.",
            )
        } else if is_chained && self.has_low_occupancy() {
            kind = BoundKind::Occupancy;
            (self.occupancy_advice(), "The loads cannot move, but more waves per SIMD can cover them.")
        } else if is_chained {
            let advice = "It cannot go out earlier. Follow several such chains at once in each wave.";
            (advice.into(), "More loads in flight can help.")
        } else {
            (
                self.scheduling_advice(stall, at_once, self.promising(best)),
                "More loads in flight, or earlier ones, can help.",
            )
        };
        let rule = if at_once { Rule::LoadUsedAtOnce } else { Rule::SlowLoad };
        Some(Candidate {
            finding: self.finding(rule, all, &stall.wait.wait, Words { title, evidence, advice }),
            claim: self.claim(kind, "waits for global memory", all, remedy),
            worth: self.memory_worth(all, best.filter(|_| kind == BoundKind::MemoryLatency && !for_stores)),
        })
    }

    /// As after `flat_*`, which returns out of order.
    fn waits_without_culprit(&self, all: &Expenses<'a>, waiting: &Expenses<'a>) -> Option<Candidate> {
        let site = waiting.costliest()?.site;
        let words = Words {
            title: "Waves wait for memory.",
            evidence: format!(
                "Worst: `{}` at {}. The trace does not tell for which access.",
                site.text,
                place(site)
            ),
            advice: "Put independent work between the accesses and the wait.".into(),
        };
        Some(Candidate {
            finding: self.finding(Rule::SlowLoad, all, site, words),
            claim: self.claim(
                self.kind_of_waits(None),
                "waits for memory",
                all,
                "More loads in flight can help.",
            ),
            worth: self.memory_worth(all, None),
        })
    }

    fn best_change(&self, stall: Option<Stall<'_>>) -> Option<BestChange> {
        let replay = self.replay()?;
        let tried = |what_if| BestChange { what_if, gain: replay.gain(what_if) };
        let mut best =
            tried(if self.focus.loop_id.is_some() { WhatIf::LoadEarlier } else { WhatIf::HoistLoads });
        if let Some(stall) = stall.filter(|it| self.focus.loop_id.is_some() && self.comes_at_once(*it)) {
            // The smaller change is named if it gains as much.
            let smaller = if stall.wait.loop_carried {
                WhatIf::HoistLoads
            } else {
                WhatIf::DropWait(stall.wait.wait.row)
            };
            if best.gain >= self.thresholds.large && replay.gain(smaller) >= best.gain {
                best = tried(smaller);
            }
        }
        match self.gain_from_alternating(Cause::GlobalMemory) {
            Some(gain) if gain > best.gain => Some(BestChange { what_if: WhatIf::AlternateWaves, gain }),
            _ => Some(best),
        }
    }

    /// The change, if it is worth trying.
    fn promising(&self, best: Option<BestChange>) -> Option<WhatIf> {
        best.filter(|best| best.gain >= self.thresholds.large).map(|best| best.what_if)
    }

    /// Waits are a matter of bandwidth if the path is loaded and earlier loads gain little.
    fn kind_of_waits(&self, best: Option<BestChange>) -> BoundKind {
        let is_loaded = |replay| is_path_loaded(replay, self.focus, &self.expenses, self.thresholds);
        if self.promising(best).is_none() && self.replay().is_some_and(is_loaded) {
            BoundKind::MemoryBandwidth
        } else {
            BoundKind::MemoryLatency
        }
    }

    /// Memory that other waves do not hide is worth attention even if no what-if finds the way.
    fn memory_worth(&self, all: &Expenses<'_>, best: Option<BestChange>) -> Worth {
        let exposed = self.replay().map_or(1.0, memory_part);
        let at_least = self.estimate(all).weight().min(self.thresholds.discount * exposed);
        match best {
            Some(BestChange { gain, .. }) if self.focus.loop_id.is_some() || gain > at_least => {
                Worth::Replayed { gain, at_least }
            }
            _ => Worth::Estimated(at_least),
        }
    }

    fn comes_at_once(&self, stall: Stall<'_>) -> bool {
        (stall.distance as f64) < self.thresholds.at_once * stall.latency as f64
    }
}
