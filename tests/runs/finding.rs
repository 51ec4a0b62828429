//! Which files of a folder count, and how they add up.

use std::fs;

use att_demo::Variant;
use att_testkit::{scratch, shared_or_skip};
use serde_json::json;

use super::{EPOCH, counter_table, kernel_trace, named, on, run_of, sum, totals, write};
use crate::support::{Run, files_holding};

#[test]
fn ranks_add_up_and_passes_do_not() {
    let folder = scratch();
    for (rank, start) in [("a", 0), ("b", 500_000)] {
        let path = |pass: &str, name: &str| format!("{pass}/node/{rank}_{name}.csv");
        write(
            folder.path(),
            &path("pmc_1", "counter_collection"),
            counter_table("gemm", "TCC_HIT_sum", start, &["30", "30"]),
        );
        write(
            folder.path(),
            &path("pmc_2", "counter_collection"),
            counter_table("gemm", "TCC_MISS_sum", start, &["10", "10"]),
        );
        write(
            folder.path(),
            &path("pass_3", "kernel_trace"),
            kernel_trace(&[("gemm", start, 1000), ("gemm", start + 5000, 2000)]),
        );
    }
    write(
        folder.path(),
        ".att-launch-earlier-1/pass_3/a_kernel_trace.csv",
        kernel_trace(&[("stale", 77_000, 1)]),
    );
    let run = run_of(folder.path(), "");
    assert_eq!((&run["passes"], totals(&run["kernels"], "launches")), (&json!(3), [1, 4, 6000]));
    let gemm = &run["kernels"][0];
    assert_eq!(gemm["counters"], json!({"TCC_HIT_sum": 120.0, "TCC_MISS_sum": 40.0}));
    assert_eq!(json!([gemm["metrics"]["l2_hit_rate"], gemm["serialised"]]), json!([0.75, false]));
}

#[test]
fn counters_of_a_later_run_with_the_same_prefix_are_another_pass() {
    let folder = scratch();
    write(folder.path(), "out_kernel_trace.csv", kernel_trace(&[("gemm", 0, 1000)]));
    write(
        folder.path(),
        "out_counter_collection.csv",
        counter_table("gemm", "SQ_WAVES", 5_000_000_000, &["8"]),
    );
    let run = run_of(folder.path(), "");
    let gemm = &run["kernels"][0];
    assert_eq!(
        json!([run["passes"], gemm["total_ns"], gemm["serialised"], gemm["counters"]]),
        json!([2, 1000, false, {"SQ_WAVES": 8.0}])
    );
}

#[test]
fn one_run_in_two_formats_counts_once_whatever_their_names() {
    let (shared, folder) = (shared_or_skip!(), scratch());
    let recording = shared.0.join("recordings/pcs-vcopy-gfx942");
    for (file, number) in att_testkit::entries(&recording).into_iter().zip(0..) {
        write(folder.path(), &format!("copy/{number}"), fs::read(file).unwrap());
    }
    let expected = run_of(&recording.join("ps_file_results.json"), "");
    assert_eq!(run_of(folder.path(), ""), expected);

    // With the JSON damaged, the tables stand in, and the samples still find their launch.
    let json = fs::read(folder.path().join("copy/3")).unwrap();
    write(folder.path(), "copy/3", &json[..json.len() - 100]);
    let read = on("report", folder.path(), "--json").succeeds();
    assert!(read.stderr.contains("cut short") && read.stderr.contains("copy/3"), "{}", read.stderr);
    assert_eq!(read.json()["run"]["kernels"], expected["kernels"]);
}

#[test]
fn rocpd_converts_tables_keep_their_processes_apart() {
    let folder = scratch();
    let mut kernels =
        "Guid,Kind,Agent_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n".to_owned();
    let mut regions = "Guid,Domain,Function,Process_Id,Thread_Id,Start_Timestamp,End_Timestamp\n".to_owned();
    for (guid, name, pid) in [("aa-1", "gemm", 7), ("bb-2", "relu", 8)] {
        kernels += &format!("{guid},KERNEL_DISPATCH,GPU {pid},1,5,{name},{EPOCH},{}\n", EPOCH + pid);
        regions += &format!("{guid},HIP_RUNTIME_API_EXT,hipFree,{pid},{pid},10,20\n");
    }
    write(folder.path(), "out_kernel_trace.csv", kernels);
    write(folder.path(), "out_regions_trace.csv", regions);
    assert_eq!(run_of(folder.path(), "")["processes"], 2);
    for flags in ["--pid 8", "--gpu 8"] {
        let run = run_of(folder.path(), flags);
        assert_eq!(
            json!([run["kernels"][0]["name"], run["calls"][0]["calls"], run["gpus"][0]["gpu"]]),
            json!(["relu", 1, 8])
        );
    }
}

#[test]
fn selectors_choose_launches() {
    let folder = scratch();
    let path = write(
        folder.path(),
        "a.csv",
        kernel_trace(&[("gemm", 0, 100), ("softmax", 200, 20), ("gemm", 300, 3)]),
    );
    for (flags, expected) in [
        ("--kernel ^gemm", [1, 2, 103]),
        ("--launch 1", [2, 2, 120]),
        ("--launch 2 --kernel gemm", [1, 1, 3]),
        ("--dispatch 2,3", [2, 2, 23]),
        ("--gpu 2", [2, 3, 123]),
        ("--top 1", [1, 2, 103]),
    ] {
        assert_eq!(totals(&run_of(&path, flags)["kernels"], "launches"), expected, "{flags}");
    }
    for flags in ["--kernel conv", "--gpu 5", "--rank 1"] {
        assert_eq!(
            on("report", &path, flags).arg("--json").exits(1).json()["error"]["code"],
            "nothing_selected"
        );
    }
}

#[test]
fn what_needs_waves_says_that_there_are_none() {
    let folder = scratch();
    let path = write(folder.path(), "7_kernel_trace.csv", kernel_trace(&[("gemm", 0, 100)]));
    for path in [folder.path(), &path] {
        for (command, flags) in
            [("view", "--loop 1"), ("window", ""), ("report", "--show waits"), ("report", "--loop 1")]
        {
            let refusal = on(command, path, flags).current_dir(&folder).exits(1).stderr;
            assert!(refusal.contains("thread trace") && refusal.contains("--att"), "{command}: {refusal}");
        }
    }
}

#[test]
fn a_run_stands_beside_a_thread_trace_and_a_large_one_waits_to_be_asked_for() {
    let folder = scratch();
    att_demo::write_capture(folder.path(), Variant::Slow).unwrap();
    assert_eq!(run_of(folder.path(), ""), json!(null));

    let table = kernel_trace(&[("softmax", 0, 100)]);
    write(folder.path(), "a_kernel_trace.csv", &table);
    let both = on("report", folder.path(), "--json").succeeds().json();
    assert_eq!(both["dispatch"]["kernel"], att_demo::KERNEL);
    assert_eq!(named(&both["run"]["kernels"], "softmax")["launches"], 1);
    assert!(on("report", folder.path(), "--markdown").succeeds().stdout.contains("| 1 | softmax |"));

    write(folder.path(), "a_kernel_trace.csv", table + &format!("{}\n", " ".repeat(1 << 16)).repeat(70));
    let large = on("report", folder.path(), "--json").succeeds();
    assert!(large.json()["run"].is_null() && large.stderr.contains("--show run"));
    assert_eq!(named(&run_of(folder.path(), "--show run")["kernels"], "softmax")["launches"], 1);
}

#[test]
fn a_run_of_rocprofv3_is_valid_and_is_packed_without_its_arguments() {
    let (shared, outer) = (shared_or_skip!(), scratch());
    let root = outer.path().join("run");
    for file in att_testkit::entries(&shared.0.join("recordings/pcs-vcopy-gfx942")) {
        write(&root, &format!("node/{}", file.file_name().unwrap().display()), fs::read(&file).unwrap());
    }
    write(&root, "notes.csv", "mine,alone\n1,2\n");
    assert_eq!(
        on("validate", &root, "--json").succeeds().json()["record_files"].as_array().unwrap().len(),
        4
    );
    let archive = outer.path().join("run.tar.zst");
    assert_eq!(
        on("package", &root, "--json --archive").arg(&archive).succeeds().json()["left_out"],
        json!(["notes.csv"])
    );
    let copy = att_testkit::unpack(&archive);
    assert_eq!([&root, copy.path()].map(|folder| files_holding(folder, "\"-n\"").len()), [1, 0]);
    assert_eq!(run_of(&archive, ""), run_of(&root, ""));
    assert_eq!(sum(&run_of(&archive, "")["kernels"], "/launches"), 3.0);

    write(&root, "node/ps_file_results.json", "{\"rocprofiler-sdk-tool\": [{");
    assert_eq!(on("validate", &root, "--json").exits(1).json()["error"]["code"], "records_invalid");
}
