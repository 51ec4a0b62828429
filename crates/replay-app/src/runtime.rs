//! The replay runtime, loaded into this process: the safe side of `att_replay.h`.

use std::ffi::{CString, OsStr, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use att_model::{Code, Error, Result};
use libloading::os::unix::Library;

pub struct Runtime(Library);

/// The failure of a replay.
pub fn failed(message: impl Into<String>) -> Error {
    Code::ReplayFailed.error(message)
}

fn c_string(text: &OsStr) -> CString {
    CString::new(text.as_bytes()).expect("command-line arguments hold no zero byte")
}

/// The runtime has said why on stderr.
fn checked(name: &str, status: c_int) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(failed(format!("the replay runtime refused to {name}"))) }
}

impl Runtime {
    /// Loads it globally and for good, as rocprofiler-register loads the SDK.
    pub fn open(path: &Path) -> Result<Self> {
        // SAFETY: it is this program's own library, and has no constructor.
        let opened =
            unsafe { Library::open(Some(path), libc::RTLD_LAZY | libc::RTLD_GLOBAL | libc::RTLD_NODELETE) };
        opened.map(Self).map_err(|cause| {
            failed(format!("cannot load the replay runtime: {}", att_sys::LoadError::from(cause)))
        })
    }

    /// # Safety
    /// `T` is the function's type in the header.
    unsafe fn function<T: Copy>(&self, name: &str) -> Result<T> {
        // SAFETY: the caller's promise.
        let found = unsafe { self.0.get::<T>(format!("att_replay_{name}")) };
        found
            .map(|symbol| *symbol)
            .map_err(|_| failed(format!("the library is no replay runtime: it lacks att_replay_{name}")))
    }

    /// Calls a function without arguments.
    pub fn call(&self, call: Call) -> Result<()> {
        let name = match call {
            Call::Start => "start",
            Call::Play => "play",
            Call::Synchronize => "synchronize",
            Call::Drain => "drain",
            Call::RangePop => "range_pop",
            Call::Pause => "pause",
            Call::Resume => "resume",
            Call::Detach => "detach",
        };
        // SAFETY: each of those has this type.
        checked(name, unsafe { self.function::<extern "C" fn() -> c_int>(name) }?())
    }

    pub fn gpu_count(&self) -> Result<u32> {
        // SAFETY: the header's type.
        Ok(unsafe { self.function::<extern "C" fn() -> u32>("gpu_count") }?())
    }

    pub fn launch(&self, kernel: u32, gpu: u32) -> Result<()> {
        // SAFETY: the header's type.
        checked(
            "launch",
            unsafe { self.function::<extern "C" fn(u32, u32) -> c_int>("launch") }?(kernel, gpu),
        )
    }

    pub fn range_push(&self, name: &str) -> Result<()> {
        type Push = unsafe extern "C" fn(*const c_char) -> c_int;
        let name = c_string(name.as_ref());
        // SAFETY: the header's type, and a C string.
        checked("push a range", unsafe { self.function::<Push>("range_push")?(name.as_ptr()) })
    }

    pub fn attach(&self, tool: &Path, variables: &[OsString]) -> Result<()> {
        type Attach = unsafe extern "C" fn(*const c_char, *const *const c_char) -> c_int;
        let (tool, variables): (_, Vec<_>) =
            (c_string(tool.as_ref()), variables.iter().map(|it| c_string(it)).collect());
        let list: Vec<_> = variables.iter().map(|it| it.as_ptr()).chain([std::ptr::null()]).collect();
        // SAFETY: the header's type, and C strings in a list that ends in null.
        checked("attach", unsafe { self.function::<Attach>("attach")?(tool.as_ptr(), list.as_ptr()) })
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Call {
    Start,
    Play,
    Synchronize,
    Drain,
    RangePop,
    Pause,
    Resume,
    Detach,
}
