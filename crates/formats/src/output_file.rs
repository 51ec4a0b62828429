//! An output file that appears whole or not at all, and never in place of another.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use att_model::{Code, Error, InUse, IoContext, Result, partial_file};
use tempfile::NamedTempFile;

/// A file under a temporary name beside its own. Dropping it removes it, and after a kill the next
/// one in that folder does.
#[derive(Debug)]
pub struct OutputFile {
    file: NamedTempFile,
    path: PathBuf,
    _in_use: InUse,
}

impl OutputFile {
    /// Starts the file. It fails at once if `path` is taken or cannot be written.
    pub fn new(path: &Path) -> Result<Self> {
        refuse_taken(path)?;
        folder(path).metadata().at("write in", folder(path))?;
        // Only the kind is kept: the full error names the temporary file, which means nothing to a user.
        let file = partial_file(folder(path)).map_err(|cause| io::Error::from(cause.kind()));
        let (file, _in_use) = file.at("write in", folder(path))?;
        Ok(Self { file, path: path.to_owned(), _in_use })
    }

    /// The name that it will have.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name that it has.
    pub fn temporary_path(&self) -> &Path {
        self.file.path()
    }

    /// A handle to write through.
    pub fn file(&self) -> Result<File> {
        self.file.as_file().try_clone().at("write", &self.path)
    }

    /// Gives it its name.
    pub fn publish(self) -> Result<()> {
        self.file.as_file().sync_all().at("write", &self.path)?;
        match self.file.persist_noclobber(&self.path).map_err(io::Error::from) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Err(taken(&self.path)),
            outcome => outcome.map(drop).at("write", &self.path),
        }
    }
}

/// Fails unless a new file can have that name.
pub(crate) fn refuse_taken(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(taken(path));
    }
    if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(io::Error::other("the name is that of a folder")).at("write", path);
    }
    Ok(())
}

pub(crate) fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn taken(path: &Path) -> Error {
    Code::OutputExists
        .error(format!("{} exists already", path.display()))
        .hint("name a new file with --output, or remove that one")
}
