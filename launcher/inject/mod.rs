//! The commands for a tool that is injected without the launcher.

use std::process::ExitCode;

use att_model::Result;

use crate::output::Output;

/// These commands.
#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _output: Output) -> Result<ExitCode> {
        match self {}
    }
}
