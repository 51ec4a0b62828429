//! Every SDK, decoder and disassembler on this machine.
//!
//! Each is opened in a process of its own: two copies of ROCm or LLVM do not mix, and a broken one
//! may crash.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use att_decode::DecoderLibrary;
use att_rocm::DisassemblerLibrary;
use att_rocm::search_path;
use att_sys::sdk::Sdk;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Kind {
    Sdk,
    Decoder,
    Disassembler,
}

/// A usable library.
#[derive(Debug, Clone, Serialize)]
pub struct Library {
    #[serde(serialize_with = "att_model::serialize_path")]
    pub path: PathBuf,
    #[serde(flatten)]
    pub facts: Facts,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Facts {
    pub name: String,
    pub version: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Attempt {
    #[serde(serialize_with = "att_model::serialize_path")]
    pub path: PathBuf,
    pub outcome: String,
    /// A file that is there, but of no use.
    #[serde(skip)]
    pub broken: bool,
}

/// The usable libraries of one kind, best first, and every place that was tried.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Survey {
    pub found: Vec<Library>,
    pub tried: Vec<Attempt>,
}

impl Survey {
    pub fn take(kind: Kind, decoder_dirs: &[PathBuf], rocm_folder: Option<&Path>) -> Self {
        let with_sdks =
            |folder: PathBuf| (folder.clone(), search_path::library_files(&folder, search_path::SDK));
        let places = match kind {
            Kind::Sdk => search_path::library_folders(rocm_folder).into_iter().map(with_sdks).collect(),
            Kind::Decoder => att_decode::decoder_places(decoder_dirs, rocm_folder),
            Kind::Disassembler => att_rocm::disassembler_places(rocm_folder),
        };
        let (mut survey, mut seen) = (Self::default(), HashSet::new());
        for (place, files) in places {
            if files.is_empty() {
                survey.note(&place, if place.exists() { "not there" } else { "no such folder" }, false);
            }
            for file in files {
                let path = file.canonicalize().unwrap_or_else(|_| file.clone());
                if !seen.insert(path.clone()) {
                    continue;
                }
                match ask_child(kind, &file) {
                    Ok(facts) => {
                        survey.note(&file, "found", false);
                        survey.found.push(Library { path, facts });
                    }
                    Err(cause) => survey.note(&file, &cause, true),
                }
            }
        }
        survey
    }

    fn note(&mut self, path: &Path, outcome: &str, broken: bool) {
        self.tried.push(Attempt { path: path.into(), outcome: outcome.into(), broken });
    }
}

/// The version that an SDK reports, such as `1.3.2`.
pub fn ask_sdk_version(path: &Path) -> Option<String> {
    ask_child(Kind::Sdk, path).ok().map(|facts| facts.version)
}

fn ask_child(kind: Kind, path: &Path) -> Result<Facts, String> {
    let ask = || {
        let mut child = Command::new(std::env::current_exe()?);
        child.args(["probe", "--describe", &format!("{kind:?}").to_lowercase(), "--library"]).arg(path);
        // An SDK must not start up and look for tools.
        child.env_remove("ROCPROFILER_LIBRARY_CTOR").stdin(Stdio::null()).output()
    };
    let answer = ask().map_err(|cause| format!("cannot start a process to open it: {cause}"))?;
    // The library may have printed something first.
    let parsed = String::from_utf8_lossy(&answer.stdout)
        .lines()
        .rev()
        .find_map(|line| serde_json::from_str(line).ok());
    parsed.unwrap_or_else(|| Err(format!("loading it ends the process ({})", answer.status)))
}

/// The child's side: opens the library, and gives a line of JSON.
pub fn describe(kind: Kind, path: &Path) -> String {
    let facts = |name: &str, version| Facts { name: name.into(), version };
    let described = match kind {
        Kind::Sdk => sdk_version(path).map(|version| facts("rocprofiler-sdk", version)),
        Kind::Decoder => {
            DecoderLibrary::open(path).map(|library| facts("rocprof-trace-decoder", library.version))
        }
        Kind::Disassembler => {
            DisassemblerLibrary::open(path, None).map(|library| facts(library.kind, library.version))
        }
    };
    format!("\n{}", serde_json::json!(described))
}

fn sdk_version(path: &Path) -> Result<String, String> {
    // SAFETY: the file is named as the SDK, and this process exists only to open it.
    let sdk = unsafe { Sdk::open(path) }.map_err(|cause| cause.0)?;
    let version = sdk.version().map(|part| part.to_string()).join(".");
    match sdk.configure_dispatch_thread_trace_service {
        Some(_) => Ok(version),
        None => Err(format!("version {version} has no thread trace, which came with ROCm 7.0")),
    }
}
