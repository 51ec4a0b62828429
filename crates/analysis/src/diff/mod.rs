//! Before and after. Nothing is matched by address, so a comparison survives recompiling.

mod captures;
mod comparison;
mod decoders;
mod diagnosis;
mod gate;
mod groups;
mod interval;
mod kernels;
mod launches;
mod pair;
mod pairing;
mod runs;
mod verdict;
mod work;

pub use captures::CaptureComparison;
pub use comparison::{Comparison, compare};
pub use gate::Gate;
pub(crate) use interval::student_t;
