//! Hearing the ranges of an application that calls the older `libroctx64`, as PyTorch does.
//!
//! The SDK's own ROCTx library has the same symbols, and they win if it is preloaded.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use att_capture::Options;
use att_model::{Code, Result};
use att_rocm::search_path::ROCTX;

use super::Stack;

pub(super) const PRELOAD: &str = "LD_PRELOAD";

impl Stack {
    /// The new value of [`PRELOAD`], if it needs one, or why the ranges may go unheard.
    pub(super) fn preload_for_ranges(&self, options: &Options) -> Result<Option<OsString>> {
        let mut list = env::var_os(PRELOAD).unwrap_or_default();
        let needs_ranges = options.roctx_range.is_some() || options.follows_ranges();
        if !needs_ranges || list.to_string_lossy().contains(ROCTX) {
            return Ok(None);
        }
        let Some(rocm) = &self.rocm else { return Ok(None) };
        let unheard = |cause: String| {
            Code::RoctxNotFound
                .error(format!("the ranges of libroctx64, which PyTorch calls, cannot be heard: {cause}"))
        };
        // Another ROCm's copy would bring its own register library into the process.
        let library = rocm.library(ROCTX).ok_or_else(|| {
            unheard(format!("{} has no {ROCTX}", rocm.folder.display())).hint(format!(
                "install rocprofiler-sdk-roctx of the same ROCm release and name its library in {PRELOAD}, \
                 or choose the launch with --after or --launch"
            ))
        })?;
        let library = std::path::absolute(&library).unwrap_or(library);
        if library.as_os_str().as_bytes().iter().any(|byte| b": ".contains(byte)) {
            return Err(unheard(format!("{PRELOAD} cannot name {}", library.display()))
                .hint(format!("link to it from a path with no colon or blank, and name that in {PRELOAD}")));
        }
        // Last, since a sanitizer's runtime must come first.
        list.extend([if list.is_empty() { "" } else { ":" }.as_ref(), library.as_os_str()]);
        Ok(Some(list))
    }
}
