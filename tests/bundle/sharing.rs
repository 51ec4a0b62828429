//! What is made for sharing holds the capture and nothing else.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use att_testkit::{entries, scratch, shared_or_skip};
use serde_json::json;

use crate::bundle::{Demo, Root, on, pack_and_unpack, tree, without_disassembler};
use crate::support::{Run, files_holding};

fn names(folder: &Path) -> Vec<String> {
    tree(folder).into_iter().map(|(path, _)| path.display().to_string()).collect()
}

fn code_objects(folder: &Path) -> Vec<String> {
    let ids =
        names(folder).into_iter().filter_map(|name| Some(name.split_once("code_object_id_")?.1.to_owned()));
    ids.collect()
}

#[test]
fn a_secret_is_never_stored_and_an_archive_holds_no_arguments() {
    let (demo, work) = (Demo::raw(), scratch());
    let program = work.path().join("app");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bundle/app.c");
    let include = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/replay/include");
    std::process::Command::new("cc")
        .arg(source)
        .arg("-I")
        .arg(include)
        .args(["-ldl", "-o"])
        .arg(&program)
        .succeeds();
    let application =
        format!("-- {} --hf-token=FAKE1 --db s3://me:FAKE2@host --model PRIVATE", program.display());
    let root = Root::capture("", &demo.root, &application);
    assert_eq!(files_holding(&root.path, "FAKE"), [""; 0].map(Path::new));
    assert_eq!(files_holding(&root.path, "PRIVATE").len(), 3, "the manifest, the journal and the database");

    for flags in ["", "--raw"] {
        let (_, copy, _kept) = pack_and_unpack(&root.path, flags);
        assert_eq!(files_holding(&copy, "PRIVATE"), [""; 0].map(Path::new));
        assert_eq!(files_holding(&copy, program.to_str().unwrap()).len(), 2, "the program's name stays");
        on("validate", &copy, "").succeeds();
        assert_eq!(on("report", &copy, "").succeeds().stdout, on("report", &root.path, "").succeeds().stdout);
    }
    let outputs = scratch();
    for name in ["a.db", "a.pftrace", "a.json", "a.csv"] {
        on("export", &root.path, "--output").arg(outputs.path().join(name)).succeeds();
    }
    assert_eq!(files_holding(outputs.path(), "PRIVATE"), [""; 0].map(Path::new));
}

#[test]
fn an_older_root_and_rocprofv3s_files_lose_their_arguments_too() {
    let shared = shared_or_skip!();
    let released = att_testkit::unpack(&shared.0.join("released/95d085f.tar.zst"));
    let root = released.path().join("95d085f/two-processes");
    assert_eq!(files_holding(&root, "recorded").len(), 5);
    assert_eq!(files_holding(&pack_and_unpack(&root, "").1, "recorded"), [""; 0].map(Path::new));

    let capture = shared.capture("gfx942-aster_barrier");
    let raw = capture.raw_copy();
    let database = fs::read(capture.folder.join("published/3466204_results.db")).unwrap();
    fs::write(raw.path().join("3466204_results.db"), database).unwrap();
    let json = fs::read(shared.0.join("recordings/pcs-vcopy-gfx942/ps_file_results.json")).unwrap();
    fs::write(raw.path().join("3466204_results.json"), json).unwrap();
    let (_, copy, _kept) = pack_and_unpack(raw.path(), "--raw");
    assert_eq!(names(&copy).iter().filter(|name| name.contains("_results.")).count(), 2);
    for argument in ["--num-iters", "\"-n\""] {
        assert_eq!(
            [raw.path(), &copy].map(|folder| files_holding(folder, argument).len()),
            [1, 0],
            "{argument}"
        );
    }
    assert_eq!(on("report", &copy, "").succeeds().stdout, on("report", raw.path(), "").succeeds().stdout);
}

#[test]
fn of_a_project_folder_only_the_capture_is_packed() {
    let demo = Demo::raw();
    fs::remove_file(demo.root.join(att_demo::SOURCE_FILE)).unwrap();
    let capture = names(&demo.root);
    for name in [".env", ".git/config", "data/train.csv", "results.json", "train.py"] {
        fs::create_dir_all(demo.root.join(name).parent().unwrap()).unwrap();
        fs::write(demo.root.join(name), "{}").unwrap();
    }
    let (result, copy, _kept) = pack_and_unpack(&demo.root, "--raw");
    for added in ["att_raw_package.json", "disassembly.json.gz"] {
        fs::remove_file(copy.join(added)).unwrap();
    }
    assert_eq!(names(&copy), capture);
    assert_eq!(result["left_out"], json!([".env", ".git", "data", "results.json", "train.py"]));
    assert!(result["warnings"].to_string().contains(".env, .git, data"));
}

#[test]
fn the_users_files_in_a_root_of_ours_are_packed_unless_they_are_hidden() {
    let root = Root::capture("", &Demo::raw().root, "");
    fs::create_dir(root.path.join("plots")).unwrap();
    for name in ["NOTES.md", "plots/a.svg", "plots/.key", ".env", "../beside.txt"] {
        fs::write(root.path.join(name), "a note of my own").unwrap();
    }
    let (result, copy, _kept) = pack_and_unpack(root.outer.path(), "");
    assert_eq!(
        files_holding(&copy, "a note of my own"),
        ["root/NOTES.md", "root/plots/a.svg"].map(|name| copy.join(name))
    );
    assert_eq!(result["left_out"], json!(["beside.txt", "root/.env", "root/plots/.key"]));
}

#[test]
fn a_link_that_came_with_a_capture_brings_in_no_file_of_the_readers() {
    let demo = Demo::decoded();
    fs::create_dir(demo.outer.path().join("keys")).unwrap();
    fs::write(demo.outer.path().join("keys/id"), "dummy key").unwrap();
    fs::remove_file(demo.root.join("journal.jsonl")).unwrap();
    for name in ["journal.jsonl", "extra.att", "att_manifest.json", "1_gfx942_code_object_id_9.out"] {
        symlink("../keys/id", demo.root.join(name)).unwrap();
    }
    symlink("../keys", demo.root.join("ui_output_agent_1_dispatch_7")).unwrap();
    symlink("../../keys/id", demo.ui().join("wstates9.json")).unwrap();
    let (_, copy, _kept) = pack_and_unpack(&demo.root, "--allow-invalid");
    assert_eq!(files_holding(&copy, "dummy key"), [""; 0].map(Path::new));
}

#[test]
fn only_the_code_that_the_traces_need_is_packed() {
    let recording = shared_or_skip!().capture("gfx950-gemm64marked").folder;
    let root = Root::capture("--kernel-regex r_2_8", &recording, "");
    assert_eq!(code_objects(&root.path).len(), 3);
    for flags in ["", "--raw"] {
        let (result, copy, _kept) = pack_and_unpack(&root.path, flags);
        assert_eq!((code_objects(&copy).len(), result["unneeded_code"].as_array().unwrap().len()), (1, 2));
        on("validate", &copy, "").succeeds();
        assert_eq!(on("report", &copy, "").succeeds().stdout, on("report", &root.path, "").succeeds().stdout);
        Root::capture("", &copy, "");
    }
    let archive = root.outer.path().join("bare.tar.zst");
    without_disassembler("package", &root.path, "--raw --archive").arg(&archive).succeeds();
    assert_eq!(code_objects(att_testkit::unpack(&archive).path()).len(), 1);
}

#[test]
fn a_raw_archive_of_any_capture_with_several_code_objects_decodes_alike() {
    let has_several = |capture: &att_testkit::Capture| code_objects_in(&capture.folder) > 1;
    let captures: Vec<_> = shared_or_skip!().captures().into_iter().filter(has_several).collect();
    assert!(captures.len() > 2);
    for capture in captures {
        let raw = capture.raw_copy();
        let (_, copy, _kept) = pack_and_unpack(raw.path(), "--raw --allow-invalid");
        let [whole, packed] = [raw.path(), &copy].map(|folder| {
            let output = scratch();
            on("decode", folder, "--stats-only --output")
                .arg(output.path())
                .args(capture.load_address_flags())
                .succeeds();
            tree(output.path())
        });
        assert!(whole == packed, "{}", capture.name);
    }
}

fn code_objects_in(folder: &Path) -> usize {
    entries(folder).iter().filter(|path| path.to_str().unwrap().contains("code_object_id_")).count()
}
