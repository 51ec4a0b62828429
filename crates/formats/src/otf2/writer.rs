//! Turns spans into the events of locations, and ends the archive with its anchor.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use att_model::{IoContext, Result};

use super::chunks::{CHUNK, CLOSING, ChunkedFile, OPENING, push_integer};
use super::definitions::{CATEGORY, Definitions, GroupId, Role, STRING_TYPE, terminated};
use crate::lanes::Lanes;
use crate::{OutputSet, TrackSpan};

const TIMESTAMP: u8 = 5;
const ATTRIBUTES: u8 = 6;
const ENTER: u8 = 12;
const LEAVE: u8 = 13;

/// The file of definitions and the folder of events that belong to an anchor file.
pub fn companions(anchor: &Path) -> [PathBuf; 2] {
    [anchor.with_extension("def"), anchor.with_extension("")]
}

/// A row whose spans may overlap without nesting. Each of its lanes is a location.
#[derive(Debug)]
pub struct Row {
    group: GroupId,
    name: String,
    lanes: Lanes,
    locations: Vec<usize>,
}

impl Row {
    /// A row that appears with its first span.
    pub fn new(group: GroupId, name: String) -> Self {
        Self { group, name, lanes: Lanes::default(), locations: Vec::new() }
    }

    /// A row whose spans come by their starts, and lie under those that enclose them.
    pub fn nesting(group: GroupId, name: String) -> Self {
        Self { lanes: Lanes::nesting(), ..Self::new(group, name) }
    }
}

#[derive(Debug)]
struct Location {
    group: GroupId,
    name: String,
    file: ChunkedFile,
    /// The end and the region of each span that has been entered and not left, innermost last.
    open: Vec<(u64, u64)>,
}

impl Location {
    fn leave_until(&mut self, time: u64, event: &mut Vec<u8>) -> io::Result<()> {
        while let Some((end, region)) = self.open.pop_if(|(end, _)| *end <= time) {
            start_event(event, end);
            event.push(LEAVE);
            push_integer(event, region);
            self.file.add_event(event)?;
        }
        Ok(())
    }

    fn enter(
        &mut self,
        time: &Range<u64>,
        region: u64,
        category: u64,
        event: &mut Vec<u8>,
    ) -> io::Result<()> {
        start_event(event, time.start);
        event.extend([ATTRIBUTES, 0]);
        let list = event.len();
        push_integer(event, 1);
        push_integer(event, CATEGORY);
        event.push(STRING_TYPE);
        push_integer(event, category);
        event[list - 1] = (event.len() - list) as u8;
        event.push(ENTER);
        push_integer(event, region);
        self.open.push((time.end, region));
        self.file.add_event(event)
    }
}

fn start_event(event: &mut Vec<u8>, time: u64) {
    event.clear();
    event.push(TIMESTAMP);
    event.extend(time.to_le_bytes());
}

/// An archive that is being written. Its clock counts nanoseconds.
#[derive(Debug)]
pub struct Writer {
    anchor: PathBuf,
    folder: PathBuf,
    definitions: Definitions,
    locations: Vec<Location>,
    time: Option<Range<u64>>,
    /// The last event, kept for its room.
    event: Vec<u8>,
}

impl Writer {
    /// Starts an archive among the output's files. `name` is that of its anchor, and ends in `.otf2`.
    pub fn new(output: &OutputSet, name: &Path) -> Result<Self> {
        output.reserve(name)?;
        companions(name).iter().try_for_each(|name| output.reserve(name))?;
        let anchor = output.draft().join(name);
        let [definitions, folder] = companions(&anchor);
        let definitions = fs::create_dir(&folder).and_then(|()| Definitions::new(definitions));
        let definitions = definitions.at("write", output.path(name))?;
        Ok(Self { anchor, folder, definitions, locations: Vec::new(), time: None, event: Vec::new() })
    }

    /// Adds a group for the threads of a process.
    pub fn process(&mut self, host: &str, name: &str) -> io::Result<GroupId> {
        self.definitions.process(host, name)
    }

    /// Adds a group for what a process runs on a device.
    pub fn device(&mut self, process: GroupId, name: &str) -> io::Result<GroupId> {
        self.definitions.device(process, name)
    }

    /// Makes a row appear even without a span. Readers refuse an archive that has no location.
    pub fn show(&mut self, row: &mut Row) {
        if row.locations.is_empty() {
            self.add_lane(row);
        }
    }

    /// Adds a span, of which OTF2 takes the times, the name and the category.
    pub fn span_in_row(&mut self, row: &mut Row, span: &TrackSpan<'_>, role: Role) -> io::Result<()> {
        let lane = row.lanes.place(&span.time);
        if lane == row.locations.len() {
            self.add_lane(row);
        }
        let time = span.time.start.cast_unsigned()..span.time.end.cast_unsigned();
        let all = self.time.get_or_insert(time.clone());
        *all = all.start.min(time.start)..all.end.max(time.end);

        let (region, category) =
            (self.definitions.region(span.name, role)?, self.definitions.string(span.category)?);
        let location = &mut self.locations[row.locations[lane]];
        location.leave_until(time.start, &mut self.event)?;
        location.enter(&time, region, category, &mut self.event)
    }

    fn add_lane(&mut self, row: &mut Row) {
        let id = self.locations.len();
        let name = match row.locations.len() {
            0 => row.name.clone(),
            earlier => format!("{}, lane {}", row.name, earlier + 1),
        };
        let file = ChunkedFile::new(self.folder.join(format!("{id}.evt")));
        self.locations.push(Location { group: row.group, name, file, open: Vec::new() });
        row.locations.push(id);
    }

    /// Ends the archive.
    pub fn finish(mut self, description: &str) -> io::Result<()> {
        for (id, location) in (0..).zip(&mut self.locations) {
            location.leave_until(u64::MAX, &mut self.event)?;
            location.file.finish()?;
            // Readers want a file of the location's own definitions, even with none in it.
            ChunkedFile::new(self.folder.join(format!("{id}.def"))).finish()?;
            self.definitions.location(id, &location.name, location.group, location.file.events)?;
        }
        self.definitions.finish(&self.time.clone().unwrap_or_default())?;
        fs::write(&self.anchor, self.anchor_bytes(description))
    }

    fn anchor_bytes(&self, description: &str) -> Vec<u8> {
        const ANCHOR_AND_TRACE_FORMAT: [u8; 2] = [3, 2];
        const VERSION: [u8; 3] = [3, 0, 2];
        const PLAIN_UNCOMPRESSED_FILES: [u8; 2] = [1, 1];
        const NO_PROPERTIES: [u8; 4] = [0; 4];
        const NO_SNAPSHOTS_OR_THUMBNAILS: [u8; 8] = [0; 8];
        let (machine, creator) = ("", concat!("att-launch ", env!("CARGO_PKG_VERSION")));
        let trace_id = RandomState::new().hash_one(&self.anchor);
        let parts: &[&[u8]] = &[
            &OPENING,
            b"OTF2\0",
            &ANCHOR_AND_TRACE_FORMAT,
            &VERSION,
            &[CHUNK.to_le_bytes(); 2].concat(),
            &PLAIN_UNCOMPRESSED_FILES,
            &(self.locations.len() as u64).to_le_bytes(),
            &self.definitions.count.to_le_bytes(),
            &[machine, creator, description].map(terminated).concat(),
            &NO_PROPERTIES,
            &trace_id.to_le_bytes(),
            &NO_SNAPSHOTS_OR_THUMBNAILS,
            &CLOSING,
            &[0],
        ];
        parts.concat()
    }
}
