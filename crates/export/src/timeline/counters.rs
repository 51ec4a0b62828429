//! The samples of a timeline's counters.

use std::collections::BTreeMap;

use att_analysis::Span;
use att_model::{DispatchInfo, WaveState};

use crate::engines::Engine;

/// Times, each with the value from then on.
pub type Samples = Vec<(i64, f64)>;

/// The hardware counters, by CU and position.
pub fn hardware(engine: Engine<'_>, info: &DispatchInfo) -> BTreeMap<(u8, usize), Samples> {
    let mut counters = BTreeMap::<_, Samples>::new();
    for reading in engine.readings(info) {
        counters.entry((reading.cu, reading.counter)).or_default().push((reading.time, reading.value.into()));
    }
    counters
}

/// How many waves the engine's exported CUs hold, traced or not.
pub fn resident_waves(engine: Engine<'_>) -> Samples {
    let mut changes = BTreeMap::<i64, i64>::new();
    for record in engine.records.occupancy.iter().filter(|record| engine.has_cu(record.cu)) {
        *changes.entry(record.time.max(engine.window.start)).or_default() +=
            if record.start { 1 } else { -1 };
    }
    let mut waves = 0;
    let samples = changes.range(..engine.window.end).map(|(&time, change)| {
        waves += change;
        (time, waves.max(0) as f64)
    });
    samples.collect()
}

/// How many waves are in each state, averaged over equal steps: the exact curves would outweigh the waves.
#[derive(Debug)]
pub struct StateMeans {
    time: Span,
    step: i64,
    /// For each step, the cycles that waves spent in each of [`STATES`].
    cycles: Vec<[u64; STATES.len()]>,
}

const STATES: [WaveState; 4] = [WaveState::IDLE, WaveState::EXEC, WaveState::WAIT, WaveState::STALL];
const MOST_STEPS: u64 = 500;
const SHORTEST_STEP: u64 = 16;

impl StateMeans {
    pub fn new(time: Span) -> Self {
        let time = time.clip(Span::ALL);
        let step = time.cycles().div_ceil(MOST_STEPS).max(SHORTEST_STEP);
        Self {
            time,
            step: step as i64,
            cycles: vec![[0; STATES.len()]; time.cycles().div_ceil(step) as usize],
        }
    }

    fn step_span(&self, index: usize) -> Span {
        let start = self.time.start + index as i64 * self.step;
        Span::new(start, start + self.step).clip(self.time)
    }

    pub fn add(&mut self, state: WaveState, span: Span) {
        let span = span.clip(self.time);
        let Some(column) = STATES.iter().position(|&known| known == state).filter(|_| span.cycles() > 0)
        else {
            return;
        };
        let index = |time: i64| ((time - self.time.start) / self.step) as usize;
        for index in index(span.start)..=index(span.end - 1) {
            self.cycles[index][column] += self.step_span(index).clip(span).cycles();
        }
    }

    /// The curve of each state that occurred. It ends at 0.
    pub fn curves(&self) -> impl Iterator<Item = (WaveState, Samples)> {
        STATES.into_iter().enumerate().filter_map(|(column, state)| {
            let means = self.cycles.iter().enumerate().map(|(index, cycles)| {
                let span = self.step_span(index);
                (span.start, cycles[column] as f64 / span.cycles() as f64)
            });
            let mut samples: Samples = means.chain([(self.time.end, 0.0)]).collect();
            samples.dedup_by_key(|(_, mean)| *mean);
            (samples.len() > 1).then_some((state, samples))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn states_are_averaged_over_steps_and_the_last_step_is_short() {
        let mut means = StateMeans::new(Span::new(100, 140));
        means.add(WaveState::WAIT, Span::new(108, 500));
        means.add(WaveState::WAIT, Span::new(132, 136));
        let expected = vec![(100, 0.5), (116, 1.0), (132, 1.5), (140, 0.0)];
        assert_eq!(means.curves().collect::<Vec<_>>(), [(WaveState::WAIT, expected)]);
    }
}
