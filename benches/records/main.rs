//! The time and memory of `export` and `report` for a million records and for ten million, and for a real file.
//!
//!     cargo bench --bench records [-- own launches csv json db pftrace otf2 recording]

mod capture;
#[allow(dead_code, reason = "the decoders are not measured here")]
#[path = "../decode/measure.rs"]
mod measure;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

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
    if let Some(shared) = att_testkit::Shared::find().filter(|_| is_asked("recording")) {
        let file = scratch.path().join("908_results.json");
        fs::write(&file, att_testkit::read_maybe_compressed(&shared.0.join(RECORDING))).expect("room for it");
        is_met &= is_faster_than_python(&file);
    }

    let captures = COUNTS.map(|count| scratch.path().join(count.to_string()));
    captures.iter().zip(COUNTS).for_each(|(folder, count)| capture::write(folder, count));
    println!("| Job | A million, s | Ten million, s | Ratio | Ratio of user CPU time | Peak, MiB |");
    println!("|---|---|---|---|---|---|");
    if is_asked("own") {
        is_met &= grows_linearly("`report` of the capture", |size| report(&captures[size]));
    }
    if is_asked("launches") {
        let captures = captures.each_ref().map(|folder| folder.with_extension("launches"));
        captures.iter().zip(COUNTS).for_each(|(folder, count)| capture::write_launches(folder, count));
        is_met &= grows_linearly("`report` of launches alone", |size| report(&captures[size]));
    }
    for format in ["csv", "json", "db", "pftrace", "otf2"].into_iter().filter(|format| is_asked(format)) {
        let folders = COUNTS.map(|_| tempfile::tempdir_in(scratch.path()).expect("a scratch folder"));
        let outputs = folders.each_ref().map(|folder| output_in(folder.path(), format));
        is_met &= grows_linearly(&format!("`export` to {format}"), |size| {
            export(&captures[size], folders[size].path(), &outputs[size])
        });
        if ["csv", "json", "db"].contains(&format) {
            is_met &= grows_linearly(&format!("`report` of {format}"), |size| report(&outputs[size]));
        }
    }
    println!("\n{}", if is_met { "All targets are met" } else { "A target is NOT MET" });
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn report(path: &Path) -> Command {
    let mut command = Command::new(BINARY);
    command.arg("report").arg(path);
    command
}

fn output_in(folder: &Path, format: &str) -> PathBuf {
    folder.join(if format == "csv" { "tables/".to_owned() } else { format!("run.{format}") })
}

/// The command that exports to `output` in `folder`, which is emptied for it.
fn export(capture: &Path, folder: &Path, output: &Path) -> Command {
    fs::remove_dir_all(folder).and_then(|()| fs::create_dir(folder)).expect("a scratch folder");
    let mut command = Command::new(BINARY);
    command.arg("export").arg(capture).arg("--output").arg(output);
    command
}

/// What one run of a command took.
struct Cost {
    seconds: f64,
    /// CPU time outside the kernel. Unlike the wall time, it does not depend on what new pages cost.
    user_ticks: f64,
    resident_mib: f64,
}

impl Cost {
    fn of(mut command: Command) -> Self {
        rustix::fs::sync();
        let (started, ticks_before) = (Instant::now(), user_ticks_of_children());
        let resident_mib = measure::watch(&mut command, None).resident_mib;
        let seconds = started.elapsed().as_secs_f64();
        Self { seconds, user_ticks: user_ticks_of_children() - ticks_before, resident_mib }
    }
}

/// `cutime`, the fourteenth field after the name of this process.
fn user_ticks_of_children() -> f64 {
    let status = fs::read_to_string("/proc/self/stat").expect("Linux has it");
    let fields = status.rsplit_once(") ").expect("a name in brackets").1;
    fields.split(' ').nth(13).and_then(|ticks| ticks.parse().ok()).expect("a number")
}

/// Prints a job's row, and says whether it meets the targets. `command` takes a position in [`COUNTS`].
fn grows_linearly(job: &str, command: impl Fn(usize) -> Command) -> bool {
    // The long run stands between short ones, so that a slow spell of a shared machine weighs on both.
    let [first, second, long, third, fourth] = [0, 0, 1, 0, 0].map(|size| Cost::of(command(size)));
    let shorts = [first, second, third, fourth];
    let mean = |figure: fn(&Cost) -> f64| shorts.iter().map(figure).sum::<f64>() / shorts.len() as f64;
    let (short_seconds, long_seconds, mib) = (mean(|cost| cost.seconds), long.seconds, long.resident_mib);
    let (ratio, user_ratio) = (long_seconds / short_seconds, long.user_ticks / mean(|cost| cost.user_ticks));
    println!("| {job} | {short_seconds:.2} | {long_seconds:.1} | {ratio:.1} | {user_ratio:.1} | {mib:.0} |");
    ratio <= MOST_RATIO && mib <= MOST_MIB
}

fn is_faster_than_python(file: &Path) -> bool {
    // Python's own start does not count against it.
    let script = "import json, sys, timeit\n\
                  load = lambda: json.load(open(sys.argv[1]))\n\
                  print(min(timeit.repeat(load, 'import gc; gc.enable()', number=1, repeat=5)))";
    let output = Command::new("python3").args(["-c", script]).arg(file).output().expect("Python runs");
    let python: f64 = String::from_utf8_lossy(&output.stdout).trim().parse().expect("a time");
    let ours = (0..5).map(|_| measure::seconds(&mut report(file), None)).fold(f64::INFINITY, f64::min);
    println!("{RECORDING}: report {ours:.3} s, json.load {python:.3} s\n");
    ours < python
}
