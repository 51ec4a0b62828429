//! Places streamed counters in time.
//!
//! They are stamped by the GPU's raw clock, which no record relates to the host's. So a launch's samples are spread
//! over that launch, keeping their distances, and each interval is summed over the counter's instances.
//! Where nothing else has a time, the stamps themselves place the launches.

use std::collections::BTreeMap;
use std::ops::Range;

use att_export::records::timeline::Subject;
use att_model::service::{CounterValue, ServiceRecord};
use att_model::{Launch, Result};
use rustc_hash::FxHashMap;

use super::plots::{Plots, Plotted};
use super::survey::widen;

/// The samples that wait for their launches, by dispatch id.
#[derive(Debug, Default)]
pub struct Streamed {
    launches: FxHashMap<u64, (Launch, Vec<(u64, CounterValue)>)>,
    /// The values beyond the room.
    left_out: u64,
}

impl Streamed {
    /// Keeps the values of the first launches, up to `room`, and those of a launch whole or not at all.
    pub fn gather(subject: &Subject<'_>, mut room: u64) -> Result<Self> {
        let mut streamed = Self::default();
        let mut cut_from = u64::MAX;
        subject.each(|record| {
            let ServiceRecord::Spm(spm) = record else { return Ok(()) };
            let (id, count) = (spm.launch.dispatch_id, spm.values.len() as u64);
            if count > room {
                cut_from = cut_from.min(id);
            }
            if id < cut_from {
                room -= count;
                streamed.launches.entry(id).or_insert((spm.launch, Vec::new())).1.extend(&spm.values);
            } else {
                streamed.left_out += count;
            }
            Ok(())
        })?;
        let cut = streamed.launches.extract_if(|&id, _| id >= cut_from);
        streamed.left_out += cut.map(|(_, (_, values))| values.len() as u64).sum::<u64>();
        Ok(streamed)
    }

    /// Plots a launch's samples, if it has any.
    pub fn place(&mut self, dispatch_id: u64, time: &Range<i64>, plots: &mut Plots) {
        let Some((launch, values)) = self.launches.remove(&dispatch_id) else { return };
        for (counter, sums) in intervals(&values) {
            let edge = |at: usize| {
                time.start + ((time.end - time.start) as f64 * at as f64 / sums.len() as f64) as i64
            };
            for (at, &sum) in sums.iter().enumerate() {
                let plot = (launch.shape.agent, Plotted::Streamed(counter));
                plots.point(plot, &(edge(at)..edge(at + 1).max(edge(at) + 1)), dispatch_id, sum);
            }
        }
    }

    /// Plots all samples, each launch's from its first stamp to its last.
    pub fn place_by_stamps(&mut self, plots: &mut Plots) {
        let mut spans = Vec::new();
        for (&dispatch_id, (_, values)) in &self.launches {
            let mut stamps = None;
            values.iter().for_each(|&(stamp, _)| widen(&mut stamps, stamp, stamp));
            spans.extend(stamps.map(|stamps| (stamps, dispatch_id)));
        }
        spans.sort_unstable();
        spans
            .into_iter()
            .for_each(|((first, last), dispatch_id)| self.place(dispatch_id, &(first..last), plots));
    }

    /// How many values were beyond the room, and how many have no timed launch.
    pub fn unplaced(&self) -> (u64, u64) {
        (self.left_out, self.launches.values().map(|(_, values)| values.len() as u64).sum())
    }
}

/// For each counter, its sum in each of as many equal intervals as its longest instance has samples.
fn intervals(values: &[(u64, CounterValue)]) -> BTreeMap<u64, Vec<f64>> {
    let mut instances = BTreeMap::<_, Vec<(u64, f64)>>::new();
    for (stamp, value) in values.iter().filter(|(_, value)| value.value.is_finite()) {
        instances.entry((value.counter, value.place)).or_default().push((*stamp, value.value));
    }
    let mut counters = BTreeMap::<u64, Vec<f64>>::new();
    for (&(counter, _), samples) in &mut instances {
        samples.sort_by_key(|&(stamp, _)| stamp);
        let stamps = samples.chunk_by(|one, other| one.0 == other.0).count();
        let sums = counters.entry(counter).or_default();
        sums.resize(sums.len().max(stamps), 0.0);
    }
    for ((counter, _), samples) in instances {
        let sums = counters.entry(counter).or_default();
        // Each XCC has its own clock.
        let (first, last) = (samples[0].0, samples[samples.len() - 1].0);
        for (stamp, value) in samples {
            let share = (stamp - first) as f64 / (last - first).max(1) as f64;
            let at = (share * (sums.len() - 1) as f64).round() as usize;
            sums[at] += value;
        }
    }
    counters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instances_with_their_own_clocks_are_summed_by_interval() {
        let sample = |stamp, xcc, value| {
            (stamp, CounterValue { counter: 7, value, place: Some([xcc, 0, 0, 0, 0, 0]) })
        };
        let one = [sample(100, 0, 1.0), sample(110, 0, 2.0), sample(120, 0, 3.0)];
        let other_with_a_gap = [sample(5020, 1, 30.0), sample(5000, 1, 10.0)];
        assert_eq!(intervals(&[&one[..], &other_with_a_gap].concat())[&7], [11.0, 2.0, 33.0]);
    }
}
