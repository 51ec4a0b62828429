//! `export` of what rocprofv3 wrote on real GPUs.

use std::fs;
use std::path::{Path, PathBuf};

use att_testkit::{Shared, entries, read_maybe_compressed, scratch, shared_or_skip};
use serde_json::{Value, json};

use crate::export::optiq::{BARS, DISPATCHES, Optiq};
use crate::export::perfetto::slices;
use crate::export::{command, readers};
use crate::support::Run;

fn recording(shared: &Shared, path: &str) -> PathBuf {
    shared.0.join("recordings").join(path)
}

fn text(path: &Path) -> String {
    String::from_utf8(read_maybe_compressed(path)).unwrap()
}

/// The one file of a folder whose name ends so.
fn table(folder: &Path, name: &str) -> String {
    let mut files = entries(folder);
    files.retain(|file| file.to_string_lossy().ends_with(&format!("_{name}.csv")));
    assert_eq!(files.len(), 1, "{name} in {:?}", entries(folder));
    text(&files[0])
}

#[test]
fn kernel_stats_follow_from_the_kernel_trace_digit_for_digit() {
    let shared = shared_or_skip!();
    for (run, trace) in [("flash_attn_func", "csv"), ("moe_gemm", "csv.zst")] {
        let (real, folder) = (recording(&shared, "trace-flydsl-gfx950").join(run), scratch());
        let trace = real.join("discover_kernel_trace").with_extension(trace);
        command(&trace, folder.path(), "").succeeds();
        for name in ["kernel_stats", "domain_stats", "agent_info"] {
            assert_eq!(table(folder.path(), name), table(&real, name), "{run}");
        }
        assert_eq!(
            table(folder.path(), "kernel_trace"),
            text(&real.join("discover_kernel_trace.csv")),
            "{run}"
        );
    }
}

#[test]
fn the_json_of_a_sampled_run_gives_its_three_tables() {
    let shared = shared_or_skip!();
    let (real, folder) = (recording(&shared, "pcs-vcopy-gfx942"), scratch());
    let (theirs, ours) = (real.join("ps_file_results.json"), folder.path().join("ours.json"));
    command(&theirs, &ours, "").succeeds();
    for (json, name) in [(theirs, "from_theirs"), (ours, "from_ours")] {
        let tables = folder.path().join(name);
        command(&json, &tables, "--format csv").succeeds();
        for name in ["kernel_trace", "pc_sampling_stochastic"] {
            assert_eq!(table(&tables, name), table(&real, name));
        }
        // rocprofv3's JSON has no key for the two highest bits of `Capability`, and this GPU has one of them set.
        let capability = 2_893_521_536_u32;
        let agents = table(&real, "agent_info")
            .replace(&capability.to_string(), &(capability & (u32::MAX >> 2)).to_string());
        assert_eq!(table(&tables, "agent_info"), agents);
    }
}

#[test]
fn our_json_has_the_values_of_rocprofv3s_under_the_same_keys() {
    let shared = shared_or_skip!();
    let (theirs, folder) = (recording(&shared, "pcs-vcopy-gfx942/ps_file_results.json"), scratch());
    let ours = folder.path().join("ours.json");
    command(&theirs, &ours, "").succeeds();
    let [mut theirs, mut ours] = [theirs, ours]
        .map(|file| serde_json::from_str::<Value>(&text(&file)).unwrap()["rocprofiler-sdk-tool"][0].take());
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    for object in ["", "/strings", "/buffer_records"] {
        assert_eq!(keys(ours.pointer(object).unwrap()), keys(theirs.pointer(object).unwrap()));
    }
    // One is a dead pointer, and the others are flags that this release does not write.
    let sample = "/buffer_records/pc_sample_stochastic/0/record";
    theirs.pointer_mut(sample).unwrap()["corr_id"]["external"] = json!(0);
    ours.pointer_mut(sample).unwrap()["snapshot"].as_object_mut().unwrap().remove("lck_err");
    assert_eq!(ours["buffer_records"], theirs["buffer_records"]);
    let capability = ours["agents"][2]["capability"].as_object_mut().unwrap();
    capability.retain(|key, _| {
        !["PreciseALUOperationsSupported", "PerQueueResetSupported"].contains(&key.as_str())
    });
    for (key, value) in ours["agents"][2].as_object().unwrap() {
        let is_a_list_or_its_length =
            ["mem_banks", "caches", "io_links"].iter().any(|list| key.starts_with(list));
        assert!(is_a_list_or_its_length || theirs["agents"][2][key] == *value, "{key}: {value}");
    }
}

#[test]
fn every_other_real_table_comes_out_as_it_went_in() {
    let shared = shared_or_skip!();
    for (file, name) in [
        ("pmc-lds-gfx950/gemm/lds_conflict_counter_collection.csv", "counter_collection"),
        ("pmc-lds-gfx950/ds_write_b64/hit_rate_counter_collection.csv", "counter_collection"),
        ("doc-excerpts/hip_trace.csv", "hip_api_trace"),
        ("doc-excerpts/hsa_core_api_trace.csv", "hsa_api_trace"),
        ("doc-excerpts/marker_api_trace.csv", "marker_api_trace"),
        ("doc-excerpts/rccl_trace.csv", "rccl_api_trace"),
        ("doc-excerpts/memory_copy_trace.csv", "memory_copy_trace"),
        ("doc-excerpts/memory_allocation_trace.csv", "memory_allocation_trace"),
        ("doc-excerpts/scratch_memory_trace.csv", "scratch_memory_trace"),
        ("doc-excerpts/pc_sampling_host_trap.csv", "pc_sampling_host_trap"),
        ("doc-excerpts/pc_sampling_stochastic_debug.csv", "pc_sampling_stochastic"),
    ] {
        let (real, folder) = (recording(&shared, file), scratch());
        let ours = folder.path().join("one.csv");
        assert_eq!(command(&real, &ours, "--json").succeeds().json()["tables"], json!([name]));
        let [ours, real] = [ours, real].map(|file| text(&file));
        assert!(ours.lines().eq(real.lines().filter(|line| !line.is_empty())), "{file}:\n{ours:.2000}");
    }
}

#[test]
fn real_calls_and_kernels_keep_their_times_on_every_timeline() {
    let shared = shared_or_skip!();
    let (input, folder) = (scratch(), scratch());
    for name in ["decode_kernel_trace.csv", "decode_hip_api_trace.csv"] {
        fs::copy(recording(&shared, "trace-llama-gfx1151").join(name), input.path().join(name)).unwrap();
    }
    let export = |name: &str| {
        command(input.path(), &folder.path().join(name), "").succeeds();
        folder.path().join(name)
    };
    let (kernels, calls) = ([144, 1_857_381], [920, 4_449_331]);
    let optiq = Optiq::of_file(&export("run.db"));
    assert_eq!(
        optiq.rows(&format!("SELECT count(*), sum(d.\"end\" - d.start) {DISPATCHES}")),
        json!([kernels])
    );
    assert_eq!(optiq.rows(&format!("SELECT count(*), sum(r.\"end\" - r.start) {BARS}")), json!([calls]));

    let totals = |lengths: Vec<u64>| [lengths.len() as u64, lengths.iter().sum()];
    if let Some(trace) = readers::perfetto(&export("run.pftrace")) {
        let length = |slice: &Value| slice["end"].as_u64().unwrap() - slice["begin"].as_u64().unwrap();
        let of = |category| totals(slices(&trace, category).into_iter().map(length).collect());
        assert_eq!([of("kernel_dispatch"), of("hip_api")], [kernels, calls]);
    }
    if let Some(archive) = readers::otf2(&export("run.otf2")) {
        let of = |on_gpu| {
            let locations = archive.spans.iter().filter(|(name, _)| name.contains("Compute") == on_gpu);
            totals(locations.flat_map(|(_, spans)| spans).map(|(_, start, end)| end - start).collect())
        };
        assert_eq!([of(true), of(false)], [kernels, calls]);
    }
}

#[test]
fn the_overlapping_kernels_of_a_training_run_keep_their_times() {
    let shared = shared_or_skip!();
    let folder = scratch();
    let anchor = folder.path().join("run.otf2");
    command(&recording(&shared, "json-training-gfx950"), &anchor, "").succeeds();
    let Some(archive) = readers::otf2(&anchor) else { return };
    let lengths: Vec<_> = archive.spans.values().flatten().map(|(_, start, end)| end - start).collect();
    assert_eq!((lengths.len(), lengths.iter().sum::<u64>()), (43_915, 4_441_741_378));
    assert!(archive.spans.keys().any(|location| location.ends_with("lane 2")));
}
