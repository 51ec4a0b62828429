//! Reads and writes rocpd databases, the SQLite format of rocprofv3 and ROCm Optiq.
//!
//! [`read`] and [`check`] never change a database and leave no file beside it. A [`Writer`] takes
//! rows and timeline tracks.

mod read;
mod read_records;
mod redact;
mod schema;
mod tracks;
mod views;
mod write;

pub use read::{Partition, Reader, check, read, read_some};
pub use redact::{Redacted, copy_without_arguments};
pub use tracks::{Counter, EventId, Thread};
pub use write::{Database, StringId, Writer, fill};

/// How the name of a results database ends.
pub const FILE_SUFFIX: &str = "_results.db";
