//! Records as a rocpd database, with a partition for each process.

mod events;
mod info;

use std::path::Path;

use att_formats::OutputSet;
use att_formats::rocpd::{Database, Writer};
use att_model::service::MemoryRecords;
use att_model::{Error, Process, Result};

use super::settings::Settings;
use super::subject::Subject;

pub(super) fn write(subjects: &[Subject<'_>], output: &OutputSet, name: &Path) -> Result<()> {
    output.create(name)?;
    fill(subjects, &output.draft().join(name)).map_err(|error| Error {
        message: format!("{}: {}", output.path(name).display(), error.message),
        ..error
    })
}

fn fill(subjects: &[Subject<'_>], path: &Path) -> Result<()> {
    let mut database = Database::new(path)?;
    for subject in subjects {
        let process = subject.process;
        // The draft's name is random, which tells apart runs of which nothing else is known.
        database.partition(&(path, &process.host, process.pid), |writer| {
            writer.node +=
                subjects.iter().take_while(|other| other.process.host != process.host).count() as i64;
            events::add(writer, subject)
        })?;
    }
    database.finish()
}

/// Adds a process with the launches that it lists.
pub fn add_process(writer: &mut Writer<'_>, process: Process) -> Result<()> {
    let source = MemoryRecords { process, ..MemoryRecords::default() };
    events::add(writer, &Subject::new(&source, &Settings::default()))
}
