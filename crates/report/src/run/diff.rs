//! Two runs, kernel by kernel.

use att_analysis::{Change, KernelChange, RunDiff, Verdict};

use super::units::{self, count, time};
use crate::page::{Page, Table};
use crate::words::{cell, counted, whole};

/// Writes the comparison, each list cut to `top` rows.
pub(crate) fn write(page: &mut Page, whole_diff: &RunDiff, top: usize) {
    let mut diff = whole_diff.clone();
    diff.keep_top(top);
    let Change { before, after, .. } = diff.total_ns;
    page.title(&format!(
        "All kernels: {} to {}{}",
        time(before),
        time(after),
        cell(relative(diff.total_ns), |it| format!(" ({it})"))
    ));
    for (origin, side) in diff.origins.iter().zip(["first", "second"]) {
        origin.iter().for_each(|origin| page.sentence(&format!("The {side} run is {origin}.")));
    }
    let with = |verdict| whole_diff.kernels.iter().filter(|kernel| kernel.verdict == verdict).count();
    page.sentence(&format!(
        "Of {} in both runs: {} slower and {} faster, beyond noise.",
        counted(whole_diff.kernels.len() as u64, "kernel"),
        with(Verdict::Slower),
        with(Verdict::Faster)
    ));
    page.heading("The mean launch, by the change of total time");
    let mut table =
        Table::new(&["<verdict", ">before", ">after", ">change", ">95% interval", ">launches", "<kernel"]);
    diff.kernels.iter().for_each(|kernel| table.row(row(kernel)));
    page.table(&table);
    crate::details::omitted(page, whole_diff.kernels.len() - diff.kernels.len());
    counters(page, &diff.kernels, top);
    for (all, side) in [(&whole_diff.only_before, "before"), (&whole_diff.only_after, "after")] {
        if !all.is_empty() {
            let listed: Vec<_> = all.iter().take(top).map(|name| units::kernel(name)).collect();
            page.gap();
            page.sentence(&format!("Ran only {side} ({}): {}", all.len(), listed.join(", ")));
        }
    }
    for warning in &diff.warnings {
        page.gap();
        page.sentence(&format!("Warning: {}.", warning.message));
    }
}

fn relative(change: Change) -> Option<String> {
    (change.before != 0.0).then(|| format!("{:+.1}%", 100.0 * change.change / change.before))
}

fn row(kernel: &KernelChange) -> [String; 7] {
    let verdict = match kernel.verdict {
        _ if kernel.regression => "REGRESSION",
        Verdict::Faster => "faster",
        Verdict::Slower => "slower",
        Verdict::Unchanged => "unchanged",
        Verdict::NotComparable => "not comparable",
        _ => "within noise",
    };
    let Change { before, after, change } = kernel.launches;
    let interval = kernel.interval.filter(|_| kernel.verdict != Verdict::Unchanged);
    [
        verdict.into(),
        cell(kernel.mean_ns, |mean| time(mean.before)),
        cell(kernel.mean_ns, |mean| time(mean.after)),
        cell(kernel.percent, |percent| format!("{percent:+.1}%")),
        cell(interval, |it| format!("{:+.1} to {:+.1}", it.low, it.high.min(9999.9))),
        if change == 0.0 { whole(before) } else { format!("{} to {}", whole(before), whole(after)) },
        units::kernel(&kernel.name),
    ]
}

/// The counters that changed the most, for their size.
fn counters(page: &mut Page, kernels: &[KernelChange], top: usize) {
    let all = kernels
        .iter()
        .flat_map(|kernel| kernel.counters.iter().map(move |(name, change)| (kernel, name, *change)));
    let mut changed: Vec<_> = all.filter(|(.., change)| change.change != 0.0).collect();
    if changed.is_empty() {
        return;
    }
    let size = |change: Change| change.change.abs() / change.before.abs().max(change.after.abs());
    changed.sort_by(|a, b| size(b.2).total_cmp(&size(a.2)));
    page.heading("Counters that changed, for the mean launch");
    let mut table = Table::new(&["<counter", ">before", ">after", ">change", "<kernel"]);
    for &(kernel, name, change) in changed.iter().take(top) {
        let figures = [count(change.before), count(change.after), relative(change).unwrap_or_default()];
        table.row([units::name(name)].into_iter().chain(figures).chain([units::kernel(&kernel.name)]));
    }
    page.table(&table);
    units::rest(page, changed.len(), top);
}
