//! What an application will run on, and what a capture does about the known faults of that.

mod obstacles;
mod queues;
mod roctx;
mod sdk;

use std::cell::OnceCell;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use att_capture::Options;
use att_capture::options::parse_switch;
use att_model::Error;
use att_rocm::{Driver, Gpu, Installation, System, search_path};

use crate::environment::{DISABLE_REGISTER, Variables};

/// Makes SDK 1.4 and later create their trace queue as the earlier ones do, and not through KFD.
const FORCE_HSA: &str = "ROCPROFILER_SQTT_FORCE_HSA";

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
    pub gpus: Vec<Gpu>,
    /// Every folder that may hold ROCm libraries, the application's first.
    folders: Vec<PathBuf>,
    ask_version: AskVersion,
    sdk_version: OnceCell<Option<Vec<u32>>>,
}

impl Stack {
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

    /// The variables that a run with these options needs here. None replaces a setting of the user's.
    pub fn variables(&self, options: &Options) -> Variables {
        let defaults = [
            (sdk::REGISTER_LIBRARY, self.sdk_to_name()),
            (queues::INTERPOSITION, self.inline_queues_can_hang(options).then(|| "0".into())),
            (FORCE_HSA, self.old_driver(options).map(|_| "1".into())),
            (DISABLE_REGISTER, self.driver.wsl.then(|| "0".into())),
        ];
        let unset =
            defaults.into_iter().filter(|(name, value)| value.is_some() && env::var_os(name).is_none());
        let mut variables: Variables = unset.map(|(name, value)| (name.to_owned(), value)).collect();
        if let Ok(Some(list)) = self.preload_for_ranges(options) {
            variables.push((roctx::PRELOAD.to_owned(), Some(list)));
        }
        variables
    }

    /// What will or may go wrong in a run with these options, and that no variable of ours mends.
    pub fn warnings(&self, options: &Options) -> Vec<Error> {
        let declined_hsa = switch(FORCE_HSA) == Some(false);
        let warnings = [
            self.missing_sdk(),
            self.preload_for_ranges(options).err(),
            self.no_sound_queue(options),
            declined_hsa.then(|| self.old_driver(options)).flatten(),
        ];
        warnings.into_iter().flatten().collect()
    }

    /// Why the SDK could not create its trace queue through this driver.
    fn old_driver(&self, options: &Options) -> Option<Error> {
        // An SDK of unknown version may be a new one, and an old one does not read the variable.
        let for_newest = self.driver.too_old_for(&[u32::MAX]).filter(|_| !options.list_only)?;
        match self.sdk_version() {
            Some(version) => self.driver.too_old_for(version),
            None => Some(for_newest),
        }
    }
}

/// The user's setting of a variable that is true or false.
fn switch(name: &str) -> Option<bool> {
    parse_switch(&env::var(name).ok()?).ok()
}
