use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use att_testkit::{TempDir, entries, scratch, shared_or_skip};
use serde_json::json;

use crate::bundle::{Demo, entry, on, tree, without_disassembler};
use crate::support::Run;

fn untar(archive: &Path) -> TempDir {
    let folder = scratch();
    let unpacked = Command::new("tar").arg("-xzf").arg(archive).current_dir(&folder).succeeds();
    assert_eq!(unpacked.stderr, "");
    folder
}

#[test]
fn the_archive_lies_beside_the_root_and_the_usual_tools_take_it() {
    let demo = Demo::decoded();
    let result = on("package", Path::new("."), "").current_dir(&demo.root).succeeds().json();
    let archive = demo.root.with_file_name("gemm.v1.tar.gz");
    assert_eq!((&result["archive"], &result["validation"]["valid"]), (&json!(archive), &json!(true)));
    assert_eq!(result["bytes"], archive.metadata().unwrap().len());
    let line = Command::new("sha256sum").arg("gemm.v1.tar.gz").current_dir(&demo.outer).succeeds().stdout;
    assert!(line.starts_with(result["sha256"].as_str().unwrap()));
    Command::new("sha256sum").args(["-c", "gemm.v1.tar.gz.sha256"]).current_dir(&demo.outer).succeeds();
    let copy = untar(&archive);
    assert!(tree(&copy.path().join("gemm.v1")) == tree(&demo.root));

    // The copy has other times and lies elsewhere.
    assert_eq!(on("package", &copy.path().join("gemm.v1"), "").succeeds().json()["sha256"], result["sha256"]);
    assert_eq!(on("package", &demo.root, "").exits(1).json()["error"]["code"], "archive_exists");
    let inside = on("package", &demo.root, "--archive").arg(demo.root.join("a.tar.gz")).exits(1);
    assert_eq!(inside.json()["error"]["code"], "archive_inside_root");
    assert_eq!(entries(demo.outer.path()).len(), 3);
}

#[test]
fn zstd_is_chosen_by_flag_or_by_name() {
    let demo = Demo::decoded();
    let archives = [demo.package("--compression zstd"), demo.package("--archive other.tar.zst")];
    assert!(archives[0].ends_with("gemm.v1.tar.zst"));
    assert!(fs::read(&archives[0]).unwrap() == fs::read(&archives[1]).unwrap());
    assert!(tree(&att_testkit::unpack(&archives[1]).path().join("gemm.v1")) == tree(&demo.root));
    on("package", &demo.root, "--compression gzip --archive x.tar.zst").current_dir(&demo.outer).exits(2);

    fs::write(archives[0].with_added_extension("sha256"), "0".repeat(64)).unwrap();
    assert_eq!(on("validate", &archives[0], "").exits(1).json()["error"]["code"], "checksum_mismatch");
}

#[test]
fn an_invalid_root_is_packed_only_on_request() {
    let demo = Demo::decoded();
    fs::remove_file(demo.ui().join("code.json")).unwrap();
    let refused = on("package", &demo.root, "").exits(1);
    assert_eq!(refused.json()["validation"]["valid"], false);
    assert_eq!(entries(demo.outer.path()).len(), 1);
    let packed = on("package", &demo.root, "--allow-invalid --text").succeeds();
    assert!(
        packed.stderr.contains("warning: missing non-empty code.json") && packed.stdout.contains("sha256")
    );
}

#[test]
fn a_raw_archive_keeps_the_sources_and_decodes_to_the_same_bundle() {
    let demo = Demo::decoded();
    let archive = demo.package("--raw");
    let copy = untar(&archive);
    let ui = copy.path().join("gemm.v1").join(demo.ui().file_name().unwrap());
    assert_eq!(entries(&ui), [ui.join("snapshots.json"), ui.join("source_0_synthetic_gemm.hip")]);

    assert_eq!(on("validate", &archive, "").succeeds().json()["dispatches"][0]["verdict"], "ok");
    let cycles = |path| on("window", path, "").succeeds().json()["iteration_cycles"].clone();
    assert_eq!(cycles(&archive), cycles(&demo.root));
    on("decode", ui.parent().unwrap(), "").succeeds();
    assert!(tree(&ui) == tree(&demo.ui()));
    let lone = on("package", &demo.ui(), "--raw").exits(1);
    assert_eq!(lone.json()["error"]["code"], "raw_missing");
}

#[test]
fn a_capture_that_could_not_be_decoded_can_still_be_sent() {
    let demo = Demo::raw();
    without_disassembler("package", &demo.root, "--raw").succeeds();
    on("validate", &entry(demo.outer.path(), ".tar.gz"), "").succeeds();
}

#[test]
fn raw_keeps_what_only_rocprofv3s_bundle_knows() {
    let capture = shared_or_skip!().capture("gfx950-wave_perf");
    let (root, outer) = (capture.expected_bundle().unwrap(), scratch());
    fs::rename(capture.raw_copy().path(), root.path().join("host")).unwrap();
    let archive = outer.path().join("perf.tar.zst");
    on("package", root.path(), "--raw --archive").arg(&archive).succeeds();
    let input = att_input::Input::open(&archive, &Default::default()).unwrap();
    assert_eq!(json!(input.run().unwrap().traces[0].info().counter_names), capture.facts["counter_names"]);

    // Without markers or a database, nothing but the bundle says which code ran.
    let capture = shared_or_skip!().capture("gfx1201-wmma");
    let root = capture.expected_bundle().unwrap();
    fs::rename(capture.raw_copy().path(), root.path().join("host")).unwrap();
    let result =
        on("package", root.path(), "--raw --archive").arg(outer.path().join("wmma.tgz")).succeeds().json();
    assert_eq!(result["warnings"][0]["code"], "bundle_kept");
    assert_eq!(
        on("window", &outer.path().join("wmma.tgz"), "--first 10 --last 14").succeeds().json()["duration_cycles"],
        800
    );
}

#[test]
fn links_out_of_the_root_are_followed_only_to_the_captures_own_files() {
    let demo = Demo::decoded();
    fs::write(demo.outer.path().join("private"), "x").unwrap();
    symlink("../private", demo.root.join("notes.txt")).unwrap();
    for moved in [entry(&demo.root, ".att"), demo.ui()] {
        let outside = demo.outer.path().join(moved.file_name().unwrap());
        fs::rename(&moved, &outside).unwrap();
        symlink(&outside, &moved).unwrap();
    }
    let archive = demo.package("");
    assert!(untar(&archive).path().join("gemm.v1/notes.txt").symlink_metadata().is_err());
    on("validate", &archive, "").succeeds();
}
