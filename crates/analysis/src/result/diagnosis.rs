//! One kernel by all the evidence of a run, and how the passes' launches were paired.

use serde::Serialize;

use super::{Bound, Finding, SourceLine};

/// What limits a kernel, and what to try.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Diagnosis {
    /// The limit.
    pub bound: Bound,
    /// In the order that is worth trying.
    pub findings: Vec<Finding>,
    /// The line to look at: that of the first finding which has one, or else the costliest, or the most sampled.
    pub source: Option<SourceLine>,
    /// The position in the run's `traces` of the thread trace that it rests on.
    pub trace: Option<usize>,
    /// That trace beside the kernel's PC samples, if there are both.
    pub samples: Option<SampleCheck>,
}

impl Default for Diagnosis {
    fn default() -> Self {
        let bound = Bound::unknown(
            "neither counters nor a thread trace of it were read; `att-launch profile` takes both",
        );
        Self { bound, findings: Vec::new(), source: None, trace: None, samples: None }
    }
}

/// Whether the traced waves spend their time as those on all CUs do.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SampleCheck {
    /// The samples that say what their wave did.
    pub samples: u64,
    /// The answer. Null if they are too few.
    pub typical: Option<bool>,
    /// The answer as a sentence.
    pub summary: String,
    /// The shares that were compared.
    pub shares: Vec<SampledShare>,
}

/// The share of the waves' time that one activity takes.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SampledShare {
    /// `waits`, `barriers` or `issue`.
    pub activity: &'static str,
    /// By the samples.
    pub sampled: f64,
    /// By the thread trace.
    pub traced: f64,
}

/// A launch that has a thread trace.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TracedLaunch {
    /// The traced process.
    pub pid: Option<u32>,
    /// Its dispatch id there.
    pub dispatch_id: u64,
    /// Its kernel.
    pub kernel: Option<String>,
    /// The same launch in the timed pass. Null if none is certain to be it.
    pub partner: Option<Partner>,
}

/// A launch of the timed pass.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Partner {
    /// The position of its process in `Run::records`.
    #[serde(skip)]
    pub source: usize,
    /// That process; 0 if the files do not say.
    pub pid: u32,
    /// Its dispatch id there.
    pub dispatch_id: u64,
    /// The name that it has in `kernels`.
    pub kernel: String,
    /// When it began.
    pub start_ns: Option<u64>,
    /// How long it took.
    pub duration_ns: Option<u64>,
}

/// The launches of one kernel that the timed pass has no partner for.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Unmatched {
    /// The kernel.
    pub kernel: String,
    /// Those with counters, in the pass that has the most. Their rates are over their own times.
    pub counted: u64,
    /// Those with a thread trace. No counter is joined to them.
    pub traced: u64,
}
