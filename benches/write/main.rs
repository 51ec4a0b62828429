//! The time and memory of `export` for a million records and for ten million, in each format.
//!
//!     cargo bench --bench write [-- csv json db pftrace otf2]

mod capture;
#[allow(dead_code, reason = "the decoders are not measured here")]
#[path = "../decode/measure.rs"]
mod measure;

use std::path::Path;
use std::process::{Command, ExitCode};

const BINARY: &str = env!("CARGO_BIN_EXE_att-launch");
const EXTENSIONS: [&str; 5] = ["csv", "json", "db", "pftrace", "otf2"];

const SMALL: u64 = 1_000_000;
const LARGE: u64 = 10_000_000;
/// The long run stands between short ones, so that a slow spell of a shared machine weighs on both.
const SHORT_RUNS_EACH_SIDE: usize = 2;

const MOST_MIB: f64 = 500.0;
const MOST_RATIO: f64 = 11.0;

fn main() -> ExitCode {
    let asked: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a scratch folder");
    let [small, large, output] = ["small", "large", "output"].map(|name| scratch.path().join(name));
    capture::write(&small, SMALL);
    capture::write(&large, LARGE);

    println!(
        "| Format | A million, s | Ten million, s | Ratio | Peak, MiB | Size, MB |\n|---|---|---|---|---|---|"
    );
    let mut is_met = true;
    for extension in
        EXTENSIONS.into_iter().filter(|&it| asked.is_empty() || asked.iter().any(|word| word == it))
    {
        let seconds = |input: &Path| measure::seconds(&mut export(input, &output, extension), None);
        let short_runs = || (0..SHORT_RUNS_EACH_SIDE).map(|_| seconds(&small)).sum::<f64>();
        let (before, long, after) = (short_runs(), seconds(&large), short_runs());
        let short = (before + after) / (2 * SHORT_RUNS_EACH_SIDE) as f64;
        let (ratio, mib) =
            (long / short, measure::watch(&mut export(&large, &output, extension), None).anonymous_mib);
        println!(
            "| {extension} | {short:.2} | {long:.1} | {ratio:.1} | {mib:.0} | {} |",
            bytes_in(&output) / 1_000_000
        );
        is_met &= ratio <= MOST_RATIO && mib <= MOST_MIB;
    }
    println!(
        "\nAt most {MOST_RATIO} times the time and {MOST_MIB} MiB: {}",
        if is_met { "met" } else { "NOT MET" }
    );
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The command that exports into `folder`, which is emptied for it.
fn export(input: &Path, folder: &Path, extension: &str) -> Command {
    let _ = std::fs::remove_dir_all(folder);
    std::fs::create_dir(folder).expect("a scratch folder");
    let output =
        if extension == "csv" { folder.to_owned() } else { folder.join("run").with_extension(extension) };
    let mut command = Command::new(BINARY);
    command.arg("export").arg(input).arg("--output").arg(output);
    command
}

fn bytes_in(path: &Path) -> u64 {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| bytes_in(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |facts| facts.len()),
    }
}
