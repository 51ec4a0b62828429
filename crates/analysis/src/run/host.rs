//! What the host did while its GPUs were idle. This takes another round over the records.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use att_model::service::{Call, ServiceRecord};
use att_model::{Result, Run};

use super::activity::Activity;
use super::intervals::Intervals;

/// Ranges can have a text of their own each. Further ones are passed over.
const MOST_NAMES: usize = 10_000;
/// RCCL's functions that move data.
const TRANSFERS: [&str; 7] = ["Reduce", "Gather", "Scatter", "Broadcast", "AllToAll", "Send", "Recv"];

/// Nanoseconds, or counts, by name.
#[derive(Debug, Default)]
pub(super) struct ByName(BTreeMap<String, u64>);

impl ByName {
    fn add(&mut self, name: &str, amount: u64) {
        if let Some(known) = self.0.get_mut(name) {
            *known = known.saturating_add(amount);
        } else if amount > 0 && self.0.len() < MOST_NAMES {
            self.0.insert(name.to_owned(), amount);
        }
    }

    pub fn total(&self) -> u64 {
        self.0.values().copied().fold(0, u64::saturating_add)
    }

    pub fn greatest(&self) -> Option<(&str, u64)> {
        self.0.iter().map(|(name, &amount)| (name.as_str(), amount)).max_by_key(|&(_, amount)| amount)
    }
}

/// Each figure of time is the part that falls into a GPU's recurring gaps.
#[derive(Debug, Default)]
pub(super) struct Host {
    pub has_calls: bool,
    /// HIP's copying functions, on the threads that launch.
    pub copy_calls: ByName,
    /// The copies themselves.
    pub copies_ns: u64,
    /// RCCL's functions.
    pub collective_calls: ByName,
    /// HIP's other functions.
    pub other_calls: ByName,
    /// The whole gaps that begin while such a thread waits for the GPU, by the function that it waits in.
    pub after_waits: ByName,
    /// How often each of RCCL's transfers was called.
    pub transfers: ByName,
    pub ranges_in_gaps: ByName,
    pub ranges_in_copies: ByName,
    pub ranges_in_collectives: ByName,
    /// The whole time of each range.
    range_times: ByName,
}

/// A GPU as one process uses it.
struct Use<'a> {
    activity: &'a Activity<'a>,
    agent: u64,
    threads: BTreeSet<u64>,
}

impl Host {
    pub fn read(run: &Run, activities: &[Activity<'_>]) -> Result<Self> {
        let mut uses = BTreeMap::<usize, BTreeMap<u64, Use<'_>>>::new();
        for activity in activities {
            for (_, lane) in &activity.lanes {
                let new = Use { activity, agent: lane.agent, threads: BTreeSet::new() };
                uses.entry(lane.source)
                    .or_default()
                    .entry(lane.agent)
                    .or_insert(new)
                    .threads
                    .extend(&lane.threads);
            }
        }
        let mut host = Self::default();
        for (source, gpus) in uses {
            let (mut copying, mut has_ranges) = (Vec::new(), false);
            run.records[source].stream(&mut |record| {
                match record {
                    ServiceRecord::Call(call) if call.message.is_some() => has_ranges = true,
                    ServiceRecord::Call(call) => host.add_call(call, &gpus, &mut copying),
                    ServiceRecord::Copy(copy) => {
                        let is_its =
                            |gpu: &&Use<'_>| [copy.source, copy.destination].contains(&Some(gpu.agent));
                        for gpu in gpus.values().filter(is_its) {
                            let idle = gpu.activity.gaps.within(copy.start_ns, copy.end_ns);
                            host.copies_ns = host.copies_ns.saturating_add(idle);
                            copying.extend((idle > 0).then_some((copy.start_ns, copy.end_ns)));
                        }
                    }
                    _ => {}
                }
                ControlFlow::Continue(())
            })?;
            if has_ranges {
                copying.sort_unstable();
                let mut copies = Intervals::default();
                copying.into_iter().for_each(|(start, end)| copies.push(start, end));
                let other_gaps: Vec<_> =
                    gpus.values().map(|gpu| gpu.activity.gaps.without(&copies)).collect();
                run.records[source].stream(&mut |record| {
                    if let ServiceRecord::Call(call) = record {
                        host.add_range(call, &gpus, &other_gaps);
                    }
                    ControlFlow::Continue(())
                })?;
            }
        }
        Ok(host)
    }

    /// `copying` gets the times of a call that copies during a gap.
    fn add_call(&mut self, call: &Call<'_>, gpus: &BTreeMap<u64, Use<'_>>, copying: &mut Vec<(u64, u64)>) {
        let (function, start, end) = (call.function, call.start_ns, call.end_ns);
        // Calls of HSA lie inside those of HIP, and would count twice.
        if !function.starts_with("hip") && !function.starts_with("nccl") {
            return;
        }
        self.has_calls = true;
        if function.starts_with("nccl") && TRANSFERS.iter().any(|word| function.contains(word)) {
            self.transfers.add(function, 1);
        }
        for gpu in gpus.values().filter(|gpu| gpu.threads.is_empty() || gpu.threads.contains(&call.thread)) {
            let idle = gpu.activity.gaps.within(start, end);
            // An asynchronous copy from pageable memory blocks too, and then its time shows here.
            if function.starts_with("hipMemcpy") {
                self.copy_calls.add(function, idle);
                copying.extend((idle > 0).then_some((start, end)));
            } else if function.starts_with("nccl") {
                self.collective_calls.add(function, idle);
            } else {
                self.other_calls.add(function, idle);
            }
            if function.contains("Synchronize")
                || function.starts_with("hipMemcpy") && !function.contains("Async")
            {
                self.after_waits.add(function, gpu.activity.gaps.begun_within(start, end));
            }
        }
    }

    /// `other_gaps` are each GPU's gaps without the copies.
    fn add_range(&mut self, call: &Call<'_>, gpus: &BTreeMap<u64, Use<'_>>, other_gaps: &[Intervals]) {
        let Some(text) = call.message else { return };
        // `step 1` and `step 2` are one range.
        let stem = text.trim_end_matches(|letter: char| letter.is_ascii_digit() || " #_-:=".contains(letter));
        let (name, start, end) = (if stem.is_empty() { text } else { stem }, call.start_ns, call.end_ns);
        self.range_times.add(name, end.saturating_sub(start));
        for (gpu, other_gaps) in gpus.values().zip(other_gaps) {
            let (idle, without_copies) =
                (gpu.activity.gaps.within(start, end), other_gaps.within(start, end));
            self.ranges_in_gaps.add(name, without_copies);
            self.ranges_in_copies.add(name, idle.saturating_sub(without_copies));
            self.ranges_in_collectives.add(name, gpu.activity.collectives.within(start, end));
        }
    }

    /// The shortest range that holds over half of `time_ns`. Those around it hold as much, and say less.
    pub fn innermost<'a>(&self, ranges: &'a ByName, time_ns: u64) -> Option<(&'a str, u64)> {
        let holding = ranges.0.iter().filter(|(_, held)| **held > time_ns / 2);
        let innermost = holding.min_by_key(|(name, _)| self.range_times.0.get(*name).unwrap_or(&u64::MAX));
        innermost.map(|(name, &held)| (name.as_str(), held))
    }
}
