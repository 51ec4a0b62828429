//! `att-launch write-results`, for a tool library that no launcher started. It has no writers of its own.

use std::path::PathBuf;
use std::process::ExitCode;

use att_capture::Options;
use att_model::Result;
use att_workflow::results;

use crate::output::warn;
use crate::summary;

/// The options come as variables, as they do to the tool.
#[derive(Debug, clap::Args)]
pub struct WriteResults {
    /// The process's folder, which also gets the files
    folder: PathBuf,
}

impl WriteResults {
    pub fn run(self) -> Result<ExitCode> {
        let options = Options::from_variables(std::env::vars_os())?;
        let results = results::write(&self.folder, &self.folder, &options)?;
        results.warnings.iter().for_each(warn);
        summary::capture::tables(&results.summary, &options)?;
        Ok(ExitCode::SUCCESS)
    }
}
