//! Writes Perfetto's packets, sending each text only once.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use att_model::SourceFrame;
use prost::Message;
use rustc_hash::FxHashMap;

use super::messages::{Counter, Detail, Event, Interned, Location, Packet, Process, Text, Track};
use crate::lanes::Lanes;
use crate::{TextIds, TrackSpan, Value};

/// A track that has been declared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TrackId(u64);

/// A row whose spans may overlap without nesting. It appears with its first span.
///
/// Each of its lanes is a track. Perfetto shows siblings of one name as a single row.
#[derive(Debug)]
pub struct Row {
    /// What each of its lanes is declared as.
    lane: Track,
    lanes: Lanes,
    tracks: Vec<TrackId>,
}

impl Row {
    /// Siblings are shown by ascending `rank`.
    pub fn new(parent: TrackId, name: String, rank: i32) -> Self {
        Self { lane: descriptor(Some(parent), name, rank), lanes: Lanes::default(), tracks: Vec::new() }
    }

    /// A row whose spans come by their starts, and lie under those that enclose them.
    pub fn nesting(parent: TrackId, name: String, rank: i32) -> Self {
        Self { lanes: Lanes::nesting(), ..Self::new(parent, name, rank) }
    }

    /// The track to put other rows under, once this one has a span.
    pub fn track(&self) -> Option<TrackId> {
        self.tracks.first().copied()
    }
}

fn descriptor(parent: Option<TrackId>, name: String, rank: i32) -> Track {
    let parent = parent.map(|parent| parent.0);
    Track { parent, name, rank, child_ordering: Track::BY_RANK, ..Track::default() }
}

/// The ids of the interned texts of one kind.
#[derive(Debug, Default)]
struct Interner(TextIds);

impl Interner {
    /// The id of `text`, which joins `unsent` if it is new.
    fn id(&mut self, text: &str, unsent: &mut Vec<Text>) -> u64 {
        let (number, is_new) = self.0.id(text);
        // Perfetto takes id 0 for "none".
        let id = number + 1;
        if is_new {
            unsent.push(Text { id, text: text.to_owned() });
        }
        id
    }
}

/// A trace that is being written, as one sequence of packets.
#[derive(Debug)]
pub struct Writer {
    out: BufWriter<File>,
    buffer: Vec<u8>,
    last_track: u64,
    categories: Interner,
    names: Interner,
    detail_names: Interner,
    detail_texts: Interner,
    files: Interner,
    /// By file and line.
    locations: FxHashMap<(u64, Option<u32>), u64>,
}

impl Writer {
    /// Starts a trace.
    pub fn new(file: File) -> io::Result<Self> {
        let mut writer = Self {
            out: BufWriter::with_capacity(1 << 16, file),
            buffer: Vec::new(),
            last_track: 0,
            categories: Interner::default(),
            names: Interner::default(),
            detail_names: Interner::default(),
            detail_texts: Interner::default(),
            files: Interner::default(),
            locations: FxHashMap::default(),
        };
        writer.send(Packet { sequence_flags: Packet::CLEARS_STATE, ..Packet::default() })?;
        Ok(writer)
    }

    /// Adds a track, whose spans must nest. Siblings are shown by ascending `rank`.
    pub fn track(&mut self, parent: Option<TrackId>, name: String, rank: i32) -> io::Result<TrackId> {
        self.declare(descriptor(parent, name, rank))
    }

    /// Adds the track of a process, by which queries find the tracks under it.
    pub fn process(&mut self, pid: u32, name: String) -> io::Result<TrackId> {
        let process = Some(Process { pid: pid.cast_signed(), name: name.clone() });
        self.declare(Track { process, ..descriptor(None, name, 0) })
    }

    /// Adds a track of samples.
    pub fn counter(&mut self, parent: TrackId, name: String, rank: i32, unit: &str) -> io::Result<TrackId> {
        let counter = Some(Counter { unit: unit.to_owned() });
        self.declare(Track { counter, ..descriptor(Some(parent), name, rank) })
    }

    /// Adds a counter's value, which holds until its next one.
    pub fn sample(&mut self, TrackId(track): TrackId, time: i64, value: f64) -> io::Result<()> {
        self.event(time, Event { kind: Event::COUNTER, track, value: Some(value), ..Event::default() }, None)
    }

    /// Adds a span to a track.
    pub fn span(&mut self, TrackId(track): TrackId, span: &TrackSpan<'_>) -> io::Result<()> {
        let mut unsent = Interned::default();
        let begin = Event {
            kind: Event::SLICE_BEGIN,
            track,
            category: Some(self.categories.id(span.category, &mut unsent.categories)),
            name: Some(self.names.id(span.name, &mut unsent.names)),
            details: span
                .details
                .iter()
                .map(|&(name, value)| self.detail(name, value, &mut unsent))
                .collect(),
            location: span.source.map(|frame| self.location(frame, &mut unsent.locations)),
            flows: span.flows_out.to_vec(),
            ending_flows: span.flows_in.to_vec(),
            value: None,
        };
        self.event(span.time.start, begin, (unsent.encoded_len() > 0).then_some(unsent))?;
        self.event(span.time.end, Event { kind: Event::SLICE_END, track, ..Event::default() }, None)
    }

    /// Adds a span to the first lane of the row that is free, or else to a new one.
    pub fn span_in_row(&mut self, row: &mut Row, span: &TrackSpan<'_>) -> io::Result<()> {
        let lane = row.lanes.place(&span.time);
        if lane == row.tracks.len() {
            row.tracks.push(self.declare(row.lane.clone())?);
        }
        self.span(row.tracks[lane], span)
    }

    /// Ends the trace.
    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn declare(&mut self, track: Track) -> io::Result<TrackId> {
        self.last_track += 1;
        self.send(Packet { track: Some(Track { uuid: self.last_track, ..track }), ..Packet::default() })?;
        Ok(TrackId(self.last_track))
    }

    fn event(&mut self, time: i64, event: Event, interned: Option<Interned>) -> io::Result<()> {
        self.send(Packet {
            timestamp: Some(time.cast_unsigned()),
            event: Some(event),
            interned,
            sequence_flags: Packet::NEEDS_STATE,
            ..Packet::default()
        })
    }

    fn send(&mut self, packet: Packet) -> io::Result<()> {
        self.buffer.clear();
        self.buffer.push(Packet::KEY);
        Packet { sequence_id: 1, ..packet }.encode_length_delimited(&mut self.buffer)?;
        self.out.write_all(&self.buffer)
    }

    fn detail(&mut self, name: &str, value: Value<'_>, unsent: &mut Interned) -> Detail {
        let name = self.detail_names.id(name, &mut unsent.detail_names);
        match value {
            Value::Integer(number) => Detail { name, integer: Some(number), text: None },
            Value::Text(text) => {
                let text = self.detail_texts.id(text, &mut unsent.detail_texts);
                Detail { name, integer: None, text: Some(text) }
            }
        }
    }

    fn location(&mut self, frame: SourceFrame<'_>, unsent: &mut Vec<Location>) -> u64 {
        // A location carries its file's name itself, so this id is only a key and is never sent.
        let file = self.files.id(frame.path, &mut Vec::new());
        let next_id = self.locations.len() as u64 + 1;
        *self.locations.entry((file, frame.line)).or_insert_with(|| {
            unsent.push(Location { id: next_id, file: frame.path.to_owned(), line: frame.line });
            next_id
        })
    }
}
