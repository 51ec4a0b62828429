//! `att-launch probe`: what is installed, which GPUs there are, and what works here.

use std::path::PathBuf;
use std::process::ExitCode;

use att_model::Result;
use att_workflow::probe::{LibraryKind, Report, SelfTest, describe_library};

use crate::output::{self, Output, Stderr};

pub const EXAMPLES: &str = "\
Examples:
  att-launch probe
  att-launch probe --decoder-dir ~/rocprof-trace-decoder/lib
  att-launch probe --self-test --gpu idle";

#[derive(Debug, Default, clap::Args)]
pub struct Probe {
    /// A rocprofv3, whose ROCm is searched first; it is never run
    #[arg(long, value_name = "PATH")]
    profiler: Option<PathBuf>,
    /// Where to look first for AMD's decoder library; repeatable
    #[arg(long, value_name = "DIR")]
    decoder_dir: Vec<PathBuf>,
    /// Build a small kernel with hipcc, trace it in each mode, and print a report for a bug
    #[arg(long)]
    pub self_test: bool,
    #[command(flatten)]
    test: SelfTestFlags,
    /// Set by a launcher that has this process open a library, which may crash it.
    #[arg(long, hide = true, requires = "library")]
    describe: Option<LibraryKind>,
    #[arg(long, hide = true, requires = "describe")]
    library: Option<PathBuf>,
}

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Self-test")]
#[group(id = "self_test_flags", requires = "self_test")]
struct SelfTestFlags {
    /// The compiler [default: hipcc on PATH, or in ROCm's bin]
    #[arg(long, value_name = "PATH")]
    hipcc: Option<PathBuf>,
    /// The GPU to test; `idle` picks one that nothing uses
    #[arg(long, value_name = "N|idle")]
    gpu: Option<String>,
    /// Test PC sampling too, which can hang a GPU until the machine is restarted
    #[arg(long)]
    pc_sampling_beta_enabled: bool,
    /// Keep the program and the captures in this new folder [default: a temporary one, kept on failure]
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Probe {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        if let Some((kind, path)) = self.describe.zip(self.library) {
            output::print(&describe_library(kind, &path))?;
            return Ok(ExitCode::SUCCESS);
        }
        let report = Report::take(self.profiler.as_deref(), &self.decoder_dir);
        if self.self_test {
            let SelfTestFlags { hipcc, gpu, pc_sampling_beta_enabled: pc_sampling, output: folder } =
                self.test;
            let test = SelfTest { hipcc, gpu, output: folder, decoder_dirs: self.decoder_dir, pc_sampling };
            let results = test.run(&report, &Stderr)?;
            output.result(&results.object(), || results.text())?;
            return Ok(if results.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        report.warnings.iter().for_each(output::warn);
        output.result(&report, || report.text())?;
        Ok(ExitCode::SUCCESS)
    }
}
