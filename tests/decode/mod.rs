//! `att-launch decode`, end to end.

mod addresses;
mod damage;
mod disassemblers;
mod library;
mod output;
mod parity;
mod reader;
mod replacing;
mod sections;
mod sources;
mod threads;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use att_testkit::{TempDir, entries, scratch};
use serde_json::Value;

/// `att-launch decode PATH` with the built-in decoder, whatever this machine has.
fn decode(path: &Path) -> Command {
    decode_with("builtin", path)
}

fn decode_with(decoder: &str, path: &Path) -> Command {
    let mut command = crate::support::att_launch(["decode", "--decoder", decoder]);
    command.arg(path);
    command
}

const UI: &str = "ui_output_agent_1_dispatch_1";
const CODE_OBJECT: &str = "1_gfx942_code_object_id_1.out";

fn trace_name(shader_engine: u32, dispatch: u32) -> String {
    format!("1_1_shader_engine_{shader_engine}_{dispatch}.att")
}

/// The synthetic capture, with its journal.
fn demo() -> TempDir {
    let folder = scratch();
    att_demo::write_capture(folder.path(), att_demo::Variant::Slow).unwrap();
    folder
}

/// The synthetic trace as rocprofv3 would leave it: on engines 0 and 1 of dispatch 1, and on engine 0 of dispatch 2.
fn three_traces() -> TempDir {
    let folder = demo();
    fs::remove_file(folder.path().join("journal.jsonl")).unwrap();
    for name in [trace_name(1, 1), trace_name(0, 2)] {
        fs::copy(folder.path().join(trace_name(0, 1)), folder.path().join(name)).unwrap();
    }
    folder
}

/// The files under `root`, by relative path.
fn files(root: &Path) -> BTreeMap<String, PathBuf> {
    let (mut found, mut pending) = (BTreeMap::new(), entries(root));
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries(&path));
        } else {
            found.insert(path.strip_prefix(root).unwrap().to_string_lossy().into_owned(), path);
        }
    }
    found
}

/// What rocprofv3 would write too: all but the sidecars.
fn bundle_files(root: &Path) -> BTreeMap<String, PathBuf> {
    files(root).into_iter().filter(|(name, _)| name.contains("ui_output_")).collect()
}

#[track_caller]
fn assert_same_bundles(left: &Path, right: &Path) {
    let (left, right) = (bundle_files(left), bundle_files(right));
    assert!(!left.is_empty());
    assert_eq!(left.keys().collect::<Vec<_>>(), right.keys().collect::<Vec<_>>());
    for (name, path) in left {
        assert!(fs::read(path).unwrap() == fs::read(&right[&name]).unwrap(), "{name} differs");
    }
}

fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The waves of each engine of each dispatch.
fn waves(result: &Value) -> Vec<Vec<u64>> {
    let of_dispatch = |dispatch: &Value| {
        dispatch["engines"]
            .as_array()
            .unwrap()
            .iter()
            .map(|engine| engine["waves"].as_u64().unwrap())
            .collect()
    };
    result["dispatches"].as_array().unwrap().iter().map(of_dispatch).collect()
}
