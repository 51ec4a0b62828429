//! The running sums of some durations.

use super::Total;

/// Sums over durations, in nanoseconds.
#[derive(Debug, Clone, Copy, Default)]
pub struct Times {
    /// How many have a time.
    pub count: u64,
    /// How many more have none.
    pub untimed: u64,
    /// Their sum.
    pub sum: u64,
    /// The sum of their squares.
    pub squares: u128,
    /// The shortest and the longest, which a table of statistics may lack.
    pub extremes: Option<(u64, u64)>,
}

impl Times {
    /// Adds one record.
    pub fn add(&mut self, duration_ns: Option<u64>) {
        match duration_ns {
            Some(time) => self.merge(1, time, u128::from(time).pow(2), Some((time, time))),
            None => self.untimed = self.untimed.saturating_add(1),
        }
    }

    /// Adds the records that a row of statistics stands for.
    pub fn add_total(&mut self, total: &Total) {
        if total.count > 0 {
            let spread = total.deviation_ns.unwrap_or(0.0).powi(2) * (total.count - 1) as f64;
            let of_means = u128::from(total.total_ns).pow(2) / u128::from(total.count);
            let squares = of_means.saturating_add(spread.round() as u128);
            self.merge(total.count, total.total_ns, squares, total.min_ns.zip(total.max_ns));
        }
    }

    fn merge(&mut self, count: u64, sum: u64, squares: u128, extremes: Option<(u64, u64)>) {
        self.count = self.count.saturating_add(count);
        self.sum = self.sum.saturating_add(sum);
        self.squares = self.squares.saturating_add(squares);
        self.extremes = match (self.extremes, extremes) {
            (Some(one), Some(other)) => Some((one.0.min(other.0), one.1.max(other.1))),
            (one, other) => one.or(other),
        };
    }

    /// How many records there were, with a time or without.
    pub fn records(&self) -> u64 {
        self.count.saturating_add(self.untimed)
    }

    /// The mean, of at least one.
    pub fn mean(&self) -> f64 {
        self.sum as f64 / self.count as f64
    }

    /// Of a sample. It rounds as rocprofv3's does, but that one's squares wrap beyond 4.3 seconds.
    pub fn variance(&self) -> f64 {
        if self.count < 2 {
            return 0.0;
        }
        let (sum, count) = (self.sum as f64, self.count as f64);
        ((self.squares as f64 - sum * sum / count) / (count - 1.0)).max(0.0)
    }

    /// The root of that.
    pub fn deviation(&self) -> f64 {
        self.variance().sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_of_many_seconds_keep_their_deviation() {
        let mut times = Times::default();
        [8, 10, 12].into_iter().for_each(|seconds| times.add(Some(seconds * 1_000_000_000)));
        assert_eq!((times.mean(), times.deviation()), (1e10, 2e9));
        assert_eq!(times.extremes, Some((8_000_000_000, 12_000_000_000)));
    }
}
