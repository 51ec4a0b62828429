//! The commands that check, pack and measure a finished capture.

mod package;
mod validate;
mod window;

use std::process::ExitCode;

use att_model::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::Output;

/// These commands.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Check a capture, or one UI folder, and give a verdict on each dispatch
    #[command(after_help = validate::EXAMPLES)]
    Validate(validate::Validate),
    /// Validate a capture, then pack it into a reproducible archive with a checksum
    #[command(after_help = package::EXAMPLES)]
    Package(package::Package),
    /// Give the clock range of some loop iterations in one wave, and the cycles of each
    #[command(after_help = window::EXAMPLES)]
    Window(Box<window::Window>),
}

impl Command {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        match self {
            Self::Validate(command) => command.run(output),
            Self::Package(command) => command.run(output),
            Self::Window(command) => command.run(output),
        }
    }
}

/// Counts bytes on a terminal, until it is dropped.
fn progress_bar(activity: &'static str, total: Option<u64>) -> ProgressBar {
    let template =
        if total.is_some() { "{msg} {bar:30} {bytes} of {total_bytes}" } else { "{spinner} {msg} {bytes}" };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar = bar.with_style(style).with_message(activity).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(100));
    }
    bar
}
