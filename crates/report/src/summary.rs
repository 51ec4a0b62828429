//! The one screen that `report` prints by default.

use att_analysis::{DispatchRow, Finding, Focus, Overview, Report};
use att_model::thousands;

use crate::headline::kernel_name;
use crate::page::{Page, Table};
use crate::words::{Sources, cell, covered, percent, shortened, whole};
use crate::{budget, details, typical};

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
        "<bound",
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
            cell(row.bound, |kind| kind.description().into()),
            cell(row.first_finding, |rule| rule.description().into()),
            notes.into_iter().flatten().collect::<Vec<_>>().join(", "),
        ]);
    }
    page.table(&table);
    details::omitted(page, overview.omitted_dispatches);
    if let Some(part) = &overview.report.selection {
        page.sentence(&format!("The table covers only {}.", part.description));
    }
    let by_folder = if overview.report.dispatch.folder.is_some() { "its folder, " } else { "" };
    page.sentence(&format!(
        "Choose another with {by_folder}--dispatch-id, --kernel, --rank, --gpu or --pid."
    ));
}

pub(crate) fn write(page: &mut Page, report: &Report, with_footer: bool) {
    let Some(focus) = &report.focus else { return };
    let sources = Sources::of(report);
    budget::write(page, focus, focus.budget(), sources, SMALL);
    if let Some(typical) = &focus.typical {
        typical::phases(page, focus, typical, sources);
    }
    if report.loops.len() > usize::from(focus.loop_id.is_some()) || !report.irreducible_cycles.is_empty() {
        let mut bounded = Report { listing: None, ..report.clone() };
        bounded.keep_top(LOOPS);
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

fn findings(page: &mut Page, report: &Report, focus: &Focus) {
    // Those about the whole run stand above the report.
    let findings: Vec<_> = report.findings.iter().filter(|finding| finding.idle.is_none()).collect();
    if findings.is_empty() {
        page.heading(&format!("Nothing stands out. The costliest instructions, over {}:", covered(report)));
        details::instructions(page, report.hotspots.instructions.iter().take(HOTSPOTS));
        return;
    }
    page.heading(&format!(
        "Findings, in the order worth trying (cycles per {} charged to each; not gains)",
        focus.unit()
    ));
    // A finding about the launch has no cycles.
    let figure = |finding: &Finding| if finding.cycles > 0.0 { whole(finding.cycles) } else { "-".into() };
    let width = findings.iter().map(|finding| figure(finding).len()).max().unwrap_or(0);
    let sources = Sources::of(report);
    for (index, finding) in findings.iter().enumerate() {
        let text = sources.abridge(&format!("{} {} {}", finding.title, finding.evidence, finding.advice));
        page.item(index + 1, &format!("{:>width$}", figure(finding)), &text);
    }
}
