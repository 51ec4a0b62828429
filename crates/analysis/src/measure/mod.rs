//! Adds waves up, in memory that does not grow with their number.

mod ledger;
mod samples;
mod selected;
mod tally;
mod waits;
mod wave;

use std::collections::BTreeMap;

use att_model::{CodeTable, Wave};

use crate::pipe::{Capabilities, ComputeUnit, HeldWave};
use crate::replay::Script;
use crate::{Model, Timeline};
pub(crate) use ledger::Ledger;
pub(crate) use samples::Sample;
pub(crate) use selected::SelectedPart;
pub(crate) use tally::{LoopTally, Tally};
pub(crate) use waits::WaitTally;

/// Waves are held for the matrix pipe until they have this many slices.
const HELD_SLICES: usize = 1 << 18;

/// One pass over the waves of a dispatch.
pub(crate) struct Measure {
    capabilities: Capabilities,
    model: Model,
    tally: Tally,
    timeline: Timeline,
    engine: u32,
    units: BTreeMap<u8, ComputeUnit>,
    latest_end: i64,
    /// Every wave of the engine that began before this was taken to have come.
    horizon: i64,
    /// One came after all.
    overtaken: bool,
    held: usize,
    held_limit: usize,
}

impl Measure {
    pub fn new(capabilities: Capabilities, model: Model) -> Self {
        Self {
            tally: Tally::new(capabilities, &model),
            capabilities,
            model,
            timeline: Timeline::default(),
            engine: 0,
            units: BTreeMap::new(),
            latest_end: i64::MIN,
            horizon: i64::MIN,
            overtaken: false,
            held: 0,
            held_limit: HELD_SLICES,
        }
    }

    /// `lateness` is how long before the latest end so far a wave that is still to come may have begun.
    pub fn add(&mut self, code: &CodeTable, wave: &Wave, lateness: u64) {
        if wave.instructions.is_empty() {
            return;
        }
        if wave.key.shader_engine != self.engine {
            self.finish_engine();
            self.engine = wave.key.shader_engine;
        }
        self.model.program.extend(code);
        self.tally.grow(self.model.program.len());
        self.model.fill(wave, &mut self.timeline);
        let selected = self.tally.add_wave(&self.model, wave, &self.timeline);

        let life = self.timeline.span;
        self.overtaken |= life.start < self.horizon;
        self.latest_end = self.latest_end.max(life.end);
        let (serial, stays) = (self.tally.waves.count as u32, self.model.stays(&self.timeline));
        let mut held = HeldWave::new(wave.key, serial, &self.timeline, selected, stays, self.capabilities);
        let unit = self.units.entry(wave.cu).or_default();
        if self.capabilities.whole_workgroups && !unit.window.is_closed() {
            held.script = Script::new(wave.key.simd, &self.timeline, self.model.focus);
        }
        self.held += held.weight();
        unit.add(held, &self.model.scope);
        if self.held > self.held_limit {
            self.horizon = self.horizon.max(self.latest_end.saturating_sub_unsigned(lateness));
            self.units.values_mut().for_each(|unit| unit.advance(Some(self.horizon), &mut self.tally));
            self.held = self.units.values().map(ComputeUnit::weight).sum();
            self.held_limit = HELD_SLICES.max(self.held + self.held / 2);
        }
    }

    /// Whether what it took on trust is true of the whole trace.
    pub fn holds_for(&self, capabilities: Capabilities, model: &Model) -> bool {
        !self.overtaken && self.capabilities == capabilities && self.model.agrees_with(model)
    }

    pub fn finish(mut self) -> Tally {
        self.finish_engine();
        self.tally.close();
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
