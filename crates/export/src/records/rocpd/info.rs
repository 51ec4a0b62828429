//! The `info_` rows of a database: what its events point to. Each is added when it is first needed.

use std::ops::Range;

use att_formats::cells;
use att_formats::rocpd::Writer;
use att_model::{Kernel, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::records::agents::Agent;
use crate::records::json;
use crate::records::subject::{Subject, UNKNOWN, span};

/// A partition that is being written, and the rows that it has.
pub struct Partition<'a, 'b> {
    pub writer: &'a mut Writer<'b>,
    pub subject: &'a Subject<'a>,
    pub node: i64,
    pub pid: u32,
    /// From the first to the last event.
    time: Option<Range<i64>>,
    threads: FxHashSet<u64>,
    queues: FxHashSet<u64>,
    streams: FxHashSet<u64>,
    agents: FxHashSet<u64>,
    code_objects: FxHashSet<u64>,
    kernels: FxHashSet<u64>,
    /// The row of each counter, by its id.
    counters: FxHashMap<u64, i64>,
}

impl<'a, 'b> Partition<'a, 'b> {
    pub fn new(writer: &'a mut Writer<'b>, subject: &'a Subject<'a>) -> Result<Self> {
        let (node, pid) = (writer.node, subject.process.pid);
        let (threads, queues, streams, agents, code_objects, kernels, counters) = Default::default();
        let mut partition = Self {
            writer,
            subject,
            node,
            pid,
            time: None,
            threads,
            queues,
            streams,
            agents,
            code_objects,
            kernels,
            counters,
        };
        partition.writer.node_row(subject.process.host.as_deref().unwrap_or(UNKNOWN))?;
        if subject.origin.label().is_some() {
            partition.writer.metadata("att_origin", subject.origin.name())?;
        }
        partition.thread(None)?;
        partition.queue(0)?;
        partition.stream(None)?;
        for agent in subject.agents.all() {
            partition.agent(agent.handle)?;
        }
        Ok(partition)
    }

    /// Adds what no event has needed, and the process.
    pub fn finish(mut self) -> Result<()> {
        let process = self.subject.process;
        process.launched_kernels().try_for_each(|kernel| self.kernel(kernel.id, None))?;
        process.code_objects.keys().try_for_each(|&id| self.code_object(id, None))?;
        for time in process.start_ns.into_iter().chain(process.end_ns) {
            self.time(time, time);
        }
        let time = self.time.unwrap_or(1..1);
        let command = match self.subject.settings.hide_arguments {
            true => att_model::shell_quoted(&self.subject.command()),
            false => process.command.clone(),
        };
        self.writer.process_row(self.pid.into(), process.parent_pid, &command, Some((time.start, time.end)))
    }

    /// An event's times as Optiq needs them. The process's own grow to hold them.
    pub fn time(&mut self, start_ns: u64, end_ns: u64) -> Range<i64> {
        let time = span(start_ns, end_ns);
        let all = self.time.get_or_insert(time.clone());
        *all = all.start.min(time.start)..all.end.max(time.end);
        time
    }

    /// An unknown thread is taken for the main one, as readers drop a row without any.
    pub fn thread(&mut self, thread: Option<u64>) -> Result<u64> {
        let thread = thread.unwrap_or(self.pid.into());
        if self.threads.insert(thread) {
            let name = self.subject.labelled(if thread == u64::from(self.pid) { "main" } else { "thread" });
            self.writer.thread_row(self.pid.into(), thread.cast_signed(), &name)?;
        }
        Ok(thread)
    }

    pub fn queue(&mut self, queue: u64) -> Result<u64> {
        if self.queues.insert(queue) {
            self.numbered("info_queue", "Queue", queue, self.queues.len())?;
        }
        Ok(queue)
    }

    pub fn stream(&mut self, stream: Option<u64>) -> Result<u64> {
        let stream = stream.unwrap_or(0);
        if self.streams.insert(stream) {
            self.numbered("info_stream", "Stream", stream, self.streams.len())?;
        }
        Ok(stream)
    }

    /// The first is the default one, and rocprofv3 numbers the others from 0.
    fn numbered(&mut self, table: &'static str, noun: &str, id: u64, count: usize) -> Result<()> {
        let name = count.checked_sub(2).map_or(format!("Default {noun}"), |index| format!("{noun} {index}"));
        let name = self.subject.labelled(&name);
        self.writer.row(table, "id nid pid name", &cells![id, self.node, self.pid, &*name]).map(drop)
    }

    /// The id of an agent's row. One that the process does not list is taken for a GPU.
    pub fn agent(&mut self, handle: u64) -> Result<u64> {
        let listed = self.subject.agents.get(handle);
        let id = listed.map_or(handle, Agent::absolute_index);
        if !self.agents.insert(id) {
            return Ok(id);
        }
        let text = |name| listed.and_then(|agent| agent.text(name));
        let (kind, name) = (listed.map_or("GPU", Agent::kind), text("name").unwrap_or(UNKNOWN));
        let (vendor, product) = (text("vendor_name").unwrap_or("AMD"), text("product_name").unwrap_or(name));
        let (relative, among_its_kind) = listed.map_or((id, None), |it| (it.relative_index(), it.type_index));
        let device = listed.and_then(|agent| agent.number("device_id"));
        // `rocpd convert` fails on a record that lacks a key.
        let record =
            listed.filter(|agent| agent.is_whole()).map_or("{}".to_owned(), |it| json::agent(it).to_string());
        let columns = "id nid pid type absolute_index logical_index type_index uuid
            name model_name vendor_name product_name user_name extdata";
        #[rustfmt::skip]
        let values = cells![
            id, self.node, self.pid, kind, id, relative, among_its_kind.unwrap_or(0), device,
            name, text("model_name"), vendor, product, product, &*record,
        ];
        self.writer.row("info_agent", columns, &values).map(|_| id)
    }

    /// `launched_on` is the row of a GPU that ran it.
    pub fn kernel(&mut self, id: u64, launched_on: Option<u64>) -> Result<()> {
        if !self.kernels.insert(id) {
            return Ok(());
        }
        let unknown = Kernel::named(UNKNOWN);
        let kernel = self.subject.process.kernels.get(&id).unwrap_or(&unknown);
        self.code_object(kernel.code_object_id, launched_on)?;
        let symbol = format!("{}.kd", kernel.mangled_name());
        let columns = "id nid pid code_object_id kernel_name display_name kernarg_segment_size
            group_segment_size private_segment_size sgpr_count arch_vgpr_count accum_vgpr_count";
        #[rustfmt::skip]
        let values = cells![
            id, self.node, self.pid, kernel.code_object_id, &*symbol, self.subject.kernel_name(id),
            kernel.kernarg_bytes, kernel.lds_bytes, kernel.scratch_bytes,
            kernel.sgprs, kernel.arch_vgprs, kernel.accum_vgprs,
        ];
        self.writer.row("info_kernel_symbol", columns, &values).map(drop)
    }

    fn code_object(&mut self, id: u64, launched_on: Option<u64>) -> Result<()> {
        if !self.code_objects.insert(id) {
            return Ok(());
        }
        let process = self.subject.process;
        let object = process.code_objects.get(&id);
        // The readers' joins drop a code object without a GPU, and its kernels with it.
        let gpu = match (object.and_then(|object| object.agent), launched_on) {
            (None, Some(row)) => Some(row),
            (handle, _) => {
                handle.or(process.gpus.first().map(|gpu| gpu.handle)).map(|it| self.agent(it)).transpose()?
            }
        };
        let uri = object.and_then(|object| object.uri.as_deref());
        let [base, size, delta] =
            object.map_or([None; 3], |it| [it.load_base, it.load_size, it.load_delta].map(Some));
        let values = cells![id, self.node, self.pid, gpu, uri, base, size, delta];
        self.writer
            .row("info_code_object", "id nid pid agent_id uri load_base load_size load_delta", &values)
            .map(drop)
    }

    /// The row of a counter of launches. `gpu` is the row of a GPU that counted it.
    pub fn counter(&mut self, id: u64, gpu: u64) -> Result<i64> {
        if let Some(&row) = self.counters.get(&id) {
            return Ok(row);
        }
        let (name, info) = (self.subject.counter_name(id), self.subject.process.counters.get(&id));
        let [description, block, expression] =
            info.map_or([None; 3], |it| [&it.description, &it.block, &it.expression].map(Option::as_deref));
        let columns = "nid pid agent_id target_arch name symbol description component value_type
            block expression is_constant is_derived";
        #[rustfmt::skip]
        let values = cells![
            self.node, self.pid, gpu, "GPU", &*name, &*name, description, "rocm", "ABS",
            block, expression, false, expression.is_some(),
        ];
        let row = self.writer.row("info_pmc", columns, &values)?;
        self.counters.insert(id, row);
        Ok(row)
    }
}
