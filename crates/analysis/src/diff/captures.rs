//! Two whole captures: every pair of kernels, and the gate that CI puts on them.

use att_model::{Code, Error, Result, Run, WaveSource};

use super::comparison::{Comparison, compare_kernel};
use super::gate::Gate;
use super::kernels::KernelPairs;
use crate::{Diffs, SCHEMA_VERSION, Scope, Verdict};

/// Two captures, compared kernel by kernel.
pub struct CaptureComparison<'a> {
    /// The differences.
    pub diffs: Diffs,
    /// Each kernel's comparison and its two dispatches, the one with the most wave time before the change first.
    pub pairs: Vec<(Comparison, [&'a dyn WaveSource; 2])>,
    /// Why some kernels could not be compared.
    pub warnings: Vec<Error>,
    /// What the gate says, if there is one.
    pub gate: Option<Gate>,
}

impl<'a> CaptureComparison<'a> {
    /// Pairs the kernels and compares each pair. `fail_above` is the slowdown, in percent, that is a regression.
    pub fn new(before: &'a Run, after: &'a Run, scope: &Scope, fail_above: Option<f64>) -> Result<Self> {
        Self::of_pairs(KernelPairs::new(&before.traces, &after.traces), scope, fail_above)
    }

    pub(super) fn of_pairs(kernels: KernelPairs<'a>, scope: &Scope, fail_above: Option<f64>) -> Result<Self> {
        let KernelPairs { pairs, only_before, only_after } = kernels;
        let (mut kernels, mut warnings) = (Vec::new(), Vec::new());
        let mut compared = Vec::new();
        for pair in &pairs {
            let [before, after] = [pair[0].last, pair[1].last];
            match compare_kernel(pair, scope) {
                Ok(mut comparison) => {
                    kernels.push(comparison.diff.clone());
                    // These are what grows with a trace, and whoever needs them reads it again.
                    (comparison.before.trace.engines, comparison.after.trace.engines) = Default::default();
                    compared.push((comparison, [before, after]));
                }
                // One bad kernel need not hide the others, but a gate must not pass what it has not seen.
                Err(error) if pairs.len() == 1 || fail_above.is_some() => return Err(error),
                Err(error) => {
                    let [first, second] = [before, after].map(|side| side.info().launch.dispatch_id);
                    let message = format!("dispatch {first} before and {second} after: {}", error.message);
                    warnings.push(Error { message, ..error });
                }
            }
        }
        if compared.is_empty() {
            return Err(warnings.into_iter().next().unwrap_or_else(no_common_kernel));
        }
        compared.sort_by_key(|(comparison, _)| std::cmp::Reverse(wave_time(comparison)));
        let gate = fail_above.and_then(|limit| kernels.iter().map(|diff| Gate::of(diff, limit)).max());
        let regression = gate.filter(|&gate| gate != Gate::Undecided).map(|gate| gate == Gate::Failed);
        let diffs = Diffs {
            schema_version: SCHEMA_VERSION,
            kernels,
            only_before,
            only_after,
            regression,
            page: None,
            run: None,
        };
        Ok(Self { diffs, pairs: compared, warnings, gate })
    }

    /// Why the gate can neither pass nor fail, if that is so.
    pub fn undecided(&self) -> Option<Error> {
        if self.gate != Some(Gate::Undecided) {
            return None;
        }
        if self.diffs.run.is_some()
            || self.diffs.kernels.iter().any(|diff| diff.verdict == Verdict::NotComparable)
        {
            let sides = if self.diffs.run.is_some() { "runs" } else { "traces" };
            let error = Code::NotComparable
                .error(format!("--fail-above cannot judge two {sides} that are not comparable"));
            return Some(error.hint("the comparison's warnings say how they differ"));
        }
        let error =
            Code::NotComparable.error("--fail-above cannot tell a change from noise by one workgroup");
        Some(error.hint("trace more launches or more shader engines"))
    }
}

fn wave_time(comparison: &Comparison) -> u64 {
    comparison.before.report.wave_time.total
}

fn no_common_kernel() -> Error {
    Code::NoCommonKernel.error("the two traces have no kernel name in common").hint(
        "choose one on each side with --before-dispatch-id and --after-dispatch-id; `att-launch report` lists them",
    )
}
