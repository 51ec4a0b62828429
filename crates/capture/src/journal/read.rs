//! Adds up the lines of a journal, whatever became of its writer.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use att_model::{Code, IoContext, Launch, Process, Result, Shape, known, shell_quoted};

use super::{Agent, Engine, Entry, Header, Journal, LaunchBatch, MAX_LAUNCHES, Trace, VERSION};
use crate::layout::{JOURNAL, TraceFile};

/// Longer lines count as damaged.
const LONGEST_LINE: u64 = 16 << 20;

impl Journal {
    /// Reads the journal in a process folder.
    pub fn read(folder: &Path) -> Result<Self> {
        Reader::default().read_folder(folder)
    }

    /// As [`Self::read`], but quick whatever the number of launches: `launches` stays empty, and the
    /// traces have no times.
    pub fn read_without_launches(folder: &Path) -> Result<Self> {
        Reader { skip_launches: true, ..Reader::default() }.read_folder(folder)
    }

    /// Reads a journal's bytes. A torn last line and unknown entries are passed over.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Reader::default().read(bytes, Path::new(JOURNAL))
    }
}

#[derive(Default)]
struct Reader {
    skip_launches: bool,
    journal: Journal,
    shapes: HashMap<u64, Shape>,
    times: Vec<(u64, u64, u64)>,
    traces: HashMap<(u64, u64), usize>,
}

impl Reader {
    fn read_folder(self, folder: &Path) -> Result<Journal> {
        let path = folder.join(JOURNAL);
        let mut journal = self.read(BufReader::new(File::open(&path).at("read", &path)?), &path)?;
        for trace in &mut journal.traces {
            add_unlisted_engines(trace, folder, &journal.header.prefix);
        }
        Ok(journal)
    }

    fn read(mut self, mut input: impl BufRead, path: &Path) -> Result<Journal> {
        let mut line = Vec::new();
        while input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).at("read", path)? > 0 {
            let whole = line.ends_with(b"\n") || input.skip_until(b'\n').at("read", path)? > 0;
            if !self.add_line(&line) && whole {
                self.journal.damaged_lines += 1;
            }
            line.clear();
        }
        match self.journal.header.version {
            VERSION => Ok(self.finish()),
            0 => Err(Code::JournalInvalid
                .error(format!("{} is empty, or does not say which process wrote it", path.display()))
                .hint("the traces beside it still decode without it")),
            later => Err(Code::JournalVersion
                .error(format!(
                    "{} has version {later}; this att-launch reads version {VERSION}",
                    path.display()
                ))
                .hint("use the att-launch that made the capture, or a newer one")),
        }
    }

    /// Returns whether the line was sound.
    fn add_line(&mut self, line: &[u8]) -> bool {
        let line = att_model::without_bom(line).trim_ascii();
        if line.is_empty() || (self.skip_launches && line.starts_with(br#"{"launches":"#)) {
            return true;
        }
        match serde_json::from_slice(line) {
            Ok(entry) => self.add(entry),
            Err(_) => return is_of_unknown_kind(line),
        }
        true
    }

    fn add(&mut self, entry: Entry) {
        let journal = &mut self.journal;
        match entry {
            Entry::Process(header) => {
                introduce(&mut journal.process, &header);
                journal.header = header;
            }
            Entry::RocmLibraries(paths) => journal.header.rocm_libraries.extend(paths),
            Entry::Attached(_) => journal.header.attached = true,
            Entry::Settings(settings) => journal.settings = Some(settings),
            Entry::Agent(Agent { spec, selected, engine_mask, .. }) => {
                journal.engine_masks.extend(selected.then_some((spec.handle, engine_mask)));
                journal.process.gpus.push(spec);
            }
            Entry::AgentProperties(agent) => journal.process.agents.push(agent),
            Entry::CodeObject(object) => drop(journal.process.code_objects.insert(object.id, object)),
            Entry::Kernel(kernel) => drop(journal.process.kernels.insert(kernel.id, kernel)),
            Entry::HostFunction(function) => journal.process.host_functions.push(function),
            Entry::Counter(counter) => drop(journal.process.counters.insert(counter.id, counter)),
            Entry::CountersLeft(sets) => journal.counters_left = sets,
            Entry::Launches(batch) => self.add_launches(batch),
            Entry::Counts(counts) => {
                counts.into_iter().for_each(|(id, all, counted)| raise_counts(journal, id, all, counted));
            }
            Entry::Trace(trace) => {
                self.traces.insert((trace.agent, trace.launch.dispatch_id), journal.traces.len());
                journal.traces.push(trace);
            }
            Entry::Engine(engine) => {
                if let Some(&index) = self.traces.get(&(engine.agent, engine.dispatch_id)) {
                    journal.traces[index].engines.push(engine);
                }
            }
            Entry::Problem(problem) => journal.problems.push(problem),
            Entry::MaxTraces(limit) => journal.max_traces_hit = Some(limit),
            Entry::End(time) => (journal.finalised, journal.process.end_ns) = (true, known(time)),
            Entry::Unknown => {}
        }
    }

    fn add_launches(&mut self, batch: LaunchBatch) {
        let numbered = batch.shapes.into_iter().take(MAX_LAUNCHES.saturating_sub(self.shapes.len())).zip(0..);
        self.shapes.extend(numbered.map(|(shape, step)| (batch.first_shape.wrapping_add(step), shape)));
        let launches = batch.enqueued.into_iter().filter_map(|(dispatch_id, number, shape)| {
            let shape = *self.shapes.get(&shape)?;
            Some(Launch { dispatch_id, number: known(number), shape, ..Launch::default() })
        });
        self.journal
            .process
            .launches
            .extend(launches.take(MAX_LAUNCHES - self.journal.process.launches.len()));
        let times = batch.completed.into_iter().map(|(dispatch_id, start, duration)| {
            let start = batch.base_ns.saturating_add(start);
            (dispatch_id, start, start.saturating_add(duration))
        });
        self.times.extend(times.take(MAX_LAUNCHES - self.times.len()));
    }

    fn finish(self) -> Journal {
        let Self { mut journal, times, traces, .. } = self;
        let mut launches = std::mem::take(&mut journal.process.launches);
        launches.sort_unstable_by_key(|launch| launch.dispatch_id);
        for (dispatch_id, start_ns, end_ns) in times {
            if let Ok(index) = launches.binary_search_by_key(&dispatch_id, |launch| launch.dispatch_id) {
                (launches[index].start_ns, launches[index].end_ns) = (known(start_ns), known(end_ns));
            }
        }
        let mut listed = HashMap::<u64, u64>::new();
        for launch in &launches {
            let all = listed.entry(launch.shape.kernel_id).or_default();
            *all += 1;
            raise_counts(&mut journal, launch.shape.kernel_id, *all, launch.number.unwrap_or(0));
        }
        journal.process.launches = launches;
        for ((_, dispatch_id), index) in traces {
            let launch = journal.process.launch(dispatch_id).copied().unwrap_or(journal.traces[index].launch);
            journal.traces[index].launch = launch;
            let number = launch.number.unwrap_or(0);
            raise_counts(&mut journal, launch.shape.kernel_id, number, number);
        }
        journal.header.rocm_libraries.sort();
        journal.header.rocm_libraries.dedup();
        journal
    }
}

fn introduce(process: &mut Process, header: &Header) {
    process.host = Some(header.host.clone());
    process.pid = header.pid;
    process.parent_pid = Some(header.parent_pid);
    process.rank = header.rank;
    process.command = shell_quoted(&header.command);
    process.start_ns = known(header.started_ns);
}

/// An engine's line is written after the callback that saved its file, so a kill can fall between.
fn add_unlisted_engines(trace: &mut Trace, folder: &Path, prefix: &str) {
    let (agent, dispatch_id) = (trace.agent, trace.launch.dispatch_id);
    let on_disk = |shader_engine| {
        let file = TraceFile { prefix: prefix.replace('/', "-"), agent, dispatch_id, shader_engine }.name();
        let bytes = folder.join(&file).metadata().ok()?.len();
        Some(Engine { agent, dispatch_id, shader_engine, file, bytes, flags: None })
    };
    let found: Vec<_> = trace.missing_engines().filter_map(on_disk).collect();
    trace.engines.extend(found);
}

/// Counts come from several entries and threads, so the highest is the latest.
fn raise_counts(journal: &mut Journal, kernel_id: u64, all: u64, counted: u64) {
    if let Some(kernel) = journal.process.kernels.get_mut(&kernel_id) {
        kernel.counted_launches = kernel.counted_launches.max(counted);
        kernel.launches = kernel.launches.max(all).max(counted);
    }
}

/// Whether the line is a sound object whose key a later release added.
fn is_of_unknown_kind(line: &[u8]) -> bool {
    let keys = serde_json::from_slice::<HashMap<String, serde::de::IgnoredAny>>(line).unwrap_or_default();
    let unknown = |key: String| matches!(serde_json::from_value(key.into()), Ok(Entry::Unknown));
    keys.len() == 1 && keys.into_keys().all(unknown)
}
