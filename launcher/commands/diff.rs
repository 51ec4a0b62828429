//! `att-launch diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use att_analysis::{CaptureComparison, Gate};
use att_input::Input;
use att_model::{Code, Error, Result, parse_integer};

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
        let inputs = [Input::open(&self.before, &options)?, Input::open(&self.after, &options)?];
        let [first, second] = Input::runs_to_compare(inputs.each_ref(), self.run);
        let [before, after] = [before.pick(&inputs[0], first)?, after.pick(&inputs[1], second)?];
        if before.traces.is_empty() || after.traces.is_empty() {
            self.selection.require_no_waves()?;
        }
        let (scope, settings) = (self.selection.scope(), self.selection.settings(None));
        let mut compared = CaptureComparison::of_runs([&before, &after], &scope, &settings, self.fail_above)?;
        output::warn_all(&compared.warnings);
        if let Some(file) = &self.html {
            compared.pairs.first().ok_or_else(nothing_to_draw)?;
            let sides = [(self.before.as_path(), &before), (self.after.as_path(), &after)];
            let written = view::publish(att_viewer::compare(&compared, sides, &scope)?, file)?;
            output::note(&written.describe());
            compared.diffs.page = Some(written.output);
        }
        if output.json {
            att_report::cut_diff(&mut compared.diffs, self.top);
        }
        let text = || att_report::diff(&compared.diffs, output::format(self.markdown), self.top);
        let status = output.result_or_failure(&compared.diffs, text, compared.undecided())?;
        let remark = compared.gate.zip(self.fail_above).and_then(|(gate, limit)| gate.remark(limit));
        remark.iter().for_each(|remark| output::note(remark));
        Ok(if compared.gate == Some(Gate::Failed) { ExitCode::from(REGRESSION) } else { status })
    }
}

fn nothing_to_draw() -> Error {
    let error = Code::NoTrace.error("--html shows two thread traces of a kernel, and a side has none");
    error.hint("leave it out, or capture both sides with --att")
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.trim().trim_end_matches('%').parse().ok().filter(|percent: &f64| percent.is_finite());
    percent.ok_or_else(|| format!("`{text}` is not a percentage; write it like 5 or 2.5%"))
}
