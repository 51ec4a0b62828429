//! What an application will run on, and what a capture does about the known faults of that.

mod libraries;
mod obstacles;
mod queues;
mod remedies;
mod roctx;
mod sdk;

use std::cell::OnceCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use att_rocm::{Driver, Installation, LocalGpu, System, search_path};

/// Loads an SDK to learn its version, such as `1.3.2`.
pub type AskVersion = fn(&Path) -> Option<String>;

/// The application's ROCm, the driver and the GPUs.
#[derive(Debug)]
pub struct Stack {
    /// The ROCm that the application is expected to load.
    pub rocm: Option<Installation>,
    /// The kernel driver.
    pub driver: Driver,
    /// All the machine's GPUs.
    pub gpus: Vec<LocalGpu>,
    /// Every folder that may hold ROCm libraries, the application's first.
    folders: Vec<PathBuf>,
    ask_version: AskVersion,
    sdk_version: OnceCell<Option<Vec<u32>>>,
}

impl Stack {
    /// Takes the ROCm in `root` for the application's, unless its command leads to another.
    pub fn fall_back_on(&mut self, root: &Path) {
        let named = Installation { folder: root.join("lib"), is_certain: false };
        if named.holds_rocm() && !self.rocm.as_ref().is_some_and(|own| own.is_certain) {
            self.folders = search_path::library_folders(Some(&named.folder));
            self.rocm = Some(named);
        }
    }

    /// That of a command that starts in `directory`. With an empty command, that of this environment.
    pub fn of(command: &[OsString], directory: &Path, system: &System, ask_version: AskVersion) -> Self {
        let rocm = Installation::of_command(command, directory);
        Self {
            folders: search_path::library_folders(rocm.as_ref().map(|rocm| &*rocm.folder)),
            rocm,
            driver: system.driver(),
            gpus: system.gpus(),
            ask_version,
            sdk_version: OnceCell::new(),
        }
    }
}
