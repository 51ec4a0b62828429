//! The sums of one pass.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::hardware::Hardware;
use super::times::Times;
use crate::GpuActivity;

/// Ranges can have a text of their own each, such as `step 1234`. Beyond this many names, the rest count as one.
const MOST_NAMES: usize = 100_000;
const OTHER_NAMES: &str = "(all other names)";

/// Gives each name a number.
#[derive(Default)]
pub(super) struct Names {
    numbers: FxHashMap<String, usize>,
    names: Vec<String>,
}

impl Names {
    pub fn number(&mut self, name: &str) -> usize {
        self.number_within(2 * MOST_NAMES, name)
    }

    /// For the text of a range or mark. These leave room for the names of functions and kernels.
    pub fn number_of_text(&mut self, text: &str) -> usize {
        self.number_within(MOST_NAMES, text)
    }

    fn number_within(&mut self, most: usize, name: &str) -> usize {
        if let Some(&number) = self.numbers.get(name) {
            return number;
        }
        if self.names.len() >= most && name != OTHER_NAMES {
            return self.number(OTHER_NAMES);
        }
        self.numbers.insert(name.to_owned(), self.names.len());
        self.names.push(name.to_owned());
        self.names.len() - 1
    }

    pub fn name(&self, number: usize) -> &str {
        &self.names[number]
    }
}

/// The names of a whole run, which its passes share.
#[derive(Default)]
pub(super) struct RunNames {
    pub kernels: Names,
    pub domains: Names,
    /// Functions, texts of markers, directions and operations.
    pub operations: Names,
}

#[derive(Default)]
pub(super) struct Tally {
    /// By the name's number, as are the others.
    pub kernels: FxHashMap<usize, KernelTally>,
    /// By domain and function.
    pub calls: FxHashMap<(usize, usize), Times>,
    pub copies: FxHashMap<usize, MemoryTally>,
    pub allocations: FxHashMap<usize, MemoryTally>,
    pub gpus: BTreeMap<GpuKey, GpuTally>,
    /// By GPU and counter.
    pub device_counters: BTreeMap<(Option<u64>, String), Sum>,
    /// Whether counters made its kernels run one at a time.
    pub is_serialised: bool,
    pub is_sampled: bool,
    /// How often SPM said that it lost data.
    pub spm_losses: u64,
}

impl Tally {
    /// Takes from another pass what this one lacks.
    pub fn fill_from(&mut self, other: Self) {
        for (name, kernel) in other.kernels {
            self.kernels.entry(name).or_default().fill_from(kernel);
        }
        other.calls.into_iter().for_each(|(key, times)| _ = self.calls.entry(key).or_insert(times));
        other.copies.into_iter().for_each(|(key, sums)| _ = self.copies.entry(key).or_insert(sums));
        other.allocations.into_iter().for_each(|(key, sums)| _ = self.allocations.entry(key).or_insert(sums));
        other
            .device_counters
            .into_iter()
            .for_each(|(key, sum)| _ = self.device_counters.entry(key).or_insert(sum));
        if self.gpus.is_empty() {
            self.gpus = other.gpus;
        }
        self.spm_losses += other.spm_losses;
    }
}

#[derive(Default)]
pub(super) struct KernelTally {
    pub times: Times,
    pub launch_times_ns: Vec<f32>,
    pub is_serialised: bool,
    pub counters: BTreeMap<String, Sum>,
    /// The GPU's active cycles, as one XCC counts them.
    pub cycles: Sum,
    pub spm: BTreeMap<String, Sum>,
    /// The GPU of its first launch with counters.
    pub hardware: Option<Hardware>,
}

impl KernelTally {
    fn fill_from(&mut self, other: Self) {
        if self.times.count == 0 {
            (self.times, self.launch_times_ns, self.is_serialised) =
                (other.times, other.launch_times_ns, other.is_serialised);
        }
        other.counters.into_iter().for_each(|(name, sum)| _ = self.counters.entry(name).or_insert(sum));
        other.spm.into_iter().for_each(|(name, sum)| _ = self.spm.entry(name).or_insert(sum));
        if self.cycles.readings == 0 {
            self.cycles = other.cycles;
        }
        self.hardware = self.hardware.take().or(other.hardware);
    }
}

/// The readings of one counter.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sum {
    pub total: f64,
    pub readings: u64,
    pub max: f64,
}

impl Sum {
    pub fn add(&mut self, reading: f64) {
        self.merge(Self { total: reading, readings: 1, max: reading });
    }

    pub fn merge(&mut self, other: Self) {
        self.max = if self.readings == 0 { other.max } else { self.max.max(other.max) };
        self.total += other.total;
        self.readings += other.readings;
    }

    pub fn mean(&self) -> Option<f64> {
        (self.readings > 0).then(|| self.total / self.readings as f64)
    }
}

#[derive(Default)]
pub(super) struct MemoryTally {
    pub times: Times,
    pub bytes: Option<u64>,
}

impl MemoryTally {
    pub fn add(&mut self, start_ns: u64, end_ns: u64, bytes: Option<u64>) {
        self.times.add(end_ns.checked_sub(start_ns));
        self.bytes = bytes.map(|bytes| bytes.saturating_add(self.bytes.unwrap_or(0))).or(self.bytes);
    }
}

/// The machine, or else the position of the process, and the GPU's number.
pub(super) type GpuKey = (Result<String, usize>, u64);

#[derive(Default)]
pub(super) struct GpuTally {
    /// Without its figures.
    pub gpu: GpuActivity,
    /// The start and the end of each launch.
    pub spans: Vec<(u64, u64)>,
}

impl GpuTally {
    pub fn activity(mut self) -> GpuActivity {
        self.spans.sort_unstable();
        let first = self.spans.first().map_or(0, |&(start, _)| start);
        let (mut busy_ns, mut reached) = (0, first);
        for &(start, end) in &self.spans {
            busy_ns += end.saturating_sub(start.max(reached));
            reached = reached.max(end);
        }
        let (launches, span_ns) = (self.spans.len() as u64, reached - first);
        let busy_share = (span_ns > 0).then(|| busy_ns as f64 / span_ns as f64);
        GpuActivity { launches, busy_ns, span_ns, busy_share, ..self.gpu }
    }
}
