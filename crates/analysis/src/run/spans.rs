//! A GPU's launches in the order of their times. They are merged from its lanes at each pass, and never copied.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::launch_list::Order;
use super::launches::{Lane, Lanes};

/// A launch that has times.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: u64,
    pub end: u64,
    /// Its position among the GPU's lanes.
    pub lane: usize,
    /// How many dispatch ids of its process, from the first recorded one up to its own, were not recorded.
    pub unrecorded: u64,
    /// Whether it is its kernel's first.
    pub is_first: bool,
}

/// For each process, the dispatch ids that follow unrecorded ones, with how many are unrecorded by then.
pub(super) struct Holes(FxHashMap<usize, Vec<(u64, u64)>>);

impl Holes {
    pub fn of(lanes: &Lanes) -> Self {
        let mut ids = FxHashMap::<_, Vec<u64>>::default();
        for (_, lane) in lanes.iter() {
            ids.entry(lane.source).or_default().extend(lane.launches.iter().map(|launch| launch.dispatch_id));
        }
        let holes = |(source, mut ids): (usize, Vec<u64>)| {
            ids.sort_unstable();
            ids.dedup();
            let after_holes = (1..ids.len()).filter(|&rank| ids[rank] - ids[rank - 1] > 1);
            (source, after_holes.map(|rank| (ids[rank], ids[rank] - ids[0] - rank as u64)).collect())
        };
        Self(ids.into_iter().map(holes).collect())
    }
}

pub(super) struct Spans<'a>(Vec<TimedLane<'a>>);

struct TimedLane<'a> {
    lane: &'a Lane,
    by_time: Order,
    firsts: FxHashSet<u64>,
    holes: &'a [(u64, u64)],
}

impl<'a> Spans<'a> {
    pub fn new(lanes: &[(usize, &'a Lane)], holes: &'a Holes) -> Self {
        let timed = |&(_, lane): &(usize, &'a Lane)| TimedLane {
            lane,
            by_time: lane.launches.order_by(|launch| launch.times().unwrap_or_default()),
            firsts: lane.firsts.values().copied().collect(),
            holes: &holes.0[&lane.source],
        };
        Self(lanes.iter().map(timed).collect())
    }

    /// Whether no launch of their processes before any of them went unrecorded.
    pub fn has_all(&self) -> bool {
        self.0.iter().all(|timed| {
            let mut launches = timed.lane.launches.iter().filter(|launch| launch.times().is_some());
            timed.holes.first().is_none_or(|&(id, _)| launches.all(|launch| launch.dispatch_id < id))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Span> {
        let head = |lane: usize, rank| {
            self.0[lane].next_timed(rank).map(|(times, rank)| Reverse((times, lane, rank)))
        };
        let mut heads: BinaryHeap<_> = (0..self.0.len()).filter_map(|lane| head(lane, 0)).collect();
        std::iter::from_fn(move || {
            let Reverse(((start, end), lane, rank)) = heads.pop()?;
            heads.extend(head(lane, rank + 1));
            let timed = &self.0[lane];
            Some(Span {
                start,
                end,
                lane,
                unrecorded: timed.unrecorded(rank),
                is_first: timed.firsts.contains(&start),
            })
        })
    }
}

impl TimedLane<'_> {
    /// The times and the rank of the first launch from that rank on that has times.
    fn next_timed(&self, first: usize) -> Option<((u64, u64), usize)> {
        let launches = &self.lane.launches;
        (first..launches.len()).find_map(|rank| Some((launches.at(self.by_time.place(rank)).times()?, rank)))
    }

    fn unrecorded(&self, rank: usize) -> u64 {
        let own = self.lane.launches.at(self.by_time.place(rank)).dispatch_id;
        self.holes[..self.holes.partition_point(|&(id, _)| id <= own)].last().map_or(0, |&(_, count)| count)
    }
}
