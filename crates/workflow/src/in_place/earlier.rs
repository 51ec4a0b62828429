//! Finds what earlier runs left under the names of a new one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use att_capture::journal::Journal;
use att_capture::layout::bundle::BundleName;
use att_capture::layout::prefix::Prefix;
use att_capture::layout::{RANK_MANIFEST_PREFIX, TraceFile, is_manifest, process_folders};
use att_model::Result;

use super::aside::Aside;
use super::mark::{Mark, RUNNING_PREFIX};
use crate::manifest::Manifest;

/// Takes all that the run with this mark replaces in `output`.
pub(super) fn take_all(output: &Path, expected: &Prefix, mark: &Mark, aside: &mut Aside) -> Result<()> {
    let names = names_in(output);
    let manifests: Vec<_> = names.iter().filter(|name| is_manifest(name)).collect();
    let manifests: Vec<_> =
        manifests.into_iter().map(|name| (name, Manifest::read(&output.join(name)))).collect();

    // An earlier run may have had another host's name in its prefix, as in a new container.
    let listed = manifests.iter().flat_map(|(_, manifest)| manifest).flat_map(|manifest| &manifest.processes);
    let mut own_folders: BTreeSet<PathBuf> = listed.map(|process| output.join(&process.folder)).collect();
    own_folders.extend(names_in(&expected.folder).iter().map(|name| expected.folder.join(name)));
    for prefix in own_folders.iter().filter_map(|folder| Prefix::of_own_folder(folder)) {
        if Mark::of(&prefix).is_some_and(|other| mark.replaces(&other)) {
            take_results(&prefix, output, aside)?;
        }
    }
    // rocprofv3 itself leaves no mark.
    if Mark::of(expected).is_none() {
        take_results(expected, output, aside)?;
    }
    for name in names.iter().filter(|name| name.starts_with(RUNNING_PREFIX)) {
        take_killed_run(&output.join(name), output, mark, aside)?;
    }

    let own_part = mark.rank.map(|rank| format!("{RANK_MANIFEST_PREFIX}{rank}.json"));
    for (name, manifest) in &manifests {
        let is_of_this_job = mark.job.is_some() && manifest.as_ref().is_some_and(|it| it.job == mark.job);
        if !is_of_this_job || own_part.as_ref() == Some(name) {
            aside.take(&output.join(name))?;
        }
    }
    Ok(())
}

/// Takes the files of one process. Each goes before those by which it is found, so that the next run
/// finishes what a kill interrupts.
pub(super) fn take_results(prefix: &Prefix, output: &Path, aside: &mut Aside) -> Result<()> {
    let mut names = names_in(&prefix.folder);
    let results = crate::results::possible_names(&prefix.name);
    names.retain(|name| prefix.has_raw_file(name) || results.contains(name));
    // Without the anchor of an OTF2 archive, a folder of its name is the user's.
    if !prefix.file("results.otf2").exists() {
        names.retain(|name| !prefix.folder.join(name).is_dir());
    }
    let traces = names.iter().filter_map(|name| TraceFile::parse(name));
    let bundles: BTreeSet<_> =
        traces.map(|it| BundleName { agent: it.agent, dispatch: it.dispatch_id }).collect();
    for bundle in bundles {
        let apart = prefix.bundles_apart();
        let folder = if apart.join(bundle.sidecar()).exists() { &apart } else { output };
        bundle.parts().iter().try_for_each(|part| aside.take(&folder.join(part)))?;
    }
    // This fails, as it should, if anything is left in it.
    let _ = fs::remove_dir(prefix.bundles_apart());
    names.iter().try_for_each(|name| aside.take(&prefix.folder.join(name)))?;
    // A folder with neither is the user's. If it is in the way, the new run takes another prefix.
    if Mark::of(prefix).is_some() || prefix.journal_folder() == Some(prefix.own_folder()) {
        aside.take(&prefix.own_folder())?;
    }
    Ok(())
}

/// Takes the process folders of a launcher that ended before it had placed them.
fn take_killed_run(running: &Path, output: &Path, mark: &Mark, aside: &mut Aside) -> Result<()> {
    let has_ended = File::options().write(true).open(running).is_ok_and(|file| file.try_lock().is_ok());
    let Some(killed) = Mark::read(running).filter(|other| has_ended && mark.replaces(other)) else {
        return Ok(());
    };
    for folder in process_folders(output)? {
        let run_id = Journal::read_without_launches(&folder).ok().and_then(|journal| journal.header.run_id);
        if run_id.as_ref() == Some(&killed.run_id) {
            aside.take(&folder)?;
        }
    }
    let _ = fs::remove_file(running);
    Ok(())
}

/// The names in a folder, which need not exist. Ours are all UTF-8.
pub(super) fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
