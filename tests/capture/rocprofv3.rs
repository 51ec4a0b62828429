use serde_json::json;

use crate::capture::site::{Site, column, remark, says};
use crate::support::Run;

#[test]
fn its_command_line_works() {
    let site = Site::new();
    let mut command = site.launcher(
        "--json --att --kernel-trace --att-target-cu 0 --att-shader-engine-mask 0x1 --att-simd-select 0xF \
         --att-buffer-size 0x6000000 --att-activity 8 --att-serialize-all true --att-gpu-index 0 --att-library-path . recording \
         --kernel-include-regex gemm --kernel-exclude-regex none --kernel-iteration-range '[2,' '[4-4]]' \
         -d 'out/%env{LABEL}%-%rank%' -o 'run-%pid%' --output-format csv rocpd -- REPLAY",
    );
    let finished = command.env("LABEL", "a b").env("ROCPROF_ATT_PARAM_TARGET_CU", "3").succeeds();
    says(&finished.stdout, &["_kernel_trace.csv"]);
    let manifest = site.manifest("out/a_b-0");
    assert_eq!(column(&manifest["dispatches"], "launch"), json!([2, 4]));
    let settings = &manifest["dispatches"][0]["settings"];
    assert_eq!(
        [&settings["target_cu"], &settings["buffer_size"], &settings["counter_period"]],
        [0, 96 << 20, 8]
    );
    assert!(site.path(format!("out/a_b-0/run-{}_results.db", manifest["processes"][0]["pid"])).is_file());
}

#[test]
fn flags_that_do_otherwise_here_are_accepted_and_say_so() {
    let site = Site::new();
    let run =
        site.launcher("--replay-mode kernel --benchmark-mode execution-profile --dry-run -- true").succeeds();
    says(&run.stderr, &["--replay-mode has no effect", "--benchmark-mode has no effect"]);
    assert_eq!(
        site.launcher("--doctor --json").succeeds().stdout,
        site.launcher("probe --json").succeeds().stdout
    );
}

#[test]
fn all_three_kinds_of_input_file_work() {
    let site = Site::new();
    site.write(
        "att.json",
        r#"{"jobs": [{"advanced_thread_trace": true, "kernel_iteration_range": "[3]", "att_target_cu": 2}]}"#,
    );
    site.write("att.yaml", "jobs:\r\n  - kernel_iteration_range: [3]\r\n    att_target_cu: 0x2\r\n");
    site.write("input.txt", "att: TARGET_CU=2\nDISPATCH=2\n");
    for file in ["att.json", "att.yaml", "input.txt"] {
        let (manifest, _) = site.capture(&format!("-i {file}"), "", 0);
        assert_eq!(
            [column(&manifest["dispatches"], "dispatch_id"), manifest["target_cu"].clone()],
            [json!([3]), json!(2)]
        );
    }
    let mut command = site.launcher("-i att.json --target-cu 4 --dry-run --json -- true");
    let manifest = command.env("ROCP_ATT_DISPATCH", "7").env("ROCP_ATT_ACTIVITY", "8").succeeds().json();
    assert_eq!([&manifest["target_cu"], &manifest["dispatch"], &manifest["activity"]], [4, 3, 8]);
}

#[test]
fn several_jobs_are_passes() {
    let site = Site::new();
    site.write("att.yaml", "jobs:\n  - kernel_iteration_range: 9\n  - kernel_iteration_range: 2\n");
    let result = site.launcher("--json -i att.yaml -d out -- REPLAY").exits(1).json();
    assert_eq!(result["error"]["code"], "too_few_launches");
    assert_eq!(result["passes"], json!([site.manifest("out/pass_1"), site.manifest("out/pass_2")]));
    assert_eq!(column(&result["passes"][1]["dispatches"], "launch"), json!([2]));
    says(&site.launcher("kernels -i att.yaml -- true").exits(2).stderr, &["2 jobs"]);
}

#[test]
fn a_files_unsupported_options_are_all_named_and_skipped_only_on_request() {
    let site = Site::new();
    site.write("att.yaml", "jobs:\n  - attach_duration_msec: 10\n    pid: 7\n");
    says(
        &site.launcher("-i att.yaml -- true").exits(2).stderr,
        &["att.yaml", "`attach_duration_msec`", "`pid`", "--skip-unsupported"],
    );
    says(
        &site.launcher("-i att.yaml --skip-unsupported --dry-run -- true").succeeds().stderr,
        &["`attach_duration_msec`", "`pid`"],
    );
}

#[test]
fn a_tilde_is_the_home_folder_wherever_no_shell_has_expanded_it() {
    let site = Site::new();
    site.write("job.yaml", "jobs:\n  - output_directory: ~/traces\n    att_library_path: [~/lib, ./~]\n");
    let plan = |flags: &str| {
        let mut command = site.launcher(&format!("--dry-run --json {flags} -- true"));
        command.env("HOME", site.path("50%p")).finish().json()
    };
    let home = site.path("50%p").display().to_string();
    assert_eq!(plan("-i job.yaml")["root"], format!("{home}/traces"));
    assert_eq!(plan("-i job.yaml")["options"]["decoder_dir"], format!("{home}/lib:./~"));
    assert_eq!(plan("--output=~/traces")["root"], format!("{home}/traces"));
    assert_eq!(plan("--output=~other/traces")["error"]["code"], "invalid_option");
}

#[test]
fn its_variables_count_only_in_its_spelling_and_below_flags() {
    let site = Site::new();
    let plan = |flags: &str| {
        let mut command = site.launcher(&format!("--dry-run --json {flags} -- true"));
        let variables =
            [("OUTPUT_PATH", "there"), ("ATT_PARAM_TARGET_CU", "3"), ("KERNEL_FILTER_RANGE", "[4]")];
        command.envs(variables.map(|(name, value)| (format!("ROCPROF_{name}"), value))).succeeds()
    };
    let manifest = plan("--att --kernel-iteration-range 5").json();
    assert_eq!(manifest["root"], site.path("there").to_str().unwrap());
    assert_eq!([&manifest["target_cu"], &manifest["dispatch"]], [3, 5]);
    let own = plan("--att --output here");
    assert_eq!(own.json()["target_cu"], 1);
    says(&own.stderr, &["not read", "ROCPROF_ATT_PARAM_TARGET_CU"]);
}

#[test]
fn its_other_flags_are_accepted_and_the_libraries_reach_the_application() {
    let site = Site::new();
    let mut command = site.launcher(
        "--att --disable-signal-handlers --process-sync true --perfetto-buffer-size 9 --att-resource-mode hsa \
         --ompt-trace parallel task --log-level env --preload libm.so.6 libdl.so.2 --rocm-root rocm \
         -- sh -c 'echo $LD_PRELOAD $LD_LIBRARY_PATH; REPLAY'",
    );
    let finished = command.env("LD_PRELOAD", "libc.so.6").env("LD_LIBRARY_PATH", "/first").succeeds();
    let rocm = site.path("rocm/lib");
    says(&finished.stdout, &[&format!("libm.so.6:libdl.so.2:libc.so.6 /first:{}\n", rocm.display())]);
    says(&finished.stderr, &["--att-resource-mode has no effect", "  ROCP_TOOL_LIBRARIES="]);
    assert!(!finished.stderr.contains("signal-handlers"));
}

#[test]
fn a_counter_that_cannot_be_sampled_is_dropped_with_a_warning() {
    let site = Site::new();
    let counters = "--att-perfcounter-ctrl 4 --att-perfcounters 'SQ_WAVEZ SQ_WAVES TCC_HIT'";
    let manifest = site.launcher(&format!("--json --att {counters} -- REPLAY")).succeeds().json();
    assert_eq!(manifest["dispatches"][0]["counter_names"], json!(["SQ_WAVES"]));
    says(&remark(&manifest, "option_dropped").to_string(), &["SQ_WAVEZ", "SQ_WAVES"]);
}

#[test]
fn neither_our_limit_nor_our_regexes_lose_a_kernel() {
    let site = Site::new();
    let kernels: String = (1..=32).map(|number| format!(" --kernel k{number}")).collect();
    let traced = |flags: &str, scenario: &str| {
        let command = format!("--json --att --stats-only {flags} -- REPLAY --launches 1 {scenario}");
        site.launcher(&command).succeeds().json()["dispatches"].as_array().unwrap().len()
    };
    assert_eq!(traced("", &kernels), 33);
    assert_eq!(traced("--kernel-include-regex '^k(?!1)'", "--kernel k1 --kernel k2 --kernel k12"), 1);
    assert_eq!(traced("--kernel-include-regex gemmIDF16_", "--kernel _Z4gemmIDF16_EvPT_"), 1);
}

#[test]
fn kokkos_gets_the_tool_of_the_named_rocm() {
    let site = Site::new();
    let command = "--kokkos-trace --rocm-root rocm -f csv -o run -- sh -c 'echo $KOKKOS_TOOLS_LIBS; REPLAY --range fill=1-2'";
    says(&site.launcher(command).succeeds().stderr, &["--kokkos-trace needs"]);
    assert!(site.path("run_marker_api_trace.csv").is_file());

    let tool = "rocm/lib/rocprofiler-sdk/librocprofiler-sdk-tool-kokkosp.so";
    std::fs::create_dir_all(site.path("rocm/lib/rocprofiler-sdk")).unwrap();
    [tool, "rocm/lib/libroctx64.so"].iter().for_each(|library| site.write(library, ""));
    says(&site.launcher(command).succeeds().stdout, &[site.path(tool).to_str().unwrap()]);
}

#[test]
fn an_empty_list_and_an_unused_option_ask_for_nothing() {
    let site = Site::new();
    site.write("job.yaml", "jobs:\n  - collection_period_unit: [msec]\n    kernel_include_regex: []\n");
    let command =
        "--dry-run --json -i job.yaml --pmc --preload --kernel-trace --att-perfcounter-ctrl 3 -- true";
    let options = &site.launcher(command).succeeds().json()["options"];
    assert!(options["pmc"].is_null() && options["kernel_regex"].is_null());
    assert_eq!(options["collection_period_unit"], "msec");
}
