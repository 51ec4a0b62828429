//! Finds the source files that the debug information names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use att_bundle::names::BundleName;
use att_model::CodeTable;

use crate::dispatch::Dispatch;

/// A larger file is no source that anyone reads beside a listing.
const LARGEST: u64 = 16 << 20;

pub(crate) struct SourceFiles {
    /// Copies that an earlier decode took. They show the source as it was when the kernel ran.
    snapshots: BTreeMap<String, PathBuf>,
    /// Where a relative path may start.
    bases: Vec<PathBuf>,
    /// The user's folders, in which any tail of a path may lie.
    chosen: Vec<PathBuf>,
}

impl SourceFiles {
    /// `folders` may hold an earlier bundle of the dispatch.
    pub fn new(dispatch: &Dispatch, table: &CodeTable, folders: &[&Path], chosen: &[PathBuf]) -> Self {
        let name = BundleName { agent: dispatch.raw.info.agent, dispatch: dispatch.raw.info.dispatch_id };
        let folders = || folders.iter().copied().chain([dispatch.process.raw.folder.as_path()]);
        let snapshots =
            folders().flat_map(|folder| att_bundle::snapshots::read(&folder.join(name.folder()))).collect();
        let compiled_in =
            dispatch.code_objects(table).into_iter().flat_map(|(_, object)| object.compilation_folders());
        let bases = compiled_in.chain([PathBuf::new()]).chain(folders().map(Path::to_owned)).collect();
        Self { snapshots, bases, chosen: chosen.to_vec() }
    }

    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        let tails = || {
            [path]
                .into_iter()
                .chain(path.match_indices('/').map(|(at, _)| &path[at + 1..]))
                .filter(|tail| !tail.starts_with('/'))
        };
        let chosen = self.chosen.iter().flat_map(|folder| tails().map(|tail| folder.join(tail)));
        let mut places = chosen
            .chain(self.snapshots.get(path).cloned())
            .chain(self.bases.iter().map(|base| base.join(path)));
        // Files under /proc claim to be empty, and some never end.
        let is_source = |place: &PathBuf| {
            fs::metadata(place).is_ok_and(|facts| facts.is_file() && (1..=LARGEST).contains(&facts.len()))
        };
        fs::read(places.find(is_source)?).ok()
    }

    /// The files that `table` names and that can be found, by path.
    pub fn read_all(&self, table: &CodeTable) -> Vec<(String, Vec<u8>)> {
        let paths: BTreeSet<&str> =
            table.rows.iter().flat_map(|row| row.frames()).map(|frame| frame.path).collect();
        paths.into_iter().filter_map(|path| Some((path.to_owned(), self.read(path)?))).collect()
    }
}
