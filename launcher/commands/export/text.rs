//! The result of an export, and its text.

use att_export::{Exported, Format, Summary, Table};
use att_model::{printable, thousands};
use serde::Serialize;

/// How many dispatches are listed, and how much of a kernel's name.
const LISTED: usize = 12;
const NAME_LENGTH: usize = 60;

/// The result.
#[derive(Debug, Serialize)]
pub struct Written<'a> {
    pub output: String,
    pub format: Format,
    pub tables: &'a [Table],
    #[serde(flatten)]
    pub summary: &'a Summary,
}

pub fn describe(written: &Written<'_>) -> String {
    let dispatches = &written.summary.dispatches;
    let mut lines: Vec<_> = dispatches.iter().take(LISTED).map(dispatch).collect();
    if dispatches.len() > LISTED {
        lines.push(format!("and {} more dispatches", dispatches.len() - LISTED));
    }
    let tables: Vec<_> = written.tables.iter().map(|table| format!("{table:?}").to_lowercase()).collect();
    let next = match written.format {
        Format::Rocpd => "open it in ROCm Optiq, where 1 ns stands for 1 shader cycle".to_owned(),
        Format::Perfetto => {
            "open it at https://ui.perfetto.dev, where 1 ns stands for 1 shader cycle".to_owned()
        }
        Format::Otf2 => "open it in Vampir, where 1 ns stands for 1 shader cycle".to_owned(),
        Format::Csv | Format::Json => {
            format!("{}, with times in shader cycles (--table has others)", tables.join(", "))
        }
    };
    lines.push(format!("wrote {}: {next}", printable(&written.output)));
    lines.join("\n")
}

fn dispatch(exported: &Exported) -> String {
    let kernel = exported.kernel.as_deref().unwrap_or("unknown kernel");
    let mut name: String = kernel.chars().take(NAME_LENGTH).collect();
    if name.len() < kernel.len() {
        name += "...";
    }
    let counts = exported.counts;
    let amounts = [
        (counts.waves, "wave"),
        (counts.instructions, "instruction record"),
        (counts.iterations, "iteration"),
        (counts.counter_values, "counter value"),
    ];
    let amounts = amounts
        .map(|(count, noun)| format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" }));
    let cut = exported.cut.map(|cut| format!(", before cycle {}", cut.cycle)).unwrap_or_default();
    let label = exported.origin.label().map(|label| format!(" [{label}]")).unwrap_or_default();
    format!("{}, {}: {}{cut}{label}", exported.name, printable(&name), amounts.join(", "))
}
