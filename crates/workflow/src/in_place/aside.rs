//! The hidden folders that earlier results go to.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use att_capture::Options;
use att_capture::layout::{create_new_folder, is_manifest};
use att_capture::options::keys;
use att_model::{Error, IoContext, Result};

/// Starts their names. No search for captures enters a hidden folder.
const PREFIX: &str = ".att-launch-earlier";

/// Takes files out of an output folder, and keeps their paths, so that they still read as a capture.
pub(super) struct Aside {
    output: PathBuf,
    /// The hidden folder in use for each folder that something was taken from.
    current: HashMap<PathBuf, PathBuf>,
    with_results: Vec<PathBuf>,
}

impl Aside {
    pub fn new(output: &Path) -> Self {
        Self { output: output.to_owned(), current: HashMap::new(), with_results: Vec::new() }
    }

    /// Moves a file or a folder, unless it is not there or another launcher has just taken it.
    pub fn take(&mut self, path: &Path) -> Result<()> {
        if path.symlink_metadata().is_err() {
            return Ok(());
        }
        let (base, inside) = self.split(path);
        let hidden = match self.current.get(&base) {
            Some(hidden) if hidden.join(&inside).symlink_metadata().is_err() => hidden.clone(),
            _ => create_hidden(&base)?,
        };
        self.current.insert(base, hidden.clone());
        let target = hidden.join(&inside);
        fs::create_dir_all(target.parent().unwrap_or(&hidden)).at("write in", &hidden)?;
        match fs::rename(path, &target) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                return Err(Error::io("move aside", path, &cause));
            }
            _ => {}
        }
        // Runs that share nothing but their folder share the manifest's name too, which is no news.
        if !is_manifest(&inside.to_string_lossy()) && !self.with_results.contains(&hidden) {
            self.with_results.push(hidden);
        }
        Ok(())
    }

    /// The hidden folders that got more than a manifest.
    pub fn into_folders(self) -> Vec<PathBuf> {
        self.with_results
    }

    /// The folder in which to hide `path`, and the way from there. `-o` can lead out of the output folder,
    /// and to another file system.
    fn split(&self, path: &Path) -> (PathBuf, PathBuf) {
        let parent = path.parent().unwrap_or(path);
        let device = |folder: &Path| folder.metadata().map(|facts| facts.dev()).ok();
        let stays_inside = |inside: &&Path| inside.components().all(|part| part != Component::ParentDir);
        match path.strip_prefix(&self.output).ok().filter(stays_inside) {
            Some(inside) if device(parent) == device(&self.output) => {
                (self.output.clone(), inside.to_owned())
            }
            _ => (parent.to_owned(), path.file_name().unwrap_or_default().into()),
        }
    }
}

/// Makes a new hidden folder in `base`, named by the time.
fn create_hidden(base: &Path) -> Result<PathBuf> {
    let name =
        format!("{PREFIX}-{}", keys::Process::current(&Options::default()).started_as("%Y%m%d-%H%M%S"));
    create_new_folder(base, &name)
}
