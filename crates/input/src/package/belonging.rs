//! Tells the files of a capture from those that merely lie among them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use att_bundle::Bundle;
use att_bundle::{names, snapshots};
use att_capture::layout::{MANIFEST, is_compressed};
use att_capture::options::Layout;
use att_capture::scan::Role;
use att_decode::{RawCapture, SampledCode};
use att_model::Result;

use super::arguments::Record;
use crate::input::Input;
use crate::raw::indexed;
use crate::records::Format;

/// Starts the names of what only serves a run: unfinished work, trigger mailboxes and job marks.
const PASSING_PREFIX: &str = ".att-";
/// How the names of rocprofv3's tables end.
const TABLE_ENDINGS: [&str; 4] = ["_agent_info.csv", "_trace.csv", "_stats.csv", "_counter_collection.csv"];

/// What a file or folder is to the archive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Part of the capture.
    Capture,
    /// The same, but it may hold the application's arguments.
    WithArguments(Record),
    /// A code object that no trace needs.
    UnneededCode,
    /// The user put it into a root of ours.
    Users,
    /// It has nothing to do with the capture, or is hidden.
    Bystander,
    /// It only serves a run.
    Passing,
}

pub(super) struct Belonging<'a> {
    root: &'a Path,
    /// The folders that the launcher made. It takes only empty ones, whereas rocprofv3 and an injected
    /// tool write into any folder, a project's or a home folder too.
    our_roots: BTreeSet<&'a Path>,
    /// The folders with a file of the capture in or below them.
    on_the_way: BTreeSet<&'a Path>,
    /// Each with its source copies.
    ui_folders: BTreeMap<&'a Path, BTreeSet<PathBuf>>,
    /// The prefixes of the raw files in each folder that has traces.
    prefixes: BTreeMap<&'a Path, Vec<&'a str>>,
    /// Whether each code object of a traced process is needed.
    code: BTreeMap<PathBuf, bool>,
    /// The files of a run's records, whatever their names.
    results: BTreeMap<&'a Path, Format>,
}

impl<'a> Belonging<'a> {
    pub fn new(input: &'a Input, capture: &'a RawCapture, sampled: &[SampledCode]) -> Result<Self> {
        let (root, scan) = (input.unpacked.as_path(), &input.scan);
        let roles =
            [Role::RawTrace, Role::Database, Role::Stats, Role::Sidecar, Role::Journal, Role::RawNote];
        let folders = roles.into_iter().flat_map(|role| scan.files(role)).filter_map(Path::parent);
        // Beside a thread trace, only their names can tell results of its run from those of any other.
        let are_its_own = scan.has(Role::Records) || !scan.has_thread_trace();
        let results = input.result_files().iter().filter(|_| are_its_own);
        let results: BTreeMap<_, _> = results.map(|file| (file.path.as_path(), file.format)).collect();
        let folders = folders.chain(results.keys().filter_map(|path| path.parent()));
        let folders = folders.chain(scan.ui_folders.iter().map(PathBuf::as_path)).chain([root]);
        let on_the_way: BTreeSet<_> =
            folders.flat_map(Path::ancestors).filter(|it| it.starts_with(root)).collect();

        let mut prefixes = BTreeMap::<&Path, Vec<&str>>::new();
        for process in &capture.processes {
            prefixes.entry(&process.folder).or_default().push(process.prefix.as_str());
        }
        let with_copies =
            |folder: &'a PathBuf| (folder.as_path(), snapshots::read(folder).into_values().collect());
        Ok(Self {
            root,
            our_roots: on_the_way.iter().copied().filter(|folder| is_our_root(folder)).collect(),
            on_the_way,
            ui_folders: scan.ui_folders.iter().map(with_copies).collect(),
            prefixes,
            code: needed_code(input, capture, sampled)?,
            results,
        })
    }

    pub fn is_ui_folder(&self, path: &Path) -> bool {
        self.ui_folders.contains_key(path)
    }

    pub fn is_in_our_root(&self, path: &Path) -> bool {
        path.ancestors().any(|folder| self.our_roots.contains(folder))
    }

    /// Whether anything in the folder may be packed.
    pub fn leads_to_members(&self, folder: &Path) -> bool {
        matches!(self.kind(folder, true), Kind::Capture | Kind::Users)
    }

    pub fn kind(&self, path: &Path, is_folder: bool) -> Kind {
        let (name, inside) = (file_name(path), path.strip_prefix(self.root).unwrap_or(path));
        if name.starts_with(PASSING_PREFIX) {
            return Kind::Passing;
        }
        // Secrets live in hidden files. SQLite's side files would bring back the arguments.
        let is_hidden = inside.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        if is_hidden
            || names::is_set_aside(&name)
            || name.contains(&format!("{}-", att_formats::rocpd::FILE_SUFFIX))
        {
            return Kind::Bystander;
        }
        let of_capture = match is_folder {
            true => self.on_the_way.contains(path).then_some(Kind::Capture),
            false => self.file_of_capture(path, &name),
        };
        of_capture.unwrap_or(if self.is_in_our_root(path) { Kind::Users } else { Kind::Bystander })
    }

    fn file_of_capture(&self, path: &Path, name: &str) -> Option<Kind> {
        let folder = path.parent()?;
        if let Some(copies) = self.ui_folders.get(folder)
            && (names::is_bundle_file(name) || name == names::SNAPSHOTS || copies.contains(path))
        {
            return Some(Kind::Capture);
        }
        if let Some(&is_needed) = self.code.get(path) {
            return Some(if is_needed { Kind::Capture } else { Kind::UnneededCode });
        }
        match self.results.get(path) {
            // The arguments cannot be taken out of these.
            Some(Format::Json | Format::Database) if is_compressed(path) => return Some(Kind::Bystander),
            Some(Format::Json) => return Some(Kind::WithArguments(Record::ResultsJson)),
            Some(Format::Database) => return Some(Kind::WithArguments(Record::Database)),
            Some(Format::Csv(_) | Format::SampleListing) => return Some(Kind::Capture),
            Some(Format::Journal) | None => {}
        }
        let beside = self.prefixes.get(folder);
        let has_prefix = |prefix: &&str| name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with('_'));
        let is_of_a_process = self.prefixes.values().flatten().any(has_prefix);
        let is_related = is_of_a_process || self.is_in_our_root(path);
        Some(match Role::of(name) {
            Some(Role::CodeObject) => Kind::UnneededCode,
            Some(Role::Journal) => Kind::WithArguments(Record::Journal),
            Some(Role::Database) if is_related || self.prefixes.is_empty() => {
                Kind::WithArguments(Record::Database)
            }
            Some(Role::Database) => return None,
            Some(_) => Kind::Capture,
            None if is_manifest(name) => Kind::WithArguments(Record::Manifest),
            None if name.ends_with("results.json")
                && (is_related || name == "results.json" && beside.is_some()) =>
            {
                Kind::WithArguments(Record::ResultsJson)
            }
            None if beside.is_some()
                && is_of_a_process
                && TABLE_ENDINGS.iter().any(|end| name.ends_with(end)) =>
            {
                Kind::Capture
            }
            None => return None,
        })
    }
}

/// A launcher in rocprofv3's place leaves a manifest too, but in a folder that is not its own.
fn is_our_root(folder: &Path) -> bool {
    let Ok(text) = std::fs::read(folder.join(MANIFEST)) else { return false };
    let manifest: serde_json::Value = serde_json::from_slice(&text).unwrap_or_default();
    manifest["options"]["layout"] != Layout::Rocprofv3.to_string()
}

/// The launcher's, or that of one of its ranks.
fn is_manifest(name: &str) -> bool {
    name.starts_with(MANIFEST.trim_end_matches(".json")) && name.ends_with(".json")
}

/// Whether each code object of a traced process is needed to decode its traces, or to place its samples.
fn needed_code(
    input: &Input,
    capture: &RawCapture,
    sampled: &[SampledCode],
) -> Result<BTreeMap<PathBuf, bool>> {
    let mut code = BTreeMap::new();
    for process in &capture.processes {
        // A lone code object is the kernel's own, which spares reading the traces.
        let is_lone = process.code_objects.len() == 1;
        for file in process.code_objects.values() {
            *code.entry(file.path.clone()).or_default() |= is_lone;
        }
    }
    code.extend(sampled.iter().flat_map(SampledCode::files).map(|path| (path, true)));
    let bundles: BTreeMap<_, _> = input.raw_by_bundle().map(|(it, index)| (index, it)).collect();
    let dispatches = indexed(capture).map(|(index, _)| index);
    let doubtful: Vec<_> =
        dispatches.filter(|index| capture.processes[index.0].code_objects.len() > 1).collect();
    let unpacked = input.choose_raw(capture, &doubtful)?;
    for (index, (process, dispatch)) in doubtful.iter().zip(unpacked.dispatches()) {
        // Where the built-in decoder does not know the chip, the bundle lists the code that ran.
        let listed = || {
            let bundle = Bundle::open(bundles.get(index)?).ok()?;
            let ids = bundle.code().rows.iter().map(|row| row.pc.code_object).chain(dispatch.code_object);
            Some(ids.collect::<BTreeSet<_>>()).filter(|ids| !ids.is_empty() && !ids.contains(&0))
        };
        let needed = process.needed_code(dispatch).or_else(listed);
        for (id, file) in &capture.processes[index.0].code_objects {
            *code.entry(file.path.clone()).or_default() |= needed.as_ref().is_none_or(|ids| ids.contains(id));
        }
    }
    Ok(code)
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
