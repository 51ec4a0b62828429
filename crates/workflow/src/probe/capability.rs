//! The part of `probe` that a manifest records.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::libraries::{LibraryKind, Survey};

/// What a capture would use. The first five keys are those of the script that `probe` replaces.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Capability {
    /// This program, which does the tracing.
    profiler: Option<String>,
    decoder_directory: Option<String>,
    decoder_files: Vec<String>,
    pub(super) supports_att: bool,
    supports_rocm_root: bool,
    pub(super) version: String,
}

impl Capability {
    /// Looks for the SDK and for AMD's decoder, in `rocm_folder` first.
    pub(crate) fn find(rocm_folder: Option<&Path>, decoder_dirs: &[PathBuf]) -> Self {
        let sdks = Survey::take(LibraryKind::Sdk, decoder_dirs, rocm_folder);
        let decoders = Survey::take(LibraryKind::Decoder, decoder_dirs, rocm_folder);
        Self::of(&sdks, &decoders)
    }

    pub(super) fn of(sdks: &Survey, decoders: &Survey) -> Self {
        let folder = decoders.found.first().and_then(|library| library.path.parent());
        let in_folder = decoders.found.iter().filter(|library| library.path.parent() == folder);
        let mut decoder_files: Vec<_> = in_folder.map(|library| library.path.display().to_string()).collect();
        decoder_files.sort();
        Self {
            profiler: std::env::current_exe().ok().map(|path| path.display().to_string()),
            decoder_directory: folder.map(|folder| folder.display().to_string()),
            decoder_files,
            supports_att: !sdks.found.is_empty(),
            supports_rocm_root: false,
            version: env!("CARGO_PKG_VERSION").to_owned(),
        }
    }
}
