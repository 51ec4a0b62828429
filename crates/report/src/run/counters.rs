//! The counters of kernels and devices, and the metrics that follow from them.

use att_analysis::{KernelSummary, Metrics, Roof, RunReport};
use att_model::thousands;

use super::units::{self, amount, bytes, count, rest};
use crate::page::{Page, Table};
use crate::words::{cell, percent};

/// Unless all are asked for: the kernels whose counters are shown, and the counters of each.
const FEW: (usize, usize) = (5, 10);

/// How many of the kernels' own counters to show below their metrics.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RawCounters {
    None,
    Few,
    All,
}

pub(super) fn metrics(page: &mut Page, run: &RunReport, top: usize) {
    #[rustfmt::skip]
    let columns = [">read", ">written", ">bandwidth", ">of peak", ">L2 hits", ">LDS conflicts", "<kernel"];
    metrics_table(page, run, top, "Memory, for the mean counted launch", &columns, |it| {
        vec![
            cell(it.bytes_read, bytes),
            cell(it.bytes_written, bytes),
            cell(it.bytes_per_second, |rate| format!("{}/s", bytes(rate))),
            cell(it.share_of_peak_bandwidth, percent),
            cell(it.l2_hit_rate, percent),
            cell(it.lds_conflict_share, percent),
        ]
    });
    let columns =
        [">matrix", ">vector", ">a second", ">of peak", ">a byte", ">matrix busy", "<roofline", "<kernel"];
    metrics_table(
        page,
        run,
        top,
        "Operations of the types that were counted, for the mean counted launch",
        &columns,
        |it| {
            let [matrix, vector] = [&it.matrix_operations, &it.vector_operations]
                .map(|by_type| by_type.values().copied().reduce(|a, b| a + b));
            vec![
                cell(matrix, amount),
                cell(vector, amount),
                cell(it.operations_per_second, amount),
                cell(it.share_of_peak_operations, percent),
                cell(it.operations_per_byte, amount),
                cell(it.matrix_utilization, percent),
                cell(it.roofline, |roof| if roof == Roof::Memory { "memory" } else { "compute" }.into()),
            ]
        },
    );
}

/// A row for each kernel that has one of the figures.
fn metrics_table(
    page: &mut Page,
    run: &RunReport,
    top: usize,
    heading: &str,
    columns: &[&str],
    cells: fn(&Metrics) -> Vec<String>,
) {
    let rows = run.kernels.iter().map(|kernel| (cells(&kernel.metrics), kernel));
    let rows: Vec<_> = rows.filter(|(cells, _)| cells.iter().any(|cell| !cell.is_empty())).collect();
    if rows.is_empty() {
        return;
    }
    page.heading(heading);
    let (mut table, all) = (Table::new(columns), rows.len());
    for (cells, kernel) in rows.into_iter().take(top) {
        table.row(cells.into_iter().chain([units::kernel(&kernel.name)]));
    }
    page.table(&table);
    rest(page, all, top);
}

pub(super) fn counters(page: &mut Page, run: &RunReport, top: usize, wanted: RawCounters) {
    let has_any = |kernel: &&KernelSummary| !kernel.counters.is_empty() || !kernel.spm.is_empty();
    let kernels: Vec<_> = run.kernels.iter().filter(has_any).collect();
    if kernels.is_empty() {
        return;
    }
    if wanted == RawCounters::None {
        page.gap();
        return page.sentence("The counters themselves: --show run,counters.");
    }
    let are_all_asked_for = wanted == RawCounters::All;
    let (most_kernels, most_counters) =
        if are_all_asked_for { (top, usize::MAX) } else { (FEW.0.min(top), FEW.1) };
    page.heading("Counters");
    let mut table = Table::new(&["<counter", ">sum", ">a launch", "<kernel"]);
    for kernel in kernels.iter().take(most_kernels) {
        let summed =
            kernel.counters.iter().map(|(name, &sum)| (units::name(name), sum, kernel.mean_count(name)));
        let streamed =
            kernel.spm.iter().map(|(name, &sum)| (format!("{} (SPM)", units::name(name)), sum, None));
        for (row, (name, sum, mean)) in summed.chain(streamed).take(most_counters).enumerate() {
            table.row([
                name,
                count(sum),
                cell(mean, count),
                cell((row == 0).then_some(&*kernel.name), units::kernel),
            ]);
        }
    }
    page.table(&table);
    let is_cut = |kernel: &&KernelSummary| kernel.counters.len() + kernel.spm.len() > most_counters;
    if are_all_asked_for {
        rest(page, kernels.len(), top);
    } else if kernels.len() > most_kernels || kernels.iter().any(is_cut) {
        page.sentence("More: --show run,counters.");
    }
}

pub(super) fn device_counters(page: &mut Page, run: &RunReport, top: usize) {
    if run.device_counters.is_empty() {
        return;
    }
    page.heading("Counters of whole devices");
    let mut table = Table::new(&[">gpu", "<counter", ">readings", ">sum", ">mean", ">max"]);
    for it in run.device_counters.iter().take(top) {
        let figures = [it.total, it.total / it.readings as f64, it.max].map(count);
        table.row(
            [cell(it.gpu, |gpu| gpu.to_string()), units::name(&it.name), thousands(it.readings)]
                .into_iter()
                .chain(figures),
        );
    }
    page.table(&table);
    rest(page, run.device_counters.len(), top);
}
