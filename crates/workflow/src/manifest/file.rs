//! The manifest on disk. In a root that ranks share, each writes a part, and the whole is made of those.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use att_capture::layout::{MANIFEST, RANK_MANIFEST_PREFIX};
use att_model::{IoContext, Result, partial_file};

use super::{Manifest, Remark};
use crate::root::Root;

impl Manifest {
    /// Writes it into its root. In a shared root it is one part, and the whole is made anew from the parts.
    pub fn write(&self, root: &Root) -> Result<()> {
        replace(&root.manifest_path(), &self.json())?;
        if root.shared.is_none() || self.returncode.is_none() {
            return Ok(());
        }
        // Another rank may finish between the reading and the writing, so the parts are read again.
        let mut written = String::new();
        loop {
            let whole = Self::from_parts(&root.path)?.json();
            if whole == written {
                return Ok(());
            }
            replace(&root.path.join(MANIFEST), &whole)?;
            written = whole;
        }
    }

    /// Why the job that shares `root` failed, once the launchers of all its ranks are done.
    ///
    /// `mpirun` kills the other ranks when one exits with a failure, so only the last may report one.
    pub fn job_failure(root: &Path) -> Result<Option<Remark>> {
        let whole = Self::from_parts(root)?;
        Ok(whole.error.filter(|_| whole.returncode.is_some()))
    }

    /// The whole of a shared root. It has no `returncode` while a rank is at work.
    fn from_parts(root: &Path) -> Result<Self> {
        let mut parts = BTreeMap::new();
        for entry in fs::read_dir(root).at("read", root)?.flatten() {
            if let Some(rank) = rank_of_part(&entry.file_name().to_string_lossy()) {
                // A rank that has only just joined has an empty file.
                parts.insert(rank, Self::read(&entry.path()));
            }
        }
        let all_done = parts.values().all(|part| part.as_ref().is_some_and(|part| part.returncode.is_some()));
        let some_traced = parts.values().flatten().any(Self::has_data);
        let mut parts = parts.into_values().flatten().map(|mut part| {
            // Not every rank need launch the kernel.
            if some_traced && !part.has_data() && part.returncode == Some(0) {
                part.warnings.extend(part.error.take());
            }
            part
        });
        let mut whole = parts.next().unwrap_or_default();
        parts.for_each(|part| whole.absorb(part));
        Ok(Self { returncode: whole.returncode.filter(|_| all_done), ..whole })
    }

    fn has_data(&self) -> bool {
        !self.dispatches.is_empty() || self.processes.iter().any(|process| !process.records.is_empty())
    }

    /// The manifest in a file, if it holds one.
    pub(crate) fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }

    /// With sorted keys.
    fn json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }
}

fn rank_of_part(file_name: &str) -> Option<u32> {
    file_name.strip_prefix(RANK_MANIFEST_PREFIX)?.strip_suffix(".json")?.parse().ok()
}

/// A reader sees the old text or the new, and never a part.
fn replace(path: &Path, text: &str) -> Result<()> {
    let (mut file, _in_use) = partial_file(&path.with_file_name("")).at("write", path)?;
    file.write_all(text.as_bytes()).at("write", path)?;
    file.persist(path).map(drop).map_err(std::io::Error::from).at("write", path)
}
