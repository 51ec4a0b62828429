//! The launches of a pass, and the search for a launch's partner among them.
//!
//! Dispatch ids agree between runs only if the application is deterministic. So a partner has the same rank, GPU,
//! kernel, grid and launch number, and must be the only one that has.

use att_model::{DispatchInfo, Gpu, Launch, known};
use rustc_hash::{FxHashMap, FxHashSet};

/// A GPU within one pass.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GpuKey {
    /// The position of the process, where its machine is unknown.
    pub process: Option<usize>,
    pub host: Option<String>,
    pub number: u64,
}

/// A table of counters has only the product of a grid's three sizes.
pub(crate) fn work_items(sizes: Option<[u32; 3]>) -> Option<u64> {
    known(sizes?.into_iter().map(u64::from).fold(1, u64::saturating_mul))
}

/// What is kept of each launch. 0 stands for unknown.
#[derive(Debug, Clone, Copy)]
pub(super) struct LaunchEntry {
    pub dispatch_id: u64,
    start_ns: u64,
    end_ns: u64,
    work_items: u64,
    number: u32,
    name: u32,
}

impl LaunchEntry {
    /// `name` is the number of the name that it is reported under.
    pub fn new(launch: &Launch, name: usize) -> Self {
        let times = launch.start_ns.zip(launch.end_ns).filter(|(start, end)| start <= end);
        let (start_ns, end_ns) = times.unwrap_or_default();
        Self {
            dispatch_id: launch.dispatch_id,
            start_ns,
            end_ns,
            work_items: work_items(launch.shape.grid).unwrap_or(0),
            number: launch.number.and_then(|number| number.try_into().ok()).unwrap_or(0),
            name: name as u32,
        }
    }

    pub fn times(&self) -> Option<(u64, u64)> {
        (self.end_ns > 0).then_some((self.start_ns, self.end_ns))
    }

    pub fn duration_ns(&self) -> Option<u64> {
        self.times().map(|(start, end)| end - start)
    }

    pub fn work_items(&self) -> Option<u64> {
        known(self.work_items)
    }

    pub fn name(&self) -> usize {
        self.name as usize
    }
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
    pub launches: Vec<LaunchEntry>,
    /// The dispatch ids of those with counters.
    pub counted: Vec<u64>,
    /// When each kernel that has this name first started, by its id. Autotuners compile many.
    pub firsts: FxHashMap<u64, u64>,
    /// Whether every launch of its process was recorded.
    pub is_whole: bool,
    /// The threads that launched them.
    pub threads: FxHashSet<u64>,
    /// The places of those that have a number, in its order.
    pub by_number: Vec<u32>,
}

impl Lane {
    /// Those with counters, each after its place.
    pub fn counted_launches(&self) -> impl Iterator<Item = (usize, &LaunchEntry)> {
        let places = self.counted.iter().filter_map(|&id| self.place_of(id));
        places.map(|place| (place, &self.launches[place]))
    }

    pub fn total_ns(&self) -> u64 {
        self.launches.iter().filter_map(LaunchEntry::duration_ns).fold(0, u64::saturating_add)
    }

    pub fn wanted(&self, place: usize) -> Wanted<'_> {
        Wanted {
            rank: self.rank,
            gpu: self.gpu_name,
            launch: self.launches[place],
            place_in: Some((place, self)),
        }
    }

    fn place_of(&self, dispatch_id: u64) -> Option<usize> {
        self.launches.binary_search_by_key(&dispatch_id, |launch| launch.dispatch_id).ok()
    }

    fn partner(&self, wanted: &Wanted<'_>) -> Option<&LaunchEntry> {
        if !may_be_equal(self.rank, wanted.rank) || !self.gpu_name.may_be(wanted.gpu) {
            return None;
        }
        let number_at = |&place: &u32| self.launches[place as usize].number;
        let place = match wanted.place_in {
            _ if wanted.launch.number != 0 && !self.by_number.is_empty() => {
                self.by_number[self.by_number.binary_search_by_key(&wanted.launch.number, number_at).ok()?]
                    as usize
            }
            // rocprofv3 numbers no launches. Their order does, if both passes recorded all, or as many.
            Some((place, lane))
                if lane.is_whole && self.is_whole || lane.launches.len() == self.launches.len() =>
            {
                place
            }
            // Otherwise only the same id on the same kernel shows that the application went the same way.
            _ => self.place_of(wanted.launch.dispatch_id)?,
        };
        let found = self.launches.get(place)?;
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
        lane.launches.sort_by_key(|launch| launch.dispatch_id);
        lane.launches.shrink_to_fit();
        lane.counted.sort_unstable();
        lane.counted.dedup();
        let number_at = |&place: &u32| lane.launches[place as usize].number;
        lane.by_number = (0..lane.launches.len() as u32).filter(|place| number_at(place) != 0).collect();
        lane.by_number.sort_by_key(number_at);
        self.0.entry(kernel).or_default().push(lane);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Lane)> {
        self.0.iter().flat_map(|(&kernel, lanes)| lanes.iter().map(move |lane| (kernel, lane)))
    }

    /// A traced launch itself, where its own process was timed. Then the two files may spell its kernel as they like.
    pub fn own_launch(&self, traced: &DispatchInfo) -> Option<(&Lane, &LaunchEntry)> {
        let is_own = |lane: &&Lane| Some(lane.pid) == traced.pid && may_be_equal(lane.rank, traced.rank);
        let lanes = self.0.values().flatten().filter(is_own);
        only(lanes.filter_map(|lane| Some((lane, &lane.launches[lane.place_of(traced.launch.dispatch_id)?]))))
    }

    pub fn partner(&self, kernel: usize, wanted: &Wanted<'_>) -> Option<(&Lane, &LaunchEntry)> {
        only(self.0.get(&kernel)?.iter().filter_map(|lane| Some((lane, lane.partner(wanted)?))))
    }
}

fn only<T>(mut found: impl Iterator<Item = T>) -> Option<T> {
    found.next().filter(|_| found.next().is_none())
}

fn may_be_equal<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.zip(other).is_none_or(|(one, other)| one == other)
}
