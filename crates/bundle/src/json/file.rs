//! From a path to the bytes of a JSON file, and from a flaw in them to an error that names the file.

use std::fs::{self, File};
use std::path::Path;

use att_model::{Code, Error, IoContext, Result};
use memmap2::Mmap;

use super::{Flaw, Scan, Scanner, parse};

pub(crate) const REMAKE: &str =
    "copy the bundle again, or make it anew from the raw trace with `att-launch decode --force`";

/// Runs `read` over the file at `path`.
pub(crate) fn parse_file<T>(path: &Path, read: impl FnOnce(&mut Scanner<'_>) -> Scan<T>) -> Result<T> {
    parse(&map(path)?, read).map_err(|flaw| invalid(path, &flaw))
}

/// As [`parse_file`], for a file with paths in it: rocprofv3 copies their bytes, UTF-8 or not.
pub(crate) fn parse_text_file<T>(path: &Path, read: impl FnOnce(&mut Scanner<'_>) -> Scan<T>) -> Result<T> {
    let bytes = map(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let bytes = if text.starts_with(char::REPLACEMENT_CHARACTER) { &bytes } else { text.as_bytes() };
    parse(bytes, read).map_err(|flaw| invalid(path, &flaw))
}

fn map(path: &Path) -> Result<Mmap> {
    // Looked at before opening, which would block on a named pipe.
    match fs::metadata(path) {
        Ok(file) if file.is_file() && file.len() > 0 => {}
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
            return Err(Error::io("read", path, &cause));
        }
        _ => return Err(missing_file(path)),
    }
    let file = File::open(path).at("read", path)?;
    // SAFETY: the map is only read, as bytes that are trusted in nothing. A finished bundle is not
    // written again; shortening a file while it is mapped would end the process, as in any such reader.
    unsafe { Mmap::map(&file) }.at("read", path)
}

/// The error for a file that is absent or empty.
pub(crate) fn missing_file(path: &Path) -> Error {
    let name = path.file_name().unwrap_or_default().display();
    let folder = path.parent().unwrap_or(path).display();
    Code::BundleFileMissing.error(format!("missing non-empty {name} in {folder}")).hint(REMAKE)
}

fn invalid(path: &Path, flaw: &Flaw) -> Error {
    let message = format!("invalid JSON in {}, near byte {}: {}", path.display(), flaw.offset, flaw.what);
    Code::BundleInvalid.error(message).hint(REMAKE)
}
