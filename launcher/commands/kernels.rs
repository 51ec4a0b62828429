//! `kernels`: lists what an application launches, and traces nothing.

use std::process::ExitCode;

use att_capture::Options;
use att_model::{IoContext, Origin, Result, printable};
use att_workflow::diagnose::{self, Evidence};
use att_workflow::kernels::{self, KernelRow};
use att_workflow::{command_line, processes};
use serde::Serialize;

use crate::flags::{OptionFlags, RunFlags, Runner};
use crate::output::{Output, warn};

pub const EXAMPLES: &str = "\
Examples:
  att-launch kernels -- ./app
  att-launch kernels --top 10 --after 5 -- python3 train.py";

/// The flags of `kernels`.
#[derive(Debug, clap::Args)]
pub struct Kernels {
    /// Show only the N costliest kernels
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    options: OptionFlags<false>,
    #[command(flatten)]
    run: RunFlags,
}

#[derive(Serialize)]
struct Listing {
    kernels: Vec<KernelRow>,
    /// How many `--top` left out.
    omitted: usize,
    origin: Origin,
    returncode: u8,
    command: Option<Vec<String>>,
    command_display: Option<String>,
}

impl Kernels {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        self.run.require_application()?;
        let options = self.options.options()?;
        let listing_only = Options { list_only: true, ..options.clone() };
        let mut runner = Runner::prepare(&self.run, std::slice::from_ref(&listing_only))?;
        let scratch =
            tempfile::Builder::new().prefix("att-kernels-").tempdir().at("write to", std::env::temp_dir())?;
        let ending = runner.run(&listing_only, scratch.path())?;
        let (processes, unreadable) = processes::read(scratch.path(), None)?;
        unreadable.iter().for_each(warn);
        diagnose::process_problems(&processes).iter().for_each(|problem| warn(&problem.error));

        let mut kernels = kernels::list(&processes);
        let suggested = kernels::suggest(&options, &processes, &kernels);
        let command = suggested
            .map(|options| command_line::command(&options, &runner.own_flags(), &self.run.application));
        let nothing_ran = kernels.is_empty();
        let omitted = kernels.split_off(self.top.unwrap_or(usize::MAX).min(kernels.len())).len();
        let listing = Listing {
            kernels,
            omitted,
            origin: processes.iter().map(|process| process.journal.process.origin).max().unwrap_or_default(),
            returncode: ending.exit_code(),
            command_display: command.as_deref().map(command_line::quoted),
            command,
        };
        let obstacle = runner.stack.obstacle();
        let evidence = Evidence {
            options: &options,
            processes: &processes,
            dispatches: &[],
            obstacle: obstacle.as_ref(),
            gpus: &runner.stack.gpus,
        };
        let why_empty = diagnose::diagnose(&evidence).failure.filter(|_| nothing_ran).map(|why| why.error);
        let failure = match ending.failure() {
            Some(mut failure) => {
                // What kept the tool out may well be why the application failed.
                obstacle.iter().filter(|_| processes.is_empty()).for_each(warn);
                failure.hint = runner.stack.crash_hint(&ending, &listing_only, &processes).or(failure.hint);
                Some(failure)
            }
            None => why_empty,
        };
        if failure.is_none() || !(output.json || nothing_ran) {
            output.result(&listing, || listing.text())?;
        }
        Ok(failure.map_or(ExitCode::SUCCESS, |error| {
            output.failure_with(&error, &listing);
            ExitCode::from(ending.exit_code().max(1))
        }))
    }
}

impl Listing {
    fn text(&self) -> String {
        let mut lines: Vec<String> = self
            .origin
            .label()
            .map(|label| format!("({label}; the times are modelled)"))
            .into_iter()
            .collect();
        lines.push(kernels::table(&self.kernels).trim_end().to_owned());
        lines.extend((self.omitted > 0).then(|| format!("and {} more", self.omitted)));
        lines.push(match &self.command_display {
            Some(command) => {
                format!("\nTo trace the costliest kernel in steady state:\n  {}", printable(command))
            }
            None => "\nThe filters let none of these launches through.".to_owned(),
        });
        lines.join("\n")
    }
}
