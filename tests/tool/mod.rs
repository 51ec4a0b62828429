//! The real tool library in the replay runtime, without the launcher around it.

mod counter_list;
mod embedding;
mod injection;
mod parameters;
pub mod records;
mod selection;
mod servers;
mod stage;
mod strix;
mod tracing;
mod windows;
