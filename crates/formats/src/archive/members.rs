//! What an archive of a folder would hold.

use std::fs;
use std::path::{Component, Path, PathBuf};

use att_model::{Error, IoContext, Result};
use walkdir::{DirEntry, WalkDir};

/// One entry of an archive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    /// Its place, relative to the folder.
    pub path: PathBuf,
    /// What it is.
    pub content: Content,
}

/// What a [`Member`] is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    /// A folder.
    Folder,
    /// The file at the member's place, with its size.
    File(u64),
    /// Another file in its place, with that one's size.
    Substitute(PathBuf, u64),
    /// A file that exists only in the archive.
    Bytes(Vec<u8>),
    /// A link to another member, relative to the link's folder.
    Link(PathBuf),
    /// A link that leads out of the folder or nowhere, a pipe, a socket or a device. It is never packed.
    Foreign,
}

/// Everything in `root`, whose links must be resolved, by name and with folders before their entries.
/// Of a folder that `enter` refuses, only the folder itself is listed.
pub fn list_members(root: &Path, enter: &dyn Fn(&Path) -> bool) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    let mut entries = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(|cause| {
            let path = cause.path().unwrap_or(root).to_owned();
            Error::io("read", &path, &cause.into())
        })?;
        if entry.file_type().is_dir() && !enter(entry.path()) {
            entries.skip_current_dir();
        }
        let path = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
        members.push(Member { path, content: content(root, &entry)? });
    }
    Ok(members)
}

fn content(root: &Path, entry: &DirEntry) -> Result<Content> {
    let (kind, path) = (entry.file_type(), entry.path());
    if kind.is_dir() {
        return Ok(Content::Folder);
    }
    if kind.is_file() {
        return Ok(Content::File(fs::metadata(path).at("read", path)?.len()));
    }
    let target = path.canonicalize().ok().filter(|_| kind.is_symlink());
    Ok(match target.as_ref().and_then(|target| target.strip_prefix(root).ok()) {
        // Spelled from the top, as the link itself may be absolute or pass through other links.
        Some(inside) => {
            let up = std::iter::repeat_n(Component::ParentDir, entry.depth() - 1);
            Content::Link(up.chain(Path::new(".").join(inside).components()).collect())
        }
        None => Content::Foreign,
    })
}
