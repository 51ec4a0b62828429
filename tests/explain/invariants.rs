//! What must hold of every trace that is readable and in step.

use std::collections::BTreeSet;

use att_analysis::{Budget, Class, Report, Rule};
use att_testkit::shared_or_skip;

use crate::explain::*;

#[test]
fn they_hold_on_every_capture_and_the_others_are_flagged() {
    let shared = shared_or_skip!();
    let mut flagged = Vec::new();
    for capture in shared.captures() {
        let sources = open_capture(&capture, DecoderChoice::Builtin);
        let later =
            sources[1..].iter().map(|source| analyse(source.as_ref(), &Scope::default()).unwrap().report);
        for report in [report(&shared, &capture.name)].into_iter().chain(later) {
            if report.coverage.in_step {
                check(&capture.name, &report);
            } else {
                assert!(!report.coverage.warnings.is_empty());
                flagged.push(capture.name.clone());
            }
        }
    }
    assert_eq!(flagged, ["gfx1100-ops", "gfx1201-wavesync"]);
}

#[test]
fn they_hold_on_every_published_bundle_and_the_legacy_one_is_refused() {
    let shared = shared_or_skip!();
    for name in [ATTENTION, "flydsl-gemm", MOE, HIPKITTENS, "triton-prerelease"] {
        let report = report(&shared, name);
        assert!(report.coverage.in_step && report.coverage.complete, "{name}");
        check(name, &report);
    }
    let legacy = Input::open(&shared.0.join("bundles/rocprofv2-legacy.tar.zst"), &DecodeOptions::default());
    let refusal = legacy.and_then(|input| input.run()).err().unwrap();
    assert!(refusal.message.contains("rocprofv2"), "{refusal}");
}

#[test]
fn they_hold_on_the_demo() {
    for variant in [Variant::Slow, Variant::Tuned] {
        let report = analyse(open(demo(variant).path()).as_ref(), &Scope::default()).unwrap().report;
        assert_eq!(report.coverage.warnings, []);
        check("demo", &report);
    }
}

fn check(name: &str, report: &Report) {
    let close = |a: f64, b: f64, what: &str| {
        assert!((a - b).abs() <= 1e-6 * a.max(1.0), "{name}: {what}: {a} and {b}")
    };
    let (time, listing) = (&report.wave_time, report.listing.as_ref().unwrap());
    assert_eq!(
        report.hotspots.classes.iter().map(|class| class.cost.cycles).sum::<u64>(),
        time.total,
        "{name}: slices"
    );
    assert_eq!(time.prologue + time.loops + time.epilogue + time.other, time.total, "{name}");
    for row in listing {
        assert!(
            row.cost.hidden.is_none_or(|hidden| hidden + row.cost.exposed.unwrap() == row.cost.cycles),
            "{name}"
        );
    }
    let sum = |budget: &Budget| {
        budget.matrix().unwrap_or(0.0) + budget.classes.iter().map(|line| line.cycles).sum::<f64>()
    };
    for found in &report.loops {
        let header = listing.iter().find(|row| row.site == found.header).unwrap();
        assert_eq!(found.total_trips, header.hits, "{name}: trips");
        for budget in [&found.wave_budget, &found.pipe_budget].into_iter().flatten() {
            close(sum(budget), found.cycles_per_iteration.unwrap().mean, "a loop's budget");
        }
    }
    if let Some(focus) = &report.focus {
        close(sum(focus.budget()), focus.cycles.mean, "the focus's budget");
        if let Some(typical) = &focus.typical {
            assert_eq!(
                typical.phases.iter().map(|phase| phase.cycles).sum::<u64>(),
                typical.span.cycles(),
                "{name}"
            );
            close(
                typical.phases.iter().map(|phase| phase.mean).sum::<f64>() + typical.mean_off_path,
                focus.cycles.mean,
                "means",
            );
        }
        for finding in &report.findings {
            let budget = if focus.loop_id.is_some() { focus.budget() } else { &focus.wave_budget };
            let held: f64 = match finding.rule {
                Rule::MatrixSaturated => focus.budget().matrix().unwrap(),
                _ => finding.classes.iter().map(|&class| budget.cycles(class)).sum(),
            };
            assert!(finding.cycles <= held + 1e-6, "{name}: {finding:?}");
        }
        let rules: BTreeSet<_> = report.findings.iter().map(|finding| finding.rule).collect();
        assert_eq!(rules.len(), report.findings.len(), "{name}: a rule identifies its finding");
    }
    if let Some(matrix) = &report.matrix {
        let blamed: u64 = report.hotspots.classes.iter().filter_map(|class| class.cost.blame).sum();
        assert_eq!(matrix.busy_cycles.map(|busy| busy + blamed), matrix.window_cycles, "{name}");
    }
    assert!(
        report.occupancy.limit.is_none_or(|limit| f64::from(report.occupancy.observed_peak) <= limit.ceil()),
        "{name}"
    );
    if report.dispatch.gfxip == Some(9) {
        check_gfx9(name, report);
    }
}

fn check_gfx9(name: &str, report: &Report) {
    assert!(report.matrix.as_ref().is_none_or(|matrix| matrix.longest_queueing.unwrap() <= 4), "{name}");
    if let Some(barriers) = &report.barriers {
        let [fewest, most] = barriers.waves_per_workgroup;
        let size = report.occupancy.waves_per_workgroup.unwrap_or(most);
        assert!(barriers.longest_release <= 4 && [fewest, most] == [size; 2], "{name}: {barriers:?}");
    }
    for wait in report.waits.iter().filter(|wait| !wait.estimated) {
        let floor = match wait.class {
            Class::WaitVmem => 96,
            Class::WaitLds => 48,
            _ => 40,
        };
        assert!(wait.least_latency.is_none_or(|latency| latency >= floor), "{name}: {wait:?}");
    }
}
