//! Planning the passes before the application starts, and `list`.

use serde_json::{Value, json};

use crate::capture::site::{Site, column, says};
use crate::support::Run;

/// Seven TCC counters on gfx942, of which a pass holds four.
const MEMORY: &str = "FETCH_SIZE SQ_WAVES WRITE_SIZE TCC_HIT_sum TCC_MISS_sum";

/// That option of each pass.
fn planned(site: &Site, flags: &str, key: &str) -> Value {
    let plan = site.launcher(&format!("--dry-run --json --output out {flags} -- REPLAY")).succeeds().json();
    column(&column(&plan["passes"], "options"), key)
}

#[test]
fn a_set_that_does_not_fit_is_split_and_each_flag_is_a_pass() {
    let site = Site::new();
    let expected =
        json!(["FETCH_SIZE,SQ_WAVES,TCC_HIT_sum", "WRITE_SIZE,TCC_MISS_sum", "GRBM_COUNT,SQ_WAVES"]);
    assert_eq!(planned(&site, &format!("--pmc {MEMORY} --pmc GRBM_COUNT,SQ_WAVES"), "pmc"), expected);
    assert_eq!(planned(&site, &format!("--att --pmc {MEMORY}"), "thread_trace"), json!(["true", "false"]));
    site.write(
        "job.yaml",
        "jobs:\n  - pmc_groups: [[SQ_WAVES, GRBM_COUNT], [TCC_HIT]]\n    pmc: [SQ_WAVES, TCC_HIT]\n",
    );
    assert_eq!(planned(&site, "-i job.yaml", "pmc_groups"), json!([null, "SQ_WAVES,GRBM_COUNT;TCC_HIT"]));
}

#[test]
fn with_no_sdk_to_ask_the_tool_splits_the_set_and_the_launcher_goes_on() {
    let site = Site::new();
    // The launcher cannot see that this script is a replay.
    let collect = |flags: &str| site.launcher(&format!("--json {flags} -- sh -c 'REPLAY'")).succeeds().json();
    let roots = |result: &Value| column(&result["passes"], "root");
    let result = collect(&format!("--output out --pmc {MEMORY}"));
    assert_eq!(roots(&result), json!([site.path("out"), site.path("out/pass_2")]));
    let report = site.launcher("report --json out").succeeds().json();
    let kernel = &report["run"]["kernels"][0];
    assert!(kernel["counters"].as_object().unwrap().keys().eq([
        "FETCH_SIZE",
        "SQ_WAVES",
        "TCC_HIT_sum",
        "TCC_MISS_sum",
        "WRITE_SIZE"
    ]));
    assert_eq!(kernel["launches"], 8, "{report:#}");

    for _ in 0..2 {
        let result = collect(&format!("-d there -o run -f csv --pmc {MEMORY} --pmc GRBM_COUNT"));
        assert_eq!(roots(&result), json!([1, 2, 3].map(|number| site.path(format!("there/pass_{number}")))));
        says(
            &std::fs::read_to_string(site.path("there/pass_3/run_counter_collection.csv")).unwrap(),
            &["WRITE_SIZE"],
        );
    }
}

#[test]
fn what_the_gpu_lacks_is_refused_before_the_application_starts() {
    let site = Site::new();
    site.write("extra.yaml", "rocprofiler-sdk:\n  counters:\n  - name: A\n");
    let sampling = "--pc-sampling-beta-enabled --pc-sampling-method stochastic";
    for (flags, scenario, status, words) in [
        ("--pmc SQ_WAVES --pmc FETCH_SIZ", "", 2, &["unknown_counter", "FETCH_SIZE"]),
        ("--pmc L2CacheHit", "", 2, &["unknown_counter", "L2CacheHit"]),
        ("--pmc A -E extra.yaml", "", 1, &["extra_counters_invalid", "description"]),
        (sampling, "--sampled-elsewhere 7", 1, &["service_unavailable", "--pc-sampling-interval 7"]),
    ] {
        let command =
            format!("--json --output out {flags} -- sh -c 'touch started; \"$@\"' sh REPLAY {scenario}");
        says(&site.launcher(&command).exits(status).stdout, words);
        assert!(!site.path("started").exists() && !site.path("out").exists());
    }
    says(&site.launcher("env --pmc SQ_WAVES --pmc TCC_HIT").exits(2).stderr, &["a run each"]);
}

#[test]
fn options_of_a_thread_trace_that_is_off_get_a_warning_in_every_spelling() {
    let site = Site::new();
    site.write("off.yaml", "jobs:\n  - pmc: [SQ_WAVES]\n    att_consecutive_kernels: 2\n");
    site.write("one_on.yaml", "jobs:\n  - pmc: [SQ_WAVES]\n  - advanced_thread_trace: true\n");
    let warnings = |command: &str| site.launcher(&format!("{command} -- REPLAY")).succeeds().stderr;
    for command in [
        "--dry-run --kernel-trace --att-consecutive-kernels 2",
        "--dry-run --output out --pmc SQ_WAVES --consecutive-kernels 2",
        "--dry-run -i off.yaml",
        "env --hip-trace --consecutive-kernels 2",
    ] {
        says(&warnings(command), &["has no effect: --consecutive-kernels", "add --att"]);
    }
    says(&warnings("--dry-run --kernel-trace --target-cu 3 --activity 8"), &["--target-cu, --activity"]);
    for command in [
        "--dry-run --att --kernel-trace --consecutive-kernels 2",
        "--dry-run -i one_on.yaml --consecutive-kernels 2",
        "profile --dry-run --pmc SQ_WAVES --target-cu 3",
    ] {
        assert!(!warnings(command).contains("no effect"), "{command}");
    }
}

#[test]
fn list_gives_each_gpus_counters_and_methods() {
    let site = Site::new();
    let list = site.launcher("list --json tcc_hit -- REPLAY --gpus 2").succeeds().json();
    assert_eq!((&list["origin"], column(&list["gpus"], "index")), (&json!("synthetic"), json!([0, 1])));
    let gpu = &list["gpus"][1];
    assert_eq!(column(&gpu["counters"], "name"), json!(["TCC_HIT", "TCC_HIT_sum"]));
    let sizes = [16, 1].map(|size| json!([{"name": "DIMENSION_INSTANCE", "size": size}]));
    assert_eq!(column(&gpu["counters"], "dimensions"), json!(sizes));
    assert_eq!(column(&gpu["counters"], "spm"), json!([true, false]));
    assert_eq!(column(&gpu["pc_sampling"], "min_interval"), json!([1, 256]));
    assert_eq!(gpu["spm"], json!({"min_interval": 32, "max_interval": 65504, "step": "multiple_of_32"}));

    let text = site.launcher("replay recording --rocm-7-0 -- $ATT_LAUNCH list").succeeds().stdout;
    says(&text, &["(synthetic", "stochastic, by cycles: a power of two from 256", "no SPM", "\n  SQ_WAVES "]);
    says(
        &site.launcher("-L -- REPLAY").succeeds().stdout,
        &[
            "Counter_Name        :\tSQ_WAVES\n",
            "host_trap",
            "Block               :\tTCC\nDimensions          :\tDIMENSION_INSTANCE[0:15]\n",
        ],
    );
    assert_eq!(site.launcher("list --json").exits(1).json()["error"]["code"], "sdk_not_found");
}

#[test]
fn list_says_whether_a_set_fits_one_pass() {
    let site = Site::new();
    says(&site.launcher("list --pmc SQ_WAVES TCC_HIT -- REPLAY").succeeds().stdout, &["fits one pass"]);
    let set = &site.launcher(&format!("list --json --pmc {MEMORY} -- REPLAY")).succeeds().json()["sets"][0];
    assert_eq!(
        (&set["fits_one_pass"], &set["passes"][1]),
        (&json!(false), &json!(["WRITE_SIZE", "TCC_MISS_sum"]))
    );
}
