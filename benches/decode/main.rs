//! The speed and memory of decoding, as ratios measured in one run. `docs/performance.md` has the method.
//!
//!     cargo bench --bench decode [-- [--huge] [NAME or FOLDER]...]

mod measure;
mod table;
mod traces;

use std::path::Path;
use std::process::Command;

use att_decode::DecoderLibrary;

use crate::measure::{alone, peak_anonymous_mib, seconds, warm};
use crate::traces::Trace;

const BINARY: &str = env!("CARGO_BIN_EXE_att-launch");

/// The commands take turns for this many rounds, so that each meets a quiet spell of a shared machine.
const ROUNDS: usize = 9;
/// For the 1 GB traces, whose runs outlast such spells.
const LONG_ROUNDS: usize = 3;

/// The seconds that each thing takes on one trace.
#[derive(Clone, Copy)]
struct Times {
    builtin_alone: f64,
    library_alone: Option<f64>,
    decode: f64,
    decode_with_library: Option<f64>,
    stats_only: f64,
    one_wave: f64,
    copy: f64,
    validate: f64,
    report: f64,
}

impl Times {
    fn best(self, other: Self) -> Self {
        let least = |a: Option<f64>, b| Some(a?.min(b?));
        Self {
            builtin_alone: self.builtin_alone.min(other.builtin_alone),
            library_alone: least(self.library_alone, other.library_alone),
            decode: self.decode.min(other.decode),
            decode_with_library: least(self.decode_with_library, other.decode_with_library),
            stats_only: self.stats_only.min(other.stats_only),
            one_wave: self.one_wave.min(other.one_wave),
            copy: self.copy.min(other.copy),
            validate: self.validate.min(other.validate),
            report: self.report.min(other.report),
        }
    }
}

/// Everything that is measured on one trace.
struct Row {
    trace: Trace,
    bundle_bytes: u64,
    rounds: Vec<Times>,
    decode_mib: f64,
    decode_with_library_mib: Option<f64>,
    report_mib: f64,
}

impl Row {
    fn best(&self) -> Times {
        self.rounds.iter().copied().reduce(Times::best).expect("a round")
    }
}

/// By what factors a 1 GB trace costs more than its 100 MB twin.
struct Growth {
    name: String,
    time: f64,
    memory: f64,
}

fn att_launch(arguments: &[&str], path: &Path) -> Command {
    let mut command = Command::new(BINARY);
    command.args(arguments).arg(path);
    command
}

fn decode(trace: &Trace, decoder: &str, flags: &[&str], output: &Path) -> Command {
    let mut command = att_launch(&["decode", "--decoder", decoder, "--output"], output);
    command.arg(&trace.folder).args(flags);
    command
}

fn measure(trace: Trace, library: Option<&DecoderLibrary>, scratch: &Path) -> Row {
    eprintln!("measuring {}", trace.name);
    let (bundle, other) = (scratch.join("bundle"), scratch.join("other"));
    let with_library = || decode(&trace, "library", &[], &other);
    let report = || att_launch(&["report", "--decoder", "builtin"], &trace.folder);
    let checked = |flags: &[&str], output| {
        let time = warm(|| seconds(&mut decode(&trace, "builtin", flags, output), Some(output)));
        trace.check_sums(output);
        time
    };
    let copy =
        || seconds(Command::new("cp").args(["-r", "--reflink=never"]).arg(&bundle).arg(&other), Some(&other));
    let round = || Times {
        builtin_alone: warm(|| alone(&trace.folder, None)),
        library_alone: library.map(|library| warm(|| alone(&trace.folder, Some(library)))),
        decode_with_library: library.map(|_| warm(|| seconds(&mut with_library(), Some(&other)))),
        stats_only: checked(&["--stats-only"], &other),
        one_wave: checked(&["--waves", "sl0_wv0"], &other),
        decode: checked(&[], &bundle),
        copy: warm(copy),
        validate: warm(|| seconds(&mut att_launch(&["validate"], &traces::ui_folder(&bundle)), None)),
        report: warm(|| seconds(&mut report(), None)),
    };
    Row {
        rounds: std::iter::repeat_with(round).take(ROUNDS).collect(),
        bundle_bytes: traces::size_of_tree(&bundle),
        decode_mib: peak_anonymous_mib(&mut decode(&trace, "builtin", &[], &other), Some(&other)),
        decode_with_library_mib: library.map(|_| peak_anonymous_mib(&mut with_library(), Some(&other))),
        report_mib: peak_anonymous_mib(&mut report(), None),
        trace,
    }
}

/// Without wave files, as those would take 11 GB.
///
/// A short run finds a quiet moment more easily than a long one. So these are mean times, of one long
/// run between ten short ones in each round.
fn measure_growth(small: &Trace, scratch: &Path) -> Option<Growth> {
    let (huge, output) = (small.ten_times_larger(scratch)?, scratch.join("other"));
    eprintln!("measuring {}", huge.name);
    let command = |trace| decode(trace, "builtin", &["--stats-only"], &output);
    let time = |trace, runs| (0..runs).map(|_| seconds(&mut command(trace), Some(&output))).sum::<f64>();
    let [huge_mib, small_mib] =
        [&huge, small].map(|trace| peak_anonymous_mib(&mut command(trace), Some(&output)));
    let (mut huge_time, mut small_time) = (0.0, 0.0);
    for _ in 0..LONG_ROUNDS {
        small_time += time(small, 5) / 10.0;
        huge_time += time(&huge, 1);
        small_time += time(small, 5) / 10.0;
    }
    std::fs::remove_dir_all(&huge.folder).expect("it was made here");
    Some(Growth { name: small.name.clone(), time: huge_time / small_time, memory: huge_mib / small_mib })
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
    std::iter::repeat_with(|| json(&mut command)).take(ROUNDS).collect()
}

fn main() {
    let (flags, names): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let scratch = att_testkit::scratch();
    let library = std::env::var_os("ROCPROF_ATT_LIBRARY_PATH").map(|_| {
        att_decode::find_decoder(&[], None).found.expect("AMD's library is where the variable says")
    });
    let traces = traces::choose(&names, scratch.path());
    let rows: Vec<_> = traces.map(|trace| measure(trace, library.as_ref(), scratch.path())).collect();
    let huge = rows.iter().filter(|_| flags.iter().any(|flag| flag == "--huge"));
    let growth: Vec<_> = huge.filter_map(|row| measure_growth(&row.trace, scratch.path())).collect();

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    println!("{cores} cores; AMD's library: {}\n", library.map_or("none".into(), |library| library.version));
    table::print_figures(&rows);
    table::print_targets(&rows, &growth, &if names.is_empty() { tool_costs() } else { Vec::new() });
}
