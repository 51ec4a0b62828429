//! Which of a capture's files lie in a folder, judged by their names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use att_bundle::names::{self, BundleName};
use att_capture::layout::{CodeObjectFile, JOURNAL, TraceFile};
use att_model::{Error, IoContext, Result};
use walkdir::WalkDir;

use crate::RawNote;

/// What a file or a folder is to a capture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A `.att` or `.att.zst`.
    RawTrace,
    /// A `.out`.
    CodeObject,
    /// A `*_results.db`.
    Database,
    /// A stats CSV.
    Stats,
    /// An [`att_bundle::Sidecar`].
    Sidecar,
    /// The tool's journal.
    Journal,
    /// A [`RawNote`].
    RawNote,
    /// What interrupted work has left.
    Unfinished,
}

impl Role {
    /// The role of an entry with that name, if it has one.
    pub fn of(name: &str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        let between = |start: &str, end: &str| name.starts_with(start) && name.ends_with(end);
        Some(match name {
            _ if name.starts_with(names::PARTIAL_PREFIX) => Self::Unfinished,
            // macOS adds such a twin to each file that it copies or packs.
            _ if name.starts_with("._") => return None,
            JOURNAL => Self::Journal,
            RawNote::FILE => Self::RawNote,
            _ if lower.ends_with(".att") || lower.ends_with(".att.zst") => Self::RawTrace,
            _ if CodeObjectFile::parse(name).is_some() => Self::CodeObject,
            _ if name.ends_with(att_rocpd::FILE_SUFFIX) => Self::Database,
            _ if between("stats_ui_output_", ".csv") => Self::Stats,
            _ if between("att_info_agent_", ".json") => Self::Sidecar,
            _ => return None,
        })
    }
}

/// The files of a capture, at any depth below one folder. Empty files count as absent.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    /// The folder, with links resolved.
    pub root: PathBuf,
    /// The UI folders by process, GPU and dispatch; the root alone if it is one.
    pub ui_folders: Vec<PathBuf>,
    files: Vec<(Role, PathBuf)>,
    /// The raw traces by dispatch, then by their folder and prefix.
    raw: BTreeMap<BundleName, BTreeMap<(PathBuf, String), Vec<PathBuf>>>,
}

impl Contents {
    /// Looks through a folder. Links to folders are followed only if they lead to a UI folder.
    pub fn find(root: &Path) -> Result<Self> {
        let root = root.canonicalize().at("read", root)?;
        let mut contents = Self { root: root.clone(), ..Self::default() };
        let mut entries = WalkDir::new(&root).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.map_err(|cause| {
                let path = cause.path().unwrap_or(&root).to_owned();
                Error::io("read", &path, &cause.into())
            })?;
            let role = Role::of(&entry.file_name().to_string_lossy());
            let is_ui =
                role != Some(Role::Unfinished) && !entry.file_type().is_file() && is_ui_folder(entry.path());
            if entry.file_type().is_dir() && (is_ui || role == Some(Role::Unfinished)) {
                entries.skip_current_dir();
            }
            match role {
                _ if is_ui => contents.ui_folders.push(entry.into_path()),
                Some(role) if role == Role::Unfinished || has_bytes(entry.path()) => {
                    contents.add(role, entry.into_path())
                }
                _ => {}
            }
        }
        contents.ui_folders.sort_by_cached_key(|path| (path.parent().map(Path::to_owned), bundle_name(path)));
        Ok(contents)
    }

    fn add(&mut self, role: Role, path: PathBuf) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let (Some(trace), Some(folder)) = (TraceFile::parse(&name), path.parent()) {
            let dispatch = self.raw.entry(BundleName { agent: trace.agent, dispatch: trace.dispatch_id });
            dispatch.or_default().entry((folder.to_owned(), trace.prefix)).or_default().push(path.clone());
        }
        self.files.push((role, path));
    }

    /// The files with that role, by path.
    pub fn files(&self, role: Role) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(move |file| file.0 == role).map(|(_, path)| path.as_path())
    }

    /// Whether any file has that role.
    pub fn has(&self, role: Role) -> bool {
        self.files(role).next().is_some()
    }

    /// The UI folders, then the places of those of which only a CSV or a sidecar is here.
    pub fn bundle_places(&self) -> Vec<PathBuf> {
        let implied = |path: &Path| {
            let name = path.file_name()?.to_str()?.replacen("att_info_", "ui_output_", 1);
            Some(path.with_file_name(BundleName::parse(name.trim_start_matches("stats_"))?.folder()))
        };
        // A folder with a note after its name still stands for its dispatch.
        let present =
            self.ui_folders.iter().filter_map(|path| Some(path.with_file_name(bundle_name(path)?.folder())));
        let present: BTreeSet<_> = present.collect();
        let implied: BTreeSet<_> =
            self.files(Role::Stats).chain(self.files(Role::Sidecar)).filter_map(implied).collect();
        self.ui_folders.iter().chain(implied.difference(&present)).cloned().collect()
    }

    /// The raw traces of each dispatch of each process.
    pub fn raw_dispatches(&self) -> impl Iterator<Item = (BundleName, &[PathBuf])> {
        self.raw.iter().flat_map(|(&name, processes)| processes.values().map(move |files| (name, &files[..])))
    }

    /// The raw traces from which a UI folder was made, if they are here.
    ///
    /// Forks share their ids, so of several candidates it is the nearest one at or below the folder's level.
    pub fn raw_traces_of(&self, ui_folder: &Path) -> Option<&[PathBuf]> {
        let processes = self.raw.get(&bundle_name(ui_folder)?)?;
        let level = ui_folder.parent()?;
        let below = processes.iter().filter(|((folder, _), _)| folder.starts_with(level));
        let nearest = below.min_by_key(|((folder, _), _)| folder.components().count());
        let only = processes.iter().next().filter(|_| processes.len() == 1);
        nearest.or(only).map(|(_, files)| &files[..])
    }

    /// A path as it is shown: relative to the root, which itself is `.`.
    pub fn relative(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy() {
            text if text.is_empty() => ".".into(),
            text => text.into_owned(),
        }
    }
}

/// The GPU and dispatch that a UI folder's name gives.
pub fn bundle_name(ui_folder: &Path) -> Option<BundleName> {
    BundleName::parse(ui_folder.file_name()?.to_str()?)
}

/// Whether a UI folder holds more than source snapshots, which is all that `package --raw` keeps of it.
pub fn is_decoded(ui_folder: &Path) -> bool {
    let Ok(entries) = fs::read_dir(ui_folder) else { return true };
    let mut files = entries.flatten().peekable();
    files.peek().is_none() || files.any(|file| !is_snapshot(&file.file_name().to_string_lossy()))
}

/// Whether a file of a UI folder is a source copy, or their list.
pub fn is_snapshot(name: &str) -> bool {
    name == names::SNAPSHOTS || name.starts_with("source_")
}

fn is_ui_folder(path: &Path) -> bool {
    let has = |name| path.join(name).is_file();
    has(names::INDEX)
        || (has(names::CODE) && has(names::OCCUPANCY))
        || (bundle_name(path).is_some() && path.is_dir())
}

pub(crate) fn has_bytes(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0)
}
