//! From a command's flags, input file and variables to its jobs, and whether it speaks as rocprofv3 does.

mod variables;

use std::ffi::OsString;
use std::path::PathBuf;

use att_capture::Options;
use att_capture::options::{Definition, Layout};
use att_model::{Error, Result};

pub(crate) use self::variables::unread as unread_variables;
use crate::console::Console;
use crate::input_file::{self, Job};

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
    /// The options of each job of the input file, or else of the only one. Flags override the file,
    /// and the file overrides variables.
    pub fn jobs(&self, console: &dyn Console) -> Result<Vec<Options>> {
        let jobs = match &self.input {
            Some(path) => input_file::read(path)?,
            None => vec![Job::default()],
        };
        self.report_unsupported(&jobs, console)?;
        jobs.iter().map(|job| self.merge(job)).collect()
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
        options.validate()?;
        Ok(options)
    }

    /// Whether the job is spelt as for rocprofv3. Whichever of flag, file and variable names the folder decides.
    fn stands_in(&self, job: &Job) -> bool {
        let has_flag = |key| self.flags.iter().any(|(option, _)| option.key == key);
        let names_root = match (has_flag("output"), job.sets("output")) {
            (true, _) => self.names_root,
            (false, true) => job.names_root,
            (false, false) => std::env::var_os("ROCP_ATT_OUTPUT").is_some_and(|root| !root.is_empty()),
        };
        self.may_stand_in && !names_root && (self.names_files_as_rocprofv3 || self.input.is_some())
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
