//! What reaches the SDK, what comes back from it, and what is refused before it can do harm.

use std::fs;

use att_capture::layout::{TraceFile, process_folders};
use att_testkit::entries;
use serde_json::json;

use crate::support::Run;
use crate::tool::stage::{Settings, Stage, record, said, traced};

#[test]
fn every_callback_form_saves_the_bytes_and_the_code() {
    let stage = Stage::new();
    let contents = |folder: &std::path::Path, ending: &str| {
        let files =
            entries(folder).into_iter().filter(|path| path.extension().is_some_and(|end| end == ending));
        files.map(|path| fs::read(path).unwrap()).collect::<Vec<_>>()
    };
    for (form, flags) in
        [("a", None), ("b", Some(1)), ("b7", Some(1)), ("c64", Some(1)), ("c96 --file-storage", Some(1))]
    {
        let _ = fs::remove_dir_all(stage.root());
        stage
            .injected(
                &[("shader_engine_mask", "0x5"), ("name", "my_run")],
                &format!("--callback-form {form}"),
            )
            .succeeds();
        let (journal, folder) = (stage.journal(), &process_folders(&stage.root()).unwrap()[0]);
        let engines = &journal.traces[0].engines;
        assert_eq!(
            engines.iter().map(|engine| (engine.shader_engine, engine.flags)).collect::<Vec<_>>(),
            [(0, flags), (2, flags)]
        );
        assert_eq!(TraceFile::parse(&engines[0].file).unwrap().prefix, "my_run");
        assert!(contents(folder, "att")[..1] == contents(&stage.path("capture"), "att"), "{form}");
        assert!(contents(folder, "out") == contents(&stage.path("capture"), "out"), "{form}");
    }
}

#[test]
fn every_parameter_reaches_the_sdk() {
    let stage = Stage::new();
    let settings = [
        ("target_cu", "3"),
        ("shader_engine_mask", "0x11"),
        ("simd_select", "0x3"),
        ("buffer_size", "16M"),
        ("counters", "sq_waves SQ_INSTS_VALU:3"),
        ("counter_period", "4"),
        ("counters_target_only", "1"),
        ("occupancy_only", "1"),
        ("serialize_all", "1"),
    ];
    stage.injected(&settings, "").succeeds();
    let expected = json!({
        "gpu": 0, "mode": "dispatch", "target_cu": 3, "shader_engine_mask": 0x11, "buffer_size": 16 << 20,
        "simd_select": 3, "counter_period": 4, "counters": [["SQ_WAVES", 15], ["SQ_INSTS_VALU", 3]],
        "serialize_all": true, "counter_exclude_mask": 0xFFFF_FFF7_u32, "no_detail": true,
    });
    assert_eq!(stage.configured(), [expected]);
    let journal = stage.journal();
    assert_eq!(journal.dispatch_info(&journal.traces[0]).counter_names, ["SQ_WAVES", "SQ_INSTS_VALU:3"]);
    assert_eq!(journal.traces[0].capacity, 8_261_632);
}

#[test]
fn the_defaults_and_activity_work_on_the_oldest_sdk_and_a_nameless_gpu() {
    let (journal, _) = record(&[("activity", "8")], "--rocm-7-0 --nameless-gpus");
    let info = journal.dispatch_info(&journal.traces[0]);
    assert_eq!(
        (traced(&journal).len(), info.counter_names.len(), info.gpu.gfx_target.as_deref()),
        (1, 8, Some("gfx942"))
    );
}

#[track_caller]
fn assert_refused(settings: Settings, flags: &str, code: &str, words: &str) {
    let (journal, run) = record(settings, flags);
    assert!(journal.traces.is_empty());
    assert_eq!(journal.problems.iter().map(|problem| &problem.code).collect::<Vec<_>>(), [code]);
    assert!(matches!(said(&run)[..], [line] if line.contains(words)), "{run:?}");
}

#[test]
fn what_would_kill_the_application_or_be_dropped_is_refused_by_name() {
    assert_refused(&[("buffer_size", "16G")], "", "gpu_limit", "16383M or less");
    assert_refused(
        &[("shader_engine_mask", "0xFFFFFFFF"), ("buffer_size", "1M")],
        "",
        "gpu_limit",
        "128 KiB",
    );
    let counter = |name| [("counters", name), ("counter_period", "2")];
    assert_refused(&counter("SQ_WAVE"), "", "unknown_counter", "closest for --counters are SQ_WAVES");
    assert_refused(&[("occupancy_only", "1")], "--rocm-7-0", "sdk_refused", "--occupancy-only");
    assert_refused(&[("buffer_size", "3G")], "--rocm-7-0", "sdk_refused", "--buffer-size");
}

#[test]
fn a_buffer_must_fit_in_the_gpus_memory_banks() {
    let settings = [("shader_engine_mask", "0xFFFFFFFF"), ("buffer_size", "65G")];
    assert_refused(&settings, "", "gpu_limit", "does not fit in the GPU's 65536 MiB");
}

#[test]
fn the_tool_stands_down_under_rocprofv3() {
    let stage = Stage::new();
    let mut command = stage.injected(&[], "");
    let other = stage.path("librocprofiler-sdk-tool.so.1");
    fs::copy(stage.compile("tests/tool/programs/bystander.c", &["-shared", "-fPIC"]), &other).unwrap();
    let run = command.env("LD_PRELOAD", &other).env("ROCPROF_ADVANCED_THREAD_TRACE", "1").succeeds();
    assert!(matches!(said(&run)[..], [line] if line.contains(other.to_str().unwrap())), "{run:?}");
    assert_eq!((stage.journal().problems[0].code.as_str(), stage.configured().len()), ("under_rocprofv3", 0));
}

#[test]
fn two_copies_of_rocm_are_named() {
    let stage = Stage::new();
    let library = stage.compile("tests/tool/programs/bystander.c", &["-shared", "-fPIC"]);
    let copies =
        ["libhsa-runtime64.so.1", "libhsa-runtime64.so"].map(|name| stage.path(name).display().to_string());
    copies.iter().for_each(|copy| _ = fs::copy(&library, copy).unwrap());
    let run = stage.injected(&[], "").env("LD_PRELOAD", copies.join(":")).succeeds();
    assert!(matches!(said(&run)[..], [line] if copies.iter().all(|copy| line.contains(copy))), "{run:?}");
    assert_eq!(
        (stage.journal().problems[0].code.as_str(), stage.journal().traces.len()),
        ("duplicate_rocm", 1)
    );
}
