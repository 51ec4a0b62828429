//! Which dispatch each bundle of a scan shows. People copy, move and rename bundles, and a second
//! decode can put one in another folder, so neither a name nor a place says it alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use att_capture::layout::uncompressed_name;
use att_capture::scan::{RawIndex, Role, Scan, has_bytes};

use crate::Sidecar;
use crate::names::{self, BundleName};
use crate::read::code::Listing;
use crate::stats::Stats;

/// A UI folder, or the place of one of which only a CSV or a sidecar is left.
#[derive(Debug, Clone)]
pub struct BundlePlace {
    /// The folder. It need not exist.
    pub folder: PathBuf,
    /// Its GPU and dispatch id, as far as anything tells them.
    pub name: Option<BundleName>,
    /// The process that its sidecar names.
    pub pid: Option<u32>,
    /// The raw trace that it was made from, if that is here.
    pub raw: Option<RawIndex>,
    /// It shows the same dispatch as another place, which is the one to read.
    pub is_duplicate: bool,
}

/// The places of a scan's bundles: the UI folders in its order, then those that are gone.
pub fn places(scan: &Scan) -> Vec<BundlePlace> {
    let mut raw_by_name = BTreeMap::<BundleName, Vec<RawIndex>>::new();
    for (index, _, dispatch) in scan.dispatches() {
        if dispatch.traces.values().any(|trace| has_bytes(trace)) {
            raw_by_name.entry(dispatch.name).or_default().push(index);
        }
    }
    let mut orphans = orphans(scan);
    let mut named = Vec::new();
    for folder in &scan.ui_folders {
        let name = BundleName::of(folder).or_else(|| adopt(folder, &mut orphans));
        named.push((folder.clone(), name));
    }
    named.extend(orphans.into_iter().map(|folder| (folder.clone(), BundleName::of(&folder))));

    let mut places = Vec::new();
    for (folder, name) in named {
        let usual = name.map(|name| folder.with_file_name(name.folder()));
        let sidecar = usual.and_then(|usual| Sidecar::beside(&usual).ok().flatten());
        let candidates = name.and_then(|name| raw_by_name.get(&name)).map_or(&[][..], Vec::as_slice);
        let raw = raw_behind(scan, &folder, sidecar.as_ref(), candidates);
        let pid = sidecar.and_then(|sidecar| sidecar.dispatch.pid);
        places.push(BundlePlace { folder, name, pid, raw, is_duplicate: false });
    }
    mark_duplicates(&mut places);
    places
}

/// Where the UI folders would lie of which only a CSV or a sidecar is here.
fn orphans(scan: &Scan) -> BTreeSet<PathBuf> {
    let usual_place = |path: &Path, name: Option<BundleName>| Some(path.with_file_name(name?.folder()));
    // A folder with a note after its name still stands for its dispatch.
    let present: BTreeSet<_> =
        scan.ui_folders.iter().filter_map(|path| usual_place(path, BundleName::of(path))).collect();
    // A CSV far from any trace or bundle is a copy that someone keeps.
    let above_traces = scan.files(Role::RawTrace).flat_map(Path::ancestors);
    let levels: BTreeSet<_> =
        above_traces.chain(scan.ui_folders.iter().filter_map(|path| path.parent())).collect();
    let stats =
        scan.files(Role::Stats).filter(|path| path.parent().is_some_and(|level| levels.contains(level)));
    let companions = stats.chain(scan.files(Role::Sidecar));
    let implied = companions.filter_map(|path| usual_place(path, BundleName::of_companion(path)));
    implied.filter(|place| !present.contains(place)).collect()
}

/// The dispatch of a renamed folder: that of the CSV beside it which has its very statistics.
fn adopt(folder: &Path, orphans: &mut BTreeSet<PathBuf>) -> Option<BundleName> {
    let mut beside = orphans.iter().filter(|orphan| orphan.parent() == folder.parent()).peekable();
    beside.peek()?;
    let listing = Listing::read(folder).ok()?;
    let fits = |orphan: &&PathBuf| {
        Stats::read(&names::stats_path(orphan)).is_ok_and(|stats| stats.disagreement(&listing).is_none())
    };
    let orphan = beside.find(fits)?.clone();
    orphans.remove(&orphan);
    BundleName::of(&orphan)
}

/// Forks share their ids, so there may be several `candidates`. It is the one that the sidecar names, or
/// whose prefix names the folder above, or else the nearest at or below the bundle's level.
fn raw_behind(
    scan: &Scan,
    folder: &Path,
    sidecar: Option<&Sidecar>,
    candidates: &[RawIndex],
) -> Option<RawIndex> {
    let level = folder.parent()?;
    let process = |index: &RawIndex| &scan.processes[index.0];
    let decoded_from =
        sidecar.iter().flat_map(|sidecar| &sidecar.engines).filter_map(|engine| engine.file.as_deref());
    let decoded_from: BTreeSet<&str> = decoded_from.map(uncompressed_name).collect();
    let has_named_file = |index: &RawIndex| {
        let mut names = scan.dispatch(*index).traces.values().filter_map(|path| path.file_name()?.to_str());
        names.any(|name| decoded_from.contains(uncompressed_name(name)))
    };
    let named: Vec<RawIndex> = candidates.iter().copied().filter(has_named_file).collect();
    let candidates = if named.is_empty() { candidates } else { &named };

    let own_folder =
        |index: &&RawIndex| process(index).folder.join(format!("process-{}", process(index).prefix)) == level;
    let below = candidates.iter().filter(|index| process(index).folder.starts_with(level));
    let nearest = below.min_by_key(|index| process(index).folder.components().count());
    // From elsewhere, only a trace of the very size that was decoded is believed.
    let has_decoded_size = |index: &&RawIndex| {
        sidecar.iter().flat_map(|sidecar| &sidecar.engines).all(|engine| {
            let file = scan.dispatch(**index).traces.get(&engine.shader_engine);
            let size = file
                .filter(|path| !att_capture::layout::is_compressed(path))
                .and_then(|path| fs::metadata(path).ok());
            size.zip(engine.bytes).is_none_or(|(file, bytes)| file.len() == bytes)
        })
    };
    let only = candidates.first().filter(|_| candidates.len() == 1).filter(has_decoded_size);
    candidates.iter().find(own_folder).or(nearest).or(only).copied()
}

/// Bundles show one dispatch if they come from one raw trace, or lie side by side and list the same waves.
fn mark_duplicates(places: &mut [BundlePlace]) {
    let mut order: Vec<usize> = (0..places.len()).collect();
    order.sort_by_cached_key(|&position| (rank(&places[position]), position));
    let has_copies = places.iter().any(|place| Sidecar::path_for(&place.folder).is_none());
    let (mut raw_seen, mut indexes_seen) = (BTreeSet::new(), BTreeSet::new());
    for position in order {
        let place = &mut places[position];
        place.is_duplicate = place.raw.is_some_and(|raw| !raw_seen.insert(raw));
        if has_copies && let Ok(index) = fs::read(place.folder.join(names::INDEX)) {
            let is_new = indexes_seen.insert((place.folder.parent().map(Path::to_owned), index));
            // Two dispatches can have the same waves, as in a replay, but not the same name.
            place.is_duplicate |= !is_new && Sidecar::path_for(&place.folder).is_none();
        }
    }
}

/// Of one dispatch's bundles the least is read: a whole one, under its usual name.
fn rank(place: &BundlePlace) -> (bool, bool) {
    let is_partial = matches!(Sidecar::beside(&place.folder), Ok(Some(sidecar)) if sidecar.partial);
    (is_partial || !place.folder.join(names::INDEX).is_file(), Sidecar::path_for(&place.folder).is_none())
}
