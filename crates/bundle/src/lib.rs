//! The viewer bundle, the folder that ROCprof Compute Viewer opens: writing, reading and checking it.

#[doc(hidden)]
pub mod fuzzing;
mod json;
mod places;
mod raw_note;
mod read;
mod sidecar;
pub mod snapshots;
mod stats;
mod validate;
mod write;

pub use att_capture::layout::bundle as names;
pub use places::{BundlePlace, places};
pub use raw_note::RawNote;
pub use read::Bundle;
pub use read::code::read_totals;
pub use read::index::{WaveFile, counter_names};
pub use sidecar::Sidecar;
pub use validate::{
    Checks, Counts, DispatchVerdict, EngineVerdict, Examined, Finding, Level, Progress, RawDepth,
    RawExaminer, UiDirectory, Validation, Verdict, validate,
};
pub use write::*;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
