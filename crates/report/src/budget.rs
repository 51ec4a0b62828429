//! A budget as a table: where the cycles of the mean iteration went.

use att_analysis::{Budget, BudgetLine, Class, Focus};
use att_model::thousands;

use crate::page::{Page, Table};
use crate::words::{Sources, apportion, budget_subject, cell, percentages, shortened, whole};

/// Classes below the share `small` are printed as one line.
pub(crate) fn write(page: &mut Page, focus: &Focus, budget: &Budget, sources: Sources<'_>, small: f64) {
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
