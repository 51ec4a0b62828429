//! rocprofv3's `results.json`.

mod cursor;
mod records;
mod shapes;
mod tables;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use att_model::service::ServiceRecord;
use att_model::{Code, IoContext, Process, Result};

use self::cursor::Cursor;
use self::tables::Tables;
use super::intake::Intake;
use super::recorded::Recorded;
use crate::sheet::as_utf8;

/// A process, as far as its object has been read.
struct Reading {
    source: Recorded,
    tables: Tables,
    /// The keys whose records came before the tables that they need, as in a file whose keys were sorted.
    postponed: Vec<String>,
}

pub(super) fn read(intake: &mut Intake, path: &Path) -> Result<()> {
    let mut processes = Vec::new();
    each_process(path, &mut |cursor| {
        let mut process = Reading {
            source: intake.begin(Process::default()),
            tables: Tables::default(),
            postponed: Vec::new(),
        };
        cursor.object(|cursor, key| match key {
            _ if !holds_records(key) => process.tables.read(cursor, key, &mut process.source),
            _ if process.tables.are_whole() => process.read_records(cursor, intake),
            _ => {
                process.postponed.push(key.to_owned());
                cursor.skip()
            }
        })?;
        processes.push(process);
        Ok(())
    })?;
    if processes.iter().any(|process| !process.postponed.is_empty()) {
        let mut in_turn = processes.iter_mut();
        each_process(path, &mut |cursor| {
            let Some(process) = in_turn.next() else { return cursor.skip() };
            cursor.object(|cursor, key| {
                match holds_records(key) && process.postponed.iter().any(|it| it == key) {
                    true => process.read_records(cursor, intake),
                    false => cursor.skip(),
                }
            })
        })?;
    }
    intake.sources.extend(processes.into_iter().map(|process| process.source));
    Ok(())
}

fn holds_records(key: &str) -> bool {
    matches!(key, "buffer_records" | "callback_records")
}

impl Reading {
    fn read_records(&mut self, cursor: &mut Cursor<impl Read>, intake: &mut Intake) -> io::Result<()> {
        if intake.knows(&self.source.process) {
            return cursor.skip();
        }
        cursor.object(|cursor, list| {
            cursor.texts(|text| {
                records::read(list, text, &self.tables, &mut |record| intake.add(&mut self.source, record))
            })
        })?;
        if self.tables.invalid_samples > 0 {
            intake.add(
                &mut self.source,
                &ServiceRecord::InvalidSamples(std::mem::take(&mut self.tables.invalid_samples)),
            );
        }
        intake.close(&mut self.source).map_err(io::Error::other)
    }
}

type Text = Cursor<Box<dyn Read>>;

/// Calls `take` before the object of each process.
fn each_process(path: &Path, take: &mut dyn FnMut(&mut Text) -> io::Result<()>) -> Result<()> {
    let mut cursor: Text = Cursor::new(Box::new(as_utf8(File::open(path).at("read", path)?)));
    let read = cursor.object(|cursor, key| match key {
        "rocprofiler-sdk-tool" => cursor.list(&mut *take),
        _ => cursor.skip(),
    });
    read.map_err(|cause| {
        cause.downcast().unwrap_or_else(|cause| {
            let message = format!("cannot read {}: {cause}, near byte {}", path.display(), cursor.position());
            Code::RecordsInvalid.error(message)
        })
    })
}
