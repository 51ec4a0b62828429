//! The commands that look at this machine, or stand in for its GPU.

use std::process::ExitCode;

use att_model::Result;

use crate::output::Output;

/// These commands.
#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn json_when_piped(&self) -> bool {
        match *self {}
    }

    pub fn run(self, _output: Output) -> Result<ExitCode> {
        match self {}
    }
}
