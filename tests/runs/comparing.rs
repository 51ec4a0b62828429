//! `diff` of two runs, on synthetic kernel traces.

use std::path::{Path, PathBuf};

use att_testkit::scratch;
use serde_json::json;

use super::{counter_table, kernel_trace, named, on, write};
use crate::support::Run;

/// `gemm`, at sizes that differ a hundredfold and `percent` slower, and one launch of `other`.
fn trace(folder: &Path, percent: u64, other: &str) -> PathBuf {
    let gemm = [1000, 100_000, 5000, 40_000].map(|time| ("gemm", time * 10, time * (100 + percent) / 100));
    write(folder, &format!("{percent}-{other}.csv"), kernel_trace(&[&gemm[..], &[(other, 0, 700)]].concat()))
}

#[test]
fn a_slower_kernel_fails_the_gate_even_if_its_launches_differ_in_size() {
    let folder = scratch();
    let (before, after) = (trace(folder.path(), 0, "relu"), trace(folder.path(), 10, "gelu_x"));
    let diff = |first: &Path, second: &Path, flags: &str| {
        let mut command = on("diff", first, flags);
        command.arg(second);
        command
    };
    let result = diff(&before, &after, "--json --fail-above 5").exits(3).json();
    let gemm = named(&result["run"]["kernels"], "gemm");
    assert_eq!(
        json!([result["regression"], gemm["verdict"], gemm["total_ns"]["change"]]),
        json!([true, "slower", 14_600.0])
    );
    assert_eq!(
        json!([result["run"]["only_before"], result["run"]["only_after"]]),
        json!([["relu"], ["gelu_x"]])
    );
    assert!(diff(&before, &after, "--fail-above 5").exits(3).stdout.contains("REGRESSION"));
    diff(&before, &after, "--fail-above 15").succeeds();
    assert!(diff(&after, &before, "--fail-above 5 --markdown").succeeds().stdout.contains("| faster |"));
    assert_eq!(
        diff(&before, &before, "--json --fail-above 0").succeeds().json()["run"]["kernels"][0]["verdict"],
        "unchanged"
    );
    assert!(
        diff(&before, &after, "--html page.html")
            .current_dir(&folder)
            .exits(1)
            .stderr
            .contains("a side has none")
    );
}

#[test]
fn one_short_launch_a_side_proves_only_a_large_change() {
    let folder = scratch();
    let lone = |time: u64| write(folder.path(), &format!("{time}.csv"), kernel_trace(&[("fill", 0, time)]));
    assert!(
        on("diff", &lone(2000), "--fail-above 5").arg(lone(2600)).succeeds().stderr.contains("within noise")
    );
    on("diff", &lone(2000), "--fail-above 5").arg(lone(9000)).exits(3);
}

#[test]
fn counters_are_compared_but_times_beside_counters_are_not_held_against_clean_ones() {
    let folder = scratch();
    let counted = |value: &str| {
        write(folder.path(), &format!("{value}.csv"), counter_table("gemm", "SQ_WAVES", 0, &[value, value]))
    };
    let result = on("diff", &counted("8"), "--json").arg(counted("6")).succeeds().json();
    assert_eq!(
        result["run"]["kernels"][0]["counters"]["SQ_WAVES"],
        json!({"before": 8.0, "after": 6.0, "change": -2.0})
    );

    let mixed = on("diff", &counted("8"), "--json --fail-above 5")
        .arg(trace(folder.path(), 0, "relu"))
        .exits(1)
        .json();
    assert_eq!(
        json!([mixed["error"]["code"], mixed["run"]["kernels"][0]["verdict"]]),
        json!(["not_comparable", "not_comparable"])
    );
}
