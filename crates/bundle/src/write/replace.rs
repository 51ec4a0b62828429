//! Puts a new bundle where an earlier one lies, and destroys nothing but our own unchanged files.
//!
//! The files are exchanged one by one, so the user's files in the folder never move.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use att_model::{Code, Error, IoContext, Result, counted};

use crate::write::code;
use crate::{names, snapshots};

/// The three parts of a bundle.
pub(crate) struct Parts {
    pub ui_folder: PathBuf,
    pub stats_csv: PathBuf,
    pub sidecar: PathBuf,
}

/// Moves `new` to `old`, the index last. Returns a warning for what was kept. `scratch` is a folder.
pub(crate) fn replace(old: &Parts, new: &Parts, scratch: &Path) -> Result<Vec<Error>> {
    let mut warnings = Vec::new();
    let has_folder = fs::symlink_metadata(&old.ui_folder).is_ok_and(|facts| facts.is_dir());
    let mut set_aside = Vec::new();

    // We write the sidecar after all else, so a newer file was changed. Without one, no file is ours.
    let written = modified(&old.sidecar);
    let mut writes_stats = true;
    if old.stats_csv.symlink_metadata().is_ok() && !is_same(&old.stats_csv, &new.stats_csv) {
        if written.is_none() {
            set_aside.push(move_aside(&old.stats_csv)?);
        } else if !follows_from_listing(old, scratch) {
            writes_stats = false;
            let message =
                format!("{} differs from what decode writes, and was kept", old.stats_csv.display());
            warnings.push(
                Code::FileKept.error(message).hint("for a new one, move it away and decode with --force"),
            );
        }
    }
    if has_folder {
        set_aside.extend(clear_folder(&old.ui_folder, &new.ui_folder, written)?);
    } else if old.ui_folder.is_symlink() {
        // What it leads to stays as it is.
        fs::remove_file(&old.ui_folder).at("replace", &old.ui_folder)?;
    } else if old.ui_folder.exists() {
        set_aside.push(move_aside(&old.ui_folder)?);
    }

    rename(&new.sidecar, &old.sidecar)?;
    if writes_stats {
        rename(&new.stats_csv, &old.stats_csv)?;
    }
    if has_folder {
        let mut files = Vec::from_iter(file_names(&new.ui_folder)?);
        files.sort_by_key(|name| name == names::INDEX);
        files.iter().try_for_each(|name| rename(&new.ui_folder.join(name), &old.ui_folder.join(name)))?;
    } else {
        rename(&new.ui_folder, &old.ui_folder)?;
    }
    warnings.extend(set_aside.first().map(|first| {
        let message = format!(
            "{} that att-launch did not write, or that changed since, got a new name, such as {}",
            counted(set_aside.len() as u64, "file"),
            first.display()
        );
        Code::FileKept.error(message).hint("delete what you do not need")
    }));
    Ok(warnings)
}

/// Takes the old bundle's files out of the way, the index first. Returns those that it set aside.
fn clear_folder(old: &Path, new: &Path, written: Option<SystemTime>) -> Result<Vec<PathBuf>> {
    let new_names = file_names(new)?;
    let old_copies: BTreeSet<PathBuf> = snapshots::read(old).into_values().collect();
    let new_copies: Vec<PathBuf> = snapshots::read(new).into_values().collect();
    let mut files = Vec::from_iter(file_names(old)?);
    files.sort_by_key(|name| name != names::INDEX);
    let mut set_aside = Vec::new();
    for name in files {
        let path = old.join(&name);
        let is_disposable = if old_copies.contains(&path) {
            // No decode can make a source copy again.
            new_copies.iter().any(|copy| is_same(&path, copy))
        } else if name == names::SNAPSHOTS {
            true
        } else if names::is_bundle_file(&name) || new_names.contains(&name) {
            let is_ours = modified(&path).zip(written).is_some_and(|(modified, written)| modified <= written);
            is_ours || is_same(&path, &new.join(&name))
        } else {
            continue;
        };
        if !is_disposable || path.is_dir() {
            set_aside.push(move_aside(&path)?);
        } else if names::is_bundle_file(&name) || !new_names.contains(&name) {
            // Source copies stay until their successors take their names, so that a kill loses none.
            fs::remove_file(&path).at("replace", &path)?;
        }
    }
    Ok(set_aside)
}

/// Whether the CSV is just what its bundle's listing gives, so that nobody has edited it.
fn follows_from_listing(bundle: &Parts, scratch: &Path) -> bool {
    let expected = scratch.join("earlier-stats");
    let Some((listing, costs)) = code::read_listing(&bundle.ui_folder) else { return false };
    code::write_stats(&expected, &listing, &costs).is_ok() && is_same(&bundle.stats_csv, &expected)
}

/// Gives the file the first free name of `NAME.replaced`, `NAME.replaced2` and so on.
fn move_aside(path: &Path) -> Result<PathBuf> {
    for number in 1_u64.. {
        let mut name = path.as_os_str().to_owned();
        name.push(names::SET_ASIDE);
        if number > 1 {
            name.push(number.to_string());
        }
        if fs::symlink_metadata(&name).is_err() {
            return rename(path, name.as_ref()).map(|()| name.into());
        }
    }
    unreachable!("the names never end")
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).at("write", to)
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).and_then(|facts| facts.modified()).ok()
}

/// A bundle's own names are all UTF-8.
fn file_names(folder: &Path) -> Result<BTreeSet<String>> {
    let entries = fs::read_dir(folder).at("list", folder)?.flatten();
    Ok(entries.filter_map(|entry| entry.file_name().into_string().ok()).collect())
}

/// Whether both are regular files with the same bytes.
fn is_same(left: &Path, right: &Path) -> bool {
    const CHUNK: u64 = 1 << 16;
    let open = |path: &Path| path.is_file().then(|| fs::File::open(path).ok()).flatten();
    let (Some(left), Some(right)) = (open(left), open(right)) else { return false };
    let next_chunk = |file: &fs::File| {
        let mut chunk = Vec::with_capacity(CHUNK as usize);
        file.take(CHUNK).read_to_end(&mut chunk).ok().map(|_| chunk)
    };
    loop {
        match (next_chunk(&left), next_chunk(&right)) {
            (Some(left), Some(right)) if left == right && left.is_empty() => return true,
            (Some(left), Some(right)) if left == right => {}
            _ => return false,
        }
    }
}
