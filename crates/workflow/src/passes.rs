//! From the jobs that were asked for to the runs of the application that they take.

use att_capture::Options;
use att_capture::extra_counters::ExtraCounters;
use att_capture::offer::{CounterParts, Offer};
use att_model::{Code, Error, Result};

use crate::question::Surroundings;

/// The SDK could not be asked, or has no GPU here, as on a cluster's login node. The tool then checks
/// and splits the counters when the application starts.
const UNANSWERED: [Code; 3] = [Code::SdkNotFound, Code::SdkUnusable, Code::NoGpuSelected];

/// The options of each run, and what is known to spoil their values.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// Each after the position of its job.
    pub passes: Vec<(usize, Options)>,
    pub warnings: Vec<Error>,
}

impl Plan {
    /// Refuses a counter, an interval or a method that the GPUs lack.
    pub fn new(jobs: &[Options], surroundings: &Surroundings) -> Result<Self> {
        let mut plan = Self::default();
        for (position, job) in jobs.iter().enumerate() {
            job.extra_counters.as_deref().map(ExtraCounters::read).transpose()?;
            let needs_sdk = job.measures() || job.extra_counters.is_some();
            let passes = match needs_sdk.then(|| surroundings.ask(job, false)) {
                Some(Ok(offer)) => plan.follow(job, offer),
                Some(Err(refusal)) if !refusal.is_any(&UNANSWERED) => return Err(refusal),
                _ => job.passes(),
            };
            plan.passes.extend(passes.into_iter().map(|pass| (position, pass)));
        }
        Ok(plan)
    }

    /// Takes the offer's warnings, and gives the job's passes as the offer splits them.
    fn follow(&mut self, job: &Options, offer: Offer) -> Vec<Options> {
        for warning in offer.warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        job.passes().into_iter().zip(&offer.parts).flat_map(|(pass, parts)| split(pass, parts)).collect()
    }
}

fn split(pass: Options, parts: &CounterParts) -> Vec<Options> {
    if parts.len() < 2 {
        return vec![pass];
    }
    parts.iter().enumerate().map(|(index, names)| pass.with_counters(names, index == 0)).collect()
}
