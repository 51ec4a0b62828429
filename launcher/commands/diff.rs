//! `att-launch diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use att_analysis::{Comparison, Diffs, KernelPairs, SCHEMA_VERSION, Verdict};
use att_model::{Error, Result, parse_integer};

use super::view;
use crate::flags::DecodeFlags;
use crate::flags::Selection;
use crate::output::{self, Output};

pub const EXAMPLES: &str = "Examples:
  att-launch diff before after --html change.html
  att-launch diff main branch --markdown --fail-above 3
  att-launch diff autotune autotune --before-dispatch 12 --after-dispatch 19

The exit status is 3 if a kernel slowed by more than --fail-above.";

/// The exit status of a regression.
const REGRESSION: u8 = 3;
/// Rows of each list, unless `--top` says: a terminal has less room than a script.
const TOP_IN_TEXT: usize = 5;
const TOP_IN_JSON: usize = 20;

/// The arguments of `diff`.
#[derive(Debug, clap::Args)]
pub struct Diff {
    /// The trace before the change: any path that `report` takes
    before: PathBuf,
    /// The trace after it
    after: PathBuf,
    /// Exit with status 3 if a kernel's mean cycles grew by more than this, and 1 if that cannot be told
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, allow_negative_numbers = true)]
    fail_above: Option<f64>,
    /// The dispatch to take from BEFORE [default: the last of each kernel]
    #[arg(long, value_name = "ID", value_parser = parse_integer)]
    before_dispatch: Option<u64>,
    /// The dispatch to take from AFTER [default: the last of each kernel]
    #[arg(long, value_name = "ID", value_parser = parse_integer)]
    after_dispatch: Option<u64>,
    /// The most entries of each ranked list [default: 5, or 20 in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Also write both sides as one HTML page; of several kernels, the one with the most wave time
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with_all = ["json", "text"])]
    markdown: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    decode: DecodeFlags,
}

impl Diff {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let before = self.selection.with_dispatch(self.before_dispatch).open(&self.before, &self.decode)?;
        let after = self.selection.with_dispatch(self.after_dispatch).open(&self.after, &self.decode)?;
        let mut diffs = self.compare(KernelPairs::new(&before, &after))?;
        let failure = self.judge(&mut diffs);
        if output.json {
            diffs.kernels.iter_mut().for_each(|diff| diff.bound(self.top.unwrap_or(TOP_IN_JSON)));
        }
        let text =
            || att_report::diff(&diffs, output::format(self.markdown), self.top.unwrap_or(TOP_IN_TEXT));
        match failure {
            Some(error) if output.json => Ok(output.failure_with(&error, &diffs)),
            Some(error) => output::print(&text()).and(Err(error)),
            None => {
                output.result(&diffs, text)?;
                let Some(limit) = self.fail_above.filter(|_| diffs.regression == Some(true)) else {
                    return Ok(ExitCode::SUCCESS);
                };
                output::note(&format!("regression: the mean cycles changed by more than {limit:+}%"));
                Ok(ExitCode::from(REGRESSION))
            }
        }
    }

    /// A kernel that cannot be compared is a warning, unless it is the only one or CI must judge it.
    fn compare(&self, kernels: KernelPairs<'_>) -> Result<Diffs> {
        let KernelPairs { pairs, only_before, only_after } = kernels;
        let (mut diffs, mut failures, mut heaviest) = (Vec::new(), Vec::new(), None);
        for &[before, after] in &pairs {
            match att_analysis::compare(before, after, &self.selection.scope()) {
                Ok(comparison) => {
                    diffs.push(comparison.diff.clone());
                    let weight = |comparison: &Comparison| comparison.before.report.wave_time.total;
                    if self.html.is_some()
                        && heaviest.as_ref().is_none_or(|(other, _)| weight(other) < weight(&comparison))
                    {
                        heaviest = Some((comparison, [before, after]));
                    }
                }
                Err(error) if pairs.len() == 1 || self.fail_above.is_some() => return Err(error),
                Err(error) => {
                    let message = format!("dispatch {}: {}", before.info().dispatch_id, error.message);
                    failures.push(Error { message, ..error });
                }
            }
        }
        if diffs.is_empty() {
            let hint = "choose one on each side with --before-dispatch and --after-dispatch; `att-launch report` lists them";
            let unpaired =
                || Error::new("no_common_kernel", "the two traces have no kernel name in common").hint(hint);
            return Err(failures.into_iter().next().unwrap_or_else(unpaired));
        }
        failures.iter().for_each(output::warn);
        let mut page = None;
        if let Some((file, (comparison, [before, after]))) = self.html.as_ref().zip(heaviest) {
            let written = view::write_comparison(file, before, after, &comparison)?;
            let [first, second] = [before, after].map(|side| side.info().dispatch_id);
            output::note(&format!("Dispatches {first} and {second}, side by side. {}", written.describe()));
            page = Some(written.output);
        }
        Ok(Diffs {
            schema_version: SCHEMA_VERSION,
            kernels: diffs,
            only_before,
            only_after,
            regression: None,
            page,
        })
    }

    /// Applies `--fail-above`. A gate must not pass what it could not compare.
    fn judge(&self, diffs: &mut Diffs) -> Option<Error> {
        let limit = self.fail_above?;
        let (doubtful, sound): (Vec<_>, Vec<_>) =
            diffs.kernels.iter().partition(|diff| diff.verdict == Verdict::NotComparable);
        let regression = sound.iter().any(|diff| diff.percent > limit);
        if regression || doubtful.is_empty() {
            diffs.regression = Some(regression);
            return None;
        }
        let error =
            Error::new("not_comparable", "--fail-above cannot judge two traces that are not comparable");
        Some(error.hint("the comparison's warnings say how they differ"))
    }
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.trim().trim_end_matches('%').parse().ok().filter(|percent: &f64| percent.is_finite());
    percent.ok_or_else(|| format!("`{text}` is not a percentage; write it like 5 or 2.5%"))
}
