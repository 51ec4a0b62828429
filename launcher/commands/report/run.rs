//! The part of `report` that is about the services beside thread trace.

use std::process::ExitCode;

use att_analysis::{RunReport, RunSettings};
use att_input::Input;
use att_model::{Code, Error, Result, Run};
use att_report::{Layout, Section};
use serde_json::json;

use crate::output::{self, Output};

/// Beside a thread trace, more than this is only read on request. It takes some tens of milliseconds.
const MOST_BYTES_UNASKED: u64 = 4 << 20;
/// The rows of each list below a thread trace's report, unless `--top` says.
const TOP_BELOW_A_TRACE: usize = 5;

/// What is read of the records where there is a thread trace too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Records {
    None,
    IfFew,
    All,
    /// All, and nothing of the trace.
    Alone,
}

impl Records {
    pub fn wanted(asks_for_run: bool, asks_for_all: bool, sections: &[Section], output: Output) -> Self {
        match () {
            () if asks_for_run && sections.iter().all(|&section| section == Section::Counters) => Self::Alone,
            () if asks_for_run || asks_for_all => Self::All,
            () if output.json || sections.is_empty() => Self::IfFew,
            () => Self::None,
        }
    }

    pub fn read(self, input: &Input) -> Result<Run> {
        if self == Self::Alone {
            return input.run_of_records();
        }
        match (input.run_or_totals(), self) {
            (Ok(waves), Self::None) => Ok(waves),
            (Ok(waves), Self::IfFew) if input.bytes_of_records() > MOST_BYTES_UNASKED => {
                let mebibytes = input.bytes_of_records() >> 20;
                output::note(&format!(
                    "note: {mebibytes} MiB of other services' records were not read; --show run reports them"
                ));
                Ok(waves)
            }
            (waves, _) => input.with_records(waves),
        }
    }
}

/// The report of a run's records, if it has any, with its lists cut to `top`.
pub fn summarise(run: &Run, settings: &RunSettings, top: Option<usize>) -> Result<Option<RunReport>> {
    if run.records.is_empty() {
        return Ok(None);
    }
    let mut report = att_analysis::summarise_run(run, settings)?;
    top.into_iter().for_each(|top| report.keep_top(top));
    for warning in report.warnings.iter().cloned() {
        output::warn(&Error { code: warning.code, message: warning.message, hint: warning.hint });
    }
    Ok(Some(report))
}

/// Prints the report of a run that has no thread trace.
pub fn print_alone(
    report: &RunReport,
    layout: Layout<'_>,
    asks_for_all: bool,
    output: Output,
) -> Result<ExitCode> {
    let needs_waves = |section: &Section| !matches!(section, Section::Summary | Section::Counters);
    let refused = Section::ALL
        .into_iter()
        .find(|(_, section)| needs_waves(section) && layout.sections.contains(section));
    if let Some((name, _)) = refused.filter(|_| !asks_for_all) {
        let error = Code::NoTrace.error(format!("--show {name} needs a thread trace, and this run has none"));
        return Err(error.hint("leave it out, or capture with --att"));
    }
    let object = if output.json { json!({ "run": report }) } else { json!({}) };
    output.result(&object, || att_report::run_report(report, layout)).map(|()| ExitCode::SUCCESS)
}

/// Prints it after the report of a thread trace.
pub fn print_below(report: &RunReport, layout: Layout<'_>, top: Option<usize>) -> Result<()> {
    let layout = Layout { top: top.unwrap_or(TOP_BELOW_A_TRACE), ..layout };
    output::print(&format!("\n{}", att_report::run_report(report, layout)))
}

/// Reads GB/s as bytes per second.
pub fn parse_bandwidth(text: &str) -> Result<f64, String> {
    let rate = text.trim().parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0);
    rate.map(|rate| rate * 1e9)
        .ok_or_else(|| format!("`{text}` is not a bandwidth in GB/s; write it like 5300"))
}
