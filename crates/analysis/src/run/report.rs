//! Turns the sums of a run into its report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use att_model::names::{UNKNOWN_KERNEL, truncate};
use att_model::service::Times;
use att_model::{Code, Error, Result, Run, counted};
use rustc_hash::FxHashMap;

use super::activity::Activity;
use super::hardware::{Hardware, RunSettings};
use super::launches::Wanted;
use super::metrics::MeanLaunch;
use super::passes::{self, Joined};
use super::process::Shared;
use super::tally::{KernelTally, MemoryTally, Names, Sum, Tally};
use super::{counter_bound, idle};
use crate::{
    CallSummary, DeviceCounter, Durations, KernelSummary, MemorySummary, Partner, RunReport, TracedLaunch,
    Unmatched,
};

/// How many counters a warning names.
const LISTED: usize = 6;

/// Sums the records of a run, keeping 30 to 50 bytes for each launch.
///
/// Its thread traces get their partners, but are not read: [`explain`](crate::explain) adds what they say.
pub fn summarise_run(run: &Run, settings: &RunSettings) -> Result<RunReport> {
    let mut shared = Shared { settings, names: Default::default(), samples: Default::default() };
    let Joined { tally, passes, unmatched } = passes::join(run, &mut shared)?;
    let Shared { names, samples, .. } = shared;
    let undisturbed = !(tally.is_serialised || tally.is_traced || tally.lanes.is_empty());
    let activities = Activity::of_each_gpu(&tally, &names.kernels);
    let findings = if undisturbed { idle::findings(run, &activities, &names.kernels)? } else { Vec::new() };
    let gpus = activities.iter().map(|activity| activity.figures(undisturbed)).collect();
    let traces = traced_launches(run, &tally, &names.kernels);
    let lone_traces = traces.iter().filter(|trace| trace.partner.is_none() && !tally.lanes.is_empty());
    let unmatched = unmatched_launches(&unmatched, lone_traces, &names.kernels);
    let warnings = warnings(&tally, &unmatched).into_iter().map(Into::into).collect();

    let call = |((domain, name), times): ((usize, usize), Times)| CallSummary {
        name: names.operations.name(name).to_owned(),
        domain: names.domains.name(domain).to_owned(),
        calls: times.records(),
        durations: times.into(),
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
        undisturbed,
        timed_sources: tally.sources,
        findings,
        explained_kernel: None,
        traces,
        unmatched,
        kernels: kernels(tally.kernels, &names.kernels, &samples.by_kernel(), undisturbed),
        calls,
        copies: memory(tally.copies, &names.operations),
        allocations: memory(tally.allocations, &names.operations),
        gpus,
        device_counters: tally.device_counters.into_iter().map(device_counter).collect(),
        samples: samples.finish(&names.kernels),
        warnings,
        omitted: BTreeMap::new(),
    })
}

fn traced_launches(run: &Run, timed: &Tally, names: &Names) -> Vec<TracedLaunch> {
    let mut traces = Vec::new();
    for info in run.traces.iter().map(|trace| trace.info()) {
        let kernel = info.kernel_name();
        let own = timed.is_traced.then(|| timed.lanes.own_launch(info)).flatten();
        let found = own.or_else(|| timed.lanes.partner(names.find(kernel.as_ref()?)?, &Wanted::traced(info)));
        let partner = found.map(|(lane, launch)| Partner {
            source: lane.source,
            pid: run.records[lane.source].process().pid,
            dispatch_id: launch.dispatch_id,
            kernel: names.name(launch.name()).to_owned(),
            start_ns: launch.times().map(|(start, _)| start),
            duration_ns: launch.duration_ns(),
        });
        traces.push(TracedLaunch { pid: info.pid, dispatch_id: info.launch.dispatch_id, kernel, partner });
    }
    traces
}

fn unmatched_launches<'a>(
    counted: &BTreeMap<usize, u64>,
    traced: impl Iterator<Item = &'a TracedLaunch>,
    names: &'a Names,
) -> Vec<Unmatched> {
    let mut by_name: BTreeMap<_, _> =
        counted.iter().map(|(&kernel, &launches)| (names.name(kernel), (launches, 0))).collect();
    for trace in traced {
        by_name.entry(trace.kernel.as_deref().unwrap_or(UNKNOWN_KERNEL)).or_default().1 += 1;
    }
    let rows = by_name.into_iter().map(|(name, (counted, traced))| Unmatched {
        kernel: name.into(),
        counted,
        traced,
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| Reverse((row.traced, row.counted)));
    rows
}

fn kernels(
    tallies: FxHashMap<usize, KernelTally>,
    names: &Names,
    samples: &FxHashMap<usize, u64>,
    is_undisturbed: bool,
) -> Vec<KernelSummary> {
    // Disturbed times are not held against clean ones.
    let has_share = |kernel: &KernelTally| !(is_undisturbed && kernel.is_of_other_pass);
    let all_ns =
        tallies.values().filter(|it| has_share(it)).map(|it| it.times.sum).fold(0, u64::saturating_add);
    let totals =
        |sums: &BTreeMap<String, Sum>| sums.iter().map(|(name, sum)| (name.clone(), sum.total)).collect();
    let mut kernels = Vec::new();
    for (name, kernel) in tallies {
        let (launches, durations) = (kernel.times.records(), Durations::from(kernel.times));
        let counted = MeanLaunch::of(&kernel);
        let partly_counted = kernel.counters.iter().filter(|(_, sum)| sum.readings != launches);
        let mut summary = KernelSummary {
            name: names.name(name).to_owned(),
            launches,
            durations,
            share: durations
                .total_ns
                .filter(|_| all_ns > 0 && has_share(&kernel))
                .map(|total| total as f64 / all_ns as f64),
            serialised: kernel.is_serialised,
            counters: totals(&kernel.counters),
            counted_launches: partly_counted.map(|(name, sum)| (name.clone(), sum.readings)).collect(),
            metrics: counted.as_ref().map(MeanLaunch::metrics).unwrap_or_default(),
            speed_of_light: counted.as_ref().map(MeanLaunch::speed_of_light).unwrap_or_default(),
            roofline: counted.as_ref().and_then(MeanLaunch::roofline),
            spm: totals(&kernel.spm),
            samples: samples.get(&name).copied().unwrap_or(0),
            ..KernelSummary::default()
        };
        summary.diagnosis = counter_bound::diagnose(&summary, kernel.small_grids, counted.as_ref());
        kernels.push(KernelSummary { launch_times_ns: kernel.launch_times_ns, ..summary });
    }
    kernels.sort_by(|a, b| {
        let weight = |it: &KernelSummary| (it.share.is_some(), it.durations.total_ns, it.launches);
        weight(b).cmp(&weight(a)).then_with(|| a.name.cmp(&b.name))
    });
    kernels
}

fn memory(tallies: FxHashMap<usize, MemoryTally>, names: &Names) -> Vec<MemorySummary> {
    let summary = |(name, MemoryTally { times, bytes })| MemorySummary {
        name: names.name(name).to_owned(),
        count: times.records(),
        bytes,
        durations: times.into(),
    };
    let mut all: Vec<_> = tallies.into_iter().map(summary).collect();
    all.sort_by_cached_key(|it| (Reverse(it.durations.total_ns), it.name.clone()));
    all
}

fn warnings(tally: &Tally, unmatched: &[Unmatched]) -> Vec<Error> {
    let doubts: BTreeSet<_> =
        tally.kernels.values().filter_map(|kernel| MeanLaunch::of(kernel)?.doubt()).collect();
    let mut warnings: Vec<_> = doubts.into_iter().map(|doubt| Code::CounterSuspect.error(doubt)).collect();
    warnings.extend(silent_counters(tally));
    if let Some(first) = unmatched.first() {
        let [counted_launches, traced] = [|it: &Unmatched| it.counted, |it: &Unmatched| it.traced]
            .map(|of| unmatched.iter().map(of).sum::<u64>());
        let others = match unmatched.len() as u64 - 1 {
            0 => String::new(),
            others => format!(" and {}", counted(others, "other kernel")),
        };
        let launches = match (counted_launches, traced) {
            (0, _) => counted(traced, "traced launch"),
            (_, 0) => counted(counted_launches, "counted launch"),
            _ => format!("{counted_launches} counted and {}", counted(traced, "traced launch")),
        };
        let kernel = Some(truncate(&first.kernel)).filter(|_| first.kernel != UNKNOWN_KERNEL);
        let kernel = kernel.unwrap_or("an unknown kernel");
        let message = format!("the timed pass has no partner for {launches} of {kernel}{others}");
        warnings.push(Code::LaunchUnmatched.error(message));
    }
    if tally.not_finite > 0 {
        let message =
            format!("the sums leave out {} of NaN or infinity", counted(tally.not_finite, "counter value"));
        let hint = "a derived counter is that where its formula divides by zero; collect its basic counters";
        warnings.push(Code::CounterSuspect.error(message).hint(hint));
    }
    if tally.spm_losses > 0 {
        let message = format!("SPM lost data {}, so its sums are too low", counted(tally.spm_losses, "time"));
        warnings.push(
            Code::RecordsIncomplete.error(message).hint("stream fewer counters, or at a longer interval"),
        );
    }
    warnings
}

/// The counters that may have read 0 for the GPU's performance level alone.
fn silent_counters(tally: &Tally) -> Option<Error> {
    let is_affected = |kernel: &&KernelTally| kernel.hardware.as_ref().is_some_and(Hardware::may_read_zero);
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
