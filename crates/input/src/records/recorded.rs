//! The records of one process, wherever its parts lie.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use att_model::service::{PcSample, RecordSource, RecordVisitor, ServiceRecord, TimedLaunch, Total};
use att_model::{Gpu, IoContext, Origin, Process, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::spool::Extent;
use crate::scratch::Scratch;

/// Where some of a process's records lie.
#[derive(Debug, Clone)]
pub(super) enum Part {
    Spooled(Extent),
    /// A capture's own file, up to the size that it had at first: its process may still be running.
    File(PathBuf, u64),
    /// The process's list of launches.
    Launches,
}

/// The instruction at a sampled PC, and its source line. Either may be unknown.
pub(super) type SampledCode = FxHashMap<(u64, u64), (Option<Arc<str>>, Option<String>)>;

#[derive(Debug, Clone, Default)]
pub(super) struct Recorded {
    pub process: Process,
    pub origin: Origin,
    pub pass: Option<u32>,
    pub is_traced: bool,
    pub parts: Vec<Part>,
    pub totals: Vec<Total>,
    pub code: SampledCode,
    pub seen: Seen,
    /// Keeps the files of an archive in place.
    pub _scratch: Option<Arc<Scratch>>,
}

/// What has passed of a process's records.
#[derive(Debug, Clone, Default)]
pub(super) struct Seen {
    /// By kernel id.
    pub launches: FxHashMap<u64, u64>,
    /// The GPUs that ran something.
    pub gpus: FxHashSet<u64>,
    pub counters: FxHashSet<u64>,
    /// The first word of each domain of calls.
    pub domains: BTreeSet<String>,
    pub has_copies: bool,
    pub has_memory: bool,
    /// The tables whose first row was among the records, by their [probes](super::twins::Probes).
    pub tables: BTreeSet<usize>,
}

impl Seen {
    pub fn add(&mut self, record: &ServiceRecord<'_>) {
        match record {
            ServiceRecord::Launch(timed) => {
                *self.launches.entry(timed.launch.shape.kernel_id).or_default() += 1;
                self.gpus.insert(timed.launch.shape.agent);
            }
            ServiceRecord::Counters(counted) => {
                self.gpus.insert(counted.launch.shape.agent);
                self.counters.extend(counted.values.iter().map(|value| value.counter));
            }
            ServiceRecord::Spm(spm) => {
                self.gpus.insert(spm.launch.shape.agent);
                self.counters.extend(spm.values.iter().map(|(_, value)| value.counter));
            }
            ServiceRecord::DeviceCounters(device) => {
                self.counters.extend(device.values.iter().map(|value| value.counter))
            }
            ServiceRecord::Call(call) => {
                // The Systems Profiler's are named like `rocm_hip_api`.
                let word = call.domain.trim_start_matches("rocm_").split('_').next().unwrap_or_default();
                if !self.domains.contains(word) {
                    self.domains.insert(word.to_owned());
                }
            }
            ServiceRecord::Copy(_) => self.has_copies = true,
            ServiceRecord::Allocation(_) | ServiceRecord::Scratch(_) => self.has_memory = true,
            _ => {}
        }
    }
}

impl Recorded {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.totals.is_empty()
    }

    /// Only two different numbers tell passes apart: a copy of a file may lie outside its pass's folder.
    pub fn may_be_of(&self, pass: Option<u32>) -> bool {
        self.pass.zip(pass).is_none_or(|(own, other)| own == other)
    }

    /// Brings the tables in line with the records: files list every counter of a chip, and not always its GPUs.
    pub fn complete_tables(&mut self) {
        let Self { process, seen, .. } = self;
        process.counters.retain(|id, _| seen.counters.contains(id));
        for (id, &launches) in &seen.launches {
            process.kernels.entry(*id).and_modify(|kernel| kernel.launches = kernel.launches.max(launches));
        }
        let listed: FxHashSet<u64> = process.gpus.iter().map(|gpu| gpu.handle).collect();
        let unlisted: BTreeSet<u64> = seen.gpus.difference(&listed).copied().collect();
        process.gpus.extend(unlisted.into_iter().map(|handle| Gpu { handle, ..Gpu::default() }));
    }

    fn with_code<'a>(&'a self, sample: &PcSample<'a>) -> Option<PcSample<'a>> {
        let (instruction, source) = self.code.get(&sample.pc?)?;
        let instruction = sample.instruction.or(instruction.as_deref());
        Some(PcSample { instruction, source: sample.source.or(source.as_deref()), ..sample.clone() })
    }
}

impl RecordSource for Recorded {
    fn process(&self) -> &Process {
        &self.process
    }

    fn origin(&self) -> Origin {
        self.origin
    }

    fn stream(&self, visit: &mut RecordVisitor<'_>) -> Result<()> {
        let mut flow = ControlFlow::Continue(());
        for part in &self.parts {
            let mut pass_on = |record: &ServiceRecord<'_>| {
                let placed =
                    if let ServiceRecord::Sample(sample) = record { self.with_code(sample) } else { None };
                flow = match placed {
                    Some(sample) => visit(&ServiceRecord::Sample(sample)),
                    None => visit(record),
                };
                flow
            };
            match part {
                Part::Spooled(extent) => extent.stream(&mut pass_on)?,
                Part::File(path, bytes) => {
                    let file = File::open(path).at("read", path)?.take(*bytes);
                    att_capture::records::read(BufReader::with_capacity(1 << 18, file), path, &mut pass_on)?;
                }
                Part::Launches => {
                    let _ = self.process.launches.iter().try_for_each(|&launch| {
                        pass_on(&ServiceRecord::Launch(TimedLaunch { launch, ..TimedLaunch::default() }))
                    });
                }
            }
            if flow.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn pass(&self) -> Option<u32> {
        self.pass
    }

    fn is_traced(&self) -> bool {
        self.is_traced
    }

    fn totals(&self) -> &[Total] {
        &self.totals
    }
}
