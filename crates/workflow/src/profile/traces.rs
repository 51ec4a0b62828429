//! Where the run of the thread traces ends up in a profile's root.

use std::fs;
use std::path::Path;

use att_capture::layout::MANIFEST;
use att_model::{IoContext, Result};

use crate::collect::Capture;

/// The root itself, as the folder of a pass.
pub const AT_TOP: &str = ".";

/// Moves the files of `capture` from their `folder` in `root`, and returns where they are now.
///
/// Traces with waves go to the top, where every capture has them. A run with nothing but empty ones is hidden from
/// the readers, which would refuse the whole root for it.
pub fn place(capture: &mut Capture, root: &Path, folder: String) -> Result<String> {
    let old = root.join(&folder);
    if capture.manifest.dispatches.iter().any(|trace| trace.waves > 0) {
        // The root's own manifest takes its place.
        fs::remove_file(old.join(MANIFEST)).at("remove", old.join(MANIFEST))?;
        for entry in fs::read_dir(&old).at("read", &old)? {
            let entry = entry.at("read", &old)?;
            fs::rename(entry.path(), root.join(entry.file_name())).at("move", entry.path())?;
        }
        fs::remove_dir(&old).at("remove", &old)?;
        follow(capture, root);
        return Ok(AT_TOP.to_owned());
    }
    if capture.diagnosis.failure.is_none() || capture.options.measures() {
        return Ok(folder);
    }
    let hidden = format!(".{folder}");
    fs::rename(&old, root.join(&hidden)).at("move", &old)?;
    follow(capture, &root.join(&hidden));
    Ok(hidden)
}

/// Makes the manifest and its messages name the `new` place.
fn follow(capture: &mut Capture, new: &Path) {
    let manifest = &mut capture.manifest;
    let old = std::mem::replace(&mut manifest.root, new.display().to_string());
    for remark in manifest.warnings.iter_mut().chain(&mut manifest.error) {
        for text in [&mut remark.error.message].into_iter().chain(&mut remark.error.hint) {
            *text = text.replace(&old, &manifest.root);
        }
    }
}
