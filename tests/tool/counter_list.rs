//! An SDK that lacks its list of counters, as in PyTorch's wheels.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use att_capture::layout::process_folders;
use att_testkit::entries;
use serde_json::json;

use crate::support::{BINARY, Run, att_launch};
use crate::tool::stage::{Settings, Stage, said, traced};

const VARIABLE: &str = "ROCPROFILER_METRICS_PATH";
const COUNTERS: Settings = &[("counters", "SQ_WAVES"), ("counter_period", "2")];
const LIST: &str = "rocprofiler-sdk:\n  counters:\n  - name: SQ_WAVES\n";

/// The machine's ROCm is the stage's folder `rocm`.
fn under_wheel_sdk(stage: &Stage, settings: Settings, flags: &str) -> Command {
    let mut command = stage.injected(settings, &format!("--wheel-sdk {flags}"));
    command.env("ROCM_PATH", stage.path("rocm"));
    command
}

/// Returns the folder of the list.
fn install_rocm(stage: &Stage, sdk_version: &str, list: &str) -> PathBuf {
    let (libraries, share) = (stage.path("rocm/lib"), stage.path("rocm/share/rocprofiler-sdk"));
    fs::create_dir_all(&libraries).unwrap();
    fs::create_dir_all(&share).unwrap();
    let sdk = libraries.join(format!("librocprofiler-sdk.so.{sdk_version}"));
    fs::write(&sdk, "").unwrap();
    symlink(sdk, libraries.join("librocprofiler-sdk.so.1")).unwrap();
    fs::write(share.join("counter_defs.yaml"), list).unwrap();
    share
}

#[test]
fn a_trace_needs_no_list_under_either_name_and_leaves_none_behind() {
    for form in ["a", "b"] {
        let stage = Stage::new();
        let mut command = under_wheel_sdk(&stage, &[("output", "a:b")], &format!("--callback-form {form}"));
        assert_eq!(said(&command.succeeds()), [""; 0]);
        fs::rename(stage.path("a:b"), stage.root()).unwrap();
        assert_eq!(traced(&stage.journal()), [(1, 1)]);
        let files = entries(&process_folders(&stage.root()).unwrap()[0]);
        assert!(!files.iter().any(|file| file.extension().unwrap() == "yaml"), "{files:?}");
    }
}

#[test]
fn the_application_keeps_its_own_variable_even_one_that_leads_nowhere() {
    for (value, printed) in [(None, "unset\n"), (Some("/no/such/folder"), "/no/such/folder\n")] {
        let stage = Stage::new();
        let program = stage.compile("tests/tool/programs/metrics_path.c", &[]);
        let mut command = under_wheel_sdk(&stage, &[], "--");
        let run = command.arg(program).envs(value.map(|value| (VARIABLE, value))).succeeds();
        assert_eq!((&*run.stdout, traced(&stage.journal())), (printed, vec![(1, 1)]));
    }
}

#[test]
fn counters_come_from_the_list_of_a_rocm_with_the_same_sdk_or_from_the_variable() {
    for (version, by_variable) in [("1.0.0", false), ("1.0.0.70000", false), ("1.3.2", true)] {
        let stage = Stage::new();
        let share = install_rocm(&stage, version, LIST);
        under_wheel_sdk(&stage, COUNTERS, "").envs(by_variable.then_some((VARIABLE, share))).succeeds();
        assert_eq!(stage.configured()[0]["counters"], json!([["SQ_WAVES", 15]]), "{version}");
    }
}

#[test]
fn counters_are_refused_without_a_list_that_fits() {
    let stage = Stage::new();
    install_rocm(&stage, "1.3.2", LIST);
    let run = under_wheel_sdk(&stage, COUNTERS, "").succeeds();
    assert_eq!((&*stage.journal().problems[0].code, stage.configured().len()), ("no_counter_list", 0));
    assert!(
        matches!(said(&run)[..], [line] if line.contains("--counters") && line.contains(VARIABLE)),
        "{run:?}"
    );
}

#[test]
fn a_process_that_the_sdk_kills_during_set_up_is_known_to_have_loaded_the_tool() {
    let stage = Stage::new();
    let share = install_rocm(&stage, "1.0.0", "damaged");
    let mut command =
        att_launch(["--json", "--output", "root", "--", BINARY, "replay", "capture", "--wheel-sdk"]);
    let run = command.current_dir(stage.path("")).env(VARIABLE, share).exits(128 + libc::SIGABRT);
    assert_eq!(stage.journal().header.sdk_version, "1.0.0");
    assert!(run.stdout.contains("died_in_setup") && !run.stdout.contains("tool_not_loaded"), "{run:?}");
}
