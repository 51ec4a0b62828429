use std::fs;

use serde_json::json;

use crate::capture::site::{Site, says};
use crate::support::Run;
use att_testkit::driver_tree as tree;

#[test]
fn the_scripts_command_line_gives_its_keys_a_manifest_and_a_database() {
    let site = Site::new();
    fs::create_dir(site.path("work")).unwrap();
    let mut command = site.launcher(
        "collect --output new/out --name gemm --kernel-regex gemm --dispatch 6 --gpu 0 --target-cu 0 \
         --shader-engine-mask 0x01 --simd-select 0xf --activity 8 --serialize-all --cwd work \
         --profiler /opt/rocm/bin/rocprofv3 --decoder-dir . -- $ATT_LAUNCH replay ../recording --runtime-kernels",
    );
    let manifest = command.env("API_TOKEN", "hunter2").succeeds().json();
    assert_eq!(manifest, site.manifest("new/out"));
    assert!(!manifest.to_string().contains("hunter2"));
    let expected = json!({
        "schema_version": 1, "gpu": "0", "kernel_regex": "gemm", "dispatch": 6, "target_cu": 0, "activity": 8,
        "shader_engine_mask": "0x01", "simd_select": "0xf", "returncode": 0, "origin": "synthetic",
        "root": site.path("new/out"), "working_directory": site.path("work"),
        "hostname": att_capture::layout::host_name(),
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&manifest[key], value, "{key}");
    }
    assert_eq!(manifest["application"][1], "replay");
    assert_eq!(json!(shlex::split(manifest["command_display"].as_str().unwrap())), manifest["command"]);
    assert_eq!(
        [&manifest["capability"]["supports_rocm_root"], &manifest["validation"]["valid"]],
        [false, true]
    );
    assert_eq!(manifest["validation"]["results_databases"], json!(["gemm_results.db"]));
    assert_eq!(manifest["gpus"][0]["gfx_target"], "gfx942");
    says(&json!([manifest["sdk"], manifest["decoder"]]).to_string(), &["libatt_replay.so", "built"]);

    let dispatch = &manifest["dispatches"][0];
    assert_eq!(
        [&dispatch["kernel"], &dispatch["launch"], &dispatch["grid"]],
        [&json!(att_demo::KERNEL), &json!(6), &json!([8192, 76, 1])]
    );
    assert_eq!(
        (&dispatch["resources"]["vgprs"], &dispatch["folder"]),
        (&json!(88), &manifest["ui_directory"])
    );
    let database = &att_formats::rocpd::read(&site.path("new/out/gemm_results.db")).unwrap()[0];
    assert_eq!(manifest["processes"][0]["launches"], database.launches.len());
    let launch = database.launch(dispatch["dispatch_id"].as_u64().unwrap()).unwrap();
    assert!(launch.dispatch_id > 6 && launch.duration_ns() > Some(0));
    assert_eq!(database.kernel_of(launch).unwrap().name(), att_demo::KERNEL);
}

#[test]
fn as_text_it_reports_on_stdout() {
    let site = Site::new();
    let stdout = site
        .launcher("collect --text --output out --kernel-regex gemm --dispatch 3 -- REPLAY")
        .succeeds()
        .stdout;
    says(&stdout, &["Root: ", "SDK 1.", "decoder: ", "`gemm`", "launch 3", "ui_output_agent_"]);
}

#[test]
fn a_dry_run_checks_everything_and_creates_nothing() {
    let site = Site::new();
    let manifest =
        site.launcher("collect --dry-run --output new/out --dispatch 2-3 -- touch ran").succeeds().json();
    assert_eq!([&manifest["dry_run"], &manifest["dispatch"]], [&json!(true), &json!("2-3")]);
    says(&site.launcher("--dry-run -- touch ran").succeeds().stdout, &["Dry run", "att-touch-"]);
    says(&site.launcher("--dry-run -- ./absent").succeeds().stderr, &["no program ./absent"]);
    assert_eq!(site.names("", ""), ["recording"]);
    site.launcher("collect --dry-run --output recording -- true").exits(1);
    site.launcher("collect --dry-run --cwd absent -- true").exits(1);
    site.launcher("collect --dry-run --cwd recording/journal.jsonl -- true").exits(1);
    site.launcher("collect --dry-run --target-cu 16 -- true").exits(2);
}

#[test]
fn it_fails_when_validation_does() {
    let site = Site::new();
    let damage = "sh -c 'REPLAY; for file in out/*/*.out; do echo junk > $file; done'";
    let manifest = site.launcher(&format!("collect --output out -- {damage}")).exits(1).json();
    assert_eq!([&manifest["returncode"], &manifest["validation"]["valid"]], [&json!(0), &json!(false)]);
    says(&manifest["error"].to_string(), &[".out"]);
}

#[test]
fn a_value_that_no_gpu_here_takes_is_refused_before_the_application_runs() {
    let site = Site::new();
    tree::add_gpu(&site.path("system"), 1, 110000);
    for (flags, limit) in [("--activity 8", "only gfx9"), ("--buffer-size 1G", "512 MiB")] {
        says(&site.launcher(&format!("{flags} -- touch ran")).exits(1).stderr, &[limit]);
    }
    assert_eq!(site.names("", ""), ["recording", "system"]);
}
