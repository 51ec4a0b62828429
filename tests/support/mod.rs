//! Runs the real binary, for the end-to-end tests.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Output};

/// The binary under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_att-launch");

/// Keeps this machine's ROCm, job and cache out of a test.
pub fn isolate(command: &mut Command) -> &mut Command {
    let foreign = [
        "ROCP",
        "ROCM_",
        "ROCR_",
        "HIP_",
        "ATT_LAUNCH_",
        "SLURM_",
        "OMPI_",
        "PMI",
        "CUDA_VISIBLE",
        "RANK",
        "WORLD_SIZE",
    ];
    for (name, _) in std::env::vars_os() {
        if foreign.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
}

/// `att-launch` with these arguments.
pub fn att_launch<S: AsRef<OsStr>>(arguments: impl IntoIterator<Item = S>) -> Command {
    let mut command = Command::new(BINARY);
    isolate(&mut command).args(arguments);
    command
}

/// A finished command.
#[derive(Debug)]
pub struct Finished {
    pub status: std::process::ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Its stdout as JSON.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}: {self:#?}"))
    }
}

/// Runs a command to its end.
pub trait Run {
    /// Whatever its status.
    fn finish(&mut self) -> Finished;

    /// Asserts that it exits with `status`.
    #[track_caller]
    fn exits(&mut self, status: i32) -> Finished {
        let finished = self.finish();
        assert_eq!(finished.status.code(), Some(status), "{}\n{}", finished.stdout, finished.stderr);
        finished
    }

    /// Asserts that it succeeds.
    #[track_caller]
    fn succeeds(&mut self) -> Finished {
        self.exits(0)
    }
}

impl Run for Command {
    fn finish(&mut self) -> Finished {
        let Output { status, stdout, stderr } = self.output().expect("the command starts");
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Finished { status, stdout: text(stdout), stderr: text(stderr) }
    }
}

/// Replaces every `old` in a file by `new`, which is as long, so that no offset in it moves.
#[track_caller]
pub fn patch(file: &Path, old: &[u8], new: &[u8]) {
    assert_eq!(old.len(), new.len());
    let mut bytes = std::fs::read(file).unwrap();
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(old)).collect();
    assert!(!places.is_empty(), "{} does not hold {old:?}", file.display());
    places.into_iter().for_each(|at| bytes[at..at + new.len()].copy_from_slice(new));
    std::fs::write(file, bytes).unwrap();
}

/// Makes the demo's code object name another source file, and give no MD5 for it, as HIP's and Triton's do.
pub fn rename_source(code_object: &Path, name: &str) {
    use md5::Digest;
    let folder = att_testkit::scratch();
    att_demo::write_capture(folder.path(), att_demo::Variant::Slow).unwrap();
    let source = std::fs::read(folder.path().join(att_demo::SOURCE_FILE)).unwrap();
    patch(code_object, &md5::Md5::digest(source), &[0; 16]);
    patch(code_object, att_demo::SOURCE_FILE.as_bytes(), name.as_bytes());
}

/// The files in and below `folder` that hold `text`.
pub fn files_holding(folder: &Path, text: &str) -> Vec<std::path::PathBuf> {
    let mut found = Vec::new();
    for path in att_testkit::entries(folder) {
        if path.is_dir() {
            found.extend(files_holding(&path, text));
        } else if String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains(text) {
            found.push(path);
        }
    }
    found
}

/// Writes the database of a process and the launches that it lists. Its name ends in `_results.db`.
pub fn write_database(path: &Path, process: &att_model::Process) -> att_model::Result<()> {
    let source = att_model::service::MemoryRecords { process: process.clone(), ..Default::default() };
    let prefix = path.file_name().unwrap().to_str().unwrap().strip_suffix("_results.db").unwrap();
    let formats = [att_export::Format::Rocpd];
    att_export::records::write(&source, &formats, path.parent().unwrap(), prefix, &Default::default())
        .map(drop)
}
