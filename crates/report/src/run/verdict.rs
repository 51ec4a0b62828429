//! What a run comes to: whether the GPU is idle, and what limits each kernel.

use att_analysis::{Finding, KernelSummary, Resource, Roof, RunReport, SpeedOfLight};

use super::units::{self, amount, whole_time};
use crate::headline::place;
use crate::page::{Page, Table};
use crate::words::{cell, percent};

const KERNEL_WIDTH: usize = 40;

/// The findings about the whole run, and then a row for each of the `top` kernels.
pub(crate) fn top_kernels(page: &mut Page, run: &RunReport, top: usize) {
    idle(page, run);
    if run.kernels.is_empty() {
        return;
    }
    page.heading("Top kernels");
    let mut table = Table::new(&[">share", ">total", "<kernel", "<bound", "<first finding", "<at"]);
    for kernel in run.kernels.iter().take(top) {
        let diagnosis = &kernel.diagnosis;
        let first = diagnosis.findings.first();
        let line = diagnosis.source.as_ref().map(ToString::to_string).or_else(|| place(first?));
        let disputed = if diagnosis.bound.disagreement.is_some() { " (disputed)" } else { "" };
        table.row([
            cell(kernel.share, percent),
            cell(kernel.durations.total_ns, whole_time),
            units::kernel_within(&kernel.name, KERNEL_WIDTH),
            format!("{}{disputed}", diagnosis.bound.kind.description()),
            cell(first, |finding| finding.rule.description().into()),
            cell(line.as_deref(), units::name),
        ]);
    }
    page.table(&table);
    if let Some(rest) = run.kernels.get(top..).filter(|rest| !rest.is_empty()) {
        let share = rest.iter().filter_map(|kernel| kernel.share).reduce(|a, b| a + b);
        page.sentence(&format!(
            "And {} more{}.",
            rest.len(),
            cell(share, |it| format!(", with {}", percent(it)))
        ));
    }
}

pub(super) fn idle(page: &mut Page, run: &RunReport) {
    findings(page, "The GPU is mostly idle, so look above the kernels first", &run.findings, "");
}

/// A kernel's bound and findings.
pub(super) fn kernel(page: &mut Page, kernel: &KernelSummary) {
    let diagnosis = &kernel.diagnosis;
    page.heading(&units::kernel(&kernel.name));
    page.sentence(&diagnosis.bound.summary);
    diagnosis.bound.disagreement.iter().for_each(|text| page.sentence(text));
    findings(page, "Findings", &diagnosis.findings, &diagnosis.bound.summary);
}

/// Leaves out evidence that `said` holds already.
fn findings(page: &mut Page, heading: &str, findings: &[Finding], said: &str) {
    if !findings.is_empty() {
        page.heading(heading);
    }
    for (number, finding) in (1..).zip(findings) {
        let is_said = finding
            .evidence
            .split_once(", ")
            .is_some_and(|(_, fact)| said.contains(fact.trim_end_matches('.')));
        let evidence = if is_said { String::new() } else { format!(" {}", finding.evidence) };
        let text = format!("{}{evidence} {}", finding.title, finding.advice);
        page.item(number, &format!("{:>3.0}%", 100.0 * finding.share), &text);
    }
}

/// What the counters and the samples say of one kernel.
pub(crate) fn evidence(page: &mut Page, kernel: &KernelSummary) {
    speed_of_light(page, kernel);
    if let Some(check) = &kernel.diagnosis.samples {
        page.gap();
        page.sentence(&check.summary);
    }
}

fn speed_of_light(page: &mut Page, kernel: &KernelSummary) {
    if kernel.speed_of_light.iter().all(|row| row.share.or(row.achieved).is_none()) {
        return;
    }
    let metrics = &kernel.metrics;
    let launch = cell(metrics.launch_ns, |time| format!(", for a launch of {}", units::time(time)));
    page.heading(&format!("Speed of light of {}{launch}", units::kernel_within(&kernel.name, KERNEL_WIDTH)));
    let mut table = Table::new(&["<resource", ">of peak", ">achieved", ">peak", "<lacks"]);
    kernel.speed_of_light.iter().for_each(|row| table.row(cells(row)));
    page.table(&table);
    let others = [
        metrics.l2_hit_rate.map(|it| format!("L2 hits {}.", percent(it))),
        metrics
            .lds_conflict_share
            .map(|it| format!("Bank conflicts take {} of the LDS's busy cycles.", percent(it))),
        Some(roofline(kernel)),
    ];
    page.sentence(&others.into_iter().flatten().collect::<Vec<_>>().join(" "));
    if kernel.resource(Resource::MemoryBandwidth).is_some_and(|row| row.share > Some(1.0)) {
        page.sentence("Hits in the Infinity Cache count as traffic, which can so exceed the memory's peak.");
    }
}

fn cells(row: &SpeedOfLight) -> [String; 5] {
    let sign = if row.at_least { ">= " } else { "" };
    [
        row.resource.description().into(),
        row.share.map_or("unknown".into(), |share| format!("{sign}{}", percent(share))),
        cell(row.achieved, |rate| format!("{sign}{}", row.resource.rate(rate))),
        cell(row.peak, |rate| row.resource.rate(rate)),
        row.lacks.clone().unwrap_or_default(),
    ]
}

fn roofline(kernel: &KernelSummary) -> String {
    let Some(point) = &kernel.roofline else { return "Roofline: unknown.".into() };
    let at_least = if point.uncounted.is_empty() { "" } else { "at least " };
    let ridge = point.peak_operations.zip(point.peak_bandwidth).map(|(operations, bytes)| operations / bytes);
    let side = match kernel.metrics.roofline {
        Some(Roof::Memory) => ", under the memory's roof",
        Some(Roof::Compute) => ", under the roof of compute",
        None => "",
    };
    let ridge = cell(ridge, |ridge| format!(" (the roofs meet at {})", amount(ridge)));
    format!("Roofline: {at_least}{} operations a byte{side}{ridge}.", amount(point.operations_per_byte))
}
