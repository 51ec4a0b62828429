//! Turns the sums of a run into its report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use att_model::{Code, Error, Result, Run, counted};
use rustc_hash::FxHashMap;

use super::hardware::RunSettings;
use super::metrics::MeanLaunch;
use super::passes;
use super::process::Shared;
use super::tally::{GpuTally, KernelTally, MemoryTally, Names, Sum, Tally};
use super::times::Times;
use crate::{CallSummary, DeviceCounter, KernelSummary, MemorySummary, RunReport};

/// How many counters a warning names.
const LISTED: usize = 6;

/// Sums the records of a run, keeping 24 bytes for each launch and nothing for any other record.
pub fn summarise_run(run: &Run, settings: &RunSettings) -> Result<RunReport> {
    let mut shared = Shared { settings, names: Default::default(), samples: Default::default() };
    let (tally, passes) = passes::tally(&run.records, &mut shared)?;
    let Shared { names, samples, .. } = shared;
    let warnings = warnings(&tally).into_iter().map(Into::into).collect();

    let call = |((domain, name), times): ((usize, usize), Times)| CallSummary {
        name: names.operations.name(name).to_owned(),
        domain: names.domains.name(domain).to_owned(),
        calls: times.count,
        durations: times.durations(),
    };
    let mut calls: Vec<_> = tally.calls.into_iter().map(call).collect();
    calls.sort_by(|a, b| {
        (b.durations.total_ns, &a.name, &a.domain).cmp(&(a.durations.total_ns, &b.name, &b.domain))
    });
    let device_counter = |((gpu, name), sum): (_, Sum)| DeviceCounter {
        gpu,
        name,
        readings: sum.readings,
        total: sum.total,
        max: sum.max,
    };
    Ok(RunReport {
        origin: run
            .records
            .iter()
            .map(|source| source.origin())
            .max()
            .and_then(|origin| origin.label())
            .map(str::to_owned),
        processes: run.records.len(),
        passes,
        kernels: kernels(tally.kernels, &names.kernels, &samples.by_kernel()),
        calls,
        copies: memory(tally.copies, &names.operations),
        allocations: memory(tally.allocations, &names.operations),
        gpus: tally.gpus.into_values().map(GpuTally::activity).collect(),
        device_counters: tally.device_counters.into_iter().map(device_counter).collect(),
        samples: samples.finish(&names.kernels),
        warnings,
        omitted: BTreeMap::new(),
    })
}

fn kernels(
    tallies: FxHashMap<usize, KernelTally>,
    names: &Names,
    samples: &FxHashMap<usize, u64>,
) -> Vec<KernelSummary> {
    let all_ns =
        tallies.values().filter_map(|kernel| kernel.times.durations().total_ns).fold(0, u64::saturating_add);
    let totals =
        |sums: &BTreeMap<String, Sum>| sums.iter().map(|(name, sum)| (name.clone(), sum.total)).collect();
    let mut kernels = Vec::new();
    for (name, kernel) in tallies {
        let (launches, durations) = (kernel.times.count, kernel.times.durations());
        let partly_counted = kernel.counters.iter().filter(|(_, sum)| sum.readings != launches);
        kernels.push(KernelSummary {
            name: names.name(name).to_owned(),
            launches,
            durations,
            share: durations.total_ns.filter(|_| all_ns > 0).map(|total| total as f64 / all_ns as f64),
            serialised: kernel.is_serialised,
            counters: totals(&kernel.counters),
            counted_launches: partly_counted.map(|(name, sum)| (name.clone(), sum.readings)).collect(),
            metrics: MeanLaunch::of(&kernel).map(|launch| launch.metrics()).unwrap_or_default(),
            spm: totals(&kernel.spm),
            samples: samples.get(&name).copied().unwrap_or(0),
            launch_times_ns: kernel.launch_times_ns,
        });
    }
    kernels.sort_by(|a, b| {
        (b.durations.total_ns, b.launches, &a.name).cmp(&(a.durations.total_ns, a.launches, &b.name))
    });
    kernels
}

fn memory(tallies: FxHashMap<usize, MemoryTally>, names: &Names) -> Vec<MemorySummary> {
    let summary = |(name, MemoryTally { times, bytes })| MemorySummary {
        name: names.name(name).to_owned(),
        count: times.count,
        bytes,
        durations: times.durations(),
    };
    let mut all: Vec<_> = tallies.into_iter().map(summary).collect();
    all.sort_by_cached_key(|it| (Reverse(it.durations.total_ns), it.name.clone()));
    all
}

fn warnings(tally: &Tally) -> Vec<Error> {
    let doubts: BTreeSet<_> =
        tally.kernels.values().filter_map(|kernel| MeanLaunch::of(kernel)?.doubt()).collect();
    let mut warnings: Vec<_> = doubts.into_iter().map(|doubt| Code::CounterSuspect.error(doubt)).collect();
    warnings.extend(silent_counters(tally));
    if tally.spm_losses > 0 {
        let message = format!("SPM lost data {}, so its sums are too low", counted(tally.spm_losses, "time"));
        warnings.push(
            Code::RecordsIncomplete.error(message).hint("stream fewer counters, or at a longer interval"),
        );
    }
    warnings
}

/// At the performance level `auto`, many counters of gfx11 and gfx12 read 0 with no error.
fn silent_counters(tally: &Tally) -> Option<Error> {
    let is_affected = |kernel: &&KernelTally| {
        kernel.hardware.as_ref().is_some_and(|it| it.is_chip("gfx11") || it.is_chip("gfx12"))
    };
    let mut has_counted = BTreeMap::<&str, bool>::new();
    for (name, sum) in tally.kernels.values().filter(is_affected).flat_map(|kernel| &kernel.counters) {
        *has_counted.entry(name).or_default() |= sum.total != 0.0;
    }
    let silent: Vec<_> =
        has_counted.into_iter().filter(|&(_, has_counted)| !has_counted).map(|(name, _)| name).collect();
    let more = if silent.len() > LISTED { ", ..." } else { "" };
    let listed = silent[..silent.len().min(LISTED)].join(", ");
    let message =
        format!("{} read 0 in every launch: {listed}{more}", counted(silent.len() as u64, "counter"));
    let hint = "on this chip many do at the performance level `auto`; as root, set it to `profile_standard`";
    (!silent.is_empty()).then(|| Code::CounterSuspect.error(message).hint(hint))
}
