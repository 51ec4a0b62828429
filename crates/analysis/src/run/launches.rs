//! The launches of a pass, and the search for a launch's partner among them.
//!
//! Dispatch ids agree between runs only if the application is deterministic. So a partner has the same rank, GPU,
//! kernel, grid and launch number, and must be the only one that has.

use std::cmp::Ordering;

use att_model::{DispatchInfo, Gpu};
use rustc_hash::{FxHashMap, FxHashSet};

use super::launch_list::{LaunchEntry, LaunchList, Order};

/// A GPU within one pass.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GpuKey {
    /// The position of the process, where its machine is unknown.
    pub process: Option<usize>,
    pub host: Option<String>,
    pub number: u64,
}

/// What tells a GPU in another run too. Its handle does not.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct GpuName {
    index: Option<u32>,
    node: Option<u32>,
}

impl GpuName {
    pub fn of(gpu: &Gpu) -> Self {
        Self { index: gpu.index, node: gpu.node_id }
    }

    fn may_be(self, other: Self) -> bool {
        self.index.zip(other.index).or(self.node.zip(other.node)).is_none_or(|(one, other)| one == other)
    }
}

/// The launches of one kernel by one process on one GPU.
#[derive(Debug, Default)]
pub(super) struct Lane {
    /// The position of the process in the run.
    pub source: usize,
    pub pid: u32,
    pub rank: Option<u32>,
    pub agent: u64,
    pub gpu_name: GpuName,
    pub gpu_key: GpuKey,
    /// By dispatch id, once it is among the [`Lanes`].
    pub launches: LaunchList,
    /// The dispatch ids of those with counters.
    pub counted: Vec<u64>,
    /// When each kernel that has this name first started, by its id. Autotuners compile many.
    pub firsts: FxHashMap<u64, u64>,
    /// Whether every launch of its process was recorded.
    pub is_whole: bool,
    /// The threads that launched them.
    pub threads: FxHashSet<u64>,
    /// `None` if none has a number.
    pub by_number: Option<Order>,
}

impl Lane {
    /// Those with counters, each after its place.
    pub fn counted_launches(&self) -> impl Iterator<Item = (usize, LaunchEntry)> {
        let places = self.counted.iter().filter_map(|&id| self.launches.place_of(id));
        places.map(|place| (place, self.launches.at(place)))
    }

    pub fn total_ns(&self) -> u64 {
        self.launches.iter().filter_map(LaunchEntry::duration_ns).fold(0, u64::saturating_add)
    }

    pub fn wanted(&self, place: usize) -> Wanted<'_> {
        Wanted {
            rank: self.rank,
            gpu: self.gpu_name,
            launch: self.launches.at(place),
            place_in: Some((place, self)),
        }
    }

    fn place_of_number(&self, by_number: &Order, number: u32) -> Option<usize> {
        let mut ranks = 0..self.launches.len();
        while !ranks.is_empty() {
            let middle = ranks.start.midpoint(ranks.end);
            match self.launches.at(by_number.place(middle)).number.cmp(&number) {
                Ordering::Less => ranks.start = middle + 1,
                Ordering::Equal => return Some(by_number.place(middle)),
                Ordering::Greater => ranks.end = middle,
            }
        }
        None
    }

    fn partner(&self, wanted: &Wanted<'_>) -> Option<LaunchEntry> {
        if !may_be_equal(self.rank, wanted.rank) || !self.gpu_name.may_be(wanted.gpu) {
            return None;
        }
        let place = match (&self.by_number, wanted.place_in) {
            (Some(order), _) if wanted.launch.number != 0 => {
                self.place_of_number(order, wanted.launch.number)?
            }
            // rocprofv3 numbers no launches. Their order does, if both passes recorded all, or as many.
            (_, Some((place, lane)))
                if lane.is_whole && self.is_whole || lane.launches.len() == self.launches.len() =>
            {
                place
            }
            // Otherwise only the same id on the same kernel shows that the application went the same way.
            _ => self.launches.place_of(wanted.launch.dispatch_id)?,
        };
        let found = (place < self.launches.len()).then(|| self.launches.at(place))?;
        may_be_equal(found.work_items(), wanted.launch.work_items()).then_some(found)
    }
}

/// A launch of another pass.
pub(super) struct Wanted<'a> {
    rank: Option<u32>,
    gpu: GpuName,
    launch: LaunchEntry,
    /// Its place in its lane.
    place_in: Option<(usize, &'a Lane)>,
}

impl Wanted<'_> {
    pub fn traced(info: &DispatchInfo) -> Self {
        let launch = LaunchEntry::new(&info.launch, 0);
        Self { rank: info.rank, gpu: GpuName::of(&info.gpu), launch, place_in: None }
    }
}

/// The lanes of a pass, by the number of their kernel's own name.
#[derive(Default)]
pub(super) struct Lanes(FxHashMap<usize, Vec<Lane>>);

impl Lanes {
    pub fn add(&mut self, kernel: usize, mut lane: Lane) {
        lane.launches.close();
        lane.counted.sort_unstable();
        lane.counted.dedup();
        let has_numbers = lane.launches.iter().any(|launch| launch.number != 0);
        lane.by_number = has_numbers.then(|| lane.launches.order_by(|launch| (launch.number.into(), 0)));
        self.0.entry(kernel).or_default().push(lane);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Lane)> {
        self.0.iter().flat_map(|(&kernel, lanes)| lanes.iter().map(move |lane| (kernel, lane)))
    }

    /// A traced launch itself, where its own process was timed. Then the two files may spell its kernel as they like.
    pub fn own_launch(&self, traced: &DispatchInfo) -> Option<(&Lane, LaunchEntry)> {
        let is_own = |lane: &&Lane| Some(lane.pid) == traced.pid && may_be_equal(lane.rank, traced.rank);
        let lanes = self.0.values().flatten().filter(is_own);
        only(lanes.filter_map(|lane| {
            Some((lane, lane.launches.at(lane.launches.place_of(traced.launch.dispatch_id)?)))
        }))
    }

    pub fn partner(&self, kernel: usize, wanted: &Wanted<'_>) -> Option<(&Lane, LaunchEntry)> {
        only(self.0.get(&kernel)?.iter().filter_map(|lane| Some((lane, lane.partner(wanted)?))))
    }
}

fn only<T>(mut found: impl Iterator<Item = T>) -> Option<T> {
    found.next().filter(|_| found.next().is_none())
}

fn may_be_equal<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.zip(other).is_none_or(|(one, other)| one == other)
}
