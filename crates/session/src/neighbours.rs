//! The other libraries in the process: copies of ROCm, rocprofv3's tool, and copies of ours.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, mem};

use att_capture::options::parse_switch;
use att_model::{Code, Error};

/// The libraries of which a process can use only one copy.
const ROCM_LIBRARIES: [&str; 3] = ["libamdhip64.so", "libhsa-runtime64.so", "librocprofiler-sdk.so"];
const ROCPROFV3_TOOL: &str = "librocprofiler-sdk-tool.so";
const ROCPROFV3_TRACES: &str = "ROCPROF_ADVANCED_THREAD_TRACE";

/// The file name of the tool library.
pub(crate) const OWN_LIBRARY: &str = "libatt_launch.so";

/// Where ROCm is installed, if it is.
pub(crate) fn system_rocm() -> PathBuf {
    env::var_os("ROCM_PATH").map_or_else(|| "/opt/rocm".into(), PathBuf::from)
}

/// The mapped files whose names start with `name`.
pub(crate) fn mapped(name: &str) -> BTreeSet<PathBuf> {
    mapped_files().into_iter().filter(|path| is_named(path, name)).collect()
}

fn mapped_files() -> BTreeSet<PathBuf> {
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    let paths = maps.split(|&byte| byte == b'\n').filter_map(|line| {
        let start = line.iter().position(|&byte| byte == b'/')?;
        Some(OsStr::from_bytes(&line[start..]).into())
    });
    paths.collect()
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.as_bytes().starts_with(name.as_bytes()))
}

/// Each mapped copy of the HIP runtime, the HSA runtime and the SDK.
pub(crate) fn rocm_libraries() -> Vec<String> {
    let is_rocm = |path: &PathBuf| ROCM_LIBRARIES.iter().any(|name| is_named(path, name));
    mapped_files().into_iter().filter(is_rocm).map(|path| path.display().to_string()).collect()
}

/// The problem, if one of those libraries is there twice.
pub(crate) fn duplicates(libraries: &[String]) -> Option<Error> {
    let copies = |name| libraries.iter().filter(|path| is_named(path.as_ref(), name)).cloned().collect();
    ROCM_LIBRARIES
        .into_iter()
        .map(copies)
        .find(|paths: &Vec<_>| paths.len() > 1)
        .map(|paths| two_copies(&paths))
}

pub(crate) fn two_copies(paths: &[String]) -> Error {
    let message = format!("the process has loaded two copies of ROCm: {}", paths.join(" and "));
    Code::DuplicateRocm
        .error(message)
        .hint("take ROCm out of LD_PRELOAD and LD_LIBRARY_PATH, so that the application finds only its own")
}

/// The path of rocprofv3's tool, or else the variable that gives it away, if that traces threads too.
pub(crate) fn tracing_rocprofv3() -> Option<String> {
    parse_switch(&env::var(ROCPROFV3_TRACES).ok()?).ok().filter(|&on| on)?;
    let mut candidates = mapped(ROCPROFV3_TOOL).into_iter().chain(injected_libraries());
    let library = candidates.find(|path| is_named(path, ROCPROFV3_TOOL));
    Some(library.map_or_else(|| format!("{ROCPROFV3_TRACES} is set"), |path| path.display().to_string()))
}

fn injected_libraries() -> Vec<PathBuf> {
    let lists = ["ROCP_TOOL_LIBRARIES", "LD_PRELOAD"].map(|name| env::var_os(name).unwrap_or_default());
    let entries = lists.iter().flat_map(|list| list.as_bytes().split(|byte| b": ".contains(byte)));
    entries.map(|entry| OsStr::from_bytes(entry).into()).collect()
}

/// The library or program that holds this code.
pub(crate) fn own_file() -> Option<PathBuf> {
    att_sys::library_containing(own_file as *const c_void)
}

/// Whether the application brought the tool library in itself, by linking or importing it.
pub(crate) fn is_embedded() -> bool {
    let own = own_file().unwrap_or_default();
    let injected = injected_libraries().iter().any(|path| path.file_name() == own.file_name());
    !injected && symbol(None, c"att_trace_next").is_some()
}

/// Another copy of the tool library that the SDK has accepted. Two cannot trace one GPU.
pub(crate) fn active_twin() -> Option<PathBuf> {
    mapped(OWN_LIBRARY).into_iter().find(|path| {
        symbol(Some(path), c"att_is_active").is_some_and(|address| {
            // SAFETY: every release of the tool library has this function with this signature.
            unsafe { mem::transmute::<*mut c_void, extern "C" fn() -> c_int>(address)() != 0 }
        })
    })
}

/// A symbol of a library that is loaded already, or of the global scope. Loads nothing.
pub(crate) fn symbol(library: Option<&Path>, name: &CStr) -> Option<*mut c_void> {
    let handle = open(library, libc::RTLD_NOLOAD).ok()?;
    // SAFETY: the handle is open, and the name ends in NUL.
    Some(unsafe { libc::dlsym(handle, name.as_ptr()) }).filter(|address| !address.is_null())
}

/// `dlopen`, for good. The error is the loader's.
pub(crate) fn open(library: Option<&Path>, flags: c_int) -> Result<*mut c_void, String> {
    let path = library.map(|path| CString::new(path.as_os_str().as_bytes()).unwrap_or_default());
    // SAFETY: the path is null or ends in NUL. Callers load only the SDK, as the runtime would.
    unsafe {
        let handle =
            libc::dlopen(path.as_deref().map_or(std::ptr::null(), CStr::as_ptr), libc::RTLD_LAZY | flags);
        if handle.is_null() { Err(att_sys::text(libc::dlerror()).unwrap_or_default()) } else { Ok(handle) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_library_twice_is_two_copies() {
        let mut paths =
            ["/opt/rocm/lib/libhsa-runtime64.so.1.18", "/opt/rocm/lib/libamdhip64.so.7"].map(String::from);
        assert_eq!(duplicates(&paths), None);
        paths[1] = "/venv/torch/lib/libhsa-runtime64.so".to_owned();
        let message = duplicates(&paths).unwrap().message;
        assert!(paths.iter().all(|path| message.contains(path)), "{message}");
    }
}
