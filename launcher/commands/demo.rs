//! `demo`: the profile of a synthetic application.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use att_capture::Options;
use att_capture::options::keys;
use att_decode::DecodeOptions;
use att_demo::Variant;
use att_model::{IoContext, Origin, Result, printable};
use att_workflow::profile::Settings;
use att_workflow::root;

use crate::flags::RunFlags;
use crate::output::{Output, note};

pub const EXAMPLES: &str = "\
Examples:
  att-launch demo --output slow
  att-launch demo --tuned --output tuned
  att-launch diff slow tuned";

/// The flags of `demo`.
#[derive(Debug, clap::Args)]
pub struct Demo {
    /// Profile the second version, whose GEMM prefetches the next tile
    #[arg(long)]
    tuned: bool,
    /// A new or empty folder for the profile [default: att-demo or att-demo-tuned]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Demo {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let folder = self.folder()?;
        let root = std::path::absolute(&folder).at("find", &folder)?;
        let recording =
            tempfile::Builder::new().prefix("att-demo-").tempdir().at("write in", env::temp_dir())?;
        att_demo::write_application(
            recording.path(),
            if self.tuned { Variant::Tuned } else { Variant::Slow },
        )?;
        note(&format!(
            "att-launch demo: this application is {}.",
            Origin::Synthetic.label().unwrap_or_default()
        ));
        super::profile::profile(&settings(recording.path(), &root)?, &self.next_step(&folder), output)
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
            return "Profile the tuned version: att-launch demo --tuned\n".into();
        }
        let folder = att_model::shell_quoted(&[folder.display().to_string()]);
        format!("Compare it with the slow version's folder: att-launch diff SLOW {}\n", printable(&folder))
    }
}

/// To profile `att-launch replay` as a user's application would be.
fn settings(recording: &Path, root: &Path) -> Result<Settings> {
    let launcher = env::current_exe().at("find", "att-launch itself")?;
    let application = vec![launcher.into(), "replay".into(), "--as-recorded".into(), recording.into()];
    Ok(Settings {
        // Not from the environment: options that were exported for a real capture would select nothing here.
        options: Options { output: Some(keys::escape(root)), ..Options::default() },
        // The line info names the sources relative to the recording.
        run: RunFlags { application, cwd: Some(recording.into()), ..RunFlags::default() }.settings()?,
        decoding: DecodeOptions { source_dirs: vec![recording.into()], ..DecodeOptions::default() },
        top: None,
        passes: None,
        serialize_collectives: false,
    })
}
