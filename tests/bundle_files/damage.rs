//! Each kind of damage that the viewer passes over in silence fails validation, and is named.

use std::ops::ControlFlow;

use att_analysis::window::{Interval, Marker};
use att_bundle::{Bundle, Verdict};
use att_input::validate;
use att_model::WaveSource;
use serde_json::{Value, json};

use crate::bundle_files::sample::{Sample, WAVE};

/// Asserts that the root and its UI folder alone both fail with that text.
#[track_caller]
fn fails(damage: impl FnOnce(&Sample), text: &str) {
    let sample = Sample::new();
    damage(&sample);
    for validation in [sample.validate(), validate(&sample.ui()).unwrap()] {
        assert!(
            validation.errors.iter().any(|error| error.contains(text)),
            "{text}: {:#?}",
            validation.errors
        );
        assert_eq!((validation.valid, validation.dispatches[0].verdict), (false, Verdict::Failed));
    }
}

#[test]
fn files_that_are_absent_empty_or_cut() {
    for name in ["filenames.json", "code.json", "occupancy.json", WAVE, "shaderdata_0_0.json"] {
        let missing = format!("missing non-empty {name} in");
        fails(|sample| sample.remove(name), &missing);
        fails(|sample| sample.write(name, ""), &missing);
    }
    fails(|sample| sample.remove("wstates2.json"), "missing wstates JSON in");
    let others =
        ["wstates2.json", "se0_perfcounter.json", "realtime.json", "snapshots.json", "shaderdata_0_0.json"];
    for name in ["filenames.json", "code.json", "occupancy.json", WAVE].into_iter().chain(others) {
        fails(
            |sample| sample.write(name, &sample.json(name).to_string()[..20]),
            &format!("{name}, near byte"),
        );
    }
    fails(|sample| sample.write("notes.json", "{"), "invalid JSON in");
}

#[test]
fn keys_that_are_absent() {
    for key in ["wave_filenames", "counter_names", "gfxip"] {
        fails(|sample| sample.set("filenames.json", &format!("/{key}"), None), &format!("`{key}`"));
    }
    for key in ["id", "begin", "end", "cu", "instructions", "timeline", "waitcnt"] {
        fails(|sample| sample.set(WAVE, &format!("/wave/{key}"), None), &format!("`{key}`"));
    }
    fails(|sample| sample.write("code.json", "null"), "`code`");
    fails(|sample| sample.write("occupancy.json", "{}"), "has no records");
}

#[test]
fn values_that_are_wrong() {
    for (name, pointer, value, text) in [
        ("code.json", "/code", json!(null), "names no instruction"),
        ("code.json", "/code/1", json!(["s_nop 0", 0, 1, "", 2, 256, 3, 14, 2]), "has 9 columns"),
        ("code.json", "/code/1", json!(["s_nop 0", 0, 1, "", 2, 256, 3, 14]), "fewer than 10 columns"),
        ("code.json", "/code/1/0", json!(5), "expected a string"),
        ("code.json", "/code/1/6", json!("3"), "invalid type"),
        ("code.json", "/code/1/2", json!(-1), "row id -1"),
        ("code.json", "/code/1/7", json!(15), "the Latency at row 1 is 14, but code.json says 15"),
        ("code.json", "/code/3/9", json!(7), "the Idle at row 3 is 6"),
        (WAVE, "/wave/instructions/0/4", json!(-1), "row id -1"),
        (WAVE, "/wave/instructions/0/4", json!(9), "row id 9"),
        (WAVE, "/wave/waitcnt/0/1/0/0", json!(9), "row id 9"),
        (WAVE, "/wave/instructions/0/1", json!(16), "category 16"),
        (WAVE, "/wave/instructions/0/0", json!(i64::MIN), "out of range"),
        (WAVE, "/wave/instructions/0", json!([100, 6, 0, 4]), "4 columns"),
        (WAVE, "/wave/timeline/0/0", json!(5), "state 5"),
        (WAVE, "/wave/timeline/0/0", json!(3), "missing non-empty wstates3.json"),
        (WAVE, "/wave/end", json!(161), "filenames.json says"),
        (WAVE, "/num_insts", json!(u32::MAX), "has 10 instruction records"),
        ("filenames.json", "/wave_filenames", json!(null), "does not list"),
        ("filenames.json", "/wave_filenames/0/0/0/0/0", json!(WAVE), "listed twice"),
        ("occupancy.json", "/0/0", json!([100, 1, 1]), "3 columns"),
        ("wstates2.json", "/time", json!([100]), "4 states for 1 times"),
        ("shaderdata_0_0.json", "/records_count", json!(2), "there are 1"),
        ("snapshots.json", "/a", json!("../secret"), "not the name of a file"),
    ] {
        fails(|sample| sample.set(name, pointer, Some(value)), text);
    }
}

#[test]
fn a_wave_file_with_another_name() {
    let rename = |sample: &Sample| {
        std::fs::rename(sample.ui().join(WAVE), sample.ui().join("wave.json")).unwrap();
        sample.set("filenames.json", "/wave_filenames/0/1/0/0/0", Some(json!("wave.json")));
    };
    fails(rename, "does not start with `se`");
}

#[test]
fn unknown_keys_extra_columns_and_extra_files_are_harmless() {
    let sample = Sample::new();
    sample.set(WAVE, "/wave/info", Some(json!({"Issue": 20})));
    sample.set(WAVE, "/wave/waitcnt", Some(json!(null)));
    sample.set("code.json", "/code/3", Some(json!(["s_endpgm", 0, 3, "", 2, 264, 2, 8, 0, 6, 1, [2]])));
    sample.write("notes.txt", "{");
    sample.write("._code.json", "\0\x05\x16\x07");
    let validation = sample.validate();
    assert_eq!(validation.dispatches[0].verdict, Verdict::Ok, "{validation:#?}");
}

/// The JSON pointer of every value in `value`, containers included.
fn pointers(value: &Value, here: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(list) => {
            list.iter().enumerate().map(|(place, child)| (place.to_string(), child)).collect()
        }
        Value::Object(keys) => keys.iter().map(|(key, child)| (key.clone(), child)).collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().map(|(key, child)| (format!("{here}/{key}"), child));
    below.flat_map(|(pointer, child)| [pointers(child, &pointer), vec![pointer]].concat()).collect()
}

#[test]
fn no_extreme_value_panics_and_whatever_passes_can_be_read() {
    let sample = Sample::new();
    let extremes = [json!(null), json!(i32::MAX), json!(u32::MAX), json!(1 - (1_i64 << 56)), json!(i64::MAX)];
    for name in ["filenames.json", "code.json", "occupancy.json", "realtime.json", WAVE] {
        let sound = sample.json(name);
        for (pointer, extreme) in
            pointers(&sound, "").iter().flat_map(|at| extremes.iter().map(move |to| (at, to)))
        {
            sample.set(name, pointer, Some(extreme.clone()));
            let streamed = Bundle::open(&sample.ui()).and_then(|bundle| {
                let found = super::locate(&bundle, &Marker::CodeId(1), None);
                let _ = found.and_then(|found| found.window(Interval::default()));
                bundle.stream(&mut |_, _| ControlFlow::Continue(()))
            });
            assert!(!sample.validate().valid || streamed.is_ok(), "{name}{pointer} = {extreme}");
            sample.write(name, sound.to_string());
        }
    }
}
