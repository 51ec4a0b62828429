//! The temporary folder of one input, and the way back from its paths to the user's.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use att_decode::Originals;
use att_formats::archive::{Limits, Unpacker};
use att_model::{Error, InUse, IoContext, Result, create_in_use, lock, sweep};
use tempfile::TempDir;

const PREFIX: &str = ".att-launch-unpacked-";

/// Makes its folder only once something must be unpacked, and removes it when dropped.
#[derive(Debug, Default)]
pub struct Scratch(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    folder: Option<(TempDir, InUse)>,
    /// An archive's, whose `.zst` members count against its limit too.
    unpacker: Option<Unpacker>,
    /// Where each archive or `.zst` file was unpacked.
    places: BTreeMap<PathBuf, PathBuf>,
}

impl Scratch {
    /// Returns the archive's top folder, or one that holds its members if it has no single top.
    pub fn unpack_archive(&self, archive: &Path) -> Result<PathBuf> {
        let mut state = lock(&self.0);
        let name = archive.file_name().unwrap_or_default().to_string_lossy();
        let stem = name
            .trim_end_matches(".zip")
            .split(".tar")
            .next()
            .filter(|stem| !stem.trim_matches('.').is_empty());

        let folder = state.new_folder()?.join(stem.unwrap_or("archive"));
        fs::create_dir(&folder).at("create", &folder)?;
        state.unpacker.insert(unpacker_for(archive)?).archive(archive, &folder)?;

        let entries = fs::read_dir(&folder).at("read", &folder)?.flatten();
        let is_of_macos = |name: &[u8]| name.starts_with(b"._") || name == b"__MACOSX";
        let visible: Vec<_> =
            entries.filter(|entry| !is_of_macos(entry.file_name().as_encoded_bytes())).collect();
        let top = match &visible[..] {
            [only] if only.path().is_dir() => only.path(),
            _ => folder,
        };
        state.places.insert(archive.to_owned(), top.clone());
        Ok(top)
    }

    /// A new, empty folder.
    pub fn new_folder(&self) -> Result<PathBuf> {
        lock(&self.0).new_folder()
    }

    /// Points `path` to a plain copy if it is compressed.
    pub fn unpack_file(&self, path: &mut PathBuf) -> Result<()> {
        if !att_capture::layout::is_compressed(path) {
            return Ok(());
        }
        let mut state = lock(&self.0);
        if !state.places.contains_key(path) {
            let plain = state.new_folder()?.join(path.file_stem().unwrap_or_default());
            match &mut state.unpacker {
                Some(unpacker) => unpacker.compressed_file(path, &plain)?,
                None => unpacker_for(path)?.compressed_file(path, &plain)?,
            }
            state.places.insert(path.clone(), plain);
        }
        *path = state.places[path].clone();
        Ok(())
    }

    /// Names a file of an archive `ARCHIVE/member`, and a plain copy by its `.zst` file.
    pub fn explain(&self, error: Error) -> Error {
        Error { message: self.originals().named_in(&error.message), ..error }
    }

    /// Of all that has been unpacked so far.
    pub fn originals(&self) -> Originals {
        let state = lock(&self.0);
        let mut copies: Vec<_> =
            state.places.iter().map(|(origin, place)| (place.clone(), origin.clone())).collect();
        // A copy may be of an archive's member, so folders come last.
        copies.sort_by_cached_key(|(place, _)| place.is_dir());
        Originals(copies)
    }
}

impl State {
    fn new_folder(&mut self) -> Result<PathBuf> {
        let no_room = |cause| {
            Error::io("write in", &std::env::temp_dir(), &cause)
                .hint("set TMPDIR to a writable folder with enough room")
        };
        let (top, _) = match &mut self.folder {
            Some(top) => top,
            none => {
                sweep(&std::env::temp_dir(), PREFIX);
                let mut builder = tempfile::Builder::new();
                builder.prefix(PREFIX).permissions(Permissions::from_mode(0o700));
                none.insert(create_in_use(|| builder.tempdir()).map_err(no_room)?)
            }
        };
        let folder = tempfile::Builder::new().prefix("").tempdir_in(top.path()).map_err(no_room)?;
        folder.keep().canonicalize().map_err(no_room)
    }
}

fn unpacker_for(packed: &Path) -> Result<Unpacker> {
    Limits::for_packed_size(fs::metadata(packed).at("read", packed)?.len()).map(Unpacker::new)
}
