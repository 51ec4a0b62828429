//! Unpacks untrusted archives and compressed files, within limits.
//!
//! Only folders and plain files are ever made, so no member can be written through a link. A link to a
//! file of the archive becomes a hard link, once everything else is in place.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};

use att_model::{Code, Error, IoContext, Result, thousands};
use tar::EntryType;

use super::limits::{LIMIT_VARIABLE, Limits};
use super::recognise::{FOREIGN, GZIP, ZIP, ZSTD, decoder};

/// What may lie between two members' contents. The tar crate holds long names in memory, at any stated size.
const HEADER_BYTES: u64 = 1 << 20;
const MOST_DEPTH: usize = 64;
const BLOCK: usize = 1 << 16;

/// A link's place and its target, both within the archive.
type Link = (PathBuf, PathBuf);

/// Unpacks the files of one input, which share its limits.
#[derive(Debug)]
pub struct Unpacker {
    limits: Limits,
    used: Limits,
    /// The file being read, for messages.
    source: PathBuf,
}

impl Unpacker {
    /// One that has unpacked nothing yet.
    pub fn new(limits: Limits) -> Self {
        Self { limits, used: Limits { bytes: 0, members: 0 }, source: PathBuf::new() }
    }

    /// Unpacks a zip file, or a tar archive that is plain or compressed with gzip or zstd, into an empty folder.
    pub fn archive(&mut self, archive: &Path, folder: &Path) -> Result<()> {
        self.source = archive.to_owned();
        self.archive_from(BufReader::with_capacity(BLOCK, File::open(archive).at("read", archive)?), folder)
    }

    /// As [`Self::archive`], from its bytes.
    pub fn archive_from(&mut self, mut bytes: impl BufRead + Seek, folder: &Path) -> Result<()> {
        let is_zip = bytes.fill_buf().at("read", &self.source)?.starts_with(ZIP);
        let links = if is_zip { self.zip(bytes, folder)? } else { self.tar(bytes, folder)? };
        links.iter().try_for_each(|(link, target)| self.link(&folder.join(link), &folder.join(target)))
    }

    fn zip(&mut self, bytes: impl Read + Seek, folder: &Path) -> Result<Vec<Link>> {
        const LONGEST_TARGET: u64 = 4096;
        let mut zip = zip::ZipArchive::new(bytes).map_err(|cause| self.damaged(&cause.into()))?;
        let mut links = Vec::new();
        for position in 0..zip.len() {
            self.spend(0, 1)?;
            let mut entry = zip.by_index(position).map_err(|cause| self.damaged(&cause.into()))?;
            // Some programs on Windows write its separator.
            let name = PathBuf::from(String::from_utf8_lossy(entry.name_raw()).replace('\\', "/"));
            let path = self.make_room(&name, folder)?;
            if entry.is_dir() {
                self.make_folders(folder, &path)?;
            } else if entry.is_symlink() {
                let mut target = String::new();
                (&mut entry)
                    .take(LONGEST_TARGET)
                    .read_to_string(&mut target)
                    .map_err(|cause| self.damaged(&cause))?;
                let target = inside(path.parent().unwrap_or(&path), target.as_ref());
                links.push(self.note_link(&name, path, target)?);
            } else {
                let size = entry.size();
                self.write_member(&mut entry, size, &folder.join(path))?;
            }
        }
        Ok(links)
    }

    fn tar(&mut self, bytes: impl BufRead, folder: &Path) -> Result<Vec<Link>> {
        let allowance = Cell::new(HEADER_BYTES);
        let mut tar = tar::Archive::new(Rationed { inner: self.decompress(bytes)?, allowance: &allowance });
        let mut links = Vec::new();
        for entry in tar.entries().map_err(|cause| self.damaged(&cause))? {
            let mut entry = entry.map_err(|cause| self.damaged(&cause))?;
            allowance.set(u64::MAX);
            links.extend(self.member(&mut entry, folder)?);
            allowance.set(HEADER_BYTES);
        }
        // The compressor's own checksum comes last.
        io::copy(&mut tar.into_inner(), &mut io::sink()).map_err(|cause| self.damaged(&cause))?;
        Ok(links)
    }

    /// Decompresses one `.zst` or `.gz` file to a new file.
    pub fn compressed_file(&mut self, packed: &Path, plain: &Path) -> Result<()> {
        self.source = packed.to_owned();
        let file = File::open(packed).at("read", packed)?;
        let mut decoder = decoder(packed, file).map_err(|cause| self.damaged(&cause))?;
        self.write_file(&mut decoder, plain).map(|_| ())
    }

    fn decompress<'a>(&self, mut bytes: impl BufRead + 'a) -> Result<Box<dyn Read + 'a>> {
        let start = bytes.fill_buf().at("read", &self.source)?;
        if let Some((_, format)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
            let message = format!(
                "{} is a {format} file; only zip, tar, tar.gz and tar.zst are read",
                self.source.display()
            );
            return Err(Code::ArchiveInvalid.error(message).hint("unpack it, and give the folder"));
        }
        Ok(match start {
            [] => return Err(self.damaged(&io::Error::other("it is empty"))),
            _ if start.starts_with(GZIP) => Box::new(flate2::bufread::MultiGzDecoder::new(bytes)),
            _ if start.starts_with(ZSTD) => {
                Box::new(zstd::Decoder::with_buffer(bytes).at("read", &self.source)?)
            }
            _ => Box::new(bytes),
        })
    }

    /// Makes a folder or a file; of a link, returns its place and its target.
    fn member(&mut self, entry: &mut tar::Entry<'_, impl Read>, folder: &Path) -> Result<Option<Link>> {
        self.spend(0, 1)?;
        let kind = entry.header().entry_type();
        if kind == EntryType::XGlobalHeader {
            return Ok(None);
        }
        if kind.is_file() && is_pax_sparse(entry) {
            return Err(self
                .damaged(&io::Error::other("it has sparse files in the pax format, which are not read"))
                .hint("unpack it, and give the folder"));
        }
        let name = entry.path().map_err(|cause| self.damaged(&cause))?.into_owned();
        let path = self.make_room(&name, folder)?;
        match kind {
            EntryType::Directory => self.make_folders(folder, &path)?,
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let size = entry.size();
                self.write_member(entry, size, &folder.join(&path))?;
            }
            EntryType::Symlink | EntryType::Link => {
                let base = path.parent().filter(|_| kind == EntryType::Symlink).unwrap_or(Path::new(""));
                let target = entry.link_name().ok().flatten().and_then(|target| inside(base, &target));
                return self.note_link(&name, path, target).map(Some);
            }
            _ => return Err(self.refusal(&name, "is neither a file, a folder nor a link")),
        }
        Ok(None)
    }

    /// Checks a member's name, and makes the folders above it. Returns its place within `folder`.
    fn make_room(&mut self, name: &Path, folder: &Path) -> Result<PathBuf> {
        let path = inside(Path::new(""), name)
            .filter(|_| !name.components().any(|part| part == Component::ParentDir));
        let path = path.ok_or_else(|| self.refusal(name, "leads out of the archive"))?;
        if path.components().count() > MOST_DEPTH {
            return Err(self.refusal(name, &format!("lies more than {MOST_DEPTH} folders deep")));
        }
        self.make_folders(folder, path.parent().unwrap_or(&path))?;
        Ok(path)
    }

    fn write_member(&mut self, content: &mut dyn Read, stated_size: u64, path: &Path) -> Result<()> {
        // Refused by its stated size, before any of it is read.
        self.check(self.used.bytes.saturating_add(stated_size), self.used.members)?;
        if self.write_file(content, path)? != stated_size {
            return Err(self.damaged(&ErrorKind::UnexpectedEof.into()));
        }
        Ok(())
    }

    /// `target` is `None` for a link that leads out.
    fn note_link(&mut self, name: &Path, path: PathBuf, target: Option<PathBuf>) -> Result<Link> {
        let target = target.ok_or_else(|| self.refusal(name, "is a link that leads out of the archive"))?;
        // Both names stay in memory until the end, so they are charged like contents.
        self.spend(64 * (path.as_os_str().len() + target.as_os_str().len()) as u64, 0)?;
        Ok((path, target))
    }

    fn make_folders(&mut self, folder: &Path, path: &Path) -> Result<()> {
        let missing = path.ancestors().take_while(|path| !folder.join(path).is_dir()).count();
        // One comes free with the member, which has been counted.
        self.spend(0, missing.saturating_sub(1) as u64)?;
        fs::create_dir_all(folder.join(path)).map_err(|cause| self.unwritable(&cause))
    }

    /// Copies `content` and returns its size. Blocks of zeros, of which traces can have many, become holes.
    fn write_file(&mut self, content: &mut dyn Read, path: &Path) -> Result<u64> {
        static ZEROS: [u8; BLOCK] = [0; BLOCK];
        let mut file = File::create(path).map_err(|cause| self.unwritable(&cause))?;
        let (mut block, mut size) = (Vec::with_capacity(BLOCK), 0);
        loop {
            block.clear();
            let count =
                content.take(BLOCK as u64).read_to_end(&mut block).map_err(|cause| self.damaged(&cause))?;
            if count == 0 {
                return file.set_len(size).map(|()| size).map_err(|cause| self.unwritable(&cause));
            }
            self.spend(count as u64, 0)?;
            size += count as u64;
            let written =
                if block == ZEROS { file.seek_relative(BLOCK as i64) } else { file.write_all(&block) };
            written.map_err(|cause| self.unwritable(&cause))?;
        }
    }

    /// A link to anything but a file is left out: what it leads to is there under its own name.
    fn link(&mut self, link: &Path, target: &Path) -> Result<()> {
        match fs::metadata(target) {
            Ok(file) if file.is_file() && !link.exists() => {
                self.spend(file.len(), 0)?;
                fs::hard_link(target, link).map_err(|cause| self.unwritable(&cause))
            }
            _ => Ok(()),
        }
    }

    fn spend(&mut self, bytes: u64, members: u64) -> Result<()> {
        self.used =
            Limits { bytes: self.used.bytes.saturating_add(bytes), members: self.used.members + members };
        self.check(self.used.bytes, self.used.members)
    }

    fn check(&self, bytes: u64, members: u64) -> Result<()> {
        let (limit, hint) = if bytes > self.limits.bytes {
            let limit = format!("{} MiB", thousands(self.limits.bytes >> 20));
            (limit, format!("if you trust it, raise {LIMIT_VARIABLE} or unpack it yourself"))
        } else if members > self.limits.members {
            (
                format!("{} members", thousands(self.limits.members)),
                "if you trust it, unpack it yourself".into(),
            )
        } else {
            return Ok(());
        };
        let message = format!("{} expands past the limit of {limit}", self.source.display());
        Err(Code::ArchiveTooLarge.error(message).hint(hint))
    }

    fn damaged(&self, cause: &io::Error) -> Error {
        // The tar crate quotes the bytes that it could not read.
        let cause: String = cause.to_string().chars().take_while(char::is_ascii).take(100).collect();
        let message =
            format!("{} is damaged, cut short or of another format: {cause}", self.source.display());
        Code::ArchiveInvalid.error(message).hint("copy it again, and compare its checksum")
    }

    fn refusal(&self, member: &Path, reason: &str) -> Error {
        let message =
            format!("{} is refused: its member {} {reason}", self.source.display(), member.display());
        Code::ArchiveUnsafe.error(message).hint("ask for an archive made by `att-launch package`")
    }

    fn unwritable(&self, cause: &io::Error) -> Error {
        use ErrorKind::{AlreadyExists, InvalidFilename, InvalidInput, IsADirectory, NotADirectory};
        match cause.kind() {
            AlreadyExists | InvalidFilename | InvalidInput | IsADirectory | NotADirectory => {
                self.damaged(&io::Error::other("a member's name is impossible, or clashes with another"))
            }
            _ => Error::io("unpack", &self.source, cause)
                .hint("set TMPDIR to a writable folder with enough room"),
        }
    }
}

/// The tar crate would give the map of such a file's holes as a part of its content.
fn is_pax_sparse(entry: &mut tar::Entry<'_, impl Read>) -> bool {
    let mut fields = entry.pax_extensions().into_iter().flatten().flatten().flatten();
    fields.any(|field| field.key_bytes().starts_with(b"GNU.sparse."))
}

/// Where `path` leads from `base`, unless that is absolute or above the top.
fn inside(base: &Path, path: &Path) -> Option<PathBuf> {
    let mut place = base.to_owned();
    for component in path.components() {
        match component {
            Component::Normal(name) => place.push(name),
            Component::CurDir => {}
            Component::ParentDir if place.pop() => {}
            _ => return None,
        }
    }
    Some(place)
}

/// Fails once more was read than its owner allowed.
struct Rationed<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance
            .set(left.ok_or_else(|| io::Error::other("it has over 1 MiB of headers or padding in a row"))?);
        Ok(count)
    }
}
