//! `validate`, `package` and `window`, and the kinds of path that every reading command takes.

mod finding;
mod input;
mod kept_text;
mod missing;
mod package;
mod released;
mod sharing;
mod totals;
mod validate;
mod window;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Run, att_launch};
use att_demo::Variant;
use att_testkit::{TempDir, entries, scratch};

/// `att-launch COMMAND PATH FLAGS`, the flags being split at blanks.
fn on(command: &str, path: &Path, flags: &str) -> Command {
    let mut launch = att_launch([command]);
    launch.arg(path).args(flags.split_whitespace());
    launch
}

/// The same, on a machine that has no disassembler.
fn without_disassembler(command: &str, path: &Path, flags: &str) -> Command {
    let mut launch = on(command, path, flags);
    launch.env("ATT_LAUNCH_DISASSEMBLER", path.join("absent.so"));
    launch
}

/// The entry of a folder whose name has `part` in it.
fn entry(folder: &Path, part: &str) -> PathBuf {
    let found =
        entries(folder).into_iter().find(|path| path.file_name().unwrap().to_str().unwrap().contains(part));
    found.unwrap_or_else(|| panic!("no {part} in {}", folder.display()))
}

/// Every file below a folder, with its bytes.
fn tree(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let below = |path: PathBuf| {
        let name = PathBuf::from(path.file_name().unwrap());
        match path.is_dir() {
            true => tree(&path).into_iter().map(|(inner, bytes)| (name.join(inner), bytes)).collect(),
            false => vec![(name, fs::read(path).unwrap())],
        }
    };
    entries(folder).into_iter().flat_map(below).collect()
}

/// A root that the launcher made of a replay, in a scratch folder with room beside it.
struct Root {
    outer: TempDir,
    path: PathBuf,
}

impl Root {
    /// `application` follows `replay RECORDING`.
    fn capture(flags: &str, recording: &Path, application: &str) -> Self {
        let outer = scratch();
        let path = outer.path().canonicalize().unwrap().join("root");
        let mut launch = att_launch(flags.split_whitespace());
        launch.arg("--output").arg(&path).args(["--", crate::support::BINARY, "replay"]).arg(recording);
        launch.args(application.split_whitespace()).current_dir(recording).succeeds();
        Self { outer, path }
    }

    /// The folder of its one process.
    fn process(&self) -> PathBuf {
        entries(&self.path).into_iter().find(|path| path.join("journal.jsonl").exists()).unwrap()
    }
}

/// Packs a folder, and returns the result and the unpacked archive's top folder.
fn pack_and_unpack(folder: &Path, flags: &str) -> (serde_json::Value, PathBuf, TempDir) {
    let place = scratch();
    let archive = place.path().join("packed.tar.zst");
    let result = on("package", folder, flags).arg("--archive").arg(&archive).succeeds().json();
    let copy = att_testkit::unpack(&archive);
    (result, entries(copy.path()).remove(0), copy)
}

/// The synthetic capture, in a scratch folder with room beside it.
struct Demo {
    outer: TempDir,
    root: PathBuf,
}

impl Demo {
    fn raw() -> Self {
        let outer = scratch();
        let root = outer.path().canonicalize().unwrap().join("gemm.v1");
        att_demo::write_capture(&root, Variant::Slow).unwrap();
        Self { outer, root }
    }

    fn decoded() -> Self {
        let demo = Self::raw();
        on("decode", &demo.root, "").succeeds();
        // The bundle has its copy.
        fs::remove_file(demo.root.join(att_demo::SOURCE_FILE)).unwrap();
        demo
    }

    fn ui(&self) -> PathBuf {
        self.root.join(
            entry(&self.root, "stats_").file_stem().unwrap().to_str().unwrap().trim_start_matches("stats_"),
        )
    }

    /// Packs it, and returns the archive.
    fn package(&self, flags: &str) -> PathBuf {
        on("package", &self.root, flags).current_dir(&self.outer).succeeds().json()["archive"]
            .as_str()
            .unwrap()
            .into()
    }
}
