//! The sums of one pass.

use std::collections::{BTreeMap, BTreeSet};

use att_model::service::Times;
use rustc_hash::FxHashMap;

use super::hardware::Hardware;
use super::launches::{GpuKey, Lanes};
use crate::GpuActivity;

/// Ranges can have a text of their own each, such as `step 1234`. Beyond this many names, the rest count as one.
const MOST_NAMES: usize = 100_000;
const OTHER_NAMES: &str = "(all other names)";
/// Counted launches are of one size if their mean grids, and their mean times, are within these factors.
const SAME_GRID: f64 = 1.01;
const SAME_TIME: f64 = 2.0;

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

    pub fn find(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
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
    /// The GPUs that ran a kernel, without their figures.
    pub gpus: BTreeMap<GpuKey, GpuActivity>,
    pub lanes: Lanes,
    /// The positions of its processes in the run.
    pub sources: Vec<usize>,
    /// By GPU and counter.
    pub device_counters: BTreeMap<(Option<u64>, String), Sum>,
    /// Whether counters made its kernels run one at a time.
    pub is_serialised: bool,
    pub is_sampled: bool,
    pub is_traced: bool,
    /// How often SPM said that it lost data.
    pub spm_losses: u64,
    /// The counters' values that were NaN or infinite.
    pub not_finite: u64,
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
        self.spm_losses += other.spm_losses;
        self.not_finite += other.not_finite;
    }
}

#[derive(Default)]
pub(super) struct KernelTally {
    pub times: Times,
    pub launch_times_ns: Vec<f32>,
    pub is_serialised: bool,
    /// Whether the timed pass did not run it.
    pub is_of_other_pass: bool,
    pub counters: BTreeMap<String, Sum>,
    /// The GPU's active cycles, as one XCC counts them.
    pub cycles: Sum,
    pub spm: BTreeMap<String, Sum>,
    /// The GPU of its first launch with counters.
    pub hardware: Option<Hardware>,
    /// The grids of the launches in which each counter was counted, in work-items.
    pub grids: BTreeMap<String, Sum>,
    /// The launches that the metrics are about: those that the first pass with counters counted.
    pub counted: Counted,
    /// The counters that were counted in launches of another size, and so are in no metric.
    pub unlike: BTreeSet<String>,
    /// Those of its launches that have too few workgroups for the GPU.
    pub small_grids: SmallGrids,
}

/// Launches with counters.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Counted {
    pub work_items: Sum,
    /// The times of their partners in the timed pass; of one without a partner, its own.
    pub times: Sum,
    /// Those of the partners alone.
    pub partner_times: Sum,
    /// Their own times.
    pub own_times: Sum,
}

impl Counted {
    /// One kernel does unlike work on equal grids too, but then the times of the timed pass differ.
    fn is_like(&self, other: &Self) -> bool {
        is_near(self.work_items, other.work_items, SAME_GRID)
            && is_near(self.partner_times, other.partner_times, SAME_TIME)
    }
}

/// Whether the means are within that factor of each other, as far as they are known.
fn is_near(one: Sum, other: Sum, factor: f64) -> bool {
    one.mean().zip(other.mean()).is_none_or(|(one, other)| one.max(other) <= factor * one.min(other))
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct SmallGrids {
    pub time_ns: u64,
    /// The most workgroups that one of them has, and the CUs of its GPU.
    pub largest: (u64, u32),
}

impl KernelTally {
    /// Sets apart the counters that took turns over launches of several sizes.
    pub fn mark_unlike(&mut self) {
        let unlike =
            self.grids.iter().filter(|(_, grid)| !is_near(**grid, self.counted.work_items, SAME_GRID));
        self.unlike.extend(unlike.map(|(name, _)| name.clone()));
    }

    fn fill_from(&mut self, other: Self) {
        if self.times.records() == 0 {
            (self.times, self.launch_times_ns, self.is_serialised, self.small_grids) =
                (other.times, other.launch_times_ns, other.is_serialised, other.small_grids);
            self.is_of_other_pass = true;
        }
        if self.counters.is_empty() {
            self.counted = other.counted;
        }
        let is_like = self.counted.is_like(&other.counted);
        for (name, sum) in other.counters {
            if !self.counters.contains_key(&name) {
                self.unlike.extend((!is_like || other.unlike.contains(&name)).then(|| name.clone()));
                self.counters.insert(name, sum);
            }
        }
        other.spm.into_iter().for_each(|(name, sum)| _ = self.spm.entry(name).or_insert(sum));
        if self.cycles.readings == 0 && is_like {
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
