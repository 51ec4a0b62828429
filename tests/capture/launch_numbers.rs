//! `--launch` and `--dispatch-id` mean the same when capturing and when reading.

use std::fs;

use serde_json::{Value, json};

use crate::capture::site::{Site, column, says};
use crate::support::Run;

/// Two kernels take turns, so the GEMM's launches 2, 3 and 6 have the dispatch ids 3, 5 and 11.
fn site() -> Site {
    let site = Site::new();
    let (manifest, _) = site.capture("--kernel-regex gemm --launch 2,3,6", "--kernel _Z5otherv", 0);
    assert_eq!(column(&manifest["dispatches"], "dispatch_id"), json!([3, 5, 11]));
    assert_eq!([&manifest["dispatch"], &manifest["options"]["dispatch"]], ["2-3,6", "2-3,6"]);
    site
}

/// The JSON result, and the notes on stderr.
fn read(site: &Site, words: &str) -> (Value, String) {
    let finished = site.launcher(&format!("{words} --json")).succeeds();
    (finished.json(), finished.stderr.lines().filter(|line| line.starts_with("note:")).collect())
}

#[test]
fn reading_takes_either_number_and_says_how_it_read_an_ambiguous_one() {
    let site = site();
    for (flags, id, note) in [
        ("--launch 3", 5, ""),
        ("--dispatch-id 3", 3, ""),
        ("--dispatch 5", 5, ""),
        ("--dispatch 6", 11, "note: took launch 6 (dispatch id 11), as no trace has dispatch id 6"),
        ("--dispatch 3", 3, "note: took dispatch id 3; for launch 3 (dispatch id 5), use --launch 3"),
    ] {
        let (report, notes) = read(&site, &format!("report out {flags}"));
        assert_eq!((&report["dispatch"]["id"], notes.as_str()), (&json!(id), note), "{flags}");
        let (window, notes) = read(&site, &format!("window out {flags}"));
        assert_eq!((&window["dispatch_id"], notes.as_str()), (&json!(id), note), "{flags}");
    }
    for words in ["report out --launch 5", "report out --dispatch-id 6", "decode out --launch 5"] {
        says(&site.launcher(words).exits(1).stderr, &["no traced dispatch", "--dispatch-id 11 --launch 6"]);
    }
    assert_eq!(site.launcher("window out --dispatch 4").exits(1).json()["error"]["code"], "no_such_dispatch");
    let (decoded, _) = read(&site, "decode out --launch 3 --output again");
    assert_eq!(column(&decoded["dispatches"], "dispatch_id"), json!([5]));
}

#[test]
fn a_launch_number_does_not_take_another_process_s_dispatch_of_the_same_id() {
    let site = site();
    fs::create_dir(site.path("both")).unwrap();
    fs::rename(site.path("out"), site.path("both/a")).unwrap();
    site.capture("--kernel-regex gemm --launch 5", "", 0);
    fs::rename(site.path("out"), site.path("both/b")).unwrap();

    let (decoded, _) = read(&site, "decode both --launch 5 --output again");
    assert_eq!(column(&decoded["dispatches"], "launch"), json!([5]));
    let (window, _) = read(&site, "window both --launch 3");
    assert!(window["ui_directory"].as_str().unwrap().starts_with("a/"), "{window}");
}

#[test]
fn a_kernel_that_ran_untraced_is_named_as_such() {
    let refusal = site().launcher("report out --kernel other").exits(1).stderr;
    says(&refusal, &["other() ran, but was not traced", "capture again with --kernel-regex other"]);
}

#[test]
fn each_side_of_a_diff_takes_either_number() {
    let site = site();
    for (flags, ids) in [
        ("--before-launch 3 --after-dispatch-id 3", [5, 3]),
        ("--before-dispatch-id 11 --after-launch 2", [11, 3]),
        ("--before-dispatch 2 --launch 3", [3, 5]),
    ] {
        let diff = &read(&site, &format!("diff out out {flags}")).0["kernels"][0];
        assert_eq!([&diff["before"]["dispatch"]["id"], &diff["after"]["dispatch"]["id"]], ids, "{flags}");
    }
    let (_, notes) = read(&site, "diff out out --before-dispatch 6 --after-dispatch 3");
    says(&notes, &["before: took launch 6 ", "after: took dispatch id 3;", "use --after-launch 3"]);
    says(&site.launcher("diff out out --after-launch 5").exits(1).stderr, &["after: no traced dispatch"]);
    let text = site.launcher("diff out out --before-launch 2").succeeds().stdout;
    says(&text, &["After: ", "averaged with 3, 5"]);
}

#[test]
fn launch_is_neither_the_launcher_option_nor_the_replays_launches() {
    let site = Site::new();
    assert_eq!(site.traced("launch", "--launch 2 --dispatch 10", "--launches 10"), json!([2, 10]));
    let mut env = site.launcher("env --json --launch 4 --launcher /bin/true");
    let result = env.env("ROCP_ATT_LAUNCH", "9").succeeds().json();
    let variables = &result["variables"];
    assert_eq!([&variables["ROCP_ATT_DISPATCH"], &variables["ROCP_ATT_LAUNCHER"]], ["4", "/bin/true"]);
    assert_eq!(result["unset"], json!(["ROCP_ATT_LAUNCH"]), "the variable must not outrank the flag");
}
