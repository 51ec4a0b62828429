//! A timeline as a Perfetto trace: a tree of dispatch, CU, wave slot and row.

mod lanes;
mod messages;
mod stream;

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use att_model::{IoContext, Result};
use rustc_hash::FxHashMap;

use self::lanes::Lanes;
use self::messages::{Counter, Track};
use self::stream::Stream;
use crate::heading::Heading;
use crate::tracks::{Bar, Place, Row, Slot, TIME_UNIT, Tracks, Value};

/// A trace that is being written.
#[derive(Debug)]
pub struct Perfetto<'a> {
    stream: Stream,
    /// The file's name, for errors.
    path: &'a Path,
    /// The open dispatch's track, and those below it.
    root: u64,
    places: FxHashMap<Place, u64>,
    slots: FxHashMap<Slot, u64>,
    rows: FxHashMap<(Slot, Row), Lanes>,
}

impl<'a> Perfetto<'a> {
    pub fn new(file: File, path: &'a Path) -> Result<Self> {
        let stream = Stream::new(file).at("write", path)?;
        let (places, slots, rows) = Default::default();
        Ok(Self { stream, path, root: 0, places, slots, rows })
    }

    pub fn finish(self) -> Result<()> {
        self.stream.finish().at("write", self.path)
    }

    fn place(&mut self, place: Place) -> io::Result<u64> {
        if let Some(&track) = self.places.get(&place) {
            return Ok(track);
        }
        let rank =
            place.shader_engine.wrapping_mul(512).wrapping_add(place.cu.map_or(0, |cu| u32::from(cu) + 1));
        let track = self.stream.track(child(self.root, place.to_string(), rank.cast_signed()))?;
        self.places.insert(place, track);
        Ok(track)
    }

    /// What each lane of a row is declared as. The slot's own track holds its waves.
    fn lane(&mut self, slot: Slot, row: Row) -> io::Result<Track> {
        let (name, rank) = match row {
            Row::Waves => {
                let rank = i32::from(slot.simd) << 8 | i32::from(slot.slot);
                return Ok(child(self.place(slot.place)?, slot.name(), rank));
            }
            Row::Iterations(0) => ("iterations".to_owned(), 0),
            Row::Iterations(depth) => (format!("iterations, depth {depth}"), depth.cast_signed()),
            Row::States => ("states".to_owned(), i32::MAX - 1),
            Row::Instructions => ("instructions".to_owned(), i32::MAX),
        };
        Ok(child(self.slots.get(&slot).copied().unwrap_or(self.root), name, rank))
    }

    fn slice(&mut self, slot: Slot, row: Row, bar: &Bar<'_>) -> io::Result<()> {
        let track = match self.rows.entry((slot, row)).or_default().take(bar.time.start, bar.time.end) {
            Some(track) => track,
            None => {
                let lane = self.lane(slot, row)?;
                let track = self.stream.track(lane)?;
                self.rows.entry((slot, row)).or_default().add(track, bar.time.end);
                self.slots.entry(slot).or_insert(track);
                track
            }
        };
        self.stream.slice(track, bar)
    }

    fn samples(&mut self, place: Place, name: &str, unit: &str, points: &[(i64, f64)]) -> io::Result<()> {
        let track = child(self.place(place)?, name.to_owned(), i32::MAX);
        let track = self.stream.track(Track { counter: Some(Counter { unit: unit.to_owned() }), ..track })?;
        points.iter().try_for_each(|&(time, value)| self.stream.sample(track, time, value))
    }
}

fn child(parent: u64, name: String, rank: i32) -> Track {
    Track { parent: Some(parent), name, rank, child_ordering: Track::BY_RANK, ..Track::default() }
}

impl Tracks for Perfetto<'_> {
    fn open(&mut self, heading: &Heading) -> Result<()> {
        let name = format!("{} ({TIME_UNIT}): {}", heading.labelled(&heading.name), heading.kernel());
        let root = Track { name, child_ordering: Track::BY_RANK, ..Track::default() };
        self.root = self.stream.track(root).at("write", self.path)?;
        (self.places, self.slots, self.rows) = Default::default();
        Ok(())
    }

    fn bar(&mut self, slot: Slot, row: Row, bar: &Bar<'_>) -> Result<()> {
        self.slice(slot, row, bar).at("write", self.path)
    }

    fn counter(&mut self, place: Place, name: &str, unit: &str, points: &[(i64, f64)]) -> Result<()> {
        self.samples(place, name, unit, points).at("write", self.path)
    }

    fn close(&mut self, heading: &Heading, time: Range<i64>) -> Result<()> {
        let facts = heading.facts();
        let details: Vec<_> = facts.iter().map(|(name, text)| (*name, Value::Text(text))).collect();
        let name = heading.labelled(heading.kernel());
        let bar = Bar { time, name: &name, category: "KERNEL_DISPATCH", details: &details, ..Bar::default() };
        self.stream.slice(self.root, &bar).at("write", self.path)
    }
}
