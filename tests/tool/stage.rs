//! A scratch folder with a synthetic capture to replay, and what the tool makes of it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use att_capture::journal::Journal;
use att_capture::layout::process_folders;
use att_testkit::{TempDir, entries, project_root, scratch};
use serde_json::Value;

use crate::support::{BINARY, Finished, Run, att_launch};

/// Options by key.
pub type Settings<'a> = &'a [(&'a str, &'a str)];

/// The unpacked tool library.
pub static LIBRARY: LazyLock<PathBuf> =
    LazyLock::new(|| att_launch(["env", "--json"]).succeeds().json()["library"].as_str().unwrap().into());

pub struct Stage {
    folder: TempDir,
}

impl Stage {
    pub fn new() -> Self {
        let stage = Self { folder: scratch() };
        att_demo::write_capture(&stage.path("capture"), att_demo::Variant::Slow).unwrap();
        stage
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn root(&self) -> PathBuf {
        self.path("root")
    }

    /// The replay with these flags and no tool, in the scratch folder. No launcher is on its `PATH`.
    pub fn replay(&self, flags: &str) -> Command {
        let mut command = att_launch(["replay", "capture", "--log", "log"]);
        command.args(flags.split_whitespace()).current_dir(self.path("")).env("PATH", "/usr/bin:/bin");
        command
    }

    /// The same with the tool injected. It does not decode unless the settings say so.
    pub fn injected(&self, settings: Settings, flags: &str) -> Command {
        let mut command = self.replay(flags);
        command
            .env("ROCP_TOOL_LIBRARIES", &*LIBRARY)
            .env("ROCP_ATT_OUTPUT", "root")
            .env("ROCP_ATT_DECODE", "off");
        command.envs(settings.iter().map(|(key, value)| (format!("ROCP_ATT_{}", key.to_uppercase()), value)));
        command
    }

    /// The journals of the root's processes.
    pub fn journals(&self) -> Vec<Journal> {
        process_folders(&self.root()).unwrap().iter().map(|folder| Journal::read(folder).unwrap()).collect()
    }

    /// The journal of its only process.
    #[track_caller]
    pub fn journal(&self) -> Journal {
        let [journal] = self.journals().try_into().expect("one process");
        journal
    }

    /// The parameters that the tool gave the runtime, for each GPU.
    pub fn configured(&self) -> Vec<Value> {
        self.logged("configured")
    }

    /// The runtime's log entries of one kind.
    pub fn logged(&self, kind: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.path("log")).unwrap_or_default();
        log.lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).unwrap().get(kind).cloned())
            .collect()
    }

    /// Builds a C file of the repository against the header and the library.
    pub fn compile(&self, source: &str, flags: &[&str]) -> PathBuf {
        let (built, library) = (self.path("program"), LIBRARY.parent().unwrap());
        let mut compiler = Command::new("cc");
        compiler
            .args(["-std=gnu99", "-Wall", "-Wextra", "-Werror", "-pthread"])
            .arg(project_root().join(source));
        for folder in ["include", "crates/replay/include", "sys/abi"] {
            compiler.arg("-I").arg(project_root().join(folder));
        }
        compiler.arg("-L").arg(library).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(library);
        compiler.args(flags).arg("-ldl").arg("-o").arg(&built).succeeds();
        built
    }

    /// A launcher that notes its arguments in the file `launched`.
    pub fn spying_launcher(&self, folder: &str) -> PathBuf {
        let (launcher, notes) = (self.path(folder).join("att-launch"), self.path("launched"));
        fs::create_dir_all(self.path(folder)).unwrap();
        // A child writes it: a descriptor open here could leak into another test's fork and make it busy.
        let script = format!("#!/bin/sh\necho \"$@\" >> '{}'\nexec '{BINARY}' \"$@\"\n", notes.display());
        Command::new("sh")
            .args(["-c", "printf %s \"$1\" > \"$0\"; chmod +x \"$0\""])
            .arg(&launcher)
            .arg(script)
            .succeeds();
        launcher
    }
}

/// Runs the replay under the tool, and returns the journal of its only process.
#[track_caller]
pub fn record(settings: Settings, flags: &str) -> (Journal, Finished) {
    let stage = Stage::new();
    let run = stage.injected(settings, flags).succeeds();
    (stage.journal(), run)
}

/// The launch number and dispatch id of each trace. All must be whole.
#[track_caller]
pub fn traced(journal: &Journal) -> Vec<(u64, u64)> {
    assert!(
        journal.problems.is_empty() && journal.traces.iter().all(|trace| trace.is_complete()),
        "{journal:#?}"
    );
    journal.traces.iter().map(|trace| (trace.launch.number.unwrap_or(0), trace.launch.dispatch_id)).collect()
}

/// The viewer bundles at the top of a folder.
pub fn bundles(folder: &Path) -> Vec<PathBuf> {
    let is_bundle = |path: &PathBuf| {
        path.file_name().and_then(OsStr::to_str).is_some_and(|name| name.starts_with("ui_output_"))
    };
    entries(folder).into_iter().filter(|path| is_bundle(path) && path.join("code.json").exists()).collect()
}

/// The lines that the tool wrote to stderr.
pub fn said(run: &Finished) -> Vec<&str> {
    run.stderr.lines().filter_map(|line| line.strip_prefix("att-launch: ")).collect()
}
