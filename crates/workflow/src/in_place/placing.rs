//! Moves the files of one process from its folder to rocprofv3's places.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use att_bundle::Sidecar;
use att_capture::layout::bundle::BundleName;
use att_capture::layout::prefix::Prefix;
use att_capture::layout::{CodeObjectFile, TraceFile};
use att_model::{Code, Error, IoContext, PARTIAL_PREFIX, Result};

use super::aside::Aside;
use super::earlier::{names_in, take_results};
use super::mark::Mark;
use crate::processes::TracedProcess;

/// Where the files of a process went.
#[derive(Debug)]
pub struct Placed {
    /// Its output folder.
    pub output: PathBuf,
    /// Its prefix.
    pub prefix: Prefix,
    /// The new path of each entry that left its folder, by the old one.
    pub moves: HashMap<PathBuf, PathBuf>,
    /// Set if another process had its names.
    pub warning: Option<Error>,
}

/// Files that are newer than `since` are of this run, or of one beside it.
pub(super) fn place(
    process: &TracedProcess,
    output: PathBuf,
    wanted: &Prefix,
    mark: &Mark,
    since: SystemTime,
    aside: &mut Aside,
) -> Result<Placed> {
    let prefix = claim(process, &output, wanted, mark, aside)?;
    let (folder, mut moves) = (prefix.own_folder(), HashMap::new());
    let mut relocate = |name: &str, target: PathBuf| {
        moves.insert(process.folder.join(name), target.clone());
        move_entry(&folder.join(name), &target).at("write", &target)
    };

    let names = names_in(&folder);
    let has_traces = names.iter().any(|name| TraceFile::parse(name).is_some());
    let start = format!("{}_", process.journal.header.prefix);
    for (name, rest) in names.iter().filter_map(|name| Some((name, name.strip_prefix(&start)?))) {
        let is_code = CodeObjectFile::parse(name).is_some();
        // Without a thread trace, the code serves only the records.
        if is_code && !has_traces || BundleName::of_companion(name.as_ref()).is_some() {
            continue;
        }
        let target = prefix.file(rest);
        aside.take(&target)?;
        relocate(name, target)?;
    }
    for bundle in BTreeSet::from_iter(names.iter().filter_map(|name| BundleName::of_companion(name.as_ref())))
    {
        let home = bundle_home(bundle, process, &output, &prefix, since, aside)?;
        for part in bundle.parts().iter().filter(|part| names.contains(part)) {
            relocate(part, home.join(part))?;
        }
    }
    let has_results = !moves.is_empty();
    let warning = (prefix != *wanted && has_results).then(|| renamed(wanted, &prefix));
    Ok(Placed { output, prefix, moves, warning })
}

/// Takes the first prefix that no process of this run has, by renaming the process's folder.
fn claim(
    process: &TracedProcess,
    output: &Path,
    wanted: &Prefix,
    mark: &Mark,
    aside: &mut Aside,
) -> Result<Prefix> {
    fs::create_dir_all(&wanted.folder).at("create", &wanted.folder)?;
    mark.write_in(&process.folder)?;
    let by_rank = process.journal.header.rank.map(|rank| format!(".rank{rank}"));
    let endings =
        [String::new()].into_iter().chain(by_rank).chain((2_u64..).map(|number| format!(".{number}")));
    for ending in endings {
        let prefix = Prefix { folder: wanted.folder.clone(), name: wanted.name.clone() + &ending };
        // A user may have chosen a name such as `run.2`, and it is not this run's to take.
        let is_kept =
            |holder: Mark| mark.is_sibling_of(&holder) || !ending.is_empty() && !mark.replaces(&holder);
        if Mark::of(&prefix).is_some_and(is_kept) {
            continue;
        }
        take_results(&prefix, output, aside)?;
        // No folder can take the name of one that holds anything, on network file systems either.
        match move_entry(&process.folder, &prefix.own_folder()) {
            Ok(()) => return Ok(prefix),
            Err(_) if prefix.own_folder().symlink_metadata().is_ok() => {}
            Err(cause) => return Err(Error::io("create", &prefix.own_folder(), &cause)),
        }
    }
    unreachable!("the endings never end")
}

/// The folder for a bundle, with its names free.
fn bundle_home(
    bundle: BundleName,
    process: &TracedProcess,
    output: &Path,
    prefix: &Prefix,
    since: SystemTime,
    aside: &mut Aside,
) -> Result<PathBuf> {
    let is_new = |name: &String| {
        fs::metadata(output.join(name)).and_then(|it| it.modified()).is_ok_and(|at| at >= since)
    };
    // A trigger may have decoded this very trace already.
    let sidecar = Sidecar::beside(&output.join(bundle.folder())).ok().flatten();
    let is_own = sidecar.is_some_and(|sidecar| sidecar.dispatch.pid == Some(process.journal.header.pid));
    let is_anothers = !is_own && bundle.parts().iter().any(is_new);
    let home = if is_anothers { prefix.bundles_apart() } else { output.to_owned() };
    fs::create_dir_all(&home).at("create", &home)?;
    bundle.parts().iter().try_for_each(|part| aside.take(&home.join(part)))?;
    Ok(home)
}

fn renamed(wanted: &Prefix, got: &Prefix) -> Error {
    let message =
        format!("the prefix `{}` is taken, so one process's files start with `{}`", wanted.name, got.name);
    Code::OutputExists.error(message).hint("put %pid% or %rank% in -o, to give each process its own")
}

/// Renames, or where `-o` leads to another file system copies, and only then removes.
fn move_entry(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(cause) if cause.kind() == ErrorKind::CrossesDevices => {}
        other => return other,
    }
    let stage = tempfile::Builder::new().prefix(PARTIAL_PREFIX).tempdir_in(to.with_file_name(""))?;
    let copied = stage.path().join("copy");
    copy(from, &copied)?;
    fs::rename(&copied, to)?;
    if from.is_dir() { fs::remove_dir_all(from) } else { fs::remove_file(from) }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir(to)?;
    fs::read_dir(from)?.try_for_each(|entry| entry.and_then(|it| copy(&it.path(), &to.join(it.file_name()))))
}
