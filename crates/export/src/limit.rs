//! Finds the cycle at which an export reaches its limit, in memory that does not grow with the trace.

use std::collections::BTreeMap;

/// How many spans of time are told apart. Beyond that the cut comes up to one span early.
const SPANS: usize = 1 << 14;

/// Counts records by their time.
#[derive(Debug)]
pub struct RecordHistogram {
    limit: u64,
    /// Every record counted.
    pub total: u64,
    /// Counts by time >> `shift`, of the records that may still be kept.
    spans: BTreeMap<i64, u64>,
    shift: u32,
    cut: Option<i64>,
}

impl RecordHistogram {
    pub fn new(limit: u64) -> Self {
        Self { limit, total: 0, spans: BTreeMap::new(), shift: 0, cut: None }
    }

    #[inline]
    pub fn count(&mut self, time: i64) {
        self.total += 1;
        if self.cut.is_none_or(|cut| time < cut) {
            self.keep(time);
        }
    }

    fn keep(&mut self, time: i64) {
        *self.spans.entry(time >> self.shift).or_default() += 1;
        if self.spans.len() > 2 * SPANS {
            self.drop_surplus();
            while self.spans.len() > SPANS {
                self.coarsen();
            }
        }
    }

    /// A cycle before which there are no more records than the limit; `None` if all of them fit.
    pub fn cut(mut self) -> Option<i64> {
        self.drop_surplus();
        self.cut
    }

    fn drop_surplus(&mut self) {
        let mut sum = 0;
        let first_over = self.spans.iter().find(|&(_, count)| {
            sum += count;
            sum > self.limit
        });
        if let Some((&span, _)) = first_over {
            self.spans.split_off(&span);
            self.cut = Some(span << self.shift);
        }
    }

    fn coarsen(&mut self) {
        self.shift += 1;
        for (span, count) in std::mem::take(&mut self.spans) {
            *self.spans.entry(span >> 1).or_default() += count;
        }
    }
}

/// The most that each of `sizes` may have, so that together they fit `limit`. Small ones stay whole.
pub fn largest_share(limit: u64, sizes: &[u64]) -> u64 {
    let shares = att_model::fair_shares(limit, sizes);
    let too_small = shares.into_iter().zip(sizes).filter(|&(share, &size)| share < size);
    too_small.map(|(share, _)| share).min().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(limit: u64, times: impl Iterator<Item = i64>) -> Option<i64> {
        let mut histogram = RecordHistogram::new(limit);
        times.for_each(|time| histogram.count(time));
        histogram.cut()
    }

    #[test]
    fn large_dispatches_get_what_small_ones_leave() {
        assert_eq!(largest_share(100, &[500, 10, 70, 0]), 45);
        assert_eq!(largest_share(100, &[90, 5, 5]), u64::MAX);
    }

    #[test]
    fn nothing_is_cut_at_the_limit() {
        assert_eq!(cut(100, 0..100), None);
        assert_eq!(cut(99, 0..100), Some(99));
    }

    #[test]
    fn a_small_limit_is_exact_in_any_order() {
        assert_eq!(cut(10, (0..100_000).rev().chain(0..100_000)), Some(5));
    }

    #[test]
    fn a_large_limit_is_nearly_met_and_never_passed() {
        let kept = cut(70_001, (0..100_000).map(|step| step * 7)).unwrap() / 7;
        assert!((69_980..=70_001).contains(&kept), "{kept}");
    }
}
