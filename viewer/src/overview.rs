//! What the page knows before it unpacks any dispatch.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use att_analysis::{Diff, Report};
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
    /// With it, the two dispatches are before and after.
    diff: Option<Diff>,
    /// What the diff means, in words.
    verdict: Vec<String>,
    #[serde(skip)]
    origin: Option<&'a str>,
}

#[derive(Debug, Serialize)]
struct DispatchEntry<'a> {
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
    pub fn new(reports: &[&'a Report], diff: Option<&Diff>, warnings: &[Error]) -> Self {
        let dispatches: Vec<_> = reports.iter().map(|report| DispatchEntry::new(report)).collect();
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
        let origin = reports.iter().find_map(|report| report.dispatch.origin.as_deref());
        let verdict = diff.into_iter().flat_map(att_report::verdict).collect();
        let mut diff = diff.cloned();
        diff.iter_mut().for_each(|diff| diff.keep_top(TOP));
        Self {
            dispatches,
            kernels,
            warnings: warnings.iter().map(Error::to_string).collect(),
            diff,
            verdict,
            origin,
        }
    }

    pub fn title(&self) -> String {
        let kernel: String =
            self.kernels.first().map_or("", |entry| entry.kernel).chars().take(100).collect();
        let origin = self.origin.map(|label| format!(" ({label})")).unwrap_or_default();
        format!("{kernel}{origin} - att-launch {}", if self.diff.is_some() { "diff" } else { "view" })
    }
}

impl<'a> DispatchEntry<'a> {
    fn new(report: &'a Report) -> Self {
        let subject = &report.dispatch;
        let place = [
            Some(format!("dispatch {}", subject.id)),
            subject.label.clone(),
            subject.rank.map(|rank| format!("rank {rank}")).or(subject.pid.map(|pid| format!("pid {pid}"))),
            subject.gpu_index.map(|index| format!("GPU {index}")),
        ];
        Self {
            kernel: subject.kernel.as_deref().unwrap_or("unknown kernel"),
            place: place.into_iter().flatten().collect::<Vec<_>>().join(", "),
            waves: report.coverage.waves,
            wave_cycles: report.wave_time.total,
            cycles: report.focus.as_ref().map(|focus| focus.cycles.mean),
            unit: report.focus.as_ref().map_or("wave", |focus| focus.unit()),
            matrix_utilization: report.matrix.as_ref().and_then(|matrix| matrix.utilization),
        }
    }
}
