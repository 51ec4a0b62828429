//! `att-launch replay` with the real tool library.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use att_capture::journal::Journal;
use att_capture::layout::{TraceFile, process_folders};
use att_model::Origin;
use att_testkit::{read_maybe_compressed, shared_or_skip};
use serde_json::json;

use crate::machine::scene::{Scene, files_under, name_of};
use crate::support::{BINARY, Finished, Run, att_launch};

/// Replays with the tool injected and decoding off, into a new root. `options` are `ROCP_ATT_*` variables.
fn record(scene: &Scene, options: &[(&str, &str)], flags: &[&str]) -> (Finished, PathBuf) {
    let root = scene.path("root");
    let _ = fs::remove_dir_all(&root);
    let tool = att_launch(["env", "--json"]).succeeds().json()["library"].as_str().unwrap().to_owned();
    let mut command = att_launch(&scene.replay(flags)[1..]);
    command.env("ROCP_TOOL_LIBRARIES", tool).env("ROCP_ATT_OUTPUT", &root).env("ROCP_ATT_DECODE", "off");
    (command.envs(options.iter().map(|(name, value)| (format!("ROCP_ATT_{name}"), value))).finish(), root)
}

fn journals(root: &Path) -> Vec<Journal> {
    process_folders(root).unwrap().iter().map(|folder| Journal::read(folder).unwrap()).collect()
}

/// The bytes of each raw trace, by dispatch and shader engine.
fn traces(folder: &Path) -> Vec<(u64, u32, Vec<u8>)> {
    let read = |path: &PathBuf| {
        let name = name_of(path);
        let name = name.trim_end_matches(".zst");
        TraceFile::parse(name)
            .map(|it| (it.dispatch_id, it.shader_engine, read_maybe_compressed(&path.with_file_name(name))))
    };
    let mut traces: Vec<_> = files_under(folder).iter().filter_map(read).collect();
    traces.sort();
    traces
}

#[test]
fn it_delivers_the_recorded_bytes_of_the_masked_engines_under_new_dispatch_ids() {
    let mut scene = Scene::new();
    scene.capture = shared_or_skip!().capture("gfx950-triton_gemm_before").folder;
    let options = [("DISPATCH", "6"), ("SHADER_ENGINE_MASK", "0x26"), ("TARGET_CU", "7")];
    let (run, root) = record(&scene, &options, &[]);
    assert!(
        run.stdout.is_empty() && run.stderr.contains("_gemm_afp4_wfp4_kernel 8 times on gfx950 (replayed"),
        "{run:#?}"
    );
    let (recorded, replayed) = (traces(&scene.capture), traces(&root));
    let idle_header = (0x11_u64 | 6 << 13 | 0xF << 16 | 7 << 20 | 5 << 26).to_le_bytes().to_vec();
    assert!(replayed == [(6, 1, recorded[1].2.clone()), (6, 2, recorded[2].2.clone()), (6, 5, idle_header)]);
    let journal = &journals(&root)[0];
    assert_eq!((journal.header.origin, journal.loads()[0].id), (Origin::Replayed, 4));
    assert_eq!(journal.loads()[0].address, 139_826_758_189_056);
}

#[test]
fn load_addresses_name_the_kernels_of_a_capture_without_markers() {
    let capture = shared_or_skip!().capture("gfx1100-gemm64");
    let replay =
        |flags: Vec<String>| att_launch(["replay", "--json"]).arg(&capture.folder).args(flags).succeeds();
    let nameless = replay(Vec::new());
    assert!(
        nameless.json()["kernels"] == json!([null]) && nameless.stderr.contains("--load-address"),
        "{nameless:#?}"
    );
    let recorded = capture.facts["dispatches"].as_array().unwrap().iter().map(|it| it["kernel_name"].clone());
    assert_eq!(replay(capture.load_address_flags()).json()["kernels"], json!(recorded.collect::<Vec<_>>()));
}

#[test]
fn a_compressed_trace_replays_as_its_bytes() {
    let mut scene = Scene::new();
    let plain = files_under(&scene.capture).into_iter().find(|file| name_of(file).ends_with(".att")).unwrap();
    let bytes = fs::read(&plain).unwrap();
    fs::write(plain.with_added_extension("zst"), zstd::encode_all(&bytes[..], 1).unwrap()).unwrap();
    fs::remove_file(&plain).unwrap();
    scene.capture = plain.with_added_extension("zst");
    let (_, root) = record(&scene, &[], &["--file-storage"]);
    assert!(traces(&root) == [(1, 0, bytes)]);
    assert_eq!(journals(&root)[0].header.origin, Origin::Synthetic);
}

#[test]
fn further_kernels_and_gpus_launch_in_rounds_with_modelled_times() {
    let scene = Scene::new();
    let flags = ["--gpus=2", "--runtime-kernels", "--kernel=_Z3addPf", "--launches=3", "--slow-launch=2"];
    let (_, root) = record(&scene, &[("GPU_INDEX", "1"), ("KERNEL_REGEX", "^add")], &flags);
    let journal = &journals(&root)[0];
    assert_eq!((journal.process.gpus.len(), journal.traces[0].launch.dispatch_id), (2, 8));
    let of_traced = journal
        .process
        .launches
        .iter()
        .filter(|it| it.shape.kernel_id == journal.traces[0].launch.shape.kernel_id);
    assert_eq!(
        of_traced.filter_map(|it| it.duration_ns()).collect::<Vec<_>>(),
        [200_000, 2_000_000, 200_000]
    );
    assert!(journal.process.kernels.values().any(|kernel| kernel.symbol == "__amd_rocclr_copyBuffer.kd"));
}

#[test]
fn a_recording_with_counters_replays_under_their_names() {
    let capture = shared_or_skip!().capture("gfx950-wave_perf");
    let scene = Scene::new();
    let mut command = att_launch(["--activity=8", "--output"]);
    command
        .arg(scene.path("root"))
        .args(["--", BINARY, "replay", "--nameless-gpus", "--log"])
        .arg(scene.path("log"));
    command.arg(&capture.folder).args(capture.load_address_flags()).succeeds();
    let configured = &scene.log("configured")[0].1;
    assert_eq!(
        (&configured["counter_period"], &configured["counters"][0]),
        (&json!(8), &json!(["SQ_BUSY_CU_CYCLES", 15]))
    );
    assert!(files_under(&scene.path("root")).iter().any(|file| name_of(file) == "se0_perfcounter.json"));
}

#[test]
fn threads_forks_and_children_each_replay() {
    let scene = Scene::new();
    for when in ["before", "initialized"] {
        let (_, root) =
            record(&scene, &[], &["--threads=3", "--forks=2", "--children=1", "--fork-when", when]);
        assert_eq!(
            journals(&root).iter().map(|journal| journal.process.launches.len()).collect::<Vec<_>>(),
            [24; 4]
        );
    }
}

#[test]
fn faults_fill_zero_or_empty_the_buffer() {
    let scene = Scene::new();
    let delivered = |fault| traces(&record(&scene, &[("BUFFER_SIZE", "4M")], &[fault]).1).remove(0).2;
    let (recording, share) = (traces(&scene.capture).remove(0).2, (4 << 20) - 63 * 4096 + 8);
    let (full, zeros) = (delivered("--fault=full"), delivered("--fault=zeros"));
    assert!(full.len() == share && full.starts_with(&recording) && full[share - 1] != 0);
    assert!(zeros.len() == share && zeros[8..].iter().all(|byte| *byte == 0));
    assert_eq!(delivered("--fault=empty").len(), 8);
}

#[test]
fn it_ends_as_asked() {
    let scene = Scene::new();
    assert_eq!(record(&scene, &[], &["--exit=7"]).0.status.code(), Some(7));
    let (run, root) = record(&scene, &[], &["--crash=segv"]);
    assert_eq!(
        (run.status.signal(), traces(&root).len(), journals(&root)[0].process.end_ns),
        (Some(libc::SIGSEGV), 1, None)
    );
}

#[test]
fn bad_input_is_refused_by_name() {
    let scene = Scene::new();
    let refusal = |path: &Path, flags: &[&str], status| {
        att_launch(["replay", "--json"]).arg(path).args(flags).exits(status).json()["error"]["code"].clone()
    };
    fs::create_dir(scene.path("empty")).unwrap();
    assert_eq!(refusal(&scene.path("empty"), &[], 1), "nothing_to_replay");
    assert_eq!(refusal(&scene.path("absent"), &[], 1), "not_found");
    assert_eq!(refusal(&scene.capture, &["--gpus=0"], 1), "replay_failed");
    assert_eq!(refusal(&scene.capture, &["--", "/no/program"], 1), "not_found");
    for flags in [&["--pause=5-3"][..], &["--threads=0"], &["--launches=2", "--", "true"]] {
        assert_eq!(refusal(&scene.capture, flags, 2), "usage");
    }
}
