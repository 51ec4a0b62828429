//! The libraries, the driver and the GPUs of this machine.

use std::path::{Path, PathBuf};

use att_model::{Code, Error};
use att_rocm::{Allocation, Driver, LocalGpu, System, search_path};
use serde::Serialize;

use super::capability::Capability;
use super::libraries::{LibraryKind, Survey};

/// The library folder of the ROCm whose `bin` holds that program.
fn rocm_of(profiler: Option<&Path>) -> Option<PathBuf> {
    Some(profiler?.canonicalize().ok()?.parent()?.parent()?.join("lib"))
}

/// What can be done on this machine.
#[derive(Debug, Serialize)]
pub struct Works {
    /// Tracing a live application. Unknown under WSL2, which lists no GPUs.
    pub capture: Option<bool>,
    /// Decoding and replaying raw captures.
    pub decode: bool,
}

#[derive(Debug, Serialize)]
pub struct GpuReport {
    #[serde(flatten)]
    pub gpu: LocalGpu,
    idle: bool,
    /// Its number for `--gpu`, unless the inherited lists of visible devices hide it.
    pub visible_index: Option<usize>,
}

/// All that `probe` finds.
#[derive(Debug, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub(super) capability: Capability,
    pub(super) sdks: Survey,
    pub(super) decoders: Survey,
    pub(super) disassemblers: Survey,
    pub(super) driver: Driver,
    pub(super) gpus: Vec<GpuReport>,
    pub(super) works: Works,
    /// Arguments that had no effect, and what keeps the GPUs from being traced.
    pub warnings: Vec<Error>,
}

impl Report {
    /// Looks at this machine: first in the ROCm of `profiler`, and for AMD's decoder in `decoder_dirs`.
    pub fn take(profiler: Option<&Path>, decoder_dirs: &[PathBuf]) -> Self {
        let rocm_folder = rocm_of(profiler);
        let [sdks, decoders, disassemblers] =
            [LibraryKind::Sdk, LibraryKind::Decoder, LibraryKind::Disassembler]
                .map(|kind| Survey::take(kind, decoder_dirs, rocm_folder.as_deref()));
        let capability = Capability::of(&sdks, &decoders);
        let system = System::current();
        let (driver, gpus) = (system.driver(), system.gpus());
        let works = Works {
            capture: can_capture(&capability, &driver, &gpus),
            decode: !disassemblers.found.is_empty(),
        };
        let gpus = describe_gpus(&gpus);
        let mut warnings = unused_arguments(profiler, decoder_dirs, &decoders);
        warnings.extend(machine_problems(&gpus, &driver, &sdks));
        Self { capability, sdks, decoders, disassemblers, driver, gpus, works, warnings }
    }
}

fn can_capture(capability: &Capability, driver: &Driver, gpus: &[LocalGpu]) -> Option<bool> {
    if !capability.supports_att {
        return Some(false);
    }
    if driver.wsl {
        return None;
    }
    let has_usable_gpu = gpus.iter().any(|gpu| gpu.runtime_index.is_some() && gpu.supports.thread_trace);
    Some(driver.device.problem().is_none() && has_usable_gpu)
}

fn describe_gpus(gpus: &[LocalGpu]) -> Vec<GpuReport> {
    let visible = Allocation::inherited().gpus(gpus);
    let reports = gpus.iter().map(|gpu| GpuReport {
        gpu: gpu.clone(),
        idle: gpu.is_idle(),
        visible_index: visible.iter().position(|each| each.index() == gpu.index()),
    });
    reports.collect()
}

fn unused_arguments(profiler: Option<&Path>, decoder_dirs: &[PathBuf], decoders: &Survey) -> Vec<Error> {
    let mut warnings = Vec::new();
    if let Some(profiler) = profiler.filter(|path| !path.is_file()) {
        let message = format!("--profiler {} is no file, so it names no ROCm", profiler.display());
        warnings.push(Code::NotFound.error(message).hint("check the path, or leave it out"));
    }
    for folder in decoder_dirs {
        if !decoders.tried.iter().any(|attempt| attempt.is_usable() && attempt.path.starts_with(folder)) {
            let message = format!("--decoder-dir {} holds no usable decoder library", folder.display());
            let hint = "name the folder of librocprof-trace-decoder.so";
            warnings.push(Code::DecoderNotFound.error(message).hint(hint));
        }
    }
    warnings
}

/// What stands between this machine's GPUs and a capture.
fn machine_problems(gpus: &[GpuReport], driver: &Driver, sdks: &Survey) -> Vec<Error> {
    // A machine with no GPU is used for reading traces, and nothing is amiss with it.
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
            problems.push(Code::SdkNotFound.error("no rocprofiler-sdk with thread trace was found").hint(
                "install ROCm 7.0 or later, activate the Python environment that has it, or set ROCM_PATH",
            ))
        }
    }
    problems
}
