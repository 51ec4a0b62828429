use std::fs;
use std::process::Command;

use att_sqtt::encode::{Gfx9Chip, Gfx9Encoder};
use att_testkit::shared_or_skip;
use serde_json::json;

use crate::capture::site::{RECORDING, Site, column, remark, says};
use crate::support::Run;

/// Builds an empty shared library at that path.
fn library(site: &Site, name: &str) -> String {
    let path = site.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    Command::new("cc").args(["-shared", "-xc", "/dev/null", "-o"]).arg(&path).succeeds();
    path.display().to_string()
}

#[test]
fn the_tool_was_never_loaded() {
    let site = Site::new();
    att_testkit::driver_tree::add_gpu(&site.path("system"), 1, 90402);
    let silent = site.launcher("--json -- true").exits(1).json();
    says(&silent["error"].to_string(), &["tool_not_loaded", "no process started HIP or HSA"]);
    let turned_off =
        site.launcher("--json -- REPLAY").env("ROCPROFILER_REGISTER_ENABLED", "0").exits(1).json();
    says(&turned_off["error"].to_string(), &["tool_not_loaded", "unset ROCPROFILER_REGISTER_ENABLED"]);
}

#[test]
fn the_regex_matched_nothing() {
    let (manifest, finished) = Site::new().capture("--kernel-regex syntetic_gem", "--kernel attention", 1);
    assert_eq!(
        [&manifest["error"]["code"], &manifest["error"]["fix"]],
        [&json!("no_kernel_matched"), &json!(["--kernel-regex", att_demo::KERNEL])]
    );
    says(&finished.stderr, &["closest are:\n  synthetic_gemm\n  attention\n"]);
}

#[test]
fn no_launch_was_chosen() {
    let site = Site::new();
    for (flags, scenario, code, cause) in [
        ("--dispatch 9", "", "too_few_launches", "ran 8 times"),
        ("--dispatch 3", "--pause 1-6", "too_few_launches", "of which 2 counted"),
        ("--dispatch-id 99", "", "dispatch_id_not_found", "launched 8 kernels"),
        ("--after 60", "", "no_launch_counted", "60 s of --after"),
        ("--roctx-range step", "--range other=1-8", "no_launch_counted", "`step`"),
        ("", "--pause 1-8", "no_launch_counted", "roctxProfilerPause"),
        ("--selected-regions", "", "no_region", "roctxProfilerResume"),
        ("--on-trigger", "", "never_triggered", "run: att-launch trigger /"),
        ("", "--launches 0", "no_kernel_launched", "launched no kernel"),
    ] {
        let (manifest, finished) = site.capture(flags, scenario, 1);
        assert_eq!(manifest["error"]["code"], code, "{flags}");
        says(&finished.stderr, &[cause]);
        assert!(!finished.stderr.contains("uncounted"), "{flags}");
    }
}

#[test]
fn counts_from_a_run_that_skipped_its_exit_handlers_come_with_a_caveat() {
    let (_, finished) = Site::new().capture("--dispatch 9", "--crash exit-now", 1);
    says(&finished.stderr, &["the launches of its last 20 ms may be uncounted"]);
}

#[test]
fn no_wave_on_the_traced_cu_is_mended_by_retry_and_only_on_request() {
    let site = Site::new();
    site.record_missed_waves("missed", 5, 3);
    let scenario = "--missed missed --unless-target-cu 5";
    let (manifest, finished) = site.capture("", scenario, 1);
    assert_eq!(manifest["error"]["code"], "no_waves_on_cu");
    says(&finished.stderr, &["SE 0 CU 5 (3 waves)", "--target-cu 5 --shader-engine-mask 0x1"]);
    assert!(site.names("", "out.").is_empty());

    let (manifest, finished) = site.capture("--retry --kernel-regex GEMM --dispatch 99", scenario, 0);
    says(
        &finished.stderr,
        &["again with --kernel-regex synthetic_gemm", "again with --launch 5", "again with --target-cu 5"],
    );
    assert_eq!([&manifest["target_cu"], &manifest["validation"]["valid"]], [&json!(5), &json!(true)]);
    assert_eq!(manifest["earlier_attempts"][2], json!(site.path("out.attempt3")));
    assert_eq!(site.manifest("out.attempt3")["error"]["code"], "no_waves_on_cu");
}

#[test]
fn a_real_trace_without_waves_names_where_they_ran() {
    let capture = shared_or_skip!().capture("gfx950-empty");
    let site = Site::new();
    let mut command = site.launcher("--json --shader-engine-mask 0xFFFFFFFF -- $ATT_LAUNCH replay");
    let manifest = command.arg(&capture.folder).args(capture.load_address_flags()).exits(1).json();
    says(&manifest["error"].to_string(), &["no_waves_on_cu", "show waves on SE", "--target-cu"]);
}

#[test]
fn retry_gives_up_where_the_fix_does_not_help_or_the_application_fails() {
    let site = Site::new();
    site.record_missed_waves("missed", 5, 1);
    assert_eq!(
        site.capture("--retry", "--missed missed --unless-target-cu 9", 1).0["earlier_attempts"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert!(site.capture("--retry --dispatch 9", "--exit 4", 4).0["earlier_attempts"].is_null());
}

#[test]
fn a_full_buffer_and_zeros_are_told_apart() {
    let site = Site::new();
    let (manifest, _) = site.capture("--buffer-size 1M", "--fault zeros", 1);
    says(&manifest["error"].to_string(), &["trace_all_zeros", "shader engine 0", "--shader-engine-mask 0x2"]);
    assert_eq!(site.capture("--buffer-size 1M", "--fault full", 1).0["error"]["code"], "buffer_full");

    // A recording that is merely too long for 1M shows that the larger buffer helps.
    let trace = site.trace_file(RECORDING);
    let whole = fs::read(&trace).unwrap();
    let mut idle = Gfx9Encoder::new(Gfx9Chip::Gfx942, 0, 1);
    (0..60_000).for_each(|clock| _ = idle.realtime(clock));
    fs::write(&trace, [&whole, &idle.finish()[8..]].concat()).unwrap();
    let (manifest, _) = site.capture("--buffer-size 1M", "", 1);
    says(&manifest["error"].to_string(), &["buffer_full", "shader engine 0", "790,536", "--buffer-size 4M"]);
    assert_eq!(site.capture("--buffer-size 1M --retry", "", 0).0["options"]["buffer_size"], "4M");

    // A newer SDK gives the engine the whole buffer.
    let enough = format!("--buffer-size {}", (trace.metadata().unwrap().len() + (64 << 10)).max(1 << 20));
    site.capture(&enough, "--callback-form a", 1);
    site.capture(&enough, "--callback-form b", 0);
    let (manifest, _) = site.capture("--buffer-size 1M", "--callback-form b --fault full", 1);
    says(&manifest["error"].to_string(), &["buffer_full", "1,048,584"]);
}

#[test]
fn lost_data_gets_a_longer_period() {
    let site = Site::new();
    let trace = site.trace_file(RECORDING);
    let loss = Gfx9Encoder::new(Gfx9Chip::Gfx942, 0, 1).packet_lost().finish();
    fs::write(&trace, [&fs::read(&trace).unwrap(), &loss[8..]].concat()).unwrap();
    let (manifest, _) = site.capture("--activity 4", "", 1);
    says(&manifest["error"].to_string(), &["data_lost", "shader engine 0", "--activity 8"]);
}

#[test]
fn two_rocm_copies_are_named() {
    let site = Site::new();
    let copies =
        ["system-rocm", "wheel"].map(|folder| library(&site, &format!("{folder}/libhsa-runtime64.so.1")));
    let manifest =
        site.launcher(&format!("--json -- env LD_PRELOAD={} REPLAY", copies.join(":"))).succeeds().json();
    says(&remark(&manifest, "duplicate_rocm").to_string(), &[&copies[0], &copies[1]]);
}

#[test]
fn running_under_or_above_rocprofv3_is_named() {
    let site = Site::new();
    let tool = library(&site, "rocm/librocprofiler-sdk-tool.so");
    let mut under = site.launcher("--json -- touch ran");
    let under = under.env("ROCPROF_ADVANCED_THREAD_TRACE", "1").env("LD_PRELOAD", &tool).exits(1).json();
    assert!(!site.path("ran").exists());
    let above = site
        .launcher(&format!("--json -- env ROCPROF_ADVANCED_THREAD_TRACE=1 LD_PRELOAD={tool} REPLAY"))
        .exits(1)
        .json();
    for result in [under, above] {
        says(&result["error"].to_string(), &["under_rocprofv3", &tool]);
    }
}

#[test]
fn no_line_info_says_how_to_get_it() {
    let site = Site::new();
    assert_eq!(site.capture("", "", 0).0["warnings"], json!([]));
    let object = site
        .path(RECORDING)
        .join(site.names(RECORDING, "").iter().find(|name| name.ends_with(".out")).unwrap());
    let mut bytes = fs::read(&object).unwrap();
    while let Some(name) = bytes.windows(7).position(|word| word == b".debug_") {
        bytes[name + 1] = b'x';
    }
    fs::write(&object, bytes).unwrap();
    says(
        &remark(&site.capture("", "", 0).0, "no_line_info").to_string(),
        &["-gline-tables-only", "TRITON_DISABLE_LINE_INFO=0"],
    );
}

#[test]
fn an_atypical_launch_is_shown_beside_its_neighbours() {
    let (manifest, finished) = Site::new().capture("--dispatch 3 --retry", "--slow-launch 3", 0);
    says(
        &finished.stderr,
        &[
            "launch 3 of synthetic_gemm was atypical: it took 1.00 ms",
            "before it: 100 us, 100 us; after it: 100 us",
        ],
    );
    assert_eq!(
        [column(&manifest["dispatches"], "launch"), manifest["warnings"].clone()],
        [json!([5]), json!([])]
    );
}
