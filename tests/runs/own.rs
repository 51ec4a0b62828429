//! Our own process folders, made here from the synthetic capture and synthetic records.

use std::fs;
use std::path::Path;

use att_capture::journal::{Entry, Journal, LaunchBatch};
use att_capture::records::{HEADER, append};
use att_demo::Variant;
use att_model::service::{Call, PcSample, SampleState, ServiceRecord};
use att_testkit::{entries, scratch};
use serde_json::json;

use super::{EPOCH, named, on, run_of, write};
use crate::support::Run;

/// A process folder with three samples at its kernel's first instruction, a call, and no thread trace.
fn sampled(folder: &Path) {
    att_demo::write_capture(folder, Variant::Slow).unwrap();
    entries(folder)
        .iter()
        .filter(|path| path.extension().is_some_and(|it| it == "att"))
        .for_each(|it| fs::remove_file(it).unwrap());
    let journal = fs::read_to_string(folder.join("journal.jsonl")).unwrap();
    let kept =
        journal.lines().filter(|line| !line.starts_with("{\"trace\"") && !line.starts_with("{\"engine\""));
    let mut lines = kept.flat_map(|line| [line, "\n"]).collect::<String>().into_bytes();
    let launch = Journal::read(folder).unwrap().traces[0].launch;
    let enqueued = vec![(launch.dispatch_id, 1, 0)];
    Entry::Launches(LaunchBatch { shapes: vec![launch.shape], enqueued, ..LaunchBatch::default() })
        .append_to(&mut lines);
    write(folder, "journal.jsonl", lines);

    let process = Journal::read(folder).unwrap().process;
    let object = &process.code_objects[&process.kernel_of(&launch).unwrap().code_object_id];
    let file = att_rocm::CodeObject::open(&folder.join(object.file.as_ref().unwrap()), None).unwrap();
    let pc = Some((object.id, file.functions()[0].range.start + object.load_delta - object.load_base));
    let mut bytes = HEADER.to_vec();
    for issued in [true, false, false] {
        let state = Some(SampleState { issued, stall_reason: 3, ..SampleState::default() });
        append(
            &ServiceRecord::Sample(PcSample {
                dispatch_id: launch.dispatch_id,
                pc,
                state,
                ..PcSample::default()
            }),
            &mut bytes,
        );
    }
    let call = Call { domain: "HIP_RUNTIME_API_EXT", function: "hipFree", correlation: 4, ..Call::default() };
    append(&ServiceRecord::Call(Call { start_ns: EPOCH, end_ns: EPOCH + 30, ..call }), &mut bytes);
    append(&ServiceRecord::InvalidSamples(2), &mut bytes);
    write(folder, "records.bin", bytes);
}

#[test]
fn samples_get_their_kernel_instruction_and_line() {
    let folder = scratch();
    sampled(folder.path());
    let run = run_of(folder.path(), "");
    let (samples, at) = (&run["samples"], &run["samples"]["instructions"][0]);
    assert_eq!(
        json!([samples["total"], samples["issued"], samples["invalid"], samples["stall_reasons"]]),
        json!([3, 1, 2, {"WAITCNT": 2}])
    );
    assert_eq!(at["kernel"], att_demo::KERNEL);
    assert!(at["text"].as_str().unwrap().starts_with(['s', 'v']), "{at}");
    assert!(at["source"]["path"].as_str().unwrap().ends_with(att_demo::SOURCE_FILE), "{at}");
    assert!(on("report", folder.path(), "").succeeds().stdout.contains("synthetic"));
    assert_eq!(run_of(&folder.path().join("records.bin"), ""), run);

    let mut without = on("report", folder.path(), "--json");
    let without = without.env("ATT_LAUNCH_DISASSEMBLER", folder.path().join("absent.so")).succeeds();
    assert!(without.stderr.contains("disassemble"));
    assert_eq!(without.json()["run"]["samples"]["lines"], samples["lines"]);
}

#[test]
fn a_table_that_was_written_from_the_records_is_not_counted_again() {
    let folder = scratch();
    sampled(&folder.path().join("node-1"));
    let header = "Domain,Function,Correlation_Id,Start_Timestamp,End_Timestamp";
    write(
        folder.path(),
        "node/out_hip_api_trace.csv",
        format!("{header}\nHIP_RUNTIME_API_EXT,hipFree,4,{EPOCH},{}\n", EPOCH + 30),
    );
    write(folder.path(), "node/out_hip_api_stats.csv", "Name,Calls,TotalDurationNs\nhipFree,1,30\n");
    let run = run_of(folder.path(), "");
    assert_eq!(json!([run["processes"], named(&run["calls"], "hipFree")["calls"]]), json!([1, 1]));
}

#[test]
fn the_records_and_the_sampled_code_are_valid_and_are_packed() {
    let outer = scratch();
    let (root, archive) = (outer.path().join("run"), outer.path().join("run.tar.zst"));
    sampled(&root.join("node-1"));
    assert_eq!(
        on("validate", &root, "--json").succeeds().json()["record_files"],
        json!(["node-1/records.bin"])
    );
    on("package", &root, "--archive").arg(&archive).succeeds();
    assert_eq!(run_of(&archive, ""), run_of(&root, ""));
}

#[test]
fn a_thread_traces_launches_stand_in_for_its_records() {
    let folder = scratch();
    att_demo::write_capture(folder.path(), Variant::Slow).unwrap();
    let (read, mut launches) = (att_input::process_records(folder.path(), false).unwrap(), Vec::new());
    let mut visit = |record: &ServiceRecord<'_>| {
        launches.extend(if let ServiceRecord::Launch(timed) = record { Some(timed.launch) } else { None });
        std::ops::ControlFlow::Continue(())
    };
    read.source.stream(&mut visit).unwrap();
    assert_eq!(launches, [Journal::read(folder.path()).unwrap().traces[0].launch]);
    assert_eq!(run_of(folder.path(), "--show run")["kernels"][0]["name"], att_demo::KERNEL);
}
