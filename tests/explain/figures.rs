//! Figures of real traces that an independent prototype of the definitions gave.

use std::ops::ControlFlow;

use att_analysis::Class::{self, *};
use att_analysis::{Budget, Limiter, Model, Report, Rule, Scope};
use att_testkit::{Shared, shared_or_skip};

use crate::explain::*;

#[test]
fn loops_and_matrix_use() {
    let shared = shared_or_skip!();
    let expected = [
        (BEFORE, 0x1f40, [31, 31], [1440, 5_900_256], [3380, 4000, 5456], 24.9, [786_432, 3_272_564]),
        (AFTER, 0x1f74, [31, 31], [1680, 5_665_592], [2984, 3108, 4352], 30.1, [917_504, 3_167_476]),
        (PERF, 0x799b50, [31, 31], [120, 157_176], [1140, 1248, 1504], 78.2, [131_584, 226_548]),
        (GEMMV2, 0x6684c4, [7, 7], [72, 184_016], [2112, 2416, 3140], 20.0, [49_920, 424_932]),
        (HIPKITTENS, 0x1f18, [31, 31], [240, 369_004], [1528, 1528, 1528], 66.4, [131_072, 233_416]),
        ("flydsl-gemm", 0x1914, [63, 63], [744, 1_667_888], [1988, 2216, 2488], 22.8, [393_216, 1_759_540]),
        (MOE, 0x1df4, [11, 11], [160, 1_745_488], [9344, 10872, 12476], 18.8, [393_216, 2_223_516]),
        (ATTENTION, 0x2bfc, [3, 5], [24, 210_256], [8388, 8480, 9732], 23.3, [65_536, 367_960]),
        ("gfx1201-wmma", 0x1104, [20, 20], [19, 2958], [78, 160, 160], 100.0, [3200, 3922]),
    ];
    for row in expected {
        let report = report(&shared, row.0);
        let ([found], Some(matrix)) = (&report.loops[..], &report.matrix) else { panic!("{}", row.0) };
        let (trips, cycles) = (found.trips.unwrap(), found.cycles_per_iteration.unwrap());
        let figures = (
            row.0,
            found.header_pc.0,
            [trips.min, trips.max],
            [found.full_iterations, found.full_iteration_cycles],
            [cycles.p5, cycles.p50, cycles.p95],
            tenths(100.0 * found.matrix_utilization.unwrap()),
            [matrix.busy_cycles.unwrap(), matrix.window_cycles.unwrap()],
        );
        assert_eq!(figures, row);
        assert!(found.hot);
    }
}

#[test]
fn nests_early_exits_unrolling_and_context_switches() {
    let shared = shared_or_skip!();
    let nest = report(&shared, "gfx1201-navi4_float");
    let inner: Vec<_> =
        nest.loops[2..6].iter().map(|it| (it.header_pc.0, it.depth, it.trips.unwrap().p50)).collect();
    assert_eq!(
        (nest.loops.len(), inner),
        (7, vec![(0x1a98, 0, 2), (0x1abc, 1, 2), (0x1aec, 2, 16), (0x1af4, 3, 16)])
    );
    let hot = nest.focus_loop().unwrap();
    assert_eq!(
        (hot.id, hot.hot, hot.full_iterations, hot.cycles_per_iteration.unwrap().p50),
        (5, true, 7680, 1060)
    );

    let moe = report(&shared, MOE);
    assert_eq!((moe.coverage.waves, moe.loops[0].waves), (24, 16));
    let unrolled = report(&shared, "gfx950-wave_perf");
    assert!(unrolled.loops.is_empty() && unrolled.focus.is_some_and(|focus| focus.iterations == 16));
    let switched = &report(&shared, "gfx942-mi300_cwsr").loops[0];
    assert_eq!(
        (switched.header_pc.0, switched.trips.unwrap().min, switched.full_iterations),
        (0x30d0, 512, 16 * 510)
    );
    assert_eq!(report(&shared, "gfx1200-navi4_cwsr").focus_loop().unwrap().header_pc.0, 0x3368);
}

/// How the cycles via barrier divide among the classes is this crate's own figure, and not the prototype's.
#[test]
fn budgets() {
    let shared = shared_or_skip!();
    const CLASSES: [Class; 9] = [Work, VmemQueue, WaitVmem, LdsQueue, WaitLds, AluStall, Gap, Barrier, Nop];
    let classes = |budget: &Budget| CLASSES.map(|class| tenths(budget.cycles(class)));
    let expected = [
        (BEFORE, [512.0, 509.6, 4097.4], [666.7, 967.9, 200.9, 223.1, 422.8, 428.8, 148.0, 13.6, 4.0]),
        (AFTER, [512.0, 503.5, 3372.4], [794.8, 340.6, 18.9, 546.3, 199.1, 298.1, 127.9, 25.9, 5.3]),
        (HIPKITTENS, [512.0, 508.2, 1537.5], [230.4, 16.3, 0.0, 96.7, 119.5, 13.2, 16.2, 25.0, 0.0]),
        (PERF, [1023.9, 0.0, 1309.8], [45.6, 0.1, 196.3, 1.4, 0.6, 4.1, 32.1, 5.6, 0.0]),
    ];
    for row in expected {
        let pipe = report(&shared, row.0).focus.unwrap().pipe_budget.unwrap();
        let totals = [pipe.matrix_own.unwrap(), pipe.matrix_others.unwrap(), pipe.total].map(tenths);
        assert_eq!((row.0, totals, classes(&pipe)), row);
    }
    let before = report(&shared, BEFORE).focus.unwrap();
    assert_eq!(classes(&before.wave_budget), [1100.2, 545.2, 159.5, 347.1, 491.7, 424.6, 157.0, 868.1, 4.0]);
    let via = CLASSES.map(|class| before.budget().line(class).unwrap().via_barrier.unwrap());
    assert_eq!(via.iter().sum::<f64>().round(), 1238.0);
    let direct: Vec<_> =
        CLASSES.iter().zip(via).map(|(&it, via)| tenths(before.budget().cycles(it) - via)).collect();
    assert_eq!(direct, [659.0, 199.8, 28.7, 132.5, 413.9, 239.4, 146.8, 13.6, 4.0]);
}

#[test]
fn every_figure_covers_the_selection() {
    let shared = shared_or_skip!();
    let (source, whole) = (source(&shared, BEFORE), report(&shared, BEFORE));
    let scope = Scope { iterations: Some(10..=14), ..Scope::default() };
    let part = analyse(source.as_ref(), &scope).unwrap().report;
    let selection = part.selection.as_ref().unwrap();
    assert_eq!(
        (&*selection.description, selection.waves, selection.instructions),
        ("iterations 10 to 14", 48, 59_280)
    );

    // Two waves share each pipe, and are in the chosen iterations at about the same time.
    let window = part.matrix.as_ref().unwrap().window_cycles.unwrap();
    assert!((0.5..0.55).contains(&(window as f64 / part.wave_time.total as f64)), "{window}");
    let blame: u64 = part.hotspots.classes.iter().filter_map(|class| class.cost.blame).sum();
    assert_eq!(blame + part.matrix.unwrap().busy_cycles.unwrap(), window);
    // Six workgroups meet twice in each iteration.
    assert!(part.barriers.unwrap().meetings == 60 && whole.barriers.unwrap().meetings > 372);

    let diff = att_analysis::compare(source.as_ref(), source.as_ref(), &scope).unwrap().diff;
    assert_eq!(diff.selection.as_ref(), Some(&selection.description));
}

#[test]
fn hidden_cycles() {
    let shared = shared_or_skip!();
    let of = |name, class| {
        let line = report(&shared, name).focus.unwrap().wave_budget.line(class).unwrap().clone();
        [line.cycles, line.hidden.unwrap()].map(tenths)
    };
    assert_eq!([of(PERF, AluStall), of(HIPKITTENS, LdsQueue)], [[413.8, 413.8], [254.5, 194.8]]);
    let [barrier, hidden] = of(BEFORE, Barrier);
    assert_eq!((barrier - hidden).round(), 803.0);
}

#[test]
fn workgroups_meet_by_ordinal() {
    let shared = shared_or_skip!();
    for row in [(AFTER, 7, 875, 938), (HIPKITTENS, 1, 256, 257), (BEFORE, 6, 0, 426)] {
        let Report { coverage, barriers: Some(barriers), .. } = report(&shared, row.0) else {
            panic!("{}", row.0)
        };
        assert_eq!(
            (row.0, coverage.workgroups.unwrap(), barriers.at_different_instructions, barriers.meetings),
            row
        );
    }
    let shares = |name| {
        report(&shared, name).barriers.unwrap().straggler_share_range.map(|share| (100.0 * share).round())
    };
    assert_eq!([shares(PERF), shares(BEFORE)], [[96.0, 96.0], [31.0, 41.0]]);
}

#[test]
fn waits_and_their_culprits() {
    let shared = shared_or_skip!();
    let expected = [
        (BEFORE, 0x1f50, 0x212c, [328, 1392], [2152, 2512], true),
        (BEFORE, 0x25a8, 0x25a0, [1440, 1440], [4, 56], false),
        (MOE, 0x2078, 0x2068, [160, 160], [8, 1700], false),
        (PERF, 0x799da4, 0x799c44, [89, 120], [556, 604], false),
    ];
    for (name, pc, culprit, counts, medians, carried) in expected {
        let waits = report(&shared, name).waits;
        let wait = waits.iter().find(|wait| wait.wait.pc.0 == pc).unwrap();
        assert_eq!(
            (wait.culprit.as_ref().unwrap().pc.0, [wait.stalled, wait.executions]),
            (culprit, counts),
            "{name}"
        );
        assert_eq!(
            ([wait.distance.unwrap(), wait.latency.unwrap()], wait.loop_carried),
            (medians, carried),
            "{name}"
        );
    }
    assert_eq!(report(&shared, BEFORE).waits[0].retired, 10.0);

    let scope = Scope { waves: vec!["se0_sm0_sl0_wv0".parse().unwrap()], ..Scope::default() };
    let waits = analyse(source(&shared, "gfx942-aster_load").as_ref(), &scope).unwrap().report.waits;
    let wait = waits.iter().find(|wait| wait.wait.pc.0 == 0x1830).unwrap();
    assert_eq!(
        (wait.culprit.as_ref().unwrap().pc.0, wait.retired, wait.distance, wait.latency),
        (0x1828, 32.0, Some(4), Some(1176))
    );

    // This wait names both counters, and nearly all of its stall is LDS's.
    let waits = report(&shared, AFTER).waits;
    let stall = |class| {
        waits
            .iter()
            .filter(|it| it.wait.pc.0 == 0x21b4 && it.class == class)
            .map(|it| it.stall_cycles)
            .sum::<u64>()
    };
    let lds = waits.iter().find(|wait| wait.wait.pc.0 == 0x21b4 && wait.class == WaitLds).unwrap();
    assert_eq!((lds.estimated, lds.latency), (true, Some(92)));
    assert!(stall(WaitLds) > 4 * stall(WaitVmem));
}

/// Calls `visit` with each wave of a dispatch and its timeline.
fn timelines(
    shared: &Shared,
    name: &str,
    mut visit: impl FnMut(&att_model::CodeTable, &att_model::Wave, att_analysis::Timeline),
) -> att_model::Trace {
    let source = source(shared, name);
    let (model, _) = Model::survey(source.as_ref(), &Scope::default()).unwrap();
    let mut each = |code: &Arc<_>, wave: &mut att_model::Wave| {
        visit(code, wave, model.timeline(wave));
        ControlFlow::Continue(())
    };
    source.stream(&mut each).unwrap()
}

#[test]
fn waits_that_retire_nothing_hardly_ever_stall() {
    let shared = shared_or_skip!();
    for expected in [(BEFORE, 0, 1488), (AFTER, 0, 3472), (ATTENTION, 2, 136)] {
        let mut counts = (expected.0, 0, 0);
        timelines(&shared, expected.0, |code, _, timeline| {
            for (index, record) in timeline.records().iter().enumerate() {
                let idle =
                    || timeline.waits().binary_search_by_key(&(index as u32), |wait| wait.record).is_err();
                if code.row(record.code).unwrap().text.starts_with("s_waitcnt") && idle() {
                    let slices = timeline.slices.within(att_analysis::Span::new(record.time, record.end()));
                    counts.1 += slices.filter(|slice| slice.class == Gap).count();
                    counts.2 += 1;
                }
            }
        });
        assert_eq!(counts, expected);
    }
}

#[test]
fn the_hardware_counts_the_same_matrix_cycles_in_every_sample() {
    let shared = shared_or_skip!();
    for (name, column, period, expected) in
        [("gfx950-wave_perf", 1, 576, (20, 2048)), (PERF, 0, 240, (214, 131_584))]
    {
        let mut issues = Vec::new();
        let trace = timelines(&shared, name, |_, wave, timeline| {
            issues.extend(
                timeline
                    .matrix()
                    .iter()
                    .map(|it| ((wave.key.shader_engine, wave.cu), it.issue, it.cycles.unwrap())),
            );
        });
        let (mut samples, mut total) = (0, 0);
        for engine in &trace.engines {
            for sample in engine.counters.iter().filter(|sample| sample.bank == 0) {
                let own: Vec<_> = issues
                    .iter()
                    .filter(|issue| issue.0 == (engine.health.shader_engine, sample.cu))
                    .collect();
                let modelled = own
                    .iter()
                    .filter(|it| sample.time - period < it.1 && it.1 <= sample.time)
                    .map(|it| it.2)
                    .sum::<u32>();
                if !own.is_empty() {
                    assert_eq!(modelled, u32::from(sample.counts[column]), "{name} at {}", sample.time);
                    (samples, total) = (samples + 1, total + modelled);
                }
            }
        }
        assert_eq!((samples, total), expected);
    }
    let named = report(&shared, "gfx950-wave_perf");
    let (matrix, busy_cu) = (named.matrix.unwrap(), &named.counters[0]);
    assert_eq!(
        matrix.hardware.map(|check| (check.counted_cycles, check.modelled_cycles)),
        Some((2048, 2048))
    );
    assert_eq!((busy_cu.total_on_traced_units, matrix.window_cycles), (5280 + 5639, Some(4 * (5295 + 5654))));
    let unnamed = report(&shared, PERF);
    assert_eq!(
        (unnamed.counters[2].total_on_traced_units, unnamed.matrix.unwrap().instructions),
        (4112, 4112)
    );
}

#[test]
fn a_pipe_takes_instructions_no_faster_than_their_cycles() {
    let shared = shared_or_skip!();
    for expected in [
        (GEMMV2, 16, 16),
        (HIPKITTENS, 16, 16),
        (PERF, 32, 32),
        ("flydsl-gemm", 16, 16),
        (MOE, 16, 16),
        (ATTENTION, 32, 32),
        (AFTER, 16, 12),
        ("gfx1201-wmma", 16, 1),
        ("gfx1100-syncwmma", 32, 1),
    ] {
        let (mut issues, mut cycles) = (Vec::new(), 0);
        timelines(&shared, expected.0, |_, wave, timeline| {
            issues
                .extend(timeline.matrix().iter().map(|it| (wave.key.shader_engine, wave.key.simd, it.issue)));
            cycles = timeline.matrix().iter().fold(cycles, |most, it| it.cycles.unwrap().max(most));
        });
        issues.sort_unstable();
        let intervals = issues
            .windows(2)
            .filter(|two| (two[0].0, two[0].1) == (two[1].0, two[1].1))
            .map(|two| two[1].2 - two[0].2);
        assert_eq!((expected.0, cycles, intervals.min().unwrap()), expected);
    }
}

#[test]
fn typical_iterations() {
    let shared = shared_or_skip!();
    let typical = |name| report(&shared, name).focus.unwrap().typical.unwrap();
    for expected in [(BEFORE, "se2_sm2_sl1_wv2", Some(27), 4048), (AFTER, "se0_sm2_sl0_wv2", Some(2), 3200)] {
        let typical = typical(expected.0);
        assert_eq!((expected.0, typical.wave.as_str(), typical.iteration, typical.span.cycles()), expected);
    }
    let phases: Vec<_> =
        typical(BEFORE).phases.iter().map(|it| (it.at, it.cycles, it.mean.round(), it.blocked)).collect();
    let expected = [
        (0, 156, 178.0, 0),
        (156, 8, 374.0, 0),
        (164, 332, 302.0, 0),
        (496, 924, 928.0, 584),
        (1420, 784, 494.0, 0),
        (2204, 1844, 1821.0, 0),
    ];
    assert_eq!(phases, expected);
    assert_eq!(typical(ATTENTION).steps.unwrap().len(), 1183);
}

/// A finding sums the classes of its cause, from the budgets above.
#[test]
fn rules_fire_and_stay_silent() {
    let shared = shared_or_skip!();
    let percent = |name, rule| {
        report(&shared, name)
            .findings
            .iter()
            .find(|it| it.rule == rule)
            .map(|finding| tenths(100.0 * finding.share))
    };
    let expected = [
        (Rule::MemorySaturated, BEFORE, 28.5, HIPKITTENS),
        (Rule::MemorySaturated, GEMMV2, 31.6, HIPKITTENS),
        (Rule::LoadUsedAtOnce, MOE, 76.1, PERF),
        (Rule::SlowLoad, PERF, 15.0, HIPKITTENS),
        (Rule::LdsWaits, BEFORE, 15.8, PERF),
        (Rule::LdsSaturated, AFTER, 22.1, PERF),
        (Rule::Nops, ATTENTION, 8.7, BEFORE),
    ];
    for (rule, fires_on, share, silent_on) in expected {
        assert_eq!([percent(fires_on, rule), percent(silent_on, rule)], [Some(share), None], "{rule:?}");
    }
    let before: Vec<_> = report(&shared, BEFORE)
        .findings
        .iter()
        .map(|it| (it.rule, it.cycles.round(), it.site.as_ref().unwrap().pc.0))
        .collect();
    assert_eq!(before, [(Rule::MemorySaturated, 1169.0, 0x211c), (Rule::LdsWaits, 646.0, 0x257c)]);
    // One wave is nearly always last there, but for its loads and not for its work.
    assert_eq!(percent(PERF, Rule::BarrierStraggler), None);

    let attention = report(&shared, ATTENTION);
    let nops = attention.findings.iter().find(|finding| finding.rule == Rule::Nops).unwrap();
    assert!(tenths(nops.cycles) == 764.3 && nops.evidence.contains("112 per iteration"), "{nops:?}");
    assert_eq!(
        (attention.focus.unwrap().code_bytes, percent(ATTENTION, Rule::InstructionCache)),
        (7232, None)
    );
    assert_eq!(report(&shared, HIPKITTENS).focus.unwrap().lds_port_cycles, Some(1024.0));
}

#[test]
fn lds_comes_from_the_dispatch_in_a_capture_and_in_its_bundle() {
    let shared = shared_or_skip!();
    let bundle = open(&shared.capture(BEFORE).folder.join("expected/bundle.tar.zst"));
    for it in [
        report(&shared, BEFORE).occupancy,
        analyse(bundle.as_ref(), &Scope::default()).unwrap().report.occupancy,
    ] {
        assert_eq!((it.observed_peak, it.limit, it.limiter), (2, Some(2.0), Some(Limiter::Lds)));
        assert_eq!(
            (it.lds_bytes, it.lds_capacity, it.vgprs, it.waves_by_vgprs),
            (Some(139_520), Some(163_840), Some(120), Some(4))
        );
    }
}

#[test]
fn markers_are_counted() {
    let shared = shared_or_skip!();
    let markers = report(&shared, "gfx1200-navi4_sdata").markers;
    assert_eq!(markers.iter().map(|marker| marker.count).sum::<u64>(), 408);
    assert!(markers[0].cycles_to_next.is_some_and(|cycles| cycles > 0.0));
}
