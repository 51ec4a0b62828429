//! File formats that know no GPU. The tool library does not link them.

pub mod archive;
mod gzip;
mod lanes;
pub mod otf2;
mod output_file;
mod output_set;
pub mod perfetto;
pub mod rocpd;
mod span;
pub mod table;
mod text_ids;

pub use gzip::{GzipBlock, GzipWriter};
pub use output_file::OutputFile;
pub use output_set::OutputSet;
pub use span::{TrackSpan, Value};
pub use text_ids::TextIds;
