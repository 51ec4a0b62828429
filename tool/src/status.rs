//! Errors as C sees them: a status, and the thread's last message.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{self, AssertUnwindSafe};

use att_model::Code;
use att_session::{Error, Result};

/// `att_status_t`.
pub type Status = c_int;

const OK: Status = 0;
const OTHER: Status = 1;

thread_local! {
    /// The code and the message.
    static LAST_ERROR: RefCell<(CString, CString)> = RefCell::default();
}

/// Runs the body of an API function, and lets no panic out.
pub fn status(body: impl FnOnce() -> Result<()>) -> Status {
    let panicked = |_| Err(Code::Internal.error("att-launch has a bug; its message is on stderr"));
    let Err(error) = panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(panicked) else { return OK };
    // In an exit handler the thread's storage is gone, and only the status is left.
    let _ = LAST_ERROR.try_with(|last| last.replace((c_string(&error.code), c_string(error.to_string()))));
    let Some(code) = Code::parse(&error.code) else { return OTHER };
    match code {
        Code::InvalidArgument => 2,
        Code::InvalidOption
        | Code::UnknownOption
        | Code::UnsupportedOption
        | Code::ConflictingOptions
        | Code::GpuLimit
        | Code::UnknownCounter => 3,
        Code::TooLate => 4,
        Code::NotConfigured => 5,
        Code::SdkNotFound => 6,
        Code::Timeout => 7,
        _ => OTHER,
    }
}

pub fn invalid_argument(message: impl Into<String>) -> Error {
    Code::InvalidArgument.error(message)
}

/// Drops any zero byte, which C would take for the end.
pub fn c_string(bytes: impl AsRef<[u8]>) -> CString {
    CString::new(bytes.as_ref().iter().copied().filter(|&byte| byte != 0).collect::<Vec<_>>())
        .unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn att_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().1.as_ptr()).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn att_last_error_code() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().0.as_ptr()).unwrap_or(c"".as_ptr())
}
