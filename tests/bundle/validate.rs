use std::fs;

use att_testkit::shared_or_skip;
use serde_json::json;

use crate::bundle::{Demo, entry, on, tree, without_disassembler};
use crate::support::Run;

#[test]
fn our_root_and_its_ui_folder_pass_and_are_left_as_they_are() {
    let demo = Demo::decoded();
    let before = tree(&demo.root);
    let result = on("validate", &demo.root, "").succeeds().json();
    assert_eq!(
        (&result["valid"], &result["errors"], &result["code_objects"]),
        (&json!(true), &json!([]), &json!(1))
    );
    assert_eq!(
        (&result["dispatches"][0]["verdict"], &result["dispatches"][0]["pc_share"]),
        (&json!("ok"), &json!(1.0))
    );
    assert_eq!(result["findings"][0]["level"], "note");

    let text = on("validate", &demo.ui(), "--text").succeeds().stdout;
    for part in ["is valid", "synthetic: modelled", "SE 0  ok", "100% with a PC"] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert!(tree(&demo.root) == before);
}

#[test]
fn a_failure_lists_every_error_and_exits_with_1() {
    let demo = Demo::decoded();
    fs::remove_file(demo.ui().join("occupancy.json")).unwrap();
    fs::write(entry(&demo.ui(), "_wv0"), "{").unwrap();
    let failed = on("validate", &demo.root, "").exits(1);
    let result = failed.json();
    assert_eq!((&result["valid"], &result["error"]["code"]), (&json!(false), &json!("bundle_file_missing")));
    assert_eq!(result["dispatches"][0]["shader_engines"][0]["verdict"], "failed");
    for text in [failed.stderr, on("validate", &demo.root, "--text").exits(1).stdout] {
        assert!(
            text.contains("error: missing non-empty occupancy.json") && text.contains("error: invalid JSON"),
            "{text}"
        );
    }
}

#[test]
fn only_the_waves_of_a_bundle_that_was_just_written_are_taken_on_trust() {
    let demo = Demo::decoded();
    let validate =
        |fresh: &[_]| serde_json::to_value(att_input::validate_fresh(&demo.root, fresh).unwrap()).unwrap();
    assert_eq!(validate(&[demo.ui()]), validate(&[]));
    let wave = entry(&demo.ui(), "_wv0");
    fs::write(&wave, "{").unwrap();
    assert_eq!([&[demo.ui()][..], &[]].map(|fresh| validate(fresh)["valid"].clone()), [true, false]);
    fs::remove_file(demo.ui().join("occupancy.json")).unwrap();
    assert_eq!(validate(&[demo.ui()])["valid"], false);
}

#[test]
fn a_full_buffer_fails_its_engine() {
    let demo = Demo::raw();
    let journal = demo.root.join("journal.jsonl");
    let capacity = regex::Regex::new(r#""capacity":\d+"#).unwrap();
    let full = format!(r#""capacity":{}"#, entry(&demo.root, ".att").metadata().unwrap().len());
    fs::write(&journal, capacity.replace(&fs::read_to_string(&journal).unwrap(), full).as_bytes()).unwrap();
    on("decode", &demo.root, "").finish();
    let result = on("validate", &demo.root, "").exits(1).json();
    assert_eq!(result["error"]["code"], "buffer_full");
    assert_eq!(result["dispatches"][0]["shader_engines"][0]["problems"], json!(["buffer_full"]));
}

#[test]
fn raw_traces_alone_pass_only_on_request_and_then_need_no_disassembler() {
    let demo = Demo::raw();
    assert_eq!(on("validate", &demo.root, "").exits(1).json()["error"]["code"], "not_decoded");
    let checked = on("validate", &demo.root, "--raw").succeeds().json()["dispatches"][0].clone();
    let counted =
        without_disassembler("validate", &demo.root, "--raw").succeeds().json()["dispatches"][0].clone();
    assert_eq!((&checked["pc_share"], &counted["pc_share"]), (&json!(1.0), &json!(null)));
    assert_eq!(checked["waves"], counted["waves"]);
    assert_eq!(
        on("validate", &entry(&demo.root, ".att"), "").exits(1).json()["error"]["code"],
        "not_a_capture"
    );
}

#[test]
fn rocprofv3s_root_passes_and_its_raw_traces_show_what_the_bundle_hides() {
    let capture = shared_or_skip!().capture("gfx942-aster_barrier");
    let (root, raw) = (capture.published_bundle().unwrap(), capture.raw_copy());
    let host = root.path().join("host");
    fs::rename(raw.path(), &host).unwrap();
    let database = entry(&capture.folder.join("published"), "_results.db");
    fs::copy(&database, host.join(database.file_name().unwrap())).unwrap();
    let result = without_disassembler("validate", root.path(), "").succeeds().json();
    assert_eq!(
        (&result["results_databases"], &result["findings"]),
        (&json!(["host/3466204_results.db"]), &json!([]))
    );

    let trace = entry(&host, ".att");
    let bytes = fs::read(&trace).unwrap();
    fs::write(&trace, &bytes[..bytes.len() / 2]).unwrap();
    let cut = on("validate", root.path(), "").succeeds().json();
    assert_eq!(cut["dispatches"][0]["shader_engines"][0]["problems"], json!(["trace_truncated"]));
    fs::write(&trace, vec![0; bytes.len()]).unwrap();
    assert_eq!(on("validate", root.path(), "").exits(1).json()["error"]["code"], "trace_all_zeros");
}

#[test]
fn published_archives_pass_or_fail_by_name() {
    let bundles = shared_or_skip!().0.join("bundles");
    let archive = bundles.join("hipkittens-gemm.tar.zst");
    let result = on("validate", &archive, "").succeeds().json();
    assert_eq!(
        (&result["root"], &result["dispatches"][0]["instructions"]),
        (&json!(archive), &json!(32_392))
    );
    for (name, format) in
        [("triton-prerelease", "pre-release"), ("rocprofv2-legacy", "legacy format of rocprofv2")]
    {
        let stderr = on("validate", &bundles.join(format!("{name}.tar.zst")), "").exits(1).stderr;
        assert!(stderr.contains(format) && stderr.contains(&format!("{name}.tar.zst")), "{stderr}");
    }
}
