//! The time and memory of `report` for a million records and for ten million, in each format, and for a real file.
//!
//!     cargo bench --bench read [-- own csv json db recording beside]

#[path = "../write/capture.rs"]
mod capture;
#[allow(dead_code, reason = "the decoders are not measured here")]
#[path = "../decode/measure.rs"]
mod measure;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

const BINARY: &str = env!("CARGO_BIN_EXE_att-launch");
const RECORDING: &str = "recordings/json-training-gfx950/908_results.json";

const COUNTS: [u64; 2] = [1_000_000, 10_000_000];
const MOST_MIB: f64 = 500.0;
const MOST_RATIO: f64 = 11.0;

fn main() -> ExitCode {
    let asked: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_asked = |part: &str| asked.is_empty() || asked.iter().any(|word| word == part);
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a scratch folder");
    let mut is_met = true;
    if let Some(shared) = att_testkit::Shared::find() {
        let file = scratch.path().join("908_results.json");
        fs::write(&file, att_testkit::read_maybe_compressed(&shared.0.join(RECORDING))).expect("room for it");
        is_met &= !is_asked("recording") || is_faster_than_python(&file);
        if is_asked("beside") {
            time_beside_a_trace(&file, &scratch.path().join("trace"));
        }
    }
    let formats: Vec<_> =
        ["own", "csv", "json", "db"].into_iter().filter(|format| is_asked(format)).collect();
    if !formats.is_empty() {
        is_met &= grows_linearly(&formats, scratch.path());
    }
    println!("\n{}", if is_met { "All targets are met" } else { "A target is NOT MET" });
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn report(path: &Path) -> Command {
    let mut command = Command::new(BINARY);
    command.arg("report").arg(path).stderr(Stdio::null());
    command
}

fn best_of_five(mut command: Command) -> f64 {
    (0..5).map(|_| measure::seconds(&mut command, None)).fold(f64::INFINITY, f64::min)
}

fn is_faster_than_python(file: &Path) -> bool {
    // Python's own start does not count against it.
    let script = "import json, sys, timeit\n\
                  load = lambda: json.load(open(sys.argv[1]))\n\
                  print(min(timeit.repeat(load, 'import gc; gc.enable()', number=1, repeat=5)))";
    let output = Command::new("python3").args(["-c", script]).arg(file).output().expect("Python runs");
    let python: f64 = String::from_utf8_lossy(&output.stdout).trim().parse().expect("a time");
    let ours = best_of_five(report(file));
    println!("{RECORDING}: report {ours:.3} s, json.load {python:.3} s");
    ours < python
}

fn time_beside_a_trace(file: &Path, folder: &Path) {
    att_demo::write_capture(folder, att_demo::Variant::Slow).expect("the synthetic capture");
    let alone = best_of_five(report(folder));
    fs::copy(file, folder.join("results.json")).expect("room for it");
    println!("A thread trace: {alone:.3} s alone, {:.3} s beside that file", best_of_five(report(folder)));
}

fn grows_linearly(formats: &[&str], scratch: &Path) -> bool {
    let captures = COUNTS.map(|count| scratch.join(count.to_string()));
    captures.iter().zip(COUNTS).for_each(|(folder, count)| capture::write(folder, count));
    println!("\n| Format | A million, s | Ten million, s | Ratio | Peak, MiB |\n|---|---|---|---|---|");
    let mut is_met = true;
    for format in formats {
        let exports = tempfile::tempdir_in(scratch).expect("a scratch folder");
        let [small, large] = captures.each_ref().map(|capture| in_format(capture, format, exports.path()));
        // The long run stands between short ones, so that a slow spell of a shared machine weighs on both.
        let [first, second, long, third, fourth] =
            [&small, &small, &large, &small, &small].map(|path| measure::seconds(&mut report(path), None));
        let short = (first + second + third + fourth) / 4.0;
        let (ratio, mib) = (long / short, measure::watch(&mut report(&large), None).anonymous_mib);
        println!("| {format} | {short:.2} | {long:.1} | {ratio:.1} | {mib:.0} |");
        is_met &= ratio <= MOST_RATIO && mib <= MOST_MIB;
    }
    is_met
}

fn in_format(capture: &Path, format: &str, folder: &Path) -> PathBuf {
    let name = capture.file_name().expect("a name").display();
    let path = match format {
        "own" => return capture.to_owned(),
        "csv" => folder.join(format!("{name}/")),
        _ => folder.join(format!("{name}.{format}")),
    };
    measure::seconds(Command::new(BINARY).arg("export").arg(capture).arg("--output").arg(&path), None);
    path
}
