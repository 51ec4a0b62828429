use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use att_capture::options::DecoderChoice;
use att_decode::DecodeOptions;
use att_demo::Variant;
use att_input::{Input, Prefer, Selection};
use att_model::WaveSource;
use att_testkit::{entries, scratch, shared_or_skip};

use crate::bundle::{Demo, entry, on, without_disassembler};
use crate::support::Run;

/// With the built-in decoder, as the commands under test have, whatever this machine has.
fn open(path: &Path) -> Input {
    Input::open(path, &DecodeOptions { decoder: DecoderChoice::Builtin, ..DecodeOptions::default() }).unwrap()
}

/// How many instructions have a PC.
fn placed(source: &dyn WaveSource) -> u64 {
    let trace = source.stream(&mut |_, _| ControlFlow::Continue(())).unwrap();
    trace.engines.iter().map(|engine| engine.health.instructions - engine.health.without_pc).sum()
}

fn reads_bundle(path: &Path, prefer: Prefer) -> bool {
    open(path).open_only(prefer, None, &Selection::default()).unwrap().opened.bundle().is_some()
}

#[test]
fn every_form_of_a_capture_gives_the_same_dispatch() {
    let demo = Demo::decoded();
    let (trace, expected) = (entry(&demo.root, ".att"), placed(&*open(&demo.root).run().unwrap().traces[0]));
    let archives = [demo.package(""), demo.package("--raw --compression zstd")];
    let compressed = trace.with_added_extension("zst");
    fs::write(&compressed, zstd::encode_all(fs::File::open(&trace).unwrap(), 1).unwrap()).unwrap();
    assert!(expected > 0);
    for path in [
        &demo.root,
        &demo.ui(),
        &demo.ui().join("code.json"),
        &trace,
        &compressed,
        &archives[0],
        &archives[1],
    ] {
        // The input is gone before its source is read.
        let sources = open(path).run().unwrap().traces;
        assert_eq!((sources.len(), placed(&*sources[0])), (1, expected), "{}", path.display());
        let code = sources[0].stream(&mut |_, _| ControlFlow::Continue(())).unwrap().code;
        let frame = code.rows.iter().find_map(|row| row.frames().next()).unwrap();
        assert!(sources[0].source_text(frame.path).is_some(), "{}", path.display());
    }
}

#[test]
fn the_raw_trace_is_preferred_while_it_has_its_code() {
    let demo = Demo::decoded();
    assert_eq!([Prefer::Raw, Prefer::Bundle].map(|prefer| reads_bundle(&demo.root, prefer)), [false, true]);
    let hot_loop =
        |mut report: std::process::Command| report.succeeds().stdout.matches("\"header_pc\"").count();
    assert!(hot_loop(without_disassembler("report", &demo.root, "--json")) > 0);
    fs::remove_file(entry(&demo.root, ".out")).unwrap();
    assert!(reads_bundle(&demo.root, Prefer::Raw));
}

#[test]
fn a_bundle_without_all_its_waves_does_not_count_as_whole() {
    for (flags, status) in [("--stats-only", 1), ("--waves sm0", 0)] {
        let demo = Demo::raw();
        on("decode", &demo.root, flags).succeeds();
        assert!(!reads_bundle(&demo.root, Prefer::Bundle), "{flags}");
        assert_eq!(on("validate", &demo.root, "").succeeds().json()["dispatches"][0]["verdict"], "degraded");
        fs::remove_file(entry(&demo.root, ".att")).unwrap();
        assert!(on("window", &demo.root, "").exits(status).stderr.contains("waves"), "{flags}");
    }
}

#[test]
fn processes_that_share_their_ids_stay_apart() {
    let root = scratch();
    for (folder, variant) in [("node-1", Variant::Slow), ("node-2", Variant::Tuned)] {
        att_demo::write_capture(&root.path().join(folder), variant).unwrap();
    }
    let counts = |prefer| {
        Vec::from_iter(
            open(root.path()).run_preferring(prefer).unwrap().traces.iter().map(|source| placed(&**source)),
        )
    };
    let raw = counts(Prefer::Raw);
    assert!(raw.len() == 2 && raw[0] != raw[1]);
    on("decode", root.path(), "").succeeds();
    assert_eq!([counts(Prefer::Raw), counts(Prefer::Bundle)], [raw.clone(), raw]);
    assert_eq!(on("validate", root.path(), "").succeeds().json()["warnings"], serde_json::json!([]));
}

#[test]
fn rocprofv3s_database_gives_load_addresses_and_the_process() {
    let capture = shared_or_skip!().capture("gfx942-aster_barrier");
    let raw = open(&capture.folder).raw().unwrap();
    let process = &raw.processes[0];
    for (id, address) in capture.load_addresses() {
        assert_eq!(process.loads[&id].address, address);
    }
    assert_eq!(process.dispatches[0].info.host.as_deref().map(str::is_empty), Some(false));
}

#[test]
fn a_path_with_no_trace_is_refused() {
    let folder = scratch();
    fs::write(folder.path().join("notes.txt"), "x").unwrap();
    fs::write(folder.path().join("bad.att.zst"), "x").unwrap();
    fs::create_dir(folder.path().join("empty")).unwrap();
    for (name, code) in [
        ("empty", "no_trace"),
        ("notes.txt", "not_a_capture"),
        ("absent", "not_found"),
        ("bad.att.zst", "archive_invalid"),
    ] {
        assert_eq!(on("window", &folder.path().join(name), "").exits(1).json()["error"]["code"], code);
    }
}

/// Each command that reads a path, with what else it needs; outputs go to the working directory.
const READERS: [(&str, &str); 8] = [
    ("validate", ""),
    ("window", ""),
    ("report", ""),
    ("diff", "gemm.v1"),
    ("package", "--archive again.tar.zst"),
    ("decode", "--output decoded"),
    ("view", "--output page.html"),
    ("export", "--format csv --output table.csv"),
];

#[test]
fn every_reading_command_takes_an_archive_and_refuses_a_harmful_one() {
    let (demo, temporary) = (Demo::decoded(), scratch());
    let archive = demo.package("--raw");
    let write = |name: &str, member: &[u8], size| {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..member.len()].copy_from_slice(member);
        header.set_size(size);
        header.set_cksum();
        let path = demo.outer.path().join(name);
        fs::write(&path, zstd::encode_all(&header.as_bytes()[..], 1).unwrap()).unwrap();
        path
    };
    let harmful = [
        (write("a.tar.zst", b"../../../out", 0), "archive_unsafe"),
        (write("b.tar.zst", b"big", 9 << 30), "archive_too_large"),
    ];
    for (command, flags) in READERS {
        let run = |path| {
            let mut launch = on(command, path, flags);
            launch.arg("--json").env("TMPDIR", temporary.path()).current_dir(&demo.outer);
            launch
        };
        for (path, code) in &harmful {
            assert_eq!(run(path).exits(1).json()["error"]["code"], *code, "{command}");
        }
        run(&archive).succeeds();
        assert!(entries(temporary.path()).is_empty(), "{command}");
    }
    let limited = on("validate", &archive, "").env("ATT_LAUNCH_UNPACK_LIMIT_MIB", "0").exits(1);
    assert!(limited.stderr.contains("limit of 0 MiB"));
}
