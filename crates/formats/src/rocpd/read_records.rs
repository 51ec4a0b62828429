//! Streams the rows of a results database as records.
//!
//! rocpd has no indexes. So what hangs on an event is sorted by event, and walked beside its owners.

use std::borrow::Cow;
use std::collections::BTreeMap;

use att_model::service::{
    Allocation, Argument, Call, CounterValue, DeviceCounters, LaunchCounters, MemoryCopy, ScratchUse,
    ServiceRecord, TimedLaunch,
};
use att_model::{IoContext, Result, known};
use rusqlite::{Row, Rows, Statement};
use serde::Deserialize;

use super::read::{Handles, LAUNCH_COLUMNS, Partition, invalid, launch, number, required, text};

/// The columns that end each query of timed rows: those of its event, and its thread.
const EVENT_COLUMNS: &str = "T.event_id, E.stack_id, E.parent_stack_id, C.string, E.extdata, H.tid";

impl Partition<'_> {
    /// Gives every record of the process.
    pub fn stream(&self, visit: &mut dyn FnMut(&ServiceRecord<'_>)) -> Result<()> {
        let path = &self.database.path;
        let bytes = std::fs::metadata(path).at("read", path)?.len();
        let read = self.handles().and_then(|handles| {
            let mut stream = Stream { partition: self, handles, visit, rows_left: bytes };
            stream.launches()?;
            stream.calls()?;
            stream.samples()?;
            stream.copies()?;
            stream.allocations()
        });
        read.map_err(|cause| invalid(path, cause))
    }
}

struct Stream<'a> {
    partition: &'a Partition<'a>,
    handles: Handles,
    visit: &'a mut dyn FnMut(&ServiceRecord<'_>),
    /// A join over ids that repeat could give far more rows than the file has bytes.
    rows_left: u64,
}

/// What the tools keep in `extdata`, of all tables.
#[derive(Default, Deserialize)]
struct Extra {
    message: Option<String>,
    flags: Option<serde_json::Value>,
    kernel_rename: Option<bool>,
}

impl Extra {
    fn of(json: &str) -> Self {
        if json.len() <= "{}".len() {
            Self::default()
        } else {
            serde_json::from_str(json).unwrap_or_default()
        }
    }
}

/// The [`EVENT_COLUMNS`] of a row.
struct Event<'r> {
    id: Option<i64>,
    correlation: Option<u64>,
    parent: Option<u64>,
    category: Cow<'r, str>,
    extra: Cow<'r, str>,
    thread: Option<u64>,
}

impl<'r> Event<'r> {
    fn of(row: &'r Row<'_>) -> Self {
        let first = row.as_ref().column_count() - 6;
        Self {
            id: row.get(first).ok(),
            correlation: number(row, first + 1).and_then(known),
            parent: number(row, first + 2).and_then(known),
            category: borrowed(row, first + 3),
            extra: borrowed(row, first + 4),
            thread: number(row, first + 5),
        }
    }

    fn call(
        &self,
        function: &str,
        times: [u64; 2],
        arguments: &[[String; 3]],
        visit: &mut dyn FnMut(&ServiceRecord<'_>),
    ) {
        let message = Extra::of(&self.extra).message;
        let arguments = arguments.iter().map(|[type_name, name, value]| Argument { type_name, name, value });
        visit(&ServiceRecord::Call(Call {
            domain: &self.category,
            function,
            message: message.as_deref(),
            thread: self.thread.unwrap_or(0),
            correlation: self.correlation.unwrap_or(0),
            parent: self.parent,
            start_ns: times[0],
            end_ns: times[1],
            arguments: arguments.collect(),
            hip_error: None,
        }));
    }
}

fn borrowed<'r>(row: &'r Row<'_>, column: usize) -> Cow<'r, str> {
    String::from_utf8_lossy(
        row.get_ref(column).ok().and_then(|cell| cell.as_bytes().ok()).unwrap_or_default(),
    )
}

impl<'a> Stream<'a> {
    /// Visits the rows `T` of a table, each with its event.
    fn each(
        &mut self,
        query: Query<'_>,
        mut take: impl FnMut(&mut Self, &Row<'_>, &Event<'_>) -> rusqlite::Result<()>,
    ) -> rusqlite::Result<()> {
        let (partition, Query { table, columns, name, through_track, by_event }) = (self.partition, query);
        if ![table, "event", "string", "info_thread", "track"].iter().all(|table| partition.has(table)) {
            return Ok(());
        }
        let [rows, events, strings, threads, tracks] =
            [table, "event", "string", "info_thread", "track"].map(|table| partition.table(table));
        let (track, owner) = if through_track {
            (format!("LEFT JOIN {tracks} K ON K.id = T.track_id"), "K")
        } else {
            (String::new(), "T")
        };
        let order = if by_event { "ORDER BY T.event_id" } else { "" };
        let mut statement = partition.prepare(&format!(
            "SELECT {columns}, {EVENT_COLUMNS} FROM {rows} T {track} \
             LEFT JOIN {events} E ON E.id = T.event_id LEFT JOIN {strings} C ON C.id = E.category_id \
             LEFT JOIN {strings} N ON N.id = {name} LEFT JOIN {threads} H ON H.id = {owner}.tid {order}"
        ))?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            self.spend(1)?;
            take(self, row, &Event::of(row))?;
        }
        Ok(())
    }

    fn spend(&mut self, rows: usize) -> rusqlite::Result<()> {
        let too_many = || {
            let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
            rusqlite::Error::SqliteFailure(code, Some("its tables repeat their ids".into()))
        };
        self.rows_left = self.rows_left.checked_sub(rows as u64).ok_or_else(too_many)?;
        Ok(())
    }

    /// The query for a [`ByEvent`], unless the table is absent or empty.
    fn sorted(&self, table: &str, columns: &str, order: &str) -> rusqlite::Result<Option<Statement<'a>>> {
        let (partition, name) = (self.partition, self.partition.table(table));
        if !partition.has(table) || !partition.prepare(&format!("SELECT 1 FROM {name}"))?.exists([])? {
            return Ok(None);
        }
        let query = format!(
            "SELECT event_id, {columns} FROM {name} WHERE event_id NOT NULL ORDER BY event_id, {order}"
        );
        partition.prepare(&query).map(Some)
    }

    fn launches(&mut self) -> rusqlite::Result<()> {
        // rocprofv3 stores the enclosing range even if it was not asked to name kernels after it.
        let settings = self.partition.rows::<String, _>("info_process", |row| Ok(text(row, "extdata")))?;
        let renames = settings.iter().all(|json| Extra::of(json).kernel_rename != Some(false));
        let mut statement = self.sorted("pmc_event", "pmc_id, value", "id")?;
        let by_event = statement.is_some();
        let mut counters = ByEvent::new(statement.as_mut(), counter_value)?;
        let columns = &format!("{LAUNCH_COLUMNS}, T.stream_id, N.string");
        let query =
            Query { table: "kernel_dispatch", columns, name: "T.region_name_id", by_event, ..Query::PLAIN };
        self.each(query, |this, row, event| {
            let mut launch = launch(row, &this.handles)?;
            launch.shape.thread = event.thread.or(launch.shape.thread);
            let (correlation, stream, range) = (event.correlation, number(row, 15), borrowed(row, 16));
            let renamed = Some(&*range)
                .filter(|range| renames && !range.is_empty() && event.category == "KERNEL_DISPATCH");
            (this.visit)(&ServiceRecord::Launch(TimedLaunch { launch, correlation, stream, renamed }));
            let values = counters.take(event.id)?;
            if !values.is_empty() {
                (this.visit)(&ServiceRecord::Counters(LaunchCounters {
                    launch,
                    correlation,
                    stream,
                    values,
                    renamed: renamed.map(str::to_owned),
                }));
            }
            Ok(())
        })
    }

    fn calls(&mut self) -> rusqlite::Result<()> {
        let mut statement = self.sorted("arg", "type, name, value", "position")?;
        let by_event = statement.is_some();
        let mut arguments =
            ByEvent::new(statement.as_mut(), |row| Ok([1, 2, 3].map(|at| borrowed(row, at).into_owned())))?;
        let query =
            Query { table: "region", columns: "T.start, T.\"end\", N.string", by_event, ..Query::PLAIN };
        self.each(query, |this, row, event| {
            let times = [required(row, 0)?, required(row, 1)?];
            event.call(&borrowed(row, 2), times, &arguments.take(event.id)?, this.visit);
            Ok(())
        })
    }

    /// A sample is a moment's counters of a device, or a call that took no time, as a ROCTx mark does.
    fn samples(&mut self) -> rusqlite::Result<()> {
        let owner = |row: &Row<'_>| Ok(number(row, "id").zip(number(row, "agent_id")));
        let agents = BTreeMap::from_iter(self.partition.rows::<(u64, u64), _>("info_pmc", owner)?);
        let has_samples = self.partition.has("sample")
            && self
                .partition
                .prepare(&format!("SELECT 1 FROM {}", self.partition.table("sample")))?
                .exists([])?;
        let mut statement = if has_samples { self.sorted("pmc_event", "pmc_id, value", "id")? } else { None };
        let by_event = statement.is_some();
        let mut counters = ByEvent::new(statement.as_mut(), counter_value)?;
        let columns = "T.timestamp, N.string";
        let query = Query { table: "sample", columns, name: "K.name_id", through_track: true, by_event };
        self.each(query, |this, row, event| {
            let time = required(row, 0)?;
            let mut by_agent = BTreeMap::<u64, Vec<CounterValue>>::new();
            for value in counters.take(event.id)? {
                if let Some(&agent) = agents.get(&value.counter) {
                    by_agent.entry(this.handles.of(agent)).or_default().push(value);
                }
            }
            for (agent, values) in by_agent {
                let counters = DeviceCounters { agent, start_ns: time, end_ns: time, values };
                (this.visit)(&ServiceRecord::DeviceCounters(counters));
            }
            if event.category.starts_with("MARKER_CORE") {
                event.call("roctxMarkA", [time; 2], &[], this.visit);
            } else if event.category.contains("_API") || event.category == "OMPT" {
                event.call(&borrowed(row, 1), [time; 2], &[], this.visit);
            }
            Ok(())
        })
    }

    fn copies(&mut self) -> rusqlite::Result<()> {
        let columns = "T.start, T.\"end\", N.string, T.src_agent_id, T.dst_agent_id, T.size, T.src_address, \
                       T.dst_address, T.stream_id";
        self.each(Query { table: "memory_copy", columns, ..Query::PLAIN }, |this, row, event| {
            (this.visit)(&ServiceRecord::Copy(MemoryCopy {
                start_ns: required(row, 0)?,
                end_ns: required(row, 1)?,
                direction: &borrowed(row, 2),
                source: number(row, 3).map(|agent| this.handles.of(agent)),
                destination: number(row, 4).map(|agent| this.handles.of(agent)),
                bytes: number(row, 5).and_then(known),
                source_address: number(row, 6).and_then(known),
                destination_address: number(row, 7).and_then(known),
                stream: number(row, 8),
                thread: event.thread,
                correlation: event.correlation,
            }));
            Ok(())
        })
    }

    fn allocations(&mut self) -> rusqlite::Result<()> {
        let columns = "T.start, T.\"end\", T.type, T.level, T.agent_id, T.address, T.size, T.queue_id, \
                       T.stream_id, T.extdata";
        let query = Query { table: "memory_allocate", columns, name: "NULL", ..Query::PLAIN };
        self.each(query, |this, row, event| {
            let (start_ns, end_ns) = (required(row, 0)?, required(row, 1)?);
            let (kind, level) = (borrowed(row, 2), borrowed(row, 3));
            let operation = &operation_name(&kind, &level);
            let agent = number(row, 4).map(|agent| this.handles.of(agent));
            let (bytes, thread, correlation) = (number(row, 6), event.thread, event.correlation);
            (this.visit)(&if level == "SCRATCH" {
                // rocprofv3 writes the number as a text.
                let flags = Extra::of(&borrowed(row, 9)).flags.map(|flags| flags.to_string());
                let flags = flags.and_then(|flags| flags.trim_matches('"').parse().ok()).unwrap_or(0);
                let (agent, queue) = (agent.unwrap_or(0), number(row, 7).unwrap_or(0));
                ServiceRecord::Scratch(ScratchUse {
                    operation,
                    agent,
                    queue,
                    flags,
                    bytes,
                    thread,
                    correlation,
                    start_ns,
                    end_ns,
                })
            } else {
                ServiceRecord::Allocation(Allocation {
                    operation,
                    agent: agent.filter(|_| kind != "FREE"),
                    address: number(row, 5).unwrap_or(0),
                    bytes: bytes.unwrap_or(0),
                    stream: number(row, 8),
                    thread,
                    correlation,
                    start_ns,
                    end_ns,
                })
            });
            Ok(())
        })
    }
}

/// What [`Stream::each`] selects.
#[derive(Clone, Copy)]
struct Query<'q> {
    table: &'q str,
    columns: &'q str,
    /// The id of the string `N`.
    name: &'q str,
    /// The thread is that of the row's track `K`.
    through_track: bool,
    by_event: bool,
}

impl Query<'_> {
    const PLAIN: Self =
        Self { table: "", columns: "", name: "T.name_id", through_track: false, by_event: false };
}

/// The SDK's name for an allocation's type and level.
fn operation_name(kind: &str, level: &str) -> String {
    let long = if kind == "ALLOC" { "ALLOCATE" } else { kind };
    match level {
        "SCRATCH" if kind == "RECLAIM" => "SCRATCH_MEMORY_ASYNC_RECLAIM".into(),
        "SCRATCH" => format!("SCRATCH_MEMORY_{kind}"),
        "VIRTUAL" => format!("MEMORY_ALLOCATION_VMEM_{long}"),
        _ => format!("MEMORY_ALLOCATION_{long}"),
    }
}

/// SQLite stores a value that is no number as null.
fn counter_value(row: &Row<'_>) -> rusqlite::Result<CounterValue> {
    Ok(CounterValue { counter: required(row, 1)?, value: row.get(2).unwrap_or(f64::NAN), place: None })
}

/// Rows that are sorted by their first column, an event's id.
struct ByEvent<'s, T> {
    rows: Option<Rows<'s>>,
    convert: fn(&Row<'_>) -> rusqlite::Result<T>,
    next: Option<(i64, T)>,
}

impl<'s, T> ByEvent<'s, T> {
    fn new(
        statement: Option<&'s mut Statement<'_>>,
        convert: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Self> {
        let mut this = Self { rows: statement.map(|it| it.query([])).transpose()?, convert, next: None };
        this.advance().map(|()| this)
    }

    fn advance(&mut self) -> rusqlite::Result<()> {
        let row = self.rows.as_mut().map(Rows::next).transpose()?.flatten();
        self.next = match row {
            Some(row) => Some((row.get(0)?, (self.convert)(row)?)),
            None => None,
        };
        Ok(())
    }

    /// Those of one event. Events must be asked for in ascending order, and each gives its rows only once.
    fn take(&mut self, event: Option<i64>) -> rusqlite::Result<Vec<T>> {
        let mut found = Vec::new();
        while let Some((id, item)) = self.next.take_if(|(id, _)| Some(*id) <= event) {
            found.extend((Some(id) == event).then_some(item));
            self.advance()?;
        }
        Ok(found)
    }
}
