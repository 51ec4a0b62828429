//! What a path holds: raw traces by process, bundles, and a capture's other files.
//!
//! Every command that reads asks here, so all agree. Only names and sizes are looked at.

mod processes;
mod role;
mod walk;

use std::fs;
use std::path::{Path, PathBuf};

use att_model::{Code, Error, IoContext, Result};

pub use self::processes::{DispatchFiles, ProcessFiles};
use self::processes::{code_object_name, file_name, group};
pub use self::role::Role;
use self::walk::Folder;
use crate::layout::TraceFile;

/// A dispatch of a [`Scan`]: the position of its process, and its own in that.
pub type RawIndex = (usize, usize);

/// The files of the captures under one path.
#[derive(Debug, Clone, Default)]
pub struct Scan {
    /// The folder, with links resolved. For one trace file, the folder that holds it.
    pub root: PathBuf,
    /// One trace file was named, so its neighbours are not missed.
    pub is_one_file: bool,
    /// The processes that left a trace, by folder and prefix.
    pub processes: Vec<ProcessFiles>,
    /// The UI folders, by process, GPU and dispatch.
    pub ui_folders: Vec<PathBuf>,
    /// The files outside UI folders whose names give them no role. Their content may be a profiler's results.
    pub others: Vec<PathBuf>,
    /// What was passed over, and why.
    pub warnings: Vec<Error>,
    files: Vec<(Role, PathBuf)>,
}

impl Scan {
    /// Looks through a folder, or takes one trace file with the code objects beside it.
    pub fn of(path: &Path) -> Result<Self> {
        let path = path.canonicalize().at("read", path)?;
        if !path.is_dir() {
            return Self::of_trace(&path);
        }
        let walk = walk::walk(&path)?;
        let mut scan =
            Self { root: path, ui_folders: walk.ui_folders, warnings: walk.warnings, ..Self::default() };
        let has_usual_names =
            walk.folders.iter().flat_map(|folder| &folder.files).any(|file| has_usual_name(file));
        for folder in &walk.folders {
            scan.add(folder, has_usual_names);
        }
        Ok(scan)
    }

    fn of_trace(path: &PathBuf) -> Result<Self> {
        let folder = path.parent().filter(|_| role(path) == Some(Role::RawTrace)).ok_or_else(|| {
            Code::NotACapture
                .error(format!("{} is neither a folder nor an .att file", path.display()))
                .hint("give the folder that holds the .att and .out files")
        })?;
        let processes = group(folder, &[path], &walk::list(folder)?.0);
        Ok(Self { root: folder.to_owned(), is_one_file: true, processes, ..Self::default() })
    }

    fn add(&mut self, Folder { path, files }: &Folder, has_usual_names: bool) {
        // A trace with another name is a capture of its own if it has code beside it, or if there is no other.
        // Among traces with rocprofv3's names it is a copy, such as `x (1).att`.
        let has_code = files.iter().any(|file| code_object_name(&file_name(file)).is_some());
        let others_are_strays = files.iter().any(|file| has_usual_name(file)) || has_usual_names && !has_code;
        if !walk::is_ui_folder(path) {
            self.others.extend(files.iter().filter(|file| role(file).is_none()).cloned());
        }
        let mut traces = Vec::new();
        for file in files {
            let Some(role) = role(file) else { continue };
            if role == Role::RawTrace && others_are_strays && !has_usual_name(file) {
                let message = format!("{} is passed over: its name gives no dispatch", file.display());
                self.warnings.push(Code::StrayFile.error(message).hint("to read it alone, name that file"));
                continue;
            }
            if role == Role::RawTrace {
                traces.push(file);
            }
            if role == Role::Unfinished || has_bytes(file) {
                self.files.push((role, file.clone()));
            }
        }
        self.processes.extend(group(path, &traces, files));
    }

    /// The files with that role, by path. An empty file counts as absent.
    pub fn files(&self, role: Role) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(move |file| file.0 == role).map(|(_, path)| path.as_path())
    }

    /// Whether any file has that role.
    pub fn has(&self, role: Role) -> bool {
        self.files(role).next().is_some()
    }

    /// Whether anything of a thread trace is here, raw or decoded.
    pub fn has_thread_trace(&self) -> bool {
        !self.ui_folders.is_empty()
            || [Role::RawTrace, Role::Stats, Role::Sidecar].into_iter().any(|it| self.has(it))
    }

    /// Every raw dispatch, with its index and its process.
    pub fn dispatches(&self) -> impl Iterator<Item = (RawIndex, &ProcessFiles, &DispatchFiles)> {
        self.processes.iter().enumerate().flat_map(|(outer, process)| {
            process
                .dispatches
                .iter()
                .enumerate()
                .map(move |(inner, dispatch)| ((outer, inner), process, dispatch))
        })
    }

    /// One raw dispatch.
    pub fn dispatch(&self, (process, dispatch): RawIndex) -> &DispatchFiles {
        &self.processes[process].dispatches[dispatch]
    }

    /// The number of the nearest `pass_N` or `pmc_N` folder that holds a file, below the root.
    pub fn pass_of(&self, file: &Path) -> Option<u32> {
        file.strip_prefix(&self.root)
            .ok()?
            .ancestors()
            .find_map(|folder| pass_number(folder.file_name()?.to_str()?))
    }

    /// A path as it is shown: relative to the root, which itself is `.`.
    pub fn relative(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy() {
            text if text.is_empty() => ".".into(),
            text => text.into_owned(),
        }
    }
}

fn role(path: &Path) -> Option<Role> {
    Role::of(&file_name(path))
}

/// Whether it is a trace that is named as rocprofv3 names them.
fn has_usual_name(path: &Path) -> bool {
    TraceFile::parse(&file_name(path)).is_some()
}

/// Whether it is a file that is not empty.
pub fn has_bytes(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0)
}

/// The number in the name of a folder such as `pass_2` or `pmc_2`.
pub fn pass_number(name: &str) -> Option<u32> {
    name.strip_prefix("pass_").or_else(|| name.strip_prefix("pmc_"))?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn capture_of(files: &[&str]) -> (tempfile::TempDir, Scan) {
        let root = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| root.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let capture = Scan::of(root.path()).unwrap();
        (root, capture)
    }

    fn engines(dispatch: &DispatchFiles) -> (u64, Vec<u32>) {
        (dispatch.name.dispatch, dispatch.traces.keys().copied().collect())
    }

    #[test]
    fn processes_that_share_a_folder_keep_their_own_code_objects() {
        let (_root, capture) = capture_of(&[
            "node/7_300_shader_engine_10_12.att",
            "node/7_300_shader_engine_2_12.att",
            "node/7_300_shader_engine_2_12.att.zst",
            "node/7_300_shader_engine_0_9.att",
            "node/7_gfx942_code_object_id_1.out",
            "node/8_300_shader_engine_0_9.att",
            "node/8_gfx942_code_object_id_2.out",
            ".att-partial-x/9_300_shader_engine_0_9.att",
        ]);
        let [first, second] = &capture.processes[..] else { panic!("{capture:?}") };
        assert_eq!(
            first.dispatches.iter().map(engines).collect::<Vec<_>>(),
            [(9, vec![0]), (12, vec![2, 10])]
        );
        assert_eq!(first.dispatches[1].traces[&2].extension().unwrap(), "att");
        assert_eq!(first.code_objects[&1].1.as_deref(), Some("gfx942"));
        assert_eq!(
            [first, second].map(|process| process.code_objects.keys().copied().collect::<Vec<_>>()),
            [[1], [2]]
        );
    }

    #[test]
    fn renamed_files_are_read_as_the_viewer_reads_them() {
        let (_root, capture) = capture_of(&["se3.att", "gemm.ATT", "kernel_4.hsaco", "a.out"]);
        assert_eq!(engines(&capture.processes[0].dispatches[0]), (0, vec![0, 3]));
        assert_eq!(capture.processes[0].code_objects.keys().collect::<Vec<_>>(), [&4]);
    }
}
