//! Clears away what a killed run has left. Such leftovers are hidden, and can be gigabytes.

use std::fs::{self, DirEntry, File};
use std::io;
use std::path::Path;
use std::time::Duration;

/// Covers the moment between making an entry and locking it.
const GRACE: Duration = Duration::from_secs(60);

/// Marks a new file or folder as in use for as long as the result is open, and removes those of its
/// neighbours that start with `prefix` and are not in use.
pub fn hold_and_sweep(path: &Path, prefix: &str) -> io::Result<File> {
    let held = File::open(path)?;
    // Where there are no locks, no sweep gets one either, and so nothing is removed.
    let _ = held.try_lock();
    let neighbours =
        path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    for entry in
        neighbours.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()))
    {
        // It may be another user's, or go at this very moment.
        let _ = remove_if_abandoned(&entry);
    }
    Ok(held)
}

fn remove_if_abandoned(entry: &DirEntry) -> io::Result<()> {
    let (facts, path) = (entry.metadata()?, entry.path());
    let is_old = facts.modified()?.elapsed().is_ok_and(|age| age > GRACE);
    if !is_old || !(facts.is_dir() || facts.is_file()) || File::open(&path)?.try_lock().is_err() {
        return Ok(());
    }
    if facts.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}
