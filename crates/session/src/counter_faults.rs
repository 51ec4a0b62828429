//! The known reasons for which counters read zero, or too little, with no error from the SDK.

use att_model::{Code, CounterInfo, Error};
use att_rocm::System;

use crate::gpus::SdkGpu;
use crate::setup::Setup;

/// The first SDK whose counters are right beside a hidden GPU of another kind.
const MIXED_GPUS_MENDED: [u32; 3] = [1, 3, 0];

/// Why counters of this GPU may read zero, as far as is known before any has been read.
pub(crate) fn cause_of_zeros(setup: &Setup, gpu: &SdkGpu) -> Option<Error> {
    let spec = &gpu.agent.spec;
    let local = System::current().gpus().into_iter().find(|local| local.spec.node_id == spec.node_id);
    if let Some(local) = &local
        && let Some(level) = local.gating_power_level()
    {
        let message = format!(
            "{} has power_dpm_force_performance_level={level}, at which many counters of RDNA 3 and 4 read 0",
            gpu.describe()
        );
        return Some(Code::CountersSuspect.error(message).hint(local.power_level_advice()));
    }
    let is_hidden_stranger =
        |other: &SdkGpu| !other.agent.visible && other.agent.spec.gfx_target != spec.gfx_target;
    if setup.sdk.version() < MIXED_GPUS_MENDED && setup.gpus.iter().any(is_hidden_stranger) {
        let message =
            format!("{} is beside a hidden GPU of another kind, where this SDK reads 0", gpu.describe());
        let hint = "hide no GPU and choose with --gpu-index, or use ROCm 7.13 or later";
        return Some(Code::CountersSuspect.error(message).hint(hint));
    }
    None
}

/// The counters of this GPU that read only zeros, if there is cause to doubt that.
pub(crate) fn zeros(setup: &Setup, gpu: &SdkGpu) -> Option<Error> {
    let names = Some(gpu.counters.always_zero().join(", ")).filter(|names| !names.is_empty())?;
    if let Some(cause) = cause_of_zeros(setup, gpu) {
        return Some(Error { message: format!("{names} read only 0: {}", cause.message), ..cause });
    }
    let message = format!("{names} read only 0 on {}, which on RDNA often means not counted", gpu.describe());
    let hint =
        "see that power_dpm_force_performance_level is profile_standard, and try a kernel that must count";
    (gpu.agent.spec.version()?.gfxip() > 9).then(|| Code::CountersSuspect.error(message).hint(hint))
}

/// What is wrong with a counter's definition on this GPU.
pub(crate) fn wrong_definition(gpu: &SdkGpu, counter: &CounterInfo) -> Option<Error> {
    let (chip, name) = (gpu.agent.spec.gfx_target.as_deref()?, &counter.name);
    let formula = counter.expression.as_deref().unwrap_or_default();
    let (fault, hint) = match chip {
        "gfx950" if name.starts_with("TCC_BUBBLE") => {
            ("is always 0", "use TCC_EA0_RDREQ_128B for the wide reads")
        }
        "gfx950" if name == "FETCH_SIZE" && formula.contains("TCC_BUBBLE") => (
            "gives about half of the bytes, by this SDK's formula",
            "collect TCC_EA0_RDREQ_32B, TCC_EA0_RDREQ_64B and TCC_EA0_RDREQ_128B, or use ROCm 7.12 or later",
        ),
        "gfx1200" | "gfx1201" if name == "FETCH_SIZE" && !formula.contains("256") => {
            ("leaves out the reads of 256 bytes, by this SDK's formula", "use a newer ROCm")
        }
        _ => return None,
    };
    Some(Code::CountersSuspect.error(format!("on {chip}, {name} {fault}")).hint(hint))
}
