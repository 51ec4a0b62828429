//! A timeline as a Perfetto trace: a tree of dispatch, CU, wave slot and row.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use att_formats::perfetto::{self, TrackId, Writer};
use att_formats::{OutputSet, TrackSpan, Value};
use att_model::{IoContext, Result};
use rustc_hash::FxHashMap;

use crate::heading::Heading;
use crate::layout::TIME_UNIT;
use crate::tracks::{Place, Row, Slot, Tracks};

/// A trace that is being written.
#[derive(Debug)]
pub struct Perfetto {
    writer: Writer,
    /// The file's name, for errors.
    path: PathBuf,
    /// The open dispatch's track, and those below it.
    dispatch: Option<TrackId>,
    places: FxHashMap<Place, TrackId>,
    rows: FxHashMap<(Slot, Row), perfetto::Row>,
}

impl Perfetto {
    pub fn new(output: &OutputSet, name: &Path) -> Result<Self> {
        let path = output.path(name);
        let writer = Writer::new(output.create(name)?).at("write", &path)?;
        Ok(Self { writer, path, dispatch: None, places: FxHashMap::default(), rows: FxHashMap::default() })
    }

    pub fn finish(self) -> Result<()> {
        self.writer.finish().at("write", &self.path)
    }

    fn place_track(&mut self, place: Place) -> io::Result<TrackId> {
        if let Some(&track) = self.places.get(&place) {
            return Ok(track);
        }
        // Each shader engine comes before its CUs, of which there are at most 256.
        let within_engine = place.cu.map_or(0, |cu| u32::from(cu) + 1);
        let rank = place.shader_engine.wrapping_mul(512).wrapping_add(within_engine);
        let track = self.writer.track(self.dispatch, place.to_string(), rank.cast_signed())?;
        self.places.insert(place, track);
        Ok(track)
    }

    /// The row of a slot's waves stands for the slot, and its other rows lie below that.
    fn new_row(&mut self, slot: Slot, row: Row) -> io::Result<perfetto::Row> {
        let place = self.place_track(slot.place)?;
        let (name, rank) = match row {
            Row::Waves => (slot.name(), i32::from(slot.simd) << 8 | i32::from(slot.slot)),
            Row::Iterations(depth) => (row.to_string(), depth.cast_signed()),
            Row::States => (row.to_string(), i32::MAX - 1),
            Row::Instructions => (row.to_string(), i32::MAX),
        };
        let waves = self.rows.get(&(slot, Row::Waves)).and_then(perfetto::Row::track);
        Ok(perfetto::Row::new(waves.unwrap_or(place), name, rank))
    }

    fn write_span(&mut self, slot: Slot, row: Row, span: &TrackSpan<'_>) -> io::Result<()> {
        if let Some(known) = self.rows.get_mut(&(slot, row)) {
            return self.writer.span_in_row(known, span);
        }
        let new = self.new_row(slot, row)?;
        self.writer.span_in_row(self.rows.entry((slot, row)).or_insert(new), span)
    }

    fn write_counter(
        &mut self,
        place: Place,
        name: &str,
        unit: &str,
        samples: &[(i64, f64)],
    ) -> io::Result<()> {
        let parent = self.place_track(place)?;
        let track = self.writer.counter(parent, name.to_owned(), i32::MAX, unit)?;
        samples.iter().try_for_each(|&(time, value)| self.writer.sample(track, time, value))
    }
}

impl Tracks for Perfetto {
    fn open(&mut self, heading: &Heading) -> Result<()> {
        let name =
            format!("{} ({TIME_UNIT}): {}", heading.labelled(&heading.name), &heading.info.kernel_title());
        self.dispatch = Some(self.writer.track(None, name, 0).at("write", &self.path)?);
        self.places.clear();
        self.rows.clear();
        Ok(())
    }

    fn span(&mut self, slot: Slot, row: Row, span: &TrackSpan<'_>) -> Result<()> {
        self.write_span(slot, row, span).at("write", &self.path)
    }

    fn counter(&mut self, place: Place, name: &str, unit: &str, samples: &[(i64, f64)]) -> Result<()> {
        self.write_counter(place, name, unit, samples).at("write", &self.path)
    }

    fn close(&mut self, heading: &Heading, time: Range<i64>) -> Result<()> {
        let Some(track) = self.dispatch.take() else { return Ok(()) };
        let facts = heading.facts();
        let details: Vec<_> = facts.iter().map(|(name, text)| (*name, Value::Text(text))).collect();
        let name = heading.labelled(&heading.info.kernel_title());
        let span = TrackSpan {
            time,
            name: &name,
            category: "KERNEL_DISPATCH",
            details: &details,
            ..TrackSpan::default()
        };
        self.writer.span(track, &span).at("write", &self.path)
    }
}
