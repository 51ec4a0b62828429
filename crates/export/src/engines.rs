//! The chosen part of what a shader engine records beside its waves.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use att_analysis::{Scope, Span};
use att_model::{DispatchInfo, EngineRecords, Occupancy, Trace};

use crate::excerpt::Excerpt;

/// Where the chosen waves of each engine ran.
#[derive(Debug, Default)]
pub struct Footprints(BTreeMap<u32, Footprint>);

#[derive(Debug)]
struct Footprint {
    time: Span,
    cus: BTreeSet<u8>,
}

impl Footprints {
    pub fn add(&mut self, excerpt: Excerpt<'_>) {
        let life = excerpt.life();
        let fresh = || Footprint { time: life, cus: BTreeSet::new() };
        let footprint = self.0.entry(excerpt.wave.key.shader_engine).or_insert_with(fresh);
        footprint.time = footprint.time.hull(life);
        footprint.cus.insert(excerpt.wave.cu);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// From the first to the last chosen cycle of an engine's waves.
    pub fn time(&self, shader_engine: u32) -> Option<Span> {
        self.0.get(&shader_engine).map(|footprint| footprint.time)
    }

    /// The engines within `window`. Choosing waves or iterations narrows them to those waves' CUs and cycles.
    pub fn engines<'a>(&'a self, trace: &'a Trace, scope: &Scope, window: Span) -> Vec<Engine<'a>> {
        let narrowed = !scope.waves.is_empty() || scope.iterations.is_some();
        let choose = |records: &'a EngineRecords| {
            let footprint = if narrowed { Some(self.0.get(&records.health.shader_engine)?) } else { None };
            let time = footprint.map_or(window, |footprint| footprint.time);
            // A whole wave's end record lies on the cycle after its last.
            let end = time.end.saturating_add(scope.iterations.is_none().into());
            let window = Span::new(time.start, end).clip(window);
            Some(Engine { records, window, cus: footprint.map(|footprint| &footprint.cus) })
        };
        trace.engines.iter().filter_map(choose).collect()
    }
}

/// A shader engine, and the cycles and CUs of it that are exported.
#[derive(Debug, Clone, Copy)]
pub struct Engine<'a> {
    pub records: &'a EngineRecords,
    pub window: Span,
    cus: Option<&'a BTreeSet<u8>>,
}

/// What one counter of one CU counted since its previous sample.
#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub cu: u8,
    /// The counter's position among those asked for.
    pub counter: usize,
    pub time: i64,
    pub value: u16,
}

impl Engine<'_> {
    pub fn number(self) -> u32 {
        self.records.health.shader_engine
    }

    /// The values of the counters. A sample always has four; those beyond the named ones are padding.
    pub fn readings(self, info: &DispatchInfo) -> impl Iterator<Item = Reading> {
        let named = if info.counter_names.is_empty() { usize::MAX } else { info.counter_names.len() };
        let samples = self.records.counters.iter().filter(move |sample| self.has(sample.cu, sample.time));
        let readings = samples.flat_map(|sample| {
            sample.values().map(|(counter, value)| Reading {
                cu: sample.cu,
                counter,
                time: sample.time,
                value,
            })
        });
        readings.filter(move |reading| reading.counter < named)
    }

    /// The starts and ends of waves.
    pub fn occupancy(self) -> impl Iterator<Item = Occupancy> {
        self.records.occupancy.iter().copied().filter(move |record| self.has(record.cu, record.time))
    }

    /// Whether records of that CU are exported.
    pub fn has_cu(self, cu: u8) -> bool {
        self.cus.is_none_or(|cus| cus.contains(&cu))
    }

    fn has(self, cu: u8, time: i64) -> bool {
        self.window.contains(time) && self.has_cu(cu)
    }
}

/// A counter's name, or `counter_N` if the capture kept none.
pub fn counter_name(info: &DispatchInfo, counter: usize) -> Cow<'_, str> {
    info.counter_names.get(counter).map_or_else(|| format!("counter_{counter}").into(), Cow::from)
}
