//! Writing the bundles of an input's raw traces.

use std::path::{Path, PathBuf};

use att_decode::{DecodeOptions, Decoded, RawCapture};
use att_model::Result;

use crate::input::Input;

impl Input {
    /// Decodes `capture`, which [`Self::raw`] gave, into `output` or else beside the raw files.
    pub fn write_bundles(
        &self,
        capture: &RawCapture,
        output: Option<PathBuf>,
        options: &DecodeOptions,
    ) -> Result<Decoded> {
        // An archive's raw files lie in a temporary folder, so its bundles go beside the archive.
        let output = output.or_else(|| self.is_archive().then(|| without_archive_ending(self.path())));
        let options = &DecodeOptions { originals: self.scratch.originals(), ..options.clone() };
        let mut decoded =
            att_decode::decode(capture, output.as_deref(), options).map_err(|error| self.explain(error))?;
        for source in decoded.dispatches.iter_mut().flat_map(|dispatch| &mut dispatch.sources) {
            source.from = options.originals.named_in(&source.from.to_string_lossy()).into();
        }
        Ok(decoded)
    }
}

/// `gemm` for `gemm.tgz` and for `gemm.tar.zst`.
fn without_archive_ending(archive: &Path) -> PathBuf {
    let stem = archive.with_extension("");
    let has_tar = stem.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("tar"));
    if has_tar { stem.with_extension("") } else { stem }
}
