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
use serde::{Deserialize, Serialize};

/// The outcome for a usable library.
const FOUND: &str = "found";

/// A kind of library that is loaded at run time.
#[derive(Debug, Clone, Copy)]
pub enum LibraryKind {
    /// rocprofiler-sdk.
    Sdk,
    /// AMD's trace decoder.
    Decoder,
    /// comgr or LLVM.
    Disassembler,
}

impl LibraryKind {
    /// Its word after `probe --describe`.
    fn word(self) -> &'static str {
        match self {
            Self::Sdk => "sdk",
            Self::Decoder => "decoder",
            Self::Disassembler => "disassembler",
        }
    }
}

impl std::str::FromStr for LibraryKind {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let mut kinds = [Self::Sdk, Self::Decoder, Self::Disassembler].into_iter();
        kinds.find(|kind| kind.word() == word).ok_or("it must be sdk, decoder or disassembler")
    }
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

impl Attempt {
    pub fn is_usable(&self) -> bool {
        self.outcome == FOUND
    }
}

/// The usable libraries of one kind, best first, and every place that was tried.
#[derive(Debug, Clone, Serialize)]
pub struct Survey {
    pub found: Vec<Library>,
    pub tried: Vec<Attempt>,
}

impl Survey {
    pub fn take(kind: LibraryKind, decoder_dirs: &[PathBuf], rocm_folder: Option<&Path>) -> Self {
        let with_sdks =
            |folder: PathBuf| (folder.clone(), search_path::library_files(&folder, search_path::SDK));
        let places = match kind {
            LibraryKind::Sdk => {
                search_path::library_folders(rocm_folder).into_iter().map(with_sdks).collect()
            }
            LibraryKind::Decoder => att_decode::decoder_places(decoder_dirs, rocm_folder),
            LibraryKind::Disassembler => att_rocm::disassembler_places(rocm_folder),
        };
        let (mut survey, mut seen) = (Self { found: Vec::new(), tried: Vec::new() }, HashSet::new());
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
                        survey.note(&file, FOUND, false);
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
    ask_child(LibraryKind::Sdk, path).ok().map(|facts| facts.version)
}

fn ask_child(kind: LibraryKind, path: &Path) -> Result<Facts, String> {
    let ask = || {
        let mut child = Command::new(std::env::current_exe()?);
        child.args(["probe", "--describe", kind.word(), "--library"]).arg(path);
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

/// The child's side, which is `att-launch probe --describe`: opens the library, and gives a line of JSON.
pub fn describe_library(kind: LibraryKind, path: &Path) -> String {
    let facts = |name: &str, version| Facts { name: name.into(), version };
    let described = match kind {
        LibraryKind::Sdk => sdk_version(path).map(|version| facts("rocprofiler-sdk", version)),
        LibraryKind::Decoder => {
            DecoderLibrary::open(path).map(|library| facts("rocprof-trace-decoder", library.version))
        }
        LibraryKind::Disassembler => {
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
