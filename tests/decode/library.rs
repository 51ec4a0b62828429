//! AMD's decoder library: a stand-in with its ABI, and the real one if `ROCPROF_ATT_LIBRARY_PATH` names it.

use std::fs;
use std::path::Path;
use std::process::Command;

use att_decoder_standin::{Release, abort_on, count_parses, install};
use att_testkit::{TempDir, scratch, shared_or_skip};

use crate::decode::{
    UI, assert_same_bundles, decode, decode_with, demo, read_json, three_traces, trace_name, waves,
};
use crate::support::{Run, att_launch};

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
fn every_command_decodes_a_trace_once() {
    let (library, raw, output) = (installed(Release::V0_2_0), demo(), scratch());
    for (words, traces) in [
        ("report RAW", 1),
        ("view RAW --output page.html", 1),
        ("export RAW --output trace.pftrace", 1),
        ("window RAW --first 1 --last 2", 1),
        ("diff RAW RAW --html diff.html", 2),
    ] {
        let words = words.split(' ').map(|word| if word == "RAW" { raw.path() } else { Path::new(word) });
        let mut command = att_launch(words);
        command.args(["--decoder", "library", "--decoder-dir"]).arg(library.path()).current_dir(&output);
        assert_eq!(count_parses(library.path(), || drop(command.succeeds())), traces, "{command:?}");
    }
}

#[test]
fn without_a_temporary_folder_the_waves_are_decoded_again() {
    let (raw, output) = (demo(), scratch());
    let export = |name: &str, temporary: &Path| {
        let file = output.path().join(name);
        att_launch(["export"]).arg(raw.path()).arg("--output").arg(&file).env("TMPDIR", temporary).succeeds();
        fs::read(file).unwrap()
    };
    assert!(export("kept.json", output.path()) == export("again.json", &output.path().join("absent")));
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
fn auto_takes_the_first_library_of_the_search_order_that_is_not_old() {
    let old = installed(Release::V0_1_6);
    let (by_flag, by_variable, raw) = (installed(Release::V0_2_0), installed(Release::V0_2_0), demo());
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
            .contains(&format!("decoder: library 0.2.x ({})", name(&by_flag, "").display()))
    );
    assert_eq!(decoder(&[old.path()]), decoder(&[]));
}

#[test]
fn auto_takes_an_old_library_only_for_a_chip_that_needs_it() {
    let (old, raw) = (installed(Release::V0_1_6), demo());
    if att_decode::find_decoder(&[], None).found.is_some_and(|library| !library.is_old()) {
        return att_testkit::say_skipped("this machine has a current decoder library");
    }
    let run = |verb: &str, with_library: bool| {
        let mut command = att_launch([verb, "--json"]);
        command.arg(raw.path()).envs(with_library.then_some(("ROCPROF_ATT_LIBRARY_PATH", old.path())));
        command.finish()
    };
    assert_eq!(run("report", true).json(), run("report", false).json());
    // The header of format version 5.
    let newer = [&(0x11_u64 | 5 << 7).to_le_bytes()[..], &[1; 24]].concat();
    fs::write(raw.path().join(trace_name(0, 2)), newer).unwrap();
    let dispatches = run("decode", true).json()["dispatches"].clone();
    assert_eq!(dispatches[0]["decoder"], "builtin");
    assert!(dispatches[1]["decoder"].as_str().unwrap().starts_with("library 0.1"));
}

#[test]
fn an_old_decoders_bundle_is_explained_from_its_raw_trace_and_compared_only_where_the_decoders_agree() {
    let (library, raw, old, new) = (installed(Release::V0_1_6), demo(), scratch(), scratch());
    for output in [raw.path(), old.path()] {
        decode_through(library.path(), raw.path(), output).succeeds();
    }
    // The stand-in's waves follow the current rules, so the difference must come from the kernel.
    let tuned = scratch();
    att_demo::write_capture(tuned.path(), att_demo::Variant::Tuned).unwrap();
    decode(tuned.path()).arg("--output").arg(new.path()).succeeds();
    let run = |verb: &str, paths: &[&Path]| {
        att_launch([verb, "--json", "--decoder=builtin"]).args(paths).succeeds().json()
    };
    let warnings = |path: &Path| run("report", &[path])["coverage"]["warnings"].clone();
    // With its sidecar, and then as rocprofv3 would have left it.
    for _ in 0..2 {
        assert_eq!(
            run("report", &[&raw.path().join(UI)]),
            run("report", &[&raw.path().join(trace_name(0, 1))])
        );
        assert_eq!(warnings(old.path())[0]["code"], "decoder_old");
        let in_loop = &run("diff", &[old.path(), new.path()])["kernels"][0];
        assert!(!in_loop["warnings"].to_string().contains("decoders_differ"));
        let diff = &run("diff", &[Path::new("--whole-wave"), old.path(), new.path()])["kernels"][0];
        assert_eq!((&diff["verdict"], &diff["moved_to"]), (&"faster".into(), &serde_json::json!([])));
        assert!(
            diff["warnings"].to_string().contains("decoders_differ")
                && diff["classes"] == serde_json::json!([])
        );
        assert_eq!(run("diff", &[old.path(), old.path()])["kernels"][0]["verdict"], "unchanged");
        for root in [&raw, &old] {
            let _ = fs::remove_file(root.path().join("att_info_agent_1_dispatch_1.json"));
        }
    }
    assert_eq!(warnings(new.path()), serde_json::json!([]));
}

#[test]
fn a_folder_without_a_usable_library_is_never_passed_over_in_silence() {
    let (folder, raw) = (scratch(), demo());
    fs::write(folder.path().join("librocprof-trace-decoder.so"), "no library").unwrap();
    let stderr = decode_with("auto", raw.path()).arg("--decoder-dir").arg(folder.path()).succeeds().stderr;
    assert!(stderr.contains("was not taken from") && stderr.contains("too short"), "{stderr}");
    if att_decode::find_decoder(&[], None).found.is_none() {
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
