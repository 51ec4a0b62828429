//! Where bundles are made: out of sight, so that one that can be seen is whole.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use att_model::{Error, IoContext, Result};
use tempfile::TempDir;

use crate::Sidecar;
use crate::names::{self, BundleName};
use crate::write::replace::{Parts, replace};
use crate::write::{extent, text};

/// What a folder already holds under a bundle's names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// Nothing, or only what we leave ourselves: the source copies of a raw archive, or the files
    /// of a decode that was killed as it put them in place.
    Absent,
    /// A bundle.
    Bundle,
    /// Something else, which is not ours to replace.
    Foreign,
}

/// A folder that bundles are written to. Other decodes wait until it is dropped.
#[derive(Debug)]
pub struct OutputFolder {
    path: PathBuf,
    _lock: File,
}

impl OutputFolder {
    /// Creates the folder if need be, and clears away the unfinished work of killed decodes.
    pub fn open(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).at("create", path)?;
        let lock = File::open(path).at("open", path)?;
        // Some network file systems have no such locks. Unfinished work there may be alive.
        if lock.lock().is_ok() {
            for entry in fs::read_dir(path).at("list", path)?.flatten() {
                if entry.file_name().to_string_lossy().starts_with(att_model::PARTIAL_PREFIX)
                    && entry.path().join(MARK).exists()
                {
                    let _ = fs::remove_dir_all(entry.path());
                }
            }
        }
        att_model::sweep_partial_files(path);
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it holds under the names of this bundle.
    pub fn presence(&self, name: BundleName) -> Presence {
        let exists = |file: String| fs::symlink_metadata(self.path.join(file)).is_ok();
        let ui_folder = self.path.join(name.folder());
        let is_source_copy = |file: &str| file == names::SNAPSHOTS || file.starts_with(names::SOURCE_PREFIX);
        let only_sources = fs::read_dir(&ui_folder).is_ok_and(|files| {
            files.flatten().all(|file| is_source_copy(&file.file_name().to_string_lossy()))
        });
        if ui_folder.join(names::INDEX).exists() {
            Presence::Bundle
        } else if exists(name.folder()) && !only_sources
            || exists(name.stats_csv()) && !exists(name.sidecar())
        {
            Presence::Foreign
        } else {
            Presence::Absent
        }
    }

    pub(crate) fn stage(&self, name: BundleName) -> Result<Stage> {
        let folder = tempfile::Builder::new()
            .prefix(att_model::PARTIAL_PREFIX)
            .tempdir_in(&self.path)
            .at("write in", &self.path)?;
        let stage = Stage { output: self.path.clone(), name, ui_folder: folder.path().join("new"), folder };
        for folder in [&stage.scratch(), &stage.ui_folder] {
            fs::create_dir(folder).at("create", folder)?;
        }
        Ok(stage)
    }
}

/// The folder for spills. It also tells our unfinished folders from those of other commands.
const MARK: &str = "bundle-scratch";

/// One unfinished bundle, removed when dropped. Nothing in it has a name that a search for bundles finds.
#[derive(Debug)]
pub(crate) struct Stage {
    output: PathBuf,
    name: BundleName,
    folder: TempDir,
    pub ui_folder: PathBuf,
}

impl Stage {
    pub fn scratch(&self) -> PathBuf {
        self.folder.path().join(MARK)
    }

    pub fn stats_csv(&self) -> PathBuf {
        self.folder.path().join("stats")
    }

    /// Puts the bundle under its names, unless the one that has them holds more. Returns warnings.
    pub fn publish(self, sidecar: &Sidecar) -> Result<Vec<Error>> {
        let old = Parts {
            ui_folder: self.output.join(self.name.folder()),
            stats_csv: self.output.join(self.name.stats_csv()),
            sidecar: self.output.join(self.name.sidecar()),
        };
        let new = Parts {
            ui_folder: self.ui_folder.clone(),
            stats_csv: self.stats_csv(),
            sidecar: self.folder.path().join("sidecar"),
        };
        if [names::INDEX, names::CODE].iter().any(|file| old.ui_folder.join(file).exists()) {
            extent::require_no_loss(&old.ui_folder, &new.ui_folder, sidecar)?;
        }
        text::write_json(&new.sidecar, sidecar)?;
        replace(&old, &new, &self.scratch())
    }
}
