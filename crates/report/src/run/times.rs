//! Where the time went: kernels, GPUs, calls and memory operations.

use att_analysis::{Durations, RunReport};
use att_model::thousands;

use super::units::{self, bytes, rest, time, whole_time};
use crate::page::{Page, Table};
use crate::words::{cell, counted, percent};

fn cells(durations: &Durations) -> [String; 4] {
    let [total, least, greatest] =
        [durations.total_ns, durations.min_ns, durations.max_ns].map(|it| cell(it, whole_time));
    [total, cell(durations.mean_ns, time), least, greatest]
}

fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

pub(super) fn kernels(page: &mut Page, run: &RunReport, top: usize) {
    if run.kernels.is_empty() {
        return;
    }
    let launches = sum(run.kernels.iter().map(|kernel| kernel.launches));
    let launches = counted(launches, "launch");
    let total =
        run.kernels.iter().filter_map(|it| it.share.and(it.durations.total_ns)).reduce(u64::saturating_add);
    let total = cell(total, |total| format!(", {}", whole_time(total)));
    page.heading(&format!("Kernels: {launches} of {}{total}", counted(run.kernels.len() as u64, "kernel")));
    let mut table =
        Table::new(&[">share", ">total", ">mean", ">min", ">max", ">launches", ">samples", "<kernel"]);
    for kernel in run.kernels.iter().take(top) {
        let samples = cell((kernel.samples > 0).then_some(kernel.samples), thousands);
        let last = [thousands(kernel.launches), samples, units::kernel(&kernel.name)];
        table.row([cell(kernel.share, percent)].into_iter().chain(cells(&kernel.durations)).chain(last));
    }
    page.table(&table);
    rest(page, run.kernels.len(), top);
    let serialised =
        run.kernels.iter().filter(|kernel| kernel.serialised && kernel.durations.total_ns.is_some()).count();
    if serialised > 0 {
        let whose = if serialised == run.kernels.len() {
            "These times".into()
        } else {
            format!("The times of {serialised} of them")
        };
        page.sentence(&format!("{whose} were taken beside counters, which run one kernel at a time."));
    }
}

pub(super) fn gpus(page: &mut Page, run: &RunReport) {
    if run.gpus.is_empty() {
        return;
    }
    page.heading("GPUs, each from its first launch to its last");
    let mut table = Table::new(&[
        ">busy",
        ">in kernels",
        ">of",
        ">recurring gaps",
        ">other gaps",
        ">launches",
        "<host",
        ">pid",
        ">gpu",
        "<chip",
        "<name",
    ]);
    let are_several = run.gpus.len() > 1;
    for gpu in &run.gpus {
        table.row([
            cell(gpu.busy_share, percent),
            whole_time(gpu.busy_ns),
            whole_time(gpu.span_ns),
            cell(gpu.recurring_idle_ns, whole_time),
            cell(gpu.other_idle_ns, whole_time),
            thousands(gpu.launches),
            cell(gpu.host.as_deref().filter(|_| are_several), units::name),
            cell(gpu.pid.filter(|_| are_several), |pid| pid.to_string()),
            gpu.gpu.to_string(),
            cell(gpu.gfx_target.as_deref(), units::name),
            cell(gpu.name.as_deref(), units::name),
        ]);
    }
    page.table(&table);
    if run.gpus.iter().any(|gpu| gpu.other_idle_ns.is_some_and(|idle| idle > gpu.span_ns / 2)) {
        page.sentence("The other gaps are start-up, one-off pauses, or launches that were not recorded.");
    } else if !run.undisturbed {
        page.sentence("Counters or a thread trace lengthen the gaps, so they say little of the application.");
    }
}

pub(super) fn calls(page: &mut Page, run: &RunReport, top: usize) {
    if run.calls.is_empty() {
        return;
    }
    let all = thousands(sum(run.calls.iter().map(|call| call.calls)));
    page.heading(&format!("Calls and ranges: {all} under {}", counted(run.calls.len() as u64, "name")));
    let mut table = Table::new(&[">total", ">mean", ">min", ">max", ">calls", "<domain", "<name"]);
    for call in run.calls.iter().take(top) {
        let domain = call.domain.trim_end_matches("_EXT").trim_end_matches("_API");
        table.row(cells(&call.durations).into_iter().chain([
            thousands(call.calls),
            units::name(domain),
            units::name(&call.name),
        ]));
    }
    page.table(&table);
    rest(page, run.calls.len(), top);
}

pub(super) fn memory(page: &mut Page, run: &RunReport) {
    for (heading, rows, has_rate) in [("Copies", &run.copies, true), ("Allocations", &run.allocations, false)]
    {
        if rows.is_empty() {
            continue;
        }
        page.heading(heading);
        let mut table =
            Table::new(&[">total", ">mean", ">min", ">max", ">count", ">size", ">rate", "<operation"]);
        for row in rows {
            let size = row.bytes.filter(|&size| size > 0).map(|size| size as f64);
            let rate = size.zip(row.durations.total_ns.filter(|&total| has_rate && total > 0));
            let rate = cell(rate, |(size, total)| format!("{}/s", bytes(size / total as f64 * 1e9)));
            table.row(cells(&row.durations).into_iter().chain([
                thousands(row.count),
                cell(size, bytes),
                rate,
                units::name(&row.name),
            ]));
        }
        page.table(&table);
    }
}
