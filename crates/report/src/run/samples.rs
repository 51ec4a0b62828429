//! PC samples by reason, source line and instruction.

use std::cmp::Reverse;

use att_analysis::{SampleCounts, Samples};
use att_model::thousands;

use super::units::{self, rest};
use crate::page::{Page, Table};
use crate::words::{cell, percent, shortened};

const ISSUED: &str = "issued";

pub(super) fn write(page: &mut Page, samples: &Samples, top: usize) {
    let all = samples.counts.total;
    if all == 0 && samples.invalid == 0 {
        return;
    }
    let invalid = cell((samples.invalid > 0).then_some(samples.invalid), |count| {
        format!(", and {} invalid", thousands(count))
    });
    page.heading(&format!("PC samples: {}{invalid}", thousands(all)));
    let figures = |count: u64| [percent(count as f64 / all as f64), thousands(count)];

    let mut table = Table::new(&[">share", ">samples", "<the wave issued, or stalled on"]);
    states(&samples.counts)
        .into_iter()
        .for_each(|(state, count)| table.row(figures(count).into_iter().chain([state.into()])));
    page.table(&table);
    if samples.counts.issued == 0 && samples.counts.stall_reasons.is_empty() && all > 0 {
        page.sentence(
            "Host-trap samples have no stall reason, and land up to two instructions after its cause.",
        );
    }

    if !samples.lines.is_empty() {
        page.heading("Samples by source line");
        let mut table = Table::new(&[">share", ">samples", "<line", "<mostly"]);
        for line in samples.lines.iter().take(top) {
            table.row(
                figures(line.counts.total)
                    .into_iter()
                    .chain([units::name(&line.source.to_string()), mostly(&line.counts)]),
            );
        }
        page.table(&table);
        rest(page, samples.lines.len(), top);
    }
    if all > 0 {
        page.heading("Samples by instruction");
        let mut table =
            Table::new(&[">share", ">samples", ">offset", "<instruction", "<line", "<mostly", "<kernel"]);
        let are_of_several =
            samples.instructions.iter().any(|it| it.kernel != samples.instructions[0].kernel);
        for it in samples.instructions.iter().take(top) {
            table.row(figures(it.counts.total).into_iter().chain([
                cell(it.pc, |pc| pc.to_string()),
                shortened(it.text.as_deref().unwrap_or("unknown"), 44),
                cell(it.source.as_ref(), |line| units::name(&line.to_string())),
                mostly(&it.counts),
                cell(it.kernel.as_deref().filter(|_| are_of_several), |name| {
                    shortened(&units::kernel(name), 30)
                }),
            ]));
        }
        page.table(&table);
        rest(page, samples.instructions.len(), top);
    }
}

/// What the waves were doing, the commonest first.
fn states(counts: &SampleCounts) -> Vec<(&'static str, u64)> {
    let stalled = counts.stall_reasons.iter().map(|(&reason, &count)| (reason, count));
    let mut states: Vec<_> =
        stalled.chain([(ISSUED, counts.issued)]).filter(|&(_, count)| count > 0).collect();
    states.sort_by_key(|&(_, count)| Reverse(count));
    states
}

fn mostly(counts: &SampleCounts) -> String {
    cell(states(counts).first(), |&(state, count)| {
        format!("{state} {:.0}%", 100.0 * count as f64 / counts.total as f64)
    })
}
