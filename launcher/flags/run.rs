//! One run of the application with the tool in it.

mod gpu;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use att_capture::Options;
use att_capture::options::{DecodeMode, INVALID_OPTION, keys, parse_duration};
use att_model::{Error, IoContext, Result, printable};
use att_rocm::{GpuChoice, System};
use att_workflow::application::{Application, Ending, Supervisor};
use att_workflow::command_line;
use att_workflow::environment::{self, Variables};
use att_workflow::stack::Stack;
use clap::ValueHint;

use crate::commands::probe;
use crate::libraries;
use crate::output::{USAGE, note, warn};

/// The application, and how to run it.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Running the application", about = None, long_about = None)]
pub struct RunFlags {
    /// Let the application see only this GPU, counted from 0 among the visible ones; `idle` picks one that nothing uses
    #[arg(long, value_name = "N|idle")]
    pub gpu: Option<String>,
    /// The application's working directory
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub cwd: Option<PathBuf>,
    /// End the application after this long (SIGTERM, and SIGKILL 5 s later), and keep what arrived
    #[arg(long, value_name = "SECONDS", value_parser = positive_duration)]
    pub timeout: Option<Duration>,
    /// The application and its arguments
    #[arg(last = true, value_name = "APP", value_hint = ValueHint::CommandWithArguments, help_heading = None)]
    pub application: Vec<OsString>,
}

impl RunFlags {
    /// To be checked before the options, since a flag that takes a list swallows an application with no `--`.
    pub fn require_application(&self) -> Result<()> {
        if self.application.is_empty() {
            let hint = "put it after --, as in: att-launch -- ./app";
            return Err(Error::new(USAGE, "no application was given").hint(hint));
        }
        Ok(())
    }
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?)
        .filter(|time| !time.is_zero())
        .ok_or_else(|| "it must be more than 0".to_owned())
}

/// What a command that starts in `directory` will run on.
pub fn stack_of(command: &[OsString], directory: &Path) -> Stack {
    Stack::of(command, directory, &System::current(), probe::ask_sdk_version)
}

/// The changes to the environment that put the tool library, with these options, into a process.
pub fn tool_environment(options: &Options, stack: &Stack) -> Result<Variables> {
    environment::tool_variables(options, &libraries::TOOL.path()?, stack)
}

/// An application that is ready to run.
#[derive(Debug)]
pub struct Runner<'a> {
    pub flags: &'a RunFlags,
    /// Its working directory, with links resolved.
    pub directory: PathBuf,
    /// What it will run on.
    pub stack: Stack,
    /// What `--gpu` chose.
    pub gpu: Option<GpuChoice>,
    /// What is amiss before anything runs. It has been printed.
    pub warnings: Vec<Error>,
    supervisor: Supervisor,
}

impl<'a> Runner<'a> {
    /// Checks all that can be checked before the application runs with each of `jobs`.
    pub fn prepare(flags: &'a RunFlags, jobs: &[Options]) -> Result<Self> {
        environment::refuse_under_rocprofv3()?;
        jobs.iter().try_for_each(check_ranks)?;
        let directory = flags.cwd.as_deref().unwrap_or(".".as_ref());
        let directory = directory.join(".").canonicalize().at("enter", directory)?;
        let stack = stack_of(&flags.application, &directory);
        let (gpu, mut warnings) = gpu::choose(flags.gpu.as_deref(), jobs, &stack.gpus)?;
        for warning in jobs.iter().flat_map(|options| stack.warnings(options)) {
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        warnings.extend(environment::unread_variables());
        warnings.iter().for_each(warn);
        Ok(Self { flags, directory, stack, gpu, warnings, supervisor: Supervisor::new()? })
    }

    /// What `%pid%`-style keys stand for.
    pub fn keys(&self, options: &Options) -> keys::Process {
        keys::Process { command: self.flags.application.clone(), ..keys::Process::current(options) }
    }

    /// The warning for a dry run whose program is not there.
    pub fn missing_program(&self) -> Option<Error> {
        let program = self.flags.application[0].to_string_lossy();
        let found = if program.contains('/') {
            self.directory.join(&self.flags.application[0]).is_file()
        } else {
            att_rocm::search_path::find_program(&program).is_some()
        };
        (!found).then(|| Error::new("application_not_started", format!("there is no program {program}")))
    }

    /// The flags of this run that are no capture options.
    pub fn own_flags(&self) -> Vec<String> {
        let cwd = self.flags.cwd.as_ref().map(|_| self.directory.display().to_string());
        let timeout = self.flags.timeout.map(|time| time.as_secs_f64().to_string());
        let gpu = self.gpu.as_ref().map(|choice| choice.for_flag.clone());
        let flags = [("--gpu", gpu), ("--cwd", cwd), ("--timeout", timeout)];
        flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten().collect()
    }

    /// Runs the application, whose processes write into `root`.
    pub fn run(&mut self, options: &Options, root: &Path) -> Result<Ending> {
        // With a run id the tool leaves its messages to the launcher.
        let run_id = options.run_id.clone().or_else(|| Some(std::process::id().to_string()));
        let options =
            Options { output: Some(keys::escape(root)), decode: DecodeMode::Off, run_id, ..options.clone() };
        let mut variables = tool_environment(&options, &self.stack)?;
        variables.extend(self.gpu.iter().flat_map(|gpu| environment::gpu_variables(&gpu.for_runtime)));
        let application = Application {
            command: &self.flags.application,
            directory: self.flags.cwd.as_ref().map(|_| &*self.directory),
            timeout: self.flags.timeout,
        };
        if options.on_trigger {
            let trigger = command_line::quoted(&["att-launch", "trigger", &root.to_string_lossy()]);
            note(&printable(&format!("att-launch: armed; to take a trace, run: {trigger}")));
        }
        let on_interrupt = || {
            note("\natt-launch: ending the application and keeping its traces; Ctrl-C again ends everything")
        };
        self.supervisor.run(&application, &variables, on_interrupt)
    }
}

/// Refuses a rank that the job does not have.
fn check_ranks(options: &Options) -> Result<()> {
    let Some((ranks, own)) = options.ranks.as_ref().zip(options.rank()) else {
        return Ok(());
    };
    let highest = ranks.last().unwrap_or(ranks.first());
    // Under a job of one, the launcher may well start a larger one.
    if own.size > 1 && highest >= own.size.into() {
        let message = format!("--ranks names rank {highest}, but the job has only {} ranks", own.size);
        return Err(Error::new(INVALID_OPTION, message).hint(format!("choose from 0 to {}", own.size - 1)));
    }
    Ok(())
}
