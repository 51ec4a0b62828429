//! One run of the application with the tool in it.

use std::ffi::OsString;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use att_capture::options::{DecodeMode, LogLevel, keys};
use att_capture::{Options, secrets};
use att_model::{Code, Error, IoContext, Result, printable};
use att_rocm::{GpuChoice, System};

use crate::application::{Application, Ending, Supervisor};
use crate::attach::Attach;
use crate::console::Console;
use crate::injection::tool_variables;
use crate::manifest::Manifest;
use crate::passes::Plan;
use crate::probe::ask_sdk_version;
use crate::question::Surroundings;
use crate::stack::Stack;
use crate::standard_input::RepeatedInput;
use crate::{command_line, environment, gpu_choice, spelling};

/// The application, and how to run it.
#[derive(Debug, Clone)]
pub struct RunSettings {
    /// The program and its arguments; not empty.
    pub application: Vec<OsString>,
    /// The running process whose command that is, if nothing is to be started.
    pub attach: Option<Attach>,
    /// The only GPUs that it is to see, as `--gpu` takes them.
    pub gpu: Option<String>,
    /// Its working directory.
    pub cwd: Option<PathBuf>,
    /// When to end it.
    pub timeout: Option<Duration>,
    /// Gives the tool library's path. That may write a file, so a dry run does not call it.
    pub tool_library: fn() -> Result<PathBuf>,
}

/// An application that is ready to run.
pub(crate) struct Runner<'a> {
    settings: &'a RunSettings,
    console: &'a dyn Console,
    /// Its working directory, with links resolved.
    pub directory: PathBuf,
    /// What it will run on.
    pub stack: Stack,
    /// What `--gpu` chose.
    pub gpu: Option<GpuChoice>,
    /// What is amiss before anything runs. It has been shown.
    pub warnings: Vec<Error>,
    /// Set where each run is to read the same.
    pub input: Option<RepeatedInput>,
    supervisor: Supervisor,
}

impl<'a> Runner<'a> {
    /// Checks all that can be checked before the application runs with each of `jobs`.
    pub fn prepare(settings: &'a RunSettings, jobs: &[Options], console: &'a dyn Console) -> Result<Self> {
        environment::refuse_under_rocprofv3()?;
        jobs.iter().try_for_each(check_ranks)?;
        let directory = settings.cwd.as_deref().unwrap_or(".".as_ref());
        // The dot makes a file fail here, and not when the application starts.
        let directory = directory.join(".").canonicalize().at("enter", directory)?;
        let mut stack = Stack::of(&settings.application, &directory, &System::current(), ask_sdk_version);
        if let Some(root) = jobs[0].rocm_root.as_ref().or(settings.attach.as_ref().map(|it| &it.rocm)) {
            stack.fall_back_on(&std::path::absolute(root).at("find", root)?);
        }
        let (gpu, mut warnings) = gpu_choice::choose(settings.gpu.as_deref(), jobs, &stack.gpus)?;
        for warning in jobs.iter().flat_map(|options| stack.warnings(options)) {
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        // Flags hold for every job, so they are idle only if no job has a use for them.
        if !jobs.iter().any(Options::wants_thread_trace) {
            warnings.extend(jobs.iter().find_map(Options::idle_trace_options));
        }
        warnings.extend(spelling::unread_variables(&jobs[0]));
        warnings.iter().for_each(|warning| console.warn(warning));
        Ok(Self {
            settings,
            console,
            directory,
            stack,
            gpu,
            warnings,
            input: None,
            supervisor: Supervisor::new()?,
        })
    }

    /// Where the application would run, for questions to its SDK.
    pub fn surroundings(&self) -> Surroundings<'_> {
        Surroundings {
            application: &self.settings.application,
            directory: &self.directory,
            stack: &self.stack,
            gpu_variables: self
                .gpu
                .iter()
                .flat_map(|gpu| environment::gpu_variables(&gpu.for_runtime))
                .collect(),
        }
    }

    /// The options of each run that `jobs` take, after the position of its job. It asks the SDK, and refuses what that would.
    pub fn split_into_passes(&mut self, jobs: &[Options]) -> Result<Vec<(usize, Options)>> {
        let Plan { passes, warnings } = Plan::new(jobs, &self.surroundings())?;
        if passes.len() > 1 && self.settings.attach.is_some() {
            let message =
                format!("this takes {} runs of the application, and --attach gives one", passes.len());
            return Err(Code::ConflictingOptions
                .error(message)
                .hint("ask for less; att-launch list --pmc shows what fits"));
        }
        warnings.iter().for_each(|warning| self.console.warn(warning));
        self.warnings.extend(warnings);
        Ok(passes)
    }

    /// As [`Self::split_into_passes`], and tells the user if there are more runs than jobs.
    pub fn plan_passes(&mut self, jobs: &[Options]) -> Result<Vec<(usize, Options)>> {
        let passes = self.split_into_passes(jobs)?;
        if passes.len() > jobs.len() {
            self.console.note(&format!("att-launch: the application is run {} times, for:", passes.len()));
            (1..).zip(&passes).for_each(|(number, (_, pass))| {
                self.console.note(&format!("  {number}. {}", pass.subject()))
            });
        }
        Ok(passes)
    }

    /// The manifest before the application runs with `options`.
    pub fn manifest(&self, options: &Options, root: &Path) -> Manifest {
        let options =
            Options { output: Some(keys::escape(root)), run_id: None, destination: None, ..options.clone() };
        let application = secrets::redacted(&self.settings.application);
        let command = match &self.settings.attach {
            Some(attach) => command_line::command(&options, &attach.flags(), &[""; 0]),
            None => command_line::command(&options, &self.own_flags(), &application),
        };
        Manifest {
            working_directory: self.directory.display().to_string(),
            application,
            command_display: att_model::shell_quoted(&command),
            command,
            root: root.display().to_string(),
            gpu: self.gpu.as_ref().map(|choice| choice.for_runtime.clone()),
            warnings: self.warnings.iter().cloned().map(Into::into).collect(),
            ..Manifest::new(&options)
        }
    }

    /// What `%pid%`-style keys stand for.
    pub fn keys(&self, options: &Options) -> keys::Process {
        keys::Process { command: self.settings.application.clone(), ..keys::Process::current(options) }
    }

    /// The warning for a dry run whose program is not there.
    pub fn missing_program(&self) -> Option<Error> {
        if self.settings.attach.is_some() {
            return None;
        }
        let program = self.settings.application[0].to_string_lossy();
        let found = if program.contains('/') {
            self.directory.join(&self.settings.application[0]).is_file()
        } else {
            att_rocm::search_path::find_program(&program).is_some()
        };
        (!found).then(|| Code::ApplicationNotStarted.error(format!("there is no program {program}")))
    }

    /// The flags of this run that are no capture options.
    pub fn own_flags(&self) -> Vec<String> {
        let cwd = self.settings.cwd.as_ref().map(|_| self.directory.display().to_string());
        let timeout = self.settings.timeout.map(|time| time.as_secs_f64().to_string());
        let gpu = self.gpu.as_ref().map(|choice| choice.for_flag.clone());
        let flags = [("--gpu", gpu), ("--cwd", cwd), ("--timeout", timeout)];
        flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten().collect()
    }

    /// The options travel as variables, so one list shows both.
    fn list_variables(&self, variables: &environment::Variables) {
        self.console.note("att-launch: the application gets these variables:");
        for (name, value) in variables.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))) {
            self.console.note(&printable(&format!("  {name}={}", value.display())));
        }
    }

    /// Runs the application, whose processes write into `root`.
    pub fn run(&mut self, options: &Options, root: &Path) -> Result<Ending> {
        // With a run id the tool leaves its messages to the launcher.
        let run_id = options.run_id.clone().or_else(|| Some(std::process::id().to_string()));
        let options =
            Options { output: Some(keys::escape(root)), decode: DecodeMode::Off, run_id, ..options.clone() };
        let (tool, attach) = ((self.settings.tool_library)()?, self.settings.attach.as_ref());
        let mut variables = tool_variables(&options, &tool, &self.stack)?;
        if let Some(attach) = attach {
            variables = attach.variables(variables, &tool);
        }
        variables.extend(self.gpu.iter().flat_map(|gpu| environment::gpu_variables(&gpu.for_runtime)));
        if options.log == LogLevel::Env {
            self.list_variables(&variables);
        }
        let input = self.input.as_ref().map(RepeatedInput::open).transpose()?;
        let application = Application {
            command: attach
                .map_or(&self.settings.application, |attach| std::slice::from_ref(&attach.program)),
            is_attacher: attach.is_some(),
            input: input.as_ref().map(AsFd::as_fd),
            directory: self.settings.cwd.as_ref().map(|_| &*self.directory),
            timeout: self.settings.timeout,
        };
        if options.on_trigger {
            let trigger = att_model::shell_quoted(&["att-launch", "trigger", &root.to_string_lossy()]);
            self.console.note(&printable(&format!("att-launch: armed; to take a trace, run: {trigger}")));
        }
        let on_interrupt = || {
            self.console.note(match attach {
                Some(_) => "\natt-launch: detaching; the process runs on",
                None => "\natt-launch: ending the application and keeping its traces; Ctrl-C again ends everything",
            })
        };
        self.supervisor.run(&application, &variables, &on_interrupt)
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
        return Err(Code::InvalidOption.error(message).hint(format!("choose from 0 to {}", own.size - 1)));
    }
    Ok(())
}
