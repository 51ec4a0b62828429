//! The records of the SDK's other services, as rocprofv3's files. `docs/report.md` describes them.
//!
//! Each format streams the records by itself. What does not fit in memory waits in files beside the output.

mod agents;
mod csv;
mod domain;
mod json;
mod numbers;
mod outcome;
pub(crate) mod rocpd;
mod samples;
mod settings;
mod stats;
mod subject;
mod summary;
pub mod timeline;

use std::path::{Path, PathBuf};

use att_formats::{OutputSet, otf2};
use att_model::Result;
use att_model::service::RecordSource;

use self::subject::Subject;
use crate::Format;

pub use self::csv::Table;
pub use domain::Domain;
pub use outcome::{ExportedProcess, Written};
pub use settings::{AgentIndex, CaptureFlags, KernelNames, Settings};
pub use summary::{DomainGroup, SummarySettings, TimeUnit};

/// Writes a process's results into an existing folder, under rocprofv3's names for `prefix`, which holds no `/`.
///
/// The files appear together or not at all, and none replaces another. If the source has no record of a launch,
/// the database gets the [launches](att_model::Process::launches) that its process lists.
pub fn write(
    source: &dyn RecordSource,
    formats: &[Format],
    folder: &Path,
    prefix: &str,
    settings: &Settings,
) -> Result<Written> {
    let (subjects, output) = ([Subject::new(source, settings)], OutputSet::new(folder)?);
    let mut files = Vec::new();
    for (position, &format) in formats.iter().enumerate() {
        if formats[..position].contains(&format) {
            continue;
        }
        files.extend(match format {
            Format::Csv => csv::write_all(&subjects[0], &output, Path::new(""), prefix)?,
            _ => write_one_file(&subjects, format, formats, &output, results_name(prefix, format).as_ref())?,
        });
    }
    output.publish()?;
    Ok(Written::new(&subjects, formats, files))
}

/// The name of every file and folder that [`write()`] may make.
pub fn file_names(formats: &[Format], prefix: &str) -> Vec<String> {
    let mut names = Vec::new();
    for &format in formats {
        if format == Format::Csv {
            names.extend(Table::all().map(|table| table.file_name(prefix)));
            continue;
        }
        let name = results_name(prefix, format);
        if format == Format::Otf2 {
            names.extend(otf2::companions(name.as_ref()).map(|path| path.display().to_string()));
        }
        names.push(name);
    }
    names
}

/// The text of `--summary`. It is empty if no table is chosen, or if nothing was timed.
pub fn summary(source: &dyn RecordSource, settings: &Settings, tables: &SummarySettings) -> Result<String> {
    let subject = Subject::new(source, settings);
    let mut stats = stats::Stats::default();
    subject.each(|record| {
        stats.add(&subject, record);
        Ok(())
    })?;
    Ok(summary::text(&stats, tables, subject.origin))
}

/// Where an [`export`] goes, by its name in the output's folder.
#[derive(Debug, Clone, Copy)]
pub enum Target<'a> {
    /// One file of any format. For CSV it holds the main table: counters, samples, launches, or else the first.
    File(Format, &'a Path),
    /// One CSV file with that table.
    Table(Table, &'a Path),
    /// A folder with every CSV file of each process. An empty name is the output's own folder.
    Tables(&'a Path),
}

/// Writes the records of any number of processes together.
pub fn export(
    sources: &[&dyn RecordSource],
    target: Target<'_>,
    settings: &Settings,
    output: OutputSet,
) -> Result<Written> {
    let subjects: Vec<_> = sources.iter().map(|source| Subject::new(*source, settings)).collect();
    let written = match target {
        Target::File(Format::Csv, name) => export_table(&subjects, None, &output, name)?,
        Target::Table(table, name) => export_table(&subjects, Some(table), &output, name)?,
        Target::File(format, name) => {
            Written::new(&subjects, &[format], write_one_file(&subjects, format, &[format], &output, name)?)
        }
        Target::Tables(folder) => {
            let mut files = Vec::new();
            for (subject, prefix) in subjects.iter().zip(subject::prefixes(&subjects)) {
                // Readers know a pass by its folder, and would otherwise add up the passes' launches.
                let folder = folder.join(subject.pass.map(|pass| format!("pass_{pass}")).unwrap_or_default());
                files.extend(csv::write_all(subject, &output, &folder, &prefix)?);
            }
            Written::new(&subjects, &[Format::Csv], files)
        }
    };
    if written.processes.iter().all(|process| process.records == 0) {
        return Err(outcome::no_records());
    }
    output.publish()?;
    Ok(written)
}

fn export_table(
    subjects: &[Subject<'_>],
    wanted: Option<Table>,
    output: &OutputSet,
    name: &Path,
) -> Result<Written> {
    let (table, other_tables) = csv::choose(subjects, wanted)?;
    csv::write_one(subjects, table, output, name)?;
    Ok(Written {
        table: Some(table),
        other_tables,
        ..Written::new(subjects, &[Format::Csv], vec![output.path(name)])
    })
}

/// Gives the file's path, and after it those of its companions.
fn write_one_file(
    subjects: &[Subject<'_>],
    format: Format,
    all_formats: &[Format],
    output: &OutputSet,
    name: &Path,
) -> Result<Vec<PathBuf>> {
    let mut files = vec![output.path(name)];
    match format {
        Format::Csv => csv::write_one(subjects, csv::choose(subjects, None)?.0, output, name)?,
        Format::Json => json::write(subjects, all_formats, output, name)?,
        Format::Rocpd => rocpd::write(subjects, output, name)?,
        Format::Perfetto => timeline::perfetto::write(subjects, output, name)?,
        Format::Otf2 => {
            timeline::otf2::write(subjects, output, name)?;
            files.extend(otf2::companions(&files[0]));
        }
    }
    Ok(files)
}

fn results_name(prefix: &str, format: Format) -> String {
    format!("{prefix}_results.{}", format.extension())
}
