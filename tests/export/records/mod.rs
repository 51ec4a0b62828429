//! The records of the other services, as rocprofv3's files.

mod command;
mod fixture;
mod reading_back;
mod recordings;
mod tables;
mod timelines;

use att_export::Format;
use att_export::records::{Settings, Written};
use att_model::service::MemoryRecords;
use att_testkit::{TempDir, scratch};

/// Writes the files `x_…` into a new folder.
fn write(records: &MemoryRecords, formats: &[Format], settings: Settings) -> (TempDir, Written) {
    let folder = scratch();
    let written = att_export::records::write(records, formats, folder.path(), "x", &settings).unwrap();
    (folder, written)
}
