//! Figures of the replay that an independent prototype of the same model gave. Ties may fall differently.

use att_analysis::WhatIf::{AlternateWaves, Everything, HalveAlu, HideLds, HoistLoads, LoadEarlier};
use att_analysis::{Outlook, Rule, Unit};
use att_testkit::shared_or_skip;

use crate::explain::*;

const TORCH_MUL: &str = "gfx950-torch_mul";

#[test]
fn measured_time_core_floor_and_latency() {
    let shared = shared_or_skip!();
    for (name, measured, core, (floor, unit), latency) in [
        (BEFORE, 4097.0, 2824.0, (1205.0, Unit::Vector), 1672.0),
        (AFTER, 3372.0, 2688.0, (1197.0, Unit::Vector), 1753.0),
        (HIPKITTENS, 1538.0, 1444.0, (1138.0, Unit::Lds), 100.0),
        (PERF, 1310.0, 1048.0, (1023.0, Unit::Matrix), 632.0),
        (GEMMV2, 2556.0, 1632.0, (1023.0, Unit::Lds), 1229.0),
        ("flydsl-gemm", 2242.0, 1552.0, (767.0, Unit::Address), 600.0),
        (MOE, 10909.0, 4076.0, (2303.0, Unit::Address), 2023.0),
        (ATTENTION, 8761.0, 7470.0, (3852.0, Unit::Vector), 420.0),
        (TORCH_MUL, 70228.0, 31272.0, (28072.0, Unit::Vector), 1592.0),
    ] {
        let analysis = analysis(&shared, name);
        let (replay, busiest) = (analysis.replay().unwrap(), analysis.report.bound.evidence.units[0]);
        let figures = replay.figures();
        assert_eq!((name, figures.measured_cycles.round(), busiest.unit), (name, measured, unit));
        for (what, got, expected, tolerance) in [
            ("core", figures.core_cycles, core, 0.03),
            ("floor", busiest.share * measured, floor, 0.03),
            ("latency", replay.fitted_latency() as f64, latency, 0.10),
        ] {
            assert!((got / expected - 1.0).abs() <= tolerance, "{name}: {what} is {got}, not {expected}");
        }
    }
}

#[test]
fn gains_of_the_what_ifs() {
    let shared = shared_or_skip!();
    let mut wrong = Vec::new();
    for (name, percents) in [
        (BEFORE, [1, -3, 0, 2, 21]),
        (AFTER, [0, -1, 0, 0, 0]),
        (HIPKITTENS, [0, -2, 2, 2, 11]),
        (PERF, [20, 2, 0, 0, 21]),
        (GEMMV2, [33, 1, 0, 0, 51]),
        ("flydsl-gemm", [31, 10, 17, 0, 61]),
        (MOE, [23, -1, 0, -1, 24]),
        (ATTENTION, [14, 2, 5, 22, 53]),
        (TORCH_MUL, [0, 4, 1, 7, 9]),
    ] {
        let replay = analysis(&shared, name).replay().unwrap();
        for (what_if, expected) in
            [LoadEarlier, HoistLoads, HideLds, HalveAlu, Everything].into_iter().zip(percents)
        {
            let got = (100.0 * replay.gain(what_if)).round() as i32;
            wrong.extend(((got - expected).abs() > 3).then_some((name, what_if, got, expected)));
        }
    }
    assert_eq!(wrong, []);
    let alternating = analysis(&shared, BEFORE).replay().unwrap().gain(AlternateWaves);
    assert!((alternating - 0.20).abs() <= 0.03, "{alternating}");
}

#[test]
fn verdicts() {
    let shared = shared_or_skip!();
    let first = |name| report(&shared, name).findings.remove(0);
    assert!(
        first(BEFORE).advice.contains("alternate") && first(BEFORE).outlook == Some(Outlook::WorthTrying)
    );
    assert!(report(&shared, AFTER).bound.summary.contains("35 KiB"));
    assert!(report(&shared, HIPKITTENS).bound.summary.contains("No single change stands out"));
    for (name, rule) in [(PERF, Rule::SlowLoad), (MOE, Rule::LoadUsedAtOnce)] {
        assert_eq!((first(name).rule, first(name).outlook), (rule, Some(Outlook::WorthTrying)), "{name}");
    }
}
