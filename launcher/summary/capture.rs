//! The lines that end a capture, and those of a dry run.

use std::panic::{AssertUnwindSafe, catch_unwind};

use att_analysis::Report;
use att_capture::Options;
use att_capture::options::Layout;
use att_decode::{Decoded, DecodedDispatch};
use att_model::{Result, printable};
use att_workflow::collect::Capture;
use att_workflow::manifest::Manifest;

use super::decode::{self, Hottest};
use crate::output::{self, Output};

/// A trace with more instructions is left for `report` to analyse.
const MOST_ANALYSED: u64 = 5_000_000;

/// Where the summary goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Prints what came of a run: the summary, and last the failure.
pub fn print(capture: &Capture, output: Output, stream: Stream) -> Result<()> {
    if !capture.decoded.dispatches.is_empty() && capture.diagnosis.failure.is_none() && !output.json {
        match stream {
            Stream::Stderr => output::note(&summary(capture)),
            Stream::Stdout => output::print(&summary(capture))?,
        }
    }
    if let Some(failure) = &capture.manifest.error {
        // The JSON result follows, with the failure in it.
        Output { json: false }.failure(&failure.error);
    }
    Ok(())
}

fn summary(capture: &Capture) -> String {
    let manifest = &capture.manifest;
    let sdk = manifest.sdk.as_ref().map_or("unknown", |sdk| &sdk.version);
    let opening = lines(&[format!("Traced {}; SDK {sdk}", selection(&capture.options))]);
    let root = lines(&[format!("Root: {}", manifest.root)]);
    opening + &findings(&capture.decoded, &root, &what_to_report(capture))
}

/// In rocprofv3's layout the root may hold other runs too, so a lone result is named by itself.
fn what_to_report(capture: &Capture) -> String {
    match &capture.decoded.dispatches[..] {
        [only] if capture.options.layout == Layout::Rocprofv3 => only.folder.display().to_string(),
        _ => capture.manifest.root.clone(),
    }
}

/// The lines that end a triggered capture, whose root is still being written.
pub fn triggered(decoded: &Decoded) -> String {
    let folder = largest(decoded).map(|dispatch| dispatch.folder.to_string_lossy()).unwrap_or_default();
    findings(decoded, "", &folder)
}

/// What was decoded, then `location`, and last the bound, the first finding and the command that reads `path`.
fn findings(decoded: &Decoded, location: &str, path: &str) -> String {
    let report = largest(decoded).and_then(quick_report);
    let mut text = decode::text(decoded, Hottest::Hidden);
    match (&report, decoded.dispatches.len()) {
        (None, _) => text += location,
        (Some(report), 1) => {
            // The first two say what the summary has said: the kernel, and what the trace covers.
            let figures: Vec<_> =
                att_report::headline(report).iter().skip(2).map(|line| format!("  {line}")).collect();
            text += &format!("{}{location}\n", lines(&figures));
        }
        (Some(report), _) => {
            text += &format!("{location}\nDispatch id {} ran the most instructions.\n", report.dispatch.id);
        }
    }
    text += &report.as_ref().map(att_report::conclusion).unwrap_or_default();
    if decoded.dispatches.iter().any(|dispatch| dispatch.waves() > 0) {
        text += &lines(&[format!("Next: {}", att_model::shell_quoted(&["att-launch", "report", path]))]);
    }
    text.trim_end().to_owned()
}

fn largest(decoded: &Decoded) -> Option<&DecodedDispatch> {
    decoded.dispatches.iter().max_by_key(|dispatch| dispatch.instructions())
}

/// Its report, if its bundle is whole and quick to analyse.
fn quick_report(dispatch: &DecodedDispatch) -> Option<Report> {
    if !(1..=MOST_ANALYSED).contains(&dispatch.instructions()) || dispatch.partial {
        return None;
    }
    let analyse = || {
        let bundle = att_bundle::Bundle::open(&dispatch.folder).ok()?;
        Some(att_analysis::analyse(&bundle, &Default::default()).ok()?.report)
    };
    // The capture is whole by now, and no fault of the analysis may change the exit status.
    catch_unwind(AssertUnwindSafe(analyse)).ok()?
}

/// What a dry run would do.
pub fn plan(options: &Options, manifest: &Manifest) -> String {
    lines(&[
        format!("Dry run: would trace {}", selection(options)),
        format!("  command:   {}", manifest.command_display),
        format!("  directory: {}", manifest.working_directory),
        format!("  root:      {}", manifest.root),
        format!("  GPU:       {}", manifest.gpu.as_deref().unwrap_or("as the application chooses")),
    ])
}

/// The mode and the main filters, in words.
fn selection(options: &Options) -> String {
    let kernels = match &options.kernel_regex {
        Some(regex) => format!("each kernel that matches `{regex}`"),
        None => "each kernel".to_owned(),
    };
    let launches = match (&options.dispatch, &options.dispatch_id) {
        _ if options.on_trigger => "the triggered launches".to_owned(),
        (Some(launches), _) => format!("launch {launches}"),
        (None, Some(ids)) => format!("dispatch id {ids}"),
        (None, None) => "launch 1".to_owned(),
    };
    match options.consecutive_kernels {
        _ if options.selected_regions => {
            "the regions between ROCTx resume and pause (device mode)".to_owned()
        }
        0 => format!("{launches} of {kernels}"),
        count => format!("{count} in a row from {launches} of {kernels} (device mode)"),
    }
}

fn lines(lines: &[String]) -> String {
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}
