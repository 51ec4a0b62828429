//! Two runs, kernel by kernel.

use std::collections::BTreeSet;

use att_analysis::{BoundKind, Change, KernelChange, RunDiff, Verdict};

use super::units::{self, count, time};
use crate::page::{Page, Table};
use crate::words::{cell, counted, percent, whole};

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
    idle(page, &diff);
    page.heading("The mean launch, by the change of total time");
    let mut table = Table::new(&[
        "<verdict",
        ">before",
        ">after",
        ">change",
        ">95% interval",
        ">launches",
        "<bound",
        "<kernel",
    ]);
    diff.kernels.iter().for_each(|kernel| table.row(row(kernel)));
    page.table(&table);
    crate::details::omitted(page, whole_diff.kernels.len() - diff.kernels.len());
    // Shares of peak say what their counters would.
    if !speed_of_light(page, &diff.kernels) {
        counters(page, &diff.kernels, top);
    }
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

fn row(kernel: &KernelChange) -> [String; 8] {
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
        match kernel.bounds {
            [BoundKind::Unknown, BoundKind::Unknown] => String::new(),
            [before, after] if before == after => after.description().into(),
            [before, after] => format!("{} to {}", before.description(), after.description()),
        },
        units::kernel(&kernel.name),
    ]
}

/// The gaps between launches, and what became of the findings about the whole run.
fn idle(page: &mut Page, diff: &RunDiff) {
    if let Some(idle) = diff.idle_ns.filter(|idle| idle.before + idle.after > 0.0) {
        page.sentence(&format!(
            "Recurring gaps between launches: {} to {}.",
            time(idle.before),
            time(idle.after)
        ));
    }
    let rules: BTreeSet<_> = diff.findings.iter().flatten().map(|finding| finding.rule).collect();
    for rule in rules {
        let [before, after] = diff.findings.each_ref().map(|side| side.iter().find(|it| it.rule == rule));
        let [was, is] =
            [before, after].map(|finding| cell(finding, |it| format!("{:.0}%", 100.0 * it.share)));
        let change = match (before, after) {
            (Some(_), Some(_)) => format!("stayed, at {was} to {is}"),
            (Some(_), None) => format!("went, from {was}"),
            (None, _) => format!("is new, at {is}"),
        };
        page.sentence(&format!("The finding on {} {change} of the GPU's steady time.", rule.description()));
    }
}

/// Returns whether a share of peak changed by a point or more.
fn speed_of_light(page: &mut Page, kernels: &[KernelChange]) -> bool {
    let (mut table, mut has_rows) = (Table::new(&["<resource", ">before", ">after", "<kernel"]), false);
    for kernel in kernels {
        for row in kernel.speed_of_light.iter().filter(|row| row.share.change.abs() >= 0.01) {
            let (name, share) = (row.resource.description().into(), row.share);
            table.row([name, percent(share.before), percent(share.after), units::kernel(&kernel.name)]);
            has_rows = true;
        }
    }
    if has_rows {
        page.heading("Shares of peak that changed, by the counters");
        page.table(&table);
    }
    has_rows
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
