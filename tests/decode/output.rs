//! Where bundles go, what is left alone, and what can be left out.

use std::fs;

use att_testkit::{entries, scratch};

use crate::decode::{
    UI, assert_same_bundles, bundle_files, decode, demo, files, read_json, three_traces, trace_name,
};
use crate::support::Run;

#[test]
fn the_summary_names_the_kernel_its_hottest_instructions_and_the_folder() {
    let raw = demo();
    let stdout = decode(raw.path()).succeeds().stdout;
    for part in
        [att_demo::KERNEL, "synthetic: modelled", "decoder: builtin", "s_waitcnt", "synthetic_gemm.hip:", UI]
    {
        assert!(stdout.contains(part), "{part} is not in:\n{stdout}");
    }
}

#[test]
fn a_bundle_is_replaced_only_by_force() {
    let raw = demo();
    decode(raw.path()).succeeds();
    let note = raw.path().join(UI).join("note");
    fs::write(&note, "mine").unwrap();
    assert_eq!(decode(raw.path()).arg("--json").exits(1).json()["error"]["code"], "bundle_exists");
    assert_eq!(
        decode(raw.path()).args(["--json", "--keep-existing"]).succeeds().json()["dispatches"][0]["kept"],
        true
    );
    assert!(note.exists());
    assert_eq!(
        decode(raw.path()).args(["--json", "--force"]).succeeds().json()["dispatches"][0]["kept"],
        false
    );
    assert_eq!(fs::read_to_string(note).unwrap(), "mine");
}

#[test]
fn a_users_own_files_under_a_bundles_names_are_left_alone() {
    for name in [format!("stats_{UI}.csv"), format!("{UI}/notes.txt")] {
        let raw = demo();
        let path = raw.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "mine").unwrap();
        assert_eq!(decode(raw.path()).arg("--json").exits(1).json()["error"]["code"], "bundle_exists");
        assert_eq!(fs::read_to_string(path).unwrap(), "mine");
    }
}

#[test]
fn a_second_run_makes_what_is_missing_and_clears_unfinished_work() {
    let (raw, whole) = (three_traces(), scratch());
    decode(raw.path()).arg("--output").arg(whole.path()).succeeds();
    decode(raw.path()).args(["--dispatch-id", "1"]).succeeds();
    let unfinished = raw.path().join(".att-partial-killed");
    fs::create_dir_all(unfinished.join("bundle-scratch")).unwrap();
    let result = decode(raw.path()).arg("--json").succeeds().json();
    assert_eq!([0, 1].map(|dispatch| result["dispatches"][dispatch]["kept"] == true), [true, false]);
    assert!(!unfinished.exists());
    assert_same_bundles(raw.path(), whole.path());
    assert_eq!(
        decode(raw.path()).args(["--json", "--dispatch-id", "9"]).exits(1).json()["error"]["hint"],
        "it has 1, 2"
    );
}

#[test]
fn bundles_lie_at_the_top_for_one_process_and_in_their_folders_for_several() {
    let root = scratch();
    att_demo::write_capture(&root.path().join("node-1"), att_demo::Variant::Slow).unwrap();
    let (one, two) = (scratch(), scratch());
    decode(root.path()).arg("--output").arg(one.path()).succeeds();
    assert!(one.path().join(UI).is_dir());
    att_demo::write_capture(&root.path().join("node-2"), att_demo::Variant::Tuned).unwrap();
    decode(root.path()).arg("--output").arg(two.path()).succeeds();
    assert!(["node-1", "node-2"].iter().all(|process| two.path().join(process).join(UI).is_dir()));
    assert_same_bundles(one.path(), &two.path().join("node-1"));
}

#[test]
fn forks_that_share_a_folder_and_their_ids_do_not_clash() {
    let raw = three_traces();
    for path in entries(raw.path()) {
        if let Some(rest) = path.file_name().unwrap().to_str().unwrap().strip_prefix("1_") {
            fs::copy(&path, raw.path().join(format!("2_{rest}"))).unwrap();
        }
    }
    decode(raw.path()).succeeds();
    assert_same_bundles(&raw.path().join("process-1"), &raw.path().join("process-2"));
}

#[test]
fn one_trace_file_decodes_with_the_code_object_beside_it() {
    let raw = three_traces();
    let result = decode(&raw.path().join(trace_name(1, 1))).arg("--json").succeeds().json();
    assert_eq!(result["dispatches"][0]["engines"].as_array().unwrap().len(), 1);
    assert_eq!(result["dispatches"][0]["engines"][0]["without_pc"], 0);
    assert!(raw.path().join(UI).join("se1_sm0_sl0_wv0.json").exists());
}

#[test]
fn leaving_out_waves_changes_nothing_else() {
    let raw = three_traces();
    let [all, none, some] =
        [&[][..], &["--stats-only"], &["--waves", "se1_sm2,se0_sm0_sl0_wv0"]].map(|flags| {
            let output = scratch();
            decode(raw.path())
                .args(["--dispatch-id", "1"])
                .args(flags)
                .arg("--output")
                .arg(output.path())
                .succeeds();
            output
        });
    let wave_files = |root: &att_testkit::TempDir| {
        files(&root.path().join(UI)).into_keys().filter(|name| name.contains("_wv")).collect::<Vec<_>>()
    };
    let chosen = wave_files(&all)
        .into_iter()
        .filter(|name| name.starts_with("se1_sm2_") || name == "se0_sm0_sl0_wv0.json");
    assert_eq!((wave_files(&none), wave_files(&some)), (Vec::new(), chosen.collect()));
    for partial in [&none, &some] {
        for (name, path) in bundle_files(partial.path())
            .iter()
            .filter(|(name, _)| !name.contains("wstates") && !name.contains("filenames"))
        {
            assert!(fs::read(path).unwrap() == fs::read(all.path().join(name)).unwrap(), "{name}");
        }
        assert_eq!(read_json(partial.path().join("att_info_agent_1_dispatch_1.json"))["partial"], true);
    }
}

#[test]
fn source_snapshots_outlive_the_source_and_can_come_from_a_named_folder() {
    let (raw, elsewhere) = (demo(), scratch());
    let (source, moved) =
        (raw.path().join(att_demo::SOURCE_FILE), elsewhere.path().join(att_demo::SOURCE_FILE));
    let snapshot = || {
        fs::read_to_string(att_bundle::snapshots::read(&raw.path().join(UI)).pop_first().unwrap().1).unwrap()
    };
    let text = fs::read_to_string(&source).unwrap();
    fs::rename(&source, moved).unwrap();
    decode(raw.path()).succeeds();
    assert!(!raw.path().join(UI).join("snapshots.json").exists());
    decode(raw.path()).arg("--force").arg("--source-dir").arg(elsewhere.path()).succeeds();
    assert_eq!(snapshot(), text);
    fs::write(source, "edited since").unwrap();
    decode(raw.path()).arg("--force").succeeds();
    assert_eq!(snapshot(), text);
}
