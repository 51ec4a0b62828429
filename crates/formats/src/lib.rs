//! File formats that know no GPU. The tool library does not link them.

pub mod archive;
pub mod rocpd;
