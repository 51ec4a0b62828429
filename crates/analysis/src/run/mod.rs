//! What the services beside thread trace say of a run: its kernels, calls, GPUs, counters and samples.
//!
//! Each process's records are summed into the tally of its pass. Passes repeat the application, so they are not
//! added: each figure comes from the least disturbed pass that has it.

mod diff;
mod dispatch_table;
mod hardware;
mod metrics;
mod passes;
mod process;
mod report;
mod samples;
mod tally;
mod times;

pub use diff::RunComparison;
pub use hardware::RunSettings;
pub use report::summarise_run;
