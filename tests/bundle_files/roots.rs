//! What a root needs beside its UI folders, and the verdicts.

use std::fs;

use att_bundle::Level::{Error as Errors, Note as Notes, Warning as Warnings};
use att_bundle::Verdict;
use att_input::validate;
use att_model::{EngineHealth, Error, TraceSettings};
use att_testkit::scratch;
use serde_json::json;

use crate::bundle_files::sample::{CSV, OBJECT, Sample, TRACE, UI, WAVE, codes};

/// Makes it the bundle of a dispatch whose only wave ran on another CU.
fn empty(sample: &Sample) {
    sample.write("code.json", r#"{"code":null,"header":""}"#);
    sample.write("occupancy.json", r#"{"2":[[100,5,1,0,1,1]]}"#);
    sample.set("filenames.json", "/wave_filenames", Some(json!(null)));
    [WAVE, "se0_sm0_sl0_wv0.json", "wstates2.json"].iter().for_each(|name| sample.remove(name));
    fs::write(sample.root().join(CSV), "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n")
        .unwrap();
}

#[test]
fn a_sound_root_has_the_keys_of_the_script() {
    let sample = Sample::new();
    let validation = sample.validate();
    assert_eq!(codes(&validation, Notes), ["database_missing"]);
    let found = serde_json::to_value(validation).unwrap();
    let expected = json!({
        "valid": true, "root": sample.root().canonicalize().unwrap(), "errors": [], "warnings": [],
        "results_databases": [], "raw_traces": [TRACE], "code_objects": 1, "stats_rows": {CSV: 4},
        "ui_directories": [{
            "path": UI, "version": "3.1.0", "json_files": 10, "wave_files": 2, "source_files": 1, "has_snapshots": true,
        }],
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&found[key], value, "{key}"));
    let engine = json!({
        "shader_engine": 0, "verdict": "ok", "waves": 2, "instructions": 11, "without_pc": 0, "pc_share": 1.0, "problems": [],
    });
    assert_eq!(found["dispatches"][0]["shader_engines"], json!([engine]));
}

#[test]
fn a_root_needs_its_raw_files_and_csv_but_a_lone_folder_does_not() {
    for (name, text) in [(TRACE, "raw ATT trace"), (OBJECT, "code object"), (CSV, "decoded stats CSV")] {
        let sample = Sample::new();
        fs::write(sample.root().join(name), "").unwrap();
        assert!(sample.validate().errors[0].starts_with(&format!("missing non-empty {text}")), "{name}");
        assert!(validate(&sample.ui()).unwrap().valid);
    }
}

#[test]
fn damage_beside_the_bundle_fails() {
    let csv = fs::read_to_string(Sample::new().root().join(CSV)).unwrap();
    for (name, content, text) in [
        (OBJECT, "text", "no ELF file"),
        ("1_results.db", "text", "1_results.db"),
        ("att_info_agent_7_dispatch_3.json", "{", "att_info"),
        (CSV, csv.lines().next().unwrap(), "stats CSV has no data rows"),
        (CSV, &csv.replace(",42,", ",43,"), "the Latency at address 0x104 is 43"),
        (CSV, &csv.replace(",42,", ",4.2,"), "the Latency of row 3 is no integer"),
        (CSV, &csv.replace(',', ";"), "no column CodeObj"),
        ("stats_ui_output_agent_7_dispatch_4.csv", &csv, "missing non-empty decoded UI directory"),
    ] {
        let sample = Sample::new();
        fs::write(sample.root().join(name), content).unwrap();
        let errors = sample.validate().errors;
        assert!(errors.iter().any(|error| error.contains(text)), "{text}: {errors:#?}");
    }
}

#[test]
fn a_csv_that_a_spreadsheet_saved_still_fits() {
    let sample = Sample::new();
    let csv = fs::read_to_string(sample.root().join(CSV)).unwrap();
    fs::write(sample.root().join(CSV), format!("\u{feff}{}\r\n", csv.replace('\n', "\r\n"))).unwrap();
    assert_eq!(sample.validate().errors, [""; 0]);
}

#[test]
fn a_csv_that_was_saved_in_a_folder_of_its_own_is_no_lost_bundle() {
    let sample = Sample::new();
    fs::create_dir(sample.root().join("earlier")).unwrap();
    fs::copy(sample.root().join(CSV), sample.root().join("earlier").join(CSV)).unwrap();
    let validation = sample.validate();
    assert_eq!((validation.valid, validation.dispatches.len(), validation.stats_rows.len()), (true, 1, 2));
}

#[test]
fn a_root_may_be_named_like_its_ui_folder() {
    let (sample, outer) = (Sample::new(), scratch());
    fs::rename(sample.root(), outer.path().join(UI)).unwrap();
    let validation = validate(&outer.path().join(UI)).unwrap();
    assert_eq!((validation.valid, validation.ui_directories[0].path.as_str()), (true, UI));
}

#[test]
fn forks_that_share_a_folder_and_their_ids_each_keep_their_own_trace() {
    let sample = Sample::new();
    fs::write(sample.root().join(TRACE.replacen('1', "2", 1)), "a fork's tokens").unwrap();
    fs::create_dir(sample.root().join("process-2")).unwrap();
    fs::rename(sample.ui(), sample.root().join("process-2").join(UI)).unwrap();
    let scan = att_capture::scan::Scan::of(sample.root()).unwrap();
    let trace = &scan.dispatch(att_bundle::places(&scan)[0].raw.unwrap()).traces[&0];
    assert!(trace.ends_with("2_7_shader_engine_0_3.att"));
}

#[test]
fn a_folder_with_nothing_or_only_raw_traces_fails() {
    assert_eq!(codes(&validate(scratch().path()).unwrap(), Errors), ["no_trace"]);
    let sample = Sample::new();
    fs::write(sample.root().join("1_7_shader_engine_0_4.att"), "tokens").unwrap();
    fs::create_dir(sample.root().join(".att-partial-1")).unwrap();
    assert_eq!(codes(&sample.validate(), Warnings), ["unfinished_work", "not_decoded"]);
    fs::remove_dir_all(sample.ui()).unwrap();
    sample.remove(CSV);
    assert_eq!(codes(&sample.validate(), Errors), ["not_decoded"]);
}

#[test]
fn an_empty_dispatch_fails_alone_and_warns_beside_one_with_waves() {
    let (sample, other) = (Sample::new(), Sample::new());
    empty(&sample);
    let failure = sample.validate().failure().unwrap();
    assert_eq!(failure.code, "no_waves");
    assert!(failure.hint.unwrap().contains("CU 5 of shader engine 2"));

    fs::rename(other.root(), sample.root().join("worker")).unwrap();
    let validation = sample.validate();
    assert_eq!((validation.valid, codes(&validation, Warnings)), (true, vec!["no_waves"]));
    assert_eq!(
        Vec::from_iter(validation.dispatches.iter().map(|found| found.verdict)),
        [Verdict::Empty, Verdict::Ok]
    );
}

#[test]
fn an_occupancy_trace_needs_no_waves() {
    let sample = Sample::new();
    empty(&sample);
    sample.sidecar(|sidecar| {
        sidecar.dispatch.settings = Some(TraceSettings { occupancy_only: true, ..TraceSettings::default() });
    });
    assert!(sample.validate().valid);
}

#[test]
fn each_engine_gets_its_verdict() {
    for (code, verdict) in [
        ("buffer_full", Verdict::Failed),
        ("data_lost", Verdict::Failed),
        ("trace_all_zeros", Verdict::Failed),
        ("trace_truncated", Verdict::Degraded),
        ("trace_empty", Verdict::Empty),
    ] {
        let sample = Sample::new();
        let second = EngineHealth {
            shader_engine: 1,
            problems: vec![Error::new(code, "why")],
            ..EngineHealth::default()
        };
        sample.sidecar(|sidecar| sidecar.engines.push(second));
        let validation = sample.validate();
        let engines = &validation.dispatches[0].shader_engines;
        assert_eq!([engines[0].verdict, engines[1].verdict], [Verdict::Ok, verdict], "{code}");
        assert_eq!(
            (validation.valid, validation.warnings.len()),
            if matches!(code, "buffer_full" | "data_lost") { (false, 0) } else { (true, 1) }
        );
    }
}

#[test]
fn zeros_are_an_error_if_no_engine_has_waves() {
    let sample = Sample::new();
    empty(&sample);
    sample.sidecar(|sidecar| sidecar.engines[0].problems.push(Error::new("trace_all_zeros", "why")));
    assert_eq!(codes(&sample.validate(), Errors), ["trace_all_zeros"]);
}

#[test]
fn lost_packets_show_in_a_bundle_alone() {
    let sample = Sample::new();
    sample.set("occupancy.json", "/events", Some(json!({"0": [{"kind": "event", "time": 120, "type": 6}]})));
    assert_eq!(codes(&validate(&sample.ui()).unwrap(), Errors), ["data_lost"]);
}

#[test]
fn a_raw_trace_that_changed_since_it_was_decoded_fails() {
    let sample = Sample::new();
    sample.sidecar(|_| ());
    assert!(sample.validate().valid);
    fs::write(sample.root().join(TRACE), "tok").unwrap();
    assert_eq!(codes(&sample.validate(), Errors), ["raw_changed"]);
}

#[test]
fn wave_files_that_were_left_out_on_request_only_warn() {
    let sample = Sample::new();
    sample.sidecar(|sidecar| sidecar.partial = true);
    sample.remove(WAVE);
    sample.set("filenames.json", "/wave_filenames/0/1", None);
    for _with_and_without_the_folder in 0..2 {
        let validation = sample.validate();
        assert_eq!((validation.valid, codes(&validation, Warnings)), (true, vec!["bundle_partial"]));
        assert_eq!(validation.dispatches[0].counts.waves, 2);
        let _ = fs::remove_dir_all(sample.ui());
    }
}
