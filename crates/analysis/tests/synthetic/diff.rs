use std::sync::Arc;

use att_analysis::{Basis, BoundKind, CaptureComparison, Class, Diff, Gate, Rule, Scope, Verdict, compare};
use att_model::{EngineRecords, Kernel, MemorySource, Occupancy, Run, WaveSource};

use crate::kernel::*;

fn diff(before: &MemorySource, after: &MemorySource) -> Diff {
    compare(before, after, &Scope::default()).unwrap().diff
}

fn gemm(load: u32, read: u32, waves: usize) -> MemorySource {
    looping(9, &[(MFMA, 0), (VALU, 28), (LOAD, load), (READ, read)], 8, waves)
}

fn codes(diff: &Diff) -> Vec<&str> {
    diff.warnings.iter().map(|warning| warning.code.as_str()).collect()
}

/// A GEMM with one wave for each of these stalls of its load.
fn uneven(loads: &[u32]) -> MemorySource {
    let mut source = gemm(0, 0, 0);
    for (index, &load) in (0..).zip(loads) {
        run(&mut source, 0, index * 100_000, &passes(&[0, 28, load, 0], 8));
    }
    source
}

fn with_grid(mut source: MemorySource, work_items: u32) -> MemorySource {
    source.trace.info.launch.shape.grid = Some([work_items, 1, 1]);
    source
}

/// Launches 2, 3 and so on of one kernel, with the same dispatch ids.
fn launches(sources: impl IntoIterator<Item = MemorySource>) -> Run {
    let numbered = |(number, mut source): (u64, MemorySource)| {
        let launch = &mut source.trace.info.launch;
        (launch.dispatch_id, launch.number) = (number, launch.number.or(Some(number)));
        Box::new(source) as Box<dyn WaveSource>
    };
    Run::of_traces((2..).zip(sources).map(numbered).collect())
}

fn diff_launches(before: &Run, after: &Run) -> Diff {
    CaptureComparison::new(before, after, &Scope::default(), None).unwrap().diffs.kernels.remove(0)
}

#[test]
fn a_change_is_real_if_its_interval_leaves_out_zero() {
    assert_eq!(diff(&gemm(400, 0, 4), &gemm(100, 0, 4)).verdict, Verdict::Faster);
    assert_eq!(diff(&gemm(100, 0, 4), &gemm(400, 0, 4)).verdict, Verdict::Slower);
    let lone = diff(&gemm(400, 0, 4), &gemm(100, 0, 1));
    assert_eq!((lone.verdict, lone.interval), (Verdict::TooFewWorkgroups, None));
    assert_eq!(diff(&gemm(400, 0, 4), &uneven(&[100, 100, 700, 100])).verdict, Verdict::WithinNoise);
}

#[test]
fn ranges_that_overlap_hide_no_gain_and_swapping_inverts_the_interval() {
    let (slow, fast) = (uneven(&[400, 600].repeat(8)), uneven(&[300, 450].repeat(8)));
    let (forth, back) = (diff(&slow, &fast), diff(&fast, &slow));
    assert!(forth.after.workgroup_means.max > forth.before.workgroup_means.min);
    assert_eq!((forth.verdict, back.verdict), (Verdict::Faster, Verdict::Slower));
    let (interval, inverse) = (forth.interval.unwrap(), back.interval.unwrap());
    assert!(interval.low < forth.percent && forth.percent < interval.high);
    assert!(((100.0 + interval.low) * (100.0 + inverse.high) - 1e4).abs() < 1e-6);
}

#[test]
fn more_launches_prove_a_small_change_and_more_workgroups_do_not() {
    assert_eq!(diff(&gemm(448, 0, 200), &gemm(428, 0, 200)).verdict, Verdict::WithinNoise);
    let [before, after] = [448, 428].map(|load| launches(vec![gemm(load, 0, 4); 4]));
    let steady = diff_launches(&before, &after);
    assert_eq!((steady.verdict, &steady.after.dispatch_ids[..]), (Verdict::Faster, &[2, 3, 4, 5][..]));

    // The last launch alone would look much faster.
    let erratic = diff_launches(&before, &launches([520, 340, 500, 352].map(|load| gemm(load, 0, 4))));
    assert_eq!((erratic.verdict, erratic.total.change), (Verdict::WithinNoise, -20.0));
    assert_eq!((erratic.groups[0].cycles.change, erratic.groups[0].instructions), (-20.0, [1, 1]));
    let classes: f64 = erratic.classes.iter().map(|class| class.cycles.change).sum();
    assert!((erratic.matrix.unwrap().change + classes + 20.0).abs() < 1e-9);
}

#[test]
fn only_launches_that_repeat_the_last_are_averaged() {
    let mut cold = gemm(900, 0, 4);
    cold.trace.info.launch.number = Some(1);
    let other_code = looping(9, &[(MFMA, 0), (VALU, 28), (READ, 900), (LOAD, 0)], 8, 4);
    let other_problem = looping(9, &[(MFMA, 0), (VALU, 28), (LOAD, 900), (READ, 0)], 16, 4);
    let other_grid = with_grid(gemm(900, 0, 4), 64);
    let after = launches([cold, gemm(100, 0, 4), other_code, other_problem, other_grid, gemm(100, 0, 4)]);
    let diff = diff_launches(&launches([gemm(400, 0, 4)]), &after);
    assert_eq!((&diff.after.dispatch_ids[..], diff.after.traced_dispatches), (&[3, 7][..], 6));
    assert_eq!(diff.total.change, -300.0);
}

#[test]
fn the_gate_follows_the_verdict() {
    let before = launches([gemm(448, 0, 4)]);
    for (after, limit, verdict, gate) in [
        (gemm(548, 0, 4), 5.0, Verdict::Slower, Gate::Failed),
        (gemm(548, 0, 4), 25.0, Verdict::Slower, Gate::Passed),
        (uneven(&[300, 900, 400, 600]), 5.0, Verdict::WithinNoise, Gate::PassedAsNoise),
        (gemm(548, 0, 1), 5.0, Verdict::TooFewWorkgroups, Gate::Undecided),
        (gemm(452, 0, 1), 5.0, Verdict::TooFewWorkgroups, Gate::Passed),
        (gemm(448, 0, 4), 0.0, Verdict::Unchanged, Gate::Passed),
        (gemm(348, 0, 4), -10.0, Verdict::Faster, Gate::Passed),
        (gemm(348, 0, 4), -30.0, Verdict::Faster, Gate::Failed),
        (uneven(&[100, 600, 200, 500]), -10.0, Verdict::WithinNoise, Gate::Failed),
    ] {
        let after = launches([after]);
        let compared = CaptureComparison::new(&before, &after, &Scope::default(), Some(limit)).unwrap();
        assert_eq!((compared.diffs.kernels[0].verdict, compared.gate), (verdict, Some(gate)), "{limit}");
        assert_eq!(compared.diffs.regression, (gate != Gate::Undecided).then_some(gate == Gate::Failed));
        assert_eq!(compared.undecided().is_some(), gate == Gate::Undecided);
    }
}

#[test]
fn a_stall_that_moves_is_named_by_class_and_line() {
    let diff = diff(&gemm(400, 0, 4), &gemm(0, 200, 4));
    assert_eq!((diff.total.change, &diff.moved_to[..]), (-200.0, &[Class::LdsQueue][..]));
    let lines: Vec<_> =
        diff.lines.iter().map(|line| (line.source.as_ref().unwrap().line, line.cycles.change)).collect();
    assert_eq!(lines[..2], [(3, -400.0), (4, 200.0)]);
}

#[test]
fn the_bound_and_the_findings_are_followed_by_their_kind() {
    let moved = diff(&gemm(400, 0, 4), &gemm(0, 200, 4));
    assert_eq!(
        [moved.before.bound.kind, moved.after.bound.kind],
        [BoundKind::MemoryBandwidth, BoundKind::Lds]
    );
    let change = moved.diagnosis.unwrap();
    assert_eq!(change.bound_moved, Some(true));
    assert_eq!((change.gone, change.new), (vec![Rule::MemorySaturated], vec![Rule::LdsSaturated]));

    let change = diff(&gemm(400, 0, 4), &gemm(300, 0, 4)).diagnosis.unwrap();
    assert_eq!((change.bound_moved, change.stayed[0]), (Some(false), Rule::MemorySaturated));
    assert!(change.gone.is_empty() && change.new.is_empty());
}

#[test]
fn an_edit_that_shifts_every_line_falls_back_to_mnemonics() {
    let mut after = gemm(100, 0, 4);
    Arc::make_mut(&mut after.trace.code).rows.iter_mut().for_each(|row| row.source += "0");
    let diff = diff(&gemm(400, 0, 4), &after);
    assert!(diff.lines.is_empty());
    assert_eq!(
        (diff.groups[0].mnemonic.as_deref(), diff.groups[0].cycles.change),
        (Some("global_load_dword"), -300.0)
    );
}

#[test]
fn an_unrolled_loop_is_compared_per_matrix_cycle() {
    let body = [(MFMA, 0), (VALU, 52)];
    let diff = diff(&looping(9, &body, 8, 4), &looping(9, &[body, body].concat(), 4, 4));
    assert_eq!(
        (diff.basis, diff.total.before, diff.total.after),
        (Basis::CyclesPerMatrixCycle, 2.0, 124.0 / 64.0)
    );
    // One launch a side cannot prove 3%.
    assert_eq!((codes(&diff), diff.verdict), (vec!["work_differs"], Verdict::WithinNoise));
}

#[test]
fn a_fully_unrolled_loop_is_compared_by_whole_waves() {
    let body = [(MFMA, 0), (VALU, 52)];
    let diff = diff(&looping(9, &body, 2, 4), &looping(9, &[body, body].concat(), 1, 4));
    assert_eq!((diff.basis, diff.total.change), (Basis::CyclesPerWave, -4.0));
}

/// Takes half the cycles of [`MFMA`], for half its multiply-adds.
const SMALL_MFMA: &str = "v_mfma_f32_16x16x16_f16 a[0:3]";
/// Takes the cycles of [`MFMA`], for twice its multiply-adds.
const DEEP_MFMA: &str = "v_mfma_f32_32x32x16_f16 a[0:15]";

/// 500 cycles an iteration, with these instructions in it.
fn padded(lines: &[&'static str], trips: usize) -> MemorySource {
    let mut body: Vec<_> = lines.iter().map(|&line| (line, 28)).collect();
    body.extend([(VALU, 0), (VALU, 0), (READ, 484 - 32 * lines.len() as u32)]);
    looping(9, &body, trips, 4)
}

#[test]
fn equal_work_is_told_from_the_launch_the_trips_and_the_instructions() {
    use Basis::*;
    const WIDE_LOAD: &str = "global_load_dwordx4 v[0:3], v1, s[0:1]";
    // Before, each of 1,024 work-items makes 8 trips.
    for (before, after, trips, work_items, basis, percent) in [
        // Another opcode, or fewer of one, over the same trips.
        (MFMA, &[SMALL_MFMA][..], 8, 1024, CyclesPerIteration, 0.0),
        (MFMA, &[MFMA, MFMA], 8, 1024, CyclesPerIteration, 0.0),
        // A tile of twice the size.
        (MFMA, &[MFMA, MFMA], 8, 512, CyclesPerMatrixCycle, -50.0),
        (MFMA, &[DEEP_MFMA], 8, 512, CyclesPerMatrixCycle, -50.0),
        // Half the trips, each of which does more.
        (MFMA, &[DEEP_MFMA], 4, 1024, CyclesPerWave, -50.0),
        (LOAD, &[WIDE_LOAD], 4, 1024, CyclesPerWave, -50.0),
        // A problem of another size.
        (LOAD, &[LOAD], 4, 1024, CyclesPerIteration, 0.0),
        (LOAD, &[LOAD], 8, 512, CyclesPerIteration, 0.0),
    ] {
        let diff = diff(&with_grid(padded(&[before], 8), 1024), &with_grid(padded(after, trips), work_items));
        assert_eq!((diff.basis, diff.percent.round()), (basis, percent), "{before} to {after:?}");
        assert_eq!(diff.verdict, if percent == 0.0 { Verdict::Unchanged } else { Verdict::Faster });
    }
    let mut other_kernel = with_grid(padded(&[MFMA, MFMA], 8), 1024);
    other_kernel.trace.info.kernel = Some(Kernel::named("other"));
    assert_eq!(diff(&with_grid(padded(&[MFMA], 8), 1024), &other_kernel).basis, CyclesPerMatrixCycle);
    let unknown = diff(&with_grid(padded(&[LOAD], 8), 1024), &with_grid(padded(&[WIDE_LOAD], 8), 256));
    assert!(unknown.verdict == Verdict::NotComparable && codes(&unknown).contains(&"work_differs"));
}

#[test]
fn a_loop_that_leaves_its_work_to_the_epilogue_is_no_gain() {
    let mut after = gemm(0, 0, 0);
    for index in 0..4 {
        let mut steps = passes(&[0, 28, 300, 0], 8);
        steps.last_mut().unwrap().1 = 2000;
        run(&mut after, 0, index * 100_000, &steps);
    }
    let diff = diff(&gemm(400, 0, 4), &after);
    assert_eq!(
        (diff.basis, diff.verdict, diff.total.change),
        (Basis::CyclesPerWave, Verdict::Slower, 1200.0)
    );
}

#[test]
fn slower_waves_are_a_gain_if_twice_as_many_share_the_simd() {
    let kernel = |load: u32, resident: i64| {
        let mut source = with_grid(looping(9, &[(VALU, 0), (LOAD, 0)], 0, 0), 1024);
        let mut occupancy = Vec::new();
        for index in 0..8 {
            run(&mut source, 0, index / resident * 100_000, &passes(&[0, load], 8));
            let wave = source.waves.last().unwrap();
            for (time, start) in [(wave.begin, true), (wave.end, false)] {
                occupancy.push(Occupancy { time, start, ..Occupancy::default() });
            }
        }
        occupancy.sort_by_key(|change| change.time);
        source.trace.engines = vec![EngineRecords { occupancy, ..EngineRecords::default() }];
        source
    };
    let diff = diff(&kernel(388, 1), &kernel(588, 2));
    assert_eq!((diff.basis, diff.verdict), (Basis::SimdCyclesPerWave, Verdict::Faster));
    assert_eq!((diff.total.before, diff.total.after), (3204.0, 4804.0 / 2.0));
}

#[test]
fn different_work_gets_no_verdict() {
    let mut other_chip = gemm(100, 0, 4);
    other_chip.gfxip = Some(12);
    let mut other_kernel = looping(9, &[("v_mul_f64 v0, v1, v2", 0); 9], 8, 4);
    other_kernel.trace.info.kernel = Some(Kernel::named("other"));
    for (after, code) in [(other_chip, "gpus_differ"), (other_kernel, "code_differs")] {
        let diff = diff(&gemm(400, 0, 4), &after);
        assert!(
            diff.verdict == Verdict::NotComparable && codes(&diff).contains(&code),
            "{:?}",
            diff.warnings
        );
    }
}

#[test]
fn an_old_decoder_costs_the_breakdown_or_the_verdict_only_where_it_differs() {
    for (gfxip, line, verdict, has_breakdown) in [
        (9, VALU, Verdict::Faster, true),
        (11, VALU, Verdict::Faster, false),
        (9, "s_ttracedata", Verdict::NotComparable, false),
    ] {
        let [mut before, after] = [400, 100].map(|load| looping(gfxip, &[(line, 0), (LOAD, load)], 8, 4));
        before.trace.old_decoder = true;
        let diff = diff(&before, &after);
        assert_eq!((diff.verdict, !diff.classes.is_empty()), (verdict, has_breakdown), "gfx{gfxip} {line}");
        assert_eq!(codes(&diff).contains(&"decoders_differ"), !has_breakdown);
        assert_eq!(diff.diagnosis.is_some(), has_breakdown);
    }
}

#[test]
fn loops_are_paired_by_their_mnemonics_when_their_order_changes() {
    let two_loops = |first: &str, second: &str, stalls: [u32; 2]| {
        let mut source = program(9, &[first, first, first, BRANCH, second, second, second, BRANCH, END]);
        let pass =
            |base: usize| [(base, stalls[base / 4]), (base + 1, 0), (base + 2, 0), (base + 3, 0)].repeat(4);
        run(&mut source, 0, 0, &[pass(0), pass(4), vec![(8, 0)]].concat());
        source
    };
    // The hot loop becomes the cooler one, and must still be compared with itself.
    let diff = diff(&two_loops(LOAD, READ, [400, 200]), &two_loops(READ, LOAD, [200, 100]));
    assert_eq!(diff.loops.iter().map(|pair| pair.ids).collect::<Vec<_>>(), [[0, 1], [1, 0]]);
    assert_eq!(diff.total.change, -300.0);
}
