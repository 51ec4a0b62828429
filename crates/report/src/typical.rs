//! The typical iteration: folded into phases, or instruction by instruction.

use att_analysis::{Focus, Report, Typical};
use att_model::thousands;

use crate::page::{Page, Table};
use crate::words::{Sources, apportion, cell};

fn heading(page: &mut Page, focus: &Focus, typical: &Typical) {
    let number = cell(typical.iteration, |number| format!(", number {number}"));
    let path = cell(Some(typical.path_share).filter(|&share| share < 0.995), |share| {
        format!("; {:.0}% take this path", 100.0 * share)
    });
    page.heading(&format!("Typical {} ({}{number}{path})", focus.unit(), typical.wave));
}

fn pipe_cell(busy: Option<u64>, cycles: u64) -> String {
    cell(
        busy,
        |busy| if busy == 0 { "idle".into() } else { format!("{:.0}%", 100.0 * busy as f64 / cycles as f64) },
    )
}

/// The means, rounded so that they sum to the mean iteration; the last is that of other paths.
fn rounded_means(means: impl Iterator<Item = f64>, typical: &Typical) -> Vec<i64> {
    apportion(&means.chain([typical.mean_off_path]).collect::<Vec<_>>())
}

fn other_paths(table: &mut Table, means: &[i64]) {
    if let Some(&mean) = means.last().filter(|&&mean| mean > 0) {
        table.row([String::new(), String::new(), thousands(mean), String::new(), "(other paths)".into()]);
    }
}

pub(crate) fn phases(page: &mut Page, focus: &Focus, typical: &Typical, sources: Sources<'_>) {
    heading(page, focus, typical);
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

pub(crate) fn instructions(page: &mut Page, report: &Report) {
    let Some((focus, typical)) =
        report.focus.as_ref().and_then(|focus| Some((focus, focus.typical.as_ref()?)))
    else {
        return page
            .heading("Typical iteration: none is short enough to print, with a PC for each instruction");
    };
    let (steps, sources) = (typical.steps.as_deref().unwrap_or_default(), Sources::of(report));
    heading(page, focus, typical);
    let means = rounded_means(steps.iter().map(|step| step.mean), typical);
    let mut table = Table::new(&[">at", ">cycles", ">mean", ">pipe", "<place", "<instruction"]);
    for (step, &mean) in steps.iter().zip(&means) {
        let (pipe, site) = (pipe_cell(step.pipe_busy, step.cycles), &step.instruction);
        table.row([
            thousands(step.at),
            thousands(step.cycles),
            thousands(mean),
            pipe,
            sources.place(site),
            site.text.clone(),
        ]);
    }
    other_paths(&mut table, &means);
    page.table(&table);
}
