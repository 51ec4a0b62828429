//! Two runs, kernel by kernel, and the gate that CI puts on them.

use std::collections::{BTreeMap, BTreeSet};

use att_model::{Code, Error, Result, counted};

use crate::diff::student_t;
use crate::{
    CONFIDENCE, Change, Diffs, Gate, Interval, KernelChange, KernelSummary, LAUNCH_NOISE, ResourceChange,
    RunDiff, RunReport, SCHEMA_VERSION, SpeedOfLight, Verdict,
};

/// A single launch shows no spread, and is often a cold one. It is taken to vary by this share and this time.
const LONE_LAUNCH_NOISE: (f64, f64) = (0.05, 500.0);

/// The differences, which are all under [`Diffs::run`], and what the gate says if there is one.
///
/// `fail_above` is the slowdown of a kernel's mean launch, in percent, that is a regression.
pub(crate) fn compare_times(
    sides: &[RunReport; 2],
    fail_above: Option<f64>,
) -> Result<(Diffs, Option<Gate>)> {
    let by_name = sides
        .each_ref()
        .map(|side| BTreeMap::from_iter(side.kernels.iter().map(|it| (it.name.as_str(), it))));
    let pairs: Vec<_> =
        sides[0].kernels.iter().filter_map(|it| Some([it, *by_name[1].get(it.name.as_str())?])).collect();
    if pairs.is_empty() {
        let error = Code::NoCommonKernel.error("the two runs have no kernel name in common");
        return Err(
            error.hint("`att-launch report` lists each one's kernels; both need a kernel trace or counters")
        );
    }
    let (warnings, chips_differ) = warnings(sides, &pairs);
    let mut kernels: Vec<_> = pairs.into_iter().map(|pair| compare(pair, chips_differ)).collect();
    let mut gate = None;
    for (kernel, limit) in kernels.iter_mut().filter_map(|kernel| Some((kernel, fail_above?))) {
        let own = Gate::of_verdict(kernel.verdict, kernel.percent.unwrap_or(0.0), limit);
        (kernel.regression, gate) = (own == Gate::Failed, gate.max(Some(own)));
    }
    let size = |kernel: &KernelChange| kernel.total_ns.map_or(0.0, |total| total.change.abs());
    kernels.sort_by(|a, b| size(b).total_cmp(&size(a)));

    let only_in = |side: usize| {
        let names = sides[side].kernels.iter().map(|kernel| &kernel.name);
        names.filter(|name| !by_name[1 - side].contains_key(name.as_str())).cloned().collect()
    };
    let total = |side: &RunReport| {
        side.kernels.iter().filter_map(|it| it.share.and(it.durations.total_ns)).fold(0, u64::saturating_add)
    };
    let run = RunDiff {
        origins: sides.each_ref().map(|side| side.origin.clone()),
        total_ns: sides.each_ref().map(|side| total(side) as f64).into(),
        idle_ns: idle_time(&sides[0]).zip(idle_time(&sides[1])).map(|(before, after)| [before, after].into()),
        findings: sides.each_ref().map(|side| side.findings.clone()),
        kernels,
        only_before: only_in(0),
        only_after: only_in(1),
        warnings: warnings.into_iter().map(Into::into).collect(),
        omitted: 0,
    };
    let diffs = Diffs {
        schema_version: SCHEMA_VERSION,
        kernels: Vec::new(),
        only_before: Vec::new(),
        only_after: Vec::new(),
        regression: gate.filter(|&gate| gate != Gate::Undecided).map(|gate| gate == Gate::Failed),
        page: None,
        run: Some(run),
    };
    Ok((diffs, gate))
}

/// The GPUs' recurring gaps, if the run's times are undisturbed.
fn idle_time(run: &RunReport) -> Option<f64> {
    run.gpus.iter().map(|gpu| Some(gpu.recurring_idle_ns? as f64)).reduce(|a, b| Some(a? + b?))?
}

/// How the runs differ, and whether it is in their chips.
fn warnings(sides: &[RunReport; 2], pairs: &[[&KernelSummary; 2]]) -> (Vec<Error>, bool) {
    let mut warnings = Vec::new();
    let chips = sides
        .each_ref()
        .map(|side| BTreeSet::from_iter(side.gpus.iter().filter_map(|gpu| gpu.gfx_target.as_deref())));
    let chips_differ = chips.iter().all(|chips| !chips.is_empty()) && chips[0] != chips[1];
    if chips_differ {
        let [before, after] = chips.map(|chips| Vec::from_iter(chips).join(", "));
        warnings.push(Code::GpusDiffer.error(format!("the chips differ: {before} and {after}")));
    }
    if sides[0].origin != sides[1].origin {
        let [before, after] = sides.each_ref().map(|side| side.origin.as_deref().unwrap_or("a GPU"));
        warnings.push(Code::OriginsDiffer.error(format!("the origins differ: {before} and {after}")));
    }
    let mut count = |code: Code, is_so: fn(&[&KernelSummary; 2]) -> bool, what: &str| {
        let kernels = pairs.iter().filter(|pair| is_so(pair)).count() as u64;
        let error = code.error(format!("{} {what}", counted(kernels, "kernel")));
        warnings.extend((kernels > 0).then(|| error.hint("capture both sides alike")));
    };
    count(
        Code::LaunchesDiffer,
        |[a, b]| a.launches != b.launches,
        "ran more often on one side; the mean launch is compared",
    );
    count(
        Code::NotComparable,
        |[a, b]| a.serialised != b.serialised,
        "ran beside counters on one side only, which changes times",
    );
    count(Code::NotComparable, |pair| mean_times(*pair).is_none(), "left no times on one side");
    (warnings, chips_differ)
}

fn mean_times(pair: [&KernelSummary; 2]) -> Option<[f64; 2]> {
    let [before, after] = pair.map(|kernel| kernel.durations.mean_ns.filter(|&mean| mean > 0.0));
    Some([before?, after?])
}

fn compare(pair: [&KernelSummary; 2], chips_differ: bool) -> KernelChange {
    let [before, after] = pair;
    let means = mean_times(pair);
    let ratio = means.map(|[before, after]| after / before);
    let is_comparable = !chips_differ && before.serialised == after.serialised;
    let interval = ratio.filter(|_| is_comparable).map(|ratio| interval(ratio, pair));
    let verdict = match interval {
        None => Verdict::NotComparable,
        Some(_) if ratio == Some(1.0) => Verdict::Unchanged,
        Some(interval) if interval.high < 0.0 => Verdict::Faster,
        Some(interval) if interval.low > 0.0 => Verdict::Slower,
        Some(_) => Verdict::WithinNoise,
    };
    let counters = before.counters.keys().filter_map(|name| {
        Some((name.clone(), Change::from([before.mean_count(name)?, after.mean_count(name)?])))
    });
    let share_of_peak = |row: &SpeedOfLight| {
        let rows = [row, after.resource(row.resource)?];
        let [before, after] = rows.map(|row| row.share.filter(|_| !row.at_least));
        Some(ResourceChange { resource: row.resource, share: [before?, after?].into() })
    };
    KernelChange {
        name: before.name.clone(),
        launches: pair.map(|kernel| kernel.launches as f64).into(),
        total_ns: means.map(|_| pair.map(|kernel| kernel.durations.total_ns.unwrap_or(0) as f64).into()),
        mean_ns: means.map(Change::from),
        percent: ratio.map(percent),
        interval,
        verdict,
        regression: false,
        counters: counters.collect(),
        bounds: pair.map(|kernel| kernel.diagnosis.bound.kind),
        speed_of_light: before.speed_of_light.iter().filter_map(share_of_peak).collect(),
    }
}

fn percent(ratio: f64) -> f64 {
    100.0 * (ratio - 1.0)
}

/// The interval around the ratio of two mean launches. Variances are relative, as in the diff of two traces.
fn interval(ratio: f64, pair: [&KernelSummary; 2]) -> Interval {
    let assumed: f64 = pair.map(assumed_variance).iter().sum();
    let apart: Vec<_> = pair.into_iter().filter_map(observed_variance).collect();
    let half_width = |observed: &[(f64, f64)]| {
        let total = assumed + observed.iter().map(|(variance, _)| variance).sum::<f64>();
        // Satterthwaite's degrees of freedom; what is assumed has no end of them.
        let freedom = total.powi(2)
            / observed.iter().fold(0.0, |sum, (variance, freedom)| sum + variance.powi(2) / freedom);
        student_t(freedom) * total.sqrt()
    };
    let paired = paired_variance(pair).map_or(f64::INFINITY, |paired| half_width(&[paired]));
    let factor = half_width(&apart).min(paired).exp();
    Interval {
        low: percent(ratio / factor),
        high: percent(ratio * factor).min(f64::MAX),
        confidence: CONFIDENCE,
    }
}

/// The noise of a side's mean that its own launches cannot show.
fn assumed_variance(kernel: &KernelSummary) -> f64 {
    let (share, nanoseconds) = LONE_LAUNCH_NOISE;
    match kernel.durations.mean_ns.filter(|_| kernel.durations.deviation_ns.is_none()) {
        Some(mean) => share.powi(2) + (nanoseconds / mean).powi(2),
        None => LAUNCH_NOISE.powi(2) / kernel.launches as f64,
    }
}

/// The variance of a side's mean, with its degrees of freedom.
fn observed_variance(kernel: &KernelSummary) -> Option<(f64, f64)> {
    let (launches, spread) =
        (kernel.launches as f64, kernel.durations.deviation_ns? / kernel.durations.mean_ns?);
    Some((spread.powi(2) / launches, launches - 1.0))
}

/// A kernel's launches often differ in size. Where both sides have as many, each is held against its partner.
fn paired_variance(pair: [&KernelSummary; 2]) -> Option<(f64, f64)> {
    let [before, after] = pair.map(|kernel| &kernel.launch_times_ns);
    if before.len() != after.len() || before.len() < 2 {
        return None;
    }
    let [all_before, all_after] =
        [before, after].map(|times| times.iter().map(|&time| f64::from(time)).sum::<f64>());
    let shares = before
        .iter()
        .zip(after)
        .map(|(&one, &other)| f64::from(one) / all_before - f64::from(other) / all_after);
    let count = before.len() as f64;
    Some((shares.map(|gap| gap * gap).sum::<f64>() * count / (count - 1.0), count - 1.0))
}
