//! The command line: which command runs, and how its failure is reported.

use std::ffi::OsString;
use std::process::ExitCode;

use att_model::{Error, Result};
use clap::{Parser, Subcommand};

use crate::output::{FormatFlags, Output, USAGE};
use crate::{bundle, capture, decode, demo, explain, export, inject, machine, view};

/// Learn which instruction stalls an AMD GPU kernel, and why.
#[derive(Debug, Parser)]
#[command(
    name = "att-launch",
    version,
    args_conflicts_with_subcommands = true,
    arg_required_else_help = true
)]
pub struct Cli {
    #[command(flatten)]
    format: FormatFlags,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    #[command(flatten)]
    Capture(capture::Command),
    #[command(flatten)]
    Decode(decode::Command),
    #[command(flatten)]
    Explain(explain::Command),
    #[command(flatten)]
    View(view::Command),
    #[command(flatten)]
    Export(export::Command),
    #[command(flatten)]
    Bundle(bundle::Command),
    #[command(flatten)]
    Inject(inject::Command),
    #[command(flatten)]
    Machine(machine::Command),
    #[command(flatten)]
    Demo(demo::Command),
}

impl Command {
    fn json_when_piped(&self) -> bool {
        match self {
            Self::Capture(command) => command.json_when_piped(),
            Self::Machine(command) => command.json_when_piped(),
            Self::Bundle(_) => true,
            _ => false,
        }
    }

    fn run(self, output: Output) -> Result<ExitCode> {
        match self {
            Self::Capture(command) => command.run(output),
            Self::Decode(command) => command.run(output),
            Self::Explain(command) => command.run(output),
            Self::View(command) => command.run(output),
            Self::Export(command) => command.run(output),
            Self::Bundle(command) => command.run(output),
            Self::Inject(command) => command.run(output),
            Self::Machine(command) => command.run(output),
            Self::Demo(command) => command.run(output),
        }
    }
}

/// Runs the command that `arguments` name.
pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(refusal) => return refuse(&refusal, &arguments),
    };
    let output = Output::new(cli.format, cli.command.as_ref().is_some_and(Command::json_when_piped));
    let outcome = match cli.command {
        Some(command) => command.run(output),
        None => Err(Error::new(USAGE, "no command was given").hint("see att-launch --help")),
    };
    outcome.unwrap_or_else(|error| output.failure(&error))
}

/// Prints help, or a usage error in the form that was asked for.
fn refuse(refusal: &clap::Error, arguments: &[OsString]) -> ExitCode {
    let json = arguments.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    if json && refusal.use_stderr() {
        let text = refusal.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        return Output { json }.failure(&Error::new(USAGE, cause).hint("see att-launch --help"));
    }
    let _ = refusal.print();
    ExitCode::from(if refusal.use_stderr() { 2 } else { 0 })
}
