//! The viewer bundle, the folder that ROCprof Compute Viewer opens: writing, reading and checking it.

pub mod codes;
mod contents;
#[doc(hidden)]
pub mod fuzzing;
mod json;
pub mod names;
mod raw_note;
mod read;
mod sidecar;
pub mod snapshots;
mod validate;
mod write;

pub use contents::{Contents, Role, bundle_name, is_decoded, stats_path};
pub use raw_note::RawNote;
pub use read::Bundle;
pub use read::index::{WaveFile, counter_names};
pub use sidecar::Sidecar;
pub use validate::{
    Checks, Counts, DispatchVerdict, EngineVerdict, Examined, Finding, Level, Progress, RawDepth,
    RawExaminer, UiDirectory, Validation, Verdict, validate, validate_with,
};
pub use write::*;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
