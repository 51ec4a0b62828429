//! A budget as a table: where the cycles of the mean iteration went.

use att_analysis::{Budget, BudgetLine, Class, Focus};
use att_model::thousands;

use crate::page::{Page, Table};
use crate::words::{Sources, apportion, budget_subject, cell, percentages, shortened, whole};

/// A source line is named if it has this share of its class's cycles.
const NOTABLE_SOURCE: f64 = 0.2;

/// A row of the table: one class, or all the small ones.
struct Row<'a> {
    words: String,
    sources: String,
    lines: &'a [BudgetLine],
}

impl Row<'_> {
    /// A cell for a part of the row's cycles, which rounding must not make larger than the whole.
    fn part(&self, of: fn(&BudgetLine) -> Option<f64>, whole: i64) -> String {
        let sum = (self.lines.iter().filter_map(of).sum::<f64>().round() as i64).min(whole);
        cell((sum > 0).then_some(sum), thousands)
    }
}

/// Classes below the share `small` are printed as one line.
pub(crate) fn write(page: &mut Page, focus: &Focus, budget: &Budget, sources: Sources<'_>, small: f64) {
    let rows = rows(focus, budget, sources, small);
    // The busy pipe comes first. All are rounded together, so that they sum to the iteration and to 100%.
    let row_cycles = rows.iter().map(|row| row.lines.iter().map(|line| line.cycles).sum());
    let cycles: Vec<f64> = budget.matrix().into_iter().chain(row_cycles).collect();
    let mut figures = apportion(&cycles).into_iter().zip(percentages(&cycles));

    let subject = budget_subject(budget.matrix().is_some());
    let mut table = Table::new(&[subject, ">cycles", ">", ">via barrier", ">hidden", "<source"]);
    if let Some(own) = budget.matrix_own
        && let Some((busy, share)) = figures.next()
    {
        table.row([busy_words(busy, own.round() as i64), thousands(busy), format!("{share}%")]);
    }
    for (row, (cycles, share)) in rows.into_iter().zip(figures) {
        let via_barrier = row.part(|line| line.via_barrier, cycles);
        let hidden = row.part(|line| line.hidden, cycles);
        table.row([row.words, thousands(cycles), format!("{share}%"), via_barrier, hidden, row.sources]);
    }
    page.gap();
    page.table(&table);
}

fn rows<'a>(focus: &Focus, budget: &'a Budget, sources: Sources<'_>, small: f64) -> Vec<Row<'a>> {
    let mut shown = budget.classes.iter().take_while(|line| line.cycles >= small * budget.total).count();
    // A lone small class would take a row anyway.
    if budget.classes.len() == shown + 1 {
        shown += 1;
    }
    let (large, rest) = budget.classes.split_at(shown);
    let mut rows = Vec::new();
    for line in large {
        let notable = (line.sources.iter())
            .filter(|part| part.cycles >= NOTABLE_SOURCE * line.cycles && line.class != Class::Work);
        let names: Vec<_> = notable.take(2).map(|part| sources.name(&part.source)).collect();
        let words = class_words(focus, budget, line);
        rows.push(Row { words, sources: names.join(", "), lines: std::slice::from_ref(line) });
    }
    if !rest.is_empty() {
        let names: Vec<_> = rest.iter().map(|line| line.class.name()).collect();
        rows.push(Row { words: shortened(&names.join(", "), 48), sources: String::new(), lines: rest });
    }
    rows
}

fn busy_words(busy: i64, own: i64) -> String {
    if busy > own {
        format!("busy: this wave {}, others {}", thousands(own), thousands(busy - own))
    } else {
        "busy".into()
    }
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
