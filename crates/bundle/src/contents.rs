//! Which of a capture's files lie in a folder, judged by their names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::names::{self, BundleName, is_bundle_file};
use att_capture::layout::{CodeObjectFile, JOURNAL, TraceFile};
use att_model::{Error, IoContext, Result};
use walkdir::{DirEntry, WalkDir};

use crate::RawNote;

/// Far below where any capture keeps its files, and a bound on looking through the wrong folder.
const DEEPEST: usize = 8;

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
    /// An [`crate::Sidecar`].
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
            _ if name.starts_with(att_model::PARTIAL_PREFIX) => Self::Unfinished,
            // Among them are the `._` twins that macOS adds to what it copies or packs.
            _ if name.starts_with('.') => return None,
            JOURNAL => Self::Journal,
            RawNote::FILE => Self::RawNote,
            _ if lower.ends_with(".att") || lower.ends_with(".att.zst") => Self::RawTrace,
            _ if CodeObjectFile::parse(name).is_some() => Self::CodeObject,
            _ if name.ends_with(att_formats::rocpd::FILE_SUFFIX) => Self::Database,
            _ if between("stats_ui_output_", ".csv") => Self::Stats,
            _ if between("att_info_agent_", ".json") => Self::Sidecar,
            _ => return None,
        })
    }
}

/// The files of a capture, in and below one folder. Empty files count as absent.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    /// The folder, with links resolved.
    pub root: PathBuf,
    /// The UI folders by process, GPU and dispatch; the root alone if it is one.
    pub ui_folders: Vec<PathBuf>,
    /// The folders that could not be looked through.
    pub unreadable: Vec<Error>,
    files: Vec<(Role, PathBuf)>,
    /// The raw traces by dispatch, then by their folder and prefix.
    raw: BTreeMap<BundleName, BTreeMap<(PathBuf, String), Vec<PathBuf>>>,
}

impl Contents {
    /// Looks through a folder, hidden entries apart. Links to folders are followed only to a UI folder.
    pub fn find(root: &Path) -> Result<Self> {
        let root = root.canonicalize().and_then(|root| fs::read_dir(&root).map(|_| root)).at("read", root)?;
        let mut contents = Self { root: root.clone(), ..Self::default() };
        let mut entries = WalkDir::new(&root).max_depth(DEEPEST).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if !contents.add(&entry) && entry.file_type().is_dir() => {
                    entries.skip_current_dir()
                }
                Ok(_) => {}
                Err(cause) => {
                    let path = cause.path().unwrap_or(&root).to_owned();
                    contents.unreadable.push(Error::io("read", &path, &cause.into()));
                }
            }
        }
        contents.ui_folders.sort_by_cached_key(|path| (path.parent().map(Path::to_owned), bundle_name(path)));
        Ok(contents)
    }

    /// Returns whether there may be more to find inside the entry.
    fn add(&mut self, entry: &DirEntry) -> bool {
        let (name, path) = (entry.file_name().to_string_lossy(), entry.path());
        match Role::of(&name).filter(|_| entry.depth() > 0) {
            Some(role) if role == Role::Unfinished || has_bytes(path) => {
                if let (Role::RawTrace, Some(folder)) = (role, path.parent()) {
                    // Decoding takes traces with other names for dispatch 0.
                    let (prefix, agent, dispatch) = TraceFile::parse(&name)
                        .map_or_else(Default::default, |trace| {
                            (trace.prefix, trace.agent, trace.dispatch_id)
                        });
                    let processes = self.raw.entry(BundleName { agent, dispatch }).or_default();
                    processes.entry((folder.to_owned(), prefix)).or_default().push(path.to_owned());
                }
                self.files.push((role, path.to_owned()));
            }
            _ if entry.file_type().is_file() || (entry.depth() > 0 && name.starts_with('.')) => {}
            _ if is_ui_folder(path) => self.ui_folders.push(path.to_owned()),
            _ => return true,
        }
        false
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
        // A CSV far from any trace or bundle is a copy that someone keeps.
        let traces = self.files(Role::RawTrace).flat_map(Path::ancestors);
        let levels: BTreeSet<_> =
            traces.chain(self.ui_folders.iter().filter_map(|path| path.parent())).collect();
        let stats =
            self.files(Role::Stats).filter(|path| path.parent().is_some_and(|level| levels.contains(level)));
        let implied: BTreeSet<_> = stats.chain(self.files(Role::Sidecar)).filter_map(implied).collect();
        self.ui_folders.iter().chain(implied.difference(&present)).cloned().collect()
    }

    /// The raw traces of each dispatch of each process.
    pub fn raw_dispatches(&self) -> impl Iterator<Item = (BundleName, &[PathBuf])> {
        self.raw.iter().flat_map(|(&name, processes)| processes.values().map(move |files| (name, &files[..])))
    }

    /// The raw traces from which a UI folder was made, if they are here.
    ///
    /// Forks share their ids. Of several candidates it is the one whose prefix names the folder above,
    /// else the nearest at or below the folder's level.
    pub fn raw_traces_of(&self, ui_folder: &Path) -> Option<&[PathBuf]> {
        let processes = self.raw.get(&bundle_name(ui_folder)?)?;
        let level = ui_folder.parent()?;
        let named =
            processes.iter().find(|((folder, prefix), _)| folder.join(format!("process-{prefix}")) == level);
        let below = processes.iter().filter(|((folder, _), _)| folder.starts_with(level));
        let nearest = below.min_by_key(|((folder, _), _)| folder.components().count());
        let only = processes.iter().next().filter(|_| processes.len() == 1);
        named.or(nearest).or(only).map(|(_, files)| &files[..])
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

/// Where the stats CSV of a UI folder would lie.
pub fn stats_path(ui_folder: &Path) -> PathBuf {
    ui_folder.with_file_name(format!("stats_{}.csv", ui_folder.file_name().unwrap_or_default().display()))
}

/// Whether a UI folder has any file that decoding writes. `package --raw` keeps only the others.
pub fn is_decoded(ui_folder: &Path) -> bool {
    let Ok(entries) = fs::read_dir(ui_folder) else { return true };
    entries.flatten().any(|file| is_bundle_file(&file.file_name().to_string_lossy()))
}

fn is_ui_folder(path: &Path) -> bool {
    let has = |name| path.join(name).is_file();
    // Unpacking often wraps a UI folder in another of the same name.
    let is_leaf =
        || fs::read_dir(path).is_ok_and(|entries| entries.flatten().all(|entry| !entry.path().is_dir()));
    has(names::INDEX)
        || (has(names::CODE) && has(names::OCCUPANCY))
        || (bundle_name(path).is_some() && is_leaf())
}

pub(crate) fn has_bytes(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0)
}
