//! From files of any format to a [`RecordSource`] for each process.
//!
//! Each file is read once, the fullest format first, and what a fuller one has given already is passed over.
//! The records of rocprofv3's files wait in a nameless temporary file, so memory does not grow with them.

mod agents;
mod csv;
mod database;
mod file;
mod intake;
mod json;
mod listed_samples;
mod own;
mod recorded;
mod sample_listing;
mod sample_names;
mod spool;
mod table_kind;
mod twins;

use std::sync::Arc;

use att_model::service::RecordSource;

pub(crate) use self::file::{Format, ResultFile};
use self::intake::Intake;
pub(crate) use self::intake::Problem;
pub(crate) use self::own::JournalAlone;
pub use self::own::{ProcessRecords, process_records};
use crate::scratch::Scratch;

/// The processes that have records, and what went wrong on the way.
pub(crate) fn read(
    files: &[ResultFile],
    scratch: &Arc<Scratch>,
    journal_alone: JournalAlone,
) -> (Vec<Box<dyn RecordSource>>, Vec<Problem>) {
    let mut intake = Intake::new(scratch);
    let tables = csv::Tables::new(files, &mut intake);
    for format in [Format::Journal, Format::Json, Format::Database, Format::SampleListing] {
        for file in files.iter().filter(|file| file.format == format) {
            intake.attempt(file, |intake, path| match format {
                Format::Journal => own::read(intake, path, journal_alone),
                Format::Json => json::read(intake, path),
                Format::Database => database::read(intake, path),
                _ => listed_samples::read(intake, path),
            });
        }
    }
    tables.read(&mut intake);
    intake.finish()
}
