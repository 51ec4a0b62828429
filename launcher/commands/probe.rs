//! `att-launch probe`: what is installed, which GPUs there are, and what works here.

mod libraries;
mod privacy;
mod self_test;
mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use att_model::{Error, Result};
use att_rocm::{Allocation, Driver, Gpu, System, search_path};
use serde::Serialize;

pub use self::libraries::ask_sdk_version;
use self::libraries::{Kind, Survey};
use crate::output::{self, Output};

pub const EXAMPLES: &str = "\
Examples:
  att-launch probe
  att-launch probe --decoder-dir ~/rocprof-trace-decoder/lib
  att-launch probe --self-test --gpu idle";

#[derive(Debug, clap::Args)]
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
    test: self_test::Flags,
    #[arg(long, hide = true, requires = "library")]
    describe: Option<Kind>,
    #[arg(long, hide = true, requires = "describe")]
    library: Option<PathBuf>,
}

/// What a capture would use. The first five keys are those of the script that `probe` replaces.
#[derive(Debug, Serialize)]
pub struct Capability {
    /// This program, which does the tracing.
    profiler: Option<String>,
    decoder_directory: Option<String>,
    decoder_files: Vec<String>,
    supports_att: bool,
    supports_rocm_root: bool,
    version: &'static str,
    #[serde(skip)]
    sdks: Survey,
    #[serde(skip)]
    decoders: Survey,
}

/// The part of `probe` that a manifest records. `rocm_folder` is searched first.
pub fn capability(rocm_folder: Option<&Path>, decoder_dirs: &[PathBuf]) -> Capability {
    let take = |kind| Survey::take(kind, decoder_dirs, rocm_folder);
    let (sdks, decoders) = (take(Kind::Sdk), take(Kind::Decoder));
    let folder = decoders.found.first().and_then(|library| library.path.parent());
    let in_folder = decoders.found.iter().filter(|library| library.path.parent() == folder);
    let mut decoder_files: Vec<_> = in_folder.map(|library| library.path.display().to_string()).collect();
    decoder_files.sort();
    Capability {
        profiler: std::env::current_exe().ok().map(|path| path.display().to_string()),
        decoder_directory: folder.map(|folder| folder.display().to_string()),
        decoder_files,
        supports_att: !sdks.found.is_empty(),
        supports_rocm_root: false,
        version: env!("CARGO_PKG_VERSION"),
        sdks,
        decoders,
    }
}

/// The library folder of the ROCm whose `bin` holds that program.
fn rocm_of(profiler: Option<&Path>) -> Option<PathBuf> {
    Some(profiler?.canonicalize().ok()?.parent()?.parent()?.join("lib"))
}

/// What can be done on this machine.
#[derive(Debug, Serialize)]
struct Works {
    /// Tracing a live application. Unknown under WSL2, which lists no GPUs.
    capture: Option<bool>,
    /// Decoding and replaying raw captures.
    decode: bool,
}

#[derive(Debug, Serialize)]
struct GpuReport {
    #[serde(flatten)]
    gpu: Gpu,
    idle: bool,
    /// Its number for `--gpu`, unless the inherited lists of visible devices hide it.
    visible_index: Option<usize>,
}

#[derive(Debug, Serialize)]
struct Report {
    #[serde(flatten)]
    capability: Capability,
    sdks: Survey,
    decoders: Survey,
    disassemblers: Survey,
    driver: Driver,
    gpus: Vec<GpuReport>,
    works: Works,
    warnings: Vec<Error>,
}

impl Probe {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        if let Some((kind, path)) = self.describe.zip(self.library.as_ref()) {
            return output::print(&libraries::describe(kind, path)).map(|()| ExitCode::SUCCESS);
        }
        let report = self.report();
        if self.self_test {
            return self_test::run(&self.test, &self.decoder_dir, &report, output);
        }
        report.warnings.iter().for_each(output::warn);
        output.result(&report, || text::render(&report))?;
        Ok(ExitCode::SUCCESS)
    }

    fn report(&self) -> Report {
        let rocm_folder = rocm_of(self.profiler.as_deref());
        let mut capability = capability(rocm_folder.as_deref(), &self.decoder_dir);
        let disassemblers = Survey::take(Kind::Disassembler, &[], rocm_folder.as_deref());
        let system = System::current();
        let (driver, gpus) = (system.driver(), system.gpus());
        let usable = |gpu: &Gpu| gpu.runtime_index.is_some() && gpu.supports.thread_trace;
        let capture = capability.supports_att && driver.device.problem().is_none() && gpus.iter().any(usable);
        let capture = if driver.wsl && capability.supports_att { None } else { Some(capture) };
        let visible = Allocation::inherited().gpus(&gpus);
        let describe = |gpu: &Gpu| GpuReport {
            gpu: gpu.clone(),
            idle: gpu.is_idle(),
            visible_index: visible.iter().position(|each| each.index == gpu.index),
        };
        let mut report = Report {
            works: Works { capture, decode: !disassemblers.found.is_empty() },
            sdks: std::mem::take(&mut capability.sdks),
            decoders: std::mem::take(&mut capability.decoders),
            gpus: gpus.iter().map(describe).collect(),
            warnings: Vec::new(),
            capability,
            disassemblers,
            driver,
        };
        report.warnings =
            self.unused_overrides(&report).into_iter().chain(machine_problems(&report)).collect();
        report
    }

    fn unused_overrides(&self, report: &Report) -> Vec<Error> {
        let mut warnings = Vec::new();
        if let Some(profiler) = self.profiler.as_ref().filter(|path| !path.is_file()) {
            let message = format!("--profiler {} is no file, so it names no ROCm", profiler.display());
            warnings.push(Error::new("not_found", message).hint("check the path, or leave it out"));
        }
        let usable = |attempt: &&libraries::Attempt| attempt.outcome == "found";
        for folder in &self.decoder_dir {
            if !report.decoders.tried.iter().filter(usable).any(|attempt| attempt.path.starts_with(folder)) {
                let message = format!("--decoder-dir {} holds no usable decoder library", folder.display());
                warnings.push(
                    Error::new("decoder_not_found", message)
                        .hint("name the folder of librocprof-trace-decoder.so"),
                );
            }
        }
        warnings
    }
}

/// What stands between this machine's GPUs and a capture.
fn machine_problems(report: &Report) -> Vec<Error> {
    let Report { gpus, driver, sdks, .. } = report;
    if gpus.is_empty() && !driver.wsl {
        return Vec::new();
    }
    let devices =
        (!driver.wsl).then_some(&driver.device).into_iter().chain(gpus.iter().map(|each| &each.gpu.device));
    let mut problems: Vec<_> = devices.filter_map(|device| device.problem()).collect();
    match sdks.found.first() {
        Some(sdk) => {
            problems.extend(driver.too_old_for(&search_path::version_numbers(sdk.facts.version.as_ref())))
        }
        None => {
            problems.push(Error::new("sdk_not_found", "no rocprofiler-sdk with thread trace was found").hint(
                "install ROCm 7.0 or later, activate the Python environment that has it, or set ROCM_PATH",
            ))
        }
    }
    problems
}
