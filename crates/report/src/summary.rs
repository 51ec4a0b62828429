//! The one screen that `report` prints by default.

use att_analysis::{Budget, BudgetLine, Class, DispatchRow, Focus, Overview, Report, Typical};
use att_model::thousands;

use crate::details;
use crate::headline::kernel_name;
use crate::page::{Page, Table};
use crate::words::{Sources, apportion, budget_subject, cell, percent, percentages, shortened, whole};

/// On the one screen, classes with less than this share of an iteration are printed as one line.
const SMALL: f64 = 0.01;
const LOOPS: usize = 6;
const HOTSPOTS: usize = 4;

pub(crate) fn dispatches(page: &mut Page, overview: &Overview) {
    let count = overview.dispatches.len() + overview.omitted_dispatches;
    if count < 2 {
        return;
    }
    page.title(&format!("{count} dispatches"));
    let mut table = Table::new(&[
        "<folder",
        ">dispatch",
        ">rank",
        ">pid",
        ">gpu",
        "<kernel",
        ">waves",
        ">cycles/wave",
        ">/iteration",
        ">matrix",
        "<first finding",
        "<",
    ]);
    let varies = |of: fn(&DispatchRow) -> u64| {
        overview.dispatches.iter().any(|row| of(row) != of(&overview.dispatches[0]))
    };
    let gpu = |row: &DispatchRow| row.dispatch.gpu_index.map_or(row.dispatch.agent, u64::from);
    let (several_gpus, several_pids) = (varies(gpu), varies(|row| row.dispatch.pid.unwrap_or(0).into()));
    for row in &overview.dispatches {
        let notes = [
            row.deviation
                .filter(|_| row.outlier)
                .map(|deviation| format!("OUTLIER {:+.0}%", 100.0 * deviation)),
            (row.sound == Some(false)).then(|| "damaged".into()),
            row.error.as_ref().map(|error| shortened(&error.message, 100)),
            row.explained.then(|| "explained below".into()),
        ];
        table.row([
            cell(row.dispatch.folder.as_deref(), |folder| shortened(folder, 40)),
            row.dispatch.id.to_string(),
            cell(row.dispatch.rank, |rank| rank.to_string()),
            cell(row.dispatch.pid.filter(|_| several_pids), |pid| pid.to_string()),
            cell(several_gpus.then(|| gpu(row)), |gpu| gpu.to_string()),
            kernel_name(&row.dispatch, 32),
            cell(row.waves, thousands),
            cell(row.cycles_per_wave, whole),
            cell(row.cycles_per_iteration, whole),
            cell(row.matrix_utilization, percent),
            cell(row.first_finding, |rule| rule.description().into()),
            notes.into_iter().flatten().collect::<Vec<_>>().join(", "),
        ]);
    }
    page.table(&table);
    details::omitted(page, overview.omitted_dispatches);
    let by_folder = if overview.report.dispatch.folder.is_some() { "its folder, " } else { "" };
    page.sentence(&format!(
        "Choose another with {by_folder}--dispatch-id, --kernel, --rank, --gpu or --pid."
    ));
}

pub(crate) fn write(page: &mut Page, report: &Report, with_footer: bool) {
    let Some(focus) = &report.focus else { return };
    let sources = Sources::of(report);
    budget(page, focus, focus.budget(), sources, SMALL);
    if let Some(typical) = &focus.typical {
        phases(page, focus, typical, sources);
    }
    if report.loops.len() > usize::from(focus.loop_id.is_some()) || !report.irreducible_cycles.is_empty() {
        let mut bounded = Report { listing: None, ..report.clone() };
        bounded.bound(LOOPS);
        details::loops(page, &bounded);
    }
    findings(page, report, focus);
    if with_footer {
        page.gap();
        if report.hotspots.lines.is_empty() {
            page.sentence(
                "The code has no source lines: compile with -g, or -gline-tables-only, to see them.",
            );
        }
        let extra = |name, present: bool| if present { name } else { "" };
        let (counters, markers) = (
            extra(", counters", !report.counters.is_empty()),
            extra(", markers", !report.markers.is_empty()),
        );
        page.sentence(&format!(
            "More: --show budgets, waits, iteration, hotspots, listing, loops{counters}{markers} or all."
        ));
    }
}

/// Classes below the share `small` are printed as one line.
pub(crate) fn budget(page: &mut Page, focus: &Focus, budget: &Budget, sources: Sources<'_>, small: f64) {
    let mut shown = budget.classes.iter().take_while(|line| line.cycles >= small * budget.total).count();
    shown += usize::from(budget.classes.len() == shown + 1);
    let (large, rest) = budget.classes.split_at(shown);
    // The words, the source lines, and the classes that each row sums.
    let mut rows: Vec<(String, String, &[BudgetLine])> = Vec::new();
    for line in large {
        let notable =
            line.sources.iter().filter(|part| part.cycles >= 0.2 * line.cycles && line.class != Class::Work);
        let places: Vec<_> = notable.take(2).map(|part| sources.name(&part.source)).collect();
        rows.push((class_words(focus, budget, line), places.join(", "), std::slice::from_ref(line)));
    }
    if !rest.is_empty() {
        let names: Vec<_> = rest.iter().map(|line| line.class.name()).collect();
        rows.push((shortened(&names.join(", "), 48), String::new(), rest));
    }
    let mut cycles: Vec<f64> =
        rows.iter().map(|(.., lines)| lines.iter().map(|line| line.cycles).sum()).collect();
    cycles.splice(..0, budget.matrix());
    let mut figures = apportion(&cycles).into_iter().zip(percentages(&cycles));

    let subject = budget_subject(budget.matrix().is_some());
    let mut table = Table::new(&[subject, ">cycles", ">", ">via barrier", ">hidden", "<source"]);
    if let Some((own, (busy, share))) =
        budget.matrix_own.and_then(|own| Some((own.round() as i64, figures.next()?)))
    {
        let words = match busy - own {
            others if others > 0 => {
                format!("busy: this wave {}, others {}", thousands(own), thousands(others))
            }
            _ => "busy".into(),
        };
        table.row([words, thousands(busy), format!("{share}%")]);
    }
    for ((words, places, lines), (cycles, share)) in rows.into_iter().zip(figures) {
        let part = |of: fn(&BudgetLine) -> Option<f64>| {
            let sum = (lines.iter().filter_map(of).sum::<f64>().round() as i64).min(cycles);
            cell((sum > 0).then_some(sum), thousands)
        };
        table.row([
            words,
            thousands(cycles),
            format!("{share}%"),
            part(|line| line.via_barrier),
            part(|line| line.hidden),
            places,
        ]);
    }
    page.gap();
    page.table(&table);
}

fn class_words(focus: &Focus, budget: &Budget, line: &BudgetLine) -> String {
    let kinds: Vec<_> =
        focus.work.iter().take(2).map(|work| format!("{} {}", work.kind, whole(work.amount))).collect();
    match line.class {
        Class::Work if budget == focus.budget() && kinds.len() > 1 => {
            format!("{} ({})", line.class.description(), kinds.join(", "))
        }
        class => class.description().into(),
    }
}

pub(crate) fn typical_heading(page: &mut Page, focus: &Focus, typical: &Typical) {
    let number = cell(typical.iteration, |number| format!(", number {number}"));
    let path = cell(Some(typical.path_share).filter(|&share| share < 0.995), |share| {
        format!("; {:.0}% take this path", 100.0 * share)
    });
    page.heading(&format!("Typical {} ({}{number}{path})", focus.unit(), typical.wave));
}

pub(crate) fn pipe_cell(busy: Option<u64>, cycles: u64) -> String {
    cell(
        busy,
        |busy| if busy == 0 { "idle".into() } else { format!("{:.0}%", 100.0 * busy as f64 / cycles as f64) },
    )
}

/// The means, rounded so that they sum to the mean iteration; the last is that of other paths.
pub(crate) fn rounded_means(means: impl Iterator<Item = f64>, typical: &Typical) -> Vec<i64> {
    apportion(&means.chain([typical.mean_off_path]).collect::<Vec<_>>())
}

pub(crate) fn other_paths(table: &mut Table, means: &[i64]) {
    if let Some(&mean) = means.last().filter(|&&mean| mean > 0) {
        table.row([String::new(), String::new(), thousands(mean), String::new(), "(other paths)".into()]);
    }
}

fn phases(page: &mut Page, focus: &Focus, typical: &Typical, sources: Sources<'_>) {
    typical_heading(page, focus, typical);
    let means = rounded_means(typical.phases.iter().map(|phase| phase.mean), typical);
    let mut table = Table::new(&[">at", ">cycles", ">mean", ">pipe", "<instructions", "<slowest"]);
    for (phase, &mean) in typical.phases.iter().zip(&means) {
        let blocked = Some(phase.blocked).filter(|&blocked| blocked > 0 && 4 * blocked >= phase.cycles);
        table.row([
            thousands(phase.at),
            thousands(phase.cycles),
            thousands(mean),
            pipe_cell(phase.pipe_busy, phase.cycles),
            phase.summary.clone() + &cell(blocked, |blocked| format!("; blocked {}", thousands(blocked))),
            sources.place(&phase.slowest),
        ]);
    }
    other_paths(&mut table, &means);
    page.table(&table);
}

fn findings(page: &mut Page, report: &Report, focus: &Focus) {
    if report.findings.is_empty() {
        page.heading("No rule fires. The costliest instructions, over all waves:");
        details::instructions(page, report.hotspots.instructions.iter().take(HOTSPOTS));
        return;
    }
    page.heading(&format!("Findings (cycles per {}; upper bounds, not additive)", focus.unit()));
    let width = whole(report.findings[0].cycles).len();
    let sources = Sources::of(report);
    for (index, finding) in report.findings.iter().enumerate() {
        let evidence = sources.abridge(&finding.evidence);
        let text = format!("{} {evidence} {}", finding.title, finding.advice);
        page.item(index + 1, &format!("{:>width$}", whole(finding.cycles)), &text);
    }
}
