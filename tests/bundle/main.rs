//! `validate`, `package` and `window`, and the kinds of path that every reading command takes.

mod input;
mod package;
#[path = "../support/mod.rs"]
mod support;
mod validate;
mod window;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use att_demo::Variant;
use att_testkit::{TempDir, entries, scratch};
use support::{Run, att_launch};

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
