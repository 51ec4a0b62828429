//! Real output of rocprofv3 and its kin, against totals that Python's `csv`, `json` and `sqlite3` gave.

use std::collections::BTreeSet;
use std::path::PathBuf;

use att_input::Input;
use att_model::service::ServiceRecord;
use att_model::{Process, Property};
use att_testkit::{Shared, shared_or_skip};
use serde_json::json;

use super::{each_record, named, on, run_of, sum, totals};
use crate::support::Run;

fn recording(shared: &Shared, name: &str) -> PathBuf {
    shared.0.join("recordings").join(name)
}

fn process(shared: &Shared, name: &str) -> Process {
    Input::open(&recording(shared, name), &Default::default()).unwrap().run().unwrap().records[0]
        .process()
        .clone()
}

/// How many values of counters it has.
fn counter_rows(shared: &Shared, name: &str) -> usize {
    let mut rows = 0;
    each_record(&recording(shared, name), |record| match record {
        ServiceRecord::Counters(counted) => rows += counted.values.len(),
        ServiceRecord::DeviceCounters(device) => rows += device.values.len(),
        _ => {}
    });
    rows
}

#[test]
fn kernel_traces_and_their_statistics_give_their_totals() {
    let shared = shared_or_skip!();
    for (name, expected) in [
        ("trace-flydsl-gfx950/flash_attn_func", [19, 45, 1_995_814]),
        ("trace-flydsl-gfx950/flash_attn_func/discover_kernel_stats.csv", [19, 45, 1_995_814]),
        ("trace-flydsl-gfx950/moe_gemm", [53, 905, 33_002_454]),
        ("trace-flydsl-gfx950/moe_gemm/discover_kernel_trace.csv.zst", [53, 905, 33_002_454]),
        ("doc-excerpts/kernel_trace.csv", [4, 9, 96_160]),
        ("pcs-vcopy-gfx942", [1, 3, 22_272]),
    ] {
        assert_eq!(totals(&run_of(&recording(&shared, name), "")["kernels"], "launches"), expected, "{name}");
    }
    let run =
        run_of(&recording(&shared, "trace-flydsl-gfx950/flash_attn_func/discover_kernel_trace.csv"), "");
    let first = &run["kernels"][0];
    assert_eq!(
        json!([first["name"], first["min_ns"], first["max_ns"]]),
        json!(["flash_attn_func_kernel_0", 90_481, 103_560])
    );
    assert_eq!(format!("{:.6}", first["deviation_ns"].as_f64().unwrap()), "3982.388347");
    assert_eq!(run["gpus"][0]["gfx_target"], "gfx950");

    let llama = |file: &str| run_of(&recording(&shared, "trace-llama-gfx1151").join(file), "");
    assert_eq!(totals(&llama("decode_kernel_trace.csv")["kernels"], "launches")[1..], [144, 1_857_381]);
    assert_eq!(totals(&llama("decode_hip_api_trace.csv")["calls"], "calls"), [11, 920, 4_449_331]);
}

#[test]
fn the_manuals_excerpts_give_their_totals() {
    let shared = shared_or_skip!();
    for (name, list, count, expected) in [
        ("hip_trace.csv", "calls", "calls", [17, 476_345_901]),
        ("hsa_core_api_trace.csv", "calls", "calls", [32, 108_547_274]),
        ("rccl_trace.csv", "calls", "calls", [21, 430_140_109]),
        ("marker_api_trace.csv", "calls", "calls", [5, 4_962_639]),
        ("rocpd-to-csv.csv", "calls", "calls", [13, 173_915_064]),
        ("hip_api_stats.csv", "calls", "calls", [155, 308_269_675]),
        ("memory_copy_trace.csv", "copies", "count", [4, 329_162]),
        ("memory_allocation_trace.csv", "allocations", "count", [4, 430_862]),
        ("scratch_memory_trace.csv", "allocations", "count", [16, 617_204]),
    ] {
        let run = run_of(&recording(&shared, "doc-excerpts").join(name), "");
        assert_eq!(totals(&run[list], count)[1..], expected, "{name}");
    }
    let run = run_of(&recording(&shared, "doc-excerpts/counter_collection.csv"), "");
    assert_eq!(
        (sum(&run["kernels"], "/launches"), sum(&run["kernels"], "/counters/SQ_WAVES")),
        (4.0, 65_536.0)
    );
}

#[test]
fn a_training_runs_json_gives_its_totals() {
    let shared = shared_or_skip!();
    let input = Input::open(&recording(&shared, "json-training-gfx950"), &Default::default()).unwrap();
    let run = input.run().unwrap();
    let mut distinct: [BTreeSet<u64>; 4] = Default::default();
    let mut visit = |record: &ServiceRecord<'_>| {
        let ServiceRecord::Launch(timed) = record else { panic!("{record:?}") };
        let shape = timed.launch.shape;
        let ids = [shape.kernel_id, shape.queue, timed.stream.unwrap(), shape.thread.unwrap()];
        distinct.iter_mut().zip(ids).for_each(|(set, id)| _ = set.insert(id));
        std::ops::ControlFlow::Continue(())
    };
    run.records[0].stream(&mut visit).unwrap();
    assert_eq!(distinct.map(|set| set.len()), [80, 5, 567, 4]);

    let report = json!(att_analysis::summarise_run(&run, &Default::default()).unwrap());
    assert_eq!(totals(&report["kernels"], "launches")[1..], [43_915, 4_441_741_378]);
    let of_rccl = report["kernels"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["name"].as_str().unwrap().contains("nccl"));
    assert_eq!(sum(&of_rccl.cloned().collect(), "/launches"), 1310.0);
    assert_eq!(
        json!([report["findings"][0]["rule"], report["findings"][1]["rule"]]),
        json!(["collectives", "launch_gaps"])
    );
    // Its kernels overlap, so the GPU was busy for less than their sum.
    assert!(report["gpus"][0]["busy_ns"].as_u64().unwrap() < 4_441_741_378);
}

#[test]
fn databases_give_their_totals() {
    let shared = shared_or_skip!();
    let run = run_of(&recording(&shared, "rocpd-kernels-gfx1250"), "");
    assert_eq!((&totals(&run["kernels"], "launches")[1..], &run["calls"]), (&[5, 48_884][..], &json!([])));
    assert_eq!(process(&shared, "rocpd-kernels-gfx1250").kernels.len(), 179);

    let run = run_of(&recording(&shared, "rocpd-systems-gfx950/rocpd.db.zst"), "");
    assert_eq!(totals(&run["calls"], "calls")[1..], [59, 719_377_022]);
    assert_eq!(totals(&run["kernels"], "launches"), [1, 1, 10_920]);
    assert_eq!((sum(&run["copies"], "/count"), sum(&run["copies"], "/bytes")), (2.0, 8e6));
    assert_eq!((sum(&run["allocations"], "/count"), sum(&run["device_counters"], "/readings")), (1.0, 880.0));
}

#[test]
fn samples_give_their_totals() {
    let shared = shared_or_skip!();
    let run = run_of(&recording(&shared, "pcs-vcopy-gfx942"), "");
    let at = &run["samples"]["instructions"][0];
    assert_eq!(
        json!([run["processes"], run["samples"]["total"], run["kernels"][0]["samples"]]),
        json!([1, 1, 1])
    );
    assert_eq!(
        json!([at["code_object"], at["pc"], at["stall_reasons"]]),
        json!([2, "0x1f68", {"WAITCNT": 1}])
    );
    for file in ["ps_file_results.json", "ps_file_pc_sampling_stochastic.csv"] {
        let mut samples = Vec::new();
        each_record(&recording(&shared, "pcs-vcopy-gfx942").join(file), |record| {
            let ServiceRecord::Sample(sample) = record else { return };
            samples.push((sample.dispatch_id, sample.state.unwrap().resident_waves, sample.exec_mask));
        });
        assert_eq!(samples, [(3, 12, u64::MAX)], "{file}");
    }

    let samples = &run_of(&recording(&shared, "pcs-gemm-histogram"), "")["samples"];
    let reasons = json!({
        "NO_INSTRUCTION_AVAILABLE": 190, "ALU_DEPENDENCY": 138, "WAITCNT": 657, "INTERNAL_INSTRUCTION": 252,
        "BARRIER_WAIT": 761, "ARBITER_NOT_WIN": 609, "ARBITER_WIN_EX_STALL": 777,
    });
    assert_eq!(
        json!([samples["total"], samples["issued"], samples["stall_reasons"]]),
        json!([4690, 1306, reasons])
    );
    let at = &samples["instructions"][0];
    assert_eq!(json!([at["text"], at["pc"], at["total"]]), json!(["s_barrier", "0xaf30", 153]));

    let stochastic = recording(&shared, "doc-excerpts/pc_sampling_stochastic_debug.csv");
    let samples = &run_of(&stochastic, "")["samples"];
    assert_eq!(
        json!([samples["total"], samples["issued"], samples["stall_reasons"]["WAITCNT"]]),
        json!([97, 20, 71])
    );
    assert!(on("report", &stochastic, "").succeeds().stdout.contains("vector-ops.cpp:133"));
    let mut dispatches = BTreeSet::new();
    each_record(&stochastic, |record| {
        dispatches.extend(if let ServiceRecord::Sample(it) = record { Some(it.dispatch_id) } else { None })
    });
    assert_eq!(dispatches.len(), 48);

    let samples = &run_of(&recording(&shared, "doc-excerpts/pc_sampling_host_trap.csv"), "")["samples"];
    let rows: Vec<_> = samples["instructions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["text"], it["total"]]))
        .collect();
    assert_eq!((&samples["total"], rows.len()), (&json!(79), 10));
    assert_eq!(rows[..2], [json!(["s_endpgm", 36]), json!(["s_waitcnt vmcnt(0)", 30])]);
}

#[test]
fn a_machines_agents_are_the_same_from_json_and_from_csv() {
    let shared = shared_or_skip!();
    let [json, csv] = ["results.json", "kernel_trace.csv"]
        .map(|end| process(&shared, &format!("pcs-vcopy-gfx942/ps_file_{end}")));
    assert_eq!((json.agents.len(), csv.agents.len()), (3, 3));
    for (whole, listed) in json.agents.iter().zip(&csv.agents) {
        assert!(listed.values.len() >= 53);
        for (name, value) in &listed.values {
            // The JSON has no key for the highest bits of the capabilities.
            let expected = match value {
                Property::Number(bits) if name == "capability" => &Property::Number(bits & 0x3FFF_FFFF),
                _ => value,
            };
            assert_eq!(whole.values.get(name), Some(expected), "{name}");
        }
    }
    let gemm = process(&shared, "pmc-lds-gfx950/gemm");
    assert_eq!((gemm.agents.len(), gemm.gpus.len()), (10, 8));
}

#[test]
fn counters_give_their_totals() {
    let shared = shared_or_skip!();
    let [fetch, stall] =
        ["fetch", "stall"].map(|name| format!("trace-llama-gfx1151/decode_{name}_counter_collection.csv"));
    let torch = [
        ("SQ_INSTS_VALU_MFMA_F32", 60.0),
        ("SQ_INSTS_VALU_MFMA_MOPS_F32", 240.0),
        ("SQ_VALU_MFMA_BUSY_CYCLES", 1920.0),
    ];
    for (name, rows, launches, sums) in [
        (
            "pmc-lds-gfx950/gemm",
            724,
            Some(362),
            &[("SQ_INSTS_LDS", 580.0), ("SQ_LDS_BANK_CONFLICT", 568.0)][..],
        ),
        (
            "pmc-lds-gfx950/ds_read_b64",
            142,
            Some(71),
            &[("SQ_INSTS_LDS", 1.0), ("SQ_LDS_BANK_CONFLICT", 1.0)],
        ),
        ("pmc-lds-gfx950/ds_write_b64", 241, None, &[("TCP_TOTAL_CACHE_ACCESSES_sum", 325_956_147_421.0)]),
        ("pmc-torch-gfx950", 360 + 2880 + 320, Some(20), &torch),
        (&fetch, 34, Some(34), &[("FETCH_SIZE", 42_346.687_5)]),
        (&stall, 340, Some(34), &[("GRBM_GUI_ACTIVE", 1_295_813.0)]),
        ("pmc-vcopy-gfx90a", 2004, Some(3), &[]),
        ("pmc-vcopy-gfx950", 2873, Some(20), &[]),
        ("pmc-vcopy-gfx1151", 441, Some(3), &[]),
    ] {
        let kernels = &run_of(&recording(&shared, name), "")["kernels"];
        assert_eq!(counter_rows(&shared, name), rows, "{name}");
        assert!(launches.is_none_or(|launches| totals(kernels, "launches")[1] == launches), "{name}");
        sums.iter().for_each(|(counter, total)| {
            assert_eq!(sum(kernels, &format!("/counters/{counter}")), *total, "{counter}")
        });
    }
    let run = run_of(&recording(&shared, "pmc-torch-gfx950"), "");
    assert_eq!((&run["passes"], sum(&run["calls"], "/calls")), (&json!(3), 15.0));
    let operations = |kernel: &serde_json::Value| {
        Some(kernel["metrics"]["matrix_operations"]["F32"].as_f64()? * kernel["launches"].as_f64()?)
    };
    assert_eq!(run["kernels"].as_array().unwrap().iter().filter_map(operations).sum::<f64>(), 60.0 * 2048.0);
}

#[test]
fn the_formulas_give_the_bytes_of_a_copy_on_each_chip() {
    let shared = shared_or_skip!();
    for (chip, flags, passes, counters, read, written, hits) in [
        ("gfx90a", "--dispatch-id 0", 13, Some(668), 8_389_440.0, 8_388_608.0, "34.726"),
        ("gfx90a", "--launch 2", 13, Some(668), 8_388_992.0, 5_824_448.0, "34.720"),
        ("gfx942", "--dispatch 0", 1, None, 8_403_904.0, 8_388_608.0, "33.504"),
        ("gfx950", "", 1, Some(2873), 8_399_360.0, 8_388_608.0, "34.212"),
        ("gfx1151", "--dispatch-id 0", 10, Some(147), 8_389_952.0, 8_388_608.0, "33.336"),
    ] {
        let run = run_of(&recording(&shared, &format!("pmc-vcopy-{chip}")), flags);
        let (kernel, metrics) = (&run["kernels"][0], &run["kernels"][0]["metrics"]);
        assert_eq!(
            json!([run["passes"], metrics["bytes_read"], metrics["bytes_written"]]),
            json!([passes, read, written]),
            "{chip}"
        );
        assert_eq!(format!("{:.3}", 100.0 * metrics["l2_hit_rate"].as_f64().unwrap()), hits, "{chip}");
        assert!(
            counters.is_none_or(|count| kernel["counters"].as_object().unwrap().len() == count),
            "{chip}"
        );
        assert_eq!(
            metrics["roofline"],
            if chip == "gfx1151" { json!(null) } else { json!("memory") },
            "{chip}"
        );
        assert_eq!(run["warnings"].to_string().contains("profile_standard"), chip == "gfx1151");
    }
    let run = run_of(&recording(&shared, "pmc-vcopy-gfx1151"), "--peak-bandwidth 1000");
    let metrics = &named(&run["kernels"], "vecCopy(double*, double*, double*, int, int)")["metrics"];
    let [share, rate] =
        ["share_of_peak_bandwidth", "bytes_per_second"].map(|key| metrics[key].as_f64().unwrap());
    assert!((share - rate / 1e12).abs() < 1e-9);
}
