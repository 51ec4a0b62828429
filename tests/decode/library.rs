//! AMD's decoder library: a stand-in with its ABI, and the real one if `ROCPROF_ATT_LIBRARY_PATH` names it.

use std::fs;
use std::path::Path;
use std::process::Command;

use att_decoder_standin::{Release, abort_on, install};
use att_testkit::{TempDir, scratch, shared_or_skip};

use crate::support::{Run, att_launch};
use crate::{UI, assert_same_bundles, decode, decode_with, demo, read_json, three_traces, trace_name, waves};

fn installed(release: Release) -> TempDir {
    let folder = scratch();
    install(folder.path(), release);
    folder
}

fn decode_through(library: &Path, raw: &Path, output: &Path) -> Command {
    let mut command = decode_with("library", raw);
    command.arg("--json").arg("--decoder-dir").arg(library).arg("--output").arg(output);
    command
}

fn assert_equal_to_builtin(raw: &Path) {
    let (library, theirs, ours) = (installed(Release::V0_2_0), scratch(), scratch());
    let result = decode_through(library.path(), raw, theirs.path()).succeeds().json();
    assert!(result["dispatches"][0]["decoder"].as_str().unwrap().starts_with("library 0.2"));
    decode(raw).arg("--output").arg(ours.path()).succeeds();
    assert_same_bundles(theirs.path(), ours.path());
}

#[test]
fn the_handle_api_gives_the_bundle_of_the_builtin_decoder() {
    assert_equal_to_builtin(three_traces().path());
}

#[test]
fn every_record_type_crosses_the_library_unchanged() {
    let shared = shared_or_skip!();
    // Counters; shader data; batches of other-SIMD records and waves that outgrow the shared memory.
    for name in ["gfx942-mi300_perf", "gfx942-mi300_shaderdata", "gfx1201-navi4_float"] {
        assert_equal_to_builtin(&shared.capture(name).folder);
    }
}

#[test]
fn the_debug_records_of_an_older_library_are_not_taken_for_events() {
    let (library, raw, output) = (installed(Release::V0_1_6), demo(), scratch());
    let result = decode_through(library.path(), raw.path(), output.path()).succeeds().json();
    assert!(result["dispatches"][0]["decoder"].as_str().unwrap().starts_with("library 0.1"));
    assert!(waves(&result)[0][0] > 0);
    assert_eq!(read_json(output.path().join(UI).join("occupancy.json"))["events"], serde_json::json!({}));
}

#[test]
fn an_abort_in_the_library_costs_only_that_file() {
    for release in [Release::V0_1_6, Release::V0_2_0] {
        let (library, raw, output) = (installed(release), three_traces(), scratch());
        let fatal = [fs::read(raw.path().join(trace_name(0, 1))).unwrap(), vec![0; 32]].concat();
        fs::write(raw.path().join(trace_name(0, 1)), &fatal).unwrap();
        abort_on(library.path(), &fatal);
        let result = decode_through(library.path(), raw.path(), output.path()).exits(1).json();
        let message = result["error"]["message"].as_str().unwrap();
        assert_eq!(result["error"]["code"], "decoder_crashed");
        assert!(message.contains(&trace_name(0, 1)) && message.contains("SIGABRT"), "{message}");
        let waves = waves(&result);
        assert!(waves[0][1] > 0 && waves[0][1] == waves[1][0], "{waves:?}");
    }
}

#[test]
fn damaged_data_is_refused_through_the_handle_api() {
    let (library, raw, output) = (installed(Release::V0_2_0), demo(), scratch());
    let path = raw.path().join(trace_name(0, 1));
    // A wave start in slot 15, which no GPU has.
    fs::write(&path, [&fs::read(&path).unwrap()[..8], &[0x03, 0x3C, 0, 0], &[0; 28]].concat()).unwrap();
    let error = &decode_through(library.path(), raw.path(), output.path()).exits(1).json()["error"];
    assert!(
        error["code"] == "trace_invalid" && error["message"].as_str().unwrap().contains("status 4"),
        "{error}"
    );
}

#[test]
fn auto_takes_the_first_library_of_the_search_order() {
    let (by_flag, by_variable, raw) = (installed(Release::V0_1_6), installed(Release::V0_2_0), demo());
    // A wheel has only the versioned name.
    let name = |folder: &TempDir, end: &str| folder.path().join(format!("librocprof-trace-decoder.so{end}"));
    fs::rename(name(&by_variable, ""), name(&by_variable, ".0.2")).unwrap();
    let decoder = |flags: &[&Path]| {
        let mut command = att_launch(["decode", "--force"]);
        command
            .arg(raw.path())
            .env("ROCPROF_ATT_LIBRARY_PATH", format!("/absent:{}", by_variable.path().display()));
        flags.iter().for_each(|folder| _ = command.arg("--decoder-dir").arg(folder));
        command.succeeds().stdout
    };
    assert!(
        decoder(&[]).contains(&format!("decoder: library 0.2.x ({})", name(&by_variable, ".0.2").display()))
    );
    assert!(
        decoder(&[by_flag.path()])
            .contains(&format!("decoder: library 0.1.x ({})", name(&by_flag, "").display()))
    );
}

#[test]
fn a_folder_without_a_usable_library_is_never_passed_over_in_silence() {
    let (folder, raw) = (scratch(), demo());
    fs::write(folder.path().join("librocprof-trace-decoder.so"), "no library").unwrap();
    let stderr = decode_with("auto", raw.path()).arg("--decoder-dir").arg(folder.path()).succeeds().stderr;
    assert!(stderr.contains("was not taken from") && stderr.contains("too short"), "{stderr}");
    if att_trace::find_decoder(&[], None).found.is_none() {
        let error = &decode_through(folder.path(), raw.path(), raw.path()).exits(1).json()["error"];
        assert!(
            error["code"] == "decoder_not_found"
                && error["message"].as_str().unwrap().contains("/opt/rocm/lib"),
            "{error}"
        );
    }
}

#[test]
fn amds_own_library_finds_the_same_waves() {
    let Some(library) = std::env::var_os("ROCPROF_ATT_LIBRARY_PATH") else {
        return att_testkit::say_skipped("ROCPROF_ATT_LIBRARY_PATH names no library of AMD's");
    };
    // Release 0.2.0 misreads two tokens that rocprofv3 never asks for.
    let captures = shared_or_skip!()
        .captures()
        .into_iter()
        .filter(|capture| !capture.facts.to_string().contains(r#""exec_tokens":true"#));
    for capture in captures {
        let [theirs, ours] = ["library", "builtin"].map(|decoder| {
            let (mut command, output) = (decode_with(decoder, &capture.folder), scratch());
            command.env("ROCPROF_ATT_LIBRARY_PATH", &library).args(capture.load_address_flags());
            waves(&command.args(["--stats-only", "--json", "--output"]).arg(output.path()).succeeds().json())
        });
        assert_eq!(theirs, ours, "{}", capture.name);
    }
}
