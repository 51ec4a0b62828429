//! Above the kernels: an idle GPU comes first, with its cause, and start-up is none.

use att_testkit::{scratch, shared_or_skip};
use serde_json::{Value, json};

use super::application::Application;
use super::on;
use crate::support::Run;

/// The rule, the call and the range of each finding about the whole run, which must lead the report's findings.
fn causes(application: &Application) -> Value {
    let folder = scratch();
    application.write_times(folder.path());
    let report = on("report", folder.path(), "--json").succeeds().json();
    let findings = report["findings"].as_array().unwrap().iter().take_while(|it| !it["idle"].is_null());
    findings.map(|it| json!([it["rule"], it["idle"]["call"], it["idle"]["range"]])).collect()
}

fn steps(step: impl Fn(&mut Application)) -> Application {
    let mut application = Application::default();
    application.range("main", |application| {
        (0..20).for_each(|number| _ = application.range(&format!("step {number}"), &step));
        application.pause(50);
    });
    application
}

#[test]
fn each_cause_is_named_with_its_call_and_its_innermost_range() {
    let copying = steps(|it| _ = it.range("upload", |it| _ = it.call("hipMemcpy", 300)).launch("gemm", 100));
    assert_eq!(causes(&copying), json!([["synchronous_copies", "hipMemcpy", "upload"]]));

    let allocating = steps(|it| _ = it.call("hipMalloc", 200).pause(50).launch("gemm", 100));
    assert_eq!(causes(&allocating), json!([["launch_gaps", "hipMalloc", "step"]]));

    let waiting = steps(|it| {
        it.around("HIP_RUNTIME_API", "hipDeviceSynchronize", |it| _ = it.launch("gemm", 10).pause(2))
            .pause(28);
    });
    assert_eq!(causes(&waiting), json!([["launch_gaps", "hipDeviceSynchronize", "step"]]));

    let reducing =
        steps(|it| _ = it.launch("gemm", 100).call("ncclAllReduce", 5).launch("ncclDevKernel_1", 400));
    assert_eq!(causes(&reducing), json!([["collectives", "ncclAllReduce", "step"]]));
}

#[test]
fn start_up_does_not_make_a_busy_application_look_idle() {
    let mut application = Application::default();
    application.call("hipInit", 900_000);
    // Weights are loaded, an autotuner compiles five versions, and the loop stops once for a checkpoint.
    (0..30).for_each(|_| _ = application.call("hipMemcpy", 10_000).launch("convert", 5));
    (0..5).for_each(|_| _ = application.compile(500_000).launch("gemm", 120).launch("gemm", 120));
    for step in 0..40 {
        application.pause(if step == 20 { 2_000_000 } else { 10 }).launch("gemm", 100);
    }
    assert_eq!(causes(&application), json!([]));
}

#[test]
fn kernels_that_were_left_out_leave_no_gaps() {
    let folder = scratch();
    steps(|it| _ = it.launch("gemm", 100).launch("relu", 5).pause(20).launch("relu", 5))
        .write_times(folder.path());
    let report = on("report", folder.path(), "--json --kernel relu").succeeds().json();
    assert_eq!(
        json!([report["findings"], report["run"]["gpus"][0]["recurring_idle_ns"]]),
        json!([[], 20 * 20_000])
    );
}

/// Each of these keeps its GPU busy for about 1% of its span, for compiling, dropped rows or the profiler's own gaps.
#[test]
fn real_runs_that_only_look_idle_have_no_such_finding() {
    let recordings = shared_or_skip!().0.join("recordings");
    for name in [
        "trace-flydsl-gfx950/moe_gemm",
        "trace-flydsl-gfx950/flash_attn_func",
        "trace-llama-gfx1151",
        "pmc-vcopy-gfx950",
    ] {
        let run = super::run_of(&recordings.join(name), "");
        assert!(
            run["gpus"][0]["busy_share"].as_f64().unwrap() < 0.02 && run["findings"] == json!([]),
            "{name}"
        );
    }
}
