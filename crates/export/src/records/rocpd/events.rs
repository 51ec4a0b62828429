//! The rows that each record becomes.

use std::collections::hash_map::Entry;

use att_formats::cells;
use att_formats::rocpd::{Counter, Writer};
use att_model::Result;
use att_model::service::{
    Allocation, Call, DeviceCounters, LaunchCounters, MemoryCopy, ScratchUse, ServiceRecord, TimedLaunch,
};
use rustc_hash::FxHashMap;
use serde_json::json;

use super::info::Partition;
use crate::records::domain::Domain;
use crate::records::subject::{Subject, sums};

const NOTHING_MORE: &str = "{}";
const ALLOCATION_COLUMNS: &str =
    "nid pid tid agent_id type level start end address size queue_id stream_id event_id extdata";

/// Adds a process and its records.
pub fn add<'a>(writer: &'a mut Writer<'_>, subject: &'a Subject<'a>) -> Result<()> {
    let partition = Partition::new(writer, subject)?;
    let mut rows =
        Rows { partition, highest_dispatch: None, spare_row: 0, device_counters: FxHashMap::default() };
    let mut has_counters = false;
    subject.each(|record| {
        has_counters |= matches!(record, ServiceRecord::Counters(_));
        rows.record(record)
    })?;
    // Counters hang on the row of their launch, which may have come after them.
    if has_counters {
        subject.each(
            |record| if let ServiceRecord::Counters(it) = record { rows.counters(it) } else { Ok(()) },
        )?;
    }
    if rows.highest_dispatch.is_none() {
        for &launch in &subject.process.launches {
            rows.launch(&TimedLaunch { launch, ..TimedLaunch::default() })?;
        }
    }
    rows.partition.finish()
}

struct Rows<'a, 'b> {
    partition: Partition<'a, 'b>,
    highest_dispatch: Option<u64>,
    /// A launch's row has its dispatch id. If that repeats, it gets the next of these, which are negative.
    spare_row: i64,
    /// By GPU and counter.
    device_counters: FxHashMap<(u64, u64), Counter>,
}

impl Rows<'_, '_> {
    fn record(&mut self, record: &ServiceRecord<'_>) -> Result<()> {
        match record {
            ServiceRecord::Call(it) => self.call(it),
            ServiceRecord::Launch(it) => self.launch(it).map(drop),
            ServiceRecord::Copy(it) => self.copy(it),
            ServiceRecord::Allocation(it) => self.allocation(it),
            ServiceRecord::Scratch(it) => self.scratch(it),
            ServiceRecord::DeviceCounters(it) => self.device_counters(it),
            _ => Ok(()),
        }
    }

    /// Optiq draws arrows between the events of one correlation id.
    fn event(
        &mut self,
        category: &str,
        correlation: Option<u64>,
        parent: Option<u64>,
        more: &str,
    ) -> Result<i64> {
        let writer = &mut self.partition.writer;
        let values = cells![writer.string(category)?, correlation.unwrap_or(0), parent.unwrap_or(0), 0, more];
        writer.row("event", "category_id stack_id parent_stack_id correlation_id extdata", &values)
    }

    /// A mark becomes a region of no length: Optiq does not show the sample that rocprofv3 makes of it.
    fn call(&mut self, call: &Call<'_>) -> Result<()> {
        let message = call.message.map(|message| json!({ "message": message }).to_string());
        let more = message.as_deref().unwrap_or(NOTHING_MORE);
        let event = self.event(call.domain, Some(call.correlation), call.parent, more)?;
        let to = &mut self.partition;
        for (position, argument) in call.arguments.iter().enumerate() {
            let values = cells![event, position, argument.type_name, argument.name, argument.value];
            to.writer.row("arg", "event_id position type name value", &values)?;
        }
        let (thread, time) = (to.thread(Some(call.thread))?, to.time(call.start_ns, call.end_ns));
        let values =
            cells![to.node, to.pid, thread, time.start, time.end, to.writer.string(call.function)?, event];
        to.writer.row("region", "nid pid tid start end name_id event_id", &values).map(drop)
    }

    /// The event of the launch that has that id, if there is one yet.
    fn event_of_dispatch(&mut self, id: u64) -> Result<Option<i64>> {
        if self.highest_dispatch.is_none_or(|highest| highest < id) {
            return Ok(None);
        }
        self.partition.writer.find("kernel_dispatch", "event_id", ("id", id.into()))
    }

    /// Gives its event.
    fn launch(&mut self, timed: &TimedLaunch<'_>) -> Result<i64> {
        let (launch, shape) = (&timed.launch, &timed.launch.shape);
        let row = match i64::try_from(launch.dispatch_id) {
            Ok(id) if self.event_of_dispatch(launch.dispatch_id)?.is_none() => id,
            _ => {
                self.spare_row -= 1;
                self.spare_row
            }
        };
        self.highest_dispatch = self.highest_dispatch.max(Some(launch.dispatch_id));
        let event = self.event(Domain::Kernel.title(), timed.correlation, timed.correlation, NOTHING_MORE)?;
        let to = &mut self.partition;
        let gpu = to.agent(shape.agent)?;
        to.kernel(shape.kernel_id, Some(gpu))?;
        // A launch that was never seen to complete has no times, and the format cannot say so.
        let start = launch.start_ns.or(to.subject.process.start_ns).unwrap_or(0);
        let time = to.time(start, launch.end_ns.unwrap_or(0));
        let [grid, workgroup] = [shape.grid, shape.workgroup].map(Option::unwrap_or_default);
        let columns = "id nid pid tid agent_id kernel_id dispatch_id queue_id stream_id start end
            private_segment_size group_segment_size workgroup_size_x workgroup_size_y workgroup_size_z
            grid_size_x grid_size_y grid_size_z region_name_id event_id";
        #[rustfmt::skip]
        let values = cells![
            row, to.node, to.pid, to.thread(shape.thread)?, gpu, shape.kernel_id, launch.dispatch_id,
            to.queue(shape.queue)?, to.stream(timed.stream)?, time.start, time.end,
            shape.scratch_bytes, shape.lds_bytes, workgroup[0], workgroup[1], workgroup[2],
            grid[0], grid[1], grid[2], to.writer.string(timed.renamed.unwrap_or(""))?, event,
        ];
        to.writer.row("kernel_dispatch", columns, &values).map(|_| event)
    }

    fn counters(&mut self, counters: &LaunchCounters) -> Result<()> {
        let launch = counters.launch;
        let event = match self.event_of_dispatch(launch.dispatch_id)? {
            Some(event) => event,
            None => self.launch(&counters.timed())?,
        };
        let to = &mut self.partition;
        let gpu = to.agent(launch.shape.agent)?;
        for instance in &counters.values {
            let values = cells![event, to.counter(instance.counter, gpu)?, instance.value];
            to.writer.row("pmc_event", "event_id pmc_id value", &values)?;
        }
        Ok(())
    }

    fn device_counters(&mut self, counters: &DeviceCounters) -> Result<()> {
        let to = &mut self.partition;
        let (gpu, time) = (to.agent(counters.agent)?, to.time(counters.start_ns, counters.end_ns));
        for (id, sum) in sums(&counters.values) {
            let track = match self.device_counters.entry((gpu, id)) {
                Entry::Occupied(track) => *track.get(),
                Entry::Vacant(place) => {
                    *place.insert(to.writer.counter(to.pid, gpu, &to.subject.counter_name(id), "")?)
                }
            };
            to.writer.sample(track, time.start, sum)?;
        }
        Ok(())
    }

    fn copy(&mut self, copy: &MemoryCopy<'_>) -> Result<()> {
        let event = self.event(Domain::Copy.title(), copy.correlation, copy.correlation, NOTHING_MORE)?;
        let to = &mut self.partition;
        let source = copy.source.map(|agent| to.agent(agent)).transpose()?;
        let destination = copy.destination.map(|agent| to.agent(agent)).transpose()?;
        let time = to.time(copy.start_ns, copy.end_ns);
        // The column takes no null.
        let more = if copy.bytes.is_some() { NOTHING_MORE } else { r#"{"size":"unknown"}"# };
        let columns = "nid pid tid start end name_id dst_agent_id dst_address src_agent_id src_address size
            stream_id event_id extdata";
        #[rustfmt::skip]
        let values = cells![
            to.node, to.pid, to.thread(copy.thread)?, time.start, time.end, to.writer.string(copy.direction)?,
            destination, copy.destination_address, source, copy.source_address, copy.bytes.unwrap_or(0),
            to.stream(copy.stream)?, event, more,
        ];
        to.writer.row("memory_copy", columns, &values).map(drop)
    }

    fn allocation(&mut self, it: &Allocation<'_>) -> Result<()> {
        let event = self.event(Domain::Allocation.title(), it.correlation, None, NOTHING_MORE)?;
        let to = &mut self.partition;
        let (agent, time) =
            (it.agent.map(|agent| to.agent(agent)).transpose()?, to.time(it.start_ns, it.end_ns));
        let level = if it.operation.contains("VMEM") { "VIRTUAL" } else { "REAL" };
        #[rustfmt::skip]
        let values = cells![
            to.node, to.pid, to.thread(it.thread)?, agent, allocation_type(it.operation), level, time.start, time.end,
            it.address, it.bytes, 0, to.stream(it.stream)?, event, NOTHING_MORE,
        ];
        to.writer.row("memory_allocate", ALLOCATION_COLUMNS, &values).map(drop)
    }

    fn scratch(&mut self, it: &ScratchUse<'_>) -> Result<()> {
        let event = self.event(Domain::Scratch.title(), it.correlation, None, NOTHING_MORE)?;
        let to = &mut self.partition;
        let (time, mut more) = (to.time(it.start_ns, it.end_ns), json!({ "flags": it.flags.to_string() }));
        if it.bytes.is_none() {
            more["size"] = "unknown".into();
        }
        let more = more.to_string();
        #[rustfmt::skip]
        let values = cells![
            to.node, to.pid, to.thread(it.thread)?, to.agent(it.agent)?, allocation_type(it.operation), "SCRATCH",
            time.start, time.end, 0, it.bytes.unwrap_or(0), to.queue(it.queue)?, 0, event, &*more,
        ];
        to.writer.row("memory_allocate", ALLOCATION_COLUMNS, &values).map(drop)
    }
}

fn allocation_type(operation: &str) -> &'static str {
    ["FREE", "RECLAIM", "REALLOC"].into_iter().find(|word| operation.contains(word)).unwrap_or("ALLOC")
}
