//! Whether launches count just now: pauses, collection periods, the warm-up and ROCTx ranges.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::options::Options;

/// The push and pop ranges that one thread is in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RangeStack {
    /// The depth below the outermost range of the chosen name; 0 outside it.
    depth: u64,
}

impl RangeStack {
    /// Outside every range.
    pub const EMPTY: Self = Self { depth: 0 };

    /// After a push; `chosen` says whether the range has the chosen name.
    #[must_use]
    pub fn pushed(self, chosen: bool) -> Self {
        Self { depth: self.depth + u64::from(chosen || self.depth > 0) }
    }

    /// After a pop.
    #[must_use]
    pub fn popped(self) -> Self {
        Self { depth: self.depth.saturating_sub(1) }
    }
}

/// Shut while launches are neither traced nor counted.
#[derive(Debug)]
pub struct Gate {
    counts_resumes: bool,
    /// The clock pauses and resumes it, and the application cannot.
    follows_periods: bool,
    /// Resumes less pauses. It starts at [`Self::UNTOUCHED`] unless the gate starts shut.
    resumes: AtomicU64,
    warm_up_ns: u64,
    first_launch_ns: AtomicU64,
    warm: AtomicBool,
    range_name: Option<String>,
    process_ranges: Mutex<HashSet<u64>>,
    in_process_range: AtomicBool,
}

impl Gate {
    const UNTOUCHED: u64 = u64::MAX;

    /// The gate of these options. With selected regions or collection periods it starts paused.
    pub fn new(options: &Options) -> Self {
        let warm_up_ns = options.after.map_or(0, |time| time.as_nanos().try_into().unwrap_or(u64::MAX));
        let follows_periods = !options.collection_period.is_empty();
        Self {
            counts_resumes: options.selected_regions_ref_count,
            follows_periods,
            resumes: AtomicU64::new(if options.selected_regions || follows_periods {
                0
            } else {
                Self::UNTOUCHED
            }),
            warm_up_ns,
            first_launch_ns: AtomicU64::new(u64::MAX),
            warm: AtomicBool::new(warm_up_ns == 0),
            range_name: options.roctx_range.clone(),
            process_ranges: Mutex::default(),
            in_process_range: AtomicBool::new(false),
        }
    }

    /// Whether a launch counts. `now_ns` is asked only during the warm-up.
    pub fn admits(&self, ranges: RangeStack, now_ns: impl FnOnce() -> u64) -> bool {
        let in_range = self.range_name.is_none() || ranges.depth > 0 || self.in_process_range.load(Relaxed);
        (self.warm.load(Relaxed) || self.warms_up(now_ns())) && in_range && !self.is_paused()
    }

    fn warms_up(&self, now_ns: u64) -> bool {
        let first_ns = self.first_launch_ns.fetch_min(now_ns, Relaxed).min(now_ns);
        let warm = now_ns - first_ns >= self.warm_up_ns;
        self.warm.fetch_or(warm, Relaxed) || warm
    }

    /// Whether a pause is in force.
    pub fn is_paused(&self) -> bool {
        self.resumes.load(Relaxed) == 0
    }

    /// `roctxProfilerPause`.
    pub fn pause(&self) {
        self.change_resumes(|outer| outer.saturating_sub(1));
    }

    /// `roctxProfilerResume`.
    pub fn resume(&self) {
        self.change_resumes(|outer| outer + 1);
    }

    /// A collection period begins or ends.
    pub fn set_period(&self, is_open: bool) {
        self.resumes.store(is_open.into(), Relaxed);
    }

    fn change_resumes(&self, change: impl Fn(u64) -> u64) {
        if self.follows_periods {
            return;
        }
        let nested = |resumes| if self.counts_resumes && resumes != Self::UNTOUCHED { resumes } else { 0 };
        self.resumes.update(Relaxed, Relaxed, |resumes| change(nested(resumes)));
    }

    /// Takes over the pause of a forked process's parent.
    pub fn inherit(&self, parent: &Self) {
        self.resumes.store(parent.resumes.load(Relaxed), Relaxed);
    }

    /// Whether a range of this name is the chosen one.
    pub fn chooses_range(&self, name: &[u8]) -> bool {
        self.range_name.as_ref().is_some_and(|chosen| chosen.as_bytes() == name)
    }

    /// A process-wide range of the chosen name starts, or any such range stops.
    pub fn set_process_range(&self, id: u64, open: bool) {
        let mut ranges = att_model::lock(&self.process_ranges);
        let _ = if open { ranges.insert(id) } else { ranges.remove(&id) };
        self.in_process_range.store(!ranges.is_empty(), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::options;
    use super::*;

    /// Whether the gate is open at first, and after each `p`ause or `r`esume.
    fn openings(settings: &[(&str, &str)], calls: &str) -> String {
        let gate = Gate::new(&options(settings));
        let state = || if gate.admits(RangeStack::EMPTY, || unreachable!()) { 'O' } else { '-' };
        let after = calls.chars().map(|call| {
            if call == 'p' {
                gate.pause()
            } else {
                gate.resume()
            }
            state()
        });
        std::iter::once(state()).chain(after).collect()
    }

    #[test]
    fn pauses_nest_only_on_request() {
        let (regions, counted) = (("selected_regions", "1"), ("selected_regions_ref_count", "1"));
        assert_eq!(openings(&[], "pprrp"), "O--OO-");
        assert_eq!(openings(&[regions], "rrpp"), "-OO--");
        assert_eq!(openings(&[regions, counted], "prrppr"), "--OOO-O");
        assert_eq!(openings(&[counted], "rrpp"), "OOOO-");
        assert_eq!(openings(&[("collection_period", "1:1:1")], "r"), "--");
    }

    #[test]
    fn the_warm_up_runs_from_the_first_launch_paused_or_not() {
        let gate = Gate::new(&options(&[("after", "2")]));
        let at = |seconds: u64| gate.admits(RangeStack::EMPTY, || seconds * 1_000_000_000);
        gate.pause();
        assert!(!at(50));
        gate.resume();
        assert_eq!([at(51), at(52), at(53)], [false, true, true]);
    }

    #[test]
    fn a_range_admits_what_is_nested_in_it() {
        let gate = Gate::new(&options(&[("roctx_range", "step")]));
        let admits = |ranges| gate.admits(ranges, || 0);
        let outer = RangeStack::EMPTY.pushed(gate.chooses_range(b"steps"));
        let inner = outer.pushed(gate.chooses_range(b"step")).pushed(false);
        assert_eq!(
            [outer, inner, inner.popped(), inner.popped().popped()].map(admits),
            [false, true, true, false]
        );

        gate.set_process_range(4, true);
        gate.set_process_range(5, false);
        assert!(admits(outer));
        gate.set_process_range(4, false);
        assert!(!admits(outer));
    }
}
