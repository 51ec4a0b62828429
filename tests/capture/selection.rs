use std::fs;

use serde_json::{Value, json};

use crate::capture::site::{Site, column, remark, says};
use crate::support::Run;

/// A second kernel, `void scale<float>(float*, int)`.
const SCALE: &str = "--kernel _Z5scaleIfEvPT_i";
const SCALE_NAME: &str = "void scale<float>(float*, int)";

#[test]
fn regexes_see_the_chosen_form_of_the_name_and_the_runtimes_kernels_are_skipped() {
    let site = Site::new();
    let scenario = format!("{SCALE} --runtime-kernels");
    assert_eq!(site.traced("kernel", "", &scenario), json!([att_demo::KERNEL, SCALE_NAME]));
    for flags in [
        "--kernel-regex '<float>'",
        "--exclude-regex gemm",
        "-T --kernel-regex '^scale$'",
        r"-M --kernel-regex '^_Z5.*\.kd$'",
    ] {
        assert_eq!(site.traced("kernel", flags, &scenario), json!([SCALE_NAME]), "{flags}");
    }
}

#[test]
fn launches_are_chosen_by_number_or_by_dispatch_id() {
    let site = Site::new();
    assert_eq!(site.traced("launch", "--dispatch 2 --dispatch 7-", ""), json!([2, 7, 8]));
    let (manifest, _) = site.capture("--dispatch-id 4", SCALE, 0);
    assert_eq!(
        [&manifest["dispatches"][0]["kernel"], &manifest["dispatches"][0]["launch"]],
        [&json!(SCALE_NAME), &json!(2)]
    );
    says(&remark(&site.capture("--dispatch 8-9", "", 0).0, "too_few_launches").to_string(), &["ran 8 times"]);
}

#[test]
fn gpus_are_chosen_by_index_or_name() {
    let site = Site::new();
    assert_eq!(site.traced("gpu_index", "--gpu-index 1 --gpu-name GFX94", "--gpus 3"), json!([1]));
    assert_eq!(site.capture("--gpu-name radeon", "", 1).0["error"]["code"], "no_gpu_selected");
}

#[test]
fn the_count_starts_after_a_warm_up_inside_a_range_and_outside_pauses() {
    let site = Site::new();
    assert_eq!(site.traced("dispatch_id", "--after 1", "--launches 2 --interval 1100"), json!([2]));
    assert_eq!(
        site.traced("dispatch_id", "--roctx-range step --dispatch 2", "--range warm=1-2 --range step=4-6"),
        json!([5])
    );
    assert_eq!(site.traced("dispatch_id", "", "--pause 1-3"), json!([4]));
}

#[test]
fn max_traces_says_when_it_bites() {
    let (manifest, finished) = Site::new().capture("--dispatch all --max-traces 2", "", 0);
    assert_eq!(column(&manifest["dispatches"], "launch"), json!([1, 2]));
    remark(&manifest, "max_traces_reached");
    says(&finished.stderr, &["after 2 traces", "--max-traces"]);
}

#[test]
fn the_device_service_delivers_a_window_that_ends_with_the_application_and_regions() {
    let site = Site::new();
    let (manifest, finished) = site.capture("--consecutive-kernels 2 --dispatch 7", "", 0);
    assert_eq!(column(&manifest["dispatches"], "dispatch_id"), json!([7]));
    says(&finished.stderr, &["device mode"]);
    assert_eq!(site.traced("dispatch_id", "--selected-regions", "--resume 2-3 --resume 6"), json!([2, 6]));
}

#[test]
fn every_parameter_reaches_the_sdk() {
    let site = Site::new();
    let flags = "--target-cu 3 --shader-engine-mask 0x5 --simd-select 0x3 --buffer-size 64M --serialize-all \
                 --counters SQ_WAVES:3 sq_insts_valu --counter-period 4 --counters-target-only --occupancy-only";
    let (manifest, _) = site.capture(flags, "--log sdk.jsonl", 0);
    assert_eq!(manifest["dispatches"][0]["counter_names"], json!(["SQ_WAVES:3", "SQ_INSTS_VALU"]));
    let log = fs::read_to_string(site.path("sdk.jsonl")).unwrap();
    let first: Value = serde_json::from_str(log.lines().next().unwrap()).unwrap();
    let expected = json!({
        "gpu": 0, "mode": "dispatch", "target_cu": 3, "shader_engine_mask": 5, "simd_select": 3,
        "buffer_size": 64 << 20, "serialize_all": true, "no_detail": true, "counter_period": 4,
        "counters": [["SQ_WAVES", 3], ["SQ_INSTS_VALU", 15]], "counter_exclude_mask": !(1_u32 << 3),
    });
    assert_eq!(first["configured"], expected);
}

#[test]
fn a_value_that_would_kill_the_application_leaves_it_running_untraced() {
    let site = Site::new();
    for (flags, code, limit) in [
        ("--shader-engine-mask 0xFFFFFFFF --buffer-size 1M", "gpu_limit", "128 KiB"),
        ("--counters SQ_NO_SUCH --counter-period 4", "unknown_counter", "SQ_NO_SUCH"),
    ] {
        let (manifest, _) = site.capture(flags, "", 1);
        assert_eq!([&manifest["returncode"], &manifest["error"]["code"]], [&json!(0), &json!(code)]);
        says(&manifest["error"].to_string(), &[limit]);
    }
    let refusal = site.launcher("--json --target-cu 257 -- true").exits(2).json();
    says(&refusal["error"].to_string(), &["invalid_option", "--target-cu", "0 to 15"]);
}

#[test]
fn kernels_lists_the_launches_and_its_command_traces_the_costliest_in_steady_state() {
    let site = Site::new();
    let application = format!("REPLAY {SCALE} --slow-launch 5");
    let listing =
        site.launcher(&format!("kernels --json -- {application} --log sdk.jsonl")).succeeds().json();
    assert_eq!(column(&listing["kernels"], "name"), json!([SCALE_NAME, att_demo::KERNEL]));
    let gemm = &listing["kernels"][1];
    assert_eq!(
        [&gemm["launches"], &gemm["median_ns"], &gemm["total_ns"], &gemm["resources"]["vgprs"]],
        [8, 100_000, 1_700_000, 88]
    );
    assert_eq!(gemm["grid"], json!([8192, 76, 1]));
    assert_eq!(fs::read_to_string(site.path("sdk.jsonl")).unwrap_or_default(), "", "no tracer was set up");
    assert!(site.names("", "att-").is_empty());

    let table = site.launcher(&format!("kernels -- {application}")).succeeds().stdout;
    says(&table, &["VGPRs", "8192x76x1", "200 us", "synthetic"]);
    let command = table.lines().last().unwrap().trim().strip_prefix("att-launch").unwrap();
    let traced = &site.launcher(&format!("--json {command}")).succeeds().json()["dispatches"];
    assert_eq!([column(traced, "kernel"), column(traced, "launch")], [json!([SCALE_NAME]), json!([6])]);
}

#[test]
fn kernels_explains_an_empty_list_and_keeps_the_applications_status() {
    let site = Site::new();
    assert_eq!(site.launcher("kernels --json -- true").exits(1).json()["error"]["code"], "tool_not_loaded");
    says(&site.launcher("kernels -- REPLAY --exit 3").exits(3).stdout, &[att_demo::KERNEL]);
}
