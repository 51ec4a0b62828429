//! Writes the viewer bundle: the folder that ROCprof Compute Viewer opens, and its statistics.
//!
//! A [`BundleWriter`] takes the waves of one dispatch from any number of threads, in any order, and
//! writes the same bytes. What must wait for the end is spilled to disk, not held in memory.

mod code;
mod engine;
mod extent;
mod index;
pub mod names;
mod occupancy;
mod replace;
mod sidecar;
pub mod snapshots;
mod spill;
mod staging;
mod states;
mod text;
mod waitcnt;
mod wave;
mod writer;

pub use code::{FunctionMarker, RowCost};
pub use engine::{EngineFiles, EngineWriter};
pub use extent::BUNDLE_HAS_MORE;
pub use occupancy::KernelNumbers;
pub use sidecar::Sidecar;
pub use staging::{OutputFolder, Presence};
pub use writer::{BundleWriter, Closing};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
