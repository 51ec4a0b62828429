//! A timeline as a rocpd database, for ROCm Optiq: a process for each CU, and threads for each wave slot.

use std::fmt::Write;
use std::ops::Range;

use att_formats::rocpd::{EventId, Thread, Writer};
use att_formats::{TrackSpan, Value};
use att_model::{DispatchInfo, Gpu, Kernel, Launch, Process, Result, Shape};
use rustc_hash::FxHashMap;

use crate::heading::Heading;
use crate::layout::{SCHEMA_VERSION, TIME_UNIT};
use crate::tracks::{Place, Row, Slot, Tracks};

/// How many events are remembered, so that spans with the same details can share one.
const SHARED_EVENTS: usize = 1 << 16;

/// The tracks of one slot. Optiq stacks a wave's states under it, and inner loops under outer ones.
#[derive(Debug, Clone, Copy)]
struct Threads {
    waves: Thread,
    iterations: Thread,
    instructions: Thread,
}

/// A database that is being written.
#[derive(Debug)]
pub struct Rocpd<'a, 'b> {
    writer: &'a mut Writer<'b>,
    /// Holds the dispatches of every traced process, since a database has room for only one.
    process: Process,
    /// The id of each GPU, by host and handle.
    agents: FxHashMap<(Option<String>, u64), u64>,
    events: FxHashMap<String, EventId>,
    /// The open dispatch's name, label and GPU.
    name: String,
    label: String,
    agent: u64,
    groups: FxHashMap<Place, Thread>,
    slots: FxHashMap<Slot, Threads>,
}

impl<'a, 'b> Rocpd<'a, 'b> {
    pub fn new(writer: &'a mut Writer<'b>, first: &DispatchInfo) -> Result<Self> {
        writer.metadata("att_export_version", &SCHEMA_VERSION.to_string())?;
        writer.metadata("att_time_unit", TIME_UNIT)?;
        let process = Process {
            host: first.host.clone(),
            pid: first.pid.unwrap_or_default(),
            command: format!("thread trace ({TIME_UNIT})"),
            ..Process::default()
        };
        let (agents, events, name, label, groups, slots) = Default::default();
        Ok(Self { writer, process, agents, events, name, label, agent: 0, groups, slots })
    }

    pub fn finish(self) -> Result<()> {
        crate::records::rocpd::add_process(self.writer, self.process)
    }

    fn agent(&mut self, info: &DispatchInfo) -> u64 {
        let gpus = &mut self.process.gpus;
        *self.agents.entry((info.host.clone(), info.gpu.handle)).or_insert_with(|| {
            // Handles and nodes repeat from host to host, so the GPUs are numbered anew.
            let handle = gpus.len() as u64 + 1;
            gpus.push(Gpu { handle, node_id: None, ..info.gpu.clone() });
            handle
        })
    }

    fn threads(&mut self, slot: Slot) -> Result<Threads> {
        if let Some(&threads) = self.slots.get(&slot) {
            return Ok(threads);
        }
        let name = |row: &str| format!("{} {row}", slot.name());
        let waves = match self.groups.get(&slot.place) {
            Some(&group) => self.writer.thread(group, &name("waves"))?,
            None => {
                let title = format!("{} {} ({TIME_UNIT}){}", self.name, slot.place, self.label);
                self.writer.group(&title, &name("waves"))?
            }
        };
        let iterations = self.writer.thread(waves, &name("iterations"))?;
        let threads =
            Threads { waves, iterations, instructions: self.writer.thread(waves, &name("instructions"))? };
        self.groups.insert(slot.place, waves);
        self.slots.insert(slot, threads);
        Ok(threads)
    }

    fn event(&mut self, span: &TrackSpan<'_>) -> Result<EventId> {
        let mut key = span.category.to_owned();
        for (name, value) in span.details {
            let _ = match value {
                Value::Integer(number) => write!(key, " {name} {number}"),
                Value::Text(text) => write!(key, " {name} {}:{text}", text.len()),
            };
        }
        if let Some(&event) = self.events.get(&key) {
            return Ok(event);
        }
        if self.events.len() == SHARED_EVENTS {
            self.events.clear();
        }
        let event = self.writer.event(span.category, span.details)?;
        self.events.insert(key, event);
        Ok(event)
    }
}

impl Tracks for Rocpd<'_, '_> {
    fn open(&mut self, heading: &Heading) -> Result<()> {
        (self.name, self.label) = (heading.name.clone(), heading.labelled(""));
        self.agent = self.agent(&heading.info);
        (self.groups, self.slots) = Default::default();
        Ok(())
    }

    fn span(&mut self, slot: Slot, row: Row, span: &TrackSpan<'_>) -> Result<()> {
        let threads = self.threads(slot)?;
        let thread = match row {
            Row::Waves | Row::States => threads.waves,
            Row::Iterations(_) => threads.iterations,
            Row::Instructions => threads.instructions,
        };
        let (name, event) = (self.writer.string(span.name)?, self.event(span)?);
        self.writer.region(thread, (span.time.start, span.time.end), name, event)
    }

    fn counter(&mut self, place: Place, name: &str, unit: &str, samples: &[(i64, f64)]) -> Result<()> {
        let name = format!("{} {place} {name}{}", self.name, self.label);
        let counter = self.writer.counter(self.process.pid, self.agent, &name, unit)?;
        samples.iter().try_for_each(|&(time, value)| self.writer.sample(counter, time, value))
    }

    fn close(&mut self, heading: &Heading, time: Range<i64>) -> Result<()> {
        for (name, text) in heading.facts() {
            self.writer.metadata(&format!("att_{name}: {}", heading.name), &text)?;
        }
        let (info, resources) = (&heading.info, heading.info.resources);
        let (kernel_id, name) = (self.process.kernels.len() as u64 + 1, info.kernel_title());
        let kernel = Kernel {
            id: kernel_id,
            symbol: info.mangled_kernel().unwrap_or(&name).to_owned(),
            display_name: Some(heading.labelled(&name)),
            sgprs: resources.sgprs,
            arch_vgprs: resources.vgprs.map(|all| all.saturating_sub(resources.agprs.unwrap_or_default())),
            accum_vgprs: resources.agprs,
            ..Kernel::default()
        };
        let shape = Shape {
            kernel_id,
            agent: self.agent,
            queue: 0,
            thread: None,
            lds_bytes: resources.lds_bytes,
            scratch_bytes: resources.scratch_bytes,
            ..info.launch.shape
        };
        let [start_ns, end_ns] = [time.start, time.end].map(|time| Some(time.cast_unsigned()));
        self.process.kernels.insert(kernel_id, kernel);
        self.process.launches.push(Launch { shape, start_ns, end_ns, ..info.launch });
        Ok(())
    }
}
