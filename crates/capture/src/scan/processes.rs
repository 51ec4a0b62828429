//! Groups the raw files of a folder by process and dispatch, from their names alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::layout::bundle::BundleName;
use crate::layout::{CodeObjectFile, TraceFile, stem};

/// The raw files that one process left.
#[derive(Debug, Clone, Default)]
pub struct ProcessFiles {
    /// Their folder.
    pub folder: PathBuf,
    /// What their names start with: the pid, or a label.
    pub prefix: String,
    /// Its code objects by id, each with the chip in its name.
    pub code_objects: BTreeMap<u64, (PathBuf, Option<String>)>,
    /// Its traced dispatches, by ascending id.
    pub dispatches: Vec<DispatchFiles>,
}

/// The raw trace of one dispatch.
#[derive(Debug, Clone)]
pub struct DispatchFiles {
    /// Its GPU and dispatch id.
    pub name: BundleName,
    /// Its files by shader engine, empty ones included.
    pub traces: BTreeMap<u32, PathBuf>,
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// What the name of a trace says. As the viewer does, this takes traces with other names than
/// rocprofv3's for the engines of one dispatch: by the number that they end in, or else by `position`.
fn trace_name(name: &str, position: u32) -> Option<TraceFile> {
    TraceFile::parse(name).or_else(|| {
        let last_digits = stem(name, &[".att"])?.rsplit(|character: char| !character.is_ascii_digit()).next();
        let shader_engine = last_digits.and_then(|digits| digits.parse().ok()).unwrap_or(position);
        Some(TraceFile { prefix: String::new(), agent: 0, dispatch_id: 0, shader_engine })
    })
}

pub(super) fn code_object_name(name: &str) -> Option<CodeObjectFile> {
    CodeObjectFile::parse(name).or_else(|| {
        let id = stem(name, &[".out", ".hsaco"])?.rsplit_once('_')?.1.parse().ok()?;
        Some(CodeObjectFile { prefix: String::new(), gfx_target: String::new(), id })
    })
}

/// Makes a process of each prefix among `traces`. `files` are all that lie in their folder.
pub(super) fn group(folder: &Path, traces: &[&PathBuf], files: &[PathBuf]) -> Vec<ProcessFiles> {
    let mut by_prefix = BTreeMap::<String, BTreeMap<(u64, u64), BTreeMap<u32, PathBuf>>>::new();
    for (&path, position) in traces.iter().zip(0..) {
        let Some(name) = trace_name(&file_name(path), position) else { continue };
        let engines =
            by_prefix.entry(name.prefix).or_default().entry((name.dispatch_id, name.agent)).or_default();
        // A plain file sorts before its compressed twin, and so wins.
        engines.entry(name.shader_engine).or_insert_with(|| path.clone());
    }
    let objects: Vec<_> =
        files.iter().filter_map(|path| Some((code_object_name(&file_name(path))?, path))).collect();
    let unowned: Vec<_> = objects.iter().filter(|(name, _)| !by_prefix.contains_key(&name.prefix)).collect();

    let mut processes = Vec::new();
    for (prefix, dispatches) in by_prefix {
        let mut process = ProcessFiles { folder: folder.to_owned(), prefix, ..ProcessFiles::default() };
        let own = objects.iter().filter(|(name, _)| name.prefix == process.prefix);
        for (name, path) in own.chain(unowned.iter().copied()) {
            let chip = Some(name.gfx_target.clone()).filter(|chip| chip.starts_with("gfx"));
            process.code_objects.entry(name.id).or_insert_with(|| ((*path).clone(), chip));
        }
        for ((dispatch, agent), traces) in dispatches {
            process.dispatches.push(DispatchFiles { name: BundleName { agent, dispatch }, traces });
        }
        processes.push(process);
    }
    processes
}
