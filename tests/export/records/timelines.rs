//! rocpd, Perfetto and OTF2.

use att_export::Format;
use att_export::records::Settings;
use att_model::service::{Call, MemoryRecords, ServiceRecord, TimedLaunch};
use serde_json::{Value, json};

use super::fixture::{self, KERNEL, RANGE};
use super::write;
use crate::export::optiq::{BARS, DISPATCHES, Optiq, POINTS};
use crate::export::perfetto::{flows, slices};
use crate::export::readers;
use crate::export::tables::project;
use crate::support::files_holding;

fn only_counters() -> MemoryRecords {
    let mut source = fixture::records();
    source.records.retain(|record| matches!(record, ServiceRecord::Counters(_)));
    source
}

#[test]
fn optiq_finds_every_record_and_what_joins_them() {
    let (folder, written) = write(&fixture::records(), &[Format::Rocpd], Settings::default());
    assert_eq!(written.warnings[0].message, "a .db file has no place for 2 PC samples and 1 SPM record");
    let optiq = Optiq::of_file(&folder.path().join("x_results.db"));
    let has = |sql: &str, expected: Value| assert_eq!(optiq.rows(sql), expected, "{sql}");
    has(&format!("SELECT count(*), sum(r.\"end\" - r.start) {BARS}"), json!([[5, 820]]));
    has(
        &format!("SELECT d.id, a.id, e.stack_id, d.start {DISPATCHES}"),
        json!([[1, 5, 2, 1200], [2, 5, 2, 1250]]),
    );
    has(&format!("SELECT c.symbol, s.timestamp, v.value {POINTS}"), json!([["SQ_WAVES", 1000, 9.0]]));
    has("SELECT name, region FROM kernels", json!([[KERNEL, ""], [KERNEL, RANGE]]));
    has("SELECT extdata ->> 'message' FROM regions WHERE stack_id = 1", json!([[RANGE]]));
    has("SELECT name, value FROM region_args", json!([["stream", "0x4"]]));
    has("SELECT dispatch_id, counter_name, value FROM counters_collection", json!([[1, "SQ_WAVES", 32.0]]));
    has("SELECT counter_value FROM pmc_events", json!([[10.0], [22.0]]));
    has("SELECT src_agent_type, dst_agent_type, size FROM memory_copies", json!([["CPU", "GPU", 64]]));
    has(
        "SELECT type, level, size FROM memory_allocations",
        json!([["ALLOC", "REAL", 1024], ["ALLOC", "SCRATCH", 512], ["FREE", "REAL", 0]]),
    );
    has("SELECT alloc_flags FROM scratch_memory", json!([["1"]]));
    has("SELECT total_calls, total_duration, percentage FROM top_kernels", json!([[2, 0.3, 100.0]]));
    has("SELECT name FROM top LIMIT 1", json!([["roctxThreadRangeA"]]));
    has("SELECT init, fini FROM rocpd_info_process", json!([[900, 2000]]));
    has("SELECT value FROM rocpd_metadata WHERE tag = 'att_origin'", json!([["synthetic"]]));
    has("SELECT count(*) FROM kernels WHERE queue LIKE 'Queue 0 [synthetic%'", json!([[2]]));
}

#[test]
fn a_database_has_each_launch_once_whatever_told_of_it() {
    let launches = |source: &MemoryRecords| {
        let (folder, _) = write(source, &[Format::Rocpd], Settings::default());
        Optiq::of_file(&folder.path().join("x_results.db"))
            .rows("SELECT dispatch_id, start FROM kernels ORDER BY 2")
    };
    assert_eq!(launches(&only_counters()), json!([[1, 1200]]));
    let mut source = MemoryRecords { records: Vec::new(), ..fixture::records() };
    source.process.launches = vec![fixture::launch(9, 50, 60)];
    assert_eq!(launches(&source), json!([[9, 50]]));
    for start in [10, 20] {
        let launch = fixture::launch(0, start, 30);
        source.records.push(ServiceRecord::Launch(TimedLaunch { launch, ..TimedLaunch::default() }));
    }
    assert_eq!(launches(&source), json!([[0, 10], [0, 20]]));
}

#[test]
fn perfetto_has_true_times_in_lanes_with_flows_and_counters() {
    let (folder, _) = write(&fixture::records(), &[Format::Perfetto], Settings::default());
    assert!(files_holding(folder.path(), "hunter2").is_empty());
    let Some(trace) = readers::perfetto(&folder.path().join("x_results.pftrace")) else { return };
    let kernels = slices(&trace, "kernel_dispatch");
    assert_eq!(
        project(&json!(kernels), "name begin end"),
        json!([[KERNEL, 1200, 1300], [RANGE, 1250, 1450]])
    );
    assert_eq!(
        kernels[1]["track"],
        json!(["./train [synthetic: modelled, never run on a GPU]", "STREAM [4]"])
    );
    assert_ne!(kernels[0]["lane"], kernels[1]["lane"]);

    let on_thread: Vec<_> =
        slices(&trace, "").into_iter().filter(|it| it["track"][1] == "THREAD 0 (100)").collect();
    let lanes: Vec<_> =
        on_thread.iter().map(|it| json!([it["name"], it["lane"] == on_thread[0]["lane"]])).collect();
    let nested =
        [RANGE, "hipGraphLaunch", "hsa_signal_store_screlease", "=mark"].map(|name| json!([name, true]));
    assert_eq!(lanes, [&nested[..], &[json!(["late", false])]].concat());
    assert_eq!(on_thread[1]["details"]["stream"], "0x4");
    let arrows: Vec<_> =
        flows(&trace).into_iter().map(|[from, to]| json!([from["name"], to["name"]])).collect();
    assert_eq!(json!(arrows), json!([["hipGraphLaunch", KERNEL], [KERNEL, RANGE]]));
    let counters = json!({
        "ALLOCATE BYTES on Agent [1] (GPU)": [[900, 1024.0], [1700, 0.0]],
        "COPY BYTES to Agent [1] (GPU)": [[1460, 64.0], [1480, 0.0]],
        "SCRATCH MEMORY on Agent [1] (GPU)": [[1160, 512.0]],
        "Agent [1] PMC SQ_WAVES": [[1200, 32.0], [1300, 0.0]],
        "Agent [1] DEVICE PMC SQ_WAVES": [[1000, 9.0]],
    });
    assert_eq!(trace["counters"], counters);
}

#[test]
fn perfetto_groups_by_queue_on_request_and_shows_kernels_that_were_only_counted() {
    let (folder, _) = write(
        &only_counters(),
        &[Format::Perfetto],
        Settings { group_by_queue: true, ..Settings::default() },
    );
    let Some(trace) = readers::perfetto(&folder.path().join("x_results.pftrace")) else { return };
    assert_eq!(project(&trace["slices"], "name"), json!([[KERNEL]]));
    assert_eq!(trace["slices"][0]["track"][1], "COMPUTE Agent [1] QUEUE [0] GPU");
}

#[test]
fn otf2_has_true_times_in_lanes_and_keeps_marks() {
    let (folder, _) = write(&fixture::records(), &[Format::Otf2], Settings::default());
    let Some(archive) = readers::otf2(&folder.path().join("x_results.otf2")) else { return };
    let expected = json!({
        "Thread 100": [
            ["hsa_signal_store_screlease", 1000, 1020], ["hipGraphLaunch", 1000, 1100],
            ["=mark", 1150, 1150], [RANGE, 1000, 1500],
        ],
        "Thread 100, lane 2": [["late", 1400, 1600]],
        "Thread 100, Compute on GPU Agent-1, Queue 0": [[KERNEL, 1200, 1300]],
        "Thread 100, Compute on GPU Agent-1, Queue 0, lane 2": [[RANGE, 1250, 1450]],
        "Thread 100, Copy to GPU Agent-1": [["MEMORY_COPY_HOST_TO_DEVICE", 1460, 1480]],
        "Thread 100, Memory Operation at GPU Agent-1": [
            ["MEMORY_ALLOCATION_ALLOCATE", 900, 905], ["SCRATCH_MEMORY_ALLOC", 1160, 1170],
        ],
        "Thread 100, Memory Operation at unknown agent": [["MEMORY_ALLOCATION_FREE", 1700, 1705]],
    });
    assert_eq!(json!(archive.spans), expected);
    for fact in ["Global Offset: 900, Length: 805", "GPU Agent-1 [synthetic"] {
        assert!(archive.text.contains(fact), "{}", archive.text);
    }
    assert!(!archive.text.contains("hunter2"));
}

#[test]
fn otf2_is_sound_with_no_event_and_with_many_chunks_of_long_names() {
    let long: &str = "k".repeat(200_000).leak();
    let names: Vec<&str> = (0..3000).map(|number| &long[..number % 300 + 1]).chain([long, "a\0b"]).collect();
    for count in [0, 20_000] {
        let call = |step: u64| {
            let function = names[step as usize % names.len()];
            ServiceRecord::Call(Call {
                function,
                ..fixture::call("HIP_RUNTIME_API", "", step, [step + 1, step + 2])
            })
        };
        let source = MemoryRecords { records: (0..count).rev().map(call).collect(), ..fixture::records() };
        let (folder, _) = write(&source, &[Format::Otf2], Settings::default());
        let Some(archive) = readers::otf2(&folder.path().join("x_results.otf2")) else { return };
        let ends = archive.spans.values().flatten().map(|(_, _, end)| *end);
        assert!(ends.eq(2..count + 2));
    }
}
