//! The commands for a tool that is injected without the launcher.

mod env;
mod trigger;

use std::process::ExitCode;

use att_model::Result;

use crate::output::Output;

const ENV_EXAMPLES: &str = "\
Examples:
  (eval \"$(att-launch env --kernel-regex gemm --dispatch 6 --output trace)\"; ./app)
  att-launch env --on-trigger --output trace -- venv/bin/python > att.env
  att-launch env --json --kernel-regex gemm";

const TRIGGER_EXAMPLES: &str = "\
Examples:
  att-launch --on-trigger --output trace -- ./server &
  att-launch trigger trace --kernel-regex attention
  att-launch trigger trace --count 3 --label after-warm-up --timeout 120";

/// These commands.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print the variables that inject the tool into any application, without the launcher
    #[command(after_help = ENV_EXAMPLES)]
    Env(Box<env::Env>),
    /// Take a trace now from an application that runs with --on-trigger, and decode it
    #[command(after_help = TRIGGER_EXAMPLES)]
    Trigger(Box<trigger::Trigger>),
}

impl Command {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        match self {
            Self::Env(command) => command.run(output),
            Self::Trigger(command) => command.run(output),
        }
    }
}
