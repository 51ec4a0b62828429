//! The plan that the launcher left for this process, and the log.

use std::ffi::CString;
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use att_replay_plan::{Blob, PLAN_VARIABLE, Plan};
use memmap2::Mmap;

use crate::fatal::{die, warn};

pub struct Capture {
    pub plan: Plan,
    pub path: PathBuf,
    pub file: File,
    bytes: Mmap,
}

pub static CAPTURE: LazyLock<Capture> = LazyLock::new(|| {
    let hint = "run the program as: att-launch replay CAPTURE -- PROGRAM";
    let path =
        std::env::var_os(PLAN_VARIABLE).unwrap_or_else(|| die(&format!("there is no capture; {hint}")));
    Capture::open(path.into())
        .unwrap_or_else(|cause| die(&format!("cannot read the capture: {cause}; {hint}")))
});

impl Capture {
    fn open(path: PathBuf) -> std::io::Result<Self> {
        let file = File::open(&path)?;
        // SAFETY: the launcher finished the file before this process could see it.
        let bytes = unsafe { Mmap::map(&file) }?;
        let plan =
            Plan::read(&bytes).ok_or_else(|| std::io::Error::other("it is no plan of this release"))?;
        Ok(Self { plan, path, file, bytes })
    }

    pub fn bytes(&self, blob: Blob) -> &[u8] {
        &self.bytes[blob.offset..][..blob.size]
    }
}

pub fn plan() -> &'static Plan {
    &CAPTURE.plan
}

/// Appends a line to the log, in one write, so that processes can share the file.
pub fn log(kind: &str, facts: impl FnOnce() -> serde_json::Value) {
    let Some(path) = &plan().scenario.log else { return };
    let line = format!("{}\n", serde_json::json!({ "pid": std::process::id(), kind: facts() }));
    let file = OpenOptions::new().create(true).append(true).open(path);
    if let Err(cause) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        warn(&format!("cannot write {}: {cause}", path.display()));
    }
}

/// Text for C, cut at its first zero byte.
pub fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).expect("no zero is left")
}
