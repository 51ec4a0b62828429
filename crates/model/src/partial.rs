//! Work in progress on disk, and clearing away what a killed run has left of it. Such leftovers are
//! hidden, and can be gigabytes.
//!
//! An entry is in use for as long as its maker holds a lock on it. Where there are no locks, no sweep
//! gets one either, and so nothing is removed.

use std::fs::{self, DirEntry, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::{NamedTempFile, TempDir};

/// What the name of a file or folder starts with until it is whole.
pub const PARTIAL_PREFIX: &str = ".att-partial-";

const FILE_PREFIX: &str = ".att-partial-file-";

/// Keeps an entry from being swept, until it is dropped.
#[derive(Debug)]
pub struct InUse {
    _lock: File,
}

/// A new hidden file in `folder`, to be renamed once it is whole. Those that killed runs left there go.
pub fn partial_file(folder: &Path) -> io::Result<(NamedTempFile, InUse)> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(FILE_PREFIX).permissions(Permissions::from_mode(0o666));
    sweep_partial_files(folder);
    create_in_use(|| builder.tempfile_in(folder))
}

/// As [`partial_file`], but a folder for files that are to appear together.
pub fn partial_folder(folder: &Path) -> io::Result<(TempDir, InUse)> {
    sweep_partial_files(folder);
    create_in_use(|| tempfile::Builder::new().prefix(FILE_PREFIX).tempdir_in(folder))
}

/// Removes what killed runs left of [`partial_file`] and [`partial_folder`] in `folder`.
pub fn sweep_partial_files(folder: &Path) {
    sweep(folder, FILE_PREFIX);
}

/// Makes a file or folder with `create`, and marks it as in use.
pub fn create_in_use<T: AsRef<Path>>(create: impl Fn() -> io::Result<T>) -> io::Result<(T, InUse)> {
    loop {
        let entry = create()?;
        // Another run's sweep can remove the entry before it is locked. Then a new one is made.
        match File::open(&entry) {
            Ok(lock) => {
                let _ = lock.lock();
                if entry.as_ref().exists() {
                    return Ok((entry, InUse { _lock: lock }));
                }
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            Err(cause) => return Err(cause),
        }
    }
}

/// Removes the entries of `folder` that start with `prefix` and are not in use.
pub fn sweep(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
            // It may be another user's, or go at this very moment.
            let _ = remove_if_abandoned(&entry);
        }
    }
}

fn remove_if_abandoned(entry: &DirEntry) -> io::Result<()> {
    let (kind, path) = (entry.file_type()?, entry.path());
    if !kind.is_dir() && !kind.is_file() {
        return Ok(());
    }
    let lock = File::open(&path)?;
    lock.try_lock()?;
    if kind.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_of_a_killed_run_goes_at_once_but_not_one_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let (running, _in_use) = partial_file(folder.path()).unwrap();
        let killed = partial_file(folder.path()).unwrap().0.keep().unwrap().1;
        let users = folder.path().join(".att-notes");
        fs::write(&users, "mine").unwrap();
        assert!(killed.exists());
        drop(partial_file(folder.path()).unwrap());
        assert_eq!([running.path(), &killed, &users].map(Path::exists), [true, false, true]);
    }

    #[test]
    fn an_entry_that_is_swept_before_it_is_locked_is_made_again() {
        let folder = tempfile::tempdir().unwrap();
        let attempts = std::cell::Cell::new(0);
        let (file, _in_use) = create_in_use(|| {
            let file = tempfile::Builder::new().prefix(FILE_PREFIX).tempfile_in(&folder);
            if attempts.replace(attempts.get() + 1) == 0 {
                sweep_partial_files(folder.path());
            }
            file
        })
        .unwrap();
        assert_eq!((attempts.get(), file.path().exists()), (2, true));
    }
}
