//! The flags that say how the application is run.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use att_capture::options::parse_duration;
use att_model::{Code, Result};
use att_workflow::runner::RunSettings;
use clap::ValueHint;

use crate::libraries;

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
    /// To be called before the options are read, since a flag that takes a list swallows an application with no `--`.
    pub fn settings(&self) -> Result<RunSettings> {
        if self.application.is_empty() {
            let hint = "put it after --, as in: att-launch -- ./app";
            return Err(Code::Usage.error("no application was given").hint(hint));
        }
        let Self { gpu, cwd, timeout, application } = self.clone();
        Ok(RunSettings {
            application,
            attach: None,
            gpu,
            cwd,
            timeout,
            tool_library: || libraries::TOOL.path(),
        })
    }
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    let time = parse_duration(text)?;
    if time.is_zero() { Err("it must be more than 0".to_owned()) } else { Ok(time) }
}
