//! The results as Markdown tables: the figures, then each target with its verdict.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::row::{Growth, LongWaves, Row, Times};
use crate::step::{PROFILE_PASSES, Step};
use crate::traces::{FIFO, LONG_WAVES};

const TARGET_COLUMNS: [&str; 6] = ["Measure", "On", "Value", "Single rounds: median (range)", "Target", ""];

fn line(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

fn header(names: &[&str]) {
    println!("| {} |\n|{}", names.join(" | "), "---|".repeat(names.len()));
}

/// A column for each trace.
pub fn print_figures(rows: &[Row]) {
    let figures = |name: &str, cell: &dyn Fn(&Row) -> String| {
        line(&[name.to_owned()].into_iter().chain(rows.iter().map(cell)).collect::<Vec<_>>());
    };
    header(&["Seconds"].into_iter().chain(rows.iter().map(|row| &*row.trace.name)).collect::<Vec<_>>());
    for step in rows.iter().flat_map(|row| row.best().into_keys()).collect::<BTreeSet<_>>() {
        figures(step.name(), &|row| {
            row.best().get(&step).map_or("not run".into(), |time| format!("{time:.3}"))
        });
    }
    figures("Bundle, MB", &|row| format!("{:.1}", row.bundle_bytes as f64 / 1e6));
    figures("`decode`, peak MiB", &|row| format!("{:.0}", row.decode.resident_mib));
    figures("`report`, peak MiB", &|row| format!("{:.0}", row.report.resident_mib));
    println!();
}

enum Target {
    AtMost(f64),
    AtLeast(f64),
    Unset,
}

/// A figure, and the same from each round alone, if it was measured in rounds.
struct Figure {
    value: f64,
    rounds: Vec<f64>,
}

impl From<f64> for Figure {
    fn from(value: f64) -> Self {
        Self { value, rounds: Vec::new() }
    }
}

/// Sorts them too.
fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn judge(measure: &str, subject: &str, figure: impl Into<Figure>, target: Target) {
    let Figure { value, mut rounds } = figure.into();
    let verdict = |holds| if holds { "holds" } else { "**missed**" };
    let (verdict, target) = match target {
        Target::AtMost(limit) => {
            (verdict(value <= limit), format!("at most {}", (limit * 100.0).round() / 100.0))
        }
        Target::AtLeast(limit) => (verdict(value >= limit), format!("at least {limit}")),
        Target::Unset => ("", "none".into()),
    };
    let spread = match rounds.len() {
        0 => String::new(),
        count => format!("{:.2} ({:.2} to {:.2})", median(&mut rounds), rounds[0], rounds[count - 1]),
    };
    line(&[measure.into(), subject.into(), format!("{value:.2}"), spread, target, verdict.into()]);
}

/// Judges a figure that is made of the best times, unless one was not measured.
fn judge_times(measure: &str, row: &Row, figure: impl Fn(&Times) -> Option<f64>, target: Target) {
    if let Some(value) = figure(&row.best()) {
        let rounds = row.rounds.iter().filter_map(figure).collect();
        judge(measure, &row.trace.name, Figure { value, rounds }, target);
    }
}

fn judge_ratio(step: Step, base: Step, row: &Row, target: Target) {
    let measure = format!("{} / {}", step.name(), base.name());
    judge_times(&measure, row, |times| Some(times.get(&step)? / times.get(&base)?), target);
}

pub fn print_targets(rows: &[Row], long_waves: Option<&LongWaves>) {
    use Step::*;
    use Target::{AtMost, Unset};
    let large = || rows.iter().filter(|row| row.trace.is_large() || row.trace.is_own());
    // The targets against `decode`, and those of the threads, are set for a file of 100 MB.
    let of_size = |row: &Row, limit| if row.trace.is_scaled() { AtMost(limit) } else { Unset };
    header(&TARGET_COLUMNS);
    for (step, limit) in [(Report, 1.2), (Capture, 1.5), (View, 2.5), (Package, 4.0)] {
        large().for_each(|row| judge_ratio(step, Decode, row, of_size(row, limit)));
    }
    large().for_each(|row| judge_ratio(Export, Decode, row, Unset));
    for row in large() {
        let own_time =
            |times: &Times| Some(times.get(&Profile)? - f64::from(PROFILE_PASSES) * times[&Replay]);
        let ratio = |times: &Times| Some(own_time(times)? / times[&Decode]);
        judge_times("`profile` without the application / `decode`", row, ratio, Unset);
    }
    large().for_each(|row| judge_ratio(Decode, Copy, row, AtMost(copies(row))));
    // Both write the same bundle, so this is also the ratio of their ratios to `cp -r`.
    large().for_each(|row| judge_ratio(Decode, EarlierDecode, row, AtMost(0.9)));
    for row in large() {
        for (command, usage) in [("`decode --jobs 16`", row.decode_with_16_jobs), ("`report`", row.report)] {
            let measure = format!("{command}, the busiest thread's share");
            judge(&measure, &row.trace.name, usage.busiest_share, of_size(row, 1.0 / 3.0));
        }
    }
    if let Some(LongWaves { decode, report }) = long_waves {
        for (command, [long, longer]) in [("`decode`", decode), ("`report`", report)] {
            judge(&format!("{command}, peak MiB"), LONG_WAVES, long.resident_mib, AtMost(350.0));
            let measure = format!("{command}, anonymous memory at ten times the length");
            judge(&measure, LONG_WAVES, longer.anonymous_mib / long.anonymous_mib, AtMost(1.5));
        }
    }
}

/// The most that `decode` may take, in times `cp -r`.
fn copies(row: &Row) -> f64 {
    if row.trace.name == FIFO { 4.0 } else { 3.0 }
}

/// Those of `--all`.
pub fn print_further_targets(rows: &[Row], growth: &[Growth], tool_runs: &[Value]) {
    use Step::*;
    use Target::{AtLeast, AtMost};
    let named = |name: &str| rows.iter().find(|row| row.trace.name == name);
    let large = || rows.iter().filter(|row| row.trace.is_large());
    for row in large().chain(named("gfx950-triton_gemm_before")) {
        judge_ratio(LibraryAlone, BuiltinAlone, row, AtLeast(3.0));
    }
    for (row, library) in large().filter_map(|row| Some((row, *row.best().get(&LibraryAlone)?))) {
        let limit = f64::max(1.3, copies(row) * row.best()[&Copy] / library);
        judge_ratio(DecodeWithLibrary, LibraryAlone, row, AtMost(limit));
    }
    if let Some((big, small)) = named("gfx942-mi300_perf").zip(named("gfx942-aster_load")) {
        let ratio = big.best()[&Decode] / small.best()[&Decode];
        judge("`decode` / that of the smallest capture", &big.trace.name, ratio, AtMost(2.0));
    }
    if let Some(row) = named("gfx1150-strix") {
        judge_ratio(Decode, LibraryAlone, row, AtMost(0.1));
    }
    for row in large() {
        let name = &row.trace.name;
        judge("`decode`, anonymous MiB", name, row.decode.anonymous_mib, AtMost(200.0));
        if let Some(usage) = row.decode_with_library {
            judge("`decode` with AMD's, anonymous MiB", name, usage.anonymous_mib, AtMost(200.0));
        }
        judge("`report`, anonymous MiB", name, row.report.anonymous_mib, AtMost(500.0));
    }
    for (step, limit) in [(StatsOnly, 1.0), (OneWave, 1.0), (Validate, 2.0)] {
        large().for_each(|row| judge_ratio(step, Decode, row, AtMost(limit)));
    }
    for Growth { name, time, memory } in growth {
        judge("`--stats-only` time, 1 GB / 100 MB", name, *time, AtMost(11.0));
        judge("`--stats-only` memory, 1 GB / 100 MB", name, *memory, AtMost(1.5));
    }
    print_tool_targets(tool_runs);
}

/// A launch's cost is a time, so the best counts. A callback's is a ratio within one run, so the median does.
fn print_tool_targets(runs: &[Value]) {
    let Some(first) = runs.first() else { return };
    let number = |value: &Value| value.as_f64().expect("a number");
    let rounds: Vec<_> = runs.iter().map(|run| number(&run["launch_ns"]) / 1000.0).collect();
    let launch = Figure { value: rounds.iter().copied().fold(f64::INFINITY, f64::min), rounds };
    judge("The tool's cost, microseconds", "an untraced launch", launch, Target::AtMost(1.0));
    for (position, size) in first["shader_callback"].as_array().expect("a list").iter().enumerate() {
        let size = format!("{} KiB", number(&size["bytes"]) / 1024.0);
        let mut rounds: Vec<_> =
            runs.iter().map(|run| number(&run["shader_callback"][position]["ratio"])).collect();
        let ratio = Figure { value: median(&mut rounds), rounds };
        judge("Shader callback / plain write", &size, ratio, Target::AtMost(1.2));
    }
}
