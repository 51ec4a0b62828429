//! Passes as one run: partners, the bound from counters, and that beside a thread trace's.

use std::path::Path;

use att_capture::journal::Journal;
use att_demo::{KERNEL, Variant};
use att_testkit::{scratch, shared_or_skip};
use serde_json::{Value, json};

use super::application::{Application, reading};
use super::{EPOCH, named, on, write};
use crate::support::Run;

/// The cycles of all 304 CUs in 100 us.
const CU_CYCLES: f64 = 304.0 * 210_000.0;

fn report(path: &Path, flags: &str) -> Value {
    on("report", path, flags).arg("--json").succeeds().json()
}

/// Each row's share of peak in whole percent.
fn shares(kernel: &Value) -> Value {
    let rows = kernel["speed_of_light"].as_array().unwrap().iter();
    rows.map(|row| json!(row["share"].as_f64().map(|share| (100.0 * share).round() as i64))).collect()
}

#[test]
fn a_real_copy_is_bound_by_memory_on_each_chip() {
    let recordings = shared_or_skip!().0.join("recordings");
    for (chip, flags, kind, expected) in [
        ("gfx90a", "--dispatch-id 0", "memory_bandwidth", json!([53, 0, 0, 0, 5, 0])),
        ("gfx950", "", "memory_bandwidth", json!([43, 0, 0, 0, 4, 0])),
        // The one has lost its times, and the other's peak is not published under its name.
        ("gfx942", "", "memory", json!([null, 0, 0, 0, 0, 0])),
        ("gfx1151", "", "memory", json!([null, null, null, null, 5, null])),
        ("gfx1151", "--peak-bandwidth 256", "memory_bandwidth", json!([140, null, null, null, 5, null])),
    ] {
        let report = report(&recordings.join(format!("pmc-vcopy-{chip}")), flags);
        let kernel = &report["run"]["kernels"][0];
        assert_eq!(
            json!([report["bound"]["kind"], shares(kernel)]),
            json!([kind, expected]),
            "{chip} {flags}"
        );
        if let Some(rate) = kernel["speed_of_light"][0]["achieved"].as_f64().filter(|_| chip != "gfx1151") {
            let bytes = rate * kernel["mean_ns"].as_f64().unwrap() * 1e-9;
            assert!((bytes / f64::from(16 << 20) - 1.0).abs() < 0.002, "{chip}: {bytes}");
        }
    }
}

/// Launches of two sizes take turns. Counters make each three times as slow.
fn two_sizes(slowdown: u64, large: u64) -> Application {
    let mut application = Application::default();
    for _ in 0..3 {
        application.launch_on("scale", 1 << 18, 10 * slowdown).launch_on("scale", large, 100 * slowdown);
    }
    application
}

#[test]
fn a_counted_launch_gets_the_time_of_its_partner_and_of_no_other() {
    let root = scratch();
    two_sizes(1, 1 << 22).write_times(&root.path().join("pass_1"));
    two_sizes(3, 1 << 22).write_counters(&root.path().join("pass_2"), &[4], &reading(0.424));
    let whole = report(root.path(), "");
    let kernel = &whole["run"]["kernels"][0];
    assert_eq!(
        json!([whole["bound"]["kind"], kernel["metrics"]["launch_ns"], shares(kernel), kernel["roofline"]]),
        json!(["memory_bandwidth", 100_000.0, [80, null, null, null, null, null], null])
    );

    // Operations of a small launch say nothing of the large one's bytes.
    let operations = [("SQ_INSTS_VALU_MFMA_MOPS_F16", 1e6)];
    two_sizes(3, 1 << 22).write_counters(&root.path().join("pass_3"), &[3], &operations);
    assert_eq!(report(root.path(), "")["run"]["kernels"][0]["metrics"]["operations_per_byte"], json!(null));

    two_sizes(3, 1 << 21).write_counters(&root.path().join("pass_2"), &[4], &reading(0.424));
    let other = on("report", root.path(), "--json").succeeds();
    assert!(other.stderr.contains("no partner"), "{}", other.stderr);
    let run = &other.json()["run"];
    assert_eq!(run["unmatched"], json!([{"kernel": "scale", "counted": 1, "traced": 0}]));
    assert_eq!(run["kernels"][0]["metrics"]["launch_ns"], 300_000.0);
}

#[test]
fn a_roofline_says_which_types_it_lacks_and_short_kernels_keep_their_matrix_use() {
    let root = scratch();
    // The profiler's own packets double the cycles, which a table sums over the 8 XCCs.
    let matrix = [
        ("SQ_INSTS_VALU_MFMA_MOPS_BF16", 0.7 * CU_CYCLES * 2048.0 / 512.0),
        ("SQ_VALU_MFMA_BUSY_CYCLES", 0.7 * CU_CYCLES * 4.0),
        ("GRBM_GUI_ACTIVE", 8.0 * 420_000.0),
    ];
    Application::default().launch("gemm", 100).write_counters(
        root.path(),
        &[1],
        &[&matrix[..], &reading(0.1)].concat(),
    );
    let report = report(root.path(), "");
    let kernel = &report["run"]["kernels"][0];
    assert_eq!(
        json!([
            report["bound"]["kind"],
            shares(kernel),
            kernel["speed_of_light"][1]["at_least"],
            kernel["metrics"]["roofline"]
        ]),
        json!(["matrix", [19, 70, null, 70, null, null], true, "compute"])
    );
    let point = &kernel["roofline"];
    assert_eq!((point["peak_operations"].as_f64().unwrap() / 1e12).round(), 1307.0);
    assert_eq!(point["operations_per_byte"].as_f64().unwrap().round(), 915.0);
    assert_eq!(point["uncounted"].as_array().unwrap().len(), 8);
}

/// A timed pass, counters, and the synthetic capture's trace, in which waves wait for late loads.
fn profile(root: &Path, variant: Variant, time: u64, counters: &[(&str, f64)]) {
    let traced = root.join("pass_3/node-1");
    att_demo::write_capture(&traced, variant).unwrap();
    let grid = Journal::read(&traced).unwrap().traces[0].launch.shape.grid.unwrap();
    let mut application = Application::default();
    for _ in 0..5 {
        application.launch_on(KERNEL, grid.map(u64::from).iter().product(), time).launch("relu", 10);
    }
    application.write_times(&root.join("pass_1"));
    application.write_counters(&root.join("pass_2"), &[1], counters);
}

#[test]
fn counters_bear_a_trace_out_or_contradict_it() {
    let verdict = |counters: &[(&str, f64)]| {
        let root = scratch();
        profile(root.path(), Variant::Slow, 100, counters);
        let report = report(root.path(), "");
        let (bound, first) = (&report["bound"], &report["findings"][0]);
        let diagnosis = &named(&report["run"]["kernels"], KERNEL)["diagnosis"];
        assert_eq!((&diagnosis["bound"], &diagnosis["source"]), (bound, &first["site"]["source"]));
        assert_eq!(
            json!([bound["sources"], report["run"]["traces"][0]["partner"]["duration_ns"]]),
            json!([["thread_trace", "counters"], 100_000])
        );
        json!([bound["kind"], bound["runner_up"] == "lds", bound["disagreement"].is_string(), first["rule"]])
    };
    assert_eq!(verdict(&reading(0.1))[3], "load_used_at_once");
    assert_eq!(verdict(&reading(0.1))[2], false);
    assert_eq!(verdict(&reading(0.4)), json!(["memory_bandwidth", false, true, "memory_saturated"]));
    let conflicts = [("SQ_LDS_IDX_ACTIVE", 0.8 * CU_CYCLES), ("SQ_LDS_BANK_CONFLICT", 0.5 * CU_CYCLES)];
    assert_eq!(verdict(&conflicts), json!(["memory_latency", true, true, "load_used_at_once"]));
}

#[test]
fn a_profile_is_read_whole_however_large_and_an_untraced_kernel_has_its_report_too() {
    let root = scratch();
    profile(root.path(), Variant::Slow, 100, &reading(0.1));
    let padding = format!("{}\n", " ".repeat(1023)).repeat(5 << 10);
    write(
        root.path(),
        "pass_1/app_hip_api_stats.csv",
        format!("Name,Calls,TotalDurationNs\nhipFree,1,30\n{padding}"),
    );
    let text = on("report", root.path(), "").succeeds().stdout;
    let row = text.lines().find(|line| line.contains("90.9%")).unwrap();
    assert!(
        ["synthetic_gemm ", "memory latency", "load used at once", ".hip:"].iter().all(|it| row.contains(it)),
        "{text}"
    );
    assert_eq!(report(root.path(), "--kernel relu")["run"]["explained_kernel"], "relu");
}

#[test]
fn samples_say_whether_the_traced_waves_are_typical() {
    let root = scratch();
    profile(root.path(), Variant::Slow, 100, &reading(0.1));
    let check = |waiting: usize, all: usize| {
        let row = |index| {
            format!(
                "{},1,{}\n",
                EPOCH + index as u64,
                if index < waiting { "s_waitcnt vmcnt(0)" } else { "v_mov_b32" }
            )
        };
        let rows: String = (0..all).map(row).collect();
        write(
            root.path(),
            "pass_1/app_pc_sampling_host_trap.csv",
            format!("Sample_Timestamp,Dispatch_Id,Instruction\n{rows}"),
        );
        report(root.path(), "")["run"]["kernels"][0]["diagnosis"]["samples"].take()
    };
    let few = check(5, 10);
    let waits = (few["shares"][0]["traced"].as_f64().unwrap() * 1000.0) as usize;
    assert_eq!(
        json!([few["typical"], check(waits, 1000)["typical"], check(waits / 4, 1000)["typical"]]),
        json!([null, true, false])
    );
}

#[test]
fn two_profiles_are_compared_from_the_run_down_to_the_line_and_times_decide() {
    let (before, after) = (scratch(), scratch());
    profile(before.path(), Variant::Slow, 100, &reading(0.4));
    // Its traced waves are faster, and the launch is not.
    profile(after.path(), Variant::Tuned, 130, &reading(0.4));
    let diff = on("diff", before.path(), "--json --fail-above 5").arg(after.path()).exits(3).json();
    let (times, trace) = (&diff["run"]["kernels"][0], &diff["kernels"][0]);
    assert_eq!(
        json!([
            times["name"],
            times["verdict"],
            times["bounds"][0],
            trace["verdict"],
            trace["before"]["bound"]["kind"]
        ]),
        json!([KERNEL, "slower", "memory_bandwidth", "faster", "memory_bandwidth"])
    );
    let text = on("diff", before.path(), "").arg(after.path()).succeeds().stdout;
    let places = ["All kernels", "Shares of peak", "cycles per iteration", "synthetic_gemm.hip:"]
        .map(|it| text.find(it).unwrap());
    assert!(places.is_sorted(), "{text}");
}
