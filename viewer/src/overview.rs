//! What the page knows before it unpacks a run or a dispatch.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use att_analysis::{CaptureComparison, Diff, Report, RunDiff, Subject};
use att_model::Error;
use serde::Serialize;

/// Entries that the summary shows of each ranked list.
pub const TOP: usize = 10;

#[derive(Debug, Serialize)]
pub struct Overview<'a> {
    dispatches: Vec<DispatchEntry<'a>>,
    /// The costliest first.
    kernels: Vec<KernelEntry<'a>>,
    /// Why dispatches are missing.
    warnings: Vec<String>,
    pub comparison: Option<Comparison>,
    pub run: Option<RunEntry>,
    #[serde(skip)]
    origin: Option<&'a str>,
}

#[derive(Debug, Serialize)]
pub struct RunEntry {
    pub title: String,
    #[serde(skip)]
    pub origin: Option<String>,
    /// The page opens on the run, and not on a dispatch.
    pub comes_first: bool,
    /// The timed one first.
    pub passes: Vec<PassEntry>,
}

#[derive(Debug, Serialize)]
pub struct PassEntry {
    pub id: String,
    pub label: String,
}

/// Pair N is of the dispatches 2N, before, and 2N + 1, after.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pairs: Vec<Pair>,
    only_before: Vec<String>,
    only_after: Vec<String>,
    /// The kernels' times, of two profiles.
    run: Option<RunDiff>,
    /// What `diff` prints.
    text: String,
}

#[derive(Debug, Serialize)]
struct Pair {
    diff: Diff,
    /// What it means, in words.
    verdict: Vec<String>,
}

impl Comparison {
    pub fn new(CaptureComparison { pairs, diffs, .. }: &CaptureComparison<'_>, text: String) -> Self {
        let pairs = pairs.iter().map(|(comparison, _)| {
            let mut diff = comparison.diff.clone();
            diff.keep_top(TOP);
            Pair { diff, verdict: att_report::verdict(&comparison.diff) }
        });
        let (only_before, only_after) = (diffs.only_before.clone(), diffs.only_after.clone());
        let mut run = diffs.run.clone();
        run.iter_mut().for_each(|run| run.keep_top(TOP));
        Self { pairs: pairs.collect(), only_before, only_after, run, text }
    }
}

#[derive(Debug, Serialize)]
struct DispatchEntry<'a> {
    /// What its notes are kept under.
    id: String,
    kernel: &'a str,
    /// What tells it from the kernel's other dispatches.
    place: String,
    waves: u64,
    wave_cycles: u64,
    /// The mean length of a `unit`.
    cycles: Option<f64>,
    unit: &'static str,
    matrix_utilization: Option<f64>,
}

#[derive(Debug, Serialize)]
struct KernelEntry<'a> {
    kernel: &'a str,
    dispatches: usize,
    wave_cycles: u64,
    /// The index of its dispatch with the most cycles.
    costliest: usize,
}

impl<'a> Overview<'a> {
    /// `reports` each have their trace's id.
    pub fn new(reports: Vec<(String, &'a Report)>, warnings: &[Error]) -> Self {
        let subjects: Vec<_> = reports.iter().map(|(_, report)| &report.dispatch).collect();
        let origin = subjects.iter().find_map(|subject| subject.origin.as_deref());
        let entry = |(id, report): (String, &'a Report)| DispatchEntry::new(id, report, &subjects);
        let dispatches: Vec<_> = reports.into_iter().map(entry).collect();
        let mut by_name = BTreeMap::new();
        for (index, &DispatchEntry { kernel, wave_cycles, .. }) in dispatches.iter().enumerate() {
            let entry = by_name.entry(kernel).or_insert(KernelEntry {
                kernel,
                dispatches: 0,
                wave_cycles: 0,
                costliest: index,
            });
            entry.dispatches += 1;
            entry.wave_cycles = entry.wave_cycles.saturating_add(wave_cycles);
            if wave_cycles > dispatches[entry.costliest].wave_cycles {
                entry.costliest = index;
            }
        }
        let mut kernels: Vec<_> = by_name.into_values().collect();
        kernels.sort_by_key(|entry| Reverse(entry.wave_cycles));
        let warnings = warnings.iter().map(Error::to_string).collect();
        Self { dispatches, kernels, warnings, comparison: None, run: None, origin }
    }

    /// Until the script has run.
    pub fn title(&self) -> String {
        let (name, origin) = match self.run.as_ref().filter(|run| run.comes_first) {
            Some(run) => (run.title.as_str(), run.origin.as_deref()),
            None => (self.kernels.first().map_or("", |entry| entry.kernel), self.origin),
        };
        let name: String = name.chars().take(100).collect();
        let origin = origin.map(|label| format!(" ({label})")).unwrap_or_default();
        format!("{name}{origin} - att-launch {}", if self.comparison.is_some() { "diff" } else { "view" })
    }
}

/// What tells a dispatch from `all` those of the page.
fn place(subject: &Subject, all: &[&Subject]) -> String {
    let twins: Vec<_> = all.iter().filter(|other| other.id == subject.id).collect();
    let differ = |is_same: &dyn Fn(&Subject) -> bool| !twins.iter().all(|twin| is_same(twin));
    let rank = subject.rank.map(|rank| format!("rank {rank}"));
    let needs_pid = rank.is_none() || differ(&|twin| twin.rank != subject.rank || twin.pid == subject.pid);
    let needs_agent = differ(&|twin| twin.gpu_index != subject.gpu_index || twin.agent == subject.agent);
    let parts = [
        Some(format!("dispatch {}", subject.id)),
        subject.label.clone(),
        subject.folder.clone(),
        subject.host.clone().filter(|_| differ(&|twin| twin.host == subject.host)),
        rank,
        subject.pid.filter(|_| needs_pid).map(|pid| format!("pid {pid}")),
        subject.gpu_index.map(|index| format!("GPU {index}")),
        needs_agent.then(|| format!("agent {}", subject.agent)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

impl<'a> DispatchEntry<'a> {
    fn new(id: String, report: &'a Report, all: &[&Subject]) -> Self {
        let subject = &report.dispatch;
        Self {
            id,
            kernel: subject.kernel.as_deref().unwrap_or("unknown kernel"),
            place: place(subject, all),
            waves: report.coverage.waves,
            wave_cycles: report.wave_time.total,
            cycles: report.focus.as_ref().map(|focus| focus.cycles.mean),
            unit: report.focus.as_ref().map_or("wave", |focus| focus.unit()),
            matrix_utilization: report.matrix.as_ref().and_then(|matrix| matrix.utilization),
        }
    }
}
