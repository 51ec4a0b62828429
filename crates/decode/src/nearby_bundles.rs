//! Finds the bundles near a process's raw files, whose source copies a later decode can use.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use att_bundle::names::{self, BundleName};

use crate::RawProcess;

/// The UI folders with source copies in a process's folder and in the root above it.
pub(crate) struct NearbyBundles {
    /// Those whose name gives their dispatch, with or without a note after it.
    named: BTreeMap<BundleName, Vec<PathBuf>>,
    renamed: Vec<PathBuf>,
}

impl NearbyBundles {
    pub fn find(process: &RawProcess) -> Self {
        let mut bundles = Self { named: BTreeMap::new(), renamed: Vec::new() };
        let folder = process.folder.canonicalize().unwrap_or_default();
        for level in folder.ancestors().take(2) {
            let entries = fs::read_dir(level).into_iter().flatten().flatten().map(|entry| entry.path());
            for path in BTreeSet::from_iter(entries.filter(|path| path.join(names::SNAPSHOTS).is_file())) {
                match path.file_name().and_then(|name| BundleName::parse(name.to_str()?)) {
                    Some(name) => bundles.named.entry(name).or_default().push(path),
                    None => bundles.renamed.push(path),
                }
            }
        }
        bundles
    }

    /// Those of one dispatch. A renamed one counts where the dispatch's CSV has lost its folder.
    pub fn of(&self, name: BundleName) -> impl Iterator<Item = PathBuf> {
        let was_here = move |path: &&PathBuf| {
            path.with_file_name(name.stats_csv()).exists() && !path.with_file_name(name.folder()).exists()
        };
        self.named.get(&name).into_iter().flatten().chain(self.renamed.iter().filter(was_here)).cloned()
    }
}
