//! Advice is checked against the code: nothing that is done already, or that the ISA does not allow.

use std::sync::Arc;

use att_model::MemorySource;

use crate::kernel::*;

const WAIT_LDS: &str = "s_waitcnt lgkmcnt(0)";

#[track_caller]
fn assert_advises(source: &MemorySource, words: &str) {
    let finding = report(source).findings.remove(0);
    assert!(finding.advice.contains(words), "{finding:#?}");
}

#[test]
fn only_a_narrow_access_is_told_to_widen() {
    let advice = |access| report(&looping(9, &[(access, 400)], 8, 1)).findings.remove(0).advice;
    assert!(advice("global_load_ushort v0, v1, s[0:1]").contains("only 2 bytes per lane"));
    for widest in [WIDE_LOAD, "global_atomic_add_f32 v1, v0, s[0:1]", "global_load_lds_dword v1, s[0:1]"] {
        assert!(!advice(widest).contains("per lane"), "{widest}");
    }
}

#[test]
fn loads_are_told_to_go_out_together_only_if_they_do_not_and_can() {
    let wave = |second| straight(9, &[(WIDE_LOAD, 0), (WAIT, 900), (second, 0), (WAIT, 800), (END, 0)]);
    assert_advises(
        &wave("global_load_dwordx4 v[8:11], v1, s[2:3]"),
        "Issue more loads before the wait at 0x1004",
    );
    assert_advises(&wave("global_load_dwordx4 v[8:11], v4, s[2:3]"), "No later load can go out");
    assert_advises(
        &straight(9, &[(WIDE_LOAD, 0), (WIDE_LOAD, 0), (WAIT, 900), (END, 0)]),
        "No later load can go out",
    );
}

#[test]
fn the_advice_for_a_wait_in_a_loop_follows_where_its_load_is() {
    let (load, work, wait) = ((WIDE_LOAD, 0), (VALU, 496), (WAIT, 996));
    for (body, words) in [
        ([load, wait, work], "Load one iteration ahead"),
        ([wait, work, load], "earlier in the iteration"),
        ([wait, load, work], "already, so add a stage"),
    ] {
        assert_advises(&looping(11, &body, 16, 1), words);
    }
}

#[test]
fn a_chain_of_shuffles_is_told_to_use_what_the_chip_has() {
    let step = [("ds_bpermute_b32 v1, v2, v0", 0), (WAIT_LDS, 48), ("v_max_f32_e32 v0, v0, v1", 0)];
    let mut source = straight(9, &step.repeat(6));
    assert_advises(&source, "use DPP, which");
    source.trace.info.gpu.gfx_target = Some("gfx950".into());
    assert_advises(&source, "use DPP or v_permlane");
}

#[test]
fn scalar_loads_are_told_to_go_out_together_unless_one_needs_the_other() {
    let wave = |second| {
        let first = "s_load_dwordx2 s[4:5], s[0:1], 0x0";
        straight(9, &[(first, 0), (WAIT_LDS, 600), (second, 0), (WAIT_LDS, 500), (END, 0)])
    };
    assert_advises(&wave("s_load_dword s6, s[0:1], 0x40"), "Issue them together");
    assert_advises(&wave("s_load_dword s6, s[4:5], 0x40"), "Each wave pays");
}

#[test]
fn the_setting_is_named_where_the_origin_is_plain() {
    let advice = |path: &str| {
        let mut source = looping(9, &[("scratch_load_dword v0, off, s0", 0), (WAIT, 240)], 8, 1);
        Arc::make_mut(&mut source.trace.code)
            .rows
            .iter_mut()
            .for_each(|row| row.source = format!("{path}:1"));
        report(&source).findings.remove(0).advice
    };
    assert!(advice("/src/k.hip").contains("__launch_bounds__"));
    assert!(advice("/ops/triton/k.py").contains("In Triton"));
    assert!(advice("/FlyDSL/kernels/k.py").contains("In FlyDSL"));
    assert!(!advice("/src/k.py").contains("In "));
}
