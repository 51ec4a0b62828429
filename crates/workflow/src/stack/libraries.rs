//! The libraries that the user names for the application, as rocprofv3 takes them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use att_capture::Options;
use att_model::{Code, Result};
use att_rocm::search_path::library_files;

use super::Stack;

/// The new `LD_PRELOAD`, if `--preload` names anything. `rest` is what would be preloaded without it.
pub(super) fn preload(options: &Options, rest: Option<OsString>) -> Option<OsString> {
    if options.preload.is_empty() {
        return rest;
    }
    // A bare name is for the loader to search.
    let named = options
        .preload
        .iter()
        .map(|path| if path.iter().count() > 1 { absolute(path) } else { path.clone() });
    Some(joined(named.map(Into::into).chain(rest.or_else(|| env::var_os(super::roctx::PRELOAD)))))
}

/// The new `LD_LIBRARY_PATH`, if `--rocm-root` is given.
pub(super) fn library_path(options: &Options) -> Option<OsString> {
    let added = absolute(options.rocm_root.as_ref()?).join("lib");
    Some(joined(env::var_os("LD_LIBRARY_PATH").into_iter().chain([added.into()])))
}

/// Where Kokkos finds its tools.
pub(super) const KOKKOS_TOOLS: &str = "KOKKOS_TOOLS_LIBS";

impl Stack {
    /// The new value of [`KOKKOS_TOOLS`], if it needs one, or why Kokkos will name nothing.
    pub(super) fn kokkos_tools(&self, options: &Options) -> Result<Option<OsString>> {
        const TOOL: &str = "librocprofiler-sdk-tool-kokkosp.so";
        if !options.kokkos_trace {
            return Ok(None);
        }
        let found = self
            .rocm
            .iter()
            .flat_map(|rocm| library_files(&rocm.folder.join("rocprofiler-sdk"), TOOL))
            .next();
        let tool = found.ok_or_else(|| {
            let message = format!("--kokkos-trace needs {TOOL}, which the application's ROCm lacks");
            Code::OptionDropped.error(message).hint(format!("name it in {KOKKOS_TOOLS}"))
        })?;
        // Kokkos parts this list at semicolons.
        let tools = env::var_os(KOKKOS_TOOLS).into_iter().filter(|list| !list.is_empty());
        Ok(Some(tools.chain([absolute(&tool).into()]).collect::<Vec<_>>().join(OsStr::new(";"))))
    }
}

/// The application may have another working directory.
fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// An empty entry would stand for the working directory.
fn joined(entries: impl Iterator<Item = OsString>) -> OsString {
    entries.filter(|entry| !entry.is_empty()).collect::<Vec<_>>().join(OsStr::new(":"))
}
