//! Checks one UI folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::Sidecar;
use crate::names;
use att_model::{Code, Error, Result, WaveKey, WaveState};
use serde_json::Value;

use super::checks::Progress;
use super::files::{self, Job, Kind, Tally};
use super::result::{Level, UiDirectory};
use super::verdict::Evidence;
use crate::json::REMAKE;
use crate::json::{missing_file, parse_file, parse_text_file};
use crate::read::code::Listing;
use crate::read::index::{Index, is_file_name};
use crate::read::{Engines, file_names, infer_info, occupancy, records};
use crate::stats::{Stats, wave_disagreement};
use att_capture::scan::has_bytes;

/// More errors of single files than this in one folder are only counted.
const MOST_FILE_ERRORS: usize = 20;

/// What lies beside a UI folder.
pub struct Neighbours<'a> {
    pub sidecar: Option<&'a Sidecar>,
    /// The sidecar was written just now, with the folder.
    pub is_fresh: bool,
    pub stats: Option<(&'a Path, &'a Stats)>,
}

/// The check of one folder, under way.
struct Check<'a> {
    folder: &'a Path,
    /// Its files that have bytes, with their sizes.
    sizes: BTreeMap<String, u64>,
    evidence: Evidence,
}

/// Checks a folder, as far as its errors allow.
pub fn check(
    folder: &Path,
    beside: &Neighbours<'_>,
    progress: Progress<'_>,
) -> Result<(UiDirectory, Evidence)> {
    let size = |name: String| {
        let file = fs::metadata(folder.join(&name)).ok().filter(|file| file.is_file() && file.len() > 0)?;
        (!name.starts_with("._")).then_some((name, file.len()))
    };
    let sizes = file_names(folder)?.into_iter().filter_map(size).collect();
    let mut check = Check { folder, sizes, evidence: Evidence::default() };
    let mut directory = check.describe();
    let index = check.keep(Index::read(folder));
    if !check.evidence.has(Code::BundleLegacy) {
        let listing = check.keep(Listing::read(folder));
        match (index, listing) {
            (Some(index), Some(listing)) => {
                check.contents(&index, &listing, beside, progress);
                directory.version = index.version;
            }
            _ => _ = check.records(&Listing::default()),
        }
    }
    Ok((directory, check.evidence))
}

impl Check<'_> {
    fn keep<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.evidence.findings.push(Level::Error.finding(error))).ok()
    }

    fn find(&mut self, level: Level, code: Code, message: String) {
        self.evidence.findings.push(level.finding(code.error(message).hint(REMAKE)));
    }

    fn note(&mut self, code: Code, rest: &str) {
        let note = code.error(format!("{} {rest}", self.folder.display()));
        self.evidence.findings.push(Level::Note.finding(note));
    }

    fn describe(&self) -> UiDirectory {
        let count = |wanted: &dyn Fn(&str) -> bool| self.sizes.keys().filter(|name| wanted(name)).count();
        UiDirectory {
            json_files: count(&|name| name.ends_with(".json")),
            wave_files: count(&is_wave_file),
            source_files: count(&|name| name.starts_with("source_")),
            has_snapshots: self.sizes.contains_key(names::SNAPSHOTS),
            ..UiDirectory::default()
        }
    }

    fn contents(
        &mut self,
        index: &Index,
        listing: &Listing,
        beside: &Neighbours<'_>,
        progress: Progress<'_>,
    ) {
        let partial = beside.sidecar.is_some_and(|sidecar| sidecar.partial);
        self.evidence.info = infer_info(self.folder, index, listing);
        self.format(index, listing);
        let mut engines = self.records(listing);
        self.snapshots();

        let fresh = beside.sidecar.filter(|_| beside.is_fresh && !partial);
        let mut tally = match fresh {
            Some(sidecar) => Tally::stated_in(sidecar),
            None => files::check(self.folder, jobs(&self.sizes, index), listing, progress),
        };
        self.file_errors(std::mem::take(&mut tally.errors));
        if !partial && !listing.prerelease && fresh.is_none() {
            self.completeness(index, listing, &tally);
        }
        if let Some((path, stats)) = beside.stats
            && let Some(difference) = stats.disagreement(listing)
        {
            let message = match stats.rows {
                0 => format!("stats CSV has no data rows: {}", path.display()),
                _ => format!("{} does not fit its UI folder: {difference}", path.display()),
            };
            self.find(Level::Error, Code::BundleInconsistent, message);
        }

        for (&shader_engine, counted) in &tally.engines {
            let health = &mut engines.get(shader_engine).health;
            (health.waves, health.instructions, health.without_pc) =
                (counted.waves, counted.instructions, counted.without_pc);
        }
        tally.damaged_engines.iter().for_each(|&shader_engine| _ = engines.get(shader_engine));
        let engines = engines.finish(beside.sidecar);
        if !index.waves.is_empty()
            && engines.iter().all(|engine| engine.occupancy.is_empty())
            && self.evidence.is_sound()
        {
            let message = format!(
                "{} has no records, though there are waves",
                self.folder.join(names::OCCUPANCY).display()
            );
            self.find(Level::Error, Code::BundleInconsistent, message);
        }
        self.evidence.engines = engines.into_iter().map(|engine| engine.health).collect();
        self.evidence.damaged_engines = tally.damaged_engines;
    }

    /// What the viewer needs of the index and the listing, and the reader here does not.
    fn format(&mut self, index: &Index, listing: &Listing) {
        let folder = self.folder.display();
        if listing.prerelease {
            let message = format!(
                "{folder} is in the pre-release 3.0.0 format: its code rows have 8 columns, and the viewer drops them"
            );
            let hint = "decode the raw trace again with `att-launch decode`; report, view, export and window read it as it is";
            self.evidence
                .findings
                .push(Level::Error.finding(Code::BundlePrerelease.error(message).hint(hint)));
        }
        for (key, absent) in
            [("counter_names", index.counter_names.is_none()), ("gfxip", index.gfxip.is_none())]
        {
            if absent {
                self.find(
                    Level::Error,
                    Code::BundleInvalid,
                    format!("{folder}/{} lacks the key `{key}`", names::INDEX),
                );
            }
        }
        let has_samples = self.sizes.keys().any(|name| names::counter_engine(name).is_some());
        if has_samples && index.counter_names.as_ref().is_some_and(Vec::is_empty) {
            self.note(
                Code::CountersUnnamed,
                "has counter samples but no counter names, so the viewer plots none",
            );
        }
        if let shared @ 1.. = listing.ids.shared_ids() {
            let message = format!(
                "in {folder}, {shared} row ids each name several instructions, which the viewer confuses"
            );
            self.find(Level::Warning, Code::RowIdsShared, message);
        }
    }

    fn records(&mut self, listing: &Listing) -> Engines {
        let mut engines = Engines::default();
        let path = self.folder.join(names::OCCUPANCY);
        self.keep(parse_text_file(&path, |json| occupancy::parse(json, &listing.table, &mut engines)));
        let path = self.folder.join(names::REALTIME);
        if path.exists() {
            self.keep(parse_file(&path, |json| records::realtime(json, &mut engines)));
        }
        engines
    }

    /// Sources are optional, so an absent copy only warns.
    fn snapshots(&mut self) {
        let path = self.folder.join(names::SNAPSHOTS);
        let tree = has_bytes(&path).then(|| self.keep(parse_text_file(&path, |json| json.value::<Value>())));
        let mut pending = Vec::from_iter(tree.flatten());
        let mut absent = Vec::new();
        while let Some(node) = pending.pop() {
            match node {
                Value::Object(children) => pending.extend(children.into_iter().map(|(_, child)| child)),
                Value::String(name) if is_file_name(&name) => {
                    absent.extend((!self.folder.join(&name).exists()).then_some(name))
                }
                Value::Null => {}
                other => {
                    let message =
                        format!("{}: {other:.80} is not the name of a file in its folder", path.display());
                    return self.find(Level::Error, Code::BundleInvalid, message);
                }
            }
        }
        if let Some(name) = absent.iter().min() {
            let message =
                format!("{} names {} absent source copies, such as {name}", path.display(), absent.len());
            self.find(Level::Warning, Code::BundleFileMissing, message);
        }
    }

    fn file_errors(&mut self, errors: Vec<(String, Error)>) {
        let more = errors.len().saturating_sub(MOST_FILE_ERRORS);
        let listed = errors.into_iter().take(MOST_FILE_ERRORS);
        self.evidence.findings.extend(listed.map(|(_, error)| Level::Error.finding(error)));
        if more > 0 {
            self.find(
                Level::Error,
                Code::BundleInvalid,
                format!("{more} more files in {} have errors", self.folder.display()),
            );
        }
    }

    /// Whether anything is lacking that the other files imply.
    fn completeness(&mut self, index: &Index, listing: &Listing, tally: &Tally) {
        let folder = self.folder.display();
        let wave_files = self.sizes.keys().filter(|name| is_wave_file(name));
        let listed = |name: &&String| {
            name.parse().is_ok_and(|key| index.waves.binary_search_by_key(&key, |wave| wave.key).is_ok())
        };
        if let Some(name) = wave_files.into_iter().find(|name| !listed(name)) {
            self.find(
                Level::Error,
                Code::BundleInconsistent,
                format!("{folder}/{} does not list {name}", names::INDEX),
            );
        } else if tally.damaged_engines.is_empty()
            && let Some(difference) = wave_disagreement(listing, &tally.sums)
        {
            self.find(
                Level::Error,
                Code::BundleInconsistent,
                format!("the wave files in {folder} do not add up: {difference}"),
            );
        }

        let states = (WaveState::IDLE.0..=WaveState::STALL.0).filter(|state| tally.states & 1 << state != 0);
        let absent: Vec<_> =
            states.map(names::wave_states).filter(|name| !self.sizes.contains_key(name)).collect();
        if self.sizes.keys().any(|name| is_wave_states(name)) {
            absent.iter().for_each(|name| _ = self.keep::<()>(Err(missing_file(&self.folder.join(name)))));
        } else if !absent.is_empty() {
            // AMD's Python writer makes none, and names its folders in another way.
            let level =
                if names::BundleName::of(self.folder).is_some() { Level::Error } else { Level::Warning };
            self.find(level, Code::BundleFileMissing, format!("missing wstates JSON in {folder}"));
        }
    }
}

fn is_wave_file(name: &str) -> bool {
    name.ends_with(".json") && name.parse::<WaveKey>().is_ok()
}

fn is_wave_states(name: &str) -> bool {
    name.starts_with("wstates") && name.ends_with(".json")
}

/// Every file that the index names, and every other JSON file that is not read on its own.
fn jobs<'a>(sizes: &'a BTreeMap<String, u64>, index: &'a Index) -> Vec<Job<'a>> {
    let by_name = |name: &'a String| {
        let kind = match name.as_str() {
            names::INDEX | names::CODE | names::OCCUPANCY | names::REALTIME | names::SNAPSHOTS => {
                return None;
            }
            name if name.starts_with("source_") || !name.ends_with(".json") => return None,
            name if is_wave_states(name) => Kind::WaveStates,
            name if names::counter_engine(name).is_some() => Kind::Counters,
            _ => Kind::AnyJson,
        };
        Some((name, kind))
    };
    let mut kinds: BTreeMap<_, _> = sizes.keys().filter_map(by_name).collect();
    kinds.extend(index.waves.iter().map(|wave| (&wave.name, Kind::Wave(wave))));
    kinds.extend(index.shader_data.iter().map(|(_, name)| (name, Kind::ShaderData)));
    kinds.extend(index.other_simd.iter().map(|(_, name)| (name, Kind::OtherSimd)));
    kinds
        .into_iter()
        .map(|(name, kind)| Job { name, kind, bytes: sizes.get(name).copied().unwrap_or(0) })
        .collect()
}
