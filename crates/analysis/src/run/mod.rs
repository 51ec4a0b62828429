//! What the services beside thread trace say of a run: its kernels, calls, GPUs, counters and samples.
//!
//! Each process's records are summed into the tally of its pass. Passes repeat the application, so they are not
//! added: each figure comes from the least disturbed pass that has it.

mod activity;
mod counter_bound;
mod diff;
mod dispatch_table;
mod hardware;
mod host;
mod idle;
mod intervals;
mod launch_list;
mod launches;
mod metrics;
mod needed_counters;
mod passes;
mod process;
mod report;
mod samples;
mod spans;
mod speed_of_light;
mod tally;

pub(crate) use counter_bound::{BUSY, SATURATED};
pub(crate) use diff::compare_times;
pub use hardware::RunSettings;
pub(crate) use launch_list::work_items;
pub use needed_counters::needed_counters;
pub use report::summarise_run;
