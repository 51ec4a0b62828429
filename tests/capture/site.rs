//! A scratch folder with a recording to replay, in which the launcher runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use att_sqtt::encode::{Gfx9Chip, Gfx9Encoder, Launch, Location, Marker};
use att_testkit::{TempDir, entries, scratch};
use serde_json::Value;

use crate::support::{BINARY, Finished, Run, att_launch};

/// The folder of the recording.
pub const RECORDING: &str = "recording";

pub struct Site(TempDir);

impl Site {
    /// Its recording is the demo's.
    pub fn new() -> Self {
        let site = Self(scratch());
        att_demo::write_capture(&site.path(RECORDING), att_demo::Variant::Slow).unwrap();
        site
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// The launcher with these words, split as a shell would. `REPLAY` is the application that plays the recording.
    pub fn launcher(&self, words: &str) -> Command {
        let words = words.replace("REPLAY", &format!("$ATT_LAUNCH replay {RECORDING}"));
        let words = shlex::split(&words).unwrap().into_iter().map(|word| word.replace("$ATT_LAUNCH", BINARY));
        let mut command = att_launch(words);
        command.current_dir(self.path("")).env("ATT_LAUNCH_SYSTEM_ROOT", self.path("system"));
        command
    }

    /// Runs the bare form with the root `out`, and returns the manifest on disk with the run.
    pub fn capture(&self, flags: &str, scenario: &str, status: i32) -> (Value, Finished) {
        let _ = fs::remove_dir_all(self.path("out"));
        let finished = self.launcher(&format!("--output out {flags} -- REPLAY {scenario}")).exits(status);
        (self.manifest("out"), finished)
    }

    /// That key of each dispatch that a successful capture traces.
    pub fn traced(&self, key: &str, flags: &str, scenario: &str) -> Value {
        column(&self.capture(flags, scenario, 0).0["dispatches"], key)
    }

    pub fn manifest(&self, root: impl AsRef<Path>) -> Value {
        serde_json::from_slice(&fs::read(self.path(root).join("att_manifest.json")).unwrap()).unwrap()
    }

    /// The names in a folder that start with `start`.
    pub fn names(&self, folder: impl AsRef<Path>, start: &str) -> Vec<String> {
        let names = entries(&self.path(folder))
            .into_iter()
            .map(|path| path.file_name().unwrap().to_string_lossy().into_owned());
        names.filter(|name| name.starts_with(start)).collect()
    }

    /// Adds a recording with the demo's code, in which `waves` run on a CU that is not traced.
    pub fn record_missed_waves(&self, name: &str, cu: u8, waves: u8) {
        att_demo::write_capture(&self.path(name), att_demo::Variant::Slow).unwrap();
        let mut trace = Gfx9Encoder::new(Gfx9Chip::Gfx942, 0, 1);
        trace.marker(Marker::Begin).dispatch(&Launch::default());
        let places = || (0..waves).map(|slot| Location { cu, simd: 0, slot });
        places().for_each(|place| _ = trace.wave_start(place, 0));
        trace.at(4000);
        places().for_each(|place| _ = trace.wave_end(place));
        fs::write(self.trace_file(name), trace.finish()).unwrap();
    }

    /// The `.att` file of a recording.
    pub fn trace_file(&self, recording: &str) -> PathBuf {
        entries(&self.path(recording))
            .into_iter()
            .find(|path| path.extension().is_some_and(|end| end == "att"))
            .unwrap()
    }
}

/// That key of each object in a list.
pub fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

/// The manifest's error or warning with that code.
#[track_caller]
pub fn remark<'a>(manifest: &'a Value, code: &str) -> &'a Value {
    let mut remarks = [&manifest["error"]].into_iter().chain(manifest["warnings"].as_array().unwrap());
    remarks.find(|remark| remark["code"] == code).unwrap_or_else(|| panic!("no {code} in {manifest:#}"))
}

/// Asserts that the text holds each of `parts`.
#[track_caller]
pub fn says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}
