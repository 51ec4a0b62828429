//! The durations of a process's records, by domain and name.

use std::collections::BTreeMap;

use att_model::service::{ServiceRecord, Times};
use rustc_hash::FxHashMap;

use super::domain::Domain;
use super::subject::Subject;

/// How many names of a domain are told apart, as an application may number millions of ranges.
const MOST_NAMES: usize = 1 << 18;
const FURTHER_NAMES: &str = "(further names)";

/// One line of a table of statistics.
#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub name: &'a str,
    pub domain: Domain,
    pub durations: Times,
    /// Of the table's total time.
    pub percent: f64,
}

#[derive(Debug, Default)]
struct DomainStats {
    total: Times,
    by_name: FxHashMap<Box<str>, Times>,
}

/// The statistics of one process.
#[derive(Debug, Default)]
pub struct Stats(BTreeMap<Domain, DomainStats>);

impl Stats {
    pub fn add(&mut self, subject: &Subject<'_>, record: &ServiceRecord<'_>) {
        let Some(timed) = subject.timed(record) else { return };
        let (stats, duration) =
            (self.0.entry(timed.domain).or_default(), Some(timed.end_ns.saturating_sub(timed.start_ns)));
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
