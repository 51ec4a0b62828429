//! Runs an application to list its kernels, and traces nothing.

mod rows;

use att_capture::Options;
use att_model::{Error, IoContext, Origin, Result};
use serde::Serialize;

pub use self::rows::{KernelRow, list, suggest, table};
use crate::application::Ending;
use crate::command_line;
use crate::console::Console;
use crate::diagnose::{self, Evidence};
use crate::processes::{self, TracedProcess};
use crate::runner::{RunSettings, Runner};
use crate::stack::Stack;

/// What an application launched.
#[derive(Debug, Serialize)]
pub struct Listing {
    /// The costliest first.
    pub kernels: Vec<KernelRow>,
    /// How many more there are.
    pub omitted: usize,
    /// Where the times come from.
    pub origin: Origin,
    /// The application's exit status.
    pub returncode: u8,
    /// The command that traces the costliest kernel that the filters let through.
    pub command: Option<Vec<String>>,
    /// The same, quoted for a shell.
    pub command_display: Option<String>,
    /// How the application failed, or else why it launched nothing.
    #[serde(skip)]
    pub failure: Option<Error>,
}

impl Listing {
    /// Runs the application, and keeps the `top` costliest kernels.
    pub fn take(run: &RunSettings, options: &Options, top: usize, console: &dyn Console) -> Result<Self> {
        let listing_only = Options { list_only: true, ..options.without_measuring() };
        let mut runner = Runner::prepare(run, std::slice::from_ref(&listing_only), console)?;
        let scratch =
            tempfile::Builder::new().prefix("att-kernels-").tempdir().at("write to", std::env::temp_dir())?;
        let ending = runner.run(&listing_only, scratch.path())?;
        let (processes, unreadable) = processes::read(scratch.path(), None)?;
        unreadable.iter().for_each(|cause| console.warn(cause));
        diagnose::process_problems(&processes).iter().for_each(|problem| console.warn(&problem.error));

        let mut kernels = list(&processes);
        let command = suggest(options, &processes, &kernels)
            .map(|options| command_line::command(&options, &runner.own_flags(), &run.application));
        let mut failure = application_failure(&ending, &listing_only, &processes, &runner.stack, console);
        if failure.is_none() && kernels.is_empty() {
            failure = why_nothing_ran(options, &processes, &runner.stack);
        }
        let omitted = kernels.len().saturating_sub(top);
        kernels.truncate(top);
        Ok(Self {
            kernels,
            omitted,
            origin: processes.iter().map(|process| process.journal.header.origin).max().unwrap_or_default(),
            returncode: ending.exit_code(),
            command_display: command.as_deref().map(att_model::shell_quoted),
            command,
            failure,
        })
    }

    /// Whether no kernel was launched at all.
    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty() && self.omitted == 0
    }
}

fn application_failure(
    ending: &Ending,
    options: &Options,
    processes: &[TracedProcess],
    stack: &Stack,
    console: &dyn Console,
) -> Option<Error> {
    let mut failure = ending.failure()?;
    // What kept the tool out may well be why the application failed.
    if processes.is_empty()
        && let Some(obstacle) = stack.obstacle()
    {
        console.warn(&obstacle);
    }
    failure.hint = stack.crash_hint(ending, options, processes).or(failure.hint);
    Some(failure)
}

fn why_nothing_ran(options: &Options, processes: &[TracedProcess], stack: &Stack) -> Option<Error> {
    let obstacle = stack.obstacle();
    let evidence =
        Evidence { options, processes, dispatches: &[], obstacle: obstacle.as_ref(), gpus: &stack.gpus };
    diagnose::diagnose(&evidence).failure.map(|finding| finding.error)
}
