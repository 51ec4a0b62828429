//! `att-launch keep-text`, for a tool library that is not to decode. It keeps the disassembler out of the application.

use std::path::PathBuf;
use std::process::ExitCode;

use att_model::Result;

/// The arguments of `keep-text`.
#[derive(Debug, clap::Args)]
pub struct KeepText {
    /// The process's folder
    folder: PathBuf,
}

impl KeepText {
    pub fn run(self) -> Result<ExitCode> {
        att_decode::keep_text(&self.folder).map(|()| ExitCode::SUCCESS)
    }
}
