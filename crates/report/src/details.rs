//! The sections that `--show` asks for.

use std::collections::BTreeMap;

use att_analysis::{Cost, InstructionCost, Report, WaitSummary};
use att_model::thousands;

use crate::budget;
use crate::headline::trips;
use crate::page::{Page, Table};
use crate::words::{Sources, brief, cell, covered, percent, shortened, whole};

/// So many causes of lateness at barriers are named.
const DELAYS: usize = 3;

pub(crate) fn omitted(page: &mut Page, count: usize) {
    if count > 0 {
        page.sentence(&format!("({} more: raise --top)", thousands(count as u64)));
    }
}

fn heading(page: &mut Page, name: &str, explanation: &str, empty: bool) {
    page.heading(&if empty { format!("{name}: none") } else { format!("{name} {explanation}") });
}

pub(crate) fn loops(page: &mut Page, report: &Report) {
    heading(page, "Loops", "(choose one with --loop)", report.loops.is_empty());
    let mut table = Table::new(&[
        ">id",
        "<header",
        if report.selection.is_some() { ">trips in all" } else { ">trips" },
        ">time",
        ">iterations",
        ">mean",
        ">p5",
        ">p50",
        ">p95",
        ">matrix",
        "<source",
        "<",
    ]);
    for found in &report.loops {
        let cycles = found.cycles_per_iteration;
        table.row([
            found.id.to_string(),
            format!("{}{}", ". ".repeat(found.depth.min(12)), found.header_pc),
            trips(found),
            percent(found.share),
            thousands(found.full_iterations),
            cell(cycles, |cycles| whole(cycles.mean)),
            cell(cycles, |cycles| thousands(cycles.p5)),
            cell(cycles, |cycles| thousands(cycles.p50)),
            cell(cycles, |cycles| thousands(cycles.p95)),
            cell(found.matrix_utilization, percent),
            cell(found.source.as_ref(), ToString::to_string),
            if found.hot { "hot" } else { "" }.into(),
        ]);
    }
    page.table(&table);
    if report.omitted.loops > 0 {
        page.sentence(&format!("({} more: --show loops --top N)", report.omitted.loops));
    }
    for site in &report.irreducible_cycles {
        page.sentence(&format!(
            "The cycle through {} has several entries (irreducible), so it has no iterations.",
            site.pc
        ));
    }
}

pub(crate) fn budgets(page: &mut Page, report: &Report) {
    let Some(focus) = &report.focus else { return };
    page.heading(&format!("Budgets (mean cycles per {})", focus.unit()));
    for budget in focus.pipe_budget.iter().chain([&focus.wave_budget]) {
        budget::write(page, focus, budget, Sources::of(report), 0.0);
    }
    if let Some(barriers) = &report.barriers {
        page.gap();
        page.sentence(&format!(
            "Workgroups met {} times, {} of them at different s_barrier instructions. One wave was last at {:.0}% of them.",
            thousands(barriers.meetings),
            thousands(barriers.at_different_instructions),
            100.0 * barriers.straggler_share,
        ));
        let delays = barriers.delays.iter().take(DELAYS).filter(|delay| delay.cycles >= 0.5);
        let delays: Vec<_> =
            delays.map(|it| format!("{} {}", it.class.description(), whole(it.cycles))).collect();
        if !delays.is_empty() {
            page.sentence(&format!(
                "Cycles per meeting that the last wave spent and the others did not: {}.",
                delays.join(", ")
            ));
        }
    }
}

pub(crate) fn waits(page: &mut Page, report: &Report) {
    heading(
        page,
        "Waits",
        "(culprits inferred; distance and latency are medians of the stalls)",
        report.waits.is_empty(),
    );
    let sources = Sources::of(report);
    let mut table =
        Table::new(&[">cost", ">stalled", ">distance", ">latency", "<wait", "<", "<culprit", "<", "<"]);
    for wait in &report.waits {
        table.row([
            cell(wait.cost, whole),
            format!("{}/{}", wait.stalled, wait.executions),
            wait.distance.map_or_else(|| cell(wait.mean_distance, whole), thousands),
            cell(wait.latency, thousands),
            sources.place(&wait.wait),
            brief(&wait.wait),
            cell(wait.culprit.as_ref(), |culprit| sources.place(culprit)),
            wait.culprit.as_ref().map_or("unknown".into(), |culprit| shortened(culprit.mnemonic(), 40)),
            wait_notes(wait),
        ]);
    }
    page.table(&table);
    omitted(page, report.omitted.waits);
}

fn wait_notes(wait: &WaitSummary) -> String {
    let notes = [
        (!wait.in_focus).then(|| "outside full iterations".into()),
        wait.loop_carried.then(|| "earlier iteration".into()),
        (wait.retired >= 1.5).then(|| format!("youngest of {:.0}", wait.retired)),
        wait.estimated.then(|| "split estimated".to_owned()),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

const COST: [&str; 4] = [">blame", ">cycles", ">hidden", ">exposed"];

fn cost_table(columns: &[&str]) -> Table {
    Table::new(&[&COST, columns].concat())
}

fn cost_row<const N: usize>(cost: Cost, cells: [String; N]) -> impl Iterator<Item = String> {
    [cost.blame, Some(cost.cycles), cost.hidden, cost.exposed]
        .map(|cycles| cell(cycles, thousands))
        .into_iter()
        .chain(cells)
}

pub(crate) fn instructions<'a>(page: &mut Page, rows: impl Iterator<Item = &'a InstructionCost>) {
    let mut table = cost_table(&[">hits", "<class", "<address", "<instruction", "<source"]);
    for InstructionCost { site, hits, class, cost, .. } in rows {
        let source = cell(site.source.as_ref(), ToString::to_string);
        table.row(cost_row(
            *cost,
            [thousands(*hits), class.name().into(), site.pc.to_string(), brief(site), source],
        ));
    }
    page.table(&table);
}

pub(crate) fn hotspots(page: &mut Page, report: &Report) {
    let hotspots = &report.hotspots;
    let modelled = hotspots.classes.iter().any(|class| class.cost.blame.is_some());
    let blame = if modelled { "; blame is the matrix pipe's idle cycles, modelled" } else { "" };
    let explanation = format!("({}{blame})", covered(report));
    heading(page, "Hotspots by instruction", &explanation, hotspots.instructions.is_empty());
    instructions(page, hotspots.instructions.iter());
    omitted(page, report.omitted.instructions);

    heading(
        page,
        "Hotspots by source line",
        "(self; inclusive adds the code inlined there)",
        hotspots.lines.is_empty(),
    );
    let mut table = cost_table(&[">incl. blame", ">incl. cycles", "<line", "<"]);
    for line in &hotspots.lines {
        let (inclusive, text) = (line.inclusive, cell(line.text.as_deref(), |text| shortened(text, 60)));
        table.row(cost_row(
            line.own,
            [cell(inclusive.blame, thousands), thousands(inclusive.cycles), line.source.to_string(), text],
        ));
    }
    page.table(&table);
    omitted(page, report.omitted.lines);

    if report.coverage.totals_only {
        return;
    }
    page.heading("Hotspots by class");
    let mut table = cost_table(&["<class", "<"]);
    for class in &hotspots.classes {
        table.row(cost_row(class.cost, [class.class.name().into(), class.class.description().into()]));
    }
    page.table(&table);
}

pub(crate) fn listing(page: &mut Page, report: &Report) {
    let rows = report.listing.as_deref().unwrap_or_default();
    let explanation = format!("(the instructions that ran, summed over {})", covered(report));
    heading(page, "Listing", &explanation, rows.is_empty());
    let texts: BTreeMap<_, _> =
        report.hotspots.lines.iter().filter_map(|line| Some((&line.source, line.text.as_deref()?))).collect();
    let mut table = cost_table(&[">hits", ">loop", "<address", "<instruction", "<source"]);
    let mut previous = None;
    for row in rows {
        let source = row.site.source.as_ref();
        let text = source.filter(|_| previous != source).and_then(|line| texts.get(line));
        previous = source;
        let quoted =
            cell(source, |line| format!("{line}{}", cell(text, |text| format!("  {}", shortened(text, 80)))));
        let (loop_id, text) = (cell(row.loop_id, |id| id.to_string()), shortened(&row.site.text, 64));
        table.row(cost_row(row.cost, [thousands(row.hits), loop_id, row.site.pc.to_string(), text, quoted]));
    }
    page.table(&table);
}

pub(crate) fn counters(page: &mut Page, report: &Report) {
    heading(page, "Counters", "(measured)", report.counters.is_empty());
    let mut table = Table::new(&["<counter", ">samples", ">total", ">on traced CUs", ">largest sample"]);
    for counter in &report.counters {
        let name = counter.name.clone().unwrap_or_else(|| format!("unnamed counter {}", counter.index));
        let figures = [counter.samples, counter.total, counter.total_on_traced_units, counter.max.into()];
        table.row([name].into_iter().chain(figures.map(thousands)));
    }
    page.table(&table);
}

pub(crate) fn markers(page: &mut Page, report: &Report) {
    heading(page, "Markers", "(s_ttracedata)", report.markers.is_empty());
    let mut table = Table::new(&[">value", ">count", ">mean cycles to the next", "<name"]);
    for marker in &report.markers {
        let name = marker.name.clone().unwrap_or_default();
        table.row([
            format!("{:#x}", marker.value),
            thousands(marker.count),
            cell(marker.cycles_to_next, whole),
            name,
        ]);
    }
    page.table(&table);
    omitted(page, report.omitted.markers);
}
