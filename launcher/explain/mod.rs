//! The commands that explain a trace.

mod selection;

use std::process::ExitCode;

use att_model::Result;

use crate::output::Output;
pub use selection::Selection;

/// These commands.
#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _output: Output) -> Result<ExitCode> {
        match self {}
    }
}
