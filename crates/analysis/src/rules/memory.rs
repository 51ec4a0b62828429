//! Rules about memory: blocked queues, and waits.

use super::{Evidence, NOTABLE, SATURATED, amount, place};
use crate::isa::Op;
use crate::isa::memory::{Counter, Order};
use crate::{Class, Finding, Rule, Site, WaitSummary};

/// Fewer memory instructions in a row than this are no burst.
const BURST: usize = 4;

impl Evidence<'_> {
    fn is_vector_memory(&self, site: &Site) -> bool {
        matches!(self.facts.op(site), Op::Memory(access) if access.counter != Counter::Lds && access.order != Order::Scalar)
    }

    fn is_lds(&self, site: &Site) -> bool {
        site.text.starts_with("ds_")
    }

    /// The most such instructions of the typical iteration with no matrix instruction among them.
    fn burst(&self, wanted: impl Fn(&Site) -> bool) -> Option<usize> {
        let steps =
            self.focus.typical.as_ref()?.steps.as_ref().filter(|_| self.focus.pipe_budget.is_some())?;
        let stretches = steps.split(|step| matches!(self.facts.op(&step.instruction), Op::Matrix(_)));
        let counts = stretches.map(|steps| steps.iter().filter(|step| wanted(&step.instruction)).count());
        counts.max().filter(|&count| count >= BURST)
    }

    /// How many instructions there are, how they bunch, and which is blocked the longest.
    fn queue_evidence(
        &self,
        class: Class,
        noun: &str,
        wanted: impl Fn(&Site) -> bool,
    ) -> Option<(&Site, String)> {
        let (site, cycles) = self.worst(class)?;
        let (count, unit) = (amount(self.count(&wanted)), self.focus.unit());
        let bunching = match self.burst(&wanted).zip(self.matrix_word()) {
            Some((burst, matrix)) => {
                format!("{burst} of the {count} {noun} per {unit} go out with no {matrix} between them")
            }
            None => format!("The {noun}, {count} per {unit}, cannot issue when they are ready"),
        };
        Some((
            site,
            format!("{bunching}. Worst: {} at {}, {cycles:.0} cycles.", site.mnemonic(), place(site)),
        ))
    }

    pub(super) fn memory_saturated(&self) -> Option<Finding> {
        let cycles = self.at_least(SATURATED, self.focus.budget().cycles(Class::VmemQueue))?;
        let wanted = |site: &Site| self.is_vector_memory(site);
        let (site, evidence) = self.queue_evidence(Class::VmemQueue, "global accesses", wanted)?;
        let advice = match self.burst(wanted).and(self.matrix_word()) {
            Some(matrix) => format!(
                "Spread them among the {matrix}, or let two waves alternate between memory and matrix work."
            ),
            None => {
                "Issue fewer, wider and better coalesced accesses, or reuse data through LDS or registers."
                    .into()
            }
        };
        let words = ["The memory path is saturated.".into(), evidence, advice];
        Some(self.finding(Rule::MemorySaturated, cycles, vec![Class::VmemQueue], site, words))
    }

    pub(super) fn lds_saturated(&self) -> Option<Finding> {
        let cycles = self.at_least(SATURATED, self.focus.budget().cycles(Class::LdsQueue))?;
        let (site, mut evidence) =
            self.queue_evidence(Class::LdsQueue, "LDS accesses", |site| self.is_lds(site))?;
        if let Some(port) = self.focus.lds_port_cycles {
            let total = self.focus.cycles.mean;
            evidence += &format!(
                " With all lanes active, the CU's bytes alone need {port:.0} of the {total:.0} cycles."
            );
        }
        let advice = "Use fewer, wider accesses and spread them out. The trace cannot show bank conflicts: \
                      capture SQ_LDS_BANK_CONFLICT to see if a swizzle or padding would help.";
        let words = ["LDS is saturated.".into(), evidence, advice.into()];
        Some(self.finding(Rule::LdsSaturated, cycles, vec![Class::LdsQueue], site, words))
    }

    /// The cost and classes of the focus's waits that `wanted` accepts, and the worst with its culprit.
    fn costly_waits(
        &self,
        wanted: impl Fn(&WaitSummary) -> bool,
    ) -> Option<(f64, Vec<Class>, &WaitSummary, &Site)> {
        let stalling = self.report.waits.iter().filter(|wait| wait.in_focus && wait.latency.is_some());
        let waits: Vec<_> = stalling.filter(|wait| wanted(wait)).collect();
        let cycles = self.at_least(NOTABLE, waits.iter().filter_map(|wait| wait.cost).sum())?;
        let worst = *waits.first()?;
        Some((cycles, waits.iter().map(|wait| wait.class).collect(), worst, worst.culprit.as_ref()?))
    }

    /// Latency includes queueing, so while the path is full an earlier load would only queue longer.
    fn behind_a_full_queue(&self, wait: &WaitSummary) -> Option<&'static str> {
        let budget = self.focus.budget();
        (wait.class == Class::WaitVmem && budget.cycles(Class::VmemQueue) > budget.cycles(Class::WaitVmem))
            .then_some(
                "Much of that latency may be queueing in the saturated memory path, so relieve that first.",
            )
    }

    pub(super) fn load_used_at_once(&self) -> Option<Finding> {
        let (cycles, classes, wait, culprit) = self.costly_waits(comes_at_once)?;
        let stores = culprit.mnemonic().contains("store") || culprit.mnemonic().contains("write");
        let (what, advice) = match wait.class {
            _ if stores => ("Stores are waited for", "Put independent work between the store and the wait."),
            Class::WaitLds if self.focus.pipe_budget.is_some() => {
                ("LDS reads are used", "Read the operands one group of matrix instructions ahead.")
            }
            Class::WaitLds => {
                ("LDS reads are used", "Issue the reads earlier, or several before the first wait.")
            }
            Class::WaitSmem => ("Scalar loads are used", "Issue them together and early, outside any loop."),
            _ if self.focus.loop_id.is_some() => {
                ("Global loads are used", "Load one iteration ahead, into a second buffer.")
            }
            _ => (
                "Global loads are used",
                "Issue all loads before the first wait, or run more waves per SIMD.",
            ),
        };
        let evidence = format!(
            "Worst, at {:.0} cycles: the wait at {} comes {} cycles after {} at {}, which takes {}{}.",
            wait.cost?,
            place(&wait.wait),
            wait.distance?,
            culprit.mnemonic(),
            place(culprit),
            if wait.estimated { "an estimated " } else { "" },
            wait.latency?,
        );
        let words =
            [format!("{what} at once."), evidence, self.behind_a_full_queue(wait).unwrap_or(advice).into()];
        Some(self.finding(Rule::LoadUsedAtOnce, cycles, classes, &wait.wait, words))
    }

    pub(super) fn slow_load(&self) -> Option<Finding> {
        let (cycles, classes, wait, culprit) =
            self.costly_waits(|wait| wait.class == Class::WaitVmem && !comes_at_once(wait))?;
        let evidence = format!(
            "The wait at {} needs {}{} at {}. It stalls {:.0}% of the time: issued {} cycles earlier, that takes {}.",
            place(&wait.wait),
            if wait.loop_carried { "an earlier iteration's " } else { "" },
            culprit.mnemonic(),
            place(culprit),
            100.0 * wait.stalled as f64 / wait.executions as f64,
            wait.distance?,
            wait.latency?,
        );
        let advice = self
            .behind_a_full_queue(wait)
            .unwrap_or("Load further ahead, or improve the loads' cache locality.");
        let words =
            ["Global memory answers late, though it is asked well ahead.".into(), evidence, advice.into()];
        Some(self.finding(Rule::SlowLoad, cycles, classes, &wait.wait, words))
    }
}

fn comes_at_once(wait: &WaitSummary) -> bool {
    wait.distance.zip(wait.latency).is_some_and(|(distance, latency)| 2 * distance < latency)
}
