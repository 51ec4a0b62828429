//! From an application to all the evidence on its costliest kernels, in one root.
//!
//! The first run is only timed. It shows which launches matter, and the later runs measure those alone.

mod chosen;
mod counter_sets;
mod plan;
mod profiled;
mod profiler;
mod settings;
mod traces;

pub use profiled::{Profiled, TopKernels};
pub use profiler::{Profiler, planned_runs};
pub use settings::Settings;
