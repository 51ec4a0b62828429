//! Tells a table that repeats what another file holds.
//!
//! A table does not say whose it is, and its name may be anything. But an id with a time in nanoseconds occurs
//! only once, so a table is a twin of the file in which its first row is found.

use std::collections::BTreeSet;

use att_model::Process;
use att_model::service::ServiceRecord;
use rustc_hash::FxHashMap;

/// A spreadsheet keeps 15 digits, and times have up to 17.
const TIME_STEP_NS: u64 = 100;

/// A record's kind, id and time.
type Key = (&'static str, u64, u64);

/// The first rows of the tables.
#[derive(Default)]
pub(super) struct Probes {
    /// The tables that start so, each with its first counter: passes may be played from one recording.
    first_rows: FxHashMap<Key, Vec<(usize, Option<String>)>>,
}

impl Probes {
    pub fn add(&mut self, table: usize, first: &ServiceRecord<'_>, process: &Process) {
        let counter = counter_names(first, process).next().map(str::to_owned);
        if let Some(key) = key(first) {
            self.first_rows.entry(key).or_default().push((table, counter));
        }
    }

    /// Adds the tables that start with this record to `found`.
    pub fn find(&self, record: &ServiceRecord<'_>, process: &Process, found: &mut BTreeSet<usize>) {
        for (table, counter) in key(record).and_then(|key| self.first_rows.get(&key)).into_iter().flatten() {
            if counter.as_ref().is_none_or(|wanted| counter_names(record, process).any(|name| name == wanted))
            {
                found.insert(*table);
            }
        }
    }
}

fn counter_names<'a>(record: &'a ServiceRecord<'_>, process: &'a Process) -> impl Iterator<Item = &'a str> {
    let values = if let ServiceRecord::Counters(counted) = record { &counted.values[..] } else { &[] };
    values.iter().filter_map(|value| Some(process.counters.get(&value.counter)?.name.as_str()))
}

fn key(record: &ServiceRecord<'_>) -> Option<Key> {
    let (kind, id, time) = match record {
        ServiceRecord::Call(call) => ("call", call.correlation, call.start_ns),
        ServiceRecord::Launch(it) => ("launch", it.launch.dispatch_id, it.launch.start_ns?),
        ServiceRecord::Counters(it) => ("counters", it.launch.dispatch_id, it.launch.start_ns.unwrap_or(0)),
        ServiceRecord::Copy(copy) => ("copy", copy.correlation.unwrap_or(0), copy.start_ns),
        ServiceRecord::Allocation(it) => ("allocation", it.correlation.unwrap_or(0), it.start_ns),
        ServiceRecord::Scratch(scratch) => ("scratch", 0, scratch.start_ns),
        ServiceRecord::Sample(it) if it.state.is_some() => ("stochastic sample", it.dispatch_id, it.time_ns),
        ServiceRecord::Sample(sample) => ("sample", sample.dispatch_id, sample.time_ns),
        ServiceRecord::DeviceCounters(device) => ("device", 0, device.start_ns),
        ServiceRecord::Spm(spm) => ("spm", spm.launch.dispatch_id, spm.values.first()?.0.saturating_add(1)),
        ServiceRecord::InvalidSamples(_) => return None,
    };
    (time != 0).then_some((kind, id, time / TIME_STEP_NS))
}
