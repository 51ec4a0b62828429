//! Selectors, limits, and the care for the user's files.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use att_testkit::{entries, scratch, shared_or_skip};
use serde_json::json;

use crate::export::tables::{csv_table, json_tables, project};
use crate::export::{command, export, fixture};
use crate::support::Run;

const FORMATS: [&str; 4] = ["rocpd", "perfetto", "csv", "json"];

#[test]
fn selectors_choose_the_same_part_in_every_format() {
    let bundle = fixture::bundle();
    for (selectors, counts) in [
        ("", [2, 28, 6, 3]),
        ("--wave se0_sm0_sl1_wv0", [1, 14, 3, 2]),
        ("--iterations 1", [2, 8, 2, 1]),
        ("--iterations 1-2 --wave sl0", [1, 8, 2, 1]),
        ("--cycles 0-110", [1, 1, 0, 0]),
        ("--cycles 215-260 --dispatch 3", [2, 5, 3, 2]),
    ] {
        for format in FORMATS {
            let result = export(bundle.path(), &format!("--json --format {format} {selectors}")).run.json();
            let found = project(&result["dispatches"], "waves instructions iterations counter_values");
            assert_eq!(found, json!([counts]), "{format} {selectors}");
        }
    }
    let tables = json_tables(bundle.path(), "--iterations 1 --wave sl0");
    assert_eq!(project(&tables["instructions"], "time"), json!([[210], [215], [216], [300]]));
}

#[test]
fn a_trace_over_the_limit_ends_at_a_cycle_that_is_announced_and_the_rest_can_be_had() {
    let bundle = fixture::bundle();
    let cut = export(bundle.path(), "--format csv --max-records 10 --json");
    let result = cut.run.json();
    assert_eq!(result["dispatches"][0]["cut"], json!({"cycle": 210, "records": 28, "limit": 10}));
    assert_eq!(result["warnings"][0]["code"], "export_cut");
    assert!(cut.run.stderr.contains("--cycles 210-"), "{}", cut.run.stderr);
    let part = |flags| csv_table(bundle.path(), "instructions", flags).len();
    assert_eq!([part("--max-records 10"), part("--cycles 210-"), part("--max-records 0")], [9, 19, 28]);
    assert_eq!(csv_table(bundle.path(), "iterations", "--max-records 1").len(), 6);
    assert_eq!(json_tables(bundle.path(), "--max-records 10")["warnings"][0]["code"], "export_cut");
}

#[test]
fn a_large_dispatch_gets_what_a_small_one_leaves_of_the_limit() {
    let shared = shared_or_skip!();
    let bundle = shared.capture("gfx950-gemm64marked").expected_bundle().unwrap();
    // This puts the dispatch of 2,748 instructions before those of 12 and 48.
    let folder = |dispatch| bundle.path().join(format!("ui_output_agent_40001_dispatch_{dispatch}"));
    fs::rename(folder(3), folder(0)).unwrap();
    let dispatches = |limit| {
        let result = export(bundle.path(), &format!("--json --format csv --max-records {limit}")).run.json();
        result["dispatches"].clone()
    };
    assert_eq!(project(&dispatches(2808), "instructions cut"), json!([[2748, null], [12, null], [48, null]]));
    assert_eq!(dispatches(1000)[0]["cut"]["limit"], 940);
}

#[test]
fn an_existing_file_or_link_is_never_replaced() {
    let (bundle, folder) = (fixture::bundle(), scratch());
    let (file, link) = (folder.path().join("a"), folder.path().join("b"));
    fs::write(&file, "mine").unwrap();
    std::os::unix::fs::symlink("nowhere", &link).unwrap();
    for (format, path) in FORMATS.iter().flat_map(|format| [(format, &file), (format, &link)]) {
        let refused = command(bundle.path(), path, &format!("--json --format {format}")).exits(1);
        assert_eq!(refused.json()["error"]["code"], "output_exists");
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), "mine");
    assert_eq!(entries(folder.path()), [file, link]);
}

#[test]
fn a_failed_export_names_its_cause_and_leaves_nothing() {
    let (bundle, folder) = (fixture::bundle(), scratch());
    let failure = |name: &str, flags: &str, status| {
        let refused =
            command(bundle.path(), &folder.path().join(name), &format!("--json {flags}")).exits(status);
        assert!(entries(folder.path()).is_empty(), "{name} {flags}");
        refused.json()["error"]["code"].clone()
    };
    assert_eq!(failure("a.txt", "", 2), "usage");
    assert_eq!(failure("a.csv", "--table waves,code", 2), "usage");
    assert_eq!(failure("a.db", "--table waves", 2), "usage");
    assert_eq!(failure("absent/a.csv", "", 1), "not_found");
    for selectors in ["--wave se5", "--cycles 9000-", "--iterations 3", "--dispatch 4"] {
        assert_eq!(failure("a.pftrace", selectors, 1), "nothing_selected", "{selectors}");
    }
    fs::write(bundle.path().join("ui_output_agent_7_dispatch_3/se0_sm0_sl1_wv0.json"), "{\"wave\":").unwrap();
    for name in ["a.db", "a.pftrace", "a.CSV", "a.json"] {
        assert!(failure(name, "", 1).is_string());
    }
}

#[test]
fn a_disk_that_fills_leaves_nothing() {
    let (bundle, folder) = (fixture::bundle(), scratch());
    for format in FORMATS {
        let export = command(bundle.path(), &folder.path().join("a"), &format!("--format {format}"));
        let mut limited = Command::new("sh");
        limited.args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh"]).arg(export.get_program());
        let refused = crate::support::isolate(&mut limited).args(export.get_args()).exits(1);
        assert!(refused.stderr.contains("cannot write"), "{}", refused.stderr);
        assert!(entries(folder.path()).is_empty(), "{format}");
    }
}

#[test]
fn an_interrupted_export_leaves_nothing() {
    let shared = shared_or_skip!();
    let (raw, folder) = (shared.capture("gfx1030-navi2_fifo").raw_copy(), scratch());
    let mut export =
        command(raw.path(), &folder.path().join("a.csv"), "").stdout(Stdio::null()).spawn().unwrap();
    while entries(folder.path()).is_empty() && export.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let process = rustix::process::Pid::from_child(&export);
    rustix::process::kill_process(process, rustix::process::Signal::TERM).unwrap();
    assert_eq!(export.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert!(entries(folder.path()).is_empty());
}

#[test]
fn the_next_export_removes_what_a_killed_one_left() {
    let shared = shared_or_skip!();
    let (raw, folder) = (shared.capture("gfx1030-navi2_fifo").raw_copy(), scratch());
    let mut export =
        command(raw.path(), &folder.path().join("a.csv"), "").stdout(Stdio::null()).spawn().unwrap();
    while entries(folder.path()).is_empty() && export.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    export.kill().unwrap();
    export.wait().unwrap();
    assert!(entries(folder.path())[0].to_str().unwrap().contains("/.att-partial-"));
    command(fixture::bundle().path(), &folder.path().join("b.csv"), "").succeeds();
    assert_eq!(entries(folder.path()), [folder.path().join("b.csv")]);
}

#[test]
fn the_summary_is_labelled_and_cannot_drive_the_terminal() {
    let text = export(fixture::bundle().path(), "--format perfetto").run.stdout;
    assert!(text.contains("2 waves, 28 instruction records") && text.contains("[synthetic"), "{text}");
    assert_eq!((text.lines().count(), text.contains('\u{1b}')), (2, false), "{text}");
}

#[test]
fn a_dispatch_without_waves_or_without_the_chosen_iterations_is_announced() {
    let shared = shared_or_skip!();
    let empty = shared.capture("gfx950-empty").expected_bundle().unwrap();
    for format in FORMATS {
        assert!(
            export(empty.path(), &format!("--format {format}")).run.stderr.contains("has no traced wave")
        );
    }
    let three = shared.capture("gfx950-gemm64marked").expected_bundle().unwrap();
    let result = export(three.path(), "--format csv --iterations 2 --json").run.json();
    assert_eq!(result["dispatches"].as_array().unwrap().len(), 1);
    assert_eq!(project(&result["warnings"], "code"), json!([["no_loop"], ["no_loop"]]));
}
