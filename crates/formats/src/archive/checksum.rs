//! The `.sha256` file beside an archive.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use att_model::{Code, IoContext, Result};
use sha2::{Digest, Sha256};

/// Where the checksum of an archive is kept.
pub fn checksum_path(archive: &Path) -> PathBuf {
    archive.with_added_extension("sha256")
}

/// Compares an archive with its checksum file. Returns whether there is such a file.
pub fn verify_checksum(archive: &Path) -> Result<bool> {
    let path = checksum_path(archive);
    if !path.is_file() {
        return Ok(false);
    }
    let mut line = Vec::new();
    File::open(&path).and_then(|file| file.take(4096).read_to_end(&mut line)).at("read", &path)?;
    let mut hashed = Hashed::new(io::sink());
    File::open(archive).and_then(|mut file| io::copy(&mut file, &mut hashed)).at("read", archive)?;
    let (_, digest, _) = hashed.finish();
    if String::from_utf8_lossy(&line).to_ascii_lowercase().contains(&digest) {
        return Ok(true);
    }
    let message = format!("{} has the SHA-256 {digest}, not that in {}", archive.display(), path.display());
    Err(Code::ChecksumMismatch.error(message).hint("copy both files again"))
}

/// The line that `sha256sum` would print, which escapes some characters and then starts with `\`.
pub(crate) fn checksum_line(digest: &str, archive: &Path) -> Vec<u8> {
    let name = archive.file_name().unwrap_or_default().as_bytes();
    let escape = |byte: &u8| match byte {
        b'\\' => b"\\\\".to_vec(),
        b'\n' => b"\\n".to_vec(),
        b'\r' => b"\\r".to_vec(),
        _ => vec![*byte],
    };
    let escaped: Vec<u8> = name.iter().flat_map(escape).collect();
    let mark = if escaped == name { "" } else { "\\" };
    [format!("{mark}{digest}  ").as_bytes(), &escaped, b"\n"].concat()
}

/// Hashes and counts what passes through it.
pub(crate) struct Hashed<W> {
    inner: W,
    hash: Sha256,
    bytes: u64,
}

impl<W> Hashed<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, hash: Sha256::new(), bytes: 0 }
    }

    /// The writer, the digest in hexadecimal, and the count.
    pub fn finish(self) -> (W, String, u64) {
        (self.inner, self.hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect(), self.bytes)
    }
}

impl<W: Write> Write for Hashed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hash.update(&bytes[..written]);
        self.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
