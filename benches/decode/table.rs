//! The results as Markdown tables: the figures, then each target with its verdict.

use serde_json::Value;

use crate::{Growth, Row, Times};

const LONG_WAVES: &str = "gfx1030-navi2_fifo";

fn line(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

fn header(names: &[&str]) {
    println!("| {} |\n|{}", names.join(" | "), "---|".repeat(names.len()));
}

pub fn print_figures(rows: &[Row]) {
    header(&[
        "Trace",
        "Bundle, MB",
        "Built-in alone",
        "AMD's alone",
        "`decode`",
        "with AMD's",
        "`--stats-only`",
        "`--waves`",
        "`cp -r`",
        "`validate`",
        "`report`",
    ]);
    for row in rows {
        let best = row.best();
        let times = [
            Some(best.builtin_alone),
            best.library_alone,
            Some(best.decode),
            best.decode_with_library,
            Some(best.stats_only),
            Some(best.one_wave),
            Some(best.copy),
            Some(best.validate),
            Some(best.report),
        ];
        let times = times.map(|time| time.map_or("not run".into(), |seconds| format!("{seconds:.3}")));
        line(
            &[&[row.trace.name.clone(), format!("{:.1}", row.bundle_bytes as f64 / 1e6)], &times[..]]
                .concat(),
        );
    }
    println!();
}

enum Target {
    AtMost(f64),
    AtLeast(f64),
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
    let (holds, target) = match target {
        Target::AtMost(limit) => (value <= limit, format!("at most {}", (limit * 100.0).round() / 100.0)),
        Target::AtLeast(limit) => (value >= limit, format!("at least {limit}")),
    };
    let spread = match rounds.len() {
        0 => String::new(),
        count => format!("{:.2} ({:.2} to {:.2})", median(&mut rounds), rounds[0], rounds[count - 1]),
    };
    let verdict = if holds { "holds" } else { "**missed**" };
    line(&[measure.into(), subject.into(), format!("{value:.2}"), spread, target, verdict.into()]);
}

/// Judges a ratio of two best times, unless one was not measured.
fn judge_times(measure: &str, row: &Row, ratio: fn(&Times) -> Option<f64>, target: Target) {
    if let Some(value) = ratio(&row.best()) {
        let rounds = row.rounds.iter().filter_map(ratio).collect();
        judge(measure, &row.trace.name, Figure { value, rounds }, target);
    }
}

pub fn print_targets(rows: &[Row], growth: &[Growth], tool_runs: &[Value]) {
    use Target::{AtLeast, AtMost};
    let named = |name: &str| rows.iter().find(|row| row.trace.name == name);
    let large = || rows.iter().filter(|row| row.trace.is_scaled() || row.trace.name == LONG_WAVES);
    let copies = |row: &Row| if row.trace.name == LONG_WAVES { 4.0 } else { 3.0 };
    header(&["Measure", "On", "Value", "Single rounds: median (range)", "Target", ""]);
    for row in large() {
        judge_times("`decode` / `cp -r`", row, |times| Some(times.decode / times.copy), AtMost(copies(row)));
    }
    for row in large().chain(named("gfx950-triton_gemm_before")) {
        let ratio = |times: &Times| Some(times.library_alone? / times.builtin_alone);
        judge_times("AMD's alone / built-in alone", row, ratio, AtLeast(3.0));
    }
    for (row, library) in large().filter_map(|row| Some((row, row.best().library_alone?))) {
        let ratio = |times: &Times| Some(times.decode_with_library? / times.library_alone?);
        let limit = f64::max(1.3, copies(row) * row.best().copy / library);
        judge_times("`decode` with AMD's / AMD's alone", row, ratio, AtMost(limit));
    }
    if let Some((big, small)) = named("gfx942-mi300_perf").zip(named("gfx942-aster_load")) {
        let ratio = big.best().decode / small.best().decode;
        judge("`decode` / that of the smallest capture", &big.trace.name, ratio, AtMost(2.0));
    }
    if let Some(row) = named("gfx1150-strix") {
        judge_times(
            "`decode` / AMD's alone",
            row,
            |times| Some(times.decode / times.library_alone?),
            AtMost(0.1),
        );
    }
    large().for_each(|row| judge("`decode`, peak MiB", &row.trace.name, row.decode_mib, AtMost(200.0)));
    for (row, mib) in large().filter_map(|row| Some((row, row.decode_with_library_mib?))) {
        judge("`decode` with AMD's, peak MiB", &row.trace.name, mib, AtMost(200.0));
    }
    for row in large() {
        judge_times(
            "`--stats-only` / `decode`",
            row,
            |times| Some(times.stats_only / times.decode),
            AtMost(1.0),
        );
        judge_times("`--waves` / `decode`", row, |times| Some(times.one_wave / times.decode), AtMost(1.0));
    }
    for Growth { name, time, memory } in growth {
        judge("`--stats-only` time, 1 GB / 100 MB", name, *time, AtMost(11.0));
        judge("`--stats-only` memory, 1 GB / 100 MB", name, *memory, AtMost(1.5));
    }
    for row in large() {
        judge_times("`validate` / `decode`", row, |times| Some(times.validate / times.decode), AtMost(2.0));
    }
    for row in rows.iter().filter(|row| row.trace.is_scaled()) {
        judge_times("`report` / `decode`", row, |times| Some(times.report / times.decode), AtMost(2.0));
        judge("`report`, peak MiB", &row.trace.name, row.report_mib, AtMost(500.0));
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
