//! `att-launch collect`, and the bare form.

use std::path::PathBuf;
use std::process::ExitCode;

use att_capture::Options;
use att_decode::DecodeOptions;
use att_model::{Code, Result};
use att_workflow::collect::{Collector, Settings};
use att_workflow::manifest::{Manifest, Remark};
use serde::Serialize;

use super::probe::Probe;
use crate::flags::{AttachFlags, DecodeFlags, OptionFlags, RunFlags, WaveFlags};
use crate::output::{Output, Stderr, warn};
use crate::summary::capture::{self as summary, Stream};

pub const EXAMPLES: &str = "\
Examples:
  att-launch collect --gpu idle --kernel-regex gemm --launch 6 --output trace --dry-run -- python3 bench.py
  att-launch collect --gpu 2 --kernel-regex gemm --launch 6 --output trace --timeout 600 -- python3 bench.py
  att-launch collect --launch 6 --ranks 0 --output trace -- mpirun -n 4 ./solver
  att-launch collect -i att.yaml -d trace -- ./app";

/// The flags of `collect` and of the bare form.
#[derive(Debug, Default, clap::Args)]
// rocprofv3's --att-library-path takes several folders.
#[command(about = None, long_about = None, mut_arg("decoder_dir", |flag| flag.num_args(1..)))]
pub struct Collect {
    #[command(flatten)]
    options: OptionFlags<false>,
    /// rocprofv3 is never run, but AMD's decoder is also sought in this one's ../lib
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    profiler: Option<PathBuf>,
    #[command(flatten)]
    run: RunFlags,
    /// Check the machine, as `att-launch probe` does
    #[arg(long, hide = true)]
    doctor: bool,
    /// List the counters and the methods of sampling, as rocprofv3 does. The application runs only for a named service
    #[arg(short = 'L', long)]
    list_avail: bool,
    /// Check everything and print the manifest; create and run nothing
    #[arg(long, alias = "echo")]
    dry_run: bool,
    /// If a flag would mend the capture, run the application again with it, up to 3 times
    #[arg(long)]
    retry: bool,
    #[command(flatten)]
    attach: AttachFlags,
    #[command(flatten)]
    decode: DecodeFlags,
    #[command(flatten)]
    waves: WaveFlags,
}

/// How the capture was asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// With no command: the application starts at once, and has stdout to itself.
    Bare,
    /// By `collect`, for scripts: the machine is probed first, and the result goes to stdout.
    Collect,
}

/// The JSON result.
#[derive(Serialize)]
#[serde(untagged)]
enum Manifests<'a> {
    One(&'a Manifest),
    /// For a command with several passes, even if only the first has run.
    Several {
        passes: Vec<&'a Manifest>,
        /// The first failure.
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<&'a Remark>,
    },
}

impl<'a> Manifests<'a> {
    fn new(passes: Vec<&'a Manifest>, planned: usize) -> Self {
        if planned == 1 && passes.len() == 1 {
            return Self::One(passes[0]);
        }
        let error = passes.iter().find_map(|manifest| manifest.error.as_ref());
        Self::Several { passes, error }
    }
}

impl Collect {
    pub fn run(self, output: Output, form: Form) -> Result<ExitCode> {
        if self.doctor {
            return Probe::default().run(output);
        }
        if self.list_avail {
            let options = self.options.tasks()?.remove(0).options;
            super::list::as_rocprofv3(&options, &self.run.application, output)?;
            let names_service = options.wants_other_service() || options.thread_trace == Some(true);
            if self.run.application.is_empty() || !names_service || output.json {
                return Ok(ExitCode::SUCCESS);
            }
        }
        let settings = self.settings(form, output)?;
        let collector = Collector::prepare(&settings, &Stderr)?;
        let planned = collector.passes().count();
        if self.dry_run {
            let manifests = collector.dry_run()?;
            let plans =
                collector.passes().zip(&manifests).map(|(job, manifest)| summary::plan(job, manifest));
            output.result(&Manifests::new(manifests.iter().collect(), planned), || plans.collect())?;
            return Ok(ExitCode::SUCCESS);
        }
        let stream = if form == Form::Bare { Stream::Stderr } else { Stream::Stdout };
        let collected = collector.run(|capture| summary::print(capture, output, stream))?;
        let manifests = collected.captures.iter().map(|capture| &capture.manifest).collect();
        output.result(&Manifests::new(manifests, planned), String::new)?;
        Ok(collected.exit_status().into())
    }

    fn settings(&self, form: Form, output: Output) -> Result<Settings> {
        let run = self.attach.settings(&self.run)?;
        let mut tasks = self.options.tasks()?;
        tasks.iter_mut().for_each(|task| self.add_decoder_flags(&mut task.options));
        let (wave_files, replayed_bundles) = (self.waves.wave_files(), super::replay::played_bundles(&run));
        Ok(Settings {
            tasks,
            run,
            decoding: DecodeOptions { wave_files, replayed_bundles, ..self.decode.options() },
            explain: !output.json,
            retry: self.retry,
            probe: form == Form::Collect || self.dry_run,
            typed: self.options.typed(),
        })
    }

    fn add_decoder_flags(&self, options: &mut Options) {
        self.decode.override_choice(options);
        if let Some(profiler) = &self.profiler {
            let message =
                format!("--profiler {} is not run: att-launch does the tracing itself", profiler.display());
            warn(
                &Code::UnsupportedOption.error(message).hint("only its ../lib is searched for AMD's decoder"),
            );
            options.decoder_dir.extend(profiler.ancestors().nth(2).map(|prefix| prefix.join("lib")));
        }
    }
}
