//! `att-launch man`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use att_model::{IoContext, Result};
use serde_json::json;

use crate::output::Output;

pub const EXAMPLES: &str = "\
Examples:
  att-launch man | man -l -
  att-launch man --output ~/.local/share/man/man1";

/// The flags of `man`.
#[derive(Debug, clap::Args)]
pub struct Man {
    /// Write that page, and one for each command, into this folder
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Man {
    pub fn run(self, definition: clap::Command, output: Output) -> Result<ExitCode> {
        let mut command = definition.disable_help_subcommand(true);
        command.build();
        if let Some(folder) = &self.output {
            std::fs::create_dir_all(folder).at("create", folder)?;
            let commands =
                std::iter::once(&command).chain(command.get_subcommands().filter(|each| !each.is_hide_set()));
            let pages = commands.map(|each| write_page(each, folder)).collect::<Result<Vec<_>>>()?;
            output.result(&json!({"pages": pages}), || pages.join("\n"))?;
        } else {
            let mut page = Vec::new();
            clap_mangen::Man::new(command).render(&mut page).at("write", "the man page")?;
            let page = String::from_utf8_lossy(&page);
            output.result(&json!({"page": page}), || page.to_string())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn write_page(command: &clap::Command, folder: &Path) -> Result<String> {
    let page = clap_mangen::Man::new(command.clone());
    let path = folder.join(page.get_filename());
    File::create_new(&path).and_then(|mut file| page.render(&mut file)).at("write", &path)?;
    Ok(path.display().to_string())
}
