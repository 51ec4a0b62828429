//! The result files, passes and closing lines of the services beside thread trace.

use std::fs;

use serde_json::{Value, json};

use crate::capture::site::{Site, column, remark, says};
use crate::support::Run;

/// A column of a CSV file.
fn cells(site: &Site, file: &str, title: &str) -> Vec<String> {
    let mut table = csv::Reader::from_path(site.path(file)).unwrap();
    let position = table.headers().unwrap().iter().position(|name| name == title).unwrap();
    table.records().map(|row| row.unwrap()[position].to_owned()).collect()
}

fn launches_in_report(site: &Site, path: &str) -> Value {
    column(&site.launcher(&format!("report --json {path}")).succeeds().json()["run"]["kernels"], "launches")
}

#[test]
fn a_trace_of_calls_alone_does_not_claim_that_nothing_was_launched() {
    let site = Site::new();
    site.launcher("--hip-trace --output out -- REPLAY").succeeds();
    let process = &site.manifest("out")["processes"][0];
    assert_eq!(process.get("launches"), Some(&json!(null)), "{process}");
}

#[test]
fn each_format_is_written_and_a_second_run_is_reported_alone() {
    let site = Site::new();
    let command = "--kernel-trace --stats -f csv json pftrace otf2 rocpd -d out -o run -- REPLAY --launches";
    let finished = site.launcher(&format!("{command} 5")).succeeds();
    says(
        &finished.stderr,
        &["Recorded 5 launch records", "synthetic", "Wrote run_kernel_trace.csv", "report"],
    );
    assert!(!finished.stderr.contains("Traced") && finished.stdout.is_empty(), "{finished:?}");
    assert_eq!(cells(&site, "out/run_kernel_stats.csv", "Calls"), ["5"]);
    let process = &site.manifest("out")["processes"][0];
    assert_eq!(process["records"], json!({"launches": 5}));
    for ending in ["json", "pftrace", "otf2", "def", "db"] {
        let name = format!("run_results.{ending}");
        assert!(process["results"].as_array().unwrap().contains(&json!(name)), "{process}");
        assert!(site.path("out").join(name).is_file());
    }

    site.launcher("--kernel-trace -f csv -d out -o run -- REPLAY --launches 3").succeeds();
    assert_eq!(site.names("out", "run"), ["run_agent_info.csv", "run_capture", "run_kernel_trace.csv"]);
    assert_eq!(launches_in_report(&site, "out"), json!([3]));
    assert_eq!(launches_in_report(&site, &format!("out/{}", site.names("out", ".")[0])), json!([5]));
}

#[test]
fn in_our_own_root_the_results_lie_at_the_top() {
    let site = Site::new();
    let (manifest, _) = site.capture("--kernel-trace -f csv --name run -T", "--kernel _Z4gemmIfEvPT_", 0);
    assert_eq!((&manifest["dispatches"], &manifest["dispatch"]), (&json!([]), &Value::Null));
    assert!(cells(&site, "out/run_kernel_trace.csv", "Kernel_Name").contains(&"gemm".to_owned()));
    site.launcher("--kernel-trace --output out -- REPLAY").exits(1);
}

#[test]
fn a_prefix_with_a_folder_takes_all_files_there() {
    let site = Site::new();
    let mut command = site.launcher("--kernel-trace -f json -o prof/list -- REPLAY");
    command.env("ROCPROF_OUTPUT_FORMAT", "CSV").succeeds();
    assert_eq!(site.names("", ""), ["prof", "recording"]);
    says(&site.names("prof", "list").join(" "), &["list_kernel_trace.csv", "list_results.json"]);
}

#[test]
fn the_summary_goes_to_a_stream_or_a_file() {
    let site = Site::new();
    let run = |flags: &str| site.launcher(&format!("--kernel-trace -o run {flags} -- REPLAY")).succeeds();
    says(&run("-S -u usec").stderr, &["ROCPROFV3 SUMMARY", "usec", "synthetic_gemm"]);
    says(&run("-D --summary-output-file STDOUT").stdout, &["KERNEL_DISPATCH SUMMARY"]);
    for _ in 0..2 {
        assert!(!run("--summary-groups 'KERNEL.*|X' --summary-output-file sum").stderr.contains("SUMMARY"));
        says(&fs::read_to_string(site.path("run_sum.txt")).unwrap(), &["KERNEL_DISPATCH SUMMARY"]);
    }
    site.launcher("--kernel-trace --summary-groups '(' -- true").exits(2);
}

#[test]
fn passes_have_the_folders_that_rocprofv3_gives_them() {
    let site = Site::new();
    site.write("one.yaml", "jobs:\n  - pmc: [SQ_WAVES]\n");
    site.write("lines.txt", "# two runs\npmc: SQ_WAVES # waves\n\npmc : GRBM_COUNT\ngpu: 0\n");
    for (output, flags, expected) in [
        ("a", "--pmc SQ_WAVES", &[("", "SQ_WAVES")][..]),
        ("b", "--pmc SQ_WAVES --pmc GRBM_COUNT", &[("pass_1", "SQ_WAVES"), ("pass_2", "GRBM_COUNT")]),
        ("c", "-i one.yaml", &[("pass_1", "SQ_WAVES")]),
        ("d", "-i lines.txt", &[("pmc_1", "SQ_WAVES"), ("pmc_2", "GRBM_COUNT")]),
        ("e", "-i one.yaml --pmc GRBM_COUNT", &[("pass_1", "GRBM_COUNT"), ("pass_2", "SQ_WAVES")]),
    ] {
        site.launcher(&format!("{flags} -f csv -d {output} -o run -- REPLAY --launches 1")).succeeds();
        for (folder, counter) in expected {
            let file = format!("{output}/{folder}/run_counter_collection.csv");
            assert_eq!(cells(&site, &file, "Counter_Name"), [*counter], "{flags}");
        }
    }
}

#[test]
fn the_last_pass_names_the_report_of_them_all() {
    let site = Site::new();
    site.write(
        "traces.yaml",
        "jobs:\n  - kernel_iteration_range: '[1]'\n  - kernel_iteration_range: '[2]'\n",
    );
    for (output, words) in [
        ("a", "--output a --pmc SQ_WAVES --pmc GRBM_COUNT -- REPLAY"),
        ("b", "-d b --pmc SQ_WAVES --pmc GRBM_COUNT -- REPLAY"),
        ("c", "--output c --pmc TCC_HIT,TCC_MISS,TCC_REQ,TCC_READ,TCC_WRITE -- sh -c 'REPLAY'"),
        ("d", "--output d -i traces.yaml -- REPLAY"),
    ] {
        let said = site.launcher(words).succeeds().stderr;
        let next = format!("Next: att-launch report {}", site.path(output).display());
        assert_eq!(said.lines().last(), Some(&*next), "{said}");
        site.launcher(&format!("report {output}")).succeeds();
    }
}

#[test]
fn json_has_the_flags_the_host_functions_and_what_hip_calls_returned() {
    let site = Site::new();
    site.launcher(
        "--kernel-trace --hip-trace --hsa-trace --kernel-rename -f json csv -d out -o run -- REPLAY",
    )
    .succeeds();
    site.launcher("export out/run_results.json --output again.json").succeeds();
    let [ours, again] = ["out/run_results.json", "again.json"].map(|name| {
        serde_json::from_slice::<Value>(&fs::read(site.path(name)).unwrap()).unwrap()["rocprofiler-sdk-tool"]
            [0]
        .take()
    });
    let config = json!({
        "csv_output": true, "json_output": true, "pftrace_output": false, "otf2_output": false,
        "rocpd_output": false, "group_by_queue": false, "kernel_rename": true, "summary": false,
        "summary_per_domain": false,
    });
    assert_eq!(ours["metadata"]["config"], config);
    assert_eq!(again["metadata"]["config"].get("kernel_rename"), None);

    let kernel_id = &ours["buffer_records"]["kernel_dispatch"][0]["dispatch_info"]["kernel_id"];
    let functions = ours["host_functions"].as_array().unwrap();
    let position = functions.iter().position(|function| function["kernel_id"] == *kernel_id).unwrap();
    assert_eq!(functions[position]["host_function_id"], position);
    assert_eq!(functions[position]["truncated_host_function_name"], "synthetic_gemm");

    for file in [ours, again] {
        assert_eq!(file["buffer_records"]["hip_api"][0]["retval"], json!({"hipError_t_retval": 0}));
        assert_eq!(file["buffer_records"]["hsa_api"][0].as_object().unwrap().get("retval"), None);
    }
}

#[test]
fn a_replay_gets_the_source_copies_of_the_capture_that_it_plays() {
    let site = Site::new();
    site.launcher("--output first --source-dir recording -- REPLAY").succeeds();
    for (number, flags) in
        ["-- $ATT_LAUNCH replay first", "--cwd first -- $ATT_LAUNCH replay --launches 2 . --json"]
            .iter()
            .enumerate()
    {
        let said = site.launcher(&format!("--output again{number} {flags}")).succeeds().stderr;
        assert!(said.contains("Source copied: ") && !said.contains("Source not copied"), "{said}");
    }
}

#[test]
fn a_pass_that_is_never_reached_leaves_no_earlier_results() {
    let site = Site::new();
    let command = "--pmc SQ_WAVES --pmc GRBM_COUNT -d out -o run -- sh -c 'REPLAY --launches 2; test -e go'";
    site.write("go", "");
    site.launcher(command).succeeds();
    fs::remove_file(site.path("go")).unwrap();
    site.launcher(command).exits(1);
    assert!(site.path("out/pass_1/run_results.db").is_file() && site.names("out/pass_2", "run").is_empty());
}

#[test]
fn a_thread_trace_and_another_service_share_a_folder() {
    let site = Site::new();
    let sampling = "--pc-sampling-beta-enabled --pc-sampling-method stochastic --pc-sampling-interval 16384";
    for (flags, kind) in [("--pmc SQ_WAVES", "counters"), (sampling, "samples")] {
        let manifest =
            site.launcher(&format!("--json --att {flags} -f json -o run -- REPLAY")).succeeds().json();
        assert_eq!(column(&manifest["dispatches"], "launch"), json!([1]));
        assert!(manifest["processes"][0]["records"][kind].as_u64() > Some(0), "{manifest:#}");
        assert!(site.path("run_results.json").is_file() && site.names("", "ui_output").len() == 1);
        let report = site.launcher("report --json run_capture").succeeds();
        assert!(!report.stdout.contains("records_incomplete"), "{}", report.stdout);
    }
}

#[test]
fn a_capture_without_records_says_why() {
    let site = Site::new();
    let run = |command: &str, status| site.launcher(&format!("--json -d out {command}")).exits(status).json();
    assert_eq!(run("--kernel-trace -- true", 1)["error"]["code"], "tool_not_loaded");
    let unmatched = run("--pmc SQ_WAVES --kernel-include-regex gemn -- REPLAY", 1);
    says(&unmatched["error"].to_string(), &["no_kernel_matched", "synthetic_gemm"]);
    remark(&run("--marker-trace -- REPLAY", 0), "nothing_recorded");
}

#[test]
fn an_injected_tool_has_the_launcher_write_its_results_at_exit() {
    let site = Site::new();
    let inject = |flags: &str| {
        let variables =
            site.launcher(&format!("env --json --kernel-trace --name run {flags}")).succeeds().json();
        let variables = variables["variables"].as_object().unwrap().iter();
        let mut command = site.launcher("replay recording --launches 4");
        command.envs(variables.map(|(name, value)| (name, value.as_str().unwrap()))).succeeds().stderr
    };
    says(&inject("--output out -f csv -S"), &["ROCPROFV3 SUMMARY"]);
    let file = format!("out/{}/run_kernel_trace.csv", site.names("out", "")[0]);
    assert_eq!(cells(&site, &file, "Dispatch_Id"), ["1", "2", "3", "4"]);
    says(&inject("--output alone --decode in-process"), &["att-launch export"]);
}
