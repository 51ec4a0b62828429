//! A timeline as an OTF2 archive, with rocprofv3's locations: each thread, and what it asked of each agent.

use std::collections::hash_map::Entry;
use std::io;
use std::path::Path;

use att_formats::OutputSet;
use att_formats::otf2::{GroupId, Role, Row, Writer};
use att_model::{IoContext, Result};
use rustc_hash::FxHashMap;

use super::bars::{self, Bar, Item, Place};
use crate::records::domain::Domain;
use crate::records::subject::{Subject, UNKNOWN};

pub fn write(subjects: &[Subject<'_>], output: &OutputSet, anchor: &Path) -> Result<()> {
    let (mut writer, path) = (Writer::new(output, anchor)?, output.path(anchor));
    for subject in subjects {
        let (host, pid) =
            (subject.process.host.as_deref().unwrap_or(UNKNOWN), u64::from(subject.process.pid));
        let process = writer.process(host, &subject.title()).at("write", &path)?;
        let (devices, rows) = Default::default();
        let mut locations = Locations { writer: &mut writer, subject, process, devices, rows };
        bars::each(subject, output.spool().at("write", &path)?, &path, |item| match item {
            Item::Bar(bar, _) => locations.add(&bar),
            Item::Counters(..) => Ok(()),
        })?;
        if locations.rows.is_empty() {
            writer.show(&mut Row::new(process, format!("Thread {pid}")));
        }
    }
    let label = subjects.iter().filter_map(|subject| subject.origin.label()).max();
    writer.finish(label.unwrap_or_default()).at("write", &path)
}

/// The locations of one process.
struct Locations<'a> {
    writer: &'a mut Writer,
    subject: &'a Subject<'a>,
    process: GroupId,
    /// By agent.
    devices: FxHashMap<u64, GroupId>,
    /// By thread and place.
    rows: FxHashMap<(u64, Place), Row>,
}

impl Locations<'_> {
    fn add(&mut self, bar: &Bar<'_>) -> io::Result<()> {
        let key = (bar.thread, bar.place);
        if !self.rows.contains_key(&key) {
            let row = self.new_row(bar.thread, bar.place)?;
            self.rows.insert(key, row);
        }
        let role = match bar.domain {
            Domain::Marker | Domain::Other => Role::Annotation,
            Domain::Copy => Role::Transfer,
            Domain::Allocation | Domain::Scratch => Role::Allocation,
            _ => Role::Function,
        };
        self.writer.span_in_row(self.rows.get_mut(&key).expect("it was just added"), &bar.span, role)
    }

    fn new_row(&mut self, thread: u64, place: Place) -> io::Result<Row> {
        let (activity, agent, queue) = match place {
            Place::Host => return Ok(Row::nesting(self.process, format!("Thread {thread}"))),
            Place::Compute { agent, queue } => {
                ("Compute on", Some(agent), format!(", Queue {}", queue.saturating_sub(1)))
            }
            Place::Copy(agent) => ("Copy to", agent, String::new()),
            Place::Memory(agent) => ("Memory Operation at", agent, String::new()),
        };
        let Some(agent) = agent else {
            return Ok(Row::new(self.process, format!("Thread {thread}, {activity} {UNKNOWN} agent")));
        };
        let agents = &self.subject.agents;
        let title = format!("{} {}", agents.kind(agent), agents.label(agent).replace(' ', "-"));
        let group = match self.devices.entry(agent) {
            Entry::Occupied(group) => *group.get(),
            Entry::Vacant(place) => {
                *place.insert(self.writer.device(self.process, &self.subject.labelled(&title))?)
            }
        };
        Ok(Row::new(group, format!("Thread {thread}, {activity} {title}{queue}")))
    }
}
