//! Packs waves as they stream by, until the page is full.

use std::collections::BTreeSet;
use std::ops::Range;

use att_analysis::{Class, Model, Onlooker, Slice, Span, Timeline};
use att_model::{Category, Instruction, Trace, Wave, WaveKey, WaveState};
use serde::Serialize;

use crate::pack::{self, Columns};
use crate::pipes::{PipeEntry, Pipes};
use crate::tracks::{self, TrackEntry};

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

/// How much of a dispatch may be embedded.
#[derive(Debug, Clone, Copy, Default)]
pub struct Room {
    pub instructions: u64,
    pub points: u64,
}

/// The timeline of a dispatch, as the page holds it.
pub struct PackedWaves {
    pub room: Room,
    /// The same for each page of one trace, whatever it leaves out.
    pub id: String,
    pub waves: Vec<WaveEntry>,
    pub pipes: Vec<PipeEntry>,
    pub tracks: Vec<TrackEntry>,
    pub tracks_left_out: usize,
    /// For each class, whether any embedded cycle has it.
    pub seen: [bool; Class::ALL.len()],
    /// For each row of the code table, the chosen cycles that were not work. Those at its end may be left out.
    pub stalled: Vec<u64>,
    pub column_sizes: Vec<(&'static str, usize)>,
    pub columns: String,
}

impl PackedWaves {
    /// Whether it is as good as what `room` would give. A little more is not worth another pass.
    pub fn serves_for(&self, room: Room) -> bool {
        let is_whole = self.waves.iter().all(|wave| wave.embedded == wave.instructions);
        let embedded: usize = self.waves.iter().map(|wave| wave.embedded).sum();
        let had_enough = is_whole || self.room.instructions >= room.instructions - room.instructions / 16;
        had_enough && embedded as u64 <= room.instructions
    }
}

#[derive(Default)]
pub struct Packer {
    room: Room,
    /// Instructions that still fit.
    left: usize,
    columns: Columns,
    waves: Vec<WaveEntry>,
    /// Those of all waves, chosen or not.
    lives: Vec<(WaveKey, Span)>,
    /// The shader engines and CUs of all waves.
    traced: BTreeSet<(u32, u8)>,
    pipes: Pipes,
    seen: [bool; Class::ALL.len()],
    stalled: Vec<u64>,
}

impl Onlooker for Packer {
    fn start_over(&mut self) {
        *self = Self::new(self.room);
    }

    fn see(&mut self, model: &Model, wave: &Wave, timeline: &Timeline) {
        self.traced.insert((wave.key.shader_engine, wave.cu));
        if timeline.span.cycles() > 0 {
            self.lives.push((wave.key, timeline.span));
        }
        self.stalled.resize(model.rows(), 0);
        let shown = model.chosen_span(wave, timeline).and_then(|span| self.add_chosen(wave, timeline, span));
        self.pipes.add(wave, timeline.matrix(), shown, &mut self.columns);
        self.columns.all().into_iter().for_each(|(_, column)| column.deflate_ahead());
    }
}

impl Packer {
    pub fn new(room: Room) -> Self {
        Self { room, left: usize::try_from(room.instructions).unwrap_or(usize::MAX), ..Self::default() }
    }

    pub fn finish(self, trace: &Trace) -> PackedWaves {
        let Self { room, mut columns, waves, lives, traced, pipes, seen, stalled, .. } = self;
        let pipes = pipes.finish(&mut columns);
        let (tracks, tracks_left_out) = tracks::pack(trace, &traced, room.points, &mut columns);
        let id =
            pack::identity(lives.iter().map(|(key, life)| format!("{key} {} {}\n", life.start, life.end)));
        let (column_sizes, columns) = pack::columns_blob(columns.all());
        PackedWaves { room, id, waves, pipes, tracks, tracks_left_out, seen, stalled, column_sizes, columns }
    }

    /// Returns the cycles that were embedded, if any.
    fn add_chosen(&mut self, wave: &Wave, timeline: &Timeline, mut span: Span) -> Option<Span> {
        let stalled = &mut self.stalled[..];
        for slice in timeline.slices.within(span) {
            if let Some(sum) = stalled.get_mut(slice.code.0 as usize) {
                *sum += u64::from(slice.class != Class::Work) * slice.span.cycles();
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
        if self.waves.is_empty() && records.len() > self.left {
            records.end = records.start + self.left;
            span.end = timeline.records()[records.end].time.clamp(span.start, span.end);
        }
        let fits = !records.is_empty() && records.len() <= self.left;
        if fits {
            self.left -= records.len();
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

    fn pack_records(&mut self, timeline: &Timeline, range: Range<usize>) {
        let (columns, records) = (&mut self.columns, &timeline.records()[range.clone()]);
        // The time since the record before ended, and the cycles beyond the stall, are mostly the same few values.
        let mut end = timeline.span.start;
        let gap = |record: &Instruction| record.time - std::mem::replace(&mut end, record.end());
        columns.gap.extend(records.iter().map(gap));
        columns
            .work
            .extend(records.iter().map(|record| i64::from(record.duration) - i64::from(record.stall)));
        columns.stall.extend(records.iter().map(|record| record.stall.into()));
        columns.category.extend(records.iter().map(|record| record.category.0.into()));
        // A row of the code table plus one, or 0 without a PC.
        let mut last = 0;
        let rows = records.iter().map(|record| i64::from(record.code.0.wrapping_add(1)));
        columns.row.extend(rows.map(|row| row - std::mem::replace(&mut last, row)));

        let mut distances = vec![0; records.len()];
        for waits in timeline.waits().chunk_by(|one, other| one.record == other.record) {
            // A wait for two counters points at the load that held it longer.
            let Some(wait) = waits.iter().max_by_key(|wait| wait.stall) else { continue };
            if let Some(load) = wait.culprit.filter(|&load| range.contains(&(load as usize)))
                && range.contains(&(wait.record as usize))
            {
                distances[wait.record as usize - range.start] = wait.record - load;
            }
        }
        columns.culprit.extend(distances.into_iter().map(i64::from));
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
        let records = &timeline.records()[records];
        let (mut owner, mut last_owner, mut count, mut seen) = (0, 0, 0, self.seen);
        let class_and_step = |slice: Slice| {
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
            let own = earlier_access.unwrap_or(owner) as i64;
            seen[slice.class as usize] = true;
            count += 1;
            // The two go together, so they take less room as one number.
            (own - std::mem::replace(&mut last_owner, own)) * Class::ALL.len() as i64 + slice.class as i64
        };
        self.columns.slice.extend(timeline.slices.within(span).map(class_and_step));
        self.columns
            .slice_length
            .extend(timeline.slices.within(span).map(|slice| slice.span.end - slice.span.start));
        self.seen = seen;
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
    let records = if timeline.context_switches > 0 { timeline.records() } else { &[] };
    let switches = records.iter().enumerate().filter(|(_, record)| record.category == Category::CONTEXT);
    switches.map(|(at, switch)| {
        Span::new(switch.time, records.get(at + 1).map_or(timeline.span.end, |next| next.time))
    })
}
