//! Synthetic JSON and rocpd files, with the kinds of record of which no real file is at hand.

use att_model::service::ServiceRecord;
use att_model::{Gpu, Kernel, Launch, Process, Shape};
use att_testkit::scratch;
use serde_json::{Value, json};

use super::{each_record, named, run_of, write};

fn results() -> Value {
    let kind = |kind: &str, operations: &[&str]| json!({"kind": kind, "operations": operations});
    let record = |kind: u64, id: u64, more: Value| {
        let mut record = json!({
            "kind": kind, "operation": 1, "thread_id": 7, "correlation_id": {"internal": id, "external": 0},
            "start_timestamp": 1000 * id, "end_timestamp": 1000 * id + 500,
        });
        record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        record
    };
    let launch =
        record(0, 4, json!({"dispatch_info": {"agent_id": {"handle": 9}, "kernel_id": 3, "dispatch_id": 1}}));
    let value =
        |counter: u64, value: f64| json!({"counter_id": {"handle": counter}, "value": value, "timestamp": 5});
    let counter = |id: u64, name: &str| json!({"id": {"handle": id}, "name": name});
    json!({"rocprofiler-sdk-tool": [{
        "metadata": {"pid": 7, "node": {"hostname": "node"}},
        "agents": [{"id": {"handle": 9}, "type": 2, "name": "gfx942", "cu_count": 2, "num_xcc": 2, "logical_node_type_id": 0}],
        "counters": [counter(1, "GRBM_GUI_ACTIVE"), counter(2, "SQ_VALU_MFMA_BUSY_CYCLES")],
        "strings": {
            "buffer_records": [
                kind("NONE", &[]),
                kind("HIP_RUNTIME_API_EXT", &["hipFree", "hipMalloc"]),
                kind("MARKER_CORE_RANGE_API", &["roctxMarkA", "roctxThreadRangeA"]),
                kind("MEMORY_COPY", &["MEMORY_COPY_NONE", "MEMORY_COPY_HOST_TO_DEVICE"]),
                kind("MEMORY_ALLOCATION", &["MEMORY_ALLOCATION_NONE", "MEMORY_ALLOCATION_ALLOCATE"]),
            ],
            "marker_api": [{"key": 2, "value": "step \"1\" ]}\\"}],
        },
        "kernel_symbols": [{"kernel_id": 0}, {"kernel_id": 3, "kernel_name": "_Z4gemmv.kd"}],
        "callback_records": {
            "counter_collection": [{"dispatch_data": launch, "records": [value(1, 90.0), value(1, 100.0), value(2, 200.0)]}],
            "spm_counter_collection": [{"dispatch_data": launch, "records": [value(2, 3.0), value(2, 4.0)]}],
        },
        "buffer_records": {
            "hip_api": [record(1, 1, json!({"args": [{"type": "size_t", "name": "size", "value": "64"}]}))],
            "marker_api": [record(2, 2, json!({}))],
            "memory_copy": [record(3, 3, json!({"bytes": 64}))],
            "memory_allocation": [record(4, 5, json!({"address": "0x00007f00", "allocation_size": 32}))],
            "kernel_dispatch": [launch],
        },
    }]})
}

#[test]
fn json_gives_every_kind_of_record_whatever_the_order_of_its_keys() {
    let folder = scratch();
    // Its keys are sorted, so the records come before the names that they refer to.
    let path = write(folder.path(), "profile", format!("{:#}", results()));
    let run = run_of(&path, "");
    let gemm = named(&run["kernels"], "gemm()");
    assert_eq!(
        json!([gemm["launches"], gemm["total_ns"], gemm["counters"]["GRBM_GUI_ACTIVE"]]),
        json!([1, 500, 190.0])
    );
    assert_eq!(gemm["metrics"]["matrix_utilization"], 200.0 / (100.0 * 4.0 * 2.0));
    assert_eq!(gemm["spm"], json!({"SQ_VALU_MFMA_BUSY_CYCLES": 7.0}));
    assert_eq!(named(&run["calls"], "step \"1\" ]}\\")["domain"], "MARKER_CORE_RANGE_API");
    assert_eq!(named(&run["copies"], "MEMORY_COPY_HOST_TO_DEVICE")["bytes"], 64);
    assert_eq!(named(&run["allocations"], "MEMORY_ALLOCATION_ALLOCATE")["bytes"], 32);
    let mut arguments = Vec::new();
    each_record(&path, |record| {
        let ServiceRecord::Call(call) = record else { return };
        arguments.extend(
            call.arguments
                .iter()
                .map(|it| format!("{}({} {} = {})", call.function, it.type_name, it.name, it.value)),
        );
    });
    assert_eq!(arguments, ["hipMalloc(size_t size = 64)"]);
}

#[test]
fn a_database_gives_its_counters_and_markers_and_takes_the_samples_that_it_cannot_hold() {
    let folder = scratch();
    let path = folder.path().join("7_results.db");
    let shape = Shape { kernel_id: 3, agent: 9, ..Shape::default() };
    let launch = |dispatch_id| Launch {
        dispatch_id,
        shape,
        start_ns: Some(1000 * dispatch_id),
        end_ns: Some(1000 * dispatch_id + 400),
        number: None,
    };
    let process = Process {
        pid: 7,
        gpus: vec![Gpu { handle: 9, node_id: Some(2), ..Gpu::default() }],
        kernels: [(3, Kernel { id: 3, ..Kernel::named("gemm") })].into(),
        launches: vec![launch(1), launch(2)],
        ..Process::default()
    };
    crate::support::write_database(&path, &process).unwrap();
    let database = rusqlite::Connection::open(&path).unwrap();
    let suffix: String = database
        .query_row("SELECT value FROM rocpd_metadata WHERE tag = 'uuid'", [], |row| row.get(0))
        .unwrap();
    let rows = r#"PRAGMA foreign_keys = OFF;
        INSERT INTO rocpd_info_pmc$ (id, nid, pid, name, symbol) VALUES (5, 0, 7, 'SQ_WAVES', 'SQ_WAVES');
        INSERT INTO rocpd_pmc_event$ (event_id, pmc_id, value)
            SELECT event_id, 5, dispatch_id * part FROM rocpd_kernel_dispatch, (SELECT 1 AS part UNION SELECT 10);
        INSERT INTO rocpd_string$ (id, string) VALUES (900, 'MARKER_CORE_RANGE_API'), (901, 'roctxThreadRangeA');
        INSERT INTO rocpd_event$ (id, category_id, extdata) VALUES (800, 900, '{"message":"step"}'), (801, 900, '{"message":"mark"}');
        INSERT INTO rocpd_region$ (nid, pid, tid, start, "end", name_id, event_id) VALUES (0, 7, 7, 10, 70, 901, 800);
        INSERT INTO rocpd_sample$ (track_id, timestamp, event_id) VALUES (1, 30, 801);"#;
    database.execute_batch(&rows.replace('$', &suffix)).unwrap();
    drop(database);
    let samples = "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction\n2100,15,2,s_endpgm\n";
    write(folder.path(), "7_pc_sampling_host_trap.csv", samples);

    let run = run_of(folder.path(), "");
    let gemm = named(&run["kernels"], "gemm");
    assert_eq!(
        json!([run["processes"], gemm["launches"], gemm["counters"], gemm["samples"]]),
        json!([1, 2, {"SQ_WAVES": 33.0}, 1])
    );
    assert_eq!(["step", "mark"].map(|text| &named(&run["calls"], text)["total_ns"]), [60, 0]);
    assert_eq!(run_of(&path, "--dispatch-id 2")["kernels"][0]["counters"]["SQ_WAVES"], 22.0);
}
