//! A scratch folder with a capture to replay, and the runtime's log.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use att_testkit::{TempDir, project_root, scratch};
use serde_json::Value;

use crate::support::{BINARY, Run};

pub struct Scene {
    folder: TempDir,
    /// The synthetic demo capture.
    pub capture: PathBuf,
}

impl Scene {
    pub fn new() -> Self {
        let folder = scratch();
        let capture = folder.path().join("capture");
        att_demo::write_capture(&capture, att_demo::Variant::Slow).unwrap();
        Self { folder, capture }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Builds a C file under `tests/`.
    pub fn compile(&self, source: &str, flags: &[&str]) -> PathBuf {
        let source = project_root().join("tests").join(source);
        let built = self.path(format!("{}{}", name_of(&source.with_extension("")), flags.concat()));
        let mut compiler = Command::new("cc");
        compiler.args(["-Wall", "-Wextra", "-Werror", "-fPIC", "-pthread"]).args(flags);
        for folder in ["crates/replay/include", "sys/abi"] {
            compiler.arg("-I").arg(project_root().join(folder));
        }
        compiler.arg(source).arg("-o").arg(&built).arg("-ldl").succeeds();
        built
    }

    /// The command line that replays the capture with those flags. It starts a new log.
    pub fn replay(&self, flags: &[&str]) -> Vec<OsString> {
        fs::write(self.path("log"), "").unwrap();
        let start = [
            BINARY.into(),
            "replay".into(),
            self.capture.clone().into(),
            "--log".into(),
            self.path("log").into(),
        ];
        start.into_iter().chain(flags.iter().map(Into::into)).collect()
    }

    /// The log's lines of one kind, each with its process.
    pub fn log(&self, kind: &str) -> Vec<(u64, Value)> {
        let lines = fs::read_to_string(self.path("log")).unwrap();
        let entries = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        entries.filter_map(|entry| Some((entry["pid"].as_u64()?, entry.get(kind)?.clone()))).collect()
    }
}

/// Every file below `folder`, sorted. It may be changing meanwhile.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let below = |entry: fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => files_under(&entry.path()),
        _ => vec![entry.path()],
    };
    let mut files: Vec<_> = entries.flat_map(below).collect();
    files.sort();
    files
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Says that a test cannot run here, which is a failure where all tests are required.
pub fn skip<T>(reason: &str) -> Option<T> {
    att_testkit::skip_unless_required(reason);
    None
}
