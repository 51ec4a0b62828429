//! The speed and memory of decoding, as ratios measured in one run. `docs/performance.md` has the method.
//!
//!     cargo bench --bench decode [-- [--huge] [NAME or FOLDER]...]

mod measure;
mod table;
mod traces;

use std::path::Path;
use std::process::Command;

use att_trace::DecoderLibrary;

use crate::measure::{Cost, alone, best, peak_anonymous_mib};
use crate::traces::Trace;

const BINARY: &str = env!("CARGO_BIN_EXE_att-launch");

/// Everything that is measured on one trace. Times are seconds.
struct Row {
    trace: Trace,
    bundle_bytes: u64,
    builtin_alone: f64,
    library_alone: Option<f64>,
    decode: Cost,
    decode_with_library: Option<f64>,
    stats_only: Cost,
    one_wave: f64,
    copy: f64,
    validate: f64,
    report: Cost,
}

fn att_launch(arguments: &[&str], path: &Path) -> Command {
    let mut command = Command::new(BINARY);
    command.args(arguments).arg(path);
    command
}

fn decode(trace: &Trace, flags: &[&str], output: &Path) -> Command {
    let mut command = att_launch(&["decode", "--output"], output);
    command.arg(&trace.folder).args(flags);
    command
}

/// The time and memory of a command that writes `output`.
fn cost(command: &mut Command, output: &Path) -> Cost {
    Cost { seconds: best(command, Some(output)), mib: peak_anonymous_mib(command, Some(output)) }
}

fn measure(trace: Trace, library: Option<&DecoderLibrary>, scratch: &Path) -> Row {
    eprintln!("measuring {}", trace.name);
    let (bundle, other) = (scratch.join("bundle"), scratch.join("other"));
    let builtin =
        |flags: &[&str], output| decode(&trace, &[&["--decoder", "builtin"], flags].concat(), output);
    let decode_with_library =
        library.map(|_| best(&mut decode(&trace, &["--decoder", "library"], &other), Some(&other)));
    let stats_only = cost(&mut builtin(&["--stats-only"], &other), &other);
    trace.check_sums(&other);
    let one_wave = best(&mut builtin(&["--waves", "sl0_wv0"], &other), Some(&other));
    let decode = cost(&mut builtin(&[], &bundle), &bundle);
    trace.check_sums(&bundle);
    Row {
        bundle_bytes: traces::size_of_tree(&bundle),
        builtin_alone: alone(&trace.folder, None),
        library_alone: library.map(|library| alone(&trace.folder, Some(library))),
        copy: best(Command::new("cp").args(["-r", "--reflink=never"]).arg(&bundle).arg(&other), Some(&other)),
        validate: best(&mut att_launch(&["validate"], &traces::ui_folder(&bundle)), None),
        report: cost(&mut att_launch(&["report", "--decoder", "builtin"], &trace.folder), &other),
        trace,
        decode,
        decode_with_library,
        stats_only,
        one_wave,
    }
}

/// Compares a 1 GB trace with its 100 MB twin. Without wave files, as those would take 11 GB.
fn measure_growth(row: &Row, scratch: &Path) -> Option<(String, Cost, Cost)> {
    let (huge, output) = (row.trace.ten_times_larger(scratch)?, scratch.join("other"));
    eprintln!("measuring {}", huge.name);
    let cost = cost(&mut decode(&huge, &["--decoder", "builtin", "--stats-only"], &output), &output);
    std::fs::remove_dir_all(&huge.folder).expect("it was made here");
    Some((row.trace.name.clone(), row.stats_only, cost))
}

/// What the tool library costs the application, as its own program measures it.
fn tool_costs() -> serde_json::Value {
    let json = |command: &mut Command| {
        serde_json::from_slice::<serde_json::Value>(&command.output().expect("it starts").stdout)
            .expect("it prints JSON")
    };
    let scratch = att_testkit::scratch();
    let environment = json(&mut att_launch(&["env", "--json", "--output"], &scratch.path().join("root")));
    json(
        Command::new(att_testkit::project_root().join("tool/bench/run"))
            .arg(environment["library"].as_str().expect("a path")),
    )
}

fn main() {
    let (flags, names): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let scratch = att_testkit::scratch();
    let library = std::env::var_os("ROCPROF_ATT_LIBRARY_PATH")
        .map(|_| att_trace::find_decoder(&[], None).found.expect("AMD's library is where the variable says"));
    let traces = traces::choose(&names, scratch.path());
    let rows: Vec<_> = traces.map(|trace| measure(trace, library.as_ref(), scratch.path())).collect();
    let huge = rows.iter().filter(|_| flags.iter().any(|flag| flag == "--huge"));
    let growth: Vec<_> = huge.filter_map(|row| measure_growth(row, scratch.path())).collect();

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    println!("{cores} cores; AMD's library: {}\n", library.map_or("none".into(), |library| library.version));
    table::print_figures(&rows);
    table::print_targets(&rows, &growth, names.is_empty().then(tool_costs).as_ref());
}
