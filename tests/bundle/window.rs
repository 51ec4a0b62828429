use std::fs;

use att_testkit::shared_or_skip;
use serde_json::json;

use crate::bundle::{Demo, entry, on, without_disassembler};
use crate::support::Run;

#[test]
fn the_hot_loop_is_the_same_in_a_raw_capture_and_in_its_bundle() {
    let demo = Demo::raw();
    let mut raw = on("window", &demo.root, "--first 1 --last 3").succeeds().json();
    assert_eq!(
        (&raw["hot_loop"], &raw["ui_directory"], &raw["origin"]),
        (&json!(true), &json!(null), &json!("synthetic"))
    );
    assert_eq!(
        on("window", &entry(&demo.root, ".att"), "--first 1 --last 3").succeeds().json()["marker"],
        raw["marker"]
    );
    on("decode", &demo.root, "").succeeds();
    raw["ui_directory"] = json!(demo.ui().file_name().unwrap().to_str());
    assert_eq!(without_disassembler("window", &demo.root, "--first 1 --last 3").succeeds().json(), raw);

    let marker = &raw["marker"];
    for flag in
        [format!("--loop-pc {}", marker["pc"].as_str().unwrap()), format!("--code-id {}", marker["code_id"])]
    {
        let named = on("window", &demo.ui(), &format!("{flag} --first 2 --last 4 --one-based --unroll 2"))
            .succeeds()
            .json();
        assert_eq!((&named["iteration_cycles"], &named["unroll"]), (&raw["iteration_cycles"], &json!(2)));
    }
    let text = on("window", &demo.root, "--first 1 --last 3 --text").succeeds().stdout;
    assert!(
        text.starts_with("synthetic")
            && text.contains(&format!("cycles {} to {}", raw["start_cycle"], raw["end_cycle"])),
        "{text}"
    );
}

#[test]
fn bad_flags_are_usage_errors_and_a_bad_interval_is_a_failure() {
    let demo = Demo::raw();
    for flags in [
        "--loop-pc 1 --code-id 1",
        "--instruction-regex (",
        "--occurrence-stride 0",
        "--unroll 0",
        "--wave 7",
    ] {
        on("window", &demo.root, flags).exits(2);
    }
    assert!(
        on("window", &demo.root, "--first -1 --last 2")
            .exits(1)
            .stderr
            .contains("invalid iteration interval")
    );
}

#[test]
fn the_result_has_the_keys_of_the_script() {
    let capture = shared_or_skip!().capture("gfx950-triton_gemm_before");
    let root = capture.expected_bundle().unwrap();
    let result = on("window", root.path(), "--loop-pc 0x1f54 --first 10 --last 14").succeeds().json();
    let expected = json!({
        "root": root.path().canonicalize().unwrap(), "ui_directory": "ui_output_agent_1026_dispatch_20",
        "wave": "se0_sm0_sl0_wv0.json", "numbering": "zero-based", "first_iteration": 10, "last_iteration": 14,
        "start_cycle": 71412, "end_cycle": 89524, "duration_cycles": 18112, "unroll": 1,
        "marker": {
            "code_id": 441, "pc": "0x1f54", "instruction": "s_barrier", "raw_occurrences": 62, "occurrence_stride": 1,
            "occurrence_offset": 0, "merged_barrier_records": 31, "occurrences": 31,
        },
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&result[key], value, "{key}"));

    for path in [&capture.folder, &capture.folder.join("published/bundle.tar.zst")] {
        let hot = on("window", path, "--first 10 --last 14").succeeds().json();
        assert_eq!(
            (&hot["marker"]["pc"], &hot["start_cycle"], &hot["end_cycle"]),
            (&json!("0x1f40"), &json!(71392), &json!(89504))
        );
    }
}

#[test]
fn one_of_several_dispatches_must_be_named() {
    let capture = shared_or_skip!().capture("gfx1200-gemm64marked");
    let root = capture.expected_bundle().unwrap();
    let ui = "ui_output_agent_40001_dispatch_3";
    for path in [root.path(), &capture.folder] {
        let refusal = on("window", path, "").exits(1);
        assert!(refusal.json()["error"]["code"] == "dispatch_ambiguous" && refusal.stderr.contains(ui));
        for choice in [&format!("--ui ./{ui}/"), "--dispatch-id 3"] {
            let result =
                on("window", path, &format!("{choice} --code-id 34 --first 10 --last 14")).succeeds().json();
            assert_eq!(result["duration_cycles"], 5553);
        }
    }
    assert_eq!(on("window", root.path(), "--dispatch-id 1").exits(1).json()["error"]["code"], "no_loop");
    fs::remove_dir_all(root.path().join(ui)).unwrap();
    assert_eq!(
        on("window", root.path(), "--dispatch-id 3").exits(1).json()["error"]["code"],
        "no_such_dispatch"
    );
}
