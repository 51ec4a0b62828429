//! The functions of `att_launch.h`. Callers keep that header's rules: a string is null or ends in a
//! zero, and a pointer for a result is null or writable.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use att_model::lock;
use att_session::{Options, RequestId, Result};

use crate::status::{Status, invalid_argument, status};
use crate::trace::{CTrace, lasting_path};

const API_VERSION: u32 = 1;

/// The options that `att_set_option` has changed, which may conflict until `att_configure`.
fn draft() -> MutexGuard<'static, Option<Options>> {
    static DRAFT: Mutex<Option<Options>> = Mutex::new(None);
    lock(&DRAFT)
}

/// The draft is used up, so one that is refused does not spoil later calls.
fn drafted() -> Result<Options> {
    draft().take().map_or_else(att_session::options, Ok)
}

unsafe fn text<'a>(name: &str, pointer: *const c_char) -> Result<Option<&'a str>> {
    // SAFETY: the header's rule for strings.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| invalid_argument(format!("`{name}` is not UTF-8 text")))
}

fn one_or_all(request: u64) -> Option<RequestId> {
    (request != 0).then_some(RequestId(request))
}

#[unsafe(no_mangle)]
extern "C" fn att_api_version() -> u32 {
    API_VERSION
}

#[unsafe(no_mangle)]
extern "C" fn att_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn att_set_option(key: *const c_char, value: *const c_char) -> Status {
    status(|| {
        // SAFETY: the header's rule for strings.
        let (key, value) =
            unsafe { (text("key", key)?, if value.is_null() { c"" } else { CStr::from_ptr(value) }) };
        let key = key.ok_or_else(|| invalid_argument("`key` is null"))?;
        let mut draft = draft();
        let mut options = draft.clone().map_or_else(att_session::options, Ok)?;
        options.set(key, OsStr::from_bytes(value.to_bytes()))?;
        *draft = Some(options);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn att_prepare() -> Status {
    status(|| att_session::prepare(drafted()?))
}

#[unsafe(no_mangle)]
extern "C" fn att_configure() -> Status {
    status(|| att_session::configure(drafted()?))
}

#[unsafe(no_mangle)]
extern "C" fn att_is_active() -> c_int {
    att_session::is_active().into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn att_trace_next(
    kernel_regex: *const c_char,
    count: u64,
    label: *const c_char,
    request: Option<&mut u64>,
) -> Status {
    status(|| {
        // SAFETY: the header's rule for strings.
        let (regex, label) = unsafe { (text("kernel_regex", kernel_regex)?, text("label", label)?) };
        let made = att_session::trace_next(regex, count, label)?;
        request.into_iter().for_each(|request| *request = made.0);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn att_cancel(request: u64) -> Status {
    status(|| att_session::cancel(RequestId(request)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn att_region_begin(
    kernel_regex: *const c_char,
    label: *const c_char,
    region: Option<&mut u64>,
) -> Status {
    status(|| {
        let region =
            region.ok_or_else(|| invalid_argument("`region` is null, so it could never be ended"))?;
        // SAFETY: the header's rule for strings.
        let (regex, label) = unsafe { (text("kernel_regex", kernel_regex)?, text("label", label)?) };
        *region = att_session::begin_region(regex, label)?.0;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn att_region_end(region: u64) -> Status {
    status(|| att_session::end_region(RequestId(region)))
}

#[unsafe(no_mangle)]
extern "C" fn att_wait(request: u64, timeout_ms: i64) -> Status {
    let timeout = timeout_ms.try_into().map_or(Duration::MAX, Duration::from_millis);
    status(|| att_session::wait(one_or_all(request), timeout).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn att_set_callback(
    callback: Option<unsafe extern "C" fn(*const CTrace, *mut c_void)>,
    data: *mut c_void,
) -> Status {
    let data = data.expose_provenance();
    status(|| {
        let Some(callback) = callback else { return att_session::clear_on_trace() };
        // SAFETY: the header says that the callback runs on another thread, with this data.
        att_session::on_trace(move |trace| unsafe {
            callback(&CTrace::new(trace), std::ptr::with_exposed_provenance_mut(data));
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn att_trace_count() -> usize {
    att_session::trace_count()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn att_trace_get(index: usize, trace: *mut CTrace) -> Status {
    status(|| {
        let found = att_session::trace_at(index)
            .ok_or_else(|| invalid_argument(format!("there is no trace {index}")))?;
        // SAFETY: the header's rule for structs.
        unsafe { CTrace::new(&found).copy_to(trace) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn att_trace_file(index: usize, file: u32) -> *const c_char {
    let trace = att_session::trace_at(index).unwrap_or_default();
    trace.files.get(file as usize).map_or(std::ptr::null(), |path| lasting_path(path))
}

#[unsafe(no_mangle)]
extern "C" fn att_decode(request: u64) -> Status {
    status(|| att_session::decode(one_or_all(request)).map(drop))
}
