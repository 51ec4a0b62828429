//! Tells archives and compressed files by their names and first bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub(super) const GZIP: &[u8] = b"\x1F\x8B";
pub(super) const ZSTD: &[u8] = b"\x28\xB5\x2F\xFD";
pub(super) const ZIP: &[u8] = b"PK\x03\x04";
/// Other formats, to name them.
pub(super) const FOREIGN: [(&[u8], &str); 2] = [(b"\xFD7zXZ", "xz"), (b"BZh", "bzip2")];

/// Whether a file is meant as an archive, by its name or its first bytes. A compressed `.att` is none.
pub fn is_archive(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if !path.is_file() || ends_in(&[".att", ".att.zst", ".att.gz"]) {
        return false;
    }
    let mut start = Vec::new();
    // An unreadable file is reported by whoever reads it next.
    let _ = File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
    ends_in(&[".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst", ".zip"])
        || [GZIP, ZSTD, ZIP]
            .into_iter()
            .chain(FOREIGN.map(|(magic, _)| magic))
            .any(|magic| start.starts_with(magic))
        || start.get(257..262) == Some(b"ustar")
}

/// Up to `count` bytes from the start of a file, decompressed if it is a `.zst` or `.gz`. Damage ends them early.
pub fn first_bytes(path: &Path, count: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|file| decoder(path, file)?.take(count).read_to_end(&mut bytes));
    bytes
}

pub(super) fn decoder(path: &Path, file: File) -> io::Result<Box<dyn Read>> {
    Ok(match path.extension() {
        Some(ending) if ending.eq_ignore_ascii_case("gz") => {
            Box::new(flate2::read::MultiGzDecoder::new(file))
        }
        Some(ending) if ending.eq_ignore_ascii_case("zst") => Box::new(zstd::Decoder::new(file)?),
        _ => Box::new(file),
    })
}
