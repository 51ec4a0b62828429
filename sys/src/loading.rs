//! Opens libraries and fills function tables.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fmt, mem};

use libloading::os::unix::Library;

/// Why a library is of no use, in the loader's words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoadError(pub String);

impl fmt::Display for LoadError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for LoadError {}

impl From<libloading::Error> for LoadError {
    fn from(error: libloading::Error) -> Self {
        // The loader's own text is the source; the error itself says only which call failed.
        Self(std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string))
    }
}

/// Opens a library for good, so that pointers into it never dangle.
///
/// # Safety
/// The library's constructors run.
pub(crate) unsafe fn open(path: &Path, flags: i32) -> Result<Library, LoadError> {
    // SAFETY: the caller accepts the constructors, and no destructor runs before exit.
    Ok(unsafe { Library::open(Some(path), flags | libc::RTLD_LOCAL | libc::RTLD_NODELETE) }?)
}

/// The file of the loaded library or program that holds `address`, as the loader knows it.
pub fn library_containing(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: `Dl_info` is plain pointers, and `dladdr` only compares the address. The name lives
    // as long as the library, and is copied at once.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        let found = libc::dladdr(std::ptr::without_provenance(address.addr()), &mut info) != 0
            && !info.dli_fname.is_null();
        found.then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}

/// Copies a C string that may be null.
///
/// # Safety
/// `pointer` is null, or points to bytes that end in a zero.
pub unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

/// Declares a library's table. The compiler checks each signature against the header's.
macro_rules! function_table {
    (
        $(#[$documentation:meta])*
        $table:ident
        required { $($field:ident = $symbol:ident($($argument:ty),*) $(-> $result:ty)?;)* }
        optional { $($maybe:ident = $maybe_symbol:ident($($maybe_argument:ty),*) $(-> $maybe_result:ty)?;)* }
    ) => {
        $(#[$documentation])*
        #[derive(Debug, Clone, Copy)]
        pub struct $table {
            $(
                #[doc = concat!("`", stringify!($symbol), "`.")]
                pub $field: unsafe extern "C" fn($($argument),*) $(-> $result)?,
            )*
            $(
                #[doc = concat!("`", stringify!($maybe_symbol), "`, which some releases lack.")]
                pub $maybe: Option<unsafe extern "C" fn($($maybe_argument),*) $(-> $maybe_result)?>,
            )*
        }

        // Evaluated and dropped at compile time, so nothing is linked.
        const _: $table = $table { $($field: $symbol,)* $($maybe: Some($maybe_symbol),)* };

        impl $table {
            /// Opens the library at `path`, or by the loader's search if that is a bare name. It
            /// is never unloaded.
            ///
            /// # Safety
            /// The library's constructors run, and its functions must be what their names say.
            pub unsafe fn open(path: impl AsRef<std::path::Path>) -> Result<Self, $crate::LoadError> {
                // SAFETY: the caller's promise.
                unsafe { Self::resolve(&$crate::loading::open(path.as_ref(), libc::RTLD_LAZY)?) }
            }

            unsafe fn resolve(library: &libloading::os::unix::Library) -> Result<Self, $crate::LoadError> {
                // SAFETY: the types are the header's, and the callers keep the library loaded.
                unsafe {
                    Ok(Self {
                        $($field: *library.get(stringify!($symbol))?,)*
                        $($maybe: library.get(stringify!($maybe_symbol)).ok().map(|symbol| *symbol),)*
                    })
                }
            }
        }
    };
}

/// Includes a module's bindgen output, which keeps C's names and carries no documentation.
macro_rules! bindings {
    ($file:literal) => {
        #[allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals)]
        #[allow(clippy::undocumented_unsafe_blocks)]
        mod bindings {
            include!($file);
        }
        pub use bindings::*;
    };
}

pub(crate) use {bindings, function_table};
