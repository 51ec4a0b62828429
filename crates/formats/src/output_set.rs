//! Output files that appear together or not at all, and never in place of others.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use att_model::{InUse, IoContext, Result, partial_folder};
use tempfile::{TempDir, TempPath};

use crate::output_file::{folder, refuse_taken, taken};

/// Files in a hidden folder within their own. Dropping it removes them, and after a kill the next one there does.
#[derive(Debug)]
pub struct OutputSet {
    draft: TempDir,
    folder: PathBuf,
    _in_use: InUse,
}

impl OutputSet {
    /// Starts a set of files in an existing folder. An empty path is the current one.
    pub fn new(path: &Path) -> Result<Self> {
        let any_file = path.join("file");
        let existing = folder(&any_file);
        // Only the kind is kept: the full error names the hidden folder, which means nothing to a user.
        let draft = partial_folder(existing).map_err(|cause| io::Error::from(cause.kind()));
        let (draft, _in_use) = draft.at("write in", existing)?;
        Ok(Self { draft, folder: path.to_owned(), _in_use })
    }

    /// Starts a set in the folder of `file`, which is to be among them. It fails at once if its name is taken.
    pub fn beside(file: &Path) -> Result<Self> {
        refuse_taken(file)?;
        Self::new(file.parent().unwrap_or(file))
    }

    /// Where a file will be.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }

    /// The folder that holds the files meanwhile.
    pub fn draft(&self) -> &Path {
        self.draft.path()
    }

    /// Fails if that name is taken, so that no work is done in vain.
    pub fn reserve(&self, name: impl AsRef<Path>) -> Result<()> {
        refuse_taken(&self.path(name))
    }

    /// Starts a file, and the new folders that its name leads through.
    pub fn create(&self, name: impl AsRef<Path>) -> Result<File> {
        self.reserve(&name)?;
        let draft = self.draft().join(&name);
        // A draft that a signal has removed must not come back.
        let made = if folder(&draft) == self.draft() { Ok(()) } else { fs::create_dir_all(folder(&draft)) };
        made.and_then(|()| File::create_new(&draft)).at("write", self.path(name))
    }

    /// A nameless file on the same disk, for what does not fit in memory.
    pub fn spool(&self) -> io::Result<File> {
        tempfile::tempfile_in(self.draft())
    }

    /// Moves the files to their places.
    pub fn publish(self) -> Result<()> {
        let mut names = Vec::new();
        for entry in walkdir::WalkDir::new(self.draft()).min_depth(1).sort_by_file_name() {
            let entry = entry.map_err(io::Error::from).at("write in", &self.folder)?;
            File::open(entry.path()).and_then(|file| file.sync_all()).at("write in", &self.folder)?;
            names.extend((entry.depth() == 1).then(|| entry.file_name().to_owned()));
        }
        for (moved, name) in names.iter().enumerate() {
            let Err(cause) = move_without_replacing(&self.draft().join(name), &self.path(name)) else {
                continue;
            };
            for name in &names[..moved] {
                let _ = fs::rename(self.path(name), self.draft().join(name));
            }
            return match cause.kind() {
                io::ErrorKind::AlreadyExists => Err(taken(&self.path(name))),
                _ => Err(cause).at("write", self.path(name)),
            };
        }
        Ok(())
    }
}

fn move_without_replacing(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return Ok(TempPath::try_from_path(from)?.persist_noclobber(to)?);
    }
    // Making the folder claims its name, and a rename replaces only an empty one.
    fs::create_dir(to)?;
    fs::rename(from, to).inspect_err(|_| drop(fs::remove_dir(to)))
}

#[cfg(test)]
mod tests {
    use att_testkit::{entries, scratch};

    use super::*;

    #[test]
    fn a_name_that_is_taken_meanwhile_keeps_the_whole_set_back() {
        let folder = scratch();
        let output = OutputSet::new(folder.path()).unwrap();
        for name in ["a", "b/inner", "c"] {
            output.create(name).unwrap();
        }
        let users = folder.path().join("c");
        fs::write(&users, "mine").unwrap();
        assert_eq!(output.publish().unwrap_err().code, "output_exists");
        assert_eq!(fs::read_to_string(&users).unwrap(), "mine");
        assert_eq!(entries(folder.path()), [users]);
    }
}
