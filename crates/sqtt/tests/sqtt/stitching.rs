//! What the stitcher does when a wave and its code disagree.

use att_model::{Category as C, Info};
use att_sqtt::encode::{Gfx9Op, Location};

use crate::support::{Decoded, HOME, OBJECT, decode, gfx9_wave, rdna_wave, run};

const VALU: Gfx9Op = Gfx9Op::VALU;
const SALU: Gfx9Op = Gfx9Op::SALU;

fn gfx9(ops: &[Gfx9Op], code: &[&str]) -> Decoded {
    let mut trace = gfx9_wave();
    for (time, &op) in (2100..).step_by(100).zip(ops) {
        run(&mut trace, time, op);
    }
    decode(&trace.wave_end(HOME).finish(), code)
}

#[test]
fn lines_that_do_not_fit_are_skipped_and_counted() {
    let decoded = gfx9(&[VALU, VALU], &["v_a", "s_add", "s_barrier", "exp mrt0", "v_b"]);
    assert_eq!((decoded.lines(0), decoded.outcome.lines_skipped, decoded.infos), (vec![0, 4], 2, vec![]));
}

#[test]
fn a_branch_a_wait_a_load_or_the_end_of_the_code_stops_the_wave() {
    for stopper in ["s_cbranch_scc0 0", "s_waitcnt vmcnt(0)", "global_load_dword v0", ""] {
        let decoded = gfx9(&[VALU, VALU], &["v_a", stopper, "v_b"]);
        assert_eq!(
            (decoded.lines(0), decoded.infos),
            (vec![0, -1], vec![Info::StitchIncomplete]),
            "{stopper}"
        );
    }
    let decoded = gfx9(&[VALU, Gfx9Op::JUMP, VALU], &["v_a", "s_branch 100", "v_b"]);
    assert_eq!((decoded.lines(0), decoded.outcome.failure), (vec![0, 1, -1], None));
}

#[test]
fn a_thousand_misses_in_a_row_stop_the_wave() {
    for (misses, last) in [(999, 1000), (1000, -1)] {
        let code = [vec!["v_a"], vec!["s_add"; misses], vec!["v_b"]].concat();
        assert_eq!(gfx9(&[VALU, VALU], &code).lines(0), [0, last]);
    }
}

#[test]
fn gfx9_neighbours_that_came_in_the_wrong_order_are_exchanged() {
    let decoded = gfx9(&[VALU, VALU, SALU], &["v_a", "s_add", "v_b"]);
    assert_eq!(
        (decoded.lines(0), decoded.timings()[1].1, decoded.outcome.lines_skipped),
        (vec![0, 1, 2], 2300, 0)
    );
}

#[test]
fn a_scaled_matrix_instruction_takes_the_free_cycles_beside_it_every_time() {
    let ops = [SALU, VALU, Gfx9Op::JUMP, VALU, Gfx9Op::NEXT];
    let timings = gfx9(&ops, &["s_mov", "v_mfma_scale_f32", "s_cbranch_scc0 65534"]).timings();
    assert_eq!([timings[1], timings[3]], [(C::VALU, 2196, 0, 12), (C::VALU, 2396, 0, 12)]);
}

#[test]
fn the_walk_resumes_at_the_anchor_after_unreadable_code() {
    let mut trace = gfx9_wave();
    run(&mut trace, 2100, Gfx9Op::SET_PC).inst_pc(0, 0, 0x4000);
    run(&mut trace, 2200, VALU);
    run(&mut trace, 2300, Gfx9Op::SET_PC).inst_pc(0, 0, OBJECT.address + 4);
    let decoded = decode(&run(&mut trace, 2400, VALU).wave_end(HOME).finish(), &["s_swappc_b64", "v_a"]);
    assert_eq!((decoded.lines(0), decoded.infos), (vec![0, -1, -1, 1], vec![]));
}

#[test]
fn a_masked_instruction_lets_a_counter_wait_take_any_token() {
    let mut trace = rdna_wave(11);
    trace.at(110).valu(0).at(120).immediate(0).at(130).inst(0, 0).at(140).valu(0);
    let code = ["v_a", "global_load_b32 v0", "s_delay_alu", "s_waitcnt vmcnt(0)", "v_b"];
    assert_eq!(decode(&trace.finish(), &code).lines(0), [0, 1, 3, 4]);
}

#[test]
fn a_64_bit_move_takes_two_cycles_on_gfx12() {
    let mut trace = rdna_wave(12);
    let decoded = decode(&trace.at(110).valu(0).at(120).valu(0).finish(), &["v_a", "v_mov_b64 v[0:1], 0"]);
    assert_eq!(decoded.timings()[1], (C::VALU, 120, 0, 2));
}

#[test]
fn an_omitted_barrier_wait_is_put_back_and_stays_omitted() {
    let mut trace = rdna_wave(12);
    trace.wave_start(Location { slot: 1, ..HOME }, 32).at(110).valu(0).valu(1);
    trace.at(140).immediate(1).at(150).valu(0).inst(1, 0).at(151).wave_end(HOME);
    let decoded = decode(&trace.finish(), &["v_a", "s_barrier_wait -1", "v_b", "s_add"]);
    assert_eq!(decoded.timings(), [(C::VALU, 110, 0, 1), (C::IMMED, 111, 0, 39), (C::VALU, 150, 0, 1)]);
    assert_eq!(decoded.states(), [("IDLE", 10), ("EXEC", 1), ("WAIT", 39), ("EXEC", 1)]);
    assert_eq!((decoded.lines(0), decoded.lines(1)), (vec![0, 1, 2], vec![0, 1, 2, 3]));
}
