//! Which GPU the application gets, and whether the options can work on it.

use att_capture::Options;
use att_model::{Code, Error, Result};
use att_rocm::{Allocation, GpuChoice, LocalGpu, busy_warning, visible_gpus};

/// What `--gpu` asks for among the machine's `gpus`, and warnings about those to be traced.
pub fn choose(
    wanted: Option<&str>,
    jobs: &[Options],
    gpus: &[LocalGpu],
) -> Result<(Option<GpuChoice>, Vec<Error>)> {
    let allocation = Allocation::inherited();
    let choice = match wanted.map(str::trim) {
        None => None,
        Some(word) if word.eq_ignore_ascii_case("idle") => Some(allocation.choose_idle(gpus)?),
        Some(list) => {
            check_list(list)?;
            Some(allocation.choose(gpus, list)?)
        }
    };
    let visible = match &choice {
        Some(choice) => visible_gpus(gpus, Some(&choice.for_runtime)),
        None => allocation.gpus(gpus),
    };
    let mut warnings = Vec::new();
    for options in jobs {
        let traced: Vec<&LocalGpu> =
            visible.iter().copied().filter(|gpu| options.selects_gpu(&gpu.spec)).collect();
        check_limits(options, &traced)?;
        // With several to choose from and no choice made, nobody knows which the application will use.
        if choice.is_some() || options.gpu_index.is_some() || traced.len() == 1 {
            warnings.extend(traced.into_iter().filter_map(busy_warning));
        }
    }
    warnings.dedup();
    Ok((choice, warnings))
}

/// The runtime would take a slip such as `idel` to mean no GPU at all.
fn check_list(list: &str) -> Result<()> {
    let names_a_gpu = |entry: &str| entry.parse::<u32>().is_ok() || entry.to_uppercase().starts_with("GPU-");
    if list.split(',').map(str::trim).all(names_a_gpu) {
        return Ok(());
    }
    Err(Code::InvalidOption
        .error(format!("--gpu cannot be `{list}`"))
        .hint("give a number, a list such as 0,1, a GPU-... id from att-launch probe, or idle"))
}

/// Spares the run if no GPU could be traced. Otherwise the tool leaves out those that cannot.
fn check_limits(options: &Options, gpus: &[&LocalGpu]) -> Result<()> {
    if options.list_only {
        return Ok(());
    }
    let mut first_refusal = None;
    for gpu in gpus {
        // A GPU whose limits are unknown may well do.
        if gpu.spec.version().is_none() || gpu.spec.shader_engines.is_none() {
            return Ok(());
        }
        let Err(refusal) = options.fitted_to(&gpu.spec).0.check_against(&gpu.spec) else { return Ok(()) };
        first_refusal.get_or_insert(refusal);
    }
    first_refusal.map_or(Ok(()), Err)
}
