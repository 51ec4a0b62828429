//! `probe`, on machines and ROCm installations that the tests make.

use att_testkit::driver_tree as tree;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use att_testkit::project_root;
use serde_json::{Value, json};

use crate::machine::scene::Scene;
use crate::support::{BINARY, Run, att_launch};

fn probe(scene: &Scene, flags: &[&str]) -> Command {
    let mut command = att_launch(["probe"]);
    command.args(flags).env("ATT_LAUNCH_SYSTEM_ROOT", scene.path("machine"));
    command
}

/// Builds `libraries.c` with that macro, under that name.
fn install(scene: &Scene, define: &str, path: &str) -> PathBuf {
    let target = scene.path(path);
    fs::create_dir_all(target.parent().unwrap()).unwrap();
    fs::rename(scene.compile("machine/libraries.c", &["-shared", define]), &target).unwrap();
    target.canonicalize().unwrap()
}

fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

#[test]
fn with_no_gpu_it_says_what_still_works() {
    let scene = Scene::new();
    let text = probe(&scene, &["--text"]).succeeds().stdout;
    assert!(text.contains("no AMD GPU here") && text.contains("still work: demo, decode"), "{text}");
    assert!(text.contains("LLVM") && text.contains("/opt/rocm/lib"), "{text}");
}

#[test]
fn it_lists_every_library_with_its_version_and_why_others_are_of_no_use() {
    let scene = Scene::new();
    let wheel = install(
        &scene,
        "-DSDK=3",
        "venv/lib/python3.12/site-packages/_rocm_sdk_core/lib/librocprofiler-sdk.so.1",
    );
    let system = install(&scene, "-DSDK=1", "rocm/lib/librocprofiler-sdk.so");
    install(&scene, "-DSDK=0", "old/librocprofiler-sdk.so");
    install(&scene, "-DCRASH", "old/librocprof-trace-decoder.so");
    let decoder = install(&scene, "-DDECODER", "decoder/librocprof-trace-decoder.so.0.2");
    tree::put(&scene.path("rocm"), "bin/rocprofv3", "");

    let mut command = probe(&scene, &[]);
    command
        .arg("--profiler")
        .arg(scene.path("rocm/bin/rocprofv3"))
        .env("ATT_LAUNCH_DISASSEMBLER", "/no/libLLVM.so");
    command.arg("--decoder-dir").arg(scene.path("old")).arg("--decoder-dir").arg(scene.path("decoder"));
    let report = command
        .env("VIRTUAL_ENV", scene.path("venv"))
        .env("LD_LIBRARY_PATH", scene.path("old"))
        .succeeds()
        .json();

    let sdk = |path, version| json!({"name": "rocprofiler-sdk", "path": path, "version": version});
    assert_eq!(report["sdks"]["found"].as_array().unwrap()[..2], [sdk(system, "1.1.0"), sdk(wheel, "1.3.0")]);
    assert!(
        each(&report["sdks"]["tried"], "outcome").iter().any(|it| it.contains("1.0.0 has no thread trace"))
    );
    assert!(each(&report["decoders"]["tried"], "outcome")[0].contains("ends the process"));
    assert_eq!(report["decoders"]["found"][0]["version"], "0.2.2");
    assert_eq!(
        (&report["decoder_files"], &report["decoder_directory"]),
        (&json!([decoder]), &json!(decoder.parent()))
    );
    assert_eq!(
        (&report["supports_att"], &report["works"]),
        (&json!(true), &json!({"capture": false, "decode": false}))
    );
    assert_eq!(each(&report["warnings"], "code"), ["decoder_not_found"]);
}

#[test]
fn it_shows_each_gpu_with_its_users_and_permissions() {
    let scene = Scene::new();
    let machine = scene.path("machine");
    [90402, 120001, 90500]
        .iter()
        .zip(1..)
        .for_each(|(version, node)| tree::add_gpu(&machine, node, *version));
    tree::set_load(&machine, 1, 88);
    tree::add_holder(&machine, 1, 4242, "python3", 5 << 30);
    // A folder cannot be opened for writing, even by root.
    fs::remove_file(machine.join("dev/dri/renderD130")).unwrap();
    fs::create_dir(machine.join("dev/dri/renderD130")).unwrap();
    install(&scene, "-DSDK=1", "rocm/lib/librocprofiler-sdk.so");
    let run = |flags| {
        probe(&scene, flags)
            .env("ROCM_PATH", scene.path("rocm"))
            .env("ATT_LAUNCH_DISASSEMBLER", "/no")
            .succeeds()
    };

    let report = run(&[]).json();
    let gpus = &report["gpus"];
    assert_eq!(each(gpus, "gfx_target"), ["gfx942", "gfx1201", "gfx950"]);
    assert_eq!(
        (&gpus[0]["idle"], &gpus[1]["idle"], &gpus[0]["holders"][0]["pid"]),
        (&json!(false), &json!(true), &json!(4242))
    );
    assert_eq!((&gpus[0]["shader_engines"], &gpus[1]["supports"]["counters"]), (&json!(32), &json!(false)));
    assert_eq!((&gpus[2]["device"]["access"], &report["works"]["capture"]), (&json!("denied"), &json!(true)));
    assert_eq!(each(&report["warnings"], "code"), ["device_permission_denied"]);
    let text = run(&["--text"]).stdout;
    assert!(
        text.contains("IN USE: 88% busy, held by pid 4242 (python3, 5120 MiB)")
            && text.contains("Ready to trace"),
        "{text}"
    );
}

#[test]
fn it_shows_the_power_level_and_each_gpus_number_under_an_inherited_list() {
    let scene = Scene::new();
    let machine = scene.path("machine");
    (1..=2).for_each(|node| tree::add_gpu(&machine, node, 110000));
    tree::put(&machine, "sys/class/drm/renderD129/device/power_dpm_force_performance_level", "auto");
    install(&scene, "-DSDK=1", "rocm/lib/librocprofiler-sdk.so");
    let run = |flags| {
        probe(&scene, flags).env("ROCM_PATH", scene.path("rocm")).env("HIP_VISIBLE_DEVICES", "1").succeeds()
    };
    let report = run(&[]).json();
    let facts =
        |gpu: usize| json!([report["gpus"][gpu]["power_level"], report["gpus"][gpu]["visible_index"]]);
    assert_eq!([facts(0), facts(1)], [json!([null, null]), json!(["auto", 0])]);
    let text = run(&["--text"]).stdout;
    for part in
        ["power level unknown", "power level auto; if", "hidden by the list", "--gpu 0 under", "Ready to"]
    {
        assert!(text.contains(part), "{part}: {text}");
    }
}

#[test]
fn under_wsl_the_gpus_are_unknown_and_not_absent() {
    let scene = Scene::new();
    tree::put(&scene.path("machine"), "dev/dxg", "");
    install(&scene, "-DSDK=5", "rocm/lib/librocprofiler-sdk.so");
    let run = |flags| probe(&scene, flags).env("ROCM_PATH", scene.path("rocm")).succeeds();
    let report = run(&[]).json();
    assert_eq!(
        json!([report["driver"]["wsl"], report["works"]["capture"], report["warnings"]]),
        json!([true, null, []])
    );
    let text = run(&["--text"]).stdout;
    assert!(text.contains("WSL2: the GPUs are behind /dev/dxg") && !text.contains("no AMD GPU"), "{text}");
}

fn self_test(scene: &Scene, flags: &[&str]) -> Command {
    // `list` does not run the program, so it finds an SDK only under a replay of its own.
    let mut command = att_launch(["replay"]);
    command.arg(&scene.capture).args(["--", BINARY, "probe", "--self-test"]);
    command.env("ATT_LAUNCH_SYSTEM_ROOT", scene.path("machine"));
    command.args(flags).arg("--hipcc").arg(project_root().join("tests/machine/hip/hipcc"));
    command.env("LAUNCHER", BINARY).env("CAPTURE", &scene.capture).env("TMPDIR", scene.path(""));
    command
}

#[test]
fn the_self_test_traces_in_each_mode_and_owns_up_to_a_replay() {
    let scene = Scene::new();
    let decoder = att_decoder_standin::install(&scene.path("decoder"), att_decoder_standin::Release::V0_2_0);
    let report = self_test(
        &scene,
        &["--json", "--gpu=0", "--pc-sampling-beta-enabled", "--decoder-dir", decoder.to_str().unwrap()],
    )
    .succeeds()
    .json();
    let expected = each(&report["checks"], "name")
        .into_iter()
        .map(|name| if name == "counters" { "skipped" } else { "passed" });
    assert_eq!(each(&report["checks"], "verdict"), expected.collect::<Vec<_>>(), "{:#}", report["checks"]);
    assert_eq!(report["checks"][8]["name"], "decoders");
    assert_eq!(
        each(&report["checks"], "name")[10..],
        ["list", "pmc", "device-counters", "spm", "host-trap", "stochastic"]
    );
    assert!(report["checks"][9]["detail"].as_str().unwrap().starts_with("8 launches, "), "{report:#}");
    assert_eq!((&report["origin"], &report["folder"]), (&json!("synthetic"), &Value::Null));
}

#[test]
fn the_self_test_fails_on_counters_that_read_zero_and_skips_what_is_absent_or_not_allowed() {
    let scene = Scene::new();
    let flags = "--fault=empty --rocm-7-0";
    let report = self_test(&scene, &["--json"]).env("REPLAY_FLAGS", flags).exits(1).json();
    let verdicts = ["passed", "failed", "failed", "skipped", "skipped", "skipped"];
    assert_eq!(each(&report["checks"], "verdict")[10..], verdicts, "{:#}", report["checks"]);
}

#[test]
fn the_self_test_fails_on_empty_traces_and_keeps_the_evidence() {
    let scene = Scene::new();
    let text = self_test(&scene, &[]).env("REPLAY_FLAGS", "--fault=empty").exits(1).stdout;
    assert!(text.contains("failed  dispatch") && text.contains("10 of 16 checks failed"), "{text}");
    let folder = PathBuf::from(text.trim_end().rsplit_once(" are in ").unwrap().1);
    assert!(folder.join("dispatch.log").is_file() && folder.join("dispatch/att_manifest.json").is_file());

    let broken =
        probe(&scene, &["--self-test", "--hipcc=false"]).env("TMPDIR", scene.path("")).exits(1).stdout;
    assert!(broken.contains("failed  build") && broken.contains("1 of 1 checks failed"), "{broken}");
}

#[test]
fn the_self_tests_report_names_no_other_process_and_no_home_folder() {
    let scene = Scene::new();
    tree::add_gpu(&scene.path("machine"), 1, 90402);
    tree::add_holder(&scene.path("machine"), 1, 424_242, "their_job", 1 << 30);
    install(&scene, "-DSDK=3", "home/alice/rocm/lib/librocprofiler-sdk.so");
    let run = |flags: &[&str]| {
        let mut command = probe(&scene, flags);
        command.env("HOME", scene.path("home/alice")).env("ROCM_PATH", scene.path("home/alice/rocm"));
        command.env("TMPDIR", scene.path("")).finish().stdout
    };
    for format in ["--text", "--json"] {
        let (own, posted) = (run(&[format]), run(&[format, "--self-test", "--hipcc=false"]));
        for private in ["their_job", "424242", "alice"] {
            assert!(own.contains(private) && !posted.contains(private), "{private} in {posted}");
        }
        assert!(posted.contains("~/rocm/lib/librocprofiler-sdk.so"), "{posted}");
    }
}
