//! The one error type: a stable code, the cause, and the fix.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Code;

/// A result whose error is fit to show to a user.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure or a warning, as users and scripts see it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    /// A `snake_case` name for scripts. It is text, as a later release may store one that is no [`Code`] here.
    pub code: String,
    /// The cause, as a sentence that names the file or value.
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
}

impl Code {
    /// An error with this code and its general hint.
    pub fn error(self, message: impl Into<String>) -> Error {
        let hint = Some(self.hint()).filter(|hint| !hint.is_empty());
        Error { hint: hint.map(str::to_owned), ..Error::new(self.as_str(), message) }
    }
}

impl Error {
    /// An error without a hint, for a code that is known only as text. Ours come from [`Code::error`].
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), hint: None }
    }

    /// Gives the fix for this very case.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// A failed file operation; `action` is a verb, such as "read".
    pub fn io(action: &str, path: &Path, cause: &std::io::Error) -> Self {
        use std::io::ErrorKind;
        let message = format!("cannot {action} {}: {cause}", path.display());
        let code = match cause.kind() {
            ErrorKind::NotFound => Code::NotFound,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Code::DiskFull,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Code::PermissionDenied,
            _ => Code::Io,
        };
        code.error(message)
    }

    /// Whether it has one of these codes.
    pub fn is_any(&self, codes: &[Code]) -> bool {
        codes.iter().any(|&code| self.code == code)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(out, " ({hint})"))
    }
}

impl std::error::Error for Error {}

/// Names the file in an I/O error.
pub trait IoContext<T> {
    /// Turns the error into "cannot `action` `path`: cause".
    fn at(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn at(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::io(action, path.as_ref(), &cause))
    }
}
