//! Reads and validates viewer bundles.

pub mod codes;
mod json;
mod read;

pub use read::Bundle;
pub use read::index::WaveFile;
