//! The Perfetto export, parsed by `read_perfetto.py` with the official message classes. That script
//! fails unless the slices of every track nest and every flow has both ends.

use std::collections::BTreeSet;
use std::path::Path;

use att_testkit::shared_or_skip;
use serde_json::{Value, json};

use crate::export::fixture::{self, COUNTER, FILE, KERNEL, LINE, LOAD, WAIT};
use crate::export::tables::{csv_table, project};
use crate::export::{export, readers, stats_totals};

fn read(input: &Path, flags: &str) -> Option<Value> {
    readers::perfetto(&export(input, &format!("--format perfetto {flags}")).path)
}

/// The slices whose category starts so.
pub fn slices<'a>(trace: &'a Value, category: &str) -> Vec<&'a Value> {
    let all = trace["slices"].as_array().unwrap().iter();
    all.filter(|slice| slice["category"].as_str().unwrap().starts_with(category)).collect()
}

pub fn flows(trace: &Value) -> Vec<[&Value; 2]> {
    let ends = |flow: &Value| [0, 1].map(|end| &trace["slices"][flow[end].as_u64().unwrap() as usize]);
    trace["flows"].as_array().unwrap().iter().map(ends).collect()
}

#[test]
fn slots_iterations_instructions_flows_and_counters_are_all_there() {
    let Some(trace) = read(fixture::bundle().path(), "") else { return };
    let below_root = |slice: &Value| json!(slice["track"].as_array().unwrap()[1..]);
    let waves = slices(&trace, "WAVE");
    assert_eq!(
        project(&json!(waves), "name begin end"),
        json!([["se0_sm0_sl0_wv0", 100, 420], ["se0_sm0_sl1_wv0", 110, 430]])
    );
    assert_eq!(below_root(waves[1]), json!(["SE 0 CU 1", "SIMD 0 slot 1"]));
    let passes = slices(&trace, "LOOP");
    assert_eq!(
        project(&json!(passes[2..3]), "name begin end details"),
        json!([["loop 0x104", 210, 310, {"loop": 0, "iteration": 1, "full": 1}]])
    );
    assert_eq!((passes.len(), slices(&trace, "STATE").len(), slices(&trace, "INST").len()), (6, 8, 28));
    let flows = flows(&trace);
    assert_eq!(flows.len(), 6);
    let [load, wait] = flows[0];
    assert_eq!(project(&json!([load, wait]), "name begin end"), json!([[LOAD, 110, 150], [WAIT, 116, 196]]));
    assert_eq!(
        (below_root(load), &load["track"]),
        (json!(["SE 0 CU 1", "SIMD 0 slot 0", "instructions"]), &wait["track"])
    );
    assert_eq!(wait["details"]["inferred_load"], format!("0x104 {LOAD}"));
    assert_eq!(trace["counters"][format!("SE 0 CU 1/{COUNTER}")], json!([[150, 5.0], [250, 7.0]]));
    assert_eq!(
        trace["counters"]["SE 0/resident waves"],
        json!([[100, 1.0], [110, 2.0], [420, 1.0], [430, 0.0]])
    );
}

#[test]
fn hostile_text_and_labels_arrive_and_a_window_leaves_no_half_flow() {
    let Some(trace) = read(fixture::bundle().path(), "--cycles 112-215") else { return };
    let instruction = slices(&trace, "INST")[0];
    assert_eq!(
        (&instruction["source"], &instruction["details"]["source_text"]),
        (&json!([FILE, 2]), &json!(LINE))
    );
    let root = instruction["track"][0].as_str().unwrap();
    assert!(
        root.ends_with(KERNEL) && root.contains("synthetic") && root.contains("1 ns = 1 shader cycle"),
        "{root}"
    );
    assert!(slices(&trace, "KERNEL")[0]["details"]["excerpt"].is_string());
    assert_eq!(flows(&trace).iter().map(|[load, _]| &load["begin"]).collect::<Vec<_>>(), [120]);
}

#[test]
fn real_traces_nest_and_keep_every_instructions_length() {
    let shared = shared_or_skip!();
    for (name, overlaps) in [("gfx942-aster_barrier", false), ("gfx1200-gemm64marked", true)] {
        let bundle = shared.capture(name).expected_bundle().unwrap();
        let Some(trace) = read(bundle.path(), "") else { return };
        let instructions = slices(&trace, "INST");
        let number = |value: &Value| value.as_i64().unwrap();
        let latency = instructions.iter().map(|slice| number(&slice["end"]) - number(&slice["begin"])).sum();
        let stall = instructions.iter().map(|slice| number(&slice["details"]["stall"])).sum();
        assert_eq!([instructions.len() as i64, latency, stall], stats_totals(bundle.path())[..3], "{name}");
        let distinct = |key: &str| {
            instructions.iter().map(|slice| slice[key].to_string()).collect::<BTreeSet<_>>().len()
        };
        assert_eq!(distinct("lane") > distinct("track"), overlaps, "{name}");
        let waits = csv_table(bundle.path(), "waits", "");
        let linked = waits.iter().filter(|wait| !wait["inferred_load"].is_empty()).count();
        assert!(linked > 0 && flows(&trace).len() == linked, "{name}");
        assert!(
            flows(&trace).iter().all(|[_, wait]| wait["name"].as_str().unwrap().starts_with("s_wait")),
            "{name}"
        );
    }
}
