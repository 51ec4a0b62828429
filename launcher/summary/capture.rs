//! The lines that end a capture, and those of a dry run.

use std::panic::{AssertUnwindSafe, catch_unwind};

use att_capture::Options;
use att_capture::options::Layout;
use att_decode::Decoded;
use att_model::{Result, printable};
use att_workflow::collect::Capture;
use att_workflow::manifest::Manifest;

use super::decode;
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
    let next = att_model::shell_quoted(&["att-launch", "report", &what_to_report(capture)]);
    let mut text = lines(&[format!("Traced {}; SDK {sdk}", selection(&capture.options))]);
    text += &decode::text(&capture.decoded);
    text += &lines(&headline(&capture.decoded).unwrap_or_default());
    text += &lines(&[format!("Root: {}", manifest.root)]);
    if capture.decoded.dispatches.iter().any(|dispatch| dispatch.waves() > 0) {
        text += &lines(&[format!("Why it stalls: {next}")]);
    }
    text.trim_end().to_owned()
}

/// In rocprofv3's layout the root may hold other runs too, so a lone result is named by itself.
fn what_to_report(capture: &Capture) -> String {
    match &capture.decoded.dispatches[..] {
        [only] if capture.options.layout == Layout::Rocprofv3 => only.folder.display().to_string(),
        _ => capture.manifest.root.clone(),
    }
}

/// The first lines of the report, if the capture is of one dispatch and quick to analyse.
fn headline(decoded: &Decoded) -> Option<Vec<String>> {
    let [only] = &decoded.dispatches[..] else { return None };
    if !(1..=MOST_ANALYSED).contains(&only.instructions()) || only.partial {
        return None;
    }
    let analyse = || {
        let bundle = att_bundle::Bundle::open(&only.folder).ok()?;
        let analysis = att_analysis::analyse(&bundle, &Default::default()).ok()?;
        // The first two say what the summary has said: the kernel, and what the trace covers.
        Some(att_report::headline(&analysis.report).iter().skip(2).map(|line| format!("  {line}")).collect())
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
