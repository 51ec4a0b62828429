//! A run that goes wrong leaves the others' results, and the reason.

use serde_json::json;

use super::{passes, profile, write_application};
use crate::capture::site::{Site, remark, says};
use crate::support::Run;

#[test]
fn an_application_that_fails_when_it_is_timed_is_not_run_again() {
    let (result, _) = profile(&Site::new(), "", "REPLAY --exit 7", 7);
    assert_eq!(passes(&result), ["timing failed"]);
    assert_eq!(
        (&result["error"]["code"], &result["kernels"][0]["launches"]),
        (&json!("application_failed"), &json!(8))
    );
}

#[test]
fn nothing_to_choose_is_a_failure_that_names_its_cause() {
    let site = Site::new();
    for (flags, application, code) in [
        ("", "true", "tool_not_loaded"),
        ("", "REPLAY --launches 0", "no_kernel_launched"),
        ("--kernel-regex gemn", "REPLAY", "no_kernel_matched"),
        ("--after 1000", "REPLAY", "no_launch_counted"),
    ] {
        let (result, _) = profile(&site, flags, application, 1);
        assert_eq!((&result["error"]["code"], passes(&result).len()), (&json!(code), 1));
    }
}

#[test]
fn later_runs_go_on_after_a_failure_and_stop_at_an_interrupt() {
    let site = Site::new();
    write_application(&site, "case $run in 2) exit 9;; 4) kill -TERM $PPID; exec sleep 60;; esac");
    let (result, finished) = profile(&site, "", "sh app", 9);
    assert_eq!(
        passes(&result),
        ["timing done", "thread_trace failed", "counters done", "counters failed", "counters left_out"]
    );
    says(
        &finished.stderr,
        &["run 2 failed, which was for thread traces: the application exited with status 9"],
    );
    assert_eq!(site.manifest("out")["passes"][4]["error"]["code"], "interrupted");
    assert!(result["kernels"][0]["metrics"]["bytes_read"].is_number());
    site.launcher("validate out").succeeds();
}

#[test]
fn a_launch_that_does_not_come_again_is_named() {
    let site = Site::new();
    write_application(&site, "case $run in 1) scenario='--kernel other';; 3) scenario='--launches 2';; esac");
    let (result, _) = profile(&site, "--passes 3", "sh app", 0);
    assert_eq!(passes(&result)[..3], ["timing done", "thread_trace+counters done", "counters failed"]);
    let missed = remark(&result, "launch_not_repeated")["message"].as_str().unwrap();
    assert!(missed.ends_with("grid:\nlaunch 5 of other"), "{missed}");
    assert_eq!(result["passes"][2]["error"]["code"], "launch_not_repeated");
}

#[test]
fn a_server_is_profiled_in_runs_that_all_reach_the_timeout() {
    let site = Site::new();
    let (result, _) = profile(&site, "--passes 2 --timeout 3 --launch 1", "REPLAY --forever", 128 + 15);
    assert_eq!(passes(&result)[..2], ["timing failed", "thread_trace+counters done"]);
    assert_eq!(result["error"]["code"], "timeout");
}
