//! Real runs of rocprofv3, played through the tool. The totals are those of the files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use att_capture::journal::Journal;
use att_model::Origin;
use att_model::service::ServiceRecord;
use att_testkit::shared_or_skip;

use crate::support::{Run, att_launch};
use crate::tool::records::Records;
use crate::tool::stage::{LIBRARY, Stage};

fn play(recording: &Path, variables: &[(&str, &str)]) -> (Journal, Records) {
    let stage = Stage::new();
    let mut command = att_launch(["replay"]);
    command.arg(recording).env("ROCP_TOOL_LIBRARIES", &*LIBRARY).env("ROCP_ATT_OUTPUT", stage.root());
    command.envs(variables.iter().copied()).succeeds();
    (stage.journal(), Records::of_only_process(&stage.root()))
}

/// How many records have a time, and the sum of those.
fn totals(records: &Records) -> (usize, u64) {
    let duration = |record: &ServiceRecord<'_>| match record {
        ServiceRecord::Launch(timed) => timed.launch.duration_ns(),
        ServiceRecord::Call(call) => Some(call.end_ns - call.start_ns),
        ServiceRecord::Copy(copy) => Some(copy.end_ns - copy.start_ns),
        ServiceRecord::Allocation(it) => Some(it.end_ns - it.start_ns),
        ServiceRecord::Scratch(it) => Some(it.end_ns - it.start_ns),
        _ => None,
    };
    let durations: Vec<_> = records.0.iter().filter_map(duration).collect();
    (durations.len(), durations.iter().sum())
}

const EVERYTHING: [(&str, &str); 1] = [("ROCP_ATT_SYS_TRACE", "1")];

#[test]
fn each_kind_of_record_comes_back_with_its_times() {
    let recordings = shared_or_skip!().0.join("recordings");
    for (file, expected) in [
        ("trace-llama-gfx1151/decode_hip_api_trace.csv", (920, 4_449_331)),
        ("doc-excerpts/hip_trace.csv", (17, 476_345_901)),
        ("doc-excerpts/hsa_core_api_trace.csv", (32, 108_547_274)),
        ("doc-excerpts/rccl_trace.csv", (21, 430_140_109)),
        ("doc-excerpts/marker_api_trace.csv", (5, 4_962_639)),
        ("doc-excerpts/memory_copy_trace.csv", (4, 329_162)),
        ("doc-excerpts/memory_allocation_trace.csv", (4, 430_862)),
        ("doc-excerpts/scratch_memory_trace.csv", (16, 617_204)),
        ("rocpd-kernels-gfx1250", (5, 48_884)),
    ] {
        assert_eq!(totals(&play(&recordings.join(file), &EVERYTHING).1), expected, "{file}");
    }
}

#[test]
fn a_kernel_trace_comes_back_with_its_names_and_is_marked_as_replayed() {
    let (journal, records) =
        play(&shared_or_skip!().0.join("recordings/trace-flydsl-gfx950/moe_gemm"), &EVERYTHING);
    let names: BTreeSet<_> = journal.process.launched_kernels().map(|kernel| kernel.name()).collect();
    assert_eq!((totals(&records), names.len()), ((905, 33_002_454), 53));
    assert_eq!(journal.process.gpus[0].gfx_target.as_deref(), Some("gfx950"));
    assert_eq!(journal.header.records_origin, Origin::Replayed);
}

#[test]
fn a_run_of_our_own_plays_again_and_stays_synthetic() {
    let stage = Stage::new();
    stage
        .injected(&[("kernel_trace", "1"), ("hip_trace", "1"), ("marker_trace", "1")], "--range step=2")
        .succeeds();
    let (journal, again) = play(&stage.root(), &EVERYTHING);
    assert_eq!(totals(&again), totals(&Records::of_only_process(&stage.root())));
    assert_eq!(journal.header.records_origin, Origin::Synthetic);
}

#[test]
fn recorded_counters_come_back_and_no_others_are_made_up() {
    let recording = shared_or_skip!().0.join("recordings/pmc-lds-gfx950/gemm");
    let (journal, records) =
        play(&recording, &[("ROCP_ATT_PMC", "SQ_INSTS_LDS SQ_LDS_BANK_CONFLICT SQ_WAVES")]);
    let mut sums = BTreeMap::<&str, f64>::new();
    for record in &records.0 {
        let ServiceRecord::Counters(counted) = record else { continue };
        for value in &counted.values {
            *sums.entry(&journal.process.counters[&value.counter].name).or_default() += value.value;
        }
    }
    assert_eq!(
        (records.0.len(), sums),
        (362, [("SQ_INSTS_LDS", 580.0), ("SQ_LDS_BANK_CONFLICT", 568.0)].into())
    );
}

#[test]
fn a_recorded_sample_comes_back_in_its_launch() {
    let recording = shared_or_skip!().0.join("recordings/pcs-vcopy-gfx942");
    let sampling =
        [("ROCP_ATT_PC_SAMPLING_METHOD", "stochastic"), ("ROCPROFILER_PC_SAMPLING_BETA_ENABLED", "1")];
    let (_, records) = play(&recording, &sampling);
    let samples = records.0.iter().filter_map(|record| match record {
        ServiceRecord::Sample(it) => {
            Some((it.dispatch_id, it.pc?.1, it.state?.stall_reason, it.state?.resident_waves))
        }
        _ => None,
    });
    assert_eq!(samples.collect::<Vec<_>>(), [(3, 8040, 3, 12)]);
}
