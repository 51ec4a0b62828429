//! The running sums of some durations.

use att_model::service::Total;

use crate::Durations;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Times {
    /// With those that have no time.
    pub count: u64,
    timed: u64,
    total: u64,
    extremes: Option<(u64, u64)>,
    mean: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
}

impl Times {
    pub fn add(&mut self, duration_ns: Option<u64>) {
        self.count = self.count.saturating_add(1);
        if let Some(duration) = duration_ns {
            self.merge(1, duration, Some((duration, duration)), 0.0);
        }
    }

    pub fn add_total(&mut self, total: &Total) {
        self.count = self.count.saturating_add(total.count);
        if total.count > 0 {
            let squares = total.deviation_ns.unwrap_or(0.0).powi(2) * (total.count - 1) as f64;
            self.merge(total.count, total.total_ns, total.min_ns.zip(total.max_ns), squares);
        }
    }

    /// Chan's update, which stays exact where a sum of squares would cancel.
    fn merge(&mut self, count: u64, total: u64, extremes: Option<(u64, u64)>, squares: f64) {
        let (known, new) = (self.timed as f64, count as f64);
        let distance = total as f64 / new - self.mean;
        self.mean += distance * new / (known + new);
        self.squares += squares + distance * distance * known * new / (known + new);
        self.timed = self.timed.saturating_add(count);
        self.total = self.total.saturating_add(total);
        self.extremes = match (self.extremes, extremes) {
            (Some(one), Some(other)) => Some((one.0.min(other.0), one.1.max(other.1))),
            (one, other) => one.or(other),
        };
    }

    pub fn durations(&self) -> Durations {
        let is_timed = self.timed > 0;
        Durations {
            total_ns: is_timed.then_some(self.total),
            mean_ns: is_timed.then(|| self.total as f64 / self.timed as f64),
            min_ns: self.extremes.map(|(least, _)| least),
            max_ns: self.extremes.map(|(_, greatest)| greatest),
            deviation_ns: (self.timed > 1).then(|| (self.squares / (self.timed - 1) as f64).sqrt()),
        }
    }
}
