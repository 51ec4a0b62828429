//! Which SDK the application's register library will load.
//!
//! That asks for the unversioned name, which Python wheels lack, and aborts the application if it fails.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use att_model::{Code, Error};
use att_rocm::search_path::{REGISTER, SDK, library_files, version_numbers};

use super::Stack;

/// Names the SDK for the register library.
pub(super) const REGISTER_LIBRARY: &str = "ROCPROFILER_REGISTER_LIBRARY";
const SONAME: &str = "librocprofiler-sdk.so.1";

impl Stack {
    /// The value for [`REGISTER_LIBRARY`], if one is needed.
    pub(super) fn sdk_to_name(&self) -> Option<OsString> {
        // Another ROCm's need is none of this application's, and its SDK would be a second one.
        let candidates = match &self.rocm {
            Some(own) if own.is_certain && own.library(REGISTER).is_some() => &self.folders[..1],
            _ => &self.folders,
        };
        sdk_to_name(candidates, &self.folders)
    }

    /// The file that it is expected to load.
    pub(crate) fn sdk_file(&self) -> Option<PathBuf> {
        let named = env::var_os(REGISTER_LIBRARY).map(PathBuf::from).filter(|path| path.is_absolute());
        named.or_else(|| self.folders.iter().flat_map(|folder| library_files(folder, SDK)).next())
    }

    /// Major, minor and patch. The SDK is loaded, which is slow, only if its file's name lacks them.
    pub(super) fn sdk_version(&self) -> Option<&[u32]> {
        let find = || {
            let file = self.sdk_file()?;
            match version_numbers(&file.canonicalize().ok()?) {
                named if named.len() == 3 => Some(named),
                _ => Some(version_numbers((self.ask_version)(&file)?.as_ref())),
            }
        };
        self.sdk_version.get_or_init(find).as_deref()
    }

    /// The problem, if there is a register library but nothing for it to load.
    pub(super) fn missing_sdk(&self) -> Option<Error> {
        let register = self.rocm.as_ref()?.library(REGISTER)?;
        if env::var_os(REGISTER_LIBRARY).is_some() || self.sdk_file().is_some() {
            return None;
        }
        let message = format!(
            "no rocprofiler-sdk was found, and without it {} aborts an application that is to be traced",
            register.display()
        );
        Some(Code::SdkNotFound.error(message).hint(format!(
            "install the package rocprofiler-sdk of the same ROCm release, or name its {SONAME} in {REGISTER_LIBRARY}"
        )))
    }
}

/// The SDK to name, from `folders`, if the register library of one of `candidates` would find none by itself.
fn sdk_to_name(candidates: &[PathBuf], folders: &[PathBuf]) -> Option<OsString> {
    let has_register = |folder: &&PathBuf| !library_files(folder, REGISTER).is_empty();
    let lacking = candidates.iter().filter(has_register).find(|folder| !folder.join(SDK).exists())?;
    if lacking.join(SONAME).exists() {
        // With a bare name, each application still finds the SDK of its own ROCm.
        return Some(SONAME.into());
    }
    folders.iter().map(|folder| folder.join(SONAME)).find(|sdk| sdk.exists()).map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sdk_is_named_only_for_a_rocm_that_would_not_find_it() {
        let scratch = tempfile::tempdir().unwrap();
        let rocm = |name: &str, libraries: &[&str]| {
            let folder = scratch.path().join(name);
            std::fs::create_dir(&folder).unwrap();
            for library in libraries {
                std::fs::write(folder.join(format!("librocprofiler-{library}")), "").unwrap();
            }
            folder
        };
        let among = |folders: &[PathBuf]| sdk_to_name(folders, folders);
        let system = rocm("system", &["register.so.0", "sdk.so", "sdk.so.1"]);
        let (wheel, torch) = (rocm("wheel", &["register.so.0", "sdk.so.1"]), rocm("torch", &["register.so"]));
        assert_eq!(among(&[rocm("none", &[]), system.clone()]), None);
        assert_eq!(among(&[system.clone(), wheel]).unwrap(), "librocprofiler-sdk.so.1");
        assert_eq!(among(&[torch, system.clone()]).unwrap(), system.join("librocprofiler-sdk.so.1"));
    }
}
