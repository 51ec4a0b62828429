//! The tool library: `rocprofiler_configure` and the C API.
//!
//! Loading it does nothing. `include/att_launch.h` documents each function; the work is done in
//! `att-session`.

#[cfg(not(panic = "unwind"))]
compile_error!(
    "a panic must be caught before it reaches the traced application: build with panic = \"unwind\""
);

mod api;
mod status;
mod trace;

use std::ffi::c_char;

use att_sys::sdk::{
    rocprofiler_client_id_t, rocprofiler_tool_configure_attach_result_t, rocprofiler_tool_configure_result_t,
};

/// The symbol by which rocprofiler-sdk finds a tool.
///
/// # Safety
/// The arguments are the SDK's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_configure(
    _version: u32,
    runtime_version: *const c_char,
    _priority: u32,
    client: *mut rocprofiler_client_id_t,
) -> *mut rocprofiler_tool_configure_result_t {
    // SAFETY: the caller's promise.
    unsafe { att_session::configure_discovered(runtime_version, client) }
}

/// The same under a name that a harness's own `rocprofiler_configure` does not hide.
///
/// # Safety
/// The arguments are the SDK's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn att_rocprofiler_configure(
    version: u32,
    runtime_version: *const c_char,
    priority: u32,
    client: *mut rocprofiler_client_id_t,
) -> *mut rocprofiler_tool_configure_result_t {
    // SAFETY: the caller's promise.
    unsafe { att_session::rocprofiler_configure(version, runtime_version, priority, client) }
}

/// The symbol by which ROCm's attach program finds a tool.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_configure_attach(
    version: u32,
    runtime_version: *const c_char,
    priority: u32,
    client: *mut rocprofiler_client_id_t,
) -> *mut rocprofiler_tool_configure_attach_result_t {
    att_session::rocprofiler_configure_attach(version, runtime_version, priority, client)
}
