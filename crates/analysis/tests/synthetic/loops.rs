use att_analysis::{Scope, Span, analyse, hot_loop};
use att_model::{EngineRecords, Event};

use crate::kernel::*;

const SIMPLE: [&str; 4] = [VALU, VALU, BRANCH, END];

#[test]
fn a_backward_branch_that_closes_no_cycle_is_no_loop() {
    assert!(report(&path(&[BRANCH, END, BRANCH], &[0, 2, 1])).loops.is_empty());
}

#[test]
fn a_nest_is_counted_per_entry() {
    let source = path(&[VALU, VALU, BRANCH, BRANCH, END], &[0, 1, 2, 1, 2, 1, 2, 3, 0, 1, 2, 3, 4]);
    let report = report(&source);
    let [outer, inner] = &report.loops[..] else { panic!("{:?}", report.loops) };
    assert_eq!(
        (outer.parent, outer.hot, outer.total_trips, outer.full_iteration_cycles),
        (None, false, 2, 32)
    );
    assert_eq!((inner.parent, inner.hot, inner.entries, inner.full_iterations), (Some(0), true, 2, 2));
    assert_eq!(inner.trips.map(|trips| (trips.min, trips.max)), Some((1, 3)));
    assert_eq!(hot_loop(&source).unwrap().map(|(_, pc)| pc.address), Some(0x1004));
}

#[test]
fn a_cycle_with_two_entries_is_irreducible() {
    let mut source = path(&[BRANCH, VALU, BRANCH, END], &[0, 1, 2, 1, 2, 3]);
    run(&mut source, 1, 0, &[0, 2, 1, 2, 3].map(|row| (row, 0)));
    let report = report(&source);
    assert_eq!((report.loops.len(), report.irreducible_cycles.len()), (0, 1));
}

#[test]
fn a_function_that_is_called_twice_is_no_loop_and_its_time_is_the_callers() {
    let lines = [
        "s_swappc_b64 s[0:1], s[2:3]",
        "s_swappc_b64 s[0:1], s[2:3]",
        BRANCH,
        END,
        VALU,
        "s_setpc_b64 s[0:1]",
    ];
    assert!(report(&path(&lines, &[0, 4, 5, 1, 4, 5, 2, 3])).loops.is_empty());
    let twice = report(&path(&lines, &[0, 4, 5, 1, 4, 5, 2, 0, 4, 5, 1, 4, 5, 2, 3]));
    let found: Vec<_> =
        twice.loops.iter().map(|found| (found.total_trips, found.full_iteration_cycles)).collect();
    assert_eq!(found, [(2, 28)]);
}

#[test]
fn a_context_switch_drops_its_iteration_but_not_the_entry() {
    let report = report(&path(&SIMPLE, &[0, 1, 2, 0, SWITCH, 1, 2, 0, 1, 2, 0, 1, 2, 3]));
    assert_eq!(
        (report.loops[0].entries, report.loops[0].total_trips, report.loops[0].full_iterations),
        (1, 4, 2)
    );
    assert!(report.coverage.in_step && report.coverage.complete && report.coverage.context_switches == 1);
}

#[test]
fn a_truncated_wave_keeps_its_full_iterations_and_has_no_epilogue() {
    let report = report(&path(&SIMPLE, &[0, 1, 2, 0, 1, 2, 0, 1]));
    let found = &report.loops[0];
    assert_eq!((found.full_iterations, found.trips_at_least, found.epilogue_cycles), (2, true, None));
    assert_eq!(
        (report.coverage.complete, report.coverage.warnings[0].code.as_str()),
        (false, "trace_truncated")
    );
}

#[test]
fn nothing_is_followed_past_a_lost_pc_or_lost_packets() {
    let lost_pc = report(&path(&SIMPLE, &[0, 1, 2, 0, LOST, 2, 0, 1, 2, 0, 1, 2, 3]));
    assert_eq!((lost_pc.loops[0].full_iterations, lost_pc.coverage.in_step), (1, false));

    // After the loss, the wave seems to jump from row 1 to row 1.
    let mut source = path(&SIMPLE, &[0, 1, 2, 0, 1, 1, 2, 0, 1, 2, 3]);
    let loss = Event { time: 18, kind: Event::PACKET_LOSS, ..Event::default() };
    source.trace.engines.push(EngineRecords { events: vec![loss], ..EngineRecords::default() });
    let report = report(&source);
    assert_eq!(
        (report.loops.len(), report.loops[0].full_iterations, report.coverage.complete),
        (1, 1, false)
    );
}

#[test]
fn the_pipes_window_ends_at_the_earliest_truncation() {
    let mut source = looping(9, &[(MFMA, 0), (VALU, 52)], 10, 1);
    run(&mut source, 0, 0, &[(1, 124)]);
    let matrix = report(&source).matrix.unwrap();
    assert_eq!((matrix.busy_cycles, matrix.window_cycles), (Some(64), Some(128)));
}

#[test]
fn an_unknown_matrix_opcode_makes_the_use_unknown() {
    let source = looping(9, &[("v_mfma_f64_16x16x4_f64 v[0:7]", 0), (VALU, 116)], 4, 1);
    let unknown = report(&source);
    assert_eq!((unknown.matrix.unwrap().utilization, unknown.loops[0].pipe_budget.is_some()), (None, false));
    assert_eq!(unknown.coverage.warnings[0].code, "unknown_matrix_opcode");
    let named = analyse(&source, &Scope { gfx_target: Some("gfx950".into()), ..Scope::default() }).unwrap();
    assert_eq!(named.report.loops[0].matrix_utilization, Some(0.5));
}

#[test]
fn a_loop_with_little_of_the_time_is_not_the_focus() {
    let mut source = program(9, &[VALU, BRANCH, VALU, END]);
    run(&mut source, 0, 0, &[(0, 0), (1, 0), (0, 0), (1, 0), (2, 1000), (3, 0)]);
    let report = report(&source);
    assert_eq!((report.loops[0].hot, report.focus.unwrap().loop_id), (true, None));
}

#[test]
fn selectors_narrow_what_is_counted() {
    let source = looping(9, &[(VALU, 12)], 10, 3);
    let iterations = |scope| {
        analyse(&source, &scope).map(|it| it.report.loops[0].full_iterations).map_err(|error| error.code)
    };
    let all = Scope::default;
    assert_eq!(iterations(all()), Ok(27));
    assert_eq!(iterations(Scope { waves: vec!["wv1".parse().unwrap()], ..all() }), Ok(9));
    assert_eq!(iterations(Scope { iterations: Some(2..=4), ..all() }), Ok(9));
    assert_eq!(iterations(Scope { cycles: Some(Span::new(10, 100)), ..all() }), Ok(4));
    assert_eq!(iterations(Scope { chosen_loop: Some(0x1000), ..all() }), Ok(27));
    assert_eq!(iterations(Scope { chosen_loop: Some(7), ..all() }), Err("no_loop".into()));
    assert_eq!(iterations(Scope { iterations: Some(9..=9), ..all() }), Err("nothing_selected".into()));
    assert_eq!(
        iterations(Scope { waves: vec!["se5".parse().unwrap()], ..all() }),
        Err("nothing_selected".into())
    );
}

#[test]
fn a_wave_that_resumes_inside_a_loop_neither_breaks_it_nor_is_another_kernel() {
    let mut source = path(&[VALU, VALU, VALU, BRANCH, END], &[0, 1, 2, 3, 1, SWITCH]);
    run(&mut source, 0, 1000, &[2, 3, 1, 2, 3, 1, 2, 3, 4].map(|row| (row, 0)));
    let report = report(&source);
    let found = &report.loops[0];
    assert_eq!((found.full_iterations, found.trips_at_least), (2, true));
    assert_eq!((found.prologue_cycles, found.epilogue_cycles), (Some(4.0), Some(4.0)));
    assert_eq!(report.coverage.warnings, []);
}
