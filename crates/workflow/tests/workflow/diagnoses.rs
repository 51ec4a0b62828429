use att_model::{Code, EngineHealth};
use att_workflow::diagnose::{Diagnosis, flags};
use att_workflow::kernels;

use crate::made_up::{diagnose_run, dispatch, engine, options, process};

const GEMM: &str = "_Z4gemmIfEvPT_i";

fn fix(diagnosis: &Diagnosis) -> String {
    flags(&diagnosis.fix()).join(" ")
}

fn diagnose_engines(settings: &[(&str, &str)], chip: &str, engines: Vec<EngineHealth>) -> Diagnosis {
    diagnose_run(settings, process(&[(GEMM, true, &[100])]), &[dispatch(chip, engines)])
}

#[test]
fn a_regex_that_misses_is_mended_only_where_the_meaning_is_plain() {
    for (regex, expected) in [
        ("^gemm$", "--truncate-kernels"),
        ("_Z4gemm", "--mangled-kernels"),
        ("GEMM", "--kernel-regex gemm"),
        ("softmx", "--kernel-regex softmax_kernel"),
        ("zzyzx", ""),
    ] {
        let ran = process(&[("softmax_kernel", false, &[1]), (GEMM, false, &[1]), ("fill", false, &[1])]);
        let diagnosis = diagnose_run(&[("kernel_regex", regex)], ran, &[]);
        assert_eq!(fix(&diagnosis), expected, "{regex}");
        assert_eq!(diagnosis.failure.unwrap().error.code, "no_kernel_matched");
    }
}

#[test]
fn an_exclusion_is_blamed_when_it_is_the_cause() {
    let diagnosis = diagnose_run(
        &[("kernel_regex", "gemm"), ("exclude_regex", "float")],
        process(&[(GEMM, false, &[1])]),
        &[],
    );
    assert!(diagnosis.failure.unwrap().error.message.starts_with("--exclude-regex `float`"));
}

#[test]
fn a_kernel_on_an_untraced_gpu_names_that_gpu() {
    let mut ran = process(&[(GEMM, true, &[1])]);
    ran.journal.process.gpus[0].index = Some(5);
    ran.journal.engine_masks.clear();
    assert_eq!(fix(&diagnose_run(&[("gpu_index", "0")], ran, &[])), "--gpu-index 5");
}

#[test]
fn a_trace_that_began_and_never_arrived_is_not_blamed_on_the_filters() {
    let mut ran = process(&[(GEMM, true, &[1])]);
    ran.journal.traces.push(Default::default());
    assert_eq!(diagnose_run(&[], ran, &[]).failure.unwrap().error.code, "trace_not_delivered");
}

#[test]
fn missed_waves_are_found_in_the_first_shader_array_and_on_their_simd() {
    let seen = EngineHealth {
        waves_by_cu: vec![(2, 3), (0x81, 9)],
        waves_by_simd: vec![(2, 0, 1), (2, 1, 2), (0x81, 0, 9)],
        ..engine(1, 0, &[])
    };
    let engines = || vec![engine(0, 0, &[Code::TraceEmpty]), seen.clone()];
    let wide = [("shader_engine_mask", "3")];
    assert_eq!(
        fix(&diagnose_engines(&wide, "gfx1100", engines())),
        "--target-cu 2 --shader-engine-mask 0x2 --simd-select 1"
    );
    assert_eq!(fix(&diagnose_engines(&wide, "gfx942", engines())), "--target-cu 2 --shader-engine-mask 0x2");
    assert_eq!(fix(&diagnose_engines(&[], "gfx942", vec![engine(0, 0, &[])])), "--shader-engine-mask 0xF");
    assert!(diagnose_engines(&[("occupancy_only", "1")], "gfx942", engines()).failure.is_none());
}

#[test]
fn a_larger_buffer_stays_within_the_limits() {
    for (chip, size, expected) in [
        ("gfx942", "256M", "--buffer-size 1G"),
        ("gfx942", "1G", "--buffer-size 2047M"),
        ("gfx1100", "256M", "--buffer-size 511M"),
        ("gfx1100", "511M", ""),
    ] {
        let full = engine(0, 4, &[Code::BufferFull, Code::TraceTruncated]);
        let diagnosis = diagnose_engines(&[("buffer_size", size)], chip, vec![full]);
        assert_eq!((fix(&diagnosis).as_str(), diagnosis.warnings.len()), (expected, 1));
    }
}

#[test]
fn lost_data_is_met_with_less_data() {
    let cases: [(&[(&str, &str)], &str); 5] = [
        (&[("activity", "8")], "--activity 16"),
        (&[("counters", "SQ_WAVES"), ("counter_period", "20")], "--counter-period 32"),
        (&[("activity", "32")], "--counters-target-only"),
        (&[("shader_engine_mask", "3")], "--shader-engine-mask 0x1"),
        (&[], "--simd-select 0x1"),
    ];
    for (settings, expected) in cases {
        assert_eq!(
            fix(&diagnose_engines(settings, "gfx942", vec![engine(0, 4, &[Code::DataLost])])),
            expected
        );
    }
}

#[test]
fn an_engine_of_zeros_is_left_out_or_replaced() {
    let zeros = || engine(0, 0, &[Code::TraceAllZeros]);
    assert_eq!(fix(&diagnose_engines(&[], "gfx1100", vec![zeros()])), "--shader-engine-mask 0x2");
    let diagnosis =
        diagnose_engines(&[("shader_engine_mask", "5")], "gfx1100", vec![zeros(), engine(2, 4, &[])]);
    assert_eq!(fix(&diagnosis), "--shader-engine-mask 0x4");
    assert!(diagnosis.failure.is_none());
}

#[test]
fn many_findings_of_a_kind_are_counted() {
    let dispatches = vec![dispatch("gfx942", vec![engine(0, 4, &[Code::DataLost])]); 30];
    let warnings = diagnose_run(&[], process(&[(GEMM, true, &[1])]), &dispatches).warnings;
    assert_eq!(warnings.len(), 4);
    assert!(warnings[3].error.message.ends_with("26 more like this are not shown"));
}

#[test]
fn the_suggested_command_picks_the_costliest_instance_of_a_template() {
    let ran = [process(&[
        ("__amd_rocclr_copyBuffer", false, &[9000]),
        ("_Z4gemmIdEvPT_i", true, &[10; 9]),
        (GEMM, true, &[900, 200, 200, 260, 201, 200]),
    ])];
    let rows = kernels::list(&ran);
    assert_eq!(rows.iter().map(|row| row.total_ns.unwrap() / 1000).collect::<Vec<_>>(), [9000, 1961, 90]);
    let suggested = kernels::suggest(&options(&[]), &ran, &rows).unwrap();
    assert_eq!(
        suggested,
        options(&[("kernel_regex", r"^void gemm<float>\(float\*, int\)$"), ("dispatch", "5")])
    );
}
