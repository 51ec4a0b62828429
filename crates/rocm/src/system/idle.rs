//! Choosing a GPU that nobody else is using.

use att_model::{Code, Error, Result};

use crate::system::LocalGpu;

/// The first idle GPU among `candidates` that can be traced.
pub fn idle_gpu<'a>(candidates: &[&'a LocalGpu]) -> Result<&'a LocalGpu> {
    let traceable: Vec<_> = candidates.iter().copied().filter(|gpu| gpu.supports.thread_trace).collect();
    if traceable.is_empty() {
        return Err(Code::NoGpu
            .error("no AMD GPU that can be traced is visible to this user")
            .hint("`att-launch probe` says why; --gpu N names one without this check"));
    }
    traceable.iter().copied().find(|gpu| gpu.is_idle()).ok_or_else(|| {
        let busy = candidates.iter().enumerate().filter(|(_, gpu)| gpu.supports.thread_trace);
        let lines: String =
            busy.map(|(position, gpu)| format!("\n{}: {}", gpu.label(position), gpu.usage())).collect();
        Code::NoIdleGpu
            .error(format!("every GPU is in use{lines}"))
            .hint("wait until one is free, or share one with --gpu N")
    })
}

/// The warning for tracing on `gpu`, if something else is using it.
pub fn busy_warning(gpu: &LocalGpu) -> Option<Error> {
    let message =
        format!("GPU {} is in use ({}); other work can distort the trace", gpu.number(), gpu.usage());
    (!gpu.is_idle()).then(|| Code::GpuBusy.error(message).hint("--gpu idle picks a free one"))
}
