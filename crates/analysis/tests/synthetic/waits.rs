use att_analysis::{Class, Model, Scope};

use crate::kernel::*;

/// The class, culprit and stall of each wait, when one wave runs the lines in order. An empty line has no PC.
fn waits(gfxip: u8, lines: &[(&str, u32)]) -> Vec<(Class, Option<u32>, u64)> {
    let source = straight(gfxip, lines);
    let (model, _) = Model::survey(&source, &Scope::default()).unwrap();
    model
        .timeline(&source.waves[0])
        .waits()
        .iter()
        .map(|wait| (wait.class, wait.culprit, wait.stall))
        .collect()
}

#[test]
fn the_culprit_is_the_youngest_operation_retired() {
    let lines = [
        (LOAD, 0),
        (LOAD, 0),
        (LOAD, 0),
        ("s_waitcnt vmcnt(1)", 96),
        ("s_waitcnt vmcnt(1)", 8),
        ("s_waitcnt vmcnt(0)", 0),
    ];
    assert_eq!(waits(9, &lines), [(Class::WaitVmem, Some(1), 100), (Class::WaitVmem, Some(2), 0)]);
}

#[test]
fn only_a_wait_for_zero_retires_a_scalar_load() {
    let lines = [
        ("s_load_dword s0, s[0:1], 0", 0),
        (READ, 0),
        ("s_waitcnt lgkmcnt(1)", 16),
        ("s_waitcnt lgkmcnt(0)", 36),
    ];
    assert_eq!(waits(9, &lines), [(Class::WaitSmem, None, 20), (Class::WaitSmem, Some(0), 40)]);
}

#[test]
fn a_flat_access_is_in_two_queues() {
    let lines = [("flat_load_dword v0, v[0:1]", 0), ("s_waitcnt vmcnt(0) lgkmcnt(0)", 96)];
    assert_eq!(waits(9, &lines), [(Class::WaitMixed, Some(0), 100)]);
}

#[test]
fn a_wait_for_lds_and_vector_memory_is_split_at_the_lds_latency() {
    let measured = [(READ, 0), ("s_wait_dscnt 0x0", 52)];
    let both = [(LOAD, 0), (READ, 0), ("s_wait_loadcnt_dscnt 0x0", 496)];
    assert_eq!(waits(12, &both), [(Class::WaitLds, Some(1), 124), (Class::WaitVmem, Some(0), 376)]);
    assert_eq!(
        waits(12, &[&measured[..], &both].concat())[1..],
        [(Class::WaitLds, Some(3), 56), (Class::WaitVmem, Some(2), 444)]
    );
}

#[test]
fn stores_have_their_own_counter_after_gfx9() {
    let lines = [(LOAD, 0), ("global_store_dword v0, v1, off", 0), ("s_waitcnt vmcnt(0)", 96)];
    assert_eq!([waits(9, &lines)[0].1, waits(11, &lines)[0].1], [Some(1), Some(0)]);
}

#[test]
fn after_an_untraced_start_there_is_no_culprit_until_a_wait_for_zero() {
    let mut source = program(9, &[LOAD, "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)"]);
    run(&mut source, 0, 0, &[(LOST, 0), (0, 0), (1, 96), (2, 96), (0, 0), (2, 96)]);
    let (model, _) = Model::survey(&source, &Scope::default()).unwrap();
    let culprits: Vec<_> = model.timeline(&source.waves[0]).waits().iter().map(|wait| wait.culprit).collect();
    assert_eq!(culprits, [None, None, Some(4)]);
}

#[test]
fn tensor_and_asynchronous_copies_have_their_own_counters() {
    let lines = [
        (LOAD, 0),
        ("tensor_load_to_lds s[0:3], s[4:11]", 0),
        ("global_load_async_to_lds_b128 v1, v[2:3], off", 0),
        ("global_load_async_to_lds_b128 v4, v[2:3], off", 0),
        ("s_wait_loadcnt 0x0", 96),
        ("s_wait_asynccnt 0x1", 196),
        ("s_wait_tensorcnt 0x0", 296),
    ];
    let vmem = |culprit, stall| (Class::WaitVmem, Some(culprit), stall);
    assert_eq!(waits(12, &lines), [vmem(0, 100), vmem(2, 200), vmem(1, 300)]);
}

#[test]
fn a_wait_for_any_other_counter_is_a_wait_without_a_culprit() {
    let lines = [(LOAD, 0), ("s_wait_xcnt 0x0", 36), ("s_wait_alu 0xfffe", 16), ("s_wait_loadcnt 0x0", 96)];
    assert_eq!(waits(12, &lines), [(Class::WaitMixed, None, 40), (Class::WaitVmem, Some(0), 100)]);
}
