//! Two whole captures: every pair of kernels, and the gate that CI puts on them.

use att_model::{Code, Error, Result, Run, WaveSource};

use crate::{Comparison, Diffs, KernelPairs, SCHEMA_VERSION, Scope, Verdict, compare};

/// Two captures, compared kernel by kernel.
pub struct CaptureComparison<'a> {
    /// The differences.
    pub diffs: Diffs,
    /// The kernel with the most wave time before the change, and its two dispatches.
    pub heaviest: (Comparison, [&'a dyn WaveSource; 2]),
    /// Why some kernels could not be compared.
    pub warnings: Vec<Error>,
    /// Why the gate can neither pass nor fail.
    pub undecided: Option<Error>,
}

impl<'a> CaptureComparison<'a> {
    /// Pairs the kernels and compares each pair. `fail_above` is the slowdown, in percent, that is a regression.
    pub fn new(before: &'a Run, after: &'a Run, scope: &Scope, fail_above: Option<f64>) -> Result<Self> {
        let KernelPairs { pairs, only_before, only_after } = KernelPairs::new(&before.traces, &after.traces);
        let (mut kernels, mut warnings) = (Vec::new(), Vec::new());
        let mut heaviest: Option<(Comparison, _)> = None;
        for &[before, after] in &pairs {
            match compare(before, after, scope) {
                Ok(comparison) => {
                    kernels.push(comparison.diff.clone());
                    if heaviest.as_ref().is_none_or(|(other, _)| wave_time(other) < wave_time(&comparison)) {
                        heaviest = Some((comparison, [before, after]));
                    }
                }
                // One bad kernel need not hide the others, but a gate must not pass what it has not seen.
                Err(error) if pairs.len() == 1 || fail_above.is_some() => return Err(error),
                Err(error) => {
                    let message = format!("dispatch {}: {}", before.info().launch.dispatch_id, error.message);
                    warnings.push(Error { message, ..error });
                }
            }
        }
        let Some(heaviest) = heaviest else {
            return Err(warnings.into_iter().next().unwrap_or_else(no_common_kernel));
        };
        let mut diffs = Diffs {
            schema_version: SCHEMA_VERSION,
            kernels,
            only_before,
            only_after,
            regression: None,
            page: None,
        };
        let mut undecided = None;
        match fail_above.map(|limit| has_regression(&diffs, limit)).transpose() {
            Ok(regression) => diffs.regression = regression,
            Err(error) => undecided = Some(error),
        }
        Ok(Self { diffs, heaviest, warnings, undecided })
    }
}

fn wave_time(comparison: &Comparison) -> impl PartialOrd + use<> {
    comparison.before.report.wave_time.total
}

/// One sure regression decides. Without one, a kernel that is not comparable leaves the answer open.
fn has_regression(diffs: &Diffs, limit: f64) -> Result<bool> {
    let (doubtful, sound): (Vec<_>, Vec<_>) =
        diffs.kernels.iter().partition(|diff| diff.verdict == Verdict::NotComparable);
    let regression = sound.iter().any(|diff| diff.percent > limit);
    if regression || doubtful.is_empty() {
        return Ok(regression);
    }
    Err(Code::NotComparable
        .error("--fail-above cannot judge two traces that are not comparable")
        .hint("the comparison's warnings say how they differ"))
}

fn no_common_kernel() -> Error {
    Code::NoCommonKernel.error("the two traces have no kernel name in common").hint(
        "choose one on each side with --before-dispatch-id and --after-dispatch-id; `att-launch report` lists them",
    )
}
