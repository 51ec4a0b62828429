//! Groups the raw files under a path by process and dispatch, from their names alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use att_capture::layout::{CodeObjectFile, JOURNAL, TraceFile};
use att_model::{DispatchInfo, Error, IoContext, Result};
use att_rocm::CodeFile;

use super::{RawCapture, RawDispatch, RawProcess, RawTrace};

/// rocprofv3's prefix may hold folders, and several passes or ranks add more.
const DEEPEST: usize = 4;

pub(super) fn find(path: &Path) -> Result<RawCapture> {
    if fs::metadata(path).at("read", path)?.is_dir() {
        let mut capture = RawCapture { root: path.to_owned(), ..RawCapture::default() };
        walk(path, 0, &mut capture)?;
        return Ok(capture);
    }
    let root = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let name = trace_name(&file_name(path), 0).ok_or_else(|| {
        Error::new("not_a_capture", format!("{} is neither a folder nor an .att file", path.display()))
            .hint("give the folder that holds the .att and .out files")
    })?;
    let processes = group(root, vec![(name, path.to_owned())], &list(root)?);
    Ok(RawCapture { root: root.to_owned(), processes, ..RawCapture::default() })
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The entries that are not hidden, sorted.
fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).at("list", folder)?.map(|entry| entry.map(|entry| entry.path()));
    let mut paths = entries.collect::<Result<Vec<_>, _>>().at("list", folder)?;
    paths.retain(|path| !file_name(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

fn walk(folder: &Path, depth: usize, capture: &mut RawCapture) -> Result<()> {
    let paths = list(folder)?;
    let files = paths.iter().filter(|path| trace_name(&file_name(path), 0).is_some() && !path.is_dir());
    let traces = files
        .zip(0..)
        .filter_map(|(path, position)| Some((trace_name(&file_name(path), position)?, path.clone())));
    let processes = group(folder, traces.collect(), &paths);
    if processes.is_empty() && folder.join(JOURNAL).is_file() {
        capture.emptied.push(folder.to_owned());
    }
    capture.processes.extend(processes);
    for path in paths.iter().filter(|path| depth < DEEPEST && !file_name(path).starts_with("ui_output_")) {
        // A link could lead in a circle.
        if fs::symlink_metadata(path).is_ok_and(|facts| facts.is_dir()) {
            let failure = walk(path, depth + 1, capture).err();
            capture.warnings.extend(failure);
        }
    }
    Ok(())
}

/// The number that a name ends in, before its extensions.
fn last_number(stem: &str) -> Option<u64> {
    stem.rsplit(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

fn without_endings<'a>(name: &'a str, endings: &[&str]) -> Option<&'a str> {
    endings.iter().find_map(|ending| name.trim_end_matches(".zst").strip_suffix(ending))
}

/// As the viewer does, this takes the traces with other names for the engines of one dispatch.
fn trace_name(name: &str, position: u32) -> Option<TraceFile> {
    TraceFile::parse(name).or_else(|| {
        let name = name.to_ascii_lowercase();
        let stem = without_endings(&name, &[".att"])?;
        let shader_engine = last_number(stem).and_then(|number| number.try_into().ok()).unwrap_or(position);
        Some(TraceFile { prefix: String::new(), agent: 0, dispatch_id: 0, shader_engine })
    })
}

fn code_object_name(name: &str) -> Option<CodeObjectFile> {
    CodeObjectFile::parse(name).or_else(|| {
        let id = without_endings(name, &[".out", ".hsaco"])?.rsplit_once('_')?.1.parse().ok()?;
        Some(CodeObjectFile { prefix: String::new(), gfx_target: String::new(), id })
    })
}

/// Makes a process of each prefix. `neighbours` are the entries of their folder.
fn group(folder: &Path, traces: Vec<(TraceFile, PathBuf)>, neighbours: &[PathBuf]) -> Vec<RawProcess> {
    let mut prefixes = BTreeMap::<String, BTreeMap<(u64, u64), BTreeMap<u32, PathBuf>>>::new();
    for (name, path) in traces {
        // A plain file sorts before its compressed twin, and so wins.
        let engines =
            prefixes.entry(name.prefix).or_default().entry((name.dispatch_id, name.agent)).or_default();
        engines.entry(name.shader_engine).or_insert(path);
    }
    let objects: Vec<_> =
        neighbours.iter().filter_map(|path| Some((code_object_name(&file_name(path))?, path))).collect();
    let process = |(prefix, dispatches): (&String, &BTreeMap<_, BTreeMap<_, _>>)| {
        // Its own code objects first, then those that are no other process's.
        let own = objects.iter().filter(|(name, _)| name.prefix == *prefix);
        let mut code_objects = BTreeMap::new();
        for (name, path) in own.chain(objects.iter().filter(|(name, _)| !prefixes.contains_key(&name.prefix)))
        {
            let gfx_target = Some(name.gfx_target.clone()).filter(|name| name.starts_with("gfx"));
            code_objects.entry(name.id).or_insert_with(|| CodeFile { path: (*path).clone(), gfx_target });
        }
        let mut chips = code_objects.values().filter_map(|file| file.gfx_target.clone());
        let gfx_target = chips.next().filter(|first| chips.all(|other| other == *first));
        let dispatches = dispatches.iter().map(|(&(dispatch_id, agent), engines)| RawDispatch {
            info: DispatchInfo {
                agent,
                dispatch_id,
                gfx_target: gfx_target.clone(),
                pid: prefix.parse().ok(),
                ..DispatchInfo::default()
            },
            traces: engines
                .iter()
                .map(|(&shader_engine, path): (_, &PathBuf)| RawTrace {
                    shader_engine,
                    path: path.clone(),
                    ..RawTrace::default()
                })
                .collect(),
            ..RawDispatch::default()
        });
        RawProcess {
            folder: folder.to_owned(),
            prefix: prefix.clone(),
            code_objects,
            dispatches: dispatches.collect(),
            ..RawProcess::default()
        }
    };
    prefixes.iter().map(process).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn capture_of(files: &[&str]) -> (att_testkit::TempDir, RawCapture) {
        let root = att_testkit::scratch();
        for file in files.iter().map(|file| root.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let capture = find(root.path()).unwrap();
        (root, capture)
    }

    fn engines(dispatch: &RawDispatch) -> (u64, Vec<u32>) {
        (dispatch.info.dispatch_id, dispatch.traces.iter().map(|trace| trace.shader_engine).collect())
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
        assert_eq!(first.dispatches[1].traces[0].path.extension().unwrap(), "att");
        assert_eq!(first.dispatches[0].info.gfx_target.as_deref(), Some("gfx942"));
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
