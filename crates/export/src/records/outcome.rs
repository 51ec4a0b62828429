//! What was written, and what was left out.

use std::path::PathBuf;

use att_model::{Code, Error, Origin, counted};
use serde::Serialize;

use super::csv::Table;
use super::subject::{Subject, Tally};
use crate::Format;

/// The outcome of writing records.
#[derive(Debug, Clone, Default)]
pub struct Written {
    /// The new files. The folder of an OTF2 archive is among them.
    pub files: Vec<PathBuf>,
    /// The processes in them.
    pub processes: Vec<ExportedProcess>,
    /// The table of a single CSV file.
    pub table: Option<Table>,
    /// The others that it could have held.
    pub other_tables: Vec<Table>,
    /// What the user should know.
    pub warnings: Vec<Error>,
}

/// One process whose records were written.
#[derive(Debug, Clone, Serialize)]
pub struct ExportedProcess {
    /// Its machine.
    pub host: Option<String>,
    /// Its id.
    pub pid: Option<u32>,
    /// Its rank in a job.
    pub rank: Option<u32>,
    /// Where its records come from.
    pub origin: Origin,
    /// How many it has, of every kind.
    pub records: u64,
}

impl Written {
    pub(super) fn new(subjects: &[Subject<'_>], formats: &[Format], files: Vec<PathBuf>) -> Self {
        let describe = |subject: &Subject<'_>| ExportedProcess {
            host: subject.process.host.clone(),
            pid: att_model::known(subject.process.pid),
            rank: subject.process.rank,
            origin: subject.origin,
            records: subject.tally.get().all,
        };
        let warnings = left_out(subjects, formats).into_iter().collect();
        Self { files, processes: subjects.iter().map(describe).collect(), warnings, ..Self::default() }
    }
}

pub(super) fn no_records() -> Error {
    Code::NothingSelected.error("the run has no record to export").hint(
        "give the traces that its statistics were made from; `att-launch report` reads statistics alone",
    )
}

fn left_out(subjects: &[Subject<'_>], formats: &[Format]) -> Option<Error> {
    if formats.contains(&Format::Csv) || formats.contains(&Format::Json) {
        return None;
    }
    let total = |kind: fn(Tally) -> u64| subjects.iter().map(|subject| kind(subject.tally.get())).sum();
    let mut kinds = vec![(total(|it| it.samples), "PC sample"), (total(|it| it.spm), "SPM record")];
    if !formats.contains(&Format::Rocpd) {
        kinds.push((total(|it| it.untimed), "untimed launch record"));
        if !formats.contains(&Format::Perfetto) {
            kinds.push((total(|it| it.counters), "counter record"));
        }
    }
    let amounts: Vec<_> =
        kinds.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)).collect();
    let names: Vec<_> = formats.iter().map(|format| format!(".{}", format.extension())).collect();
    let message = format!("a {} file has no place for {}", names.join(" or "), amounts.join(" and "));
    (!amounts.is_empty()).then(|| Code::RecordsLeftOut.error(message))
}
