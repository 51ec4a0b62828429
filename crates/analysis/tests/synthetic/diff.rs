use std::sync::Arc;

use att_analysis::{Basis, Class, Diff, Scope, Verdict, compare};
use att_model::MemorySource;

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

#[test]
fn a_change_is_real_with_four_workgroups_a_side_whose_ranges_are_apart() {
    assert_eq!(diff(&gemm(400, 0, 4), &gemm(100, 0, 4)).verdict, Verdict::Faster);
    assert_eq!(diff(&gemm(100, 0, 4), &gemm(400, 0, 4)).verdict, Verdict::Slower);
    assert_eq!(diff(&gemm(400, 0, 4), &gemm(100, 0, 3)).verdict, Verdict::TooFewWorkgroups);
    let mut uneven = gemm(100, 0, 4);
    run(&mut uneven, 0, 100_000, &passes(&[0, 28, 500, 0], 8));
    assert_eq!(diff(&gemm(400, 0, 4), &uneven).verdict, Verdict::WithinNoise);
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
    assert_eq!((codes(&diff), diff.verdict), (vec!["work_differs"], Verdict::Faster));
}

#[test]
fn a_fully_unrolled_loop_is_compared_by_whole_waves() {
    let body = [(MFMA, 0), (VALU, 52)];
    let diff = diff(&looping(9, &body, 2, 4), &looping(9, &[body, body].concat(), 1, 4));
    assert_eq!((diff.basis, diff.total.change), (Basis::CyclesPerWave, -4.0));
}

#[test]
fn different_work_gets_no_verdict() {
    let other_opcode =
        looping(9, &[("v_mfma_f32_16x16x16_f16 a[0:3]", 0), (VALU, 28), (LOAD, 0), (READ, 0)], 8, 4);
    let mut other_chip = gemm(100, 0, 4);
    other_chip.gfxip = Some(12);
    let mut other_kernel = looping(9, &[("v_mul_f64 v0, v1, v2", 0); 9], 8, 4);
    other_kernel.trace.info.kernel = Some(att_model::Kernel::named("other"));
    for (after, code) in
        [(other_opcode, "matrix_opcodes_differ"), (other_chip, "gpus_differ"), (other_kernel, "code_differs")]
    {
        let diff = diff(&gemm(400, 0, 4), &after);
        assert!(
            diff.verdict == Verdict::NotComparable && codes(&diff).contains(&code),
            "{:?}",
            diff.warnings
        );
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
