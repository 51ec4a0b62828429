//! One scan: every command finds the same dispatches, each once, however the files lie.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use att_demo::Variant;
use att_testkit::{entries, scratch, shared_or_skip};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use super::{Demo, Root, entry, on, tree};
use crate::support::{BINARY, Run, att_launch, isolate};

/// Each of the demo's dispatches has this many.
const WAVES: usize = 32;

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    Command::new("cp").arg("-rT").args([from, to]).succeeds();
}

fn recording(variant: Variant) -> att_testkit::TempDir {
    let folder = scratch();
    att_demo::write_capture(folder.path(), variant).unwrap();
    folder
}

fn root(variant: Variant) -> Root {
    Root::capture("", recording(variant).path(), "")
}

fn ui_folder(root: &Path) -> PathBuf {
    entries(root).into_iter().find(|path| path.join("filenames.json").exists()).unwrap()
}

/// Asserts that every command finds `count` dispatches, and returns the report's rows and all that was said.
#[track_caller]
fn finds(path: &Path, count: usize) -> (Value, [String; 4]) {
    let output = scratch();
    let run = |command, flags| on(command, path, flags).arg("--json").current_dir(&output).succeeds();
    let runs = [
        run("report", ""),
        run("validate", "--raw"),
        run("view", ""),
        run("export", "--table waves --output waves.csv"),
    ];
    let found = runs.each_ref().map(|run| run.json()["dispatches"].as_array().unwrap().len());
    assert_eq!(found, [count; 4], "report, validate, view and export");
    assert_eq!(
        fs::read_to_string(output.path().join("waves.csv")).unwrap().lines().count(),
        1 + count * WAVES
    );
    let rows = runs[0].json()["dispatches"].clone();
    assert!(rows.as_array().unwrap().iter().all(|row| row["outlier"] == false));
    (rows, runs.map(|run| run.stdout + &run.stderr))
}

#[test]
fn a_second_decode_adds_no_dispatch() {
    let (slow, tuned, injected) = (recording(Variant::Slow), recording(Variant::Tuned), scratch());
    let exports = att_launch(["env", "--output"]).arg(injected.path()).succeeds().stdout;
    let script = format!("{exports}\"$0\" replay \"$1\" && \"$0\" replay \"$2\"");
    isolate(&mut Command::new("sh"))
        .args(["-c", &script, BINARY])
        .args([slow.path(), tuned.path()])
        .succeeds();
    on("decode", injected.path(), "").succeeds();
    finds(injected.path(), 2);

    let root = root(Variant::Slow);
    on("decode", &root.process(), "").succeeds();
    finds(&root.path, 1);
}

#[test]
fn a_renamed_or_copied_bundle_is_still_its_dispatch() {
    let root = root(Variant::Slow);
    let ui = ui_folder(&root.path);
    fs::rename(&ui, root.path.join("before")).unwrap();
    finds(&root.path, 1);
    on("decode", &root.path, "").succeeds();
    copy(&ui, &PathBuf::from(format!("{}_old", ui.display())));
    copy(&root.process(), &root.path.join("backup"));
    assert_eq!(
        on("report", &root.path, "--json").succeeds().json()["dispatches"].as_array().unwrap().len(),
        1
    );
    fs::remove_dir_all(root.path.join("backup")).unwrap();
    assert!(finds(&root.path, 1).1[1].contains("duplicate_dispatch"));
}

#[test]
fn merged_roots_and_the_twins_of_macos_add_none() {
    let (merged, other) = (root(Variant::Slow), root(Variant::Tuned));
    copy(&other.path, &merged.path);
    on("decode", &merged.path, "").succeeds();
    let twins = merged.path.join("__MACOSX").join(ui_folder(&other.path).file_name().unwrap());
    fs::create_dir_all(&twins).unwrap();
    fs::write(twins.join("._code.json"), "x").unwrap();
    assert_eq!(finds(&merged.path, 2).0[0]["folder"], Value::Null);
}

#[test]
fn a_link_to_a_capture_is_followed_once() {
    let (slow, tuned, sweep) = (root(Variant::Slow), root(Variant::Tuned), scratch());
    symlink(&slow.path, sweep.path().join("a")).unwrap();
    copy(&tuned.path, &sweep.path().join("b"));
    for (name, target) in [("again", "b"), ("b/circle", ".."), ("up", "/")] {
        symlink(target, sweep.path().join(name)).unwrap();
    }
    let (rows, _) = finds(sweep.path(), 2);
    assert_eq!([&rows[0]["folder"], &rows[1]["folder"]], ["a", "b"]);
}

#[test]
fn the_runs_of_a_sweep_are_named_by_folder_and_none_is_an_outlier() {
    let sweep = scratch();
    for (name, variant) in [("a", Variant::Slow), ("b", Variant::Slow), ("c", Variant::Tuned)] {
        on("decode", recording(variant).path(), "--output").arg(sweep.path().join(name)).succeeds();
    }
    let (rows, _) = finds(sweep.path(), 3);
    assert_eq!([0, 1, 2].map(|row| &rows[row]["folder"]), ["a", "b", "c"]);
    assert!(on("report", sweep.path(), "").succeeds().stdout.contains("folder"));
}

#[test]
fn every_command_looks_equally_deep_and_says_what_lay_beyond() {
    let top = scratch();
    att_demo::write_capture(&top.path().join("1/2/3/4/5/6/7/8"), Variant::Slow).unwrap();
    att_demo::write_capture(&top.path().join("a/2/3/4/5/6/7/8/9"), Variant::Tuned).unwrap();
    let decoded = on("decode", top.path(), "--json").succeeds().json();
    assert_eq!(
        (decoded["dispatches"].as_array().unwrap().len(), &decoded["warnings"][0]["code"]),
        (1, &json!("too_deep"))
    );
    assert!(finds(top.path(), 1).1.iter().all(|said| said.contains("a/2/3/4/5/6/7/8/9")));
}

#[test]
fn raw_files_may_be_compressed_with_gzip() {
    let demo = Demo::raw();
    let expected = on("report", &demo.root, "").succeeds().stdout;
    for file in [entry(&demo.root, ".att"), entry(&demo.root, ".out")] {
        let packed = File::create(file.with_added_extension("gz")).unwrap();
        let mut packed = flate2::write::GzEncoder::new(packed, flate2::Compression::fast());
        packed.write_all(&fs::read(&file).unwrap()).and_then(|()| packed.try_finish()).unwrap();
        fs::remove_file(file).unwrap();
    }
    for path in [entry(&demo.root, ".att.gz"), demo.root.clone()] {
        assert_eq!(on("report", &path, "").succeeds().stdout, expected);
    }
    on("decode", &demo.root, "").succeeds();
    finds(&demo.root, 1);
}

#[test]
fn a_stray_copy_of_a_trace_is_no_dispatch() {
    let root = root(Variant::Slow);
    let trace = entry(&root.process(), ".att");
    let stray = format!("{} (1).att", trace.file_stem().unwrap().display());
    for folder in [root.process(), root.path.clone()] {
        fs::copy(&trace, folder.join(&stray)).unwrap();
    }
    assert!(finds(&root.path, 1).1.iter().all(|said| said.contains(&stray)));
}

/// Writes a zip file of members with their bytes.
fn zip_of(members: impl IntoIterator<Item = (String, Vec<u8>)>, path: &Path) {
    let mut zip = zip::ZipWriter::new(File::create(path).unwrap());
    for (name, bytes) in members {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap();
}

#[test]
fn a_zip_file_is_read_within_the_limits_of_an_archive() {
    let demo = Demo::decoded();
    let archive = demo.outer.path().join("sent.zip");
    for separator in ["/", "\\"] {
        let members =
            tree(&demo.root).into_iter().map(|(path, bytes)| (format!("top/{}", path.display()), bytes));
        let members = members.chain([("__MACOSX/top/._journal.jsonl".to_owned(), vec![0])]);
        zip_of(members.map(|(name, bytes)| (name.replace('/', separator), bytes)), &archive);
        finds(&archive, 1);
    }
    on("decode", &archive, "").succeeds();
    assert!(demo.outer.path().join("sent").join(demo.ui().file_name().unwrap()).is_dir());

    let code = |limit: &str| {
        on("validate", &archive, "").env("ATT_LAUNCH_UNPACK_LIMIT_MIB", limit).exits(1).json()["error"]["code"].clone()
    };
    assert_eq!(code("0"), "archive_too_large");
    File::options().write(true).open(&archive).unwrap().set_len(5000).unwrap();
    assert_eq!(code(""), "archive_invalid");
    for name in ["../out", "/out", "a\\..\\..\\out"] {
        zip_of([(name.to_owned(), vec![1])], &archive);
        assert_eq!(code(""), "archive_unsafe", "{name}");
    }
    let mut zip = zip::ZipWriter::new(File::create(&archive).unwrap());
    zip.add_symlink("link", "../out", SimpleFileOptions::default()).unwrap();
    zip.finish().unwrap();
    assert_eq!(code(""), "archive_unsafe");
}

#[test]
fn an_empty_dispatch_among_others_is_named() {
    let archive = shared_or_skip!().capture("gfx1100-syncwmma").folder.join("expected/bundle.tar.zst");
    let folder = scratch();
    let stderr = on("view", &archive, "").current_dir(&folder).succeeds().stderr;
    assert!(stderr.contains("dispatch 2: no wave with instructions"), "{stderr}");
}

#[test]
fn a_bundle_of_pc_samples_is_named_as_such() {
    let demo = Demo::decoded();
    let index =
        json!({"pc_sampling": true, "thread_trace": false, "wave_filenames": null, "version": "3.1.0"});
    fs::write(demo.ui().join("filenames.json"), index.to_string()).unwrap();
    for command in ["report", "validate", "view", "window"] {
        let result = on(command, &demo.ui(), "--json").current_dir(&demo.outer).exits(1).json();
        assert_eq!(result["error"]["code"], "pc_samples", "{command}");
    }
}

#[test]
fn a_warning_that_many_dispatches_share_is_printed_once() {
    let demo = Demo::raw();
    let root = Root::capture("--launch 1-9", &demo.root, "--launches 9");
    let run = on("export", &root.path, "--output all.csv --max-records 9 --json")
        .current_dir(&root.outer)
        .succeeds();
    assert_eq!(run.json()["warnings"].as_array().unwrap().len(), 9);
    let warnings: Vec<_> = run.stderr.lines().filter(|line| line.starts_with("warning:")).collect();
    assert!(matches!(warnings[..], [only] if only.ends_with("(and 8 more like it)")), "{warnings:?}");
}
