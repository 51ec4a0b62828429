//! Loops, budgets, waits, rules and diffs: waves in, findings out. `docs/metrics.md` defines each figure.

mod analyse;
mod class;
mod measure;
mod pipe;
mod rules;
mod summary;
mod histogram;
mod isa;
mod loops;
mod model;
mod result;
mod scope;
mod timeline;

pub use analyse::{Analysis, analyse};
pub use class::Class;
pub use isa::matrix::cycles as matrix_cycles;
pub use model::{Model, hot_loop};
pub use result::*;
pub use scope::{Scope, Span, WavePattern};
pub use timeline::{Entry, Iteration, MatrixIssue, MatrixPipe, Slice, Slices, Timeline, Wait};
