//! The lines that end a capture, and those of a dry run.

use std::path::Path;

use att_analysis::Report;
use att_capture::Options;
use att_capture::options::Layout;
use att_decode::Decoded;
use att_model::{Result, printable};
use att_workflow::collect::Capture;
use att_workflow::decoding::FirstReport;
use att_workflow::manifest::Manifest;
use att_workflow::results;

use super::decode::{self, Hottest};
use crate::output::{self, Output};

/// Where the summary goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Prints what came of a run: the summary, and last the failure.
pub fn print(capture: &Capture, output: Output, stream: Stream) -> Result<()> {
    tables(&capture.summary, &capture.options)?;
    let has_records = capture.manifest.processes.iter().any(|process| !process.records.is_empty());
    if (has_records || !capture.decoded.dispatches.is_empty())
        && capture.diagnosis.failure.is_none()
        && !output.json
    {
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

/// Prints the tables of `--summary` where they were asked for.
pub fn tables(text: &str, options: &Options) -> Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    if results::summary_goes_to_stdout(options) {
        return output::print(text);
    }
    output::note(text);
    Ok(())
}

fn summary(capture: &Capture) -> String {
    let manifest = &capture.manifest;
    let sdk = manifest.sdk.as_ref().map_or("unknown", |sdk| &sdk.version);
    let files = lines(&super::records::lines(capture)) + &lines(&[format!("Root: {}", manifest.root)]);
    if !capture.options.wants_thread_trace() {
        let next = att_model::shell_quoted(&["att-launch", "report", &what_to_report(capture)]);
        return files + &printable(&format!("Next: {next}"));
    }
    let opening = lines(&[format!("Traced {}; SDK {sdk}", selection(&capture.options))]);
    let report = capture.report.as_ref().and_then(FirstReport::get);
    opening + &findings(&capture.decoded, report, &files, &what_to_report(capture))
}

/// In rocprofv3's layout the root may hold other runs too, so a lone result is named by itself.
fn what_to_report(capture: &Capture) -> String {
    if let Some(folder) = &capture.folder_of_passes {
        return folder.clone();
    }
    let Manifest { root, processes, .. } = &capture.manifest;
    let recorded: Vec<_> = processes.iter().filter(|process| !process.records.is_empty()).collect();
    match (&capture.decoded.dispatches[..], &recorded[..]) {
        _ if capture.options.layout == Layout::Own => root.clone(),
        ([only], []) => only.folder.display().to_string(),
        ([], [only]) => Path::new(root).join(&only.folder).display().to_string(),
        _ => root.clone(),
    }
}

/// The lines that end a triggered capture, whose root is still being written.
pub fn triggered(decoded: &Decoded, report: Option<Report>) -> String {
    let explained = report.as_ref().map(|report| (report.dispatch.pid, report.dispatch.id));
    let dispatch = decoded.dispatches.iter().max_by_key(|dispatch| {
        (Some((dispatch.info.pid, dispatch.info.launch.dispatch_id)) == explained, dispatch.instructions())
    });
    let folder = dispatch.map(|dispatch| dispatch.folder.to_string_lossy()).unwrap_or_default();
    findings(decoded, report, "", &folder)
}

/// What was decoded, then `location`, and last the bound, the first finding and the command that reads `path`.
fn findings(decoded: &Decoded, report: Option<Report>, location: &str, path: &str) -> String {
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
            text += &format!("{location}\nDispatch id {} has the largest trace.\n", report.dispatch.id);
        }
    }
    text += &report.as_ref().map(att_report::conclusion).unwrap_or_default();
    if decoded.dispatches.iter().any(|dispatch| dispatch.waves() > 0) {
        text += &lines(&[format!("Next: {}", att_model::shell_quoted(&["att-launch", "report", path]))]);
    }
    text.trim_end().to_owned()
}

/// What a dry run would do.
pub fn plan(options: &Options, manifest: &Manifest) -> String {
    lines(&[format!("Dry run: would {}", purpose(options))]) + &setting(manifest)
}

/// What a dry run would start, and where.
pub fn setting(manifest: &Manifest) -> String {
    lines(&[
        format!("  command:   {}", manifest.command_display),
        format!("  directory: {}", manifest.working_directory),
        format!("  root:      {}", manifest.root),
        format!("  GPU:       {}", manifest.gpu.as_deref().unwrap_or("as the application chooses")),
    ])
}

fn purpose(options: &Options) -> String {
    let parts = [
        options.wants_thread_trace().then(|| format!("trace {}", selection(options))),
        options.measures().then(|| format!("collect {}", options.subject())),
        options.wants_tracing().then(|| "record what the --*-trace flags ask for".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", and ")
}

/// The mode and the main filters, in words.
fn selection(options: &Options) -> String {
    let kernels = match &options.kernel_regex {
        Some(regex) => format!("each kernel that matches `{regex}`"),
        None => "each kernel".to_owned(),
    };
    let launches = match (&options.dispatch, &options.dispatch_id) {
        _ if options.on_trigger => "the triggered launches".to_owned(),
        _ if !options.launch_of.is_empty() => "the listed launches".to_owned(),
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
