//! The closing lines that several commands share.

pub mod capture;
pub mod decode;
mod records;
