//! Options, the dispatch filter, the capture root and its journal.

pub mod extra_counters;
pub mod filter;
pub mod journal;
pub mod layout;
pub mod name_regex;
pub mod offer;
pub mod options;
pub mod records;
pub mod scan;
pub mod secrets;

pub use options::Options;
