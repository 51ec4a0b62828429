//! The bar that a record becomes, whichever program will show it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use att_formats::TrackSpan;
use att_model::service::{LaunchCounters, ServiceRecord};
use att_model::{IoContext, Result};
use rustc_hash::FxHashMap;

use super::sorter::Sorter;
use crate::records::domain::Domain;
use crate::records::subject::{Subject, span, times};

/// Where a bar's work was done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    /// On its thread.
    Host,
    /// In a queue of a GPU.
    Compute {
        /// The GPU.
        agent: u64,
        /// The queue.
        queue: u64,
    },
    /// Towards that agent.
    Copy(Option<u64>),
    /// In that agent's memory.
    Memory(Option<u64>),
}

/// A record that took time.
#[derive(Debug)]
pub struct Bar<'a> {
    /// The record.
    pub record: &'a ServiceRecord<'a>,
    /// Its group.
    pub domain: Domain,
    /// Where its work was done.
    pub place: Place,
    /// The thread that asked for it, or else the main one.
    pub thread: u64,
    /// Its HIP stream.
    pub stream: Option<u64>,
    /// Its own id if it is a call, and else that of the call that caused it.
    pub correlation: Option<u64>,
    /// It has no details yet.
    pub span: TrackSpan<'a>,
}

impl<'a> Bar<'a> {
    fn of(subject: &'a Subject<'_>, record: &'a ServiceRecord<'a>) -> Option<Self> {
        let (place, thread, stream, correlation) = match record {
            ServiceRecord::Call(it) => (Place::Host, Some(it.thread), None, Some(it.correlation)),
            ServiceRecord::Launch(it) => {
                let shape = &it.launch.shape;
                (
                    Place::Compute { agent: shape.agent, queue: shape.queue },
                    shape.thread,
                    it.stream,
                    it.correlation,
                )
            }
            ServiceRecord::Copy(it) => (Place::Copy(it.destination), it.thread, it.stream, it.correlation),
            ServiceRecord::Allocation(it) => (Place::Memory(it.agent), it.thread, it.stream, it.correlation),
            ServiceRecord::Scratch(it) => (Place::Memory(Some(it.agent)), it.thread, None, it.correlation),
            _ => return None,
        };
        let timed = subject.timed(record)?;
        let (domain, time) = (timed.domain, span(timed.start_ns, timed.end_ns));
        let span = TrackSpan { time, name: timed.name, category: domain.key(), ..TrackSpan::default() };
        let thread = thread.unwrap_or(subject.process.pid.into());
        Some(Self { record, domain, place, thread, stream, correlation, span })
    }
}

/// Correlation ids. They are dense, so each takes about a bit.
#[derive(Debug, Default)]
struct IdSet(FxHashMap<u64, u64>);

impl IdSet {
    fn insert(&mut self, id: u64) {
        *self.0.entry(id / 64).or_default() |= 1 << (id % 64);
    }

    fn contains(&self, id: u64) -> bool {
        self.0.get(&(id / 64)).is_some_and(|bits| bits >> (id % 64) & 1 == 1)
    }
}

/// What a timeline is given, by time.
pub enum Item<'a> {
    /// With its correlation id, if that joins a call to work on a GPU.
    Bar(Bar<'a>, Option<u64>),
    /// A record of counters, and the time that they count.
    Counters(&'a ServiceRecord<'a>, Range<i64>),
}

/// Gives a process's items by their starts, outer ones first. They are sorted in `spool`, and errors name `path`.
pub fn each(
    subject: &Subject<'_>,
    spool: File,
    path: &Path,
    mut take: impl FnMut(Item<'_>) -> io::Result<()>,
) -> Result<()> {
    let mut sorter = Sorter::new(spool);
    let (mut calls, mut work, mut has_launches) = (IdSet::default(), IdSet::default(), false);
    subject.each(|record| {
        let bar = Bar::of(subject, record);
        match (bar.as_ref().map(|bar| (bar.place, bar.correlation)), record) {
            (Some((Place::Host, Some(id))), _) => calls.insert(id),
            (Some((Place::Compute { .. } | Place::Copy(_), Some(id))), _) => work.insert(id),
            (_, &ServiceRecord::Counters(LaunchCounters { correlation: Some(id), .. })) => work.insert(id),
            _ => {}
        }
        has_launches |= matches!(record, ServiceRecord::Launch(_));
        let time = bar.map(|bar| bar.span.time).or_else(|| counted_time(record));
        time.map_or(Ok(()), |time| sorter.add(time, record).at("write", path))
    })?;

    let flow =
        |bar: &Bar<'_>| bar.correlation.filter(|&id| id != 0 && calls.contains(id) && work.contains(id));
    let sorted = sorter.each(|record| {
        // Without a trace of kernels, their counters show when they ran.
        let counted_launch = match record {
            ServiceRecord::Counters(counters) if !has_launches => {
                Some(ServiceRecord::Launch(counters.timed()))
            }
            _ => None,
        };
        if let Some(bar) = Bar::of(subject, counted_launch.as_ref().unwrap_or(record)) {
            let flow = flow(&bar);
            take(Item::Bar(bar, flow))?;
        }
        counted_time(record).map_or(Ok(()), |time| take(Item::Counters(record, time)))
    });
    sorted.at("write", path)
}

fn counted_time(record: &ServiceRecord<'_>) -> Option<Range<i64>> {
    match record {
        ServiceRecord::Counters(it) => times(&it.launch).map(|(start, end)| span(start, end)),
        ServiceRecord::DeviceCounters(it) => Some(span(it.start_ns, it.end_ns)),
        _ => None,
    }
}
