//! The speed and memory of the commands, as ratios measured in one run. `docs/performance.md` has the method.
//!
//!     [ATT_LAUNCH_EARLIER=BINARY] cargo bench --bench decode [-- [--all] [NAME or FOLDER]...]

mod measure;
mod row;
mod step;
mod table;
mod traces;

use std::process::Command;

use crate::row::{Growth, LongWaves, Row};
use crate::step::{Bench, Step, att_launch};
use crate::traces::{SCALED_GFX950, Trace};

/// The commands take turns for this many rounds, so that each meets a quiet spell of a shared machine.
const ROUNDS: usize = 6;
/// The same with `--all`.
const ALL_ROUNDS: usize = 10;

/// The first two are the two builds of `decode`.
fn steps(trace: &Trace, all: bool) -> Vec<Step> {
    use Step::*;
    let mut steps = vec![Decode, EarlierDecode, Copy, Report];
    if trace.name == SCALED_GFX950 || trace.is_own() {
        steps.extend([Capture, View, Package, Export, Profile, Replay]);
    }
    if all {
        steps.extend([BuiltinAlone, LibraryAlone, DecodeWithLibrary, StatsOnly, OneWave, Validate]);
    }
    steps
}

/// What the tool library costs the application, as its own program measures it in each round.
fn tool_costs() -> Vec<serde_json::Value> {
    let json = |command: &mut Command| {
        serde_json::from_slice::<serde_json::Value>(&command.output().expect("it starts").stdout)
            .expect("it prints JSON")
    };
    let scratch = att_testkit::scratch();
    let environment = json(&mut att_launch(&["env", "--json", "--output"], &scratch.path().join("root")));
    let mut command = Command::new(att_testkit::project_root().join("tool/bench/run"));
    command.arg(environment["library"].as_str().expect("a path"));
    std::iter::repeat_with(|| json(&mut command)).take(ALL_ROUNDS).collect()
}

fn main() {
    let (flags, names): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let (all, scratch) = (flags.iter().any(|flag| flag == "--all"), att_testkit::scratch());
    let library = std::env::var_os("ROCPROF_ATT_LIBRARY_PATH").filter(|_| all).map(|_| {
        att_decode::find_decoder(&[], None).found.expect("AMD's library is where the variable says")
    });
    let earlier = std::env::var_os("ATT_LAUNCH_EARLIER").map(Into::into);
    let bench = Bench { scratch: scratch.path(), library, earlier };

    let rounds = if all { ALL_ROUNDS } else { ROUNDS };
    let mut rows = Vec::new();
    for trace in traces::choose(&names, all, bench.scratch) {
        rows.push(Row::measure(&bench, &steps(&trace, all), rounds, trace));
    }
    let long_waves = traces::is_wanted(traces::LONG_WAVES, &names).then(|| LongWaves::measure(&bench));
    let growth: Vec<_> =
        rows.iter().filter(|_| all).filter_map(|row| Growth::measure(&bench, &row.trace)).collect();
    let tool_runs = if all && names.is_empty() { tool_costs() } else { Vec::new() };

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let library = bench.library.map_or("none".into(), |library| library.version);
    let earlier = bench.earlier.map_or("none".into(), |binary| binary.display().to_string());
    println!("{cores} cores; AMD's library: {library}; the earlier binary: {earlier}\n");
    table::print_figures(&rows);
    table::print_targets(&rows, long_waves.as_ref());
    if all {
        table::print_further_targets(&rows, &growth, &tool_runs);
    }
}
