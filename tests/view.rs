//! `demo` and `view` as commands. What the page does in a browser is tested in `viewer/tests`.

use std::fs;
use std::path::Path;

use crate::support::{BINARY, Finished, Run, att_launch};
use att_demo::{SOURCE_FILE, Variant};
use att_testkit::{entries, scratch};

fn run_in(folder: &Path, words: &[&str], status: i32) -> Finished {
    att_launch(words).current_dir(folder).exits(status)
}

#[test]
fn the_demo_runs_twice_says_synthetic_and_ends_by_naming_its_page() {
    let folder = scratch();
    let here = folder.path().canonicalize().unwrap();
    let first = att_launch(["demo"]).current_dir(&here).env("ROCP_ATT_KERNEL_REGEX", "other").succeeds();
    assert!(first.stdout.contains("synthetic: modelled"), "{}", first.stdout);
    let page = here.join("att-demo/view.html");
    assert!(first.stdout.ends_with(&format!("{}\n", page.display())), "{}", first.stdout);
    assert!(fs::read_to_string(page).unwrap().contains("<title>att-demo (synthetic"));

    let bundle =
        entries(&here.join("att-demo")).into_iter().find(|path| path.join("code.json").exists()).unwrap();
    assert!(fs::read_to_string(bundle.join(format!("source_0_{SOURCE_FILE}"))).unwrap().contains("PREFETCH"));

    let second = run_in(&here, &["demo", "--json"], 0).json();
    assert_eq!(second["page"], here.join("att-demo.2/view.html").to_str().unwrap());
    let refused = run_in(&here, &["demo", "--json", "--output", "att-demo"], 1).json();
    assert_eq!(refused["error"]["code"], "output_not_empty");
}

#[test]
fn a_captures_summary_counts_the_instructions_of_its_report_and_page_and_records_are_named_so() {
    let folder = scratch();
    att_demo::write_capture(&folder.path().join("recording"), Variant::Slow).unwrap();
    let summary = run_in(folder.path(), &["--output", "demo", "--", BINARY, "replay", "recording"], 0).stderr;
    assert!(summary.contains("32 waves and 37,920 instructions"), "{summary}");
    let page = run_in(folder.path(), &["view", "demo"], 0).stdout;
    assert!(page.contains("holds 37,920 of 37,920 instructions"), "{page}");
    let report = run_in(folder.path(), &["report", "--json", "demo"], 0).json();
    assert_eq!(report["coverage"]["instructions"], 37_920);

    // Each of the 1,024 barriers is two records.
    for command in
        [&["validate", "--text", "demo"][..], &["export", "--text", "demo", "--output", "demo.csv"]]
    {
        let text = run_in(folder.path(), command, 0).stdout;
        assert!(text.contains("38,944 instruction records"), "{text}");
    }
    let checked = run_in(folder.path(), &["validate", "--json", "demo"], 0).json();
    assert_eq!(checked["dispatches"][0]["instructions"], 38_944);
}

#[test]
fn the_report_advises_the_fix_and_the_diff_confirms_it() {
    let folder = scratch();
    att_demo::write_capture(&folder.path().join("slow"), Variant::Slow).unwrap();
    att_demo::write_capture(&folder.path().join("tuned"), Variant::Tuned).unwrap();
    let report = run_in(folder.path(), &["report", "--json", "slow"], 0).json();
    assert_eq!(report["findings"][0]["rule"], "load_used_at_once");
    assert_eq!(report["coverage"]["workgroups"], 8);
    assert_eq!(report["matrix"]["longest_queueing"], 0);
    assert_eq!(report["occupancy"]["limit"], 2.0);
    let diff = run_in(folder.path(), &["diff", "--json", "slow", "tuned"], 0).json();
    assert_eq!(diff["kernels"][0]["verdict"], "faster");
    assert_eq!(diff["kernels"][0]["classes"][0]["class"], "wait-vmem");
}

#[test]
fn view_replaces_no_file_and_leaves_none_when_it_fails() {
    let folder = scratch();
    att_demo::write_capture(&folder.path().join("gemm"), Variant::Slow).unwrap();
    fs::write(folder.path().join("gemm.html"), "mine").unwrap();
    for (words, status, code) in [
        (&["gemm", "--output", "gemm.html"][..], 1, "output_exists"),
        (&["absent"], 1, "not_found"),
        (&["gemm", "--kernel", "other"], 1, "nothing_selected"),
        (&["gemm", "--max-instructions", "99000000"], 2, "usage"),
    ] {
        let failed = run_in(folder.path(), &[&["view", "--json"], words].concat(), status).json();
        assert_eq!(failed["error"]["code"], code);
    }
    assert_eq!(entries(folder.path()).len(), 2);

    let written = run_in(folder.path(), &["view", "--json", "gemm/", "--max-instructions", "100"], 0).json();
    assert!(written["output"].as_str().unwrap().ends_with("/gemm-2.html"));
    assert_eq!(written["dispatches"][0]["embedded_instructions"], 100, "a first wave is cut to fit");
    assert_eq!(written["dispatches"][0]["waves_left_out"].as_array().unwrap().len(), 32);
    assert_eq!(fs::read_to_string(folder.path().join("gemm.html")).unwrap(), "mine");
}

#[test]
fn a_run_without_waves_gets_a_page_whose_limit_spares_the_launches() {
    let folder = scratch();
    att_demo::write_application(&folder.path().join("app"), Variant::Slow).unwrap();
    let application = [BINARY, "replay", "--as-recorded", "app"];
    run_in(
        folder.path(),
        &[&["--output", "run", "--kernel-trace", "--hip-trace", "--"][..], &application].concat(),
        0,
    );
    let report = run_in(folder.path(), &["report", "--json", "run"], 0).json();
    let sum = |list: &str, key: &str| -> u64 {
        report["run"][list].as_array().unwrap().iter().map(|entry| entry[key].as_u64().unwrap()).sum()
    };
    let (launches, calls) = (sum("kernels", "launches"), sum("calls", "calls"));
    assert!(calls > launches);

    let limit = (2 * launches).to_string();
    let written = run_in(folder.path(), &["view", "--json", "run", "--max-events", &limit], 0).json();
    assert_eq!(written["run"]["events"], launches + calls);
    assert_eq!(written["run"]["embedded_events"], 2 * launches);
    let left_out = format!("the last {} of {calls} hip_api events", calls - launches);
    assert_eq!(written["run"]["left_out"], serde_json::json!([left_out]));
    assert_eq!(written["warnings"][0]["code"], "page_limit");

    let refused = run_in(folder.path(), &["view", "--json", "run", "--wave", "se0"], 1).json();
    assert_eq!(refused["error"]["code"], "no_trace");
}
