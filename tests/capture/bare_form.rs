use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;

use att_testkit::shared_or_skip;
use serde_json::json;

use crate::capture::site::{Site, column, says};
use crate::support::Run;

#[test]
fn a_real_trace_goes_through_in_each_callback_form() {
    let recording = shared_or_skip!().capture("gfx950-triton_gemm_before").folder;
    let site = Site::new();
    let run = |flags: &str, form: &str| {
        let mut command = site.launcher(&format!(
            "{flags} --shader-engine-mask 0xF -- $ATT_LAUNCH replay --callback-form {form}"
        ));
        command.arg(&recording);
        command
    };
    for form in ["a", "b", "c64", "c96"] {
        // Writing and reading the waves is the same in each form, and takes most of the time.
        let waves = if form == "a" { "" } else { "--stats-only" };
        let traced = run(&format!("--dispatch 6 --output {form} {waves}"), form).succeeds();
        says(
            &traced.stderr,
            &["launch 6", "48 waves and 396,912 instructions", "replayed", "Next: att-launch report"],
        );
        assert_eq!(site.manifest(form)["origin"], "replayed");

        let missed = run(&format!("--dispatch 9 --output {form}-9"), form).exits(1);
        says(&missed.stderr, &["ran 8 times"]);
    }
    let bundle = site.manifest("a")["ui_directory"].as_str().unwrap().to_owned();
    assert_eq!(site.names(format!("a/{bundle}"), "se").len(), 48);
}

#[test]
fn the_application_keeps_its_streams_and_the_summary_goes_to_stderr() {
    let site = Site::new();
    site.write("input", "typed\n");
    let mut command = site.launcher("--name gemm --output out -- sh -c 'cat; echo complaint >&2; REPLAY'");
    let finished = command.stdin(File::open(site.path("input")).unwrap()).succeeds();
    assert_eq!(finished.stdout, "typed\n");
    let bundle = site.path("out").join(&site.names("out", "ui_output_agent_")[0]);
    says(
        &finished.stderr,
        &["complaint\n", att_demo::KERNEL, "synthetic", "cycles per iteration", &bundle.to_string_lossy()],
    );
    assert!(bundle.join("filenames.json").is_file());
    let (_, ending) = finished.stderr.rsplit_once("\n\n").unwrap();
    let ending: Vec<_> = ending.lines().filter(|line| !line.starts_with(' ')).collect();
    let starts = [
        "Bound by memory latency: ",
        "First finding, at synthetic_gemm.hip:35: Global loads",
        "Next: att-launch report ",
    ];
    assert!(
        ending.len() == 3 && ending.iter().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{ending:?}"
    );
    assert!(!finished.stderr.contains("hottest"));

    let folder = site.manifest("out")["processes"][0]["folder"].as_str().unwrap().to_owned();
    assert_eq!(site.names(format!("out/{folder}"), "gemm_").len(), 2, "a trace and a code object");
}

#[test]
fn the_status_is_the_applications_and_its_traces_are_decoded_all_the_same() {
    let site = Site::new();
    for (scenario, status, cause) in
        [("--exit 7", 7, "status 7"), ("--crash segv", 139, "SIGSEGV"), ("--crash kill", 137, "SIGKILL")]
    {
        let (manifest, finished) = site.capture("", scenario, status);
        says(&finished.stderr, &[cause, "Bound by"]);
        assert_eq!(
            (&manifest["returncode"], &manifest["error"]["code"]),
            (&json!(status), &json!("application_failed"))
        );
        assert_eq!(manifest["validation"]["valid"], true);
    }
}

#[test]
fn without_output_each_run_gets_a_new_folder() {
    let site = Site::new();
    for _ in 0..2 {
        site.launcher("-- true").exits(1);
    }
    assert_eq!(site.names("", "att-true-").len(), 2);
}

#[test]
fn nothing_runs_and_nothing_changes_when_the_root_is_not_empty() {
    let site = Site::new();
    fs::create_dir(site.path("out")).unwrap();
    site.write("out/.mine", "kept");
    for root in ["out", "out/.mine"] {
        let refusal = site.launcher(&format!("--json --output {root} -- touch ran")).exits(1).json();
        assert_eq!(refusal["error"]["code"], "output_not_empty");
    }
    assert_eq!(site.names("out", ""), [".mine"]);
    assert!(!site.path("ran").exists());
}

#[test]
fn an_application_that_cannot_start_leaves_no_root() {
    let site = Site::new();
    says(&site.launcher("--output out -- ./absent").exits(1).stderr, &["cannot run ./absent"]);
    assert!(!site.path("out").exists());
    says(&site.launcher("--dispatch 6 --retry ./app -n 4").exits(2).stderr, &["`./app`", "put -- before"]);
    says(&site.launcher("--dispatch 6 ./app").exits(2).stderr, &["after --"]);
    says(&site.launcher("reprot out").exits(2).stderr, &["similar command: ", "report"]);
    says(&site.launcher("--dispatch 3 --retry decode x").exits(2).stderr, &["before the command"]);
}

#[test]
fn a_root_that_was_removed_is_named() {
    let result = Site::new().launcher("--json --output out -- rm -r out").exits(1).json();
    assert_eq!(result["error"]["code"], "output_removed");
}

#[test]
fn a_root_may_have_any_bytes_in_its_path() {
    let site = Site::new();
    let folder = site.path(std::ffi::OsStr::from_bytes(b"a b:%pid%{rank}\xff"));
    fs::create_dir(&folder).unwrap();
    let mut command = site.launcher("--output out -- $ATT_LAUNCH replay ../recording");
    command.current_dir(&folder).succeeds();
    assert_eq!(column(&site.manifest(folder.join("out"))["dispatches"], "launch"), json!([1]));
}

#[test]
fn other_tools_stay_and_inherited_options_give_way_to_flags() {
    let site = Site::new();
    let mut command = site.launcher(
        "--target-cu 1 -- sh -c 'echo $ROCP_TOOL_LIBRARIES; env | grep ^ROCP_ATT_ | cut -d= -f1 | sort'",
    );
    command
        .env("ROCP_TOOL_LIBRARIES", "/other.so")
        .env("ROCP_ATT_TARGET_CU", "5")
        .env("ROCP_ATT_DISPATCH", "2");
    let stdout = command.exits(1).stdout;
    let (libraries, variables) = stdout.split_once('\n').unwrap();
    assert!(libraries.starts_with("/other.so:/") && libraries.ends_with("libatt_launch.so:"), "{libraries}");
    assert_eq!(variables, "ROCP_ATT_DECODE\nROCP_ATT_DISPATCH\nROCP_ATT_OUTPUT\nROCP_ATT_RUN_ID\n");
}
