//! Decoding what a run of the application left.

use std::path::Path;

use att_decode::{DecodeOptions, Decoded, Existing, RawCapture};
use att_model::Result;

use crate::console::Console;

/// Decodes `folder`: a root, or one process's folder. The problems of single engines are left to the caller.
pub fn decode_run(
    folder: &Path,
    output: Option<&Path>,
    options: &DecodeOptions,
    console: &dyn Console,
) -> Result<Decoded> {
    let capture = RawCapture::find(folder)?.taken_here();
    // A trigger, or the tool itself, may have decoded some traces already.
    let options = DecodeOptions { existing: Existing::Keep, ..options.clone() };
    let _indicator = console.decoding(&options.progress);
    att_decode::decode(&capture, output, &options)
}
