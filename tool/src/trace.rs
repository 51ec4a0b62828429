//! A finished trace as C sees it.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::Mutex;

use att_model::lock;
use att_session::{Result, Trace};

use crate::status::{c_string, invalid_argument};

/// `att_trace_t`. Fields are only ever added, at the end.
#[repr(C)]
pub struct CTrace {
    size: usize,
    request: u64,
    dispatch_id: u64,
    launch: u64,
    bytes: u64,
    file_count: u32,
    complete: u32,
    kernel: *const c_char,
    label: *const c_char,
    folder: *const c_char,
    bundle: *const c_char,
    stats_csv: *const c_char,
}

impl CTrace {
    pub fn new(trace: &Trace) -> Self {
        Self {
            size: size_of::<Self>(),
            request: trace.request.map_or(0, |request| request.0),
            dispatch_id: trace.dispatch_id,
            launch: trace.launch,
            bytes: trace.bytes,
            file_count: trace.files.len() as u32,
            complete: trace.complete.into(),
            kernel: lasting(trace.kernel.as_bytes()),
            label: trace.label.as_ref().map_or(ptr::null(), |label| lasting(label.as_bytes())),
            folder: lasting_path(&trace.folder),
            bundle: trace.bundle.as_deref().map_or(ptr::null(), lasting_path),
            stats_csv: trace.stats_csv.as_deref().map_or(ptr::null(), lasting_path),
        }
    }

    /// Fills as much of the caller's struct as both sides know, and stores that length as its size.
    ///
    /// # Safety
    /// `target` is null, or starts with the number of bytes that may be written there.
    pub unsafe fn copy_to(mut self, target: *mut Self) -> Result<()> {
        // SAFETY: the caller's promise.
        let room = unsafe { target.cast::<usize>().as_ref() }.copied().unwrap_or(0);
        if room < size_of::<usize>() {
            return Err(invalid_argument("set `size` of the att_trace_t to its sizeof first"));
        }
        self.size = self.size.min(room);
        // SAFETY: the length is within both structs.
        unsafe { ptr::copy_nonoverlapping((&raw const self).cast::<u8>(), target.cast(), self.size) };
        Ok(())
    }
}

pub fn lasting_path(path: &Path) -> *const c_char {
    lasting(path.as_os_str().as_bytes())
}

/// A string that is never freed, so callers need no rule of ownership. Each is kept once.
fn lasting(bytes: &[u8]) -> *const c_char {
    static KEPT: Mutex<BTreeSet<&'static CStr>> = Mutex::new(BTreeSet::new());
    let (text, mut kept) = (c_string(bytes), lock(&KEPT));
    let text = kept.get(text.as_c_str()).copied().unwrap_or_else(|| Box::leak(text.into_boxed_c_str()));
    kept.insert(text);
    text.as_ptr()
}
