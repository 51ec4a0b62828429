//! The tables of `--summary`, laid out as rocprofv3's, which scripts parse.

use std::str::FromStr;

use att_model::{Code, Error, Origin, printable};
use regex::Regex;

use super::domain::Domain;
use super::numbers::scientific;
use super::stats::{Line, Stats};

/// A longer name sticks out of its column, so that one does not widen every line.
const WIDEST_NAME: usize = 1000;

/// Which tables a summary has.
#[derive(Debug, Clone, Default)]
pub struct SummarySettings {
    /// `--summary`: one of all domains.
    pub overall: bool,
    /// `--summary-per-domain`: one for each.
    pub per_domain: bool,
    /// `--summary-groups`: one for each group.
    pub groups: Vec<DomainGroup>,
    /// `--summary-units`.
    pub unit: TimeUnit,
}

/// The domains whose whole names a regex matches, as `KERNEL_DISPATCH|MEMORY_COPY` does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DomainGroup(Vec<Domain>);

impl FromStr for DomainGroup {
    type Err = Error;

    fn from_str(pattern: &str) -> Result<Self, Error> {
        let whole =
            Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$"))).map_err(|_| {
                Code::InvalidOption
                    .error(format!("the summary group `{pattern}` is not a regex"))
                    .hint("write it like 'KERNEL_DISPATCH|MEMORY_COPY' or '.*_API'")
            })?;
        Ok(Self(Domain::ALL.into_iter().filter(|domain| whole.is_match(domain.title())).collect()))
    }
}

/// The unit of a summary's times.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum TimeUnit {
    /// Seconds
    Sec,
    /// Milliseconds
    Msec,
    /// Microseconds
    Usec,
    /// Nanoseconds
    #[default]
    Nsec,
}

impl TimeUnit {
    fn name_and_nanoseconds(self) -> (&'static str, f64) {
        match self {
            Self::Sec => ("sec", 1e9),
            Self::Msec => ("msec", 1e6),
            Self::Usec => ("usec", 1e3),
            Self::Nsec => ("nsec", 1.0),
        }
    }
}

pub fn text(stats: &Stats, settings: &SummarySettings, origin: Origin) -> String {
    let present: Vec<_> = stats.domains().collect();
    let mut groups: Vec<Vec<Domain>> = Vec::new();
    if settings.per_domain {
        groups.extend(present.iter().map(|&domain| vec![domain]));
    }
    for DomainGroup(group) in &settings.groups {
        groups.push(present.iter().copied().filter(|domain| group.contains(domain)).collect());
    }
    let title = |group: &[Domain]| group.iter().map(|domain| domain.title()).collect::<Vec<_>>().join(" + ");
    let mut tables: Vec<_> =
        groups.into_iter().map(|group| (format!("{} SUMMARY", title(&group)), group)).collect();
    tables.extend(settings.overall.then(|| ("SUMMARY".to_owned(), present)));

    let label = origin.label().map(|label| format!(" [{label}]")).unwrap_or_default();
    let mut text = String::new();
    for (title, domains) in tables.iter().filter(|(_, domains)| !domains.is_empty()) {
        text +=
            &format!("\nROCPROFV3 {title}:{label}\n\n{}\n", table(&stats.by_name(domains), settings.unit));
    }
    text
}

fn table(lines: &[Line<'_>], unit: TimeUnit) -> String {
    let (unit, nanoseconds) = unit.name_and_nanoseconds();
    let name_width = lines.iter().map(|line| printable(line.name).chars().count()).fold(40, usize::max);
    let domain_width = lines.iter().map(|line| line.domain.title().len()).fold(12, usize::max);
    let name_width = name_width.min(WIDEST_NAME);
    let widths = [name_width, domain_width, 15, 15, 15, 13, 15, 15, 15];

    let [duration, average, min, max] =
        ["DURATION", "AVERAGE", "MIN", "MAX"].map(|name| format!("{name} ({unit})"));
    let titles = ["NAME", "DOMAIN", "CALLS", &duration, &average, "PERCENT (INC)", &min, &max, "STDDEV"];
    let titles: Vec<_> = titles.iter().zip(widths).map(|(title, width)| format!("{title:^width$}")).collect();
    let rule = widths.map(|width| "-".repeat(width));
    let mut text = format!("| {} |\n|-{}-|\n", titles.join(" | "), rule.join("-|-"));

    for Line { name, domain, durations, percent } in lines {
        let (name, domain, calls) = (printable(name), domain.title(), durations.count);
        let (shortest, longest) = durations.extremes.unwrap_or_default();
        let [sum, min, max] = [durations.sum, shortest, longest].map(|time| time as f64 / nanoseconds);
        let [mean, deviation] =
            [durations.mean(), durations.deviation()].map(|time| scientific(time / nanoseconds, 3));
        text +=
            &format!("| {name:name_width$} | {domain:domain_width$} | {calls:15} | {sum:15} | {mean:>15} ");
        text += &format!("| {percent:13.6} | {min:15} | {max:15} | {deviation:>15} |\n");
    }
    text
}
