//! The self-test's check of `list`: what it offers, against the GPU that a trace has run on.

use att_capture::offer::GpuOffer;
use att_model::counted;
use serde::Deserialize;

use super::test_results::Verdict;

/// Every chip that has counters has this one.
pub(super) const COUNTER: &str = "SQ_WAVES";

/// The JSON of `list --pmc` with that counter.
#[derive(Deserialize)]
pub(super) struct Listing {
    gpus: Vec<GpuOffer>,
    sets: Vec<Fit>,
}

#[derive(Deserialize)]
struct Fit {
    fits_one_pass: bool,
}

impl Listing {
    /// Passes if `chip` is listed with the counter and its instances, and the counter fits one pass.
    pub fn check(&self, chip: Option<&str>) -> Result<(Verdict, String), String> {
        let is_traced = |gpu: &&GpuOffer| chip.is_none() || gpu.gfx_target.as_deref() == chip;
        let gpu = self.gpus.iter().find(is_traced).ok_or("the traced GPU is not listed")?;
        let counter = gpu.counters.iter().find(|counter| counter.name == COUNTER);
        let dimensions = &counter.ok_or(format!("{COUNTER} is not listed"))?.dimensions;
        if dimensions.is_empty() {
            return Err(format!("{COUNTER} has no dimensions"));
        }
        if !matches!(self.sets[..], [Fit { fits_one_pass: true }]) {
            return Err(format!("{COUNTER} does not fit one pass"));
        }
        let detail = format!(
            "{}, {}, {}",
            counted(gpu.counters.len() as u64, "counter"),
            counted(gpu.pc_sampling.len() as u64, "sampling method"),
            if gpu.spm.is_some() { "SPM" } else { "no SPM" }
        );
        Ok((Verdict::Passed, detail))
    }
}
