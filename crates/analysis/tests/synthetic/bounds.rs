//! A synthetic kernel for each kind of bound, whose limit is known by construction.

use att_analysis::{BoundKind, Outlook, Rule, Scope, Standing, analyse};
use att_model::{EngineRecords, MemorySource, Occupancy};

use crate::kernel::*;

const CHASE: &str = "global_load_dword v1, v1, s[0:1]";

#[track_caller]
fn assert_bound(source: &MemorySource, kind: BoundKind, rule: Rule) {
    let report = report(source);
    assert_eq!(
        (report.bound.kind, report.findings[0].rule),
        (kind, rule),
        "{:#?}",
        (&report.bound, &report.findings)
    );
}

/// Adds the record of one wave's start on each of so many CUs.
fn spread_over(mut source: MemorySource, units: u8) -> MemorySource {
    let occupancy = (0..units).map(|cu| Occupancy { cu, start: true, ..Occupancy::default() }).collect();
    source.trace.engines = vec![EngineRecords { occupancy, ..EngineRecords::default() }];
    source
}

#[test]
fn back_to_back_mfmas_are_bound_by_the_matrix_pipe_and_mask_the_rest() {
    let body = [&[(MFMA, 28); 30][..], &[("v_accvgpr_read_b32 v0, a0", 0)]].concat();
    let source = on_four_simds(&body, 8);
    assert_bound(&source, BoundKind::Matrix, Rule::MatrixSaturated);
    let report = report(&source);
    assert_eq!(
        (report.findings[1].rule, report.findings[1].outlook),
        (Rule::AgprCopies, Some(Outlook::Masked))
    );
    assert_eq!(report.bound.basis, Some(Standing::Modelled));
    assert!((report.bound.evidence.share.unwrap() - 960.0 / 968.0).abs() < 0.005);
}

#[test]
fn unbroken_arithmetic_is_bound_by_its_unit_on_every_generation() {
    for gfxip in [9, 10, 12] {
        let vector = looping(gfxip, &[(VALU, 0); 64], 8, 1);
        assert_bound(&vector, BoundKind::VectorIssue, Rule::VectorWork);
        let scalar = looping(gfxip, &[("s_mul_i32 s0, s0, s1", 0); 64], 8, 1);
        assert_bound(&scalar, BoundKind::ScalarIssue, Rule::ScalarWork);
    }
}

/// Each read takes the port for 8 cycles, so each of four waves issues one in 32.
#[test]
fn four_waves_of_wide_reads_are_bound_by_lds() {
    assert_bound(&on_four_simds(&[(READ, 28); 16], 8), BoundKind::Lds, Rule::LdsSaturated);
}

#[test]
fn one_load_at_a_time_is_bound_by_latency() {
    let source = on_four_simds(&[&[(WIDE_LOAD, 0), (WAIT, 796)][..], &[(VALU, 0); 50]].concat(), 16);
    assert_bound(&source, BoundKind::MemoryLatency, Rule::LoadUsedAtOnce);
    assert_eq!(report(&source).findings[0].outlook, Some(Outlook::WorthTrying));
}

/// Memory takes 1 KiB in 50 cycles, whichever wave asks, so each of four waves issues a load in 200.
#[test]
fn loads_at_the_rate_of_memory_are_bound_by_bandwidth_and_mask_the_rest() {
    let lds = [(READ, 0), ("s_waitcnt lgkmcnt(0)", 52)].repeat(6);
    let body = [&[(WIDE_LOAD, 166); 12][..], &lds, &[("s_waitcnt vmcnt(12)", 0)]].concat();
    let source = on_four_simds(&body, 16);
    assert_bound(&source, BoundKind::MemoryBandwidth, Rule::MemorySaturated);
    let findings = report(&source).findings;
    assert_eq!((findings[1].rule, findings[1].outlook), (Rule::LdsWaits, Some(Outlook::Masked)));
    assert!(findings[1].advice.contains("memory path is full") && !findings[0].advice.contains("per lane"));
}

#[test]
fn one_wave_with_all_the_work_is_bound_by_barriers() {
    assert_bound(&uneven_workgroup(), BoundKind::Barrier, Rule::BarrierStraggler);
}

#[test]
fn reloads_from_scratch_are_bound_by_spills_with_their_waits() {
    let reloads = [("scratch_load_dword v0, off, s0", 0), (WAIT, 240)].repeat(4);
    let source = on_four_simds(&[&reloads[..], &[(VALU, 0); 100]].concat(), 16);
    assert_bound(&source, BoundKind::Spills, Rule::Spills);
    assert_eq!(report(&source).findings[0].cycles, 4.0 * 248.0);
}

#[test]
fn a_pointer_chase_is_bound_by_occupancy_only_where_resources_keep_waves_out() {
    let with_lds = |bytes| {
        let mut source = on_four_simds(&[(CHASE, 0), (WAIT, 796)], 16);
        let info = &mut source.trace.info;
        (info.resources.vgprs, info.resources.lds_bytes) = (Some(8), Some(bytes));
        info.launch.shape.workgroup = Some([256, 1, 1]);
        source
    };
    assert_bound(&with_lds(65_536), BoundKind::Occupancy, Rule::LoadUsedAtOnce);
    assert!(report(&with_lds(65_536)).findings[0].advice.contains("less LDS"));
    assert_bound(&with_lds(0), BoundKind::MemoryLatency, Rule::LoadUsedAtOnce);
}

#[test]
fn empty_compute_units_come_before_a_saturated_unit() {
    let busy = || on_four_simds(&[(MFMA, 28); 30], 8);
    assert_bound(&spread_over(busy(), 3), BoundKind::Grid, Rule::SmallGrid);
    let evidence = report(&spread_over(busy(), 3)).bound.evidence;
    assert_eq!((evidence.compute_units_used, evidence.compute_units), (Some(3), Some(9)));
    assert_bound(&spread_over(busy(), 9), BoundKind::Matrix, Rule::MatrixSaturated);
}

#[test]
fn a_smaller_gpu_is_not_taken_for_a_small_grid() {
    let five_units = || spread_over(on_four_simds(&[(MFMA, 28); 30], 8), 5);
    let mut named = five_units();
    (named.trace.info.gpu.compute_units, named.trace.info.gpu.shader_engines) = (Some(80), Some(16));
    let mut second_round = five_units();
    let changes =
        [(100, false), (200, true)].map(|(time, start)| Occupancy { time, start, ..Occupancy::default() });
    second_round.trace.engines[0].occupancy.extend(changes);
    let kinds = [five_units(), named, second_round].map(|source| report(&source).bound.kind);
    assert_eq!(kinds, [BoundKind::Grid, BoundKind::Matrix, BoundKind::Matrix]);
}

#[test]
fn on_rdna_a_small_grid_leads_only_if_the_size_of_the_gpu_is_known() {
    let mut source = spread_over(looping(12, &[(VALU, 0); 64], 8, 1), 2);
    source.trace.info.gpu.gfx_target = Some("gfx1201".into());
    let bound = report(&source).bound;
    assert_eq!((bound.kind, bound.runner_up), (BoundKind::VectorIssue, Some(BoundKind::Grid)));
    (source.trace.info.gpu.compute_units, source.trace.info.gpu.shader_engines) = (Some(64), Some(4));
    assert_bound(&source, BoundKind::Grid, Rule::SmallGrid);
}

#[test]
fn waves_that_leave_early_missed_the_work_unless_they_stored_a_result() {
    let lines =
        [&[LOAD, WAIT, BRANCH][..], &[VALU; 100], &["global_store_dword v1, v0, s[0:1]", END]].concat();
    let idle = report(&path(&lines, &[0, 1, 2, 104]));
    assert_eq!(
        (idle.bound.kind, idle.findings.len(), idle.findings[0].rule),
        (BoundKind::Grid, 1, Rule::MissedWork)
    );
    assert_ne!(report(&path(&lines, &[0, 1, 2, 103, 104])).bound.kind, BoundKind::Grid);
}

#[test]
fn a_loop_beyond_the_cache_with_gaps_is_bound_by_instruction_fetch() {
    let mut source = looping(11, &vec![(VALU, 0); 8300], 3, 1);
    source.waves[0].instructions.iter_mut().for_each(|record| record.duration = 1);
    assert_bound(&source, BoundKind::InstructionFetch, Rule::InstructionCache);
}

#[test]
fn a_prologue_that_outweighs_the_loop_names_the_bound() {
    let mut source = program(9, &["s_load_dword s2, s[0:1], 0", "s_waitcnt lgkmcnt(0)", READ, BRANCH, END]);
    let steps = [vec![(0, 0), (1, 2400)], [(2, 92), (3, 0)].repeat(10), vec![(4, 0)]].concat();
    run(&mut source, 0, 0, &steps);
    assert_bound(&source, BoundKind::MemoryLatency, Rule::OutsideLoop);
}

#[test]
fn the_bound_is_unknown_with_its_reason() {
    let lost = path(&[VALU, END], &[0, LOST, LOST, 1]);
    let asleep = looping(9, &[("s_sleep 8", 512)], 8, 1);
    for (source, reason) in
        [(program(9, &[END]), "no wave"), (lost, "out of step"), (asleep, "no stall stands out")]
    {
        let bound = report(&source).bound;
        assert!(bound.kind == BoundKind::Unknown && bound.summary.contains(reason), "{bound:?}");
    }
}

#[test]
fn the_replay_needs_a_modelled_chip_and_whole_workgroups() {
    let source = on_four_simds(&[(LOAD, 0), (WAIT, 796)], 16);
    let applies = |source: &MemorySource, scope| analyse(source, &scope).unwrap().replay().is_some();
    assert!(applies(&source, Scope::default()));
    assert!(!applies(&source, Scope { gfx_target: Some("gfx90a".into()), ..Scope::default() }));
    assert!(!applies(&source, Scope { iterations: Some(2..=4), ..Scope::default() }));
    assert!(!applies(
        &MemorySource { waves: source.waves[..3].to_vec(), ..source.clone() },
        Scope::default()
    ));
}

/// A load takes the address unit for 4 cycles, and the wait ends that much later than the latency.
#[test]
fn the_fit_finds_the_latency_that_the_trace_was_built_with() {
    let analysis = analyse(&on_four_simds(&[(LOAD, 0), (WAIT, 796)], 16), &Scope::default()).unwrap();
    let latency = analysis.replay().unwrap().fitted_latency();
    assert!((770..=800).contains(&latency), "{latency}");
}
