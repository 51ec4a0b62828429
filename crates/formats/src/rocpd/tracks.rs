//! Timeline tracks as Optiq finds them: spans on invented threads, and sampled counters.
//! Times must be above 0.

use att_model::Result;
use rusqlite::params;

use super::{StringId, Writer};
use crate::Value;

/// A track of spans. Optiq groups tracks by process and stacks the spans of each by their starts.
#[derive(Debug, Clone, Copy)]
pub struct Thread {
    pid: i64,
    tid: i64,
}

/// A category and its details, which any number of spans may share.
#[derive(Debug, Clone, Copy)]
pub struct EventId(pub(crate) i64);

/// A track of samples.
#[derive(Debug, Clone, Copy)]
pub struct Counter {
    pmc: i64,
    track: i64,
}

impl Writer<'_> {
    fn invent_id(&mut self) -> i64 {
        self.invented_id += 1;
        self.invented_id
    }

    /// Opens a group of tracks with its first track.
    pub fn group(&mut self, title: &str, first_track: &str) -> Result<Thread> {
        let pid = self.invent_id();
        self.process_row(pid, None, title, None)?;
        self.thread(Thread { pid, tid: pid }, first_track)
    }

    /// Adds a track to the group of `sibling`.
    pub fn thread(&mut self, sibling: Thread, name: &str) -> Result<Thread> {
        let thread = Thread { pid: sibling.pid, tid: self.invent_id() };
        self.thread_row(thread.pid, thread.tid, name)?;
        Ok(thread)
    }

    /// Adds an event.
    pub fn event(&mut self, category: &str, details: &[(&str, Value<'_>)]) -> Result<EventId> {
        let category = self.string(category)?.0;
        let columns = "category_id stack_id parent_stack_id correlation_id";
        let event = self.insert("event", columns, params![category, 0, 0, 0])?;
        for (position, (name, value)) in (0_i64..).zip(details) {
            let (kind, value) = match value {
                Value::Integer(number) => ("int64_t", number.to_string()),
                Value::Text(text) => ("string", (*text).to_owned()),
            };
            self.insert(
                "arg",
                "event_id position type name value",
                params![event, position, kind, name, value],
            )?;
        }
        Ok(EventId(event))
    }

    /// Adds a span. Of spans that start together, the one added first lies on top.
    pub fn region(&mut self, thread: Thread, span: (i64, i64), name: StringId, event: EventId) -> Result<()> {
        let node = self.node;
        let values = params![node, thread.pid, thread.tid, span.0, span.1, name.0, event.0];
        self.insert("region", "nid pid tid start end name_id event_id", values).map(drop)
    }

    /// Adds a counter of a GPU of the process `pid`. Its name must be the only one of its kind on that GPU.
    pub fn counter(&mut self, pid: u32, agent: u64, name: &str, unit: &str) -> Result<Counter> {
        let (node, label) = (self.node, self.string(name)?.0);
        let pmc = self.insert(
            "info_pmc",
            "nid pid agent_id target_arch name symbol description units value_type is_constant is_derived",
            params![node, pid, agent.cast_signed(), "GPU", name, name, name, unit, "ABS", 0, 0],
        )?;
        let track = self.insert("track", "nid pid tid name_id", params![node, pid, pid, label])?;
        Ok(Counter { pmc, track })
    }

    /// Adds a counter's value, which holds until its next one.
    pub fn sample(&mut self, counter: Counter, time: i64, value: f64) -> Result<()> {
        let event = self.event("COUNTER_SAMPLE", &[])?.0;
        self.insert("sample", "track_id timestamp event_id", params![counter.track, time, event])?;
        self.insert("pmc_event", "event_id pmc_id value", params![event, counter.pmc, value]).map(drop)
    }
}
