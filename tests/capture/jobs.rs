//! Command lines and job files from public repositories, by the runner that comes with them.

use std::process::Command;

use att_testkit::{scratch, shared_or_skip};
use serde_json::Value;

use crate::support::{BINARY, Run, isolate};

/// One of each kind. All of them take minutes with a debug build.
const SPREAD: [&str; 9] = [
    "att-names-from-variables",
    "att-two-processes",
    "linex-activity-on-rdna",
    "wave-job-inside-folder",
    "kernel-stats-prefix-only",
    "pmc-job-file",
    "hip-trace-keys-in-folder",
    "runtime-trace-four-formats",
    "att-and-pc-sampling",
];

#[test]
fn real_jobs_run_leave_their_files_in_place_and_run_again() {
    let (folder, work) = (shared_or_skip!().0.join("jobs"), scratch());
    let mut jobs: Vec<Value> =
        serde_json::from_slice(&std::fs::read(folder.join("jobs.json")).unwrap()).unwrap();
    jobs.retain(|job| SPREAD.iter().any(|name| job["name"] == *name));
    assert_eq!(jobs.len(), SPREAD.len());
    let chosen = work.path().join("jobs.json");
    std::fs::write(&chosen, Value::from(jobs).to_string()).unwrap();
    isolate(&mut Command::new("python3")).arg(folder.join("run.py")).arg(BINARY).arg(chosen).succeeds();
}
