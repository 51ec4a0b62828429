//! Two runs, kernel by kernel: `run` in the JSON of `diff`. Times are nanoseconds.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{BoundKind, Change, Finding, Interval, Resource, Verdict, Warning, cut};

/// The kernels of two runs, paired by name.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunDiff {
    /// For each side, says so if its records are not straight from a GPU.
    pub origins: [Option<String>; 2],
    /// The time of all kernels, paired or not.
    pub total_ns: Change,
    /// The GPUs' recurring gaps between launches. Null unless both sides' times are undisturbed.
    pub idle_ns: Option<Change>,
    /// Each side's findings about the whole run.
    pub findings: [Vec<Finding>; 2],
    /// The kernels that both ran, the greatest change of total time first.
    pub kernels: Vec<KernelChange>,
    /// The kernels that only the first ran, the longest first.
    pub only_before: Vec<String>,
    /// The kernels that only the second ran.
    pub only_after: Vec<String>,
    /// How the runs differ in other ways than the change.
    pub warnings: Vec<Warning>,
    /// How many entries of those three lists `--top` left out.
    pub omitted: usize,
}

impl RunDiff {
    /// Cuts each list to its `top` entries. Of the kernels, those that fail the gate are the last to go.
    pub fn keep_top(&mut self, top: usize) {
        let mut room = top.saturating_sub(self.kernels.iter().filter(|kernel| kernel.regression).count());
        let has_room = |kernel: &mut KernelChange| {
            let is_kept = kernel.regression || room > 0;
            room = room.saturating_sub(usize::from(!kernel.regression));
            is_kept
        };
        let all = self.kernels.len();
        self.kernels.retain_mut(has_room);
        self.omitted +=
            all - self.kernels.len() + cut(&mut self.only_before, top) + cut(&mut self.only_after, top);
    }
}

/// One kernel, before and after.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct KernelChange {
    /// Its name.
    pub name: String,
    /// How often it ran.
    pub launches: Change,
    /// How long in all; null if a side has no times.
    pub total_ns: Option<Change>,
    /// Its mean launch, which is what is judged.
    pub mean_ns: Option<Change>,
    /// The change of that in percent; negative is faster.
    pub percent: Option<f64>,
    /// Where the true change lies. Null if the sides are not comparable.
    pub interval: Option<Interval>,
    /// What the change means.
    pub verdict: Verdict,
    /// It fails `--fail-above`.
    pub regression: bool,
    /// The counters of both sides, for the mean launch.
    pub counters: BTreeMap<String, Change>,
    /// What limits it on each side.
    pub bounds: [BoundKind; 2],
    /// The shares of peak that are known on both sides.
    pub speed_of_light: Vec<ResourceChange>,
}

/// One row of the speed-of-light table, before and after.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ResourceChange {
    /// The resource.
    pub resource: Resource,
    /// Its share of the peak.
    #[serde(flatten)]
    pub share: Change,
}
