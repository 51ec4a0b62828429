//! Code objects whose sections are compressed, or describe newer markers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use att_testkit::{entries, scratch, shared_or_skip};
use serde_json::{Value, json};

use crate::decode::{CODE_OBJECT, UI, assert_same_bundles, decode, demo, read_json};
use crate::support::{Run, att_launch};

/// LLVM's objcopy, which comes with the Rust toolchain.
fn objcopy() -> Command {
    let libraries = Command::new("rustc").args(["--print", "target-libdir"]).succeeds().stdout;
    Command::new(Path::new(libraries.trim()).with_file_name("bin/rust-objcopy"))
}

fn code_objects(raw: &Path) -> Vec<PathBuf> {
    entries(raw).into_iter().filter(|path| path.extension().is_some_and(|end| end == "out")).collect()
}

#[test]
fn compressed_dwarf_gives_the_same_source_lines() {
    let (plain, compressed) = (demo(), demo());
    let object = compressed.path().join(CODE_OBJECT);
    objcopy().arg("--compress-debug-sections=zlib").arg(&object).succeeds();
    assert_ne!(fs::read(&object).unwrap(), fs::read(plain.path().join(CODE_OBJECT)).unwrap());
    for raw in [&plain, &compressed] {
        decode(raw.path()).succeeds();
    }
    let listing = read_json(compressed.path().join(UI).join("code.json"));
    assert!(listing["code"].to_string().contains("synthetic_gemm.hip:"));
    assert_same_bundles(plain.path(), compressed.path());
}

#[test]
fn declared_payloads_are_no_markers_in_a_raw_capture_or_its_bundle() {
    let capture = shared_or_skip!().capture("gfx1200-navi4_sdata");
    let (raw, folder) = (capture.raw_copy(), scratch());
    let markers = |path: &Path| -> Value {
        let mut report = att_launch(["report", "--json", "--decoder=builtin", "--top=1000"]);
        report.arg(path).args(capture.load_address_flags()).succeeds().json()["markers"].take()
    };
    // Each of 136 waves writes a random word, and then 7 twice.
    let commonest = |markers: &Value| ["value", "name", "count"].map(|key| markers[0][key].clone());
    assert_eq!(commonest(&markers(raw.path())), [json!(7), json!(null), json!(272)]);

    let section = folder.path().join("funcmap");
    fs::write(
        &section,
        "P:1:load\nR:1:extra_payload_count=1\nM:shader_clock_bits=12;shader_clock_shift=4\n\0",
    )
    .unwrap();
    for object in code_objects(raw.path()) {
        objcopy().arg(format!("--add-section=.sqtt_funcmap={}", section.display())).arg(object).succeeds();
    }
    let declared = markers(raw.path());
    assert_eq!(commonest(&declared), [json!(7), json!("load"), json!(136)]);
    let values = declared.as_array().unwrap().iter().map(|marker| marker["value"].as_u64().unwrap());
    assert_eq!(values.max().unwrap().ilog2(), 19, "the top 12 bits are the clock's");

    let bundle = folder.path().join("bundle");
    decode(raw.path()).args(capture.load_address_flags()).arg("--output").arg(&bundle).succeeds();
    assert_eq!(markers(&bundle), declared);
}
