//! Lays waves out as spans and counters, the same for every timeline format.

mod counters;

use std::collections::BTreeMap;
use std::ops::Range;

use att_analysis::{Address, Span};
use att_formats::TrackSpan;
use att_formats::Value::{Integer, Text};
use att_model::Result;
use rustc_hash::FxHashMap;

use self::counters::StateMeans;
use crate::excerpt::{Excerpt, LoopsAndWaits};
use crate::source_lines;
use crate::tracks::{Place, Row, Slot, Tracks};
use crate::walk::{Dispatch, Sink};

/// Feeds a timeline format.
#[derive(Debug)]
pub struct Timeline<T> {
    pub tracks: T,
    /// How many flows the file has.
    flows: u64,
    /// Of the open dispatch: the time that it covers so far, each row's source line, and each engine's states.
    extent: Option<Range<i64>>,
    source_lines: Vec<Option<String>>,
    states: BTreeMap<u32, StateMeans>,
}

/// The flows of one instruction.
#[derive(Debug, Default)]
struct Flows {
    leaving: Vec<u64>,
    ending: Vec<u64>,
}

impl<T: Tracks> Timeline<T> {
    pub fn new(tracks: T) -> Self {
        Self { tracks, flows: 0, extent: None, source_lines: Vec::new(), states: BTreeMap::new() }
    }

    /// A span as the formats need it, above 0 and in order. The dispatch's own span grows to hold it.
    fn time(&mut self, span: Span) -> Range<i64> {
        let start = span.start.max(1);
        let end = span.end.max(start);
        let extent = self.extent.get_or_insert(start..end);
        *extent = extent.start.min(start)..extent.end.max(end);
        start..end
    }

    fn life(&mut self, slot: Slot, excerpt: Excerpt<'_>) -> Result<()> {
        let wave = excerpt.wave;
        let instructions = Integer(wave.instructions.len() as i64);
        let details =
            &[("begin", Integer(wave.begin)), ("end", Integer(wave.end)), ("instructions", instructions)];
        let (time, name) = (self.time(excerpt.life()), &wave.key.to_string());
        self.tracks.span(
            slot,
            Row::Waves,
            &TrackSpan { time, name, category: "WAVE_LIFE", details, ..TrackSpan::default() },
        )?;
        for (state, cycles) in excerpt.states() {
            self.states.entry(wave.key.shader_engine).and_modify(|means| means.add(state, cycles));
            let span = TrackSpan {
                time: self.time(cycles),
                name: state.name(),
                category: "STATE_WAVE",
                ..TrackSpan::default()
            };
            self.tracks.span(slot, Row::States, &span)?;
        }
        Ok(())
    }

    fn iterations(&mut self, slot: Slot, excerpt: Excerpt<'_>, analysed: &LoopsAndWaits<'_>) -> Result<()> {
        for nested in &analysed.iterations {
            let (iteration, header) = (nested.iteration, excerpt.row(nested.first));
            let name = &format!("loop {}", Address(header.map_or(0, |row| row.pc.address)));
            let details = &[
                ("loop", Integer(iteration.loop_id as i64)),
                ("iteration", Integer(iteration.number.into())),
                ("full", Integer(iteration.full.into())),
            ];
            let (time, source) =
                (self.time(iteration.span.clip(excerpt.window)), header.and_then(|row| row.frames().next()));
            let span =
                TrackSpan { time, name, category: "LOOP_ITERATION", details, source, ..TrackSpan::default() };
            self.tracks.span(slot, Row::Iterations(nested.depth), &span)?;
        }
        Ok(())
    }

    /// A flow for each wait whose load is exported too, by the positions of both.
    fn flows(&mut self, excerpt: Excerpt<'_>, analysed: &LoopsAndWaits<'_>) -> FxHashMap<usize, Flows> {
        let mut flows = FxHashMap::<usize, Flows>::default();
        for link in &analysed.waits {
            if let Some(load) =
                link.load.filter(|&load| excerpt.window.contains(excerpt.wave.instructions[load].time))
            {
                self.flows += 1;
                flows.entry(load).or_default().leaving.push(self.flows);
                flows.entry(link.wait).or_default().ending.push(self.flows);
            }
        }
        flows
    }

    fn instructions(&mut self, slot: Slot, excerpt: Excerpt<'_>, analysed: &LoopsAndWaits<'_>) -> Result<()> {
        let (flows, no_flows) = (self.flows(excerpt, analysed), Flows::default());
        let mut waits = analysed.waits.iter().peekable();
        for step in excerpt.steps() {
            let time = self.time(Span::new(step.record.time, step.record.end()));
            let mut details = vec![("stall", Integer(step.record.stall.into()))];
            let address = step.row.map(|row| Address(row.pc.address).to_string()).unwrap_or_default();
            if let Some(row) = step.row {
                details.extend([
                    ("address", Text(&address)),
                    ("code_object", Integer(row.pc.code_object.cast_signed())),
                ]);
                details.extend((!row.source.is_empty()).then_some(("source", Text(&row.source))));
                let line = step.record.code.get().and_then(|index| self.source_lines.get(index)?.as_deref());
                details.extend(line.map(|line| ("source_text", Text(line))));
            }
            let mut loads = Vec::new();
            while let Some(wait) = waits.next_if(|wait| wait.wait <= step.index) {
                if let Some(load) = wait.load.and_then(|load| excerpt.row(load)) {
                    loads.push(format!("{} {}", Address(load.pc.address), load.text));
                }
            }
            let loads = loads.join("; ");
            if !loads.is_empty() {
                details.push(("inferred_load", Text(&loads)));
            }
            let flows = flows.get(&step.index).unwrap_or(&no_flows);
            let span = TrackSpan {
                time,
                name: step.row.map_or("unknown instruction", |row| &row.text),
                category: &["INST_", step.record.category.name()].concat(),
                details: &details,
                source: step.row.and_then(|row| row.frames().next()),
                flows_out: &flows.leaving,
                flows_in: &flows.ending,
            };
            self.tracks.span(slot, Row::Instructions, &span)?;
        }
        Ok(())
    }

    fn counter(&mut self, place: Place, name: &str, unit: &str, mut samples: Vec<(i64, f64)>) -> Result<()> {
        for (time, _) in &mut samples {
            *time = self.time(Span::new(*time, *time)).start;
        }
        if samples.is_empty() { Ok(()) } else { self.tracks.counter(place, name, unit, &samples) }
    }
}

impl<T: Tracks> Sink for Timeline<T> {
    fn open(&mut self, dispatch: &Dispatch<'_>) -> Result<()> {
        let means =
            |number| Some((number, StateMeans::new(dispatch.footprints.time(number)?.clip(dispatch.window))));
        self.states = dispatch.engines.iter().filter_map(|engine| means(engine.number())).collect();
        self.source_lines = source_lines::of(dispatch);
        self.tracks.open(&dispatch.heading)
    }

    fn wave(&mut self, _: &Dispatch<'_>, excerpt: Excerpt<'_>, analysed: &LoopsAndWaits<'_>) -> Result<()> {
        let key = excerpt.wave.key;
        let place = Place { shader_engine: key.shader_engine, cu: Some(excerpt.wave.cu) };
        let slot = Slot { place, simd: key.simd, slot: key.slot };
        self.life(slot, excerpt)?;
        self.iterations(slot, excerpt, analysed)?;
        self.instructions(slot, excerpt, analysed)
    }

    fn close(&mut self, dispatch: &Dispatch<'_>) -> Result<()> {
        let info = &dispatch.heading.info;
        for &engine in &dispatch.engines {
            let place = Place { shader_engine: engine.number(), cu: None };
            self.counter(place, "resident waves", "waves", counters::resident_waves(engine))?;
            for (state, samples) in self.states.remove(&engine.number()).iter().flat_map(StateMeans::curves) {
                self.counter(place, &format!("traced waves in {}, mean", state.name()), "waves", samples)?;
            }
            for ((cu, counter), samples) in counters::hardware(engine, info) {
                let name = crate::engines::counter_name(info, counter);
                self.counter(Place { cu: Some(cu), ..place }, &name, "per sample", samples)?;
            }
        }
        self.tracks.close(&dispatch.heading, self.extent.take().unwrap_or(1..1))
    }
}
