//! The power level of a GPU whose trace is empty.

use super::evidence::{Evidence, has_content};
use super::finding::Finding;
use att_model::Code;

/// One for each GPU that gave only empty traces, at a level that may be why.
pub fn findings(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = Vec::new();
    for gpu in evidence.gpus {
        let Some(level) = gpu.gating_power_level() else { continue };
        let mut traces =
            evidence.dispatches.iter().filter(|it| it.info.gpu.index == gpu.spec.index).peekable();
        if traces.peek().is_some() && !traces.any(|dispatch| has_content(dispatch, evidence.options)) {
            let message = format!(
                "GPU {} has power_dpm_force_performance_level={level}, which may leave a trace on RDNA 3 and 4 empty",
                gpu.number()
            );
            findings.push(Finding::new(Code::PowerLevel, message, gpu.power_level_advice()));
        }
    }
    findings
}
