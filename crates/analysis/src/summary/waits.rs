//! Each wait with the operation that it waited for.

use att_model::CodeIndex;

use super::facts::{Facts, ratio};
use crate::WaitSummary;
use crate::histogram::Histogram;
use crate::measure::WaitTally;

impl Facts<'_> {
    pub(super) fn waits(&self) -> Vec<WaitSummary> {
        let rows = self.tally.waits.iter().filter_map(|(code, groups)| Some((code.get()?, groups)));
        let mut waits: Vec<_> = rows
            .flat_map(|(row, groups)| groups.iter().map(move |group| self.wait(row, group, groups)))
            .collect();
        let place = |wait: &WaitSummary| {
            (
                wait.wait.code_object,
                wait.wait.pc,
                wait.class,
                wait.culprit.as_ref().map(|culprit| culprit.pc),
                wait.estimated,
            )
        };
        waits.sort_by(|a, b| {
            let by_cost = b.cost.unwrap_or(-1.0).total_cmp(&a.cost.unwrap_or(-1.0));
            by_cost.then(b.stall_cycles.cmp(&a.stall_cycles)).then_with(|| place(a).cmp(&place(b)))
        });
        waits
    }

    fn wait(&self, row: usize, group: &WaitTally, siblings: &[WaitTally]) -> WaitSummary {
        let (tally, focus) = (self.tally, self.tally.focus());
        let budget = if self.has_pipe_budget(focus) { &tally.pipe.focus_blame } else { &tally.focus_cycles };
        // The budget knows the wait but not its culprits, so they share its cycles by their stalls.
        let alike = siblings.iter().filter(|other| other.in_focus && other.class == group.class);
        let share = ratio(group.stall_cycles, alike.map(|other| other.stall_cycles).sum()).unwrap_or(0.0);
        let cycles = ratio(budget[CodeIndex(row as u32)][group.class], focus.lengths.count);
        let culprit = group.culprit.get();
        let percentile =
            |values: &Histogram, percent| culprit.and(values.percentiles([percent])).map(|[value]| value);
        let in_loop =
            self.model.focus.zip(culprit).is_some_and(|(id, row)| self.model.forest.contains(id, row));
        WaitSummary {
            wait: self.site(row),
            culprit: culprit.map(|row| self.site(row)),
            class: group.class,
            in_focus: group.in_focus,
            loop_carried: in_loop && 2 * group.carried > group.executions,
            retired: group.retired as f64 / group.executions as f64,
            executions: group.executions,
            stalled: group.latencies.count,
            stall_cycles: group.stall_cycles,
            cost: cycles.filter(|_| group.in_focus).map(|cycles| cycles * share),
            distance: percentile(&group.distances, 50),
            latency: percentile(&group.latencies, 50),
            least_latency: percentile(&group.latencies, 0),
            mean_distance: culprit.and(ratio(group.distance_sum, group.executions)),
            estimated: group.estimated,
        }
    }
}
