//! Writes an archive whose bytes depend only on the names and contents of its members.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use att_model::{Code, Error, IoContext, Result, partial_file};
use tar::{Builder, EntryType, Header};
use tempfile::NamedTempFile;

use super::checksum::{Hashed, checksum_line, checksum_path};
use super::{Content, Member};
use crate::gzip::{GzipWriter, compressing_threads};

/// The date of every member: 1 January 2000. GNU tar warns of a date of 0.
const MEMBER_DATE: u64 = 946_684_800;

/// How an archive is compressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    /// `.tar.gz`, which opens anywhere.
    Gzip,
    /// `.tar.zst`, which is several times faster.
    Zstd,
}

impl Compression {
    /// The one that a file's name asks for, if any.
    pub fn for_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "gz" | "tgz" => Some(Self::Gzip),
            "zst" | "tzst" | "zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    /// The usual ending of such an archive, without its first dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Gzip => "tar.gz",
            Self::Zstd => "tar.zst",
        }
    }
}

/// A finished archive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Packed {
    /// Where it is.
    pub archive: PathBuf,
    /// Its size.
    pub bytes: u64,
    /// Its SHA-256 in lower-case hexadecimal.
    pub sha256: String,
}

/// A place for the archive of a folder that is known to be free and outside that folder.
#[derive(Debug, Clone)]
pub struct Destination {
    root: PathBuf,
    archive: PathBuf,
    compression: Compression,
}

impl Destination {
    /// Checks the place, and writes nothing. `root` must have its links resolved.
    pub fn new(root: &Path, archive: &Path, compression: Compression) -> Result<Self> {
        let archive = resolve(archive).at("find", archive)?;
        if archive.starts_with(root) {
            let message = format!("the archive {} would lie inside {}", archive.display(), root.display());
            return Err(Code::ArchiveInsideRoot
                .error(message)
                .hint("name a place outside it with --archive"));
        }
        match [archive.clone(), checksum_path(&archive)].iter().find(|path| path.symlink_metadata().is_ok()) {
            Some(taken) => Err(exists(taken)),
            None => Ok(Self { root: root.to_owned(), archive, compression }),
        }
    }

    /// Writes the archive and its checksum file: both whole, or neither.
    ///
    /// `progress` is told how many more bytes of the members were read.
    pub fn pack(self, members: &[Member], progress: &dyn Fn(u64)) -> Result<Packed> {
        let folder = self.archive.parent().unwrap_or(Path::new("/"));
        fs::create_dir_all(folder).map_err(|cause| self.unwritable(&cause))?;
        let (archive, _in_use) = partial_file(folder).map_err(|cause| self.unwritable(&cause))?;
        let mut hashed = Hashed::new(archive);
        self.compress(BufWriter::with_capacity(1 << 18, &mut hashed), members, progress)?;
        let (archive, sha256, bytes) = hashed.finish();

        let line = checksum_line(&sha256, &self.archive);
        let (mut checksum, _in_use) = partial_file(folder).map_err(|cause| self.unwritable(&cause))?;
        checksum.write_all(&line).map_err(|cause| self.unwritable(&cause))?;
        self.publish(archive, &self.archive)?;
        self.publish(checksum, &checksum_path(&self.archive)).inspect_err(|_| {
            // It was made a moment ago, and without its checksum it would only block the next attempt.
            let _ = fs::remove_file(&self.archive);
        })?;
        Ok(Packed { archive: self.archive, bytes, sha256 })
    }

    fn compress(&self, out: impl Write, members: &[Member], progress: &dyn Fn(u64)) -> Result<()> {
        let finished = match self.compression {
            Compression::Gzip => {
                let mut encoder = GzipWriter::new(out, 2).map_err(|cause| self.unwritable(&cause))?;
                self.write_tar(&mut encoder, members, progress)?;
                encoder.finish()
            }
            Compression::Zstd => {
                let mut encoder = zstd::Encoder::new(out, 3).map_err(|cause| self.unwritable(&cause))?;
                encoder.include_checksum(true).map_err(|cause| self.unwritable(&cause))?;
                // From one worker on, the bytes are the same for any number.
                encoder.multithread(compressing_threads() as u32).map_err(|cause| self.unwritable(&cause))?;
                self.write_tar(&mut encoder, members, progress)?;
                encoder.finish()
            }
        };
        finished.and_then(|mut out| out.flush()).map_err(|cause| self.unwritable(&cause))
    }

    fn write_tar(&self, out: &mut dyn Write, members: &[Member], progress: &dyn Fn(u64)) -> Result<()> {
        let top = Path::new(self.root.file_name().unwrap_or("root".as_ref()));
        let mut tar = Builder::new(out);
        let mut written = tar.append_data(&mut header(EntryType::Directory, 0), top, io::empty());
        for Member { path, content } in members {
            written.map_err(|cause| self.unwritable(&cause))?;
            let name = top.join(path);
            written = match content {
                Content::Folder => tar.append_data(&mut header(EntryType::Directory, 0), name, io::empty()),
                Content::Link(target) => tar.append_link(&mut header(EntryType::Symlink, 0), name, target),
                Content::Bytes(bytes) => {
                    tar.append_data(&mut header(EntryType::Regular, bytes.len() as u64), name, &bytes[..])
                }
                &Content::File(size) | &Content::Substitute(_, size) => {
                    let source = match content {
                        Content::Substitute(other, _) => other.clone(),
                        _ => self.root.join(path),
                    };
                    let mut file =
                        Watched { inner: File::open(&source).at("read", &source)?.take(size), progress };
                    let written = tar.append_data(&mut header(EntryType::Regular, size), name, &mut file);
                    let size_now = file.inner.get_ref().metadata().at("read", &source)?.len();
                    if written.is_ok() && (file.inner.limit() > 0 || size_now != size) {
                        let message = format!("{} changed while it was being packed", source.display());
                        return Err(Code::Io.error(message).hint("wait until the capture has ended"));
                    }
                    written
                }
                Content::Foreign => Ok(()),
            };
        }
        written.and_then(|()| tar.finish()).map_err(|cause| self.unwritable(&cause))
    }

    fn publish(&self, draft: NamedTempFile, path: &Path) -> Result<()> {
        draft.as_file().sync_all().map_err(|cause| self.unwritable(&cause))?;
        match draft.persist_noclobber(path) {
            Ok(_) => Ok(()),
            Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => Err(exists(path)),
            Err(refusal) => Err(self.unwritable(&refusal.error)),
        }
    }

    fn unwritable(&self, cause: &io::Error) -> Error {
        Error::io("write", &self.archive, cause).hint("choose another place with --archive")
    }
}

fn exists(path: &Path) -> Error {
    Code::ArchiveExists
        .error(format!("{} exists already, and is never overwritten", path.display()))
        .hint("move it away, or choose another name with --archive")
}

/// An absolute path whose folders have their links resolved, as far as they exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize().or_else(|_| resolve(folder))?.join(name)),
        _ => path.canonicalize(),
    }
}

fn header(kind: EntryType, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(if kind.is_file() { 0o644 } else { 0o755 });
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(MEMBER_DATE);
    header
}

/// Reports what is read from it.
struct Watched<'a, R> {
    inner: R,
    progress: &'a dyn Fn(u64),
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&count| (self.progress)(count as u64))
    }
}
