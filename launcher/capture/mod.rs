//! The commands that run an application, and the manuals of the command line.

mod collect;
mod gpu;
mod kernels;
mod manuals;
mod options;
mod results;
mod run;
mod summary;

use std::process::ExitCode;

use att_model::Result;

use crate::output::Output;

pub use collect::{Collect, Form};
pub use options::{OptionFlags, unsupported_flag};
pub use run::{stack_of, tool_environment};

const COLLECT_EXAMPLES: &str = "\
Examples:
  att-launch collect --gpu idle --kernel-regex gemm --dispatch 6 --output trace --dry-run -- python3 bench.py
  att-launch collect --gpu 2 --kernel-regex gemm --dispatch 6 --output trace --timeout 600 -- python3 bench.py
  att-launch collect --dispatch 6 --ranks 0 --output trace -- mpirun -n 4 ./solver
  att-launch collect -i att.yaml -d trace -- ./app";

const KERNELS_EXAMPLES: &str = "\
Examples:
  att-launch kernels -- ./app
  att-launch kernels --top 10 --after 5 -- python3 train.py";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  att-launch completions bash > ~/.local/share/bash-completion/completions/att-launch
  att-launch completions fish > ~/.config/fish/completions/att-launch.fish";

const MAN_EXAMPLES: &str = "\
Examples:
  att-launch man | man -l -
  att-launch man --output ~/.local/share/man/man1";

/// These commands.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Run an application, trace its kernels, decode and validate; the result goes to standard output
    #[command(after_help = COLLECT_EXAMPLES)]
    Collect(Box<Collect>),
    /// List an application's kernels, and the command that traces the costliest; traces nothing
    #[command(after_help = KERNELS_EXAMPLES)]
    Kernels(Box<kernels::Kernels>),
    /// Print a shell's completions
    #[command(after_help = COMPLETIONS_EXAMPLES, display_order = 900)]
    Completions(manuals::Completions),
    /// Print the man page
    #[command(after_help = MAN_EXAMPLES, display_order = 901)]
    Man(manuals::Man),
}

impl Command {
    pub fn json_when_piped(&self) -> bool {
        matches!(self, Self::Collect(_))
    }

    pub fn run(self, output: Output) -> Result<ExitCode> {
        match self {
            Self::Collect(command) => command.run(output, Form::Collect),
            Self::Kernels(command) => command.run(output),
            Self::Completions(command) => command.run(output),
            Self::Man(command) => command.run(output),
        }
    }
}
