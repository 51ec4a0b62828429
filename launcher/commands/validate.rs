//! `att-launch validate`.

use std::path::PathBuf;
use std::process::ExitCode;

use att_bundle::{Counts, DispatchVerdict, Finding, Level, Validation, Verdict};
use att_decode::DecodeOptions;
use att_input::Input;
use att_model::{Error, Result, printable, thousands};
use serde::Serialize;

use crate::output::{self, Output};
use crate::progress;

pub const EXAMPLES: &str = "Examples:
  att-launch validate att-trace-gemm
  att-launch validate rocprofv3-output/ui_output_agent_4711_dispatch_20
  att-launch validate att-trace-gemm.tar.gz --json";

/// Template instances can have names of thousands of characters.
const LONGEST_KERNEL_NAME: usize = 100;

/// The arguments of `validate`.
#[derive(Debug, clap::Args)]
pub struct Validate {
    /// A capture root, a rocprofv3 output folder, one UI folder, or an archive
    #[arg(value_name = "ROOT")]
    path: PathBuf,
    /// Check raw traces that have no bundle by decoding them in memory, instead of asking for one
    #[arg(long)]
    raw: bool,
}

impl Validate {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let validation = check(&Input::open(&self.path, &DecodeOptions::default())?, self.raw)?;
        if let Some(failure) = validation.failure() {
            return fail(output, &validation, &failure, &validation);
        }
        output.result(&validation, || text(&validation))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Validates, with progress on a terminal.
pub fn check(input: &Input, raw_is_enough: bool) -> Result<Validation> {
    let bar = progress::bytes("validating", None);
    input.validate(raw_is_enough, &|bytes| bar.inc(bytes))
}

/// Ends a command whose validation failed. `object` is its JSON result.
pub fn fail(
    output: Output,
    validation: &Validation,
    failure: &Error,
    object: &impl Serialize,
) -> Result<ExitCode> {
    if !output.json {
        output::print(&text(validation))?;
        return Ok(output.failure(failure));
    }
    let status = output.failure_with(failure, object);
    // Scripts that only keep stderr still get every error.
    validation.errors.iter().skip(1).for_each(|error| output::note(&format!("error: {}", printable(error))));
    Ok(status)
}

fn text(validation: &Validation) -> String {
    let state = if validation.valid { "valid" } else { "NOT valid" };
    let mut lines = vec![
        format!("{} is {state}", printable(&validation.root)),
        format!(
            "raw traces: {}, code objects: {}, UI folders: {}, results databases: {}",
            validation.raw_traces.len(),
            validation.code_objects,
            validation.ui_directories.len(),
            validation.results_databases.len()
        ),
    ];
    if !validation.record_files.is_empty() {
        lines.push(format!("files of records: {}", validation.record_files.len()));
    }
    validation.dispatches.iter().for_each(|dispatch| lines.extend(dispatch_lines(dispatch)));
    if !validation.findings.is_empty() {
        lines.push(String::new());
    }
    let mut previous_hint = None;
    for Finding { level, problem } in &validation.findings {
        lines.push(format!("{}: {} [{}]", level.name(), printable(&problem.message), problem.code));
        // The first error's hint comes last, with the failure itself.
        let is_repeated =
            previous_hint.replace(&problem.hint).map_or(*level == Level::Error, |hint| *hint == problem.hint);
        lines.extend(
            problem.hint.iter().filter(|_| !is_repeated).map(|hint| format!("  hint: {}", printable(hint))),
        );
    }
    lines.join("\n")
}

fn dispatch_lines(dispatch: &DispatchVerdict) -> Vec<String> {
    let name = match (&dispatch.ui_directory, dispatch.dispatch_id) {
        (Some(folder), _) if folder != "." => printable(folder).into_owned(),
        (_, Some(id)) => format!("dispatch {id}"),
        _ => "the dispatch".into(),
    };
    let mut lines = vec![String::new(), format!("{name}: {}", dispatch.verdict.name())];
    lines.extend(
        dispatch.kernel.iter().map(|kernel| format!("  kernel {:.LONGEST_KERNEL_NAME$}", printable(kernel))),
    );
    lines.extend(dispatch.origin.label().map(|label| format!("  {label}")));
    // The empty ones, often most, are named together in a warning.
    for engine in dispatch.shader_engines.iter().filter(|engine| engine.verdict != Verdict::Empty) {
        lines.push(format!(
            "  SE {:<2} {:<8} {}",
            engine.shader_engine,
            engine.verdict.name(),
            counts(engine.counts)
        ));
    }
    lines
}

fn counts(counts: Counts) -> String {
    // Rounded down, so that 100% means all.
    let share = counts.pc_share.map(|share| format!(", {}% with a PC", (share * 1000.0).floor() / 10.0));
    let waves = if counts.waves == 1 { "wave" } else { "waves" };
    format!(
        "{} {waves}, {} instruction records{}",
        thousands(counts.waves),
        thousands(counts.instructions),
        share.unwrap_or_default()
    )
}
