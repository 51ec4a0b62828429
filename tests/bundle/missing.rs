//! A capture that has lost files: that is said, and the fuller of raw trace and bundle is read.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use att_testkit::entries;
use serde_json::{Value, json};

use crate::bundle::{Demo, Root, entry, on, pack_and_unpack};
use crate::support::Run;

/// Four engines with 56 waves, 24 of them on engine 2.
fn four_engines() -> Option<Root> {
    let shared = att_testkit::Shared::find()?;
    Some(Root::capture("--shader-engine-mask 0xF", &shared.capture("gfx950-triton_gemm_after").folder, ""))
}

fn engine_2(root: &Root) -> PathBuf {
    entry(&root.process(), "engine_2_")
}

fn remove_bundles(root: &Path) {
    for path in entries(root).into_iter().filter(|path| path.to_str().unwrap().contains("_agent_")) {
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }
}

fn coverage(path: &Path) -> Value {
    let coverage = &on("report", path, "--json").succeeds().json()["coverage"];
    json!([coverage["waves"], coverage["complete"]])
}

#[test]
fn a_whole_bundle_is_read_and_kept_where_a_raw_file_is_missing_or_cut() {
    for is_cut in [false, true] {
        let Some(root) = four_engines() else { return };
        match is_cut {
            true => File::options().write(true).open(engine_2(&root)).unwrap().set_len(100_001).unwrap(),
            false => fs::remove_file(engine_2(&root)).unwrap(),
        }
        assert_eq!(coverage(&root.path), json!([56, true]));
        assert!(on("report", &root.path, "").succeeds().stderr.contains("shader engine 2 is missing or cut"));
        let (result, copy, _kept) = pack_and_unpack(&root.path, "--raw --allow-invalid");
        assert_eq!(
            (&result["warnings"][0]["code"], coverage(&copy)),
            (&json!("bundle_kept"), json!([56, true]))
        );

        // As rocprofv3 would have left it.
        fs::remove_file(entry(&root.path, "att_info_")).unwrap();
        fs::remove_file(root.process().join("journal.jsonl")).unwrap();
        assert_eq!(coverage(&root.path), json!([56, true]));
    }
}

#[test]
fn a_file_that_the_journal_names_is_missed_by_every_command() {
    let Some(root) = four_engines() else { return };
    let (trace, away) = (engine_2(&root), root.outer.path().join("away"));
    fs::rename(&trace, &away).unwrap();
    remove_bundles(&root.path);
    assert_eq!(coverage(&root.path), json!([32, false]));
    for (command, flags) in [
        ("validate", "--raw --text"),
        ("package", "--raw"),
        ("export", "--output table.csv"),
        ("decode", ""),
        ("validate", "--text"),
        ("package", "--archive all.tgz"),
    ] {
        let run = on(command, &root.path, flags).current_dir(&root.outer).succeeds();
        assert!((run.stdout + &run.stderr).contains("is missing: the journal says"), "{command} {flags}");
    }
    assert_eq!(coverage(&root.path.join(ui_name(&root))), json!([32, false]));

    // Now it is the bundle that has less.
    fs::rename(&away, &trace).unwrap();
    assert_eq!(coverage(&root.path), json!([56, true]));
    on("window", &root.path, "--wave se2_sm0_sl0_wv0").succeeds();
}

#[test]
fn a_file_that_has_lost_all_its_data_is_not_taken_for_an_idle_engine() {
    for length in [0, 3, 8] {
        let Some(root) = four_engines() else { return };
        File::options().write(true).open(engine_2(&root)).unwrap().set_len(length).unwrap();
        assert_eq!(coverage(&root.path), json!([56, true]), "the bundle is whole");
        remove_bundles(&root.path);
        assert_eq!(coverage(&root.path), json!([32, false]), "{length} bytes");
        let run = on("validate", &root.path, "--raw --text").succeeds();
        assert!(run.stdout.contains(&format!("is cut short: it has {length} of the")), "{}", run.stdout);
    }
}

fn ui_name(root: &Root) -> String {
    let stats = entry(&root.path, "stats_");
    stats.file_stem().unwrap().to_str().unwrap().trim_start_matches("stats_").to_owned()
}

#[test]
fn a_dispatch_or_a_process_that_has_lost_all_its_files_is_missed_too() {
    let demo = Demo::raw();
    for (flags, application) in [("--dispatch 1,2", ""), ("", "--children 1")] {
        let root = Root::capture(flags, &demo.root, application);
        remove_bundles(&root.path);
        entries(&root.path).iter().filter(|path| path.is_dir()).for_each(|folder| remove_bundles(folder));
        fs::remove_file(entry(&root.process(), ".att")).unwrap();
        for (command, flags) in [("report", ""), ("validate", "--raw --text"), ("decode", "")] {
            let run = on(command, &root.path, flags).succeeds();
            assert!((run.stdout + &run.stderr).contains("lacks the .att files of dispatch 1,"), "{command}");
        }
    }
}

#[test]
fn one_named_trace_file_misses_no_other() {
    let Some(root) = four_engines() else { return };
    assert_eq!(coverage(&engine_2(&root)), json!([24, true]));
}
