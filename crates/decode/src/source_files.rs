//! Finds the source files that the debug information names.
//!
//! Anyone may have sent the capture, and what is found goes into bundles and pages that are passed on.
//! So a path in the debug information is followed on this machine only while the capture is taken here,
//! or to a file whose MD5 shows that the sender has it already.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use att_bundle::names::BundleName;
use att_model::{CodeTable, Origin};
use att_rocm::CodeObject;
use md5::{Digest, Md5};
use serde::Serialize;

use crate::dispatch::Dispatch;
use crate::nearby_bundles::NearbyBundles;

/// A larger file is no source that anyone reads beside a listing.
const LARGEST: u64 = 16 << 20;

/// The endings of the languages that kernels are written in.
const SOURCE_ENDINGS: [&str; 20] = [
    "c", "cc", "cl", "cpp", "cu", "cuh", "cxx", "f", "f90", "h", "hip", "hpp", "hxx", "inc", "inl", "ll",
    "mlir", "py", "rs", "s",
];

/// A source file that went into a bundle.
#[derive(Debug, Clone, Serialize)]
pub struct CopiedSource {
    /// As the debug information names it.
    pub path: String,
    /// The file that was read.
    #[serde(serialize_with = "att_model::serialize_path")]
    pub from: PathBuf,
}

/// The source files of a listing.
#[derive(Default)]
pub(crate) struct Sources {
    pub found: Vec<(CopiedSource, Vec<u8>)>,
    pub missing: Vec<String>,
}

pub(crate) struct SourceFiles<'a> {
    dispatch: &'a Dispatch,
    objects: Vec<&'a CodeObject>,
    /// The copies in the dispatch's bundles. They show the source as it was when the kernel ran.
    snapshots: Vec<BTreeMap<String, PathBuf>>,
    /// Where a relative path may start.
    bases: Vec<PathBuf>,
    /// The user's folders, in which any tail of a path may lie.
    chosen: &'a [PathBuf],
}

impl<'a> SourceFiles<'a> {
    /// `folders` may hold an earlier bundle of the dispatch.
    pub fn new(dispatch: &'a Dispatch, table: &CodeTable, folders: &[&Path], chosen: &'a [PathBuf]) -> Self {
        let name = BundleName {
            agent: dispatch.raw.info.gpu.handle,
            dispatch: dispatch.raw.info.launch.dispatch_id,
        };
        let process = &dispatch.process;
        let nearby = process.nearby_bundles.get_or_init(|| NearbyBundles::find(&process.raw));
        let bundles = folders.iter().map(|folder| folder.join(name.folder())).chain(nearby.of(name));
        let objects: Vec<_> = dispatch.code_objects(table).into_iter().map(|(_, object)| object).collect();

        let mut bases: Vec<_> = objects.iter().flat_map(|object| object.compilation_folders()).collect();
        bases.push(PathBuf::new());
        bases.extend(folders.iter().map(|folder| folder.to_path_buf()));
        bases.push(process.raw.folder.clone());
        let snapshots = bundles.map(|folder| att_bundle::snapshots::read(&folder)).collect();
        Self { dispatch, objects, snapshots, bases, chosen }
    }

    /// Takes the copies in these bundles too.
    pub fn with_copies_in(mut self, bundles: &[PathBuf]) -> Self {
        self.snapshots.extend(bundles.iter().map(|folder| att_bundle::snapshots::read(folder)));
        self
    }

    /// The file that may stand for `path`, with its content.
    pub fn read(&self, path: &str) -> Option<(PathBuf, Vec<u8>)> {
        let digests: Vec<_> = self.objects.iter().flat_map(|object| object.source_digests(path)).collect();
        let has_digest = !digests.is_empty();
        let mut places = in_chosen_folders(path, self.chosen, has_digest);
        places.extend(self.snapshots.iter().filter_map(|copies| copies.get(path).cloned()));
        if has_digest || self.ran_here(path) {
            places.extend(self.bases.iter().map(|base| base.join(path)));
        }
        places.into_iter().find_map(|place| {
            let bytes = read_source(&place)?;
            let is_the_kernels = !has_digest || digests.contains(&Md5::digest(&bytes).into());
            is_the_kernels.then_some((place, bytes))
        })
    }

    /// The files that `table` names, by path.
    pub fn read_all(&self, table: &CodeTable) -> Sources {
        let paths: BTreeSet<&str> =
            table.rows.iter().flat_map(|row| row.frames()).map(|frame| frame.path).collect();
        let mut sources = Sources::default();
        for path in paths {
            match self.read(path) {
                Some((from, bytes)) => {
                    sources.found.push((CopiedSource { path: path.to_owned(), from }, bytes))
                }
                None => sources.missing.push(path.to_owned()),
            }
        }
        sources
    }

    /// Whether the user has just run the code that names `path`, and so vouches for it.
    fn ran_here(&self, path: &str) -> bool {
        // A recording that is replayed here may be anyone's, so it gets nothing but source code.
        let ending = Path::new(path).extension().unwrap_or_default().to_ascii_lowercase();
        let is_source_code = SOURCE_ENDINGS.iter().any(|known| ending == *known);
        self.dispatch.process.raw.live
            && (self.dispatch.raw.info.origin == Origin::Hardware || is_source_code)
    }
}

/// The text of a source file from the user's folders, for a listing that has no debug information to check it by.
pub fn source_in_folders(path: &str, folders: &[PathBuf]) -> Option<String> {
    let bytes = in_chosen_folders(path, folders, false).iter().find_map(|place| read_source(place))?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The files under a `--source-dir` that end as `path` does, the longest match first.
fn in_chosen_folders(path: &str, chosen: &[PathBuf], has_digest: bool) -> Vec<PathBuf> {
    let tails = [path].into_iter().chain(path.match_indices('/').map(|(at, _)| &path[at + 1..]));
    let tails: Vec<_> = tails.filter(|tail| !tail.starts_with('/')).collect();
    let mut places = Vec::new();
    for folder in chosen.iter().filter_map(|folder| folder.canonicalize().ok()) {
        // With `..` and links resolved, as either could lead out of the folder.
        for place in tails.iter().filter_map(|tail| folder.join(tail).canonicalize().ok()) {
            let Ok(inside) = place.strip_prefix(&folder) else { continue };
            // A project keeps its secrets in hidden files, such as `.env` and `.git/config`.
            let is_hidden = inside.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
            if has_digest || !is_hidden {
                places.push(place);
            }
        }
    }
    places
}

fn read_source(place: &Path) -> Option<Vec<u8>> {
    // Files under /proc claim to be empty, and some never end.
    fs::metadata(place).ok().filter(|facts| facts.is_file() && (1..=LARGEST).contains(&facts.len()))?;
    fs::read(place).ok()
}
