//! How rocprofiler-register and the SDK find tools, quirks included.

use std::ffi::{CStr, OsStr, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::{env, mem, ptr};

use att_sys::sdk::*;
use libloading::os::unix::Library;

use crate::capture::plan;
use crate::fatal::{die, warn};

pub const TOOL_LIBRARIES: &str = "ROCP_TOOL_LIBRARIES";

/// The shape of `rocprofiler_configure` and of `rocprofiler_configure_attach`.
pub type Entry<T> = unsafe extern "C" fn(u32, *const c_char, u32, *mut rocprofiler_client_id_t) -> *mut T;

#[derive(Clone, Copy)]
pub struct Tool {
    pub configure: Entry<rocprofiler_tool_configure_result_t>,
    pub configure_attach: Option<Entry<rocprofiler_tool_configure_attach_result_t>>,
}

impl Tool {
    fn exported_by(library: Library) -> Option<Self> {
        // SAFETY: these names have these types, by the SDK's contract.
        let tool = unsafe {
            Self {
                configure: *library.get("rocprofiler_configure").ok()?,
                configure_attach: library.get("rocprofiler_configure_attach").ok().map(|symbol| *symbol),
            }
        };
        mem::forget(library);
        Some(tool)
    }
}

pub fn switch(name: &str) -> Option<bool> {
    let value = env::var(name).ok().filter(|value| !value.is_empty())?.to_lowercase();
    Some(!["0", "off", "false", "no", "n", "f"].contains(&value.as_str()))
}

/// Whether a runtime that starts now reports to the SDK at all.
pub fn registration_is_enabled() -> bool {
    switch("ROCPROFILER_REGISTER_ENABLED") != Some(false)
}

/// Whether a runtime that starts now brings the SDK up.
pub fn sdk_is_wanted() -> bool {
    let set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let asked = set(TOOL_LIBRARIES) || set("ROCPROFILER_REGISTER_LIBRARY");
    let visible = plan().scenario.dormant_tool || Tool::exported_by(Library::this()).is_some();
    registration_is_enabled() && (visible || switch("ROCPROFILER_REGISTER_FORCE_LOAD").unwrap_or(asked))
}

pub fn attaching_is_prepared() -> bool {
    registration_is_enabled() && switch("ROCP_TOOL_ATTACH") == Some(true)
}

/// Each tool once, in the SDK's order.
pub fn find_tools(forced: Option<Tool>) -> Vec<Tool> {
    let dormant = plan().scenario.dormant_tool.then_some(Tool { configure: dormant, configure_attach: None });
    let mut found: Vec<_> = dormant.into_iter().chain(forced).collect();
    found.extend(listed_libraries().iter().filter_map(|path| open_listed(path)));
    let global = Tool::exported_by(Library::this());
    if global.is_some() || dormant.is_some() {
        // SAFETY: with RTLD_NOLOAD no constructor runs.
        let reopen = |path| unsafe { Library::open(Some(path), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.ok();
        found.extend(global);
        found.extend(loaded_libraries().iter().filter_map(reopen).filter_map(Tool::exported_by));
    }
    let mut seen = std::collections::HashSet::new();
    found.retain(|tool| seen.insert(tool.configure as usize));
    found
}

/// In a list with a colon, the SDK takes only the entries that a colon follows.
fn listed_libraries() -> Vec<OsString> {
    let list = env::var_os(TOOL_LIBRARIES).unwrap_or_default();
    let mut entries: Vec<_> = list.as_bytes().split(|byte| *byte == b':').collect();
    if entries.len() > 1 {
        entries.pop();
    }
    entries
        .into_iter()
        .filter(|entry| !entry.is_empty())
        .map(|entry| OsStr::from_bytes(entry).into())
        .collect()
}

fn open_listed(path: &OsStr) -> Option<Tool> {
    // SAFETY: the user named it as a tool.
    let library =
        unsafe { Library::open(Some(path), libc::RTLD_LAZY | libc::RTLD_LOCAL) }.unwrap_or_else(|cause| {
            die(&format!("error dlopening '{}': {}", path.display(), att_sys::LoadError::from(cause)))
        });
    let tool = Tool::exported_by(library);
    if tool.is_none() {
        warn(&format!("{} does not export rocprofiler_configure", path.display()));
    }
    tool
}

fn loaded_libraries() -> Vec<OsString> {
    unsafe extern "C" fn collect(info: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the loader passes a name, and `paths` is the vector below.
        let (name, paths) =
            unsafe { (CStr::from_ptr((*info).dlpi_name), &mut *paths.cast::<Vec<OsString>>()) };
        paths.push(OsStr::from_bytes(name.to_bytes()).into());
        0
    }
    let mut paths: Vec<OsString> = Vec::new();
    // SAFETY: the callback gets the type that it expects.
    unsafe { libc::dl_iterate_phdr(Some(collect), ptr::from_mut(&mut paths).cast()) };
    paths
}

/// Like PyTorch's: it registers, and asks for nothing.
unsafe extern "C" fn dormant(
    _: u32,
    _: *const c_char,
    _: u32,
    _: *mut rocprofiler_client_id_t,
) -> *mut rocprofiler_tool_configure_result_t {
    let size = size_of::<rocprofiler_tool_configure_result_t>();
    Box::leak(Box::new(rocprofiler_tool_configure_result_t { size, ..Default::default() }))
}
