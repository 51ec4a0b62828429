//! `profile`: from an application to what limits its costliest kernels.

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

use att_analysis::{Finding, KernelSummary};
use att_decode::DecodeOptions;
use att_model::{Result, printable};
use att_workflow::manifest::Manifest;
use att_workflow::profile::{Profiler, Settings, planned_runs};
use serde::Serialize;

use super::view::View;
use crate::flags::{DecodeFlags, OptionFlags, RunFlags};
use crate::output::{Output, Stderr, warn};
use crate::summary::capture::tables;

pub const EXAMPLES: &str = "\
Examples:
  att-launch profile -- ./app
  att-launch profile --output before --top 3 --passes 3 -- python3 bench.py
  att-launch profile --roctx-range step --kernel-regex attention -- torchrun --nproc-per-node 8 train.py";

/// Their launches must fit in one variable.
const MOST_KERNELS: i64 = 256;

/// The page's name in the root.
const PAGE: &str = "view.html";

/// The flags of `profile`.
#[derive(Debug, clap::Args)]
pub struct Profile {
    /// Measure the N costliest kernels [default: up to 5, each with at least 1% of the time]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_KERNELS))]
    top: Option<u16>,
    /// Run the application at most N times: for the times, then the thread traces, then the counters
    #[arg(long, value_name = "N")]
    passes: Option<NonZeroUsize>,
    /// Collect counters even if collectives run, although that can deadlock them
    #[arg(long)]
    serialize_collectives: bool,
    /// Check everything and print the planned runs; create and run nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    options: OptionFlags<false>,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    decode: DecodeFlags,
}

/// The JSON result.
#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    manifest: &'a Manifest,
    /// Those about the whole run.
    findings: &'a [Finding],
    kernels: &'a [KernelSummary],
    page: Option<&'a str>,
}

impl Profile {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let run = self.run.settings()?;
        let mut options = self.options.options()?;
        self.decode.override_choice(&mut options);
        let settings = Settings {
            options,
            decoding: DecodeOptions {
                replayed_bundles: super::replay::played_bundles(&run),
                ..self.decode.options()
            },
            run,
            top: self.top.map(usize::from),
            passes: self.passes.map(NonZeroUsize::get),
            serialize_collectives: self.serialize_collectives,
        };
        if !self.dry_run {
            return profile(&settings, "", output);
        }
        let manifest = Profiler::prepare(&settings, &Stderr)?.dry_run()?;
        output.result(&manifest, || plan(&manifest))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Takes a profile, and ends on its top kernels, the lines of `next_step`, and its page.
pub fn profile(settings: &Settings, next_step: &str, output: Output) -> Result<ExitCode> {
    let mut profiled = Profiler::prepare(settings, &Stderr)?.run()?;
    tables(&profiled.summary, &settings.options)?;
    let (mut explained, mut page) = (None, None);
    if profiled.can_be_explained {
        // The root is whole by now, so what fails here changes no exit status. The page shows the verdict's warnings.
        explained = profiled.top_kernels(settings, &Stderr).inspect_err(warn).ok();
        let root = Path::new(&profiled.manifest.root);
        page = View::whole(root, root.join(PAGE)).write().inspect_err(warn).ok();
    }
    let manifest = &profiled.manifest;
    let result = Explained {
        manifest,
        findings: explained.as_ref().map_or(&[], |top| &top.run.findings),
        kernels: explained.as_ref().map_or(&[], |top| &top.run.kernels[..top.count]),
        page: page.as_ref().map(|page| &*page.output),
    };
    output.result(&result, || {
        let Some(top) = &explained else { return String::new() };
        let label = top.run.origin.as_ref().map(|label| format!("These times are {label}.\n"));
        let report = att_model::shell_quoted(&["att-launch", "report", &manifest.root]);
        format!(
            "\n{}{}\nThe evidence and what to try: {}\n{next_step}{}",
            label.unwrap_or_default(),
            att_report::top_kernels(&top.run, att_report::Format::Text, top.count),
            printable(&report),
            page.as_ref().map(|page| page.describe()).unwrap_or_default(),
        )
    })?;
    if let Some(failure) = &manifest.error {
        // The JSON result has it already.
        Output { json: false }.failure(&failure.error);
    }
    Ok(profiled.exit_status().into())
}

fn plan(manifest: &Manifest) -> String {
    let mut text = format!("Dry run: the application would be run {}\n", planned_runs(&manifest.passes));
    for pass in &manifest.passes {
        let reason = pass.error.iter().map(|reason| printable(&reason.error.message));
        text.extend(reason.map(|reason| format!("  and not for {}: {reason}\n", pass.purpose())));
    }
    text + &crate::summary::capture::setting(manifest)
}
