//! Each cost goes to its cause, and not to the instruction at which it shows.

use att_analysis::{Class, Report};
use att_model::{EngineRecords, Occupancy};

use crate::kernel::*;

const STORE: &str = "global_store_dword v1, v0, s[0:1]";

/// The main class and the cycles of each instruction.
fn costs(report: &Report) -> Vec<(Class, u64)> {
    report.listing.iter().flatten().map(|row| (row.class, row.cost.cycles)).collect()
}

#[test]
fn an_s_nop_costs_what_it_asks_for_and_the_rest_goes_to_the_access_before_it() {
    for (access, class) in [("flat_load_dword v0, v[0:1]", Class::VmemQueue), (READ, Class::LdsQueue)] {
        let report = report(&straight(9, &[(access, 0), ("s_nop 1", 404)]));
        assert_eq!(costs(&report), [(class, 404), (Class::Nop, 8)]);
    }
    assert_eq!(costs(&report(&straight(12, &[(STORE, 0), ("s_nop 0", 197)])))[1], (Class::Nop, 1));
    assert_eq!(costs(&report(&straight(9, &[(VALU, 0), ("s_nop 0", 40)])))[1], (Class::Gap, 44));
}

#[test]
fn the_wait_at_the_end_goes_to_the_last_store_even_across_a_branch() {
    let mut source = path(&[STORE, "s_branch 1", VALU, END], &[0, 1, 3]);
    source.waves[0].instructions[2].time += 1000;
    source.waves[0].end += 1000;
    assert_eq!(costs(&report(&source))[..2], [(Class::Drain, 992), (Class::Work, 20)]);
}

/// The late wave is blocked at a load first, and then does the same 400 cycles of work as the others.
#[test]
fn a_barrier_goes_to_what_made_the_wave_late_and_not_to_what_it_did_last() {
    let mut source = program(9, &[MFMA, LOAD, VALU, "s_barrier", BRANCH, END]);
    for simd in 0..4 {
        let (blocked, waiting) = if simd == 2 { (200, 0) } else { (0, 200) };
        run(&mut source, simd, 0, &passes(&[0, blocked, 400, waiting], 8));
    }
    let report = report(&source);
    let via = |class| report.focus.as_ref().unwrap().budget().line(class).unwrap().via_barrier;
    assert_eq!([via(Class::VmemQueue), via(Class::AluStall)], [Some(150.0), Some(0.0)]);
    let delay = &report.barriers.unwrap().delays[0];
    assert_eq!((delay.class, delay.cycles), (Class::VmemQueue, 200.0));
}

#[test]
fn a_workgroup_on_two_simds_is_whole_if_no_other_simd_started_a_wave() {
    let follows_barriers = |started_on: &[u8]| {
        let mut source = program(9, &[MFMA, "s_barrier", BRANCH, END]);
        [0, 2].into_iter().for_each(|simd| run(&mut source, simd, 0, &passes(&[0, 40], 4)));
        let start = |&simd: &u8| Occupancy { simd, start: true, ..Occupancy::default() };
        let occupancy = started_on.iter().map(start).collect();
        source.trace.engines = vec![EngineRecords { occupancy, ..EngineRecords::default() }];
        report(&source).matrix.unwrap().follows_barriers
    };
    assert_eq!([&[0, 2][..], &[0, 1, 2], &[]].map(follows_barriers), [true, false, false]);
}
