//! The one walk through a user's folder.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use att_model::{Code, Error, IoContext, Result, counted};

use crate::layout::bundle::{self, BundleName};

/// Far below where any capture keeps its files, and a bound on looking through the wrong folder.
const DEEPEST: usize = 8;
/// Where macOS puts a twin of each file that it zips.
const MACOS_TWINS: &str = "__MACOSX";

/// One folder that was looked into.
pub(super) struct Folder {
    pub path: PathBuf,
    /// Its entries that are no folders, and what interrupted work has left, by name.
    pub files: Vec<PathBuf>,
}

/// What a walk met.
#[derive(Default)]
pub(super) struct Walk {
    /// By path.
    pub folders: Vec<Folder>,
    pub ui_folders: Vec<PathBuf>,
    /// The folders that could not be read, or lie too deep.
    pub warnings: Vec<Error>,
}

/// Looks through `root`, whose links must be resolved. Hidden folders are passed over.
pub(super) fn walk(root: &Path) -> Result<Walk> {
    let mut walk = Walk::default();
    let (mut pending, mut seen) = (VecDeque::from([(root.to_owned(), 0)]), BTreeSet::new());
    let mut too_deep = Vec::new();
    while let Some((path, depth)) = pending.pop_front() {
        // A link may lead in a circle, to a folder that was seen already, or to one above the root.
        let target = path.canonicalize().unwrap_or_else(|_| path.clone());
        if depth > 0 && root.starts_with(&target) || !seen.insert(target) {
            continue;
        }
        if is_ui_folder(&path) {
            walk.ui_folders.push(path.clone());
            // It has thousands of files, and under its own name nothing else.
            if BundleName::of(&path).is_some() && depth > 0 {
                continue;
            }
        }
        if depth > DEEPEST {
            too_deep.push(path);
            continue;
        }
        let (files, subfolders) = match list(&path) {
            Ok(entries) => entries,
            Err(unreadable) if depth == 0 => return Err(unreadable),
            Err(unreadable) => {
                walk.warnings.push(unreadable);
                continue;
            }
        };
        for subfolder in subfolders {
            // Links wait until the end, so that a folder is found under its own name where it can be.
            match subfolder.is_symlink() {
                true => pending.push_back((subfolder, depth + 1)),
                false => pending.push_front((subfolder, depth + 1)),
            }
        }
        walk.folders.push(Folder { path, files });
    }
    walk.folders.sort_by(|a, b| a.path.cmp(&b.path));
    walk.ui_folders
        .sort_by_cached_key(|path| (path.parent().map(Path::to_owned), BundleName::of(path), path.clone()));
    walk.warnings.extend(too_deep.iter().min().map(|first| {
        let count = counted(too_deep.len() as u64, "folder");
        let message =
            format!("{count} more than {DEEPEST} levels down went unsearched, such as {}", first.display());
        Code::TooDeep.error(message).hint("if a capture lies there, give a folder nearer to it")
    }));
    Ok(walk)
}

/// The files of a folder, and the subfolders that are to be searched, each by name.
pub(super) fn list(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut files, mut subfolders) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(folder).at("read", folder)? {
        let entry = entry.at("read", folder)?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let is_folder =
            entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && path.is_dir());
        if name.starts_with(att_model::PARTIAL_PREFIX) || !is_folder && !name.starts_with('.') {
            files.push(path);
        } else if !name.starts_with('.') && name != MACOS_TWINS {
            subfolders.push(path);
        }
    }
    files.sort();
    subfolders.sort();
    Ok((files, subfolders))
}

pub(super) fn is_ui_folder(path: &Path) -> bool {
    let has = |name| path.join(name).is_file();
    // Unpacking often wraps a UI folder in another of the same name.
    let is_leaf =
        || fs::read_dir(path).is_ok_and(|entries| entries.flatten().all(|entry| !entry.path().is_dir()));
    has(bundle::INDEX)
        || (has(bundle::CODE) && has(bundle::OCCUPANCY))
        || (BundleName::of(path).is_some() && is_leaf())
}
