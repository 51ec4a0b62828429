//! The real tool library in the replay runtime, without the launcher around it.

mod counter_list;
mod counters;
mod embedding;
mod injection;
mod parameters;
mod pc_sampling;
mod recordings;
pub mod records;
mod selection;
mod servers;
mod stage;
mod strix;
mod tracing;
mod windows;
