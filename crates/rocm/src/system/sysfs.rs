//! Reads the small text files of `/sys` and `/proc`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

/// Names a folder that stands in for `/`: a test's tree, or a host's as a container sees it.
pub const ROOT_VARIABLE: &str = "ATT_LAUNCH_SYSTEM_ROOT";

/// The kernel's files are at most a page.
const MAX_FILE_BYTES: u64 = 64 << 10;

/// A machine, as its `sys`, `dev` and `proc` folders show it.
#[derive(Debug, Clone)]
pub struct System {
    root: PathBuf,
}

impl System {
    /// This machine, or the tree that [`ROOT_VARIABLE`] names.
    pub fn current() -> Self {
        Self::at(std::env::var_os(ROOT_VARIABLE).filter(|root| !root.is_empty()).unwrap_or("/".into()))
    }

    /// The tree under `root`.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }
}

/// A file's text, trimmed; `None` if it is unreadable or blank.
pub(crate) fn text(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim().to_owned()).filter(|text| !text.is_empty())
}

pub(crate) fn number(path: &Path) -> Option<u64> {
    text(path)?.parse().ok()
}

/// A file of `name number` lines.
pub(crate) fn properties(path: &Path) -> HashMap<String, u64> {
    let pair = |line: &str| {
        let (name, value) = line.split_once(' ')?;
        Some((name.to_owned(), value.trim().parse().ok()?))
    };
    text(path).unwrap_or_default().lines().filter_map(pair).collect()
}

/// The entries of a folder whose names are numbers, in the order of those.
pub(crate) fn numbered(folder: &Path) -> Vec<(u32, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut found: Vec<_> =
        entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path()))).collect();
    found.sort();
    found
}
