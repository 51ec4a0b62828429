//! A timeline as an OTF2 archive: a group for each dispatch, and locations for each wave slot.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::path::{Path, PathBuf};

use att_formats::otf2::{self, GroupId, Role, Writer};
use att_formats::{OutputSet, TrackSpan};
use att_model::{IoContext, Result};
use rustc_hash::FxHashMap;

use crate::heading::Heading;
use crate::layout::TIME_UNIT;
use crate::tracks::{Place, Row, Slot, Tracks};

/// An archive that is being written.
#[derive(Debug)]
pub struct Otf2 {
    writer: Writer,
    /// The anchor file, for errors.
    path: PathBuf,
    /// The open dispatch's group, and its rows.
    dispatch: Option<GroupId>,
    rows: FxHashMap<(Slot, Row), otf2::Row>,
}

impl Otf2 {
    pub fn new(output: &OutputSet, anchor: &Path) -> Result<Self> {
        let writer = Writer::new(output, anchor)?;
        Ok(Self { writer, path: output.path(anchor), dispatch: None, rows: FxHashMap::default() })
    }

    pub fn finish(self) -> Result<()> {
        self.writer.finish(TIME_UNIT).at("write", &self.path)
    }
}

impl Tracks for Otf2 {
    fn open(&mut self, heading: &Heading) -> Result<()> {
        let mut name = format!("{} ({TIME_UNIT})", heading.labelled(&heading.name));
        name.extend(heading.excerpt.iter().map(|excerpt| format!(", {excerpt}")));
        let host = heading.info.host.as_deref().unwrap_or("unknown");
        self.dispatch = Some(self.writer.process(host, &name).at("write", &self.path)?);
        self.rows.clear();
        Ok(())
    }

    fn span(&mut self, slot: Slot, row: Row, span: &TrackSpan<'_>) -> Result<()> {
        let Some(dispatch) = self.dispatch else { return Ok(()) };
        let lanes = match self.rows.entry((slot, row)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(otf2::Row::new(dispatch, format!("{} {} {row}", slot.place, slot.name())))
            }
        };
        self.writer.span_in_row(lanes, span, Role::Function).at("write", &self.path)
    }

    /// The archive holds only spans, as rocprofv3's do.
    fn counter(&mut self, _: Place, _: &str, _: &str, _: &[(i64, f64)]) -> Result<()> {
        Ok(())
    }

    fn close(&mut self, heading: &Heading, time: Range<i64>) -> Result<()> {
        let Some(dispatch) = self.dispatch.take() else { return Ok(()) };
        let (name, mut row) = (heading.info.kernel_title(), otf2::Row::new(dispatch, heading.name.clone()));
        let span = TrackSpan { time, name: &name, category: "KERNEL_DISPATCH", ..TrackSpan::default() };
        self.writer.span_in_row(&mut row, &span, Role::Function).at("write", &self.path)
    }
}
