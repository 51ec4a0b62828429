//! The commands that look at this machine, or stand in for its GPU.

mod probe;
mod replay;

use std::process::ExitCode;

use att_model::Result;

pub use self::probe::{ask_sdk_version, capability};
use crate::output::Output;

/// These commands.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Show which ROCm libraries and GPUs this machine has, and which GPUs are idle
    Probe(probe::Arguments),
    /// Play a recorded capture as a GPU application would run it, with no GPU
    Replay(Box<replay::Arguments>),
}

impl Command {
    pub fn json_when_piped(&self) -> bool {
        matches!(self, Self::Probe(arguments) if !arguments.self_test)
    }

    pub fn run(self, output: Output) -> Result<ExitCode> {
        match self {
            Self::Probe(arguments) => arguments.run(output),
            Self::Replay(arguments) => arguments.run(output),
        }
    }
}
