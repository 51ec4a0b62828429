//! Where ROCm libraries may lie. The order is fixed, and no search goes deeper than the patterns here.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The folders where a system keeps its libraries.
pub const SYSTEM_FOLDERS: [&str; 4] =
    ["/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];

/// The HIP runtime.
pub const HIP: &str = "libamdhip64.so";
/// ROCr, the HSA runtime.
pub const HSA: &str = "libhsa-runtime64.so";
/// The library through which the runtimes load the SDK.
pub const REGISTER: &str = "librocprofiler-register.so";
/// rocprofiler-sdk.
pub const SDK: &str = "librocprofiler-sdk.so";
/// The ROCTx library whose calls the SDK reports.
pub const ROCTX: &str = "librocprofiler-sdk-roctx.so";

/// The folders that may hold ROCm libraries, best first, whether or not they exist.
///
/// `application_rocm` is the folder of the SDK that the traced application loaded.
pub fn library_folders(application_rocm: Option<&Path>) -> Vec<PathBuf> {
    folders_from(&|name| env::var_os(name), application_rocm)
}

type Environment<'a> = dyn Fn(&str) -> Option<OsString> + 'a;

fn folders_from(environment: &Environment<'_>, application_rocm: Option<&Path>) -> Vec<PathBuf> {
    let lib = |prefix: PathBuf| prefix.join("lib");
    let mut folders: Vec<PathBuf> = application_rocm.map(Path::to_owned).into_iter().collect();
    folders.extend(["ROCM_PATH", "ROCM_HOME"].iter().flat_map(|name| list(environment, name)).map(lib));
    folders.extend(wheel_folders(environment));
    folders.extend(list(environment, "LD_LIBRARY_PATH"));
    let programs =
        ["rocprofv3", "hipcc"].iter().filter_map(|name| program(environment, name)?.canonicalize().ok());
    folders.extend(programs.filter_map(|path| prefix_of(&path)).map(lib));
    folders.extend(["/opt/rocm/lib", "/opt/rocm/lib/rocprofiler"].map(PathBuf::from));
    folders.extend(newest_first(Path::new("/opt"), "rocm-").into_iter().map(lib));
    folders.extend(SYSTEM_FOLDERS.map(PathBuf::from));
    let mut seen = std::collections::HashSet::new();
    folders.retain(|folder| seen.insert(folder.clone()));
    folders
}

/// The ROCm copies inside the Python packages of the active environment.
fn wheel_folders(environment: &Environment<'_>) -> Vec<PathBuf> {
    let mut prefixes: Vec<_> =
        ["VIRTUAL_ENV", "CONDA_PREFIX"].iter().flat_map(|name| list(environment, name)).collect();
    prefixes.extend(program(environment, "python3").and_then(|path| prefix_of(&path)));
    prefixes.extend(list(environment, "HOME").into_iter().map(|home| home.join(".local")));
    prefixes.push("/usr/local".into());
    wheels_under(&prefixes, &list(environment, "PYTHONPATH"))
}

/// The ROCm copies inside the packages on `python_path`, and then those of the Pythons in `prefixes`.
pub(crate) fn wheels_under(prefixes: &[PathBuf], python_path: &[PathBuf]) -> Vec<PathBuf> {
    let libs = prefixes.iter().flat_map(|prefix| [prefix.join("lib"), prefix.join("lib64")]);
    let pythons = libs.flat_map(|lib| newest_first(&lib, "python3"));
    let sites = pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.join(site)));
    let packages = python_path.iter().cloned().chain(sites);
    packages
        .flat_map(|site| ["_rocm_sdk_core/lib", "torch/lib"].map(|lib| site.join(lib)))
        .filter(|lib| lib.is_dir())
        .collect()
}

fn list(environment: &Environment<'_>, name: &str) -> Vec<PathBuf> {
    let value = environment(name).unwrap_or_default();
    // An empty entry would mean the working directory, which may hold a stranger's capture.
    env::split_paths(&value).filter(|path| !path.as_os_str().is_empty()).collect()
}

fn program(environment: &Environment<'_>, name: &str) -> Option<PathBuf> {
    list(environment, "PATH").into_iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}

pub(crate) fn prefix_of(program: &Path) -> Option<PathBuf> {
    Some(program.parent()?.parent()?.to_owned())
}

/// The entries of a `:`-separated environment variable.
pub fn variable_paths(name: &str) -> Vec<PathBuf> {
    list(&|name| env::var_os(name), name)
}

/// The first program of that name on `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    program(&|name| env::var_os(name), name)
}

/// The numbers in a file's name: `libLLVM.so.22.1` gives 22, 1.
pub fn version_numbers(path: &Path) -> Vec<u32> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split(|character: char| !character.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect()
}

/// The entries of `folder` whose names start with `prefix`, highest version first.
pub fn newest_first(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()))
        .map(|entry| entry.path())
        .collect();
    paths.sort_by_cached_key(|path| (Reverse(version_numbers(path)), path.clone()));
    paths
}

/// The distinct files of a library such as `libamd_comgr.so` in `folder`: the unversioned name
/// first, which wheels lack, then the newest.
pub fn library_files(folder: &Path, name: &str) -> Vec<PathBuf> {
    let mut seen = std::collections::HashSet::new();
    let files = [folder.join(name)].into_iter().chain(newest_first(folder, &format!("{name}.")));
    files.filter(|path| path.canonicalize().is_ok_and(|real| real.is_file() && seen.insert(real))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_applications_rocm_comes_first_and_a_wheels_before_the_systems() {
        let venv = tempfile::tempdir().unwrap();
        let wheel = venv.path().join("lib/python3.12/site-packages/_rocm_sdk_core/lib");
        fs::create_dir_all(&wheel).unwrap();
        let environment = |name: &str| match name {
            "VIRTUAL_ENV" => Some(venv.path().into()),
            "ROCM_PATH" => Some("/chosen".into()),
            "LD_LIBRARY_PATH" => Some(":/chosen/lib:/other".into()),
            _ => None,
        };
        let folders = folders_from(&environment, Some(Path::new("/app/lib")));
        assert_eq!(folders[..3], [Path::new("/app/lib"), Path::new("/chosen/lib"), &wheel]);
        let position = |folder: &str| folders.iter().position(|each| each == Path::new(folder));
        assert!(position("/other").unwrap() < position("/opt/rocm/lib").unwrap());
        assert_eq!(position(""), None);
    }

    #[test]
    fn versioned_names_are_found_newest_first_and_links_once() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["libx.so.0.2", "libx.so.0.10", "libx.so.0.1.7", "libxy.so.9"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        let names = || {
            library_files(folder.path(), "libx.so")
                .iter()
                .map(|path| path.file_name().unwrap().to_owned())
                .collect::<Vec<_>>()
        };
        assert_eq!(names(), ["libx.so.0.10", "libx.so.0.2", "libx.so.0.1.7"]);
        std::os::unix::fs::symlink("libx.so.0.2", folder.path().join("libx.so")).unwrap();
        assert_eq!(names(), ["libx.so", "libx.so.0.10", "libx.so.0.1.7"]);
    }
}
