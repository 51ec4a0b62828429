//! What `export` makes of a run: which file, of which processes, and waves or records.

use std::fs;
use std::path::Path;
use std::process::Command;

use att_export::Format;
use att_export::records::Settings;
use att_testkit::{TempDir, entries, scratch};
use serde_json::{Value, json};

use super::fixture::{self, RANGE};
use super::write;
use crate::export::optiq::Optiq;
use crate::export::perfetto::flows;
use crate::export::tables::project;
use crate::export::{command, readers};
use crate::support::{Run, files_holding, isolate};

const NAMES: [&str; 6] = ["a.db", "a.pftrace", "a.otf2", "a.json", "a.csv", "a/"];

fn one_process() -> TempDir {
    write(&fixture::records(), &[Format::Json], Settings::default()).0
}

fn result(input: &Path, output: &Path, flags: &str) -> Value {
    command(input, output, &format!("--json {flags}")).succeeds().json()
}

#[test]
fn a_csv_file_holds_the_table_that_is_named_or_else_the_main_one() {
    let (input, folder) = (one_process(), scratch());
    for (name, flags, table) in [
        ("a.csv", "", "counter_collection"),
        ("b.csv", "--table KERNEL_TRACE", "kernel_trace"),
        ("my_kernel_stats.csv", "", "kernel_stats"),
        ("spm_counter_collection.csv", "", "spm_counter_collection"),
    ] {
        let result = result(input.path(), &folder.path().join(name), flags);
        assert_eq!(
            (&result["tables"], &result["files"]),
            (&json!([table]), &json!([folder.path().join(name)]))
        );
        assert!(result["other_tables"].as_array().unwrap().contains(&json!("hip_api_trace")));
    }
    result(
        input.path(),
        &folder.path().join("short.csv"),
        "--table kernel_trace -T -A type-relative --dispatch-id 1",
    );
    let short = fs::read_to_string(folder.path().join("short.csv")).unwrap();
    assert!(short.lines().count() == 2 && short.contains(r#""GPU 0",1,4,100,1,7,"gemm""#), "{short}");
}

#[test]
fn an_export_holds_no_arguments_and_is_still_synthetic_when_it_is_read() {
    let input = one_process();
    assert_eq!(files_holding(input.path(), "hunter2").len(), 1);
    for name in NAMES {
        let folder = scratch();
        let output = folder.path().join(name);
        assert_eq!(result(input.path(), &output, "")["processes"][0]["origin"], "synthetic");
        assert!(files_holding(folder.path(), "hunter2").is_empty(), "{name}");
        if !name.ends_with("pftrace") && !name.ends_with("otf2") {
            let again = result(&output, &folder.path().join("again.json"), "");
            assert_eq!(
                (project(&again["processes"], "origin"), &again["warnings"]),
                (json!([["synthetic"]]), &json!([]))
            );
        }
    }
}

#[test]
fn json_and_the_tables_give_back_the_tables() {
    let (direct, _) =
        write(&fixture::records(), &[Format::Csv], Settings { stats: true, ..Settings::default() });
    let json = one_process();
    // The tables have one kernel for each name, no grid's shape, and no way to say that a name is unknown.
    for (input, lossy) in [
        (json.path(), &[][..]),
        (direct.path(), &["x_kernel_trace.csv", "x_counter_collection.csv", "x_agent_info.csv"]),
    ] {
        let folder = scratch();
        assert_eq!(command(input, folder.path(), "").succeeds().stderr, "");
        for file in entries(direct.path()) {
            let name = file.file_name().unwrap().to_str().unwrap();
            let again = fs::read_to_string(folder.path().join(name.replacen("x_", "100_", 1))).expect(name);
            assert!(lossy.contains(&name) || again == fs::read_to_string(&file).unwrap(), "{name}:\n{again}");
        }
    }
}

#[test]
fn several_processes_go_into_one_file_and_stay_apart() {
    let (input, folder, mut second) = (one_process(), scratch(), fixture::records());
    second.process.pid = 200;
    att_export::records::write(&second, &[Format::Json], input.path(), "y", &Settings::default()).unwrap();
    let export = |name: &str, flags: &str| {
        let result = result(input.path(), &folder.path().join(name), flags);
        assert_eq!(project(&result["processes"], "pid"), json!([[100], [200]]));
        folder.path().join(name)
    };
    let optiq = Optiq::of_file(&export("a.db", ""));
    assert_eq!(
        optiq.rows("SELECT pid, count(*) FROM kernels GROUP BY guid ORDER BY 1"),
        json!([[100, 2], [200, 2]])
    );
    assert_eq!(optiq.rows("SELECT value FROM counters_collection"), json!([[32.0], [32.0]]));
    let json: Value = serde_json::from_slice(&fs::read(export("a.json", "")).unwrap()).unwrap();
    assert_eq!(json["rocprofiler-sdk-tool"][1]["metadata"]["pid"], 200);
    let tables = export("tables/", "");
    assert!(tables.join("100_kernel_trace.csv").exists() && tables.join("200_kernel_trace.csv").exists());
    export("kernel_trace.csv", "");
    if let Some(tables) = readers::pandas(folder.path()) {
        assert_eq!(project(&tables["kernel_trace.csv"], "Process_Id"), json!([[100], [100], [200], [200]]));
    }
    if let Some(trace) = readers::perfetto(&export("a.pftrace", "")) {
        let into_the_last = flows(&trace).into_iter().filter(|[_, to]| to["name"] == RANGE);
        assert_eq!((flows(&trace).len(), into_the_last.count()), (4, 2));
    }
    if let Some(archive) = readers::otf2(&export("a.otf2", "")) {
        assert_eq!(archive.text.matches("Type: PROCESS").count(), 2);
    }
    let chosen = result(input.path(), &folder.path().join("b.db"), "--pid 200");
    assert_eq!(project(&chosen["processes"], "pid"), json!([[200]]));
}

#[test]
fn beside_a_thread_trace_records_are_exported_on_request() {
    let (input, folder) = (crate::export::fixture::bundle(), scratch());
    att_export::records::write(&fixture::records(), &[Format::Json], input.path(), "x", &Settings::default())
        .unwrap();
    let waves = command(input.path(), &folder.path().join("waves.otf2"), "--json").succeeds();
    assert!(waves.stderr.contains("--records"), "{}", waves.stderr);
    assert_eq!(waves.json()["dispatches"][0]["waves"], 2);
    if let Some(archive) = readers::otf2(&folder.path().join("waves.otf2")) {
        assert_eq!(
            json!(archive.spans["SE 0 CU 1 SIMD 0 slot 1 waves"]),
            json!([["se0_sm0_sl1_wv0", 110, 430]])
        );
        let instructions = archive.spans.iter().filter(|(location, _)| location.contains("instructions"));
        assert_eq!(instructions.map(|(_, spans)| spans.len()).sum::<usize>(), 28);
        assert!(archive.text.contains("[synthetic") && archive.text.contains("1 ns = 1 shader cycle"));
    }
    for (name, flags) in
        [("a.db", "--records"), ("b.db", "-T"), ("a.csv", "--table kernel_stats"), ("a/", "")]
    {
        assert_eq!(result(input.path(), &folder.path().join(name), flags)["processes"][0]["pid"], 100);
    }
}

#[test]
fn a_refused_or_failed_export_leaves_nothing() {
    let (input, folder) = (one_process(), scratch());
    let users = ["mine.def", "tables/100_kernel_stats.csv"].map(|name| folder.path().join(name));
    fs::create_dir(folder.path().join("tables")).unwrap();
    users.iter().for_each(|file| fs::write(file, "mine").unwrap());
    let is_untouched = || {
        (entries(folder.path()).len(), entries(&folder.path().join("tables")).len()) == (2, 1)
            && users.iter().all(|file| fs::read(file).unwrap() == b"mine")
    };
    for (name, flags, code) in [
        ("mine.otf2", "", "output_exists"),
        ("mine.def/", "", "output_exists"),
        ("tables", "", "output_exists"),
        ("a", "--format otf2", "usage"),
        ("a.json", "--table kernel_trace", "usage"),
        ("a.csv", "--table rccl_api_trace", "nothing_selected"),
        ("a.csv", "--table waves", "no_trace"),
        ("a.db", "--max-records 5", "no_trace"),
        ("a.db", "--cycles 0-5", "no_trace"),
        ("a/", "--pid 5", "nothing_selected"),
    ] {
        let refused = command(input.path(), &folder.path().join(name), &format!("--json {flags}")).finish();
        assert_eq!(refused.json()["error"]["code"], code, "{name} {flags}");
        assert!(is_untouched(), "{name} {flags}");
    }
    for name in ["a.db", "a.pftrace", "a.json"] {
        let export = command(input.path(), &folder.path().join(name), "");
        let mut limited = Command::new("sh");
        limited.args(["-c", "trap '' XFSZ; ulimit -f 3; exec \"$@\"", "sh"]).arg(export.get_program());
        let refused = isolate(&mut limited).args(export.get_args()).exits(1);
        assert!(
            refused.stderr.contains("cannot write") && refused.stderr.contains(name),
            "{}",
            refused.stderr
        );
        assert!(is_untouched(), "{name}");
    }
}
