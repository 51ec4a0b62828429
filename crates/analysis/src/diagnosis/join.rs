//! A thread trace's bound beside the counters'.
//!
//! The trace knows what a few CUs wait for, and the counters how much of each peak the whole GPU uses. Only the
//! counters know the bytes, so they decide between bandwidth and latency. Otherwise the trace stands.

use crate::run::{BUSY, SATURATED, work_items};
use crate::{
    Bound, BoundEvidence, BoundKind, Finding, KernelSummary, Resource, Rule, Source, SpeedOfLight, Subject,
};

/// How far the traced grid may be from the mean counted one.
const SAME_GRID: f64 = 0.1;

/// Adds what the kernel's counters say to the bound and the findings of its trace.
pub(super) fn join(kernel: &KernelSummary, traced: &Subject, bound: &mut Bound, findings: &mut Vec<Finding>) {
    let (counted, grids) = (&kernel.diagnosis, work_items(traced.grid).zip(kernel.metrics.work_items));
    let sizes_differ =
        grids.is_some_and(|(traced, counted)| (traced as f64 / counted - 1.0).abs() > SAME_GRID);
    if kernel.speed_of_light.is_empty() || sizes_differ {
        return;
    }
    let known = kernel.speed_of_light.iter().filter(|row| row.share.is_some());
    let busiest = known.max_by(|a, b| share(a).total_cmp(&share(b)));
    let saturated = busiest.filter(|row| share(row) >= SATURATED);
    let is_full_after_all = saturated.is_some()
        && (bound.kind, counted.bound.kind) == (BoundKind::MemoryLatency, BoundKind::MemoryBandwidth);

    if is_full_after_all || bound.kind == BoundKind::Unknown && counted.bound.kind != BoundKind::Unknown {
        let evidence = BoundEvidence { share: counted.bound.evidence.share, ..bound.evidence.clone() };
        *bound = Bound { evidence, ..counted.bound.clone() };
        if is_full_after_all {
            bound.runner_up = Some(BoundKind::MemoryLatency);
            bound.sources.insert(0, Source::ThreadTrace);
            bound.disagreement = Some(
                "The thread trace alone says memory latency. But it cannot see how many bytes the whole GPU moves, \
                 so the counters decide."
                    .into(),
            );
        }
        if let Some(first) = counted.findings.first() {
            // The access that the waves wait for is still the place to look.
            let site = findings.first().filter(|_| is_full_after_all).and_then(|it| it.site.clone());
            findings.retain(|finding| finding.rule != first.rule);
            findings.insert(0, Finding { site, ..first.clone() });
        }
    } else if bound.kind != BoundKind::Unknown {
        compare(bound, kernel, saturated);
    }
    add_findings(findings, &counted.findings, bound.kind);
}

fn share(row: &SpeedOfLight) -> f64 {
    row.share.unwrap_or_default()
}

/// Says whether the counters bear the trace's bound out.
fn compare(bound: &mut Bound, kernel: &KernelSummary, saturated: Option<&SpeedOfLight>) {
    let own_resource = match bound.kind {
        BoundKind::MemoryBandwidth | BoundKind::MemoryLatency => Some(Resource::MemoryBandwidth),
        BoundKind::Matrix => Some(Resource::MatrixPipe),
        BoundKind::VectorIssue => Some(Resource::VectorUnit),
        BoundKind::Lds => Some(Resource::LdsPort),
        _ => None,
    };
    let own = own_resource.and_then(|it| kernel.resource(it)).filter(|row| row.share.is_some());
    // A bound on latency, or on waits for LDS, claims no busy resource.
    let least_expected = match bound.kind {
        BoundKind::MemoryBandwidth => BUSY,
        BoundKind::Matrix | BoundKind::VectorIssue => bound.evidence.share.unwrap_or(0.0) / 2.0,
        _ => 0.0,
    };
    let rival = saturated
        .filter(|row| row.resource.bound() != bound.kind && own.is_none_or(|own| share(own) < SATURATED));
    let too_idle = own.filter(|row| !row.at_least && share(row) < least_expected);
    let says = format!("The thread trace says {}, but by the counters", bound.kind.description());
    if let Some(rival) = rival {
        bound.runner_up = Some(rival.resource.bound());
        bound.disagreement = Some(format!("{says} {}. Both may need work.", rival.clause()));
    } else if let Some(own) = too_idle {
        let reason = match (own.resource, kernel.metrics.l2_hit_rate) {
            (Resource::MemoryBandwidth, Some(hits)) => {
                format!(
                    "So the limit lies between the CU and L2, where {:.0}% of the requests hit.",
                    100.0 * hits
                )
            }
            (Resource::MemoryBandwidth, None) => "So the limit lies between the CU and L2.".into(),
            _ => "So other CUs have less to do, or much of the launch passes outside the traced loop.".into(),
        };
        bound.disagreement = Some(format!("{says} {}. {reason}", own.clause()));
    } else if let Some(own) = own {
        bound.summary += &format!(" By the counters, {}.", own.clause());
    } else {
        return;
    }
    bound.sources.push(Source::Counters);
}

/// Bank conflicts are the one finding that a trace cannot have. They are the cause of its finding about LDS.
fn add_findings(findings: &mut Vec<Finding>, counted: &[Finding], bound: BoundKind) {
    let Some(conflicts) = counted.iter().find(|finding| finding.rule == Rule::LdsBankConflicts) else {
        return;
    };
    if findings.iter().any(|finding| finding.rule == Rule::LdsBankConflicts) {
        return;
    }
    let of_lds = findings.iter().position(|it| matches!(it.rule, Rule::LdsSaturated | Rule::LdsWaits));
    let site = of_lds.and_then(|position| findings[position].site.clone());
    let position = of_lds.or((bound == BoundKind::Lds).then_some(0)).unwrap_or(findings.len());
    findings.insert(position, Finding { site, ..conflicts.clone() });
}
