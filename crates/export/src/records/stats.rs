//! The durations of a process's records, by domain and name.

use std::collections::BTreeMap;

use att_model::service::ServiceRecord;
use rustc_hash::FxHashMap;

use super::domain::Domain;
use super::subject::Subject;

/// How many names of a domain are told apart, as an application may number millions of ranges.
const MOST_NAMES: usize = 1 << 18;
const FURTHER_NAMES: &str = "(further names)";

/// Sums over durations, in nanoseconds.
#[derive(Debug, Clone, Copy, Default)]
pub struct Durations {
    pub count: u64,
    pub sum: u64,
    pub squares: u128,
    pub min: u64,
    pub max: u64,
}

impl Durations {
    fn add(&mut self, duration: u64) {
        self.min = if self.count == 0 { duration } else { self.min.min(duration) };
        self.max = self.max.max(duration);
        self.count += 1;
        self.sum = self.sum.saturating_add(duration);
        self.squares = self.squares.saturating_add(u128::from(duration).pow(2));
    }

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

    pub fn deviation(&self) -> f64 {
        self.variance().sqrt()
    }
}

/// One line of a table of statistics.
#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub name: &'a str,
    pub domain: Domain,
    pub durations: Durations,
    /// Of the table's total time.
    pub percent: f64,
}

#[derive(Debug, Default)]
struct DomainStats {
    total: Durations,
    by_name: FxHashMap<Box<str>, Durations>,
}

/// The statistics of one process.
#[derive(Debug, Default)]
pub struct Stats(BTreeMap<Domain, DomainStats>);

impl Stats {
    pub fn add(&mut self, subject: &Subject<'_>, record: &ServiceRecord<'_>) {
        let Some(timed) = subject.timed(record) else { return };
        let (stats, duration) =
            (self.0.entry(timed.domain).or_default(), timed.end_ns.saturating_sub(timed.start_ns));
        stats.total.add(duration);
        if let Some(known) = stats.by_name.get_mut(timed.name) {
            return known.add(duration);
        }
        let name = if stats.by_name.len() < MOST_NAMES { timed.name } else { FURTHER_NAMES };
        stats.by_name.entry(name.into()).or_default().add(duration);
    }

    /// Those that have records.
    pub fn domains(&self) -> impl Iterator<Item = Domain> {
        self.0.keys().copied()
    }

    /// A line for each name in those domains, longest first.
    pub fn by_name(&self, domains: &[Domain]) -> Vec<Line<'_>> {
        let mut lines = Vec::new();
        for (&domain, stats) in self.0.iter().filter(|(domain, _)| domains.contains(domain)) {
            lines.extend(stats.by_name.iter().map(|(name, &durations)| Line {
                name,
                domain,
                durations,
                percent: 0.0,
            }));
        }
        ranked(lines)
    }

    /// A line for each domain, longest first.
    pub fn by_domain(&self) -> Vec<Line<'_>> {
        let line = |(&domain, stats): (&Domain, &DomainStats)| Line {
            name: domain.title(),
            domain,
            durations: stats.total,
            percent: 0.0,
        };
        ranked(self.0.iter().map(line).collect())
    }
}

fn ranked(mut lines: Vec<Line<'_>>) -> Vec<Line<'_>> {
    lines.sort_by_key(|line| (std::cmp::Reverse(line.durations.sum), line.name, line.domain));
    let total = lines.iter().map(|line| line.durations.sum).fold(0, u64::saturating_add).max(1);
    for line in &mut lines {
        line.percent = line.durations.sum as f64 / total as f64 * 100.0;
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_of_many_seconds_keep_their_deviation() {
        let mut durations = Durations::default();
        [8, 10, 12].into_iter().for_each(|seconds| durations.add(seconds * 1_000_000_000));
        assert_eq!((durations.mean(), durations.deviation(), durations.min), (1e10, 2e9, 8_000_000_000));
    }
}
