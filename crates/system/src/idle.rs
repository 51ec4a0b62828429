//! Choosing a GPU that nobody else is using.

use att_model::{Error, Result};

use crate::Gpu;

/// The GPUs that a list such as `ROCR_VISIBLE_DEVICES` names, by number or UUID; with no list, all
/// that can be opened.
pub fn visible_gpus<'a>(gpus: impl IntoIterator<Item = &'a Gpu>, list: Option<&str>) -> Vec<&'a Gpu> {
    let usable: Vec<_> = gpus.into_iter().filter(|gpu| gpu.runtime_index.is_some()).collect();
    let Some(list) = list else { return usable };
    let named = |entry: &str| match entry.parse::<usize>() {
        Ok(position) => usable.get(position).copied(),
        Err(_) => usable
            .iter()
            .copied()
            .find(|gpu| gpu.uuid.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(entry))),
    };
    list.split(',').map(str::trim).map_while(named).collect()
}

/// The first idle GPU among `candidates` that can be traced.
pub fn idle_gpu<'a>(candidates: &[&'a Gpu]) -> Result<&'a Gpu> {
    let traceable: Vec<_> = candidates.iter().copied().filter(|gpu| gpu.supports.thread_trace).collect();
    if traceable.is_empty() {
        return Err(Error::new("no_gpu", "no AMD GPU that can be traced is visible to this user")
            .hint("`att-launch probe` says why; --gpu N names one without this check"));
    }
    traceable.iter().copied().find(|gpu| gpu.is_idle()).ok_or_else(|| {
        let lines: String =
            traceable.iter().map(|gpu| format!("\nGPU {}: {}", number(gpu), gpu.usage())).collect();
        Error::new("no_idle_gpu", format!("every GPU is in use{lines}"))
            .hint("wait until one is free, or share one with --gpu N")
    })
}

/// The warning for tracing on `gpu`, if something else is using it.
pub fn busy_warning(gpu: &Gpu) -> Option<Error> {
    let message =
        format!("GPU {} is in use ({}); other work can distort the trace", number(gpu), gpu.usage());
    (!gpu.is_idle()).then(|| Error::new("gpu_busy", message).hint("--gpu idle picks a free one"))
}

fn number(gpu: &Gpu) -> u32 {
    gpu.runtime_index.unwrap_or(gpu.index)
}
