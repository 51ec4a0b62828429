//! A timeline as a Perfetto trace, with rocprofv3's tracks: for threads, for streams or queues, and counters.

use std::collections::hash_map::Entry;
use std::io;
use std::path::Path;

use att_formats::perfetto::{Row, TrackId, Writer};
use att_formats::{OutputSet, TrackSpan, Value};
use att_model::service::ServiceRecord;
use att_model::{IoContext, Launch, Result, work_items};
use rustc_hash::FxHashMap;

use super::bars::{self, Bar, Item, Place};
use super::levels::{Levels, Plot, Quantity};
use crate::records::subject::Subject;

pub fn write(subjects: &[Subject<'_>], output: &OutputSet, name: &Path) -> Result<()> {
    let path = output.path(name);
    let mut writer = Writer::new(output.create(name)?).at("write", &path)?;
    for (position, subject) in subjects.iter().enumerate() {
        // Perfetto takes processes of one id for one, and has no process 0.
        let pid = subject.process.pid;
        let root = match pid == 0 || subjects[..position].iter().any(|other| other.process.pid == pid) {
            true => writer.track(None, subject.title(), 0),
            false => writer.process(pid, subject.title()),
        };
        let (rows, plots, levels) = Default::default();
        let mut tracks = Tracks {
            root: root.at("write", &path)?,
            writer: &mut writer,
            subject,
            first_flow: (position as u64) << 48,
            threads: [(pid.into(), 0)].into_iter().collect(),
            rows,
            plots,
            levels,
        };
        bars::each(subject, output.spool().at("write", &path)?, &path, |item| tracks.add(item))?;
        tracks.levels.end_copies(i64::MAX);
        tracks.write_points().at("write", &path)?;
    }
    writer.finish().at("write", &path)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum RowKey {
    Thread(u64),
    Stream(u64),
    Queue { agent: u64, queue: u64 },
    Copies { agent: Option<u64>, thread: u64 },
}

/// The tracks of one process.
struct Tracks<'a> {
    writer: &'a mut Writer,
    subject: &'a Subject<'a>,
    root: TrackId,
    /// Correlation ids repeat from process to process, and those of flows must not.
    first_flow: u64,
    /// The number of each thread: 0 for the main one, and the others as they come.
    threads: FxHashMap<u64, usize>,
    rows: FxHashMap<RowKey, Row>,
    plots: FxHashMap<Plot, TrackId>,
    levels: Levels,
}

impl Tracks<'_> {
    fn add(&mut self, item: Item<'_>) -> io::Result<()> {
        match item {
            Item::Counters(record, time) => self.levels.add(record, &time),
            Item::Bar(bar, flow) => {
                self.levels.add(bar.record, &bar.span.time);
                self.bar(&bar, flow)?;
            }
        }
        self.write_points()
    }

    fn bar(&mut self, bar: &Bar<'_>, flow: Option<u64>) -> io::Result<()> {
        let key = match (bar.place, bar.stream.filter(|_| !self.subject.settings.group_by_queue)) {
            (Place::Memory(_), _) => return Ok(()),
            (Place::Host, _) => RowKey::Thread(bar.thread),
            (_, Some(stream)) => RowKey::Stream(stream),
            (Place::Compute { agent, queue }, None) => RowKey::Queue { agent, queue },
            (Place::Copy(agent), None) => RowKey::Copies { agent, thread: bar.thread },
        };
        if !self.rows.contains_key(&key) {
            let row = self.new_row(key);
            self.rows.insert(key, row);
        }
        let agents = match bar.record {
            ServiceRecord::Launch(timed) => [Some(timed.launch.shape.agent), None],
            ServiceRecord::Copy(copy) => [copy.source, copy.destination],
            _ => [None; 2],
        };
        let agents = agents.map(|agent| self.subject.agents.label(agent).replace(' ', "-"));
        // Each span passes the flow on, as one launch of a graph causes many kernels.
        let flow = flow.map(|id| id ^ self.first_flow);
        let (details, flows_out) = (&details(self.subject, bar, &agents), flow.as_slice());
        let row = self.rows.get_mut(&key).expect("it was just added");
        self.writer.span_in_row(row, &TrackSpan { details, flows_out, ..bar.span.clone() })
    }

    fn new_row(&mut self, key: RowKey) -> Row {
        const AFTER_THREADS: i32 = 1 << 24;
        let agents = &self.subject.agents;
        let name = match key {
            RowKey::Thread(thread) => {
                let number = self.thread_number(thread);
                return Row::nesting(self.root, format!("THREAD {number} ({thread})"), number as i32);
            }
            RowKey::Stream(stream) => format!("STREAM [{stream}]"),
            RowKey::Queue { agent, queue } => {
                format!(
                    "COMPUTE {} QUEUE [{}] {}",
                    agent_title(self.subject, Some(agent)),
                    queue.saturating_sub(1),
                    agents.kind(agent)
                )
            }
            RowKey::Copies { agent, thread } => {
                let number = self.thread_number(thread);
                format!(
                    "COPY to {} THREAD [{number}] ({})",
                    agent_title(self.subject, agent).to_uppercase(),
                    agents.kind(agent)
                )
            }
        };
        Row::new(self.root, name, AFTER_THREADS.saturating_add(self.rows.len() as i32))
    }

    fn thread_number(&mut self, thread: u64) -> usize {
        let next = self.threads.len();
        *self.threads.entry(thread).or_insert(next)
    }

    fn write_points(&mut self) -> io::Result<()> {
        for (plot, time, value) in self.levels.points.drain(..) {
            let track = match self.plots.entry(plot) {
                Entry::Occupied(track) => *track.get(),
                Entry::Vacant(place) => {
                    let (name, unit) = plot_title(self.subject, plot);
                    *place.insert(self.writer.counter(self.root, name, i32::MAX, unit)?)
                }
            };
            self.writer.sample(track, time, value)?;
        }
        Ok(())
    }
}

/// Such as `Agent [2]`.
fn agent_title(subject: &Subject<'_>, agent: Option<u64>) -> String {
    let label = subject.agents.label(agent);
    let (word, number) = label.split_once(' ').unwrap_or(("Agent", "unknown"));
    format!("{word} [{number}]")
}

/// Its name and unit.
fn plot_title(subject: &Subject<'_>, (handle, quantity): Plot) -> (String, &'static str) {
    let (agent, kind) = (agent_title(subject, Some(handle)), subject.agents.kind(handle));
    match quantity {
        Quantity::Copying => (format!("COPY BYTES to {agent} ({kind})"), "bytes"),
        Quantity::Allocated => (format!("ALLOCATE BYTES on {agent} ({kind})"), "bytes"),
        Quantity::Scratch => (format!("SCRATCH MEMORY on {agent} ({kind})"), "bytes"),
        Quantity::LaunchCounter(id) => (format!("{agent} PMC {}", subject.counter_name(id)), "count"),
        Quantity::DeviceCounter(id) => (format!("{agent} DEVICE PMC {}", subject.counter_name(id)), "count"),
    }
}

/// What a click on a bar shows. `agents` are a launch's GPU, or a copy's source and destination.
fn details<'a>(subject: &Subject<'_>, bar: &Bar<'a>, agents: &'a [String; 2]) -> Vec<(&'a str, Value<'a>)> {
    let time = &bar.span.time;
    let times = [("begin_ns", time.start), ("end_ns", time.end), ("delta_ns", time.end - time.start)];
    let mut details: Vec<_> = times.map(|(name, time)| (name, Value::Integer(time))).into();
    details.extend(known([
        ("tid", Some(bar.thread)),
        ("corr_id", bar.correlation),
        ("stream_ID", bar.stream),
    ]));
    match bar.record {
        ServiceRecord::Call(call) => {
            details.extend(known([("ancestor_id", call.parent)]));
            details
                .extend(call.arguments.iter().map(|argument| (argument.name, Value::Text(argument.value))));
        }
        ServiceRecord::Launch(timed) => {
            details.push(("agent", Value::Text(&agents[0])));
            details.extend(launch_details(subject, &timed.launch));
        }
        ServiceRecord::Copy(copy) => {
            details.extend([("src_agent", Value::Text(&agents[0])), ("dst_agent", Value::Text(&agents[1]))]);
            details.extend(known([("copy_bytes", copy.bytes)]));
        }
        _ => {}
    }
    details
}

fn launch_details<'a>(
    subject: &Subject<'_>,
    launch: &Launch,
) -> impl Iterator<Item = (&'a str, Value<'a>)> + use<'a> {
    let (shape, kernel) = (&launch.shape, subject.kernel(launch));
    let registers = kernel.map_or([None; 3], |kernel| [kernel.arch_vgprs, kernel.accum_vgprs, kernel.sgprs]);
    let [vector, accumulation, scalar] = registers.map(|count| count.map(u64::from));
    known([
        ("dispatch_id", Some(launch.dispatch_id)),
        ("queue", Some(shape.queue)),
        ("kernel_id", Some(shape.kernel_id)),
        ("Scratch_Size", shape.scratch_bytes.map(u64::from)),
        ("LDS_Block_Size", subject.lds_block_size(launch)),
        ("VGPR_Count", vector),
        ("Accum_VGPR_Count", accumulation),
        ("SGPR_Count", scalar),
        ("workgroup_size", work_items(shape.workgroup)),
        ("grid_size", work_items(shape.grid)),
    ])
}

fn known<'a, const N: usize>(
    numbers: [(&'a str, Option<u64>); N],
) -> impl Iterator<Item = (&'a str, Value<'a>)> {
    numbers.into_iter().filter_map(|(name, number)| Some((name, Value::Integer(number?.cast_signed()))))
}
