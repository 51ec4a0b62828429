//! Waits, grouped by their culprit.

use att_model::CodeIndex;

use super::ledger::Ledger;
use crate::histogram::Histogram;
use crate::{Class, Iteration, Timeline, Wait};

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

impl WaitTally {
    fn new(culprit: CodeIndex, wait: &Wait, in_focus: bool) -> Self {
        Self {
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
        }
    }
}

impl Ledger<Vec<WaitTally>> {
    /// Adds the waits among `records`; `focus_iterations` are the focus's iterations.
    pub(super) fn add_waits(
        &mut self,
        timeline: &Timeline,
        records: &std::ops::Range<u32>,
        focus_iterations: &[&Iteration],
    ) {
        let mut focus_iterations = focus_iterations.iter().peekable();
        for (_, waits) in timeline.waits.all() {
            for wait in waits.iter().filter(|wait| records.contains(&wait.record)) {
                while focus_iterations.next_if(|iteration| iteration.records.end <= wait.record).is_some() {}
                let around =
                    focus_iterations.peek().filter(|iteration| iteration.records.start <= wait.record);
                self.add_wait(timeline, wait, around.map(|iteration| iteration.records.start));
            }
        }
    }

    /// `iteration` is the first record of the focus's iteration around it.
    fn add_wait(&mut self, timeline: &Timeline, wait: &Wait, iteration: Option<u32>) {
        let code = |record: u32| timeline.records.at(record).code;
        let (culprit, in_focus) = (wait.culprit.map_or(CodeIndex::NONE, code), iteration.is_some());
        let groups = &mut self[code(wait.record)];
        let same = |group: &WaitTally| {
            (group.culprit, group.class, group.in_focus, group.estimated)
                == (culprit, wait.class, in_focus, wait.estimated)
        };
        let index = groups.iter().position(same).unwrap_or_else(|| {
            groups.push(WaitTally::new(culprit, wait, in_focus));
            groups.len() - 1
        });
        let group = &mut groups[index];
        group.executions += 1;
        group.carried += u64::from(iteration.zip(wait.culprit).is_some_and(|(first, at)| at < first));
        group.retired += u64::from(wait.retired);
        group.distance_sum += wait.distance;
        if wait.stall > 0 {
            group.stall_cycles += wait.stall;
            group.distances.add(wait.distance);
            group.latencies.add(wait.latency);
        }
    }
}
