//! The last step of a pass: holds each wave until those that overlap it have come, and adds what they did together.

use std::collections::BTreeMap;

use super::tally::Tally;
use crate::pipe::{Capabilities, ComputeUnit, HeldWave};
use crate::{Model, Scope};

/// Waves are held for the matrix pipe until they have this many slices.
const HELD_SLICES: usize = 1 << 18;

/// A wave that has been added up by itself.
pub(super) struct Arrival {
    pub wave: HeldWave,
    pub cu: u8,
    /// The rows of the code table so far.
    pub rows: usize,
    /// How long before the latest end so far a wave that is still to come may have begun.
    pub lateness: u64,
    /// Samples with this key or a higher one are no longer kept.
    pub dropped_samples: Option<u64>,
}

/// The traced CUs of the engine at hand.
pub(super) struct Units {
    /// Only the sums that [`Tally::take_over`] names are added to.
    tally: Tally,
    scope: Scope,
    engine: u32,
    units: BTreeMap<u8, ComputeUnit>,
    latest_end: i64,
    /// Every wave of the engine that began before this was taken to have come.
    horizon: i64,
    /// One came after all.
    pub overtaken: bool,
    held: usize,
    held_limit: usize,
}

impl Units {
    pub fn new(capabilities: Capabilities, model: &Model) -> Self {
        Self {
            tally: Tally::new(capabilities, model),
            scope: model.scope.clone(),
            engine: 0,
            units: BTreeMap::new(),
            latest_end: i64::MIN,
            horizon: i64::MIN,
            overtaken: false,
            held: 0,
            held_limit: HELD_SLICES,
        }
    }

    pub fn add(&mut self, Arrival { mut wave, cu, rows, lateness, dropped_samples }: Arrival) {
        if wave.key.shader_engine != self.engine {
            self.finish_engine();
            self.engine = wave.key.shader_engine;
        }
        self.tally.grow(rows);
        if let Some(key) = dropped_samples {
            self.tally.pipe.busy_in_samples.split_off(&key);
            wave.selected.iter_mut().for_each(|part| part.samples.retain(|&(_, own)| own < key));
        }
        self.overtaken |= wave.life.start < self.horizon;
        self.latest_end = self.latest_end.max(wave.life.end);
        let unit = self.units.entry(cu).or_default();
        if unit.window.is_closed() {
            wave.script = None;
        }
        let weight = wave.weight();
        self.held += weight;
        unit.add(wave, &self.scope);
        if self.held > self.held_limit || weight > HELD_SLICES {
            self.horizon = self.horizon.max(self.latest_end.saturating_sub_unsigned(lateness));
            self.units.values_mut().for_each(|unit| unit.advance(Some(self.horizon), &mut self.tally));
            self.held = self.units.values().map(ComputeUnit::weight).sum();
            self.held_limit = HELD_SLICES.max(self.held + self.held / 2);
        }
    }

    pub fn finish(mut self) -> Tally {
        self.finish_engine();
        self.tally
    }

    fn finish_engine(&mut self) {
        for (cu, mut unit) in std::mem::take(&mut self.units) {
            unit.advance(None, &mut self.tally);
            self.tally.waves.units.insert((self.engine, cu));
            if unit.waves_in_focus > self.tally.window.0 && !unit.window.is_empty() {
                self.tally.window = (unit.waves_in_focus, unit.window);
            }
        }
        (self.latest_end, self.horizon, self.held, self.held_limit) = (i64::MIN, i64::MIN, 0, HELD_SLICES);
    }
}
