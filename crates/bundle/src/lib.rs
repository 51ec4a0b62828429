//! Writes the viewer bundle.

pub mod names;
mod sidecar;
pub mod snapshots;
#[allow(dead_code)]
mod text;

pub use sidecar::Sidecar;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
