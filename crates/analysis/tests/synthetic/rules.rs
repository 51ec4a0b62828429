use att_analysis::{Class, Rule};
use att_model::MemorySource;

use crate::kernel::*;

fn cost(source: &MemorySource, rule: Rule) -> Option<f64> {
    report(source).findings.iter().find(|finding| finding.rule == rule).map(|finding| finding.cycles)
}

/// The rule's cost in a loop that also spends 400 cycles on other work.
fn cost_in(body: &[(&str, u32)], rule: Rule) -> Option<f64> {
    cost(&looping(9, &[body, &[(VALU, 392)]].concat(), 5, 1), rule)
}

#[test]
fn a_queue_is_saturated_from_a_tenth_of_the_iteration() {
    for (line, rule) in [(LOAD, Rule::MemorySaturated), (READ, Rule::LdsSaturated)] {
        assert_eq!([cost_in(&[(line, 48)], rule), cost_in(&[(line, 44)], rule)], [Some(48.0), None]);
    }
}

#[test]
fn a_wait_is_too_close_or_its_load_too_slow_but_not_both() {
    let costs = |between| {
        let body = [(LOAD, 0), (VALU, between), ("s_waitcnt vmcnt(0)", 196)];
        [Rule::LoadUsedAtOnce, Rule::SlowLoad].map(|rule| cost_in(&body, rule))
    };
    assert_eq!([costs(0), costs(400)], [[Some(200.0), None], [None, Some(200.0)]]);
    assert_eq!(cost_in(&[(LOAD, 0), ("s_waitcnt vmcnt(0)", 8)], Rule::LoadUsedAtOnce), None);
}

#[test]
fn nops_count_from_a_twentieth_and_sleep_is_none() {
    let costs = [("s_nop 7", 28), ("s_nop 1", 4), ("s_sleep 2", 128)]
        .map(|line| cost_in(&[(VALU, 0), line], Rule::Nops));
    assert_eq!(costs, [Some(32.0), None, None]);
}

#[test]
fn spills_are_scratch_accesses_or_lane_moves_of_a_kernel_that_spills_sgprs() {
    assert_eq!(cost_in(&[("scratch_load_dword v0, off, s0", 8)], Rule::Spills), Some(12.0));
    let mut source = looping(9, &[("v_readlane_b32 s0, v0, 1", 0), (LOAD, 0)], 5, 1);
    assert_eq!(cost(&source, Rule::Spills), None);
    source.trace.info.resources.sgpr_spills = Some(3);
    assert_eq!(cost(&source, Rule::Spills), Some(4.0));
}

#[test]
fn agpr_copies_count_only_in_a_loop() {
    let copy = "v_accvgpr_read_b32 v0, a0";
    assert_eq!(cost_in(&[(copy, 0), (copy, 4)], Rule::AgprCopies), Some(12.0));
    assert_eq!(cost(&path(&[copy, END], &[0, 1]), Rule::AgprCopies), None);
}

#[test]
fn the_instruction_cache_needs_a_long_loop_and_lasting_gaps() {
    let fires = |instructions: usize, gapped_trips: usize| {
        let mut source = looping(11, &vec![(VALU, 0); instructions], 3, 1);
        source.waves[0]
            .instructions
            .iter_mut()
            .take(gapped_trips * instructions)
            .for_each(|record| record.duration = 2);
        cost(&source, Rule::InstructionCache).is_some()
    };
    assert_eq!([fires(8300, 3), fires(8100, 3), fires(8300, 1)], [true, false, false]);
}

/// Four waves meet at a barrier in each iteration; `late` says which is held up by a load.
fn workgroup(late: impl Fn(usize) -> u8, first: &str) -> MemorySource {
    let mut source = program(9, &[first, LOAD, "s_barrier", BRANCH, END]);
    for simd in 0..4 {
        let pass = |trip| {
            if late(trip) == simd {
                [(0, 0), (1, 400), (2, 0), (3, 0)]
            } else {
                [(0, 0), (1, 0), (2, 400), (3, 0)]
            }
        };
        run(&mut source, simd, 0, &(0..8).flat_map(pass).chain([(4, 0)]).collect::<Vec<_>>());
    }
    source
}

#[test]
fn a_straggler_is_the_same_wave_nearly_every_time() {
    // Three of the four waves wait for 400 cycles, less what the late one spends on the others' taken branch.
    assert!(
        cost(&uneven_workgroup(), Rule::BarrierStraggler)
            .is_some_and(|cycles| (285.0..=305.0).contains(&cycles))
    );
    for first in [MFMA, VALU] {
        let share = |late: fn(usize) -> u8| report(&workgroup(late, first)).barriers.unwrap().straggler_share;
        assert_eq!([share(|_| 2), share(|trip| trip as u8 % 4)], [1.0, 0.25]);
    }
    assert_eq!(report(&workgroup(|_| 2, MFMA)).barriers.unwrap().straggler, "se0_sm2_sl0_wv2");
}

#[test]
fn a_wave_that_a_load_made_late_is_no_finding_of_its_own() {
    for first in [MFMA, VALU] {
        let findings = report(&workgroup(|_| 2, first)).findings;
        let ([only], cycles) = (&findings[..], if first == MFMA { 375.0 } else { 400.0 }) else {
            panic!("{findings:?}")
        };
        assert_eq!((only.rule, only.cycles), (Rule::MemorySaturated, cycles));
        assert!(only.evidence.contains("at barriers"), "{only:?}");
    }
}

#[test]
fn idle_cycles_at_a_barrier_are_charged_to_the_late_wave_if_all_simds_are_traced() {
    let mut source = workgroup(|_| 2, MFMA);
    let budget = report(&source).focus.unwrap().pipe_budget.unwrap();
    let blocked = budget.line(Class::VmemQueue).unwrap();
    assert_eq!(
        (blocked.cycles, blocked.via_barrier, budget.cycles(Class::Barrier)),
        (375.0, Some(282.0), 4.0)
    );
    source.waves.pop();
    let budget = report(&source).focus.unwrap().pipe_budget.unwrap();
    assert_eq!(
        (budget.cycles(Class::VmemQueue), budget.line(Class::VmemQueue).unwrap().via_barrier),
        (124.0, None)
    );
}
