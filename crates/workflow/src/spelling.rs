//! From a command's flags, input file and variables to its jobs, and whether it speaks as rocprofv3 does.

mod variables;

use std::ffi::OsString;
use std::path::PathBuf;

use att_capture::Options;
use att_capture::options::{Definition, Group, Layout};
use att_model::{Error, Result};

pub(crate) use self::variables::unread as unread_variables;
use crate::console::Console;
use crate::input_file::{self, Job};

const PMC: &str = "pmc";

/// One job of a command, which may take several runs of the application.
#[derive(Debug, Clone)]
pub struct Task {
    /// Its options.
    pub options: Options,
    /// What the name of its folder starts with, where rocprofv3 makes one even for a single run.
    pub pass_folder: Option<&'static str>,
}

impl From<Options> for Task {
    fn from(options: Options) -> Self {
        Self { options, pass_folder: None }
    }
}

/// The capture options of a command line.
#[derive(Debug, Clone, Default)]
pub struct Spelling {
    /// The options that were given as flags, each with its value.
    pub flags: Vec<(&'static Definition, OsString)>,
    /// The input file.
    pub input: Option<PathBuf>,
    /// Run without the file's options that cannot be had.
    pub skip_unsupported: bool,
    /// `--output` was given, which is ours alone.
    pub names_root: bool,
    /// `-d` or `-o` was given, or their long forms.
    pub names_files_as_rocprofv3: bool,
    /// The command makes a capture, and so can stand in for rocprofv3.
    pub may_stand_in: bool,
}

impl Spelling {
    /// Each job of the input file, or else the only one. Flags override the file,
    /// and the file overrides variables.
    pub fn tasks(&self, console: &dyn Console) -> Result<Vec<Task>> {
        let jobs = match &self.input {
            Some(path) => input_file::read(path)?,
            None => vec![Job::default()],
        };
        self.report_unsupported(&jobs, console)?;
        if !self.has_flag(PMC) || !jobs.iter().any(|job| job.sets(PMC)) {
            return jobs.iter().map(|job| self.task(job)).collect();
        }
        // As in rocprofv3, the file's counters are collected after those of the flag, and not in their place.
        let by_flag = self.task(&Job { is_counter_line: false, ..jobs[0].clone() });
        let mut rest = self.clone();
        rest.flags.retain(|(option, _)| option.key != PMC);
        [by_flag].into_iter().chain(jobs.iter().map(|job| rest.task(job))).collect()
    }

    fn task(&self, job: &Job) -> Result<Task> {
        let options = self.merge(job)?;
        let has_folder =
            options.layout == Layout::Rocprofv3 && self.input.is_some() && !options.pmc.is_empty();
        let pass_folder = has_folder.then_some(if job.is_counter_line { "pmc_" } else { "pass_" });
        Ok(Task { options, pass_folder })
    }

    fn has_flag(&self, key: &str) -> bool {
        self.flags.iter().any(|(option, _)| option.key == key)
    }

    fn merge(&self, job: &Job) -> Result<Options> {
        let mut options = Options::default();
        if self.stands_in(job) {
            options.layout = Layout::Rocprofv3;
            variables::apply(&mut options)?;
        }
        let layout = options.layout;
        options.set_variables(std::env::vars_os())?;
        // The variables of a launcher around this one say nothing of how this command is spelt.
        if options.run_id.is_some() {
            options.layout = layout;
        }
        job.apply(&mut options)?;
        for (option, value) in &self.flags {
            option.set(&mut options, &format!("--{}", option.flag()), value)?;
        }
        if options.layout == Layout::Rocprofv3 {
            variables::add_formats(&mut options)?;
        }
        options.validate()?;
        Ok(options)
    }

    /// Whether the job is spelt as for rocprofv3. Whichever of flag, file and variable names the folder decides.
    fn stands_in(&self, job: &Job) -> bool {
        let names_root = match (self.has_flag("output"), job.sets("output")) {
            (true, _) => self.names_root,
            (false, true) => job.names_root,
            (false, false) => std::env::var_os("ROCP_ATT_OUTPUT").is_some_and(|root| !root.is_empty()),
        };
        let names_service = self.flags.iter().any(|(option, _)| {
            matches!(option.group, Group::Tracing | Group::Counting)
                || ["thread_trace", "kokkos_trace"].contains(&option.key)
        });
        let is_spelt_so = names_service || self.names_files_as_rocprofv3 || self.input.is_some();
        self.may_stand_in && !names_root && is_spelt_so
    }

    fn report_unsupported(&self, jobs: &[Job], console: &dyn Console) -> Result<()> {
        jobs.iter().flat_map(|job| &job.notes).for_each(|note| console.warn(note));
        let unsupported: Vec<&Error> = jobs.iter().flat_map(|job| &job.unsupported).collect();
        let Some(first) = unsupported.first().filter(|_| !self.skip_unsupported) else {
            unsupported.into_iter().for_each(|refusal| console.warn(refusal));
            return Ok(());
        };
        let lines: Vec<String> = unsupported.iter().map(ToString::to_string).collect();
        Err(Error::new(&first.code, lines.join("\n"))
            .hint("change the file, or add --skip-unsupported to run without these"))
    }
}
