//! Millions of launches in little memory: 24 bytes each.

use att_model::{Launch, known};
use rustc_hash::FxHashMap;

/// A table of counters has only the product of a grid's three sizes.
pub(crate) fn work_items(sizes: Option<[u32; 3]>) -> Option<u64> {
    known(att_model::work_items(sizes)?)
}

/// What is kept of each launch. 0 stands for unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct LaunchEntry {
    pub dispatch_id: u64,
    pub number: u32,
    start_ns: u64,
    end_ns: u64,
    work_items: u64,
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

    pub fn times(self) -> Option<(u64, u64)> {
        (self.end_ns > 0).then_some((self.start_ns, self.end_ns))
    }

    pub fn duration_ns(self) -> Option<u64> {
        self.times().map(|(start, end)| end - start)
    }

    pub fn work_items(self) -> Option<u64> {
        known(self.work_items)
    }

    pub fn name(self) -> usize {
        self.name as usize
    }
}

/// What differs from one launch to the next.
#[derive(Debug, Clone, Copy)]
struct Own {
    start_ns: u64,
    low_duration_ns: u32,
    low_dispatch_id: u32,
    number: u32,
    /// The position of the rest.
    shared: u32,
}

/// What many launches have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Shared {
    work_items: u64,
    name: u32,
    high_duration_ns: u32,
    high_dispatch_id: u32,
}

#[derive(Debug, Default)]
pub(super) struct LaunchList {
    launches: Vec<Own>,
    shared: Vec<Shared>,
    positions: FxHashMap<Shared, u32>,
}

impl LaunchList {
    pub fn push(
        &mut self,
        LaunchEntry { dispatch_id, number, start_ns, end_ns, work_items, name }: LaunchEntry,
    ) {
        let halves = |whole: u64| ((whole >> 32) as u32, whole as u32);
        let (high_duration_ns, low_duration_ns) = halves(end_ns - start_ns);
        let (high_dispatch_id, low_dispatch_id) = halves(dispatch_id);
        let rest = Shared { work_items, name, high_duration_ns, high_dispatch_id };
        let shared = *self.positions.entry(rest).or_insert_with(|| {
            self.shared.push(rest);
            self.shared.len() as u32 - 1
        });
        // On huge pages spare room takes memory too, so the list grows by less than the usual doubling.
        if self.launches.len() == self.launches.capacity() {
            self.launches.reserve_exact(self.launches.len() / 4 + 4);
        }
        self.launches.push(Own { start_ns, low_duration_ns, low_dispatch_id, number, shared });
    }

    /// Sorts them by dispatch id, once all are in.
    pub fn close(&mut self) {
        self.launches.sort_unstable_by_key(|own| (entry(own, &self.shared).dispatch_id, own.start_ns));
        self.launches.shrink_to_fit();
        self.positions = FxHashMap::default();
    }

    pub fn len(&self) -> usize {
        self.launches.len()
    }

    pub fn at(&self, place: usize) -> LaunchEntry {
        entry(&self.launches[place], &self.shared)
    }

    pub fn iter(&self) -> impl Iterator<Item = LaunchEntry> + Clone {
        self.launches.iter().map(|own| entry(own, &self.shared))
    }

    pub fn place_of(&self, dispatch_id: u64) -> Option<usize> {
        self.launches.binary_search_by_key(&dispatch_id, |own| entry(own, &self.shared).dispatch_id).ok()
    }

    /// Their order by `key`.
    pub fn order_by(&self, key: fn(LaunchEntry) -> (u64, u64)) -> Order {
        let mut places = Vec::new();
        if !self.iter().is_sorted_by_key(key) {
            places.extend(0..self.len() as u32);
            places.sort_unstable_by_key(|&place| (key(self.at(place as usize)), place));
        }
        Order(places)
    }
}

fn entry(own: &Own, shared: &[Shared]) -> LaunchEntry {
    let whole = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let Shared { work_items, name, high_duration_ns, high_dispatch_id } = shared[own.shared as usize];
    LaunchEntry {
        dispatch_id: whole(high_dispatch_id, own.low_dispatch_id),
        number: own.number,
        start_ns: own.start_ns,
        end_ns: own.start_ns + whole(high_duration_ns, own.low_duration_ns),
        work_items,
        name,
    }
}

/// Another order of a list. It takes no memory if the list has that order anyway, as is usual.
#[derive(Debug, Default)]
pub(super) struct Order(Vec<u32>);

impl Order {
    /// The place in the list of the launch with that rank in this order.
    pub fn place(&self, rank: usize) -> usize {
        self.0.get(rank).map_or(rank, |&place| place as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_launches_and_large_ids_come_back_whole() {
        let launch = |dispatch_id, start_ns, end_ns| LaunchEntry {
            dispatch_id,
            number: 7,
            start_ns,
            end_ns,
            work_items: u64::MAX,
            name: 3,
        };
        let sorted = [launch(2, 9, u64::MAX), launch(3, 0, 0), launch((1 << 32) + 1, 5, 1 << 33)];
        let mut list = LaunchList::default();
        sorted.into_iter().rev().for_each(|launch| list.push(launch));
        list.close();
        assert!(list.iter().eq(sorted));
        assert_eq!([list.place_of(1), list.place_of((1 << 32) + 1)], [None, Some(2)]);
        let by_time = list.order_by(|launch| launch.times().unwrap_or_default());
        assert_eq!([0, 1, 2].map(|rank| by_time.place(rank)), [1, 2, 0]);
        assert_eq!(size_of::<Own>(), 24);
    }
}
