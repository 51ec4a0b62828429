//! Whether a launch is typical of its kernel, by their times.

use att_model::Launch;

/// With fewer launches to compare with, none is called atypical.
const FEWEST_PEERS: usize = 3;
/// How many launches on each side count as neighbours.
const NEIGHBOURS: usize = 3;

/// The median, or the upper of the two in the middle.
pub fn median(mut times: Vec<u64>) -> Option<u64> {
    let middle = times.len() / 2;
    (!times.is_empty()).then(|| *times.select_nth_unstable(middle).1)
}

/// A launch whose time stands out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Atypical {
    /// Its time.
    pub time_ns: u64,
    /// The median of the kernel's other launches.
    pub typical_ns: u64,
    /// The times of the launches just before it.
    pub before: Vec<u64>,
    /// The times of those just after it.
    pub after: Vec<u64>,
}

/// Compares a launch with `peers`: the untraced launches of the same kernel and grid, in order.
///
/// It is atypical if it is off their median by more than 10%, a microsecond, and five times their
/// median deviation, so that a kernel whose times always scatter raises no alarm.
pub fn atypical(launch: &Launch, peers: &[&Launch]) -> Option<Atypical> {
    let times =
        |launches: &[&Launch]| launches.iter().filter_map(|peer| peer.duration_ns()).collect::<Vec<_>>();
    let (time_ns, all) = (launch.duration_ns()?, times(peers));
    if all.len() < FEWEST_PEERS {
        return None;
    }
    let typical_ns = median(all.clone())?;
    let scatter = median(all.iter().map(|time| time.abs_diff(typical_ns)).collect())?;
    if time_ns.abs_diff(typical_ns) <= (typical_ns / 10).max(1000).max(scatter.saturating_mul(5)) {
        return None;
    }
    let (before, after) = peers.split_at(peers.partition_point(|peer| peer.dispatch_id < launch.dispatch_id));
    let before = times(&before[before.len().saturating_sub(NEIGHBOURS)..]);
    Some(Atypical { time_ns, typical_ns, before, after: times(&after[..after.len().min(NEIGHBOURS)]) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launches(microseconds: &[u64]) -> Vec<Launch> {
        let launch = |(number, time)| Launch {
            dispatch_id: number,
            number: Some(number),
            start_ns: Some(1),
            end_ns: Some(1 + time * 1000),
            ..Launch::default()
        };
        (1..).zip(microseconds.iter().copied()).map(launch).collect()
    }

    fn stands_out(microseconds: &[u64], index: usize) -> Option<Atypical> {
        let mut all = launches(microseconds);
        let traced = all.remove(index);
        atypical(&traced, &all.iter().collect::<Vec<_>>())
    }

    #[test]
    fn a_launch_inside_a_dip_stands_out_although_its_neighbours_are_slow_too() {
        let found = stands_out(&[190, 191, 190, 189, 190, 212, 223, 210, 190, 190], 6).unwrap();
        assert_eq!((found.time_ns, found.typical_ns), (223_000, 190_000));
        assert_eq!(found.before, [189_000, 190_000, 212_000]);
        assert_eq!(found.after, [210_000, 190_000, 190_000]);
    }

    #[test]
    fn noise_and_too_few_launches_raise_no_alarm() {
        assert_eq!(stands_out(&[190, 200, 190, 191, 189], 1), None);
        assert_eq!(stands_out(&[100, 300, 150, 250, 200, 120], 1), None);
        assert_eq!(stands_out(&[900, 190, 190], 0), None);
    }
}
