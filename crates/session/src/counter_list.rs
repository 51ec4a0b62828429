//! The SDK's list of counters. Without it the SDK aborts the process when a trace is configured, even
//! one with no counters, and PyTorch's wheels bundle the SDK but not the list.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use att_model::{Code, Error, IoContext, Result};
use att_sys::sdk::SONAME;

use crate::host::set_variable;
use crate::neighbours::system_rocm;
use crate::store::Store;

const VARIABLE: &str = "ROCPROFILER_METRICS_PATH";
/// The file's name in older SDKs and in newer ones. No version number tells which applies.
const NAMES: [&str; 2] = ["counter_defs.yaml", "config.yaml"];
const FOLDER_IN_ROCM: &str = "share/rocprofiler-sdk";
const EMPTY_LIST: &[u8] = b"rocprofiler-sdk:\n  counters: []\n";

/// A list in the process folder, where the SDK finds it while this lives. The SDK reads it only once.
pub(crate) struct LentList<'a> {
    store: &'a Store,
    /// The variable names the folder by this descriptor, as the SDK would split a path at its colons.
    folder: File,
    variable_before: Option<OsString>,
    pub is_empty: bool,
}

impl<'a> LentList<'a> {
    /// `None` if the SDK at that path is sure to find its own.
    pub fn for_sdk(sdk_path: &Path, version: &str, store: &'a Store) -> Result<Option<Self>> {
        let variable_before = env::var_os(VARIABLE);
        let own_folders = own_folders(sdk_path);
        if variable_before.is_none() && own_folders.iter().all(|folder| list_in(folder).is_some()) {
            return Ok(None);
        }
        // Older SDKs take the variable as one path, and look nowhere else.
        let mut folders: Vec<PathBuf> = variable_before.iter().map(PathBuf::from).collect();
        folders.extend(variable_before.iter().flat_map(env::split_paths));
        folders.retain(|folder| !folder.as_os_str().is_empty());
        folders.extend(own_folders);
        folders.extend(system_folder(version));
        let found = folders.iter().find_map(|folder| fs::read(list_in(folder)?).ok());

        let folder = File::open(&store.folder).at("open", &store.folder)?;
        let lent = Self { store, folder, variable_before, is_empty: found.is_none() };
        for name in NAMES {
            if !store.save(&store.destination(name.to_owned()), found.as_deref().unwrap_or(EMPTY_LIST)) {
                let message = "rocprofiler-sdk lacks its list of counters, and none could be written for it";
                return Err(no_counter_list(message));
            }
        }
        let by_descriptor = format!("/proc/self/fd/{}", lent.folder.as_raw_fd());
        set_variable(VARIABLE.as_ref(), Some(by_descriptor.as_ref()));
        Ok(Some(lent))
    }
}

impl Drop for LentList<'_> {
    /// The application's children may have another SDK, so they do not inherit the variable.
    fn drop(&mut self) {
        set_variable(VARIABLE.as_ref(), self.variable_before.as_deref());
        for name in NAMES {
            let _ = fs::remove_file(self.store.folder.join(name));
        }
    }
}

pub(crate) fn no_counter_list(message: &str) -> Error {
    Code::NoCounterList
        .error(message)
        .hint(format!("set {VARIABLE} to the {FOLDER_IN_ROCM} folder of a ROCm installation"))
}

fn list_in(folder: &Path) -> Option<PathBuf> {
    NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// Where the SDK looks by itself: older ones from the path that loaded them, newer ones from the file's.
fn own_folders(sdk_path: &Path) -> [PathBuf; 2] {
    let resolved = sdk_path.canonicalize().unwrap_or_else(|_| sdk_path.to_owned());
    [sdk_path, &resolved].map(|library| library.ancestors().nth(2).unwrap_or(library).join(FOLDER_IN_ROCM))
}

/// The folder of the system's ROCm, if that has the same version of the SDK.
fn system_folder(version: &str) -> Option<PathBuf> {
    let rocm = system_rocm();
    let library = rocm.join("lib").join(SONAME).canonicalize().ok()?;
    let its_version = library.file_name()?.to_str()?.strip_prefix("librocprofiler-sdk.so.")?;
    // Packages append a build number.
    its_version.split('.').take(3).eq(version.split('.')).then(|| rocm.join(FOLDER_IN_ROCM))
}
