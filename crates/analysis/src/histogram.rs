//! Exact percentiles, in memory that follows the number of distinct values.

use rustc_hash::FxHashMap;

use crate::Spread;

#[derive(Debug, Clone, Default)]
pub(crate) struct Histogram {
    counts: FxHashMap<u64, u64>,
    pub count: u64,
    pub sum: u64,
}

impl Histogram {
    #[inline]
    pub fn add(&mut self, value: u64) {
        *self.counts.entry(value).or_default() += 1;
        self.count += 1;
        self.sum += value;
    }

    /// By nearest rank.
    pub fn percentiles<const N: usize>(&self, percents: [u64; N]) -> Option<[u64; N]> {
        let mut values: Vec<_> = self.counts.iter().map(|(&value, &count)| (value, count)).collect();
        values.sort_unstable();
        let mut seen = 0;
        for (_, count) in &mut values {
            seen += *count;
            *count = seen;
        }
        let at = |percent: u64| values.partition_point(|&(_, seen)| seen * 100 < percent * self.count);
        (self.count > 0).then(|| percents.map(|percent| values[at(percent)].0))
    }

    pub fn spread(&self) -> Option<Spread> {
        let [min, p5, p50, p95, max] = self.percentiles([0, 5, 50, 95, 100])?;
        Some(Spread { mean: self.sum as f64 / self.count as f64, min, p5, p50, p95, max })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let mut histogram = Histogram::default();
        assert_eq!(histogram.spread(), None);
        [50, 15, 40, 20, 35].into_iter().for_each(|value| histogram.add(value));
        assert_eq!(histogram.percentiles([0, 30, 40, 50, 100]), Some([15, 20, 20, 35, 50]));
    }
}
