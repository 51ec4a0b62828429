//! File formats that know no GPU. The tool library does not link them.

pub mod archive;
mod output_file;
pub mod perfetto;
pub mod rocpd;
mod span;
pub mod table;

pub use output_file::OutputFile;
pub use span::{TrackSpan, Value};
