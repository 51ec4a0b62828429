//! `replay` and `probe`, and the hazards that the replay runtime stages.

mod probe;
mod replay;
pub mod scene;
mod strictness;
