//! The results as Markdown tables: the figures, then each target with its verdict.

use crate::{Growth, Row};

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
        let times = [
            Some(row.times.builtin_alone),
            row.times.library_alone,
            Some(row.times.decode),
            row.times.decode_with_library,
            Some(row.times.stats_only),
            Some(row.times.one_wave),
            Some(row.times.copy),
            Some(row.times.validate),
            Some(row.times.report),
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

fn judge(measure: &str, subject: &str, value: f64, target: Target) {
    let (holds, target) = match target {
        Target::AtMost(limit) => (value <= limit, format!("at most {}", (limit * 100.0).round() / 100.0)),
        Target::AtLeast(limit) => (value >= limit, format!("at least {limit}")),
    };
    line(&[
        measure.into(),
        subject.into(),
        format!("{value:.2}"),
        target,
        if holds { "holds" } else { "**missed**" }.into(),
    ]);
}

pub fn print_targets(rows: &[Row], growth: &[Growth], tool: Option<&serde_json::Value>) {
    use Target::{AtLeast, AtMost};
    let named = |name: &str| rows.iter().find(|row| row.trace.name == name);
    let large = || rows.iter().filter(|row| row.trace.is_scaled() || row.trace.name == LONG_WAVES);
    let copies = |row: &Row| if row.trace.name == LONG_WAVES { 4.0 } else { 3.0 };
    header(&["Measure", "On", "Value", "Target", ""]);
    large().for_each(|row| {
        judge("`decode` / `cp -r`", &row.trace.name, row.times.decode / row.times.copy, AtMost(copies(row)))
    });
    for (row, library) in large()
        .chain(named("gfx950-triton_gemm_before"))
        .filter_map(|row| Some((row, row.times.library_alone?)))
    {
        judge(
            "AMD's alone / built-in alone",
            &row.trace.name,
            library / row.times.builtin_alone,
            AtLeast(3.0),
        );
    }
    for (row, (library, whole)) in
        large().filter_map(|row| Some((row, row.times.library_alone.zip(row.times.decode_with_library)?)))
    {
        judge(
            "`decode` with AMD's / AMD's alone",
            &row.trace.name,
            whole / library,
            AtMost(f64::max(1.3, copies(row) * row.times.copy / library)),
        );
    }
    if let Some((big, small)) = named("gfx942-mi300_perf").zip(named("gfx942-aster_load")) {
        judge(
            "`decode` / that of the smallest capture",
            &big.trace.name,
            big.times.decode / small.times.decode,
            AtMost(2.0),
        );
    }
    if let Some((row, library)) = named("gfx1150-strix").and_then(|row| Some((row, row.times.library_alone?)))
    {
        judge("`decode` / AMD's alone", &row.trace.name, row.times.decode / library, AtMost(0.1));
    }
    large().for_each(|row| judge("`decode`, peak MiB", &row.trace.name, row.decode_mib, AtMost(200.0)));
    for (row, mib) in large().filter_map(|row| Some((row, row.decode_with_library_mib?))) {
        judge("`decode` with AMD's, peak MiB", &row.trace.name, mib, AtMost(200.0));
    }
    for Row { trace, times, .. } in large() {
        judge("`--stats-only` / `decode`", &trace.name, times.stats_only / times.decode, AtMost(1.0));
        judge("`--waves` / `decode`", &trace.name, times.one_wave / times.decode, AtMost(1.0));
    }
    for Growth { name, time, memory } in growth {
        judge("`--stats-only` time, 1 GB / 100 MB", name, *time, AtMost(11.0));
        judge("`--stats-only` memory, 1 GB / 100 MB", name, *memory, AtMost(1.5));
    }
    large().for_each(|row| {
        judge("`validate` / `decode`", &row.trace.name, row.times.validate / row.times.decode, AtMost(2.0))
    });
    for row in rows.iter().filter(|row| row.trace.is_scaled()) {
        judge("`report` / `decode`", &row.trace.name, row.times.report / row.times.decode, AtMost(2.0));
        judge("`report`, peak MiB", &row.trace.name, row.report_mib, AtMost(500.0));
    }
    if let Some(tool) = tool {
        let number = |value: &serde_json::Value| value.as_f64().expect("a number");
        judge(
            "The tool's cost, microseconds",
            "an untraced launch",
            number(&tool["launch_ns"]) / 1000.0,
            AtMost(1.0),
        );
        for size in tool["shader_callback"].as_array().expect("a list") {
            judge(
                "Shader callback / plain write",
                &format!("{} KiB", number(&size["bytes"]) / 1024.0),
                number(&size["ratio"]),
                AtMost(1.2),
            );
        }
    }
}
