//! `att-launch completions`.

use std::process::ExitCode;

use att_model::Result;
use serde_json::json;

use crate::output::Output;

pub const EXAMPLES: &str = "\
Examples:
  att-launch completions bash > ~/.local/share/bash-completion/completions/att-launch
  att-launch completions fish > ~/.config/fish/completions/att-launch.fish";

/// The flags of `completions`.
#[derive(Debug, clap::Args)]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut definition: clap::Command, output: Output) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut definition, "att-launch", &mut script);
        let script = String::from_utf8_lossy(&script);
        output.result(&json!({"shell": self.shell.to_string(), "script": script}), || script.to_string())?;
        Ok(ExitCode::SUCCESS)
    }
}
