//! CSV, JSON and the summary.

use std::fs;

use att_export::Format;
use att_export::records::{self, AgentIndex, KernelNames, Settings, SummarySettings, TimeUnit};
use att_model::Origin;
use att_testkit::entries;
use serde_json::{Value, json};

use super::fixture::{self, KERNEL, RANGE};
use super::write;
use crate::export::readers;
use crate::export::tables::project;

const FORMATS: [Format; 5] = [Format::Csv, Format::Json, Format::Rocpd, Format::Perfetto, Format::Otf2];

fn with_stats() -> Settings {
    Settings { stats: true, ..Settings::default() }
}

#[test]
fn pandas_reads_every_table_with_its_text_whole_and_its_origin() {
    let (folder, written) = write(&fixture::records(), &[Format::Csv], with_stats());
    let Some(tables) = readers::pandas(folder.path()) else { return };
    let rows = |table: &str, columns| project(&tables[format!("x_{table}.csv")], columns);
    assert_eq!(
        rows(
            "kernel_trace",
            "Agent_Id Stream_Id Kernel_Name Start_Timestamp LDS_Block_Size VGPR_Count SGPR_Count"
        ),
        json!([["Agent 1", 4, KERNEL, 1200, 512, 8, null], ["Agent 1", 4, RANGE, 1250, 512, 8, null]])
    );
    assert_eq!(
        rows("marker_api_trace", "Function Process_Id"),
        json!([["'=mark", 100], [RANGE, 100], ["late", 100]])
    );
    assert_eq!(
        rows("counter_collection", "Counter_Name Counter_Value Grid_Size"),
        json!([["SQ_WAVES", 32.0, 1_u64 << 33]])
    );
    assert_eq!(
        rows("memory_copy_trace", "Source_Agent_Id Destination_Agent_Id"),
        json!([["Agent 0", "Agent 1"]])
    );
    assert_eq!(
        rows("memory_allocation_trace", "Agent_Id Address"),
        json!([["Agent 1", "0xffff800000001000"], [null, "0xffff800000001000"]])
    );
    assert_eq!(rows("scratch_memory_trace", "Alloc_Flags Allocation_Size"), json!([[1, 512]]));
    assert_eq!(
        rows("pc_sampling_host_trap", "Exec_Mask Instruction Instruction_Comment"),
        json!([[u64::MAX, null, "code object 1, offset 64"]])
    );
    assert_eq!(rows("spm_counter_collection", "Gpu_Timestamp XCC Counter_Value"), json!([[77, 1, 0.5]]));
    assert_eq!(rows("device_counter_collection", "Counter_Value End_Timestamp"), json!([[9.0, 2000]]));
    assert_eq!(rows("kernel_stats", "Name Calls Percentage"), json!([[RANGE, 1, 66.67], [KERNEL, 1, 33.33]]));
    assert_eq!(rows("domain_stats", "Name Calls TotalDurationNs")[0], json!(["MARKER_API", 3, 700]));
    assert_eq!(
        rows("agent_info", "Node_Id Agent_Type Cu_Count"),
        json!([[0, "CPU", null], [5, "GPU", null]])
    );
    assert_eq!((tables.as_object().unwrap().len(), written.files.len()), (21, 21));
    assert!(tables.as_object().unwrap().values().all(|table| table[0]["Origin"] == "synthetic"));
}

#[test]
fn kernels_and_agents_are_named_as_asked() {
    let records = att_model::service::MemoryRecords { origin: Origin::Hardware, ..fixture::records() };
    for (kernel_names, agent_index, expected) in [
        (KernelNames::Mangled, AgentIndex::Absolute, r#""Agent 5",1,4,100,1,7,"_Z4gemmIfEvPT_i.kd","#),
        (KernelNames::Truncated, AgentIndex::TypeRelative, r#""GPU 0",1,4,100,1,7,"gemm","#),
    ] {
        let (folder, _) =
            write(&records, &[Format::Csv], Settings { kernel_names, agent_index, ..Settings::default() });
        let table = fs::read_to_string(folder.path().join("x_kernel_trace.csv")).unwrap();
        assert!(table.contains(expected) && table.contains("\"Grid_Size_Z\"\n"), "{table}");
        assert!(!folder.path().join("x_kernel_stats.csv").exists());
    }
}

#[test]
fn json_names_its_records_through_its_tables_as_rocprofv3s_does() {
    let (folder, _) = write(&fixture::records(), &[Format::Json], with_stats());
    let file: Value =
        serde_json::from_slice(&fs::read(folder.path().join("x_results.json")).unwrap()).unwrap();
    let process = &file["rocprofiler-sdk-tool"][0];
    let (strings, buffers) = (&process["strings"], &process["buffer_records"]);
    let at = |list: &Value, index: &Value| list[index.as_u64().unwrap() as usize].clone();
    let name = |record: &Value| {
        at(&at(&strings["buffer_records"], &record["kind"])["operations"], &record["operation"])
    };
    assert_eq!(
        ["hip_api", "hsa_api", "memory_copy", "scratch_memory"].map(|list| name(&buffers[list][0])),
        [
            "hipGraphLaunch",
            "hsa_signal_store_screlease",
            "MEMORY_COPY_HOST_TO_DEVICE",
            "SCRATCH_MEMORY_ALLOC"
        ]
    );
    assert_eq!(
        buffers["hip_api"][0]["args"],
        json!([{"type": "hipStream_t", "name": "stream", "value": "0x4"}])
    );
    assert_eq!(strings["marker_api"][1], json!({"key": 1, "value": RANGE}));
    let renamed = &buffers["kernel_dispatch"][1];
    assert_eq!((&renamed["kind"], &renamed["operation"]), (&json!(11), &json!(2)));
    assert_eq!(
        strings["correlation_id"]["external"],
        json!([{"key": renamed["correlation_id"]["external"], "value": RANGE}])
    );
    assert_eq!(
        at(&process["kernel_symbols"], &renamed["dispatch_info"]["kernel_id"])["formatted_kernel_name"],
        KERNEL
    );
    let sample = &buffers["pc_sample_stochastic"][0];
    assert_eq!(at(&strings["pc_sample_instructions"], &sample["inst_index"]), "s_waitcnt vmcnt(0)");
    assert_eq!(buffers["pc_sample_host_trap"][0]["inst_index"], -1);

    let callbacks = &process["callback_records"];
    assert_eq!(project(&callbacks["counter_collection"][0]["records"], "value"), json!([[10.0], [22.0]]));
    let instance = &process["counters"][0]["instances"][1];
    assert_eq!(instance["instance_id"], callbacks["spm_counter_collection"][0]["records"][0]["instance_id"]);
    assert_eq!(instance["dimensions"][0], json!({"dimension_name": "DIMENSION_XCC", "index": 1}));
    assert_eq!(
        project(&json!([process["metadata"]]), "origin invalid_pc_samples"),
        json!([["synthetic", 3]])
    );
    assert_eq!(process["summary"][0]["stats"]["operations"][0]["value"]["sum"], 500);
}

#[test]
fn the_summary_has_a_table_for_each_domain_each_group_and_all() {
    let groups = ["KERNEL_DISPATCH|MEMORY_COPY", "HIP", "H.._API"].map(|group| group.parse().unwrap()).into();
    let tables = SummarySettings { overall: true, per_domain: true, groups, unit: TimeUnit::Usec };
    let text = records::summary(&fixture::records(), &Settings::default(), &tables).unwrap();
    let titles: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix("ROCPROFV3 ")?.split_once(": [synthetic")).collect();
    let titles: Vec<_> = titles.into_iter().map(|(title, _)| title).collect();
    assert_eq!((titles.len(), titles[0]), (10, "HSA_API SUMMARY"));
    assert_eq!(
        titles[7..],
        ["KERNEL_DISPATCH + MEMORY_COPY SUMMARY", "HSA_API + HIP_API SUMMARY", "SUMMARY"]
    );
    let cells = |line: &str| line.split('|').map(str::trim).collect::<Vec<_>>().join("|");
    let lines: Vec<_> = text.lines().skip(3).take(3).collect();
    assert_eq!(
        cells(lines[0]),
        "|NAME|DOMAIN|CALLS|DURATION (usec)|AVERAGE (usec)|PERCENT (INC)|MIN (usec)|MAX (usec)|STDDEV|"
    );
    assert_eq!(
        cells(lines[2]),
        "|hsa_signal_store_screlease|HSA_API|1|0.02|2.000e-02|100.000000|0.02|0.02|0.000e+00|"
    );
    assert!(lines.iter().all(|line| line.len() == lines[0].len()));
    assert_eq!("a)(b".parse::<records::DomainGroup>().unwrap_err().code, "invalid_option");
}

#[test]
fn every_name_is_foretold_and_one_that_is_taken_keeps_all_back() {
    let (folder, written) = write(&fixture::records(), &FORMATS, with_stats());
    let (names, mut files) = (records::file_names(&FORMATS, "x"), written.files);
    files.sort();
    assert_eq!((&entries(folder.path()), written.warnings), (&files, vec![]));
    assert!(files.iter().all(|file| names.iter().any(|name| file.ends_with(name))));

    for name in ["x_agent_info.csv", "x_results.def", "x_results"] {
        let folder = att_testkit::scratch();
        let users = folder.path().join(name);
        fs::write(&users, "mine").unwrap();
        let refused =
            records::write(&fixture::records(), &FORMATS, folder.path(), "x", &with_stats()).unwrap_err();
        assert_eq!((refused.code.as_str(), fs::read(&users).unwrap()), ("output_exists", b"mine".into()));
        assert_eq!(entries(folder.path()), [users]);
    }
}
