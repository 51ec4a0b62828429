//! `demo`: the main job on a synthetic capture.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use att_capture::Options;
use att_capture::options::{Ranges, keys};
use att_decode::DecodeOptions;
use att_demo::Variant;
use att_model::{IoContext, Origin, Result, printable};
use att_workflow::collect::{Collected, Collector, Settings};
use att_workflow::manifest::Manifest;
use att_workflow::root;
use serde::Serialize;

use super::view::View;
use crate::flags::RunFlags;
use crate::output::{Output, Stderr, note};
use crate::summary::capture::{self as summary, Stream};

pub const EXAMPLES: &str = "\
Examples:
  att-launch demo --output slow
  att-launch demo --tuned --output tuned
  att-launch diff slow tuned";

/// The page's name in the capture root.
const PAGE: &str = "view.html";

/// The launch that is traced: a later one, as the first is seldom typical.
const LAUNCH: u64 = 6;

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

/// The JSON result.
#[derive(Serialize)]
struct WithPage<'a> {
    #[serde(flatten)]
    manifest: &'a Manifest,
    page: &'a str,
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
        let manifest = &collected.captures[0].manifest;
        if collected.exit_status() != 0 {
            // The summary has said why.
            output.result(manifest, String::new)?;
            return Ok(ExitCode::FAILURE);
        }
        let page = View::whole(&root, root.join(PAGE)).write()?;
        let result = WithPage { manifest, page: &page.output };
        output.result(&result, || format!("{}\n\n{}", self.next_step(&folder), page.describe()))?;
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
        let folder = att_model::shell_quoted(&[folder.display().to_string()]);
        format!("Compare it with the slow version's folder: att-launch diff SLOW {}", printable(&folder))
    }
}

/// Traces `att-launch replay` as a user's application would be traced.
fn collect(recording: &Path, root: &Path, output: Output) -> Result<Collected> {
    let launcher = env::current_exe().at("find", "att-launch itself")?;
    let application = vec![launcher.into(), "replay".into(), recording.into()];
    // Not from the environment: options that were exported for a real capture would select nothing here.
    let options = Options {
        output: Some(keys::escape(root)),
        dispatch: Some(Ranges::only(LAUNCH)),
        ..Options::default()
    };
    let settings = Settings {
        tasks: vec![options.into()],
        // The line info names the source relative to the recording.
        run: RunFlags { application, cwd: Some(recording.into()), ..RunFlags::default() }.settings()?,
        decoding: DecodeOptions { source_dirs: vec![recording.into()], ..DecodeOptions::default() },
        retry: false,
        probe: true,
        typed: BTreeMap::new(),
    };
    Collector::prepare(&settings, &Stderr)?.run(|capture| summary::print(capture, output, Stream::Stdout))
}
