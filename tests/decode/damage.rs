//! Damaged files are named with their cause, and cost nothing but themselves.

use std::fs;
use std::path::Path;

use att_testkit::{entries, shared_or_skip};

use crate::decode::{CODE_OBJECT, UI, decode, demo, three_traces, trace_name, waves};
use crate::support::Run;

fn noise(length: usize) -> Vec<u8> {
    let states = std::iter::successors(Some(1_u64), |state| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
    });
    states.skip(1).map(|state| (state >> 56) as u8).take(length).collect()
}

fn change(path: &Path, edit: impl FnOnce(Vec<u8>) -> Vec<u8>) {
    fs::write(path, edit(fs::read(path).unwrap())).unwrap();
}

#[test]
fn a_damaged_trace_leaves_the_other_engines_and_dispatches_whole() {
    type Edit = fn(Vec<u8>) -> Vec<u8>;
    let cases: [(Edit, &str, &str, i32); 7] = [
        (|bytes| bytes[..8 + bytes.len() / 64 * 32].to_vec(), "trace_truncated", "cut short", 0),
        (|bytes| bytes[..21].to_vec(), "trace_truncated", "cut short", 0),
        (|_| Vec::new(), "trace_empty", "is empty", 0),
        (|bytes| vec![0; bytes.len()], "trace_all_zeros", "only zeros", 0),
        (|bytes| [&bytes[..8], &[0; 4096]].concat(), "trace_all_zeros", "only zeros", 0),
        (|_| noise(4096), "trace_invalid", "cannot be decoded", 1),
        (|bytes| [&bytes[..8], &noise(4096)].concat(), "trace_invalid", "damaged", 1),
    ];
    for (edit, code, cause, status) in cases {
        let raw = three_traces();
        change(&raw.path().join(trace_name(0, 1)), edit);
        let finished = decode(raw.path()).arg("--json").exits(status);
        let first_line = finished.stderr.lines().next().unwrap();
        assert!(first_line.contains(&trace_name(0, 1)) && first_line.contains(cause), "{first_line}");
        let result = finished.json();
        let problems = result["dispatches"][0]["engines"][0]["problems"].as_array().unwrap();
        assert_eq!(problems[0]["code"], code);
        let waves = waves(&result);
        assert!(waves[0][1] > 0 && waves[0][1] == waves[1][0], "{waves:?}");
        assert!(raw.path().join(UI).join("se1_sm0_sl0_wv0.json").exists());
    }
}

#[test]
fn a_capture_with_no_data_at_all_fails() {
    let raw = demo();
    change(&raw.path().join(trace_name(0, 1)), |_| Vec::new());
    assert_eq!(decode(raw.path()).arg("--json").exits(1).json()["error"]["code"], "trace_empty");
}

#[test]
fn the_journal_shows_a_cut_that_the_trace_cannot() {
    let raw = demo();
    change(&raw.path().join(trace_name(0, 1)), |bytes| bytes[..40].to_vec());
    assert!(decode(raw.path()).succeeds().stderr.contains("it has 40 of the"));
}

#[test]
fn a_missing_or_wrong_code_object_is_named() {
    let tuned = att_testkit::scratch();
    att_demo::write_capture(tuned.path(), att_demo::Variant::Tuned).unwrap();
    let other_build = fs::read(tuned.path().join(CODE_OBJECT)).unwrap();
    let mut other_gpu = other_build.clone();
    other_gpu[48] = 0x41;
    let cases = [
        (None, "code_object_missing", "is missing"),
        (Some(Vec::new()), "code_object_wrong", "not an ELF"),
        (Some(fs::read("/bin/sh").unwrap()), "code_object_wrong", "not for an AMD GPU"),
        (Some(other_build[..700].to_vec()), "code_object_wrong", "cut short"),
        (Some(other_gpu), "code_object_wrong", "holds gfx1100 code"),
        (Some(other_build), "code_object_wrong", "does not hold the code that ran"),
    ];
    for (content, code, cause) in cases {
        let raw = demo();
        let path = raw.path().join(CODE_OBJECT);
        content.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes)).unwrap();
        let result = decode(raw.path()).arg("--json").exits(1).json();
        let message = result["error"]["message"].as_str().unwrap();
        assert!(
            result["error"]["code"] == code && message.contains(CODE_OBJECT) && message.contains(cause),
            "{}",
            result["error"]
        );
        assert!(raw.path().join(UI).join("se0_sm0_sl0_wv0.json").exists());
    }
}

#[test]
fn real_traces_that_are_cut_anywhere_say_so() {
    let shared = shared_or_skip!();
    for name in ["gfx942-aster_barrier", "gfx1151-strix_barrier", "gfx1201-navi4_setpc"] {
        for share in [0.31, 0.77] {
            let raw = shared.capture(name).raw_copy();
            let trace =
                entries(raw.path()).into_iter().find(|path| path.extension().unwrap() == "att").unwrap();
            change(&trace, |bytes| bytes[..(bytes.len() as f64 * share) as usize].to_vec());
            let stderr = decode(raw.path()).succeeds().stderr;
            assert!(
                stderr.contains("is cut short") && !stderr.contains(".out"),
                "{name} at {share}: {stderr}"
            );
        }
    }
}

#[test]
fn another_kernels_code_object_is_found_out_and_the_other_dispatches_are_whole() {
    let raw = shared_or_skip!().capture("gfx950-gemm64marked").raw_copy();
    let object = |id: u32| raw.path().join(format!("1000_gfx950_code_object_id_{id}.out"));
    fs::copy(object(2), object(3)).unwrap();
    let result = decode(raw.path()).arg("--json").exits(1).json();
    assert!(
        result["error"]["message"].as_str().unwrap().contains("code_object_id_3.out does not hold the code"),
        "{}",
        result["error"]
    );
    assert_eq!(result["dispatches"][1]["engines"][0]["problems"], serde_json::json!([]));
}

#[test]
fn a_path_without_traces_says_what_to_give() {
    let empty = att_testkit::scratch();
    assert_eq!(decode(empty.path()).arg("--json").exits(1).json()["error"]["code"], "no_raw_traces");
    assert_eq!(
        decode(&empty.path().join("absent")).arg("--json").exits(1).json()["error"]["code"],
        "not_found"
    );
}
