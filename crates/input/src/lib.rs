//! From any path that a user has to its dispatches and their waves.
//!
//! A path is one of our roots, rocprofv3's output folder, a UI folder, one `.att` or `.att.zst`, or an
//! archive of any of those. What must be unpacked goes to a temporary folder, which lasts as long as the
//! [`Input`] or any source made from it.

mod database;
mod dispatches;
mod fuller;
mod package;
mod raw;
mod scratch;
mod validate;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use att_bundle::Contents;
use att_decode::DecodeOptions;
use att_model::{Error, IoContext, Result, lock};

pub use dispatches::{Opened, Place, Prefer};
pub use package::Package;
use scratch::Scratch;

/// A path that was looked through.
#[derive(Debug)]
pub struct Input {
    /// As given, with links resolved.
    path: PathBuf,
    /// The same, or where the archive was unpacked.
    unpacked: PathBuf,
    /// Empty for one `.att`.
    contents: Contents,
    options: DecodeOptions,
    scratch: Arc<Scratch>,
    warnings: Mutex<Vec<Error>>,
}

impl Input {
    /// Unpacks `path` if it is an archive, and lists what it holds. `options` apply to raw traces.
    pub fn open(path: &Path, options: &DecodeOptions) -> Result<Self> {
        let path = path.canonicalize().at("read", path)?;
        let scratch = Arc::new(Scratch::default());
        let index_beside = path.with_file_name(att_bundle::names::INDEX);
        let unpacked = match path.parent() {
            _ if att_formats::archive::is_archive(&path) => scratch.unpack_archive(&path)?,
            // A file chooser may only offer a UI folder's files.
            Some(folder)
                if path.extension().is_some_and(|ending| ending == "json") && index_beside.is_file() =>
            {
                folder.to_owned()
            }
            _ => path.clone(),
        };
        let contents = if unpacked.is_dir() { Contents::find(&unpacked)? } else { Contents::default() };
        Ok(Self { path, unpacked, contents, options: options.clone(), scratch, warnings: Mutex::default() })
    }

    /// The path that was given, with links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where its files are now: that path, or for an archive a temporary folder.
    pub fn unpacked(&self) -> &Path {
        &self.unpacked
    }

    /// Whether it is an archive, so that nothing written to [`Self::unpacked`] would last.
    pub fn is_archive(&self) -> bool {
        self.path.is_file() && !self.path.starts_with(&self.unpacked)
    }

    /// What has been passed over so far, each once.
    pub fn warnings(&self) -> Vec<Error> {
        lock(&self.warnings).clone()
    }

    /// `error` with the user's own paths in place of temporary ones.
    pub fn explain(&self, error: Error) -> Error {
        self.scratch.explain(error)
    }

    fn warn(&self, warnings: impl IntoIterator<Item = Error>) {
        let mut known = lock(&self.warnings);
        for warning in warnings.into_iter().map(|warning| self.explain(warning)) {
            if !known.contains(&warning) {
                known.push(warning);
            }
        }
    }
}
