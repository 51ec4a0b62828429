//! The same trace gives the same figures, whoever decoded it and however it is stored.

use att_testkit::{say_skipped, shared_or_skip};
use serde_json::Value;

use crate::explain::*;

/// These parts of the report, without the disassembly, which depends on LLVM's version.
fn parts(report: &Report, keys: &[&str], ignored: &[&str]) -> Vec<Value> {
    fn strip(value: &mut Value, ignored: &[&str]) {
        match value {
            Value::Object(object) => {
                object.retain(|key, _| key != "text" && !ignored.contains(&key.as_str()));
                object.values_mut().for_each(|value| strip(value, ignored));
            }
            Value::Array(values) => values.iter_mut().for_each(|value| strip(value, ignored)),
            _ => {}
        }
    }
    let mut object = serde_json::to_value(report).unwrap();
    strip(&mut object, ignored);
    keys.iter().map(|&key| object[key].take()).collect()
}

#[test]
fn a_capture_and_its_bundle_agree() {
    let shared = shared_or_skip!();
    let names = [
        BEFORE,
        PERF,
        GEMMV2,
        "gfx942-mi300_pc2",
        "gfx942-mi300_shaderdata",
        "gfx1100-gemm64marked",
        "gfx1200-navi4_sdata",
        "gfx1150-strix",
    ];
    for name in names {
        let raw = report(&shared, name);
        let bundle = open(&shared.capture(name).folder.join("expected/bundle.tar.zst"));
        let scope = Scope { gfx_target: raw.dispatch.gfx_target.clone(), ..Scope::default() };
        let decoded = analyse(bundle.as_ref(), &scope).unwrap().report;
        assert_eq!(raw.bound.summary, decoded.bound.summary, "{name}");
        for key in [
            "matrix",
            "barriers",
            "wave_time",
            "loops",
            "focus",
            "waits",
            "hotspots",
            "counters",
            "markers",
            "findings",
        ] {
            assert!(parts(&raw, &[key], &[]) == parts(&decoded, &[key], &[]), "{name}: {key}");
        }
    }
}

/// An older decoder ends each wave 4 cycles earlier, which changes nothing inside a loop.
fn assert_same_loops(name: &str, ours: &Report, older: &Report) {
    let ignored = ["share", "epilogue_cycles", "source", "sources", "lds_port_cycles", "code_object"];
    assert!(
        parts(ours, &["loops", "focus"], &ignored) == parts(older, &["loops", "focus"], &ignored),
        "{name}"
    );
    let [ours, older] = [ours, older].map(|report| (report.matrix.clone().unwrap(), report.coverage.simds));
    assert_eq!(ours.0.busy_cycles, older.0.busy_cycles, "{name}");
    assert!(
        [0, 4 * ours.1].contains(&(ours.0.window_cycles.unwrap() - older.0.window_cycles.unwrap())),
        "{name}"
    );
}

#[test]
fn the_bundles_of_an_older_decoder_agree() {
    let shared = shared_or_skip!();
    for name in [BEFORE, AFTER] {
        let older = open(&shared.capture(name).folder.join("published/bundle.tar.zst"));
        assert_same_loops(
            name,
            &report(&shared, name),
            &analyse(older.as_ref(), &Scope::default()).unwrap().report,
        );
    }
}

#[test]
fn amds_decoder_library_agrees() {
    let shared = shared_or_skip!();
    if std::env::var_os("ROCPROF_ATT_LIBRARY_PATH").is_none() {
        return say_skipped("ROCPROF_ATT_LIBRARY_PATH names no decoder library");
    }
    for name in [BEFORE, AFTER, PERF, GEMMV2] {
        let source = open_capture(&shared.capture(name), DecoderChoice::Library).remove(0);
        assert_same_loops(
            name,
            &report(&shared, name),
            &analyse(source.as_ref(), &Scope::default()).unwrap().report,
        );
    }
}
