//! The dispatches of an input, each once, and the run that each belongs to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use att_bundle::BundlePlace;
use att_bundle::names::{self, BundleName};
use att_capture::scan::{RawIndex, Scan, pass_number};
use att_decode::RawCapture;

/// One dispatch, not yet opened.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// Its UI folder relative to the root; with none, what it would be called beside the raw files.
    pub path: String,
    /// Its GPU and dispatch id, if a name gives them.
    pub name: Option<BundleName>,
    /// The folder of its run relative to the root, if there are several runs.
    pub(crate) run_folder: Option<String>,
    pub(crate) bundle: Option<PathBuf>,
    pub(crate) raw: Option<RawIndex>,
}

/// Those with raw traces in the scan's order, then the others by folder and dispatch id.
pub(crate) fn places(scan: &Scan, bundles: &[BundlePlace], capture: &RawCapture) -> Vec<Place> {
    let mut found: Vec<(Place, Option<u32>)> = Vec::new();
    for bundle in bundles.iter().filter(|bundle| !bundle.is_duplicate) {
        if bundle.folder.is_dir() && names::is_decoded(&bundle.folder) {
            let (path, folder) = (scan.relative(&bundle.folder), Some(bundle.folder.clone()));
            found.push((
                Place { path, name: bundle.name, run_folder: None, bundle: folder, raw: bundle.raw },
                bundle.pid,
            ));
        }
    }
    let decoded: BTreeSet<_> = found.iter().filter_map(|(place, _)| place.raw).collect();
    for (index, process, dispatch) in scan.dispatches().filter(|(index, ..)| !decoded.contains(index)) {
        let path = scan.relative(&process.folder.join(dispatch.name.folder()));
        found.push((
            Place { path, name: Some(dispatch.name), run_folder: None, bundle: None, raw: Some(index) },
            None,
        ));
    }
    found.sort_by_cached_key(|(place, _)| {
        let level = place.bundle.as_ref().and_then(|folder| Some(folder.parent()?.to_owned()));
        (place.raw.is_none(), place.raw, level, place.name.map(|name| name.dispatch))
    });

    let levels: Vec<&Path> = found.iter().map(|(place, pid)| level(scan, capture, place, *pid)).collect();
    let distinct: BTreeSet<&Path> = levels.iter().copied().collect();
    // What lies inside a run's folder belongs to that run.
    let outermost = |level: &Path| {
        level.ancestors().filter(|above| distinct.contains(above)).last().map(|run| scan.relative(run))
    };
    let runs: Vec<Option<String>> = levels.into_iter().map(outermost).collect();
    let runs = without_passes(runs, &found);
    let has_several_runs = runs.iter().any(|run| *run != runs[0]);

    let mut places = Vec::new();
    let mut seen = BTreeMap::new();
    for ((place, _), run) in found.into_iter().zip(runs) {
        let key = place.raw.map(|raw| (run.clone(), raw_identity(scan, raw)));
        let place = Place { run_folder: run.filter(|_| has_several_runs), ..place };
        let position = key.map_or(places.len(), |key| *seen.entry(key).or_insert(places.len()));
        let engines = |place: &Place| place.raw.map(|raw| scan.dispatch(raw).traces.len());
        match places.get_mut(position) {
            None => places.push(place),
            Some(earlier) if engines(earlier) < engines(&place) => *earlier = place,
            Some(_) => {}
        }
    }
    places
}

/// Passes are one run. Only where they trace one dispatch again do their folders stay, to tell those apart.
fn without_passes(runs: Vec<Option<String>>, found: &[(Place, Option<u32>)]) -> Vec<Option<String>> {
    let above_pass = |run: &String| match run.rsplit_once('/').unwrap_or((".", run)) {
        (above, last) if pass_number(last).is_some() => above.to_owned(),
        _ => run.clone(),
    };
    let joined: Vec<_> = runs.iter().map(|run| run.as_ref().map(above_pass)).collect();
    let distinct = |runs: &[Option<String>]| {
        runs.iter().zip(found).map(|(run, (place, _))| (run, place.name)).collect::<BTreeSet<_>>().len()
    };
    if distinct(&joined) == distinct(&runs) { joined } else { runs }
}

/// What copies of one raw trace have in common, and two traces of one run do not.
fn raw_identity(scan: &Scan, raw: RawIndex) -> (String, BundleName, Option<u64>) {
    let dispatch = scan.dispatch(raw);
    let size = dispatch.traces.values().next().and_then(|first| Some(fs::metadata(first).ok()?.len()));
    (scan.processes[raw.0].prefix.clone(), dispatch.name, size)
}

/// The highest folder that holds a part of the dispatch, or the root above that if it is its process's.
fn level<'a>(scan: &'a Scan, capture: &RawCapture, place: &'a Place, bundle_pid: Option<u32>) -> &'a Path {
    let raw_folder = place.raw.map(|raw| scan.processes[raw.0].folder.as_path());
    let bundle_level =
        place.bundle.as_deref().and_then(Path::parent).filter(|level| level.starts_with(&scan.root));
    let folders = raw_folder.into_iter().chain(bundle_level);
    let folder = folders.min_by_key(|folder| folder.components().count()).unwrap_or(&scan.root);
    let pid = place.raw.and_then(|raw| capture.processes[raw.0].dispatches[raw.1].info.pid).or(bundle_pid);
    match folder.parent() {
        Some(root) if folder != scan.root && pid.is_some_and(|pid| is_process_folder(folder, pid)) => root,
        _ => folder,
    }
}

/// Whether it is named `<host>-<pid>`, with or without the number that a pid gets when it comes again.
fn is_process_folder(folder: &Path, pid: u32) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let after_host = name.rsplit_once('-').map_or("", |(_, rest)| rest);
    after_host.split('.').next() == Some(&pid.to_string())
}
