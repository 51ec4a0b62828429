//! The commands that explain a trace.

mod diff;
mod report;
mod selection;

use std::process::ExitCode;

use att_model::Result;
use att_report::Format;

use crate::output::Output;
pub use selection::Selection;

/// These commands.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Say which instruction stalls a kernel, why, and what to try
    #[command(after_help = report::EXAMPLES)]
    Report(report::Report),
    /// Say whether a change made a kernel faster, and where its stalls moved
    #[command(after_help = diff::EXAMPLES)]
    Diff(diff::Diff),
}

impl Command {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        match self {
            Self::Report(command) => command.run(output),
            Self::Diff(command) => command.run(output),
        }
    }
}

fn format(markdown: bool) -> Format {
    if markdown { Format::Markdown } else { Format::Text }
}
