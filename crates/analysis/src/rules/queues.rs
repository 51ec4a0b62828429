//! Rules about memory instructions that cannot issue.

use super::evidence::{Evidence, SATURATED, amount, place};
use crate::isa::Op;
use crate::isa::memory::{Counter, Order};
use crate::{Class, Finding, Rule, Site};

/// Fewer memory instructions in a row than this are no burst.
const BURST: usize = 4;

impl Evidence<'_> {
    fn is_vector_memory(&self, site: &Site) -> bool {
        matches!(self.facts.op(site), Op::Memory(access) if access.counter != Counter::Lds && access.order != Order::Scalar)
    }

    fn is_lds(&self, site: &Site) -> bool {
        site.text.starts_with("ds_")
    }

    /// The most such instructions of the typical iteration with no matrix instruction among them,
    /// if that is at least half of them.
    fn burst(&self, wanted: impl Fn(&Site) -> bool) -> Option<usize> {
        let steps =
            self.focus.typical.as_ref()?.steps.as_ref().filter(|_| self.focus.pipe_budget.is_some())?;
        let stretches = steps.split(|step| matches!(self.facts.op(&step.instruction), Op::Matrix(_)));
        let counts = stretches.map(|steps| steps.iter().filter(|step| wanted(&step.instruction)).count());
        counts.max().filter(|&count| count >= BURST && 2.0 * count as f64 >= self.count(&wanted))
    }

    /// How many instructions there are, how they bunch, and which is blocked the longest.
    fn queue_evidence(
        &self,
        class: Class,
        noun: &str,
        wanted: impl Fn(&Site) -> bool,
    ) -> Option<(&Site, String)> {
        let site = self.worst(class)?;
        let (count, unit) = (amount(self.count(&wanted)), self.focus.unit());
        let bunching = match self.burst(&wanted).zip(self.matrix_word()) {
            Some((burst, matrix)) => {
                let which = if burst.to_string() == count { "All".into() } else { format!("{burst} of the") };
                format!("{which} {count} {noun} per {unit} go out with no {matrix} between them")
            }
            None => format!("The {noun} ({count} per {unit}) queue up before they can issue"),
        };
        Some((site, format!("{bunching}. Worst: {} at {}.", site.mnemonic(), place(site))))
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
            let [port, total] =
                [port, self.focus.cycles.mean].map(|cycles| att_model::thousands(cycles.round() as i64));
            evidence +=
                &format!(" With all lanes active, the CU's bytes alone need {port} of the {total} cycles.");
        }
        let advice = "Use fewer, wider accesses and spread them out. The trace cannot show bank conflicts: \
                      capture SQ_LDS_BANK_CONFLICT to see if a swizzle or padding would help.";
        let words = ["LDS is saturated.".into(), evidence, advice.into()];
        Some(self.finding(Rule::LdsSaturated, cycles, vec![Class::LdsQueue], site, words))
    }
}
