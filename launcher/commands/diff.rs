//! `att-launch diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use att_analysis::{CaptureComparison, Diffs, Gate, RunComparison, RunSettings};
use att_input::Input;
use att_model::{Code, Error, Result, Run, parse_integer};

use super::view;
use crate::flags::{DecodeFlags, SelectionFlags};
use crate::output::{self, Output};

pub const EXAMPLES: &str = "Examples:
  att-launch diff before after --html change.html
  att-launch diff main branch --markdown --fail-above 3
  att-launch diff autotune autotune --before-launch 12 --after-launch 19

The exit status is 3 if the verdict on a kernel is slower, by more than --fail-above.";

/// The exit status of a regression.
const REGRESSION: u8 = 3;
/// Rows of each list, unless `--top` says: a terminal has less room than a script.
const TOP_IN_TEXT: usize = 5;
const TOP_IN_JSON: usize = 20;
const TOP_OF_A_RUN: usize = 20;

/// The arguments of `diff`.
#[derive(Debug, clap::Args)]
pub struct Diff {
    /// The trace or run before the change: any path that `report` takes
    before: PathBuf,
    /// The trace or run after it
    after: PathBuf,
    /// Exit with status 3 if a kernel is slower, beyond noise and by more than this, and 1 if that cannot be told
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, allow_negative_numbers = true)]
    fail_above: Option<f64>,
    /// The launch to take from BEFORE [default: the last of each kernel, with those that repeat it]
    #[arg(long, value_name = "N", value_parser = parse_integer)]
    before_launch: Option<u64>,
    /// The dispatch id to take from BEFORE
    #[arg(long, value_name = "ID", value_parser = parse_integer)]
    before_dispatch_id: Option<u64>,
    /// As --before-dispatch-id; or as --before-launch, if no trace has that id
    #[arg(long, value_name = "N", value_parser = parse_integer)]
    before_dispatch: Option<u64>,
    /// The launch to take from AFTER [default: the last of each kernel, with those that repeat it]
    #[arg(long, value_name = "N", value_parser = parse_integer)]
    after_launch: Option<u64>,
    /// The dispatch id to take from AFTER
    #[arg(long, value_name = "ID", value_parser = parse_integer)]
    after_dispatch_id: Option<u64>,
    /// As --after-dispatch-id; or as --after-launch, if no trace has that id
    #[arg(long, value_name = "N", value_parser = parse_integer)]
    after_dispatch: Option<u64>,
    /// Compare the kernels' times, even if both sides have thread traces
    #[arg(long, conflicts_with = "html")]
    run: bool,
    /// The most entries of each ranked list [default: 5, or 20 in JSON; of two runs 20, or all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Also write both sides of each kernel as one HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with_all = ["json", "text"])]
    markdown: bool,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decode: DecodeFlags,
}

impl Diff {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let before = self.selection.for_side(
            "before",
            self.before_launch,
            self.before_dispatch_id,
            self.before_dispatch,
        );
        let after =
            self.selection.for_side("after", self.after_launch, self.after_dispatch_id, self.after_dispatch);
        let options =
            if self.html.is_some() { self.decode.options_for_rereading() } else { self.decode.options() };
        let read = |input: &Input| match self.run {
            true => input.run_of_records(),
            false => input.run_of_waves().or_else(|error| input.with_records(Err(error))),
        };
        let sides = [(&before, &self.before), (&after, &self.after)];
        let open = |side: usize| sides[side].0.open_with(sides[side].1, &options, read);
        let mut runs = [open(0)?, open(1)?];
        if runs.iter().any(|run| run.traces.is_empty()) {
            for (run, (flags, path)) in runs.iter_mut().zip(sides).filter(|(run, _)| !run.traces.is_empty()) {
                output::note("note: only one side has a thread trace, so the kernels' times are compared");
                *run = flags.open_with(path, &options, Input::run_of_records)?;
            }
            return self.compare_times(&runs, output);
        }
        let [before, after] = runs;
        let compared = CaptureComparison::new(&before, &after, &self.selection.scope(), self.fail_above)?;
        let undecided = compared.undecided();
        output::warn_all(&compared.warnings);
        let sides = [(self.before.as_path(), &before), (self.after.as_path(), &after)];
        let page =
            |file| view::publish(att_viewer::compare(&compared, sides, &self.selection.scope())?, file);
        let written = self.html.as_deref().map(page).transpose()?;
        let CaptureComparison { mut diffs, gate, .. } = compared;
        if let Some(written) = written {
            output::note(&written.describe());
            diffs.page = Some(written.output);
        }
        if output.json {
            diffs.kernels.iter_mut().for_each(|diff| diff.keep_top(self.top.unwrap_or(TOP_IN_JSON)));
        }
        let text =
            || att_report::diff(&diffs, output::format(self.markdown), self.top.unwrap_or(TOP_IN_TEXT));
        self.finish(&diffs, text, undecided, gate, output)
    }

    fn compare_times(&self, [before, after]: &[Run; 2], output: Output) -> Result<ExitCode> {
        self.selection.require_no_waves()?;
        if self.html.is_some() {
            let error = Code::NoTrace.error("--html shows two thread traces, and a side has none");
            return Err(error.hint("leave it out, or capture both sides with --att"));
        }
        let settings = RunSettings { gfx_target: self.selection.scope().gfx_target, peak_bandwidth: None };
        let compared = RunComparison::new(before, after, &settings, self.fail_above)?;
        let undecided = compared.undecided();
        let RunComparison { mut diffs, gate } = compared;
        if let Some((run, top)) = diffs.run.as_mut().zip(self.top).filter(|_| output.json) {
            run.keep_top(top);
        }
        let text =
            || att_report::diff(&diffs, output::format(self.markdown), self.top.unwrap_or(TOP_OF_A_RUN));
        self.finish(&diffs, text, undecided, gate, output)
    }

    fn finish(
        &self,
        diffs: &Diffs,
        text: impl FnOnce() -> String,
        undecided: Option<Error>,
        gate: Option<Gate>,
        output: Output,
    ) -> Result<ExitCode> {
        match undecided {
            Some(error) if output.json => Ok(output.failure_with(&error, diffs)),
            Some(error) => output::print(&text()).and(Err(error)),
            None => {
                output.result(diffs, text)?;
                Ok(gate.zip(self.fail_above).map_or(ExitCode::SUCCESS, |(gate, limit)| conclude(gate, limit)))
            }
        }
    }
}

/// Says what the gate found, where the verdict does not, and gives the exit status.
fn conclude(gate: Gate, limit: f64) -> ExitCode {
    match gate {
        Gate::Failed if limit < 0.0 => {
            output::note(&format!("regression: a kernel is not shown to be {}% faster", -limit));
        }
        Gate::Failed => output::note(&format!("regression: a kernel is slower by more than {limit}%")),
        Gate::PassedAsNoise => output::note(&format!(
            "a mean grew by more than {limit}%, but within noise; trace more launches to tell"
        )),
        Gate::Passed | Gate::Undecided => {}
    }
    if gate == Gate::Failed { ExitCode::from(REGRESSION) } else { ExitCode::SUCCESS }
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.trim().trim_end_matches('%').parse().ok().filter(|percent: &f64| percent.is_finite());
    percent.ok_or_else(|| format!("`{text}` is not a percentage; write it like 5 or 2.5%"))
}
