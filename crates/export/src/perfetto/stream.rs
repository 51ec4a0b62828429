//! Writes Perfetto's packets, sending each text only once.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use att_model::SourceFrame;
use prost::Message;
use rustc_hash::FxHashMap;

use super::messages::{Detail, Event, Interned, Location, Packet, Text, Track};
use crate::tracks::{Bar, Value};

/// The numbers of the texts of one kind.
#[derive(Debug, Default)]
struct Numbers(FxHashMap<String, u64>);

impl Numbers {
    /// The number of `text`, which joins `unsent` if it is new.
    fn of(&mut self, text: &str, unsent: &mut Vec<Text>) -> u64 {
        self.0.get(text).copied().unwrap_or_else(|| {
            let id = self.0.len() as u64 + 1;
            self.0.insert(text.to_owned(), id);
            unsent.push(Text { id, text: text.to_owned() });
            id
        })
    }
}

/// One sequence of packets.
#[derive(Debug)]
pub struct Stream {
    out: BufWriter<File>,
    buffer: Vec<u8>,
    tracks: u64,
    categories: Numbers,
    names: Numbers,
    detail_names: Numbers,
    detail_texts: Numbers,
    files: Numbers,
    locations: FxHashMap<(u64, Option<u32>), u64>,
}

impl Stream {
    pub fn new(file: File) -> io::Result<Self> {
        let mut stream = Self {
            out: BufWriter::with_capacity(1 << 16, file),
            buffer: Vec::new(),
            tracks: 0,
            categories: Numbers::default(),
            names: Numbers::default(),
            detail_names: Numbers::default(),
            detail_texts: Numbers::default(),
            files: Numbers::default(),
            locations: FxHashMap::default(),
        };
        stream.send(Packet { sequence_flags: Packet::CLEARS_STATE, ..Packet::default() })?;
        Ok(stream)
    }

    fn send(&mut self, packet: Packet) -> io::Result<()> {
        self.buffer.clear();
        self.buffer.push(Packet::KEY);
        Packet { sequence_id: 1, ..packet }.encode_length_delimited(&mut self.buffer)?;
        self.out.write_all(&self.buffer)
    }

    fn event(&mut self, time: i64, event: Event, interned: Option<Interned>) -> io::Result<()> {
        let (timestamp, event) = (Some(time.cast_unsigned()), Some(event));
        self.send(Packet {
            timestamp,
            event,
            interned,
            sequence_flags: Packet::NEEDS_STATE,
            ..Packet::default()
        })
    }

    /// Declares a track, and gives its id.
    pub fn track(&mut self, track: Track) -> io::Result<u64> {
        self.tracks += 1;
        self.send(Packet { track: Some(Track { uuid: self.tracks, ..track }), ..Packet::default() })?;
        Ok(self.tracks)
    }

    pub fn sample(&mut self, track: u64, time: i64, value: f64) -> io::Result<()> {
        self.event(time, Event { kind: Event::COUNTER, track, value: Some(value), ..Event::default() }, None)
    }

    pub fn slice(&mut self, track: u64, bar: &Bar<'_>) -> io::Result<()> {
        let mut unsent = Interned::default();
        let begin = Event {
            kind: Event::SLICE_BEGIN,
            track,
            category: Some(self.categories.of(bar.category, &mut unsent.categories)),
            name: Some(self.names.of(bar.name, &mut unsent.names)),
            details: bar.details.iter().map(|&(name, value)| self.detail(name, value, &mut unsent)).collect(),
            location: bar.source.map(|frame| self.location(frame, &mut unsent.locations)),
            flows: bar.arrows_out.to_vec(),
            ending_flows: bar.arrows_in.to_vec(),
            value: None,
        };
        self.event(bar.time.start, begin, (unsent.encoded_len() > 0).then_some(unsent))?;
        self.event(bar.time.end, Event { kind: Event::SLICE_END, track, ..Event::default() }, None)
    }

    fn detail(&mut self, name: &str, value: Value<'_>, unsent: &mut Interned) -> Detail {
        let name = self.detail_names.of(name, &mut unsent.detail_names);
        match value {
            Value::Integer(number) => Detail { name, integer: Some(number), text: None },
            Value::Text(text) => Detail {
                name,
                integer: None,
                text: Some(self.detail_texts.of(text, &mut unsent.detail_texts)),
            },
        }
    }

    fn location(&mut self, frame: SourceFrame<'_>, unsent: &mut Vec<Location>) -> u64 {
        let (file, id) = (self.files.of(frame.path, &mut Vec::new()), self.locations.len() as u64 + 1);
        *self.locations.entry((file, frame.line)).or_insert_with(|| {
            unsent.push(Location { id, file: frame.path.to_owned(), line: frame.line });
            id
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}
