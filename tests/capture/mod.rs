//! The bare form, `collect` and `kernels`, end to end on the replay runtime.

mod attach;
mod bare_form;
mod collect;
mod counters;
mod failures;
mod gpus;
mod in_place;
mod jobs;
mod launch_numbers;
mod manuals;
mod processes;
mod results;
mod rocprofv3;
mod selection;
mod signals;
pub mod site;
mod stacks;
mod storage;
