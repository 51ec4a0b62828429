//! Writes a bundle.
//!
//! A [`BundleWriter`] takes the waves of one dispatch from any number of threads, in any order, and
//! writes the same bytes. What must wait for the end is spilled to disk, not held in memory.

mod code;
mod engine;
mod extent;
mod index;
mod line;
mod occupancy;
mod replace;
mod spill;
mod staging;
mod states;
pub(crate) mod text;
mod waitcnt;
mod wave;
mod writer;

pub use code::{FunctionMarker, RowCost};
pub use engine::{EngineFiles, EngineWriter};
pub use occupancy::KernelNumbers;
pub use staging::{OutputFolder, Presence};
pub use writer::{BundleWriter, Closing};
