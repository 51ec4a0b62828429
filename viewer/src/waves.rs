//! Packs waves as they stream by, until the page is full.

use std::ops::Range;

use att_analysis::{Class, Model, Span, Timeline};
use att_model::{Category, Wave, WaveKey, WaveState};
use serde::Serialize;

use crate::listing::Listing;
use crate::pack::Columns;
use crate::pipes::Pipes;

/// The state that the page adds to the decoder's, for which a wave that was switched out still executes.
const SWITCHED_OUT: u8 = WaveState::STALL.0 + 1;

/// A wave, and how many values of it the columns hold.
#[derive(Debug, Default, Serialize)]
pub struct WaveEntry {
    pub name: String,
    se: u32,
    cu: u8,
    simd: u8,
    slot: u8,
    begin: i64,
    end: i64,
    /// Those that the selectors chose.
    pub instructions: usize,
    /// Those that the page holds.
    pub embedded: usize,
    /// When they ran.
    shown: (i64, i64),
    states: usize,
    slices: usize,
    iterations: usize,
}

pub struct Packer<'a> {
    model: &'a Model,
    /// Instructions that still fit.
    room: usize,
    timeline: Timeline,
    pub listing: Listing,
    pub columns: Columns,
    pub waves: Vec<WaveEntry>,
    /// Those of all waves, chosen or not.
    pub lives: Vec<(WaveKey, Span)>,
    pub pipes: Pipes,
    /// For each class, whether any embedded cycle has it.
    pub seen: [bool; Class::ALL.len()],
}

impl<'a> Packer<'a> {
    pub fn new(model: &'a Model, listing: Listing, room: u64) -> Self {
        Self {
            model,
            room: usize::try_from(room).unwrap_or(usize::MAX),
            timeline: Timeline::default(),
            listing,
            columns: Columns::default(),
            waves: Vec::new(),
            lives: Vec::new(),
            pipes: Pipes::default(),
            seen: Default::default(),
        }
    }

    pub fn add(&mut self, wave: &Wave) {
        let mut timeline = std::mem::take(&mut self.timeline);
        self.model.fill(wave, &mut timeline);
        if !timeline.records.is_empty() && timeline.span.cycles() > 0 {
            self.lives.push((wave.key, timeline.span));
        }
        let chosen = self.model.chosen_span(wave, &timeline).filter(|_| !timeline.records.is_empty());
        let shown = chosen.and_then(|span| self.add_chosen(wave, &timeline, span));
        self.pipes.add(wave, &timeline.matrix, shown, &mut self.columns);
        self.timeline = timeline;
    }

    /// Returns the cycles that were embedded, if any.
    fn add_chosen(&mut self, wave: &Wave, timeline: &Timeline, mut span: Span) -> Option<Span> {
        for slice in timeline.slices.within(span).filter(|slice| slice.class != Class::Work) {
            if let Some(place) = self.listing.place(slice.code) {
                self.listing.code[place as usize].stalled += slice.span.cycles();
            }
        }
        let chosen = timeline.records_within(span);
        let mut records = chosen.start as usize..chosen.end as usize;
        let mut entry = WaveEntry {
            name: wave.key.to_string(),
            se: wave.key.shader_engine,
            cu: wave.cu,
            simd: wave.key.simd,
            slot: wave.key.slot,
            begin: timeline.span.start,
            end: timeline.span.end,
            instructions: records.len(),
            shown: (span.start, span.start),
            ..WaveEntry::default()
        };
        // Only a first wave is cut, so that no limit leaves the timeline empty.
        if self.waves.is_empty() && records.len() > self.room {
            records.end = records.start + self.room;
            span.end = timeline.records[records.end].time.clamp(span.start, span.end);
        }
        let fits = !records.is_empty() && records.len() <= self.room;
        if fits {
            self.room -= records.len();
            entry.embedded = records.len();
            entry.shown = (span.start, span.end);
            entry.states = self.pack_states(wave, timeline, span);
            entry.slices = self.pack_slices(timeline, span, records.clone());
            entry.iterations = self.pack_iterations(timeline, span);
            self.pack_records(timeline, records);
        }
        self.waves.push(entry);
        fits.then_some(span)
    }

    fn pack_records(&mut self, timeline: &Timeline, records: Range<usize>) {
        let columns = &mut self.columns;
        let mut waits = timeline.waits.iter().peekable();
        columns.time.last = timeline.span.start;
        for index in records.clone() {
            let record = &timeline.records[index];
            columns.time.push_delta(record.time);
            columns.row.push_delta(self.listing.place(record.code).map_or(-1, i64::from));
            columns.duration.push(record.duration);
            columns.stall.push(record.stall);
            columns.category.push(record.category.0);
            // A wait for two counters points at the load that held it longer.
            let passed = std::iter::from_fn(|| waits.next_if(|wait| wait.record as usize <= index));
            let own = passed.filter(|wait| wait.record as usize == index).max_by_key(|wait| wait.stall);
            let culprit =
                own.and_then(|wait| wait.culprit).filter(|&load| records.contains(&(load as usize)));
            columns.culprit.push(culprit.map_or(0, |load| index as i64 - i64::from(load)));
        }
    }

    fn pack_states(&mut self, wave: &Wave, timeline: &Timeline, span: Span) -> usize {
        let (mut packed_until, mut count) = (span.start, 0);
        let mut pack_until = |end: i64, state: u8| {
            if end.min(span.end) > packed_until {
                self.columns.state.push(state);
                self.columns.state_length.push(end.min(span.end) - packed_until);
                (packed_until, count) = (end.min(span.end), count + 1);
            }
        };
        let mut absences = absences(timeline).peekable();
        let mut end = wave.begin;
        for state in &wave.timeline {
            end = end.saturating_add(state.duration.into());
            let number = if state.state.0 < SWITCHED_OUT { state.state.0 } else { WaveState::EMPTY.0 };
            while let Some(absence) = absences.next_if(|absence| absence.start < end) {
                pack_until(absence.start, number);
                pack_until(absence.end, SWITCHED_OUT);
            }
            pack_until(end, number);
        }
        count
    }

    /// A slice names its row of code, not its record: that is the next one to run the row.
    fn pack_slices(&mut self, timeline: &Timeline, span: Span, records: Range<usize>) -> usize {
        let records = &timeline.records[records];
        let (mut owner, mut count) = (0, 0);
        self.columns.slice_owner.last = 0;
        for slice in timeline.slices.within(span) {
            while let [current, next, ..] = &records[owner..] {
                let is_past = match (current.code == slice.code, next.code == slice.code) {
                    (true, false) => false,
                    (false, true) => true,
                    _ => next.time <= slice.span.start,
                };
                if !is_past {
                    break;
                }
                owner += 1;
            }
            // The wait at a wave's end is charged to an access that may lie well before it.
            let earlier_access = match slice.class {
                Class::Drain => records.iter().rposition(|record| record.code == slice.code),
                _ => None,
            };
            self.columns.slice.push(slice.class as u8);
            self.columns.slice_length.push(slice.span.end - slice.span.start);
            self.columns.slice_owner.push_delta(earlier_access.unwrap_or(owner) as i64);
            self.seen[slice.class as usize] = true;
            count += 1;
        }
        count
    }

    fn pack_iterations(&mut self, timeline: &Timeline, span: Span) -> usize {
        let mut count = 0;
        for iteration in timeline.iterations.iter().filter(|pass| pass.span.clip(span).cycles() > 0) {
            self.columns.iteration_loop.push(iteration.loop_id as i64);
            self.columns.iteration_number.push(iteration.number);
            self.columns.iteration_start.push_delta(iteration.span.start);
            self.columns.iteration_length.push(iteration.span.end - iteration.span.start);
            self.columns.iteration_full.push(iteration.full);
            count += 1;
        }
        count
    }
}

/// When a wave was switched out: as the report counts it, from each switch to the next instruction.
fn absences(timeline: &Timeline) -> impl Iterator<Item = Span> {
    let records = if timeline.context_switches > 0 { &timeline.records[..] } else { &[] };
    let switches = records.iter().enumerate().filter(|(_, record)| record.category == Category::CONTEXT);
    switches.map(|(at, switch)| {
        Span::new(switch.time, records.get(at + 1).map_or(timeline.span.end, |next| next.time))
    })
}
