//! gfx115x, where the SDK hands over the whole buffer with the ends of earlier traces in it.

use std::fs;
use std::path::{Path, PathBuf};

use att_capture::layout::process_folders;
use att_decoder_standin::{Release, install};
use att_testkit::{Shared, TempDir, entries, read_maybe_compressed, scratch, shared_or_skip};
use serde_json::json;

use crate::support::{Run, att_launch};
use crate::tool::stage::{Stage, traced};

/// The 24,706 bytes of `gfx1150-strix` that are not zero end in this line.
const LONG_TRACE_BYTES: usize = 24_736;

fn trace_file(folder: &Path) -> PathBuf {
    entries(folder).into_iter().find(|path| path.to_string_lossy().contains("_shader_engine_")).unwrap()
}

fn long_trace(shared: &Shared) -> Vec<u8> {
    let compressed = trace_file(&shared.capture("gfx1150-strix").folder);
    read_maybe_compressed(&compressed.with_extension(""))[..LONG_TRACE_BYTES].to_vec()
}

fn short_capture(shared: &Shared) -> TempDir {
    shared.capture("gfx1151-strix_barrier").raw_copy()
}

#[test]
fn only_a_traces_own_bytes_are_saved() {
    let (shared, stage) = (shared_or_skip!(), Stage::new());
    let recordings = short_capture(&shared);
    let first = trace_file(recordings.path());
    let (long, short) = (long_trace(&shared), fs::read(&first).unwrap());
    // The second launch plays the short recording, into the buffer that the first has left.
    fs::rename(&first, first.to_str().unwrap().replace("_0_1.att", "_0_2.att")).unwrap();
    fs::write(&first, &long).unwrap();
    fs::remove_dir_all(stage.path("capture")).unwrap();
    std::os::unix::fs::symlink(recordings.path(), stage.path("capture")).unwrap();

    stage.injected(&[("dispatch", "all"), ("buffer_size", "1M")], "--launches 2").succeeds();
    let (journal, folder) = (stage.journal(), &process_folders(&stage.root()).unwrap()[0]);
    let last = journal.traces.last().unwrap();
    assert_eq!(traced(&journal).len(), stage.logged("delivered").len());
    assert!(stage.logged("delivered").iter().all(|delivery| delivery["bytes"] == last.capacity));
    let saved = |index: usize| fs::read(folder.join(&journal.traces[index].engines[0].file)).unwrap();
    // The long trace's last line comes after its stop, and holds only two ticks of the clock.
    assert!(saved(0) == long[..LONG_TRACE_BYTES - 32] && saved(1) == short);
}

#[test]
fn rocprofv3s_file_decodes_to_its_own_waves_with_either_decoder() {
    let shared = shared_or_skip!();
    let (alone, spliced, library) = (short_capture(&shared), short_capture(&shared), scratch());
    let (mut buffer, short) = (long_trace(&shared), fs::read(trace_file(alone.path())).unwrap());
    buffer[..short.len()].copy_from_slice(&short);
    buffer.resize(1 << 20, 0);
    fs::write(trace_file(spliced.path()), buffer).unwrap();
    install(library.path(), Release::V0_2_0);

    for decoder in ["builtin", "library"] {
        let [alone, spliced] = [&alone, &spliced].map(|raw| {
            let output = scratch();
            let mut command = att_launch(["decode", "--json", "--decoder", decoder, "--decoder-dir"]);
            command.args([library.path(), raw.path()]).arg("--output").arg(output.path());
            let engine = command.succeeds().json()["dispatches"][0]["engines"][0].clone();
            let table =
                entries(output.path()).into_iter().find(|path| path.extension() == Some("csv".as_ref()));
            (engine["waves"].clone(), engine["problems"].clone(), fs::read_to_string(table.unwrap()).unwrap())
        });
        assert_eq!((&spliced.0, &spliced.1), (&json!(16), &json!([])), "{decoder}");
        assert_eq!(spliced, alone, "{decoder}");
    }
}
