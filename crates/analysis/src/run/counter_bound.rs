//! What limits a kernel, by its counters and its grids alone.
//!
//! Is a resource near its peak? Is the grid too small? Is one resource far busier than all others? Do the waves
//! mostly wait? Where the counters for a question are missing, the answer is unknown.

use att_model::counted;
use att_model::names::is_of_runtime;
use att_model::units::bytes;

use super::activity::is_collective;
use super::metrics::MeanLaunch;
use super::tally::SmallGrids;
use crate::rules::words::percent;
use crate::{
    Bound, BoundEvidence, BoundKind, Diagnosis, Finding, KernelSummary, Resource, Rule, Source, SpeedOfLight,
    Standing, Thresholds,
};

/// From this share of its published peak on, a resource is the limit. The best kernels reach about 85%.
pub(crate) const SATURATED: f64 = 0.6;
/// From this share on it is the limit if no other has half as much, or if the waves wait for it.
pub(crate) const BUSY: f64 = 0.4;
/// An LDS that is less busy than this cannot be what the waves wait for.
const LDS_IN_USE: f64 = 0.05;
/// The resources that must be known before one can be called the busiest.
const DECISIVE: [Resource; 4] =
    [Resource::MemoryBandwidth, Resource::MatrixPipe, Resource::VectorUnit, Resource::LdsPort];

/// A bound with its finding.
struct Call {
    kind: BoundKind,
    runner_up: Option<BoundKind>,
    /// The evidence, as a clause.
    because: String,
    finding: Finding,
}

pub(super) fn diagnose(
    kernel: &KernelSummary,
    small_grids: SmallGrids,
    launch: Option<&MeanLaunch<'_>>,
) -> Diagnosis {
    if is_collective(&kernel.name) {
        let reason = "it is a collective, whose time goes to the links and to waiting for other ranks";
        return Diagnosis { bound: Bound::unknown(reason), ..Diagnosis::default() };
    }
    let mut rows: Vec<_> = kernel.speed_of_light.iter().filter_map(|row| Some((row, row.share?))).collect();
    rows.sort_by(|a, b| b.1.total_cmp(&a.1));
    let saturated =
        rows.first().filter(|it| it.1 >= SATURATED).map(|&(row, share)| near_peak(row, share, &rows));
    let call = saturated
        .or_else(|| small_grid(kernel, small_grids))
        .or_else(|| busiest(kernel, &rows))
        .or_else(|| waiting(kernel));
    let conflicts = launch.and_then(|launch| bank_conflicts(kernel, launch));
    let Some(Call { kind, runner_up, because, finding }) = call else {
        let bound = if kernel.speed_of_light.is_empty() {
            Diagnosis::default().bound
        } else {
            unknown(kernel, &rows)
        };
        return Diagnosis { bound, findings: Vec::from_iter(conflicts), ..Diagnosis::default() };
    };
    let close = runner_up.map(|kind| format!("; next comes {}", kind.description())).unwrap_or_default();
    let bound = Bound {
        kind,
        summary: format!("Bound by {}: {because}{close}.", kind.description()),
        basis: Some(Standing::Measured),
        runner_up,
        evidence: BoundEvidence { share: Some(finding.share), ..BoundEvidence::default() },
        sources: vec![finding.found_in],
        disagreement: None,
    };
    // Conflicts are what can be done about a busy LDS.
    let findings = match kind {
        BoundKind::Lds => conflicts.into_iter().chain([finding]).collect(),
        _ => [finding].into_iter().chain(conflicts).collect(),
    };
    Diagnosis { bound, findings, ..Diagnosis::default() }
}

fn near_peak(row: &SpeedOfLight, share: f64, rows: &[(&SpeedOfLight, f64)]) -> Call {
    let (rule, title, advice) = match row.resource.bound() {
        BoundKind::MemoryBandwidth => (
            Rule::MemorySaturated,
            "Memory traffic takes the time.",
            "Move fewer bytes: use narrower types, reuse what is in the caches, or fuse it with its neighbours.",
        ),
        BoundKind::Matrix => (
            Rule::MatrixSaturated,
            "Matrix instructions take the time.",
            "Do less matrix work, or use a narrower type. A thread trace shows what the pipe waits for in the rest.",
        ),
        BoundKind::Lds => (
            Rule::LdsSaturated,
            "LDS accesses take the time.",
            "Keep more in registers, and use wider accesses.",
        ),
        _ => (
            Rule::VectorWork,
            "Vector instructions take the time.",
            "Do less arithmetic, or use packed or matrix instructions. A thread trace shows the costliest lines.",
        ),
    };
    let (kind, because) = (row.resource.bound(), row.clause());
    let next = rows.iter().find(|(other, share)| other.resource.bound() != kind && *share >= BUSY);
    let evidence = format!("By the counters, {because}.");
    let finding = Finding::without_site(rule, Source::Counters, share, [title, &evidence, advice]);
    Call { kind, runner_up: next.map(|(row, _)| row.resource.bound()), because, finding }
}

fn small_grid(kernel: &KernelSummary, small: SmallGrids) -> Option<Call> {
    let share = small.time_ns as f64 / kernel.durations.total_ns.filter(|&total| total > 0)? as f64;
    if share < Thresholds::default().most {
        return None;
    }
    let (workgroups, units) = small.largest;
    let which = if share < 1.0 {
        format!("the launches that take {} of its time", percent(share))
    } else {
        "its launches".into()
    };
    let because = format!("{which} have at most {} for {units} CUs", counted(workgroups, "workgroup"));
    let advice = match is_of_runtime(&kernel.name) {
        true => "It is the runtime's own kernel for copies and fills. Make fewer and larger ones.",
        false => {
            "Use smaller tiles or split the reduction, batch several problems in a launch, or fuse it with its neighbours."
        }
    };
    let words = [
        "The grid leaves much of the GPU without work.",
        &format!("By the recorded grids, {because}."),
        advice,
    ];
    let finding = Finding::without_site(Rule::SmallGrid, Source::Timeline, share, words);
    Some(Call { kind: BoundKind::Grid, runner_up: None, because, finding })
}

fn busiest(kernel: &KernelSummary, rows: &[(&SpeedOfLight, f64)]) -> Option<Call> {
    let &(row, share) = rows.first().filter(|it| it.1 >= BUSY)?;
    let kind = row.resource.bound();
    let is_far_below = |other: Resource| {
        let row = kernel.resource(other).filter(|row| !row.at_least);
        other.bound() == kind || row.and_then(|row| row.share).is_some_and(|other| other <= share / 2.0)
    };
    let waits = memory_waits(kernel).filter(|_| kind == BoundKind::MemoryBandwidth);
    if waits.is_none() && !DECISIVE.into_iter().all(is_far_below) {
        return None;
    }
    let call = near_peak(row, share, rows);
    let rest = waits.map_or("nothing else is half as busy".into(), |it| {
        format!("waves wait {} of their time", percent(it))
    });
    let runner_up =
        call.runner_up.or((kind == BoundKind::MemoryBandwidth).then_some(BoundKind::MemoryLatency));
    Some(Call { because: format!("{}, and {rest}", call.because), runner_up, ..call })
}

/// The share of their time that waves wait, if it is most, and not for the LDS.
fn memory_waits(kernel: &KernelSummary) -> Option<f64> {
    let lds = kernel.resource(Resource::LdsPort).and_then(|row| row.share);
    let has_no_lds = kernel.mean_count("SQ_INSTS_LDS").or(kernel.mean_count("SQ_INSTS_LDS_sum")) == Some(0.0);
    let is_not_lds = lds.map_or(has_no_lds, |share| share < LDS_IN_USE);
    kernel.metrics.wait_share.filter(|&share| share >= Thresholds::default().most && is_not_lds)
}

fn waiting(kernel: &KernelSummary) -> Option<Call> {
    let (waits, bandwidth) = (memory_waits(kernel)?, kernel.resource(Resource::MemoryBandwidth)?);
    let waiting = format!("waves wait {} of their time", percent(waits));
    let (kind, because, advice) = match &bandwidth.lacks {
        None => (
            BoundKind::MemoryLatency,
            format!("{waiting}, though {}", bandwidth.clause()),
            "Have more loads in flight: wider ones, several for each thread, or more waves. A thread trace shows \
             which load is late.",
        ),
        Some(lacks) => {
            let rate = bandwidth.achieved.map(|rate| format!(" at {}/s", bytes(rate))).unwrap_or_default();
            let because = format!("{waiting}{rate}; to tell bandwidth from latency takes {lacks}");
            (
                BoundKind::Memory,
                because,
                "Move fewer bytes, or have more loads in flight. A thread trace shows which.",
            )
        }
    };
    let words = ["Waves mostly wait for memory.", &format!("By the counters, {because}."), advice];
    let finding = Finding::without_site(Rule::MemoryWaits, Source::Counters, waits, words);
    Some(Call { kind, runner_up: None, because, finding })
}

/// Conflicts matter if they take a notable share of the kernel's time, and not only of a little LDS work.
fn bank_conflicts(kernel: &KernelSummary, launch: &MeanLaunch<'_>) -> Option<Finding> {
    let counter = if launch.hardware.is_rdna() { "SQC_LDS_BANK_CONFLICT" } else { "SQ_LDS_BANK_CONFLICT" };
    let share = launch.per_unit_cycle(counter).filter(|&share| share >= Thresholds::default().notable)?;
    let of_lds =
        kernel.metrics.lds_conflict_share.map(|it| format!(", and {} of the LDS's busy ones", percent(it)));
    let words = [
        "LDS accesses meet bank conflicts.",
        &format!(
            "By the counters, they take {} of the CUs' cycles{}.",
            percent(share),
            of_lds.unwrap_or_default()
        ),
        "Pad or swizzle the rows in LDS, so that the lanes of one access fall into different banks.",
    ];
    Some(Finding::without_site(Rule::LdsBankConflicts, Source::Counters, share, words))
}

fn unknown(kernel: &KernelSummary, rows: &[(&SpeedOfLight, f64)]) -> Bound {
    let is_whole = |&it: &Resource| kernel.resource(it).is_some_and(|row| row.lacks.is_none());
    Bound::unknown(&match rows.first() {
        Some((row, _)) if DECISIVE.iter().all(is_whole) => {
            format!(
                "nothing is near its peak ({}); a thread trace shows what its waves wait for",
                row.clause()
            )
        }
        _ => "the counters that were collected do not tell; `att-launch profile` takes those that do".into(),
    })
}
