//! `replay` and `probe`, and the hazards that the replay runtime stages.

#[path = "../hazards/mod.rs"]
mod hazards;
mod probe;
mod replay;
mod scene;
mod strictness;
#[path = "../support/mod.rs"]
mod support;
