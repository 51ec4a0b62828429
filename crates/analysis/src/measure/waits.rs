//! Waits, grouped by their culprit.

use att_model::CodeIndex;

use super::ledger::Ledger;
use crate::histogram::Histogram;
use crate::{Class, Iteration, Timeline};

/// The executions of one wait with one culprit.
#[derive(Debug, Clone)]
pub(crate) struct WaitTally {
    pub culprit: CodeIndex,
    pub class: Class,
    pub in_focus: bool,
    pub estimated: bool,
    pub executions: u64,
    /// The executions whose culprit was issued before the iteration.
    pub carried: u64,
    pub retired: u64,
    pub distance_sum: u64,
    pub stall_cycles: u64,
    /// Of the executions that stalled.
    pub distances: Histogram,
    pub latencies: Histogram,
}

impl Ledger<Vec<WaitTally>> {
    /// Adds the waits among `records`; `passes` are the focus's iterations.
    pub(super) fn add_waits(
        &mut self,
        timeline: &Timeline,
        records: &std::ops::Range<u32>,
        passes: &[&Iteration],
    ) {
        let mut passes = passes.iter().peekable();
        let code = |record: u32| timeline.records[record as usize].code;
        for wait in timeline.waits.iter().filter(|wait| records.contains(&wait.record)) {
            while passes.next_if(|pass| pass.records.end <= wait.record).is_some() {}
            let pass = passes.peek().filter(|pass| pass.records.start <= wait.record);
            let (culprit, in_focus) = (wait.culprit.map_or(CodeIndex::NONE, code), pass.is_some());
            let groups = &mut self[code(wait.record)];
            let same = |group: &WaitTally| {
                (group.culprit, group.class, group.in_focus, group.estimated)
                    == (culprit, wait.class, in_focus, wait.estimated)
            };
            let index = groups.iter().position(same).unwrap_or_else(|| {
                groups.push(WaitTally {
                    culprit,
                    class: wait.class,
                    in_focus,
                    estimated: wait.estimated,
                    executions: 0,
                    carried: 0,
                    retired: 0,
                    distance_sum: 0,
                    stall_cycles: 0,
                    distances: Histogram::default(),
                    latencies: Histogram::default(),
                });
                groups.len() - 1
            });
            let group = &mut groups[index];
            group.executions += 1;
            group.carried +=
                u64::from(pass.zip(wait.culprit).is_some_and(|(pass, at)| at < pass.records.start));
            group.retired += u64::from(wait.retired);
            group.distance_sum += wait.distance;
            if wait.stall > 0 {
                group.stall_cycles += wait.stall;
                group.distances.add(wait.distance);
                group.latencies.add(wait.latency);
            }
        }
    }
}
