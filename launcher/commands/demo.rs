//! `demo`: the main job on a synthetic capture.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};
use std::{env, process};

use att_capture::options::keys;
use att_demo::Variant;
use att_model::{Error, IoContext, Origin, Result, printable};
use att_workflow::{command_line, root};
use serde_json::Value;

use super::view::View;
use crate::output::{Output, note, print};

pub const EXAMPLES: &str = "\
Examples:
  att-launch demo --output slow
  att-launch demo --tuned --output tuned
  att-launch diff slow tuned";

/// The page's name in the capture root.
const PAGE: &str = "view.html";

/// The flags of `demo`.
#[derive(Debug, clap::Args)]
pub struct Demo {
    /// Trace the second version of the kernel, which prefetches the next tile
    #[arg(long)]
    tuned: bool,
    /// A new or empty folder for the capture [default: att-demo or att-demo-tuned]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Demo {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let folder = self.folder()?;
        let root = std::path::absolute(&folder).at("find", &folder)?;
        let recording =
            tempfile::Builder::new().prefix("att-demo-").tempdir().at("write in", env::temp_dir())?;
        att_demo::write_capture(recording.path(), if self.tuned { Variant::Tuned } else { Variant::Slow })?;
        note(&format!("att-launch demo: this trace is {}.", Origin::Synthetic.label().unwrap_or_default()));

        let collected = collect(recording.path(), &root, output)?;
        if !collected.status.success() {
            // It has said why.
            print(&String::from_utf8_lossy(&collected.stdout))?;
            return Ok(ExitCode::FAILURE);
        }
        let page = View::whole(&root, root.join(PAGE)).write()?;
        let mut manifest: serde_json::Map<String, Value> =
            serde_json::from_slice(&collected.stdout).unwrap_or_default();
        manifest.insert("page".into(), page.output.as_str().into());
        output.result(&manifest, || format!("{}\n\n{}", self.next_step(&folder), page.describe()))?;
        Ok(ExitCode::SUCCESS)
    }

    /// The chosen folder, or the first free one of the default's series.
    fn folder(&self) -> Result<PathBuf> {
        if let Some(folder) = &self.output {
            return root::check(folder, None).map(|()| folder.clone());
        }
        let name = if self.tuned { "att-demo-tuned" } else { "att-demo" };
        let numbered = (2_u64..).map(|number| format!("{name}.{number}"));
        let mut names = std::iter::once(name.to_owned()).chain(numbered).map(PathBuf::from);
        Ok(names.find(|folder| root::check(folder, None).is_ok()).expect("the names never end"))
    }

    fn next_step(&self, folder: &Path) -> String {
        if !self.tuned {
            return "Trace the tuned version: att-launch demo --tuned".into();
        }
        let folder = command_line::quoted(&[folder.display().to_string()]);
        format!("Compare it with the slow version's folder: att-launch diff SLOW {}", printable(&folder))
    }
}

/// Traces `att-launch replay` as a user's application would be traced. Its text goes straight to stdout.
fn collect(recording: &Path, root: &Path, output: Output) -> Result<process::Output> {
    let launcher = env::current_exe().at("find", "att-launch itself")?;
    let mut command = process::Command::new(&launcher);
    command.args(["collect", if output.json { "--json" } else { "--text" }, "--dispatch", "6", "--output"]);
    command.arg(keys::escape(root)).arg("--").arg(&launcher).arg("replay").arg(recording);
    // The line info names the source relative to here.
    command.current_dir(recording);
    // Options that were exported for a real capture would select nothing here.
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_bytes().starts_with(b"ROCP_ATT_")) {
        command.env_remove(name);
    }
    command.stdout(if output.json { Stdio::piped() } else { Stdio::inherit() }).stderr(Stdio::inherit());
    command.output().map_err(|cause| Error::io("run", &launcher, &cause))
}
