//! rocprofv3's layout, in which the names of a process's files start alike, and others may lie among them.

use std::path::{Path, PathBuf};

use super::{CodeObjectFile, JOURNAL, TraceFile};

/// Ends the name of the process's own folder, which holds its journal and its records.
const OWN_FOLDER: &str = "_capture";

/// Where the files of one process lie, and what their names start with.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Prefix {
    /// Their folder.
    pub folder: PathBuf,
    /// What stands before the `_` in each name.
    pub name: String,
}

impl Prefix {
    /// That of rocprofv3's `-d` and `-o`, both expanded. The second may hold folders, and be absolute.
    pub fn new(output: &Path, path_prefix: &str) -> Self {
        let (folders, name) = path_prefix.split_at(path_prefix.rfind('/').map_or(0, |slash| slash + 1));
        Self { folder: output.join(folders).components().collect(), name: name.to_owned() }
    }

    /// The one whose [`Self::own_folder`] has this path.
    pub fn of_own_folder(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?.strip_suffix(OWN_FOLDER)?;
        Some(Self { folder: path.parent()?.to_owned(), name: name.to_owned() })
    }

    /// The path of the file whose name goes on with `_` and `rest`.
    pub fn file(&self, rest: &str) -> PathBuf {
        self.folder.join(format!("{}_{rest}", self.name))
    }

    /// The folder for what rocprofv3 does not have: the journal and the records.
    pub fn own_folder(&self) -> PathBuf {
        self.folder.join(format!("{}{OWN_FOLDER}", self.name))
    }

    /// The folder for bundles whose names another process has too, as forks do.
    pub fn bundles_apart(&self) -> PathBuf {
        self.folder.join(format!("process-{}", self.name))
    }

    /// The folder with the process's journal, in either layout.
    pub fn journal_folder(&self) -> Option<PathBuf> {
        [self.own_folder(), self.folder.clone()].into_iter().find(|folder| folder.join(JOURNAL).is_file())
    }

    /// Whether a file of that name is a trace or a code object with this very prefix.
    pub fn has_raw_file(&self, file_name: &str) -> bool {
        TraceFile::parse(file_name).is_some_and(|trace| trace.prefix == self.name)
            || CodeObjectFile::parse(file_name).is_some_and(|object| object.prefix == self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folders_in_a_prefix_are_joined_as_rocprofv3_joins_them() {
        for (path_prefix, file) in [
            ("run", "/out/run_results.db"),
            ("./host/7", "/out/host/7_results.db"),
            ("/else/run", "/else/run_results.db"),
            ("sub/", "/out/sub/_results.db"),
        ] {
            let prefix = Prefix::new("/out".as_ref(), path_prefix);
            assert_eq!(prefix.file("results.db").to_str(), Some(file));
            assert_eq!(Prefix::of_own_folder(&prefix.own_folder()), Some(prefix));
        }
    }

    #[test]
    fn a_prefix_has_no_files_of_a_longer_one() {
        let has = |name| Prefix::new(".".as_ref(), "run").has_raw_file(name);
        let own = ["run_7_shader_engine_0_1.att", "run_gfx942_code_object_id_1.out"];
        let others = ["run_2_7_shader_engine_0_1.att", "run_2_gfx942_code_object_id_1.out", "run_notes.txt"];
        assert_eq!((own.map(has), others.map(has)), ([true; 2], [false; 3]));
    }
}
