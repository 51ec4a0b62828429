//! The self-test's check of tracing: the records of its program, against what that program does.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use att_model::service::ServiceRecord;
use att_model::{Error, Result};

use super::root_records;

/// How often the program launches its kernel, each time inside a range of this name.
const LAUNCHES: usize = 8;
const RANGE: &str = "self-test";

#[derive(Default)]
struct Seen {
    /// The correlation id of each launch, and whether it has a duration and a stream.
    launches: Vec<(Option<u64>, bool)>,
    /// By correlation id, the parent of each HSA call.
    hsa_calls: HashMap<u64, Option<u64>>,
    /// The HIP calls that came with arguments.
    hip_calls: BTreeSet<u64>,
    ranges: usize,
    allocations: usize,
    problems: Vec<Error>,
}

/// What a capture with `--sys-trace` holds, or else what it lacks.
pub(super) fn check(root: &Path, has_roctx: bool) -> Result<String, String> {
    let seen = Seen::in_root(root).map_err(|error| error.to_string())?;
    let demands = [
        (seen.launches.len() == LAUNCHES, "a record for each launch"),
        (seen.launches.iter().all(|&(_, is_whole)| is_whole), "each launch's time and stream"),
        (
            seen.launches.iter().all(|&(cause, _)| seen.leads_to_hip(cause)),
            "each launch's HIP call, with arguments",
        ),
        (!seen.hsa_calls.is_empty(), "HSA calls"),
        (seen.allocations > 0, "an allocation"),
        (!has_roctx || seen.ranges == LAUNCHES, "the ranges, with their text"),
    ];
    let counts = format!(
        "{} launches, {} HIP calls with arguments, {} HSA calls, {} ranges, {} allocations and frees",
        seen.launches.len(),
        seen.hip_calls.len(),
        seen.hsa_calls.len(),
        seen.ranges,
        seen.allocations
    );
    let unmet = demands.iter().filter(|(is_met, _)| !is_met).map(|(_, what)| format!("\nmissing: {what}"));
    let faults: String = unmet.chain(seen.problems.iter().map(|it| format!("\n{}", it.message))).collect();
    if faults.is_empty() { Ok(counts) } else { Err(counts + &faults) }
}

impl Seen {
    fn in_root(root: &Path) -> Result<Self> {
        let mut seen = Self::default();
        let journals = root_records::read(root, |_, record| seen.add(record))?;
        seen.problems = journals.into_iter().flat_map(|journal| journal.problems).collect();
        Ok(seen)
    }

    fn add(&mut self, record: &ServiceRecord<'_>) {
        match record {
            ServiceRecord::Launch(timed) => {
                let is_whole = timed.launch.duration_ns() > Some(0) && timed.stream.is_some();
                self.launches.push((timed.correlation, is_whole));
            }
            ServiceRecord::Call(call) if call.domain.starts_with("HSA") => {
                self.hsa_calls.insert(call.correlation, call.parent);
            }
            ServiceRecord::Call(call) if call.domain.starts_with("HIP") && !call.arguments.is_empty() => {
                self.hip_calls.insert(call.correlation);
            }
            ServiceRecord::Call(call) if call.message == Some(RANGE) => self.ranges += 1,
            ServiceRecord::Allocation(_) => self.allocations += 1,
            _ => {}
        }
    }

    /// With HSA traced, a launch belongs to the HSA call that rang the doorbell, inside HIP's.
    fn leads_to_hip(&self, cause: Option<u64>) -> bool {
        let callers = std::iter::successors(cause, |call| *self.hsa_calls.get(call)?);
        callers.take(self.hsa_calls.len() + 1).any(|call| self.hip_calls.contains(&call))
    }
}
