//! One process that is being written: its records, and the names that they stand for.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, Range};

use att_model::service::{CounterValue, RecordSource, ServiceRecord};
use att_model::{Kernel, Launch, Origin, Process, Result, names};
use rustc_hash::FxHashMap;

use super::agents::Agents;
use super::domain::Domain;
use super::settings::{KernelNames, Settings};

pub const UNKNOWN: &str = "unknown";

/// How many records a process has of the kinds that some formats have no place for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub all: u64,
    pub samples: u64,
    pub spm: u64,
    pub counters: u64,
    /// Launches that have no times.
    pub untimed: u64,
}

/// A record that took time.
#[derive(Debug)]
pub struct Timed<'a> {
    pub domain: Domain,
    pub name: &'a str,
    pub start_ns: u64,
    pub end_ns: u64,
}

/// A process that is being written.
pub struct Subject<'a> {
    source: &'a dyn RecordSource,
    /// The process.
    pub process: &'a Process,
    /// Where its records come from.
    pub origin: Origin,
    /// The run of the application that it was part of.
    pub pass: Option<u32>,
    pub(crate) settings: Settings,
    /// Its GPUs and CPUs.
    pub agents: Agents,
    /// Each is made on first use, as a framework loads thousands of kernels and launches few.
    kernel_names: FxHashMap<u64, OnceCell<String>>,
    /// Of the last pass over the records.
    pub(crate) tally: Cell<Tally>,
}

impl<'a> Subject<'a> {
    /// Reads nothing yet.
    pub fn new(source: &'a dyn RecordSource, settings: &Settings) -> Self {
        let process = source.process();
        Self {
            source,
            process,
            origin: source.origin(),
            pass: source.pass(),
            settings: *settings,
            agents: Agents::new(process, settings.agent_index),
            kernel_names: process.kernels.keys().map(|&id| (id, OnceCell::new())).collect(),
            tally: Cell::default(),
        }
    }

    /// Passes over the records, until `take` fails.
    pub fn each(&self, mut take: impl FnMut(&ServiceRecord<'_>) -> Result<()>) -> Result<()> {
        let (mut tally, mut outcome) = (Tally::default(), Ok(()));
        self.source.stream(&mut |record| {
            tally.all += 1;
            match record {
                ServiceRecord::Sample(_) => tally.samples += 1,
                ServiceRecord::Spm(_) => tally.spm += 1,
                ServiceRecord::Counters(_) | ServiceRecord::DeviceCounters(_) => tally.counters += 1,
                _ => {}
            }
            tally.untimed += u64::from(launch_of(record).is_some_and(|launch| times(launch).is_none()));
            outcome = take(record);
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        self.tally.set(tally);
        outcome
    }

    /// The name and the times of a record that statistics count.
    pub fn timed<'r>(&'r self, record: &'r ServiceRecord<'_>) -> Option<Timed<'r>> {
        let (domain, name, (start_ns, end_ns)) = match record {
            ServiceRecord::Call(it) => {
                (Domain::of_call(it.domain), it.message.unwrap_or(it.function), (it.start_ns, it.end_ns))
            }
            ServiceRecord::Launch(it) => {
                (Domain::Kernel, self.launch_name(&it.launch, it.renamed), times(&it.launch)?)
            }
            ServiceRecord::Copy(it) => (Domain::Copy, it.direction, (it.start_ns, it.end_ns)),
            ServiceRecord::Allocation(it) => (Domain::Allocation, it.operation, (it.start_ns, it.end_ns)),
            ServiceRecord::Scratch(it) => (Domain::Scratch, it.operation, (it.start_ns, it.end_ns)),
            _ => return None,
        };
        Some(Timed { domain, name, start_ns, end_ns })
    }

    /// The kernel that a launch ran.
    pub fn kernel(&self, launch: &Launch) -> Option<&'a Kernel> {
        self.process.kernels.get(&launch.shape.kernel_id)
    }

    pub(crate) fn launch_name<'r>(&'r self, launch: &Launch, renamed: Option<&'r str>) -> &'r str {
        renamed.filter(|name| !name.is_empty()).unwrap_or_else(|| self.kernel_name(launch.shape.kernel_id))
    }

    /// In the form that the settings ask for.
    pub fn kernel_name(&self, id: u64) -> &str {
        let Some(name) = self.kernel_names.get(&id) else { return UNKNOWN };
        name.get_or_init(|| {
            let kernel = &self.process.kernels[&id];
            match self.settings.kernel_names {
                KernelNames::Mangled if !kernel.symbol.is_empty() => kernel.symbol.clone(),
                KernelNames::Truncated => names::truncate(&kernel.name()).to_owned(),
                _ => kernel.name(),
            }
        })
    }

    /// The LDS bytes as rocprofv3 gives them: the kernel's own, without dynamic ones, in whole blocks.
    pub fn lds_block_size(&self, launch: &Launch) -> Option<u64> {
        let bytes = self.kernel(launch).and_then(|kernel| kernel.lds_bytes).or(launch.shape.lds_bytes)?;
        Some(u64::from(bytes).next_multiple_of(512))
    }

    /// The name of the counter with that id.
    pub fn counter_name(&self, id: u64) -> Cow<'a, str> {
        self.process
            .counters
            .get(&id)
            .map_or_else(|| format!("counter_{id}").into(), |it| it.name.as_str().into())
    }

    /// The words of the command line that may be written.
    pub fn command(&self) -> Vec<String> {
        let line = &self.process.command;
        let mut words = shlex::split(line).unwrap_or_else(|| line.split(' ').map(str::to_owned).collect());
        if self.settings.hide_arguments {
            words.truncate(1);
        }
        words
    }

    /// What a timeline calls the process. It never holds arguments.
    pub fn title(&self) -> String {
        let mut title = self.command().into_iter().next().unwrap_or_else(|| "process".to_owned());
        if let Some(rank) = self.process.rank {
            title += &format!(", rank {rank}");
        }
        if let Some(pass) = self.pass {
            title += &format!(", pass {pass}");
        }
        self.labelled(&title)
    }

    /// `text`, with the label of records that are not straight from a GPU.
    pub fn labelled(&self, text: &str) -> String {
        self.origin.label().map_or_else(|| text.to_owned(), |label| format!("{text} [{label}]"))
    }
}

/// What the names of each process's files start with: its id or, if ids repeat, its position too.
pub fn prefixes(subjects: &[Subject<'_>]) -> Vec<String> {
    let pids: BTreeSet<_> = subjects.iter().map(|subject| subject.process.pid).collect();
    let prefix = |(position, subject): (usize, &Subject<'_>)| {
        let pid = att_model::known(subject.process.pid).map_or("run".to_owned(), |pid: u32| pid.to_string());
        if pids.len() == subjects.len() { pid } else { format!("{pid}-{}", position + 1) }
    };
    subjects.iter().enumerate().map(prefix).collect()
}

fn launch_of<'r>(record: &'r ServiceRecord<'_>) -> Option<&'r Launch> {
    match record {
        ServiceRecord::Launch(timed) => Some(&timed.launch),
        ServiceRecord::Counters(counters) => Some(&counters.launch),
        _ => None,
    }
}

pub fn times(launch: &Launch) -> Option<(u64, u64)> {
    launch.start_ns.zip(launch.end_ns)
}

/// Times as timelines need them: above 0, and in order.
pub fn span(start_ns: u64, end_ns: u64) -> Range<i64> {
    let [start, end] = [start_ns, end_ns].map(|time| i64::try_from(time).unwrap_or(i64::MAX).max(1));
    start..end.max(start)
}

/// The sum over the instances of each counter, by its id.
pub fn sums(values: &[CounterValue]) -> BTreeMap<u64, f64> {
    let mut sums = BTreeMap::new();
    for value in values {
        *sums.entry(value.counter).or_default() += value.value;
    }
    sums
}
