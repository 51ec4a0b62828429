//! Which GPU the application gets, and whether the options can work on it.

use std::env;

use att_capture::Options;
use att_capture::options::{GpuFacts, INVALID_OPTION};
use att_model::{Error, Result};
use att_system::{Gpu, System, busy_warning, idle_gpu, visible_gpus};

/// The value for `ROCR_VISIBLE_DEVICES` that `--gpu` asks for, and warnings about the GPUs to be traced.
pub fn choose(wanted: Option<&str>, jobs: &[Options]) -> Result<(Option<String>, Vec<Error>)> {
    let gpus = System::current().gpus();
    let (list, visible) = match wanted.map(str::trim) {
        None => (None, allowed(&gpus)),
        Some(word) if word.eq_ignore_ascii_case("idle") => {
            let idle = idle_gpu(&allowed(&gpus))?;
            (Some(idle.runtime_index.unwrap_or(idle.index).to_string()), vec![idle])
        }
        Some(list) => {
            check_list(list)?;
            (Some(list.to_owned()), visible_gpus(&gpus, Some(list)))
        }
    };
    let mut warnings = Vec::new();
    for options in jobs {
        let is_traced = |gpu: &&Gpu| {
            let text = |text: &Option<String>| text.clone().unwrap_or_default();
            options.selects_gpu(gpu.index, &text(&gpu.gfx_target), &text(&gpu.name))
        };
        let traced: Vec<&Gpu> = visible.iter().copied().filter(is_traced).collect();
        check_limits(options, &traced)?;
        // With several to choose from and no choice made, nobody knows which the application will use.
        if list.is_some() || options.gpu_index.is_some() || traced.len() == 1 {
            warnings.extend(traced.into_iter().filter_map(busy_warning));
        }
    }
    warnings.dedup();
    Ok((list, warnings))
}

/// The GPUs that the inherited variables leave, so that a choice stays inside a scheduler's allocation.
fn allowed(gpus: &[Gpu]) -> Vec<&Gpu> {
    let by_runtime = visible_gpus(gpus, env::var("ROCR_VISIBLE_DEVICES").ok().as_deref());
    let by_hip = env::var("HIP_VISIBLE_DEVICES").or_else(|_| env::var("CUDA_VISIBLE_DEVICES")).ok();
    visible_gpus(by_runtime, by_hip.as_deref())
}

/// The runtime would take a slip such as `idel` to mean no GPU at all.
fn check_list(list: &str) -> Result<()> {
    let names_a_gpu = |entry: &str| entry.parse::<u32>().is_ok() || entry.to_uppercase().starts_with("GPU-");
    if list.split(',').map(str::trim).all(names_a_gpu) {
        return Ok(());
    }
    Err(Error::new(INVALID_OPTION, format!("--gpu cannot be `{list}`"))
        .hint("give a number, a list such as 0,1, a GPU-... id from att-launch probe, or idle"))
}

/// Spares the run if no GPU could be traced. Otherwise the tool leaves out those that cannot.
fn check_limits(options: &Options, gpus: &[&Gpu]) -> Result<()> {
    let refusal = |gpu: &&Gpu| {
        let facts = GpuFacts::of_chip(gpu.gfx_target.as_ref()?, gpu.shader_engines?, gpu.memory_bytes)?;
        options.check_against(&facts).err().filter(|_| !options.list_only)
    };
    let refusals: Option<Vec<Error>> = gpus.iter().map(refusal).collect();
    refusals.into_iter().flatten().next().map_or(Ok(()), Err)
}
