//! A process's result files and summary, from its folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use att_capture::Options;
use att_capture::journal::Journal;
use att_capture::options::{AgentIndex, NameForm, OutputFormat, SummaryUnit};
use att_export::Format;
use att_export::records::{self, CaptureFlags, KernelNames, Settings, SummarySettings, TimeUnit};
use att_model::service::{RecordSource, ServiceRecord};
use att_model::{Error, IoContext, Result};
use serde::{Deserialize, Serialize};

/// What a record is of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordKind {
    /// Launches with their times.
    Launches,
    /// Calls, ranges and events.
    Calls,
    /// Copies.
    Copies,
    /// Allocations and frees, of scratch memory too.
    Allocations,
    /// The counters of launches.
    Counters,
    /// Readings of a whole GPU's counters.
    DeviceCounters,
    /// Batches of streamed counters.
    Spm,
    /// PC samples.
    Samples,
}

impl RecordKind {
    fn of(record: &ServiceRecord<'_>) -> Option<Self> {
        Some(match record {
            ServiceRecord::Launch(_) => Self::Launches,
            ServiceRecord::Call(_) => Self::Calls,
            ServiceRecord::Copy(_) => Self::Copies,
            ServiceRecord::Allocation(_) | ServiceRecord::Scratch(_) => Self::Allocations,
            ServiceRecord::Counters(_) => Self::Counters,
            ServiceRecord::DeviceCounters(_) => Self::DeviceCounters,
            ServiceRecord::Spm(_) => Self::Spm,
            ServiceRecord::Sample(_) => Self::Samples,
            _ => return None,
        })
    }

    /// What one is called in a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Launches => "launch record",
            Self::Calls => "call",
            Self::Copies => "copy record",
            Self::Allocations => "allocation record",
            Self::Counters => "counter record",
            Self::DeviceCounters => "device reading",
            Self::Spm => "SPM record",
            Self::Samples => "PC sample",
        }
    }
}

/// How many records there are of each kind that has any.
pub type RecordCounts = BTreeMap<RecordKind, u64>;

/// The sum of several processes' counts.
pub fn total<'a>(counts: impl IntoIterator<Item = &'a RecordCounts>) -> RecordCounts {
    let mut total = RecordCounts::new();
    for (&kind, count) in counts.into_iter().flatten() {
        *total.entry(kind).or_default() += count;
    }
    total
}

/// What was made of one process.
#[derive(Debug, Clone, Default)]
pub struct Results {
    /// What the services other than thread trace recorded.
    pub counts: RecordCounts,
    /// The new files.
    pub files: Vec<PathBuf>,
    /// The tables of the summary, unless they went to a file. They are for the caller to print.
    pub summary: String,
    /// What the user should know.
    pub warnings: Vec<Error>,
}

/// Whether the summary is to be printed to standard output.
pub fn summary_goes_to_stdout(options: &Options) -> bool {
    options.summary_output_file.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("stdout"))
}

/// Refuses, before the application runs, what could not be written after it.
pub(crate) fn check(options: &Options) -> Result<()> {
    summary_settings(options).map(drop)
}

/// Writes into `output` what the options ask for of a process that has just run on this machine.
pub fn write(process_folder: &Path, output: &Path, options: &Options) -> Result<Results> {
    write_or_else(process_folder, output, options, &[Format::Rocpd])
}

/// The same, with the formats for options that name none.
pub(crate) fn write_or_else(
    process_folder: &Path,
    output: &Path,
    options: &Options,
    usual: &[Format],
) -> Result<Results> {
    let prefix = Journal::read_without_launches(process_folder)?.header.prefix;
    let records = att_input::process_records(process_folder, true)?;
    let (source, settings) = (&*records.source, settings(options));
    let mut results = Results { counts: count(source)?, warnings: records.warnings, ..Results::default() };
    // As in rocprofv3, a process that did nothing gets no files.
    if results.counts.is_empty() {
        return Ok(results);
    }
    // Beside a thread trace alone, the only records are the journal's launches.
    if !options.wants_other_service() {
        results.counts.clear();
    }
    let written = records::write(source, &formats(options, usual), output, &prefix, &settings)?;
    results.files = written.files;
    results.warnings.extend(written.warnings);
    if options.wants_summary() {
        let text = records::summary(source, &settings, &summary_settings(options)?)?;
        match summary_file(options).map(|name| output.join(format!("{prefix}_{name}.txt"))) {
            Some(path) => results.files.push(write_new(path, &text)?),
            None => results.summary = text,
        }
    }
    Ok(results)
}

/// The name of every file of results that a process with this prefix may have, a summary apart.
pub(crate) fn possible_names(prefix: &str) -> Vec<String> {
    records::file_names(&[Format::Csv, Format::Json, Format::Perfetto, Format::Otf2, Format::Rocpd], prefix)
}

fn count(source: &dyn RecordSource) -> Result<RecordCounts> {
    let mut counts = RecordCounts::new();
    source.stream(&mut |record| {
        if let Some(kind) = RecordKind::of(record) {
            *counts.entry(kind).or_default() += 1;
        }
        ControlFlow::Continue(())
    })?;
    Ok(counts)
}

fn summary_file(options: &Options) -> Option<&str> {
    let is_a_stream =
        |name: &str| ["stdout", "stderr"].iter().any(|stream| name.eq_ignore_ascii_case(stream));
    options.summary_output_file.as_deref().filter(|name| !is_a_stream(name))
}

fn write_new(path: PathBuf, text: &str) -> Result<PathBuf> {
    fs::create_dir_all(path.with_file_name("")).at("write", &path)?;
    File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())).at("write", &path)?;
    Ok(path)
}

fn formats(options: &Options, usual: &[Format]) -> Vec<Format> {
    let format = |asked: &OutputFormat| match asked {
        OutputFormat::Csv => Format::Csv,
        OutputFormat::Json => Format::Json,
        OutputFormat::Perfetto => Format::Perfetto,
        OutputFormat::Otf2 => Format::Otf2,
        OutputFormat::Rocpd => Format::Rocpd,
    };
    match &options.output_format[..] {
        [] => usual.to_vec(),
        asked => asked.iter().map(format).collect(),
    }
}

fn settings(options: &Options) -> Settings {
    Settings {
        stats: options.stats,
        kernel_names: match options.name_form() {
            NameForm::Demangled => KernelNames::Demangled,
            NameForm::Mangled => KernelNames::Mangled,
            NameForm::Truncated => KernelNames::Truncated,
        },
        agent_index: match options.agent_index {
            AgentIndex::Relative => records::AgentIndex::Relative,
            AgentIndex::Absolute => records::AgentIndex::Absolute,
            AgentIndex::TypeRelative => records::AgentIndex::TypeRelative,
        },
        group_by_queue: options.group_by_queue,
        capture: Some(CaptureFlags {
            kernel_rename: options.kernel_rename,
            summary: options.summary,
            summary_per_domain: options.summary_per_domain,
        }),
        ..Settings::default()
    }
}

fn summary_settings(options: &Options) -> Result<SummarySettings> {
    Ok(SummarySettings {
        overall: options.summary,
        per_domain: options.summary_per_domain,
        groups: options.summary_groups.iter().map(|group| group.parse()).collect::<Result<_>>()?,
        unit: match options.summary_units {
            SummaryUnit::Nanoseconds => TimeUnit::Nsec,
            SummaryUnit::Microseconds => TimeUnit::Usec,
            SummaryUnit::Milliseconds => TimeUnit::Msec,
            SummaryUnit::Seconds => TimeUnit::Sec,
        },
    })
}
