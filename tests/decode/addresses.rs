//! Absolute PCs, and each place that a load address can come from.

use std::fs;
use std::path::Path;

use att_testkit::{Capture, scratch, shared_or_skip};

use crate::decode::{decode, read_json};
use crate::support::Run;

/// The listing of the looping kernel.
fn listing(root: &Path) -> serde_json::Value {
    read_json(root.join("ui_output_agent_40001_dispatch_3/code.json"))
}

/// `prepare` makes the addresses known; the result must be that of the same trace with markers.
fn resolves(prepare: impl FnOnce(&Capture, &Path, &mut std::process::Command)) {
    let shared = shared_or_skip!();
    let (capture, marked) = (shared.capture("gfx1200-gemm64"), shared.capture("gfx1200-gemm64marked"));
    let raw = capture.raw_copy();
    let mut command = decode(raw.path());
    prepare(&capture, raw.path(), &mut command);
    assert_eq!(command.succeeds().stderr, "");
    assert_eq!(listing(raw.path()), listing(marked.expected_bundle().unwrap().path()));
}

#[test]
fn by_flag_in_hex_or_decimal() {
    resolves(|capture, _, command| {
        let pairs: Vec<_> =
            capture.load_addresses().iter().map(|(id, address)| format!("{id}={address}")).collect();
        command
            .args(["--load-address", &pairs[..2].join(",")])
            .arg(capture.load_address_flags()[2].to_uppercase().replace("--LOAD-ADDRESS", "--load-address"));
    });
}

#[test]
fn by_results_json() {
    resolves(|capture, raw, _| {
        let object = |&(id, address): &(u64, u64)| serde_json::json!({"code_object_id": id, "load_delta": address, "load_size": 0x4000, "uri": "memory://1"});
        let objects: Vec<_> = [(0, 0)].iter().chain(&capture.load_addresses()).map(object).collect();
        let results =
            serde_json::json!({"rocprofiler-sdk-tool": [{"metadata": {}, "code_objects": objects}]});
        fs::write(raw.join("1000_results.json"), format!("\u{feff}{results:#}").replace('\n', "\r\n"))
            .unwrap();
    });
}

#[test]
fn by_results_db() {
    resolves(|capture, raw, _| {
        let object = |(id, load_delta)| {
            (id, att_model::CodeObject { id, load_delta, load_size: 0x4000, ..Default::default() })
        };
        let code_objects = capture.load_addresses().into_iter().map(object).collect();
        crate::support::write_database(
            &raw.join("1000_results.db"),
            &att_model::Process { pid: 1000, code_objects, ..Default::default() },
        )
        .unwrap();
    });
}

#[test]
fn by_the_markers_of_other_engines() {
    let (capture, output) = (shared_or_skip!().capture("gfx950-wave_perf"), scratch());
    let result = decode(&capture.folder).args(["--json", "--output"]).arg(output.path()).succeeds().json();
    assert_eq!(result["dispatches"][0]["engines"][22]["without_pc"], 0);
    let code = read_json(output.path().join("ui_output_agent_32617_dispatch_3/code.json"));
    let rows = code["code"].as_array().unwrap();
    assert_eq!(rows[0][0], "; gemm_prefetch");
    assert!(rows.iter().all(|row| row[4] == 3));
    assert_eq!(rows.iter().map(|row| row[6].as_u64().unwrap()).sum::<u64>(), 3712);
}

#[test]
fn without_one_the_flag_is_named() {
    let raw = shared_or_skip!().capture("gfx1201-wmma").raw_copy();
    let error = &decode(raw.path()).arg("--json").exits(1).json()["error"];
    assert_eq!(error["code"], "load_address_unknown");
    assert!(error["hint"].as_str().unwrap().contains("--load-address"), "{error}");
}

#[test]
fn a_malformed_flag_is_a_usage_error() {
    for (value, cause) in
        [("3", "ID=ADDRESS"), ("3=7f00", "not a whole number"), ("0=0x1000", "count from 1")]
    {
        assert!(
            decode(Path::new(".")).args(["--load-address", value]).exits(2).stderr.contains(cause),
            "{value}"
        );
    }
}
