//! Rules about waits.

use std::collections::BTreeMap;

use att_model::thousands;

use super::evidence::{Evidence, NOTABLE, place};
use crate::{Class, Finding, Rule, Site, WaitSummary};

/// One wait for one kind of memory, told by the culprit that it stalled for most often.
struct Stall<'a> {
    /// Of all its culprits.
    cost: f64,
    usual: &'a WaitSummary,
    culprit: &'a Site,
    distance: u64,
    latency: u64,
}

impl Stall<'_> {
    fn comes_at_once(&self) -> bool {
        2 * self.distance < self.latency
    }
}

/// The stalls that a rule is about.
struct Stalls<'a> {
    cycles: f64,
    /// The costliest first.
    by_class: Vec<(Class, f64)>,
    /// The costliest of the costliest class.
    worst: Stall<'a>,
}

impl<'a> Evidence<'a> {
    fn stalls(&self, wanted: impl Fn(&Stall<'_>) -> bool) -> Option<Stalls<'a>> {
        let mut waits = BTreeMap::<_, Vec<&WaitSummary>>::new();
        for wait in self.report.waits.iter().filter(|wait| wait.in_focus) {
            waits.entry((wait.wait.code_object, wait.wait.pc, wait.class)).or_default().push(wait);
        }
        let stall = |waits: Vec<&'a WaitSummary>| {
            let usual = *waits.iter().rev().max_by_key(|wait| wait.stalled)?;
            let cost = waits.iter().filter_map(|wait| wait.cost).sum();
            Some(Stall {
                cost,
                usual,
                culprit: usual.culprit.as_ref()?,
                distance: usual.distance?,
                latency: usual.latency?,
            })
        };
        let stalls: Vec<_> = waits.into_values().filter_map(stall).filter(|stall| wanted(stall)).collect();
        let cycles = self.at_least(NOTABLE, stalls.iter().map(|stall| stall.cost).sum())?;
        let mut by_class = BTreeMap::<_, f64>::new();
        stalls.iter().for_each(|stall| *by_class.entry(stall.usual.class).or_default() += stall.cost);
        let mut by_class = Vec::from_iter(by_class);
        by_class.sort_by(|a, b| b.1.total_cmp(&a.1));
        let of_costliest_class = stalls.into_iter().filter(|stall| stall.usual.class == by_class[0].0);
        let worst = of_costliest_class.min_by(|a, b| b.cost.total_cmp(&a.cost))?;
        Some(Stalls { cycles, by_class, worst })
    }

    /// Latency includes queueing, so while the path is full an earlier load would only queue longer.
    fn wait_finding(
        &self,
        rule: Rule,
        stalls: &Stalls<'_>,
        title: String,
        evidence: String,
        advice: &str,
    ) -> Finding {
        let (budget, wait) = (self.focus.budget(), stalls.worst.usual);
        let queued =
            wait.class == Class::WaitVmem && budget.cycles(Class::VmemQueue) > budget.cycles(Class::WaitVmem);
        let advice = if queued {
            "That includes queueing in the saturated memory path: relieve that first."
        } else {
            advice
        };
        let classes = stalls.by_class.iter().map(|&(class, _)| class).collect();
        self.finding(rule, stalls.cycles, classes, &wait.wait, [title, evidence, advice.into()])
    }

    pub(super) fn load_used_at_once(&self) -> Option<Finding> {
        let stalls = self.stalls(|stall| stall.comes_at_once())?;
        let Stall { usual, culprit, distance, latency, .. } = stalls.worst;
        let stores = ["store", "write"].iter().any(|word| culprit.mnemonic().contains(word));
        let notable: Vec<_> =
            stalls.by_class.iter().filter(|(_, cycles)| *cycles >= 0.1 * stalls.cycles).collect();
        let title = match (&notable[..], usual.class) {
            ([_, _, ..], _) => {
                let parts = notable.iter().map(|(class, cycles)| {
                    format!("{} {}", memory(*class), thousands(cycles.round() as i64))
                });
                format!(
                    "Memory is waited for right after it is asked ({}).",
                    parts.collect::<Vec<_>>().join(", ")
                )
            }
            _ if stores => "Stores are waited for at once.".into(),
            (_, Class::WaitLds) => "LDS reads are used at once.".into(),
            (_, Class::WaitSmem) => "Scalar loads are used at once.".into(),
            _ => "Global loads are waited for at once.".into(),
        };
        let advice = match usual.class {
            _ if stores => "Put independent work between the store and the wait.",
            Class::WaitLds if self.focus.pipe_budget.is_some() => {
                "Read one group of matrix instructions ahead."
            }
            Class::WaitLds => "Issue the reads earlier, or several before the first wait.",
            Class::WaitSmem => "Issue scalar loads together and early, outside any loop.",
            _ if self.focus.loop_id.is_some() => {
                "Load one iteration ahead; if this is a prefetch already, move the wait to its first use or raise its count."
            }
            _ => "Issue all loads before the first wait, with independent work after them.",
        };
        let evidence = format!(
            "Worst: `{}` at {} comes {} cycles after {} at {}, which takes {}{}.",
            usual.wait.text,
            place(&usual.wait),
            thousands(distance),
            culprit.mnemonic(),
            place(culprit),
            if usual.estimated { "an estimated " } else { "" },
            thousands(latency),
        );
        Some(self.wait_finding(Rule::LoadUsedAtOnce, &stalls, title, evidence, advice))
    }

    pub(super) fn slow_load(&self) -> Option<Finding> {
        let stalls = self.stalls(|stall| stall.usual.class == Class::WaitVmem && !stall.comes_at_once())?;
        let Stall { usual, culprit, distance, latency, .. } = stalls.worst;
        let evidence = format!(
            "The wait at {} needs {}{} at {}, and stalls {:.0}% of the time (issued {} cycles earlier, takes {}).",
            place(&usual.wait),
            if usual.loop_carried { "an earlier iteration's " } else { "" },
            culprit.mnemonic(),
            place(culprit),
            100.0 * usual.stalled as f64 / usual.executions as f64,
            thousands(distance),
            thousands(latency),
        );
        let title = "Global memory answers later than it is needed.".into();
        Some(self.wait_finding(
            Rule::SlowLoad,
            &stalls,
            title,
            evidence,
            "Load further ahead, or improve cache locality.",
        ))
    }
}

fn memory(class: Class) -> &'static str {
    match class {
        Class::WaitVmem => "global",
        Class::WaitLds => "LDS",
        Class::WaitSmem => "scalar",
        _ => "mixed",
    }
}
