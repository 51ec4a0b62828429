//! Which runs are made.

use serde_json::json;

use super::{passes, profile};
use crate::capture::site::{Site, column, remark, says};
use crate::support::Run;

#[test]
fn a_dry_run_names_the_runs_and_creates_nothing() {
    let site = Site::new();
    let (plan, _) = profile(&site, "--dry-run", "REPLAY", 0);
    let counters = "counters planned";
    assert_eq!(passes(&plan), ["timing planned", "thread_trace planned", counters, counters, counters]);
    assert_eq!(plan["command"][1], "profile");
    assert!(!site.path("out").exists());

    let sampling = "--pc-sampling-beta-enabled --pc-sampling-method host_trap";
    let (plan, _) = profile(&site, &format!("--dry-run --passes 3 {sampling}"), "REPLAY", 0);
    assert_eq!(
        passes(&plan)[..4],
        ["timing planned", "thread_trace planned", "pc_sampling planned", "counters left_out"]
    );
}

#[test]
fn two_runs_bring_the_times_and_then_traces_with_the_most_valuable_counters() {
    let site = Site::new();
    let (result, finished) = profile(&site, "--passes 2", "REPLAY", 0);
    assert!(
        finished.stderr.starts_with("att-launch: the application is run up to 2 times"),
        "{}",
        finished.stderr
    );
    assert_eq!(passes(&result), ["timing done", "thread_trace+counters done", "counters left_out"]);
    assert_eq!(remark(&result, "pass_left_out")["hint"], "--passes 5 takes all");
    assert!(result["kernels"][0]["metrics"]["bytes_read"].is_number());

    let timing = site.manifest("out/pass_1");
    let kinds: Vec<_> = timing["processes"][0]["records"].as_object().unwrap().keys().collect();
    assert_eq!(kinds, ["calls", "copies", "launches"]);
    assert_eq!(timing["dispatches"], json!([]));
}

#[test]
fn collectives_are_never_chosen_and_are_serialised_only_on_request() {
    let (site, application) = (Site::new(), "REPLAY --kernel ncclDevKernel_Generic");
    let (result, finished) = profile(&site, "--kernel-regex gemm", application, 0);
    assert_eq!(passes(&result)[..3], ["timing done", "thread_trace done", "counters left_out"]);
    says(
        &finished.stderr,
        &["can deadlock a collective such as ncclDevKernel_Generic", "--serialize-collectives"],
    );
    assert_eq!(finished.stderr.matches("can deadlock").count(), 1);

    let (result, _) = profile(&site, "--serialize-collectives --passes 2", application, 0);
    assert_eq!(passes(&result)[1], "thread_trace+counters done");
    assert_eq!(column(&result["chosen_launches"], "kernel"), json!(["synthetic_gemm"]));
}

#[test]
fn an_sdk_without_counters_leaves_the_traces_and_the_reason() {
    let (result, _) = profile(&Site::new(), "", "REPLAY --wheel-sdk", 0);
    assert_eq!(passes(&result), ["timing done", "thread_trace done", "counters left_out"]);
    says(result["passes"][2]["error"]["message"].as_str().unwrap(), &["without its list of counters"]);
    assert_eq!(result["kernels"][0]["diagnosis"]["findings"][0]["rule"], "load_used_at_once");

    // Behind a script it cannot be asked beforehand, so one run finds out.
    let (result, _) = profile(&Site::new(), "", "sh -c 'REPLAY --wheel-sdk'", 0);
    assert_eq!(passes(&result)[2..], ["counters failed", "counters left_out"]);
}

#[test]
fn what_cannot_work_is_refused_before_the_first_run() {
    let site = Site::new();
    for (flags, code) in [
        ("--selected-regions", "conflicting_options"),
        ("--pmc NO_SUCH", "unknown_counter"),
        ("--passes 0", "usage"),
    ] {
        assert_eq!(profile(&site, flags, "REPLAY", 2).0["error"]["code"], code);
    }
    assert_eq!(profile(&site, "", "./missing", 1).0["error"]["code"], "application_not_started");
    let mut rank = site.launcher("profile --json --output out -- REPLAY");
    assert_eq!(rank.env("RANK", "0").env("WORLD_SIZE", "2").exits(1).json()["error"]["code"], "retry_in_job");
    assert!(!site.path("out").exists());
    let taken = site.launcher("profile --json --output recording -- REPLAY").exits(1).json();
    assert_eq!(taken["error"]["code"], "output_not_empty");
}
