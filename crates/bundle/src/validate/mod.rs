//! Checks a capture root, or one UI folder, without changing it.

mod checks;
pub(crate) mod files;
mod folder;
mod result;
mod root;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::Sidecar;
use att_capture::layout::uncompressed_name;
use att_capture::scan::{DispatchFiles, RawIndex, Role, Scan, has_bytes};
use att_model::{Code, EngineHealth, Error, Result, thousands};

use crate::BundlePlace;
use crate::json::REMAKE;
use crate::names::{self, stats_path};
use crate::stats::Stats;
pub use checks::{Checks, Examined, Progress, RawDepth, RawExaminer};
use folder::Neighbours;
pub use result::{Counts, DispatchVerdict, EngineVerdict, Finding, Level, UiDirectory, Validation, Verdict};
use verdict::Evidence;

/// Validates one of our roots, rocprofv3's output folder, or a lone UI folder. Damage is in the result.
pub fn validate(scan: &Scan, checks: Checks<'_>) -> Result<Validation> {
    let relative = |role| scan.files(role).map(|path| scan.relative(path)).collect();
    let mut validator = Validator {
        scan,
        checks: Checks { raw_is_enough: checks.raw_is_enough || scan.has(Role::RawNote), ..checks },
        is_capture: root::is_capture(scan),
        needs_stats: root::is_capture(scan) || scan.has(Role::Stats) || scan.has(Role::Sidecar),
        stats: BTreeMap::new(),
        findings: root::check(scan, checks.check_database),
        validation: Validation {
            root: scan.root.to_string_lossy().into_owned(),
            results_databases: relative(Role::Database),
            raw_traces: relative(Role::RawTrace),
            code_objects: scan.files(Role::CodeObject).count(),
            ..Validation::default()
        },
    };
    validator.read_stats();
    let dispatches = validator.dispatches()?;
    let Validator { mut validation, mut findings, .. } = validator;

    let emptiness = if dispatches.iter().any(Evidence::has_waves) { Level::Warning } else { Level::Error };
    for (verdict, found) in dispatches.into_iter().map(|dispatch| dispatch.judge(emptiness)) {
        validation.dispatches.push(verdict);
        findings.extend(found);
    }
    validation.add(findings);
    Ok(validation)
}

struct Validator<'a> {
    scan: &'a Scan,
    checks: Checks<'a>,
    is_capture: bool,
    /// The bundles are where they were written, so each should have its CSV beside it.
    needs_stats: bool,
    stats: BTreeMap<&'a Path, Stats>,
    /// Those that concern no single dispatch.
    findings: Vec<Finding>,
    validation: Validation,
}

impl Validator<'_> {
    fn read_stats(&mut self) {
        for path in self.scan.files(Role::Stats) {
            match Stats::read(path) {
                Ok(stats) => {
                    self.validation.stats_rows.insert(self.scan.relative(path), stats.rows);
                    self.stats.insert(path, stats);
                }
                Err(problem) => self.findings.push(Level::Error.finding(problem)),
            }
        }
    }

    /// Those with a bundle, then those that have only raw traces.
    fn dispatches(&mut self) -> Result<Vec<Evidence>> {
        let scan = self.scan;
        let (mut dispatches, mut decoded) = (Vec::new(), BTreeSet::new());
        for place in crate::places(scan) {
            let evidence = match place.folder.is_dir() && names::is_decoded(&place.folder) {
                true => Some(self.bundle(&place)?),
                false if place.is_duplicate => None,
                false => self.without_folder(&place),
            };
            decoded.extend(place.raw.filter(|_| evidence.is_some()));
            match evidence {
                // Its files are checked, but its dispatch counts once.
                Some(evidence) if place.is_duplicate => {
                    let message =
                        format!("{} shows the same dispatch as another bundle", place.folder.display());
                    self.findings.push(Level::Note.finding(Code::DuplicateDispatch.error(message)));
                    self.findings.extend(evidence.findings);
                }
                _ => dispatches.extend(evidence),
            }
        }
        let mut undecoded = Vec::new();
        for (index, _, dispatch) in scan.dispatches().filter(|(index, ..)| !decoded.contains(index)) {
            let first = dispatch.traces.values().find(|trace| has_bytes(trace));
            undecoded.extend(first.map(|first| (index, first)));
        }
        if self.checks.raw_is_enough {
            dispatches.extend(undecoded.into_iter().map(|(raw, _)| self.raw_only(raw)));
        } else if let Some((_, first)) = undecoded.first() {
            let message = format!("missing non-empty decoded UI directory for {}", first.display());
            let level = if dispatches.is_empty() { Level::Error } else { Level::Warning };
            self.findings.push(level.finding(self.not_decoded(message, undecoded.len())));
        }
        if dispatches.is_empty() && self.findings.iter().all(|finding| finding.level != Level::Error) {
            let message = format!("missing non-empty decoded UI directory in {}", scan.root.display());
            self.findings.push(Level::Error.finding(self.not_decoded(message, 1)));
        }
        Ok(dispatches)
    }

    fn not_decoded(&self, message: String, dispatches: usize) -> Error {
        let others = if dispatches > 1 {
            format!(", and for {} more dispatches", dispatches - 1)
        } else {
            String::new()
        };
        Code::NotDecoded.error(message + &others).hint("make the bundles with `att-launch decode`")
    }

    fn bundle(&mut self, place: &BundlePlace) -> Result<Evidence> {
        let folder = &place.folder;
        let sidecar = Sidecar::beside(folder);
        let stats = self.stats.get_key_value(&*stats_path(folder)).map(|(path, stats)| (*path, stats));
        let is_fresh = folder.canonicalize().is_ok_and(|folder| self.checks.just_written.contains(&folder));
        let beside = Neighbours { sidecar: sidecar.as_ref().ok().and_then(Option::as_ref), is_fresh, stats };
        let (directory, mut evidence) = folder::check(folder, &beside, self.checks.progress)?;
        let path = self.scan.relative(folder);
        self.validation.ui_directories.push(UiDirectory { path: path.clone(), ..directory });
        evidence.ui_directory = Some(path);
        self.add_neighbours(&mut evidence, place, sidecar);
        Ok(evidence)
    }

    /// A dispatch of which at most a sidecar, a CSV and source copies are here.
    fn without_folder(&self, place: &BundlePlace) -> Option<Evidence> {
        let BundlePlace { folder, raw, .. } = place;
        let sidecar = Sidecar::beside(folder);
        let is_stats_only =
            matches!(&sidecar, Ok(Some(sidecar)) if sidecar.partial) && has_bytes(&stats_path(folder));
        if !is_stats_only && raw.is_some() && (self.checks.raw_is_enough || !has_bytes(&stats_path(folder))) {
            return None;
        }
        let mut evidence = Evidence::default();
        if !is_stats_only {
            let message = format!("missing non-empty decoded UI directory {}", folder.display());
            evidence.findings.push(Level::Error.finding(Code::BundleFileMissing.error(message).hint(REMAKE)));
        }
        self.add_neighbours(&mut evidence, place, sidecar);
        Some(evidence)
    }

    /// Adds what the sidecar and the raw traces say, and whether they and the CSV are there.
    fn add_neighbours(&self, evidence: &mut Evidence, place: &BundlePlace, sidecar: Result<Option<Sidecar>>) {
        let (folder, raw) = (&place.folder, place.raw);
        evidence.name = place.name;
        // A renamed folder is a copy that someone put here; nothing belongs to it.
        let is_in_place = Sidecar::path_for(folder).is_some();
        let mut error = |code: Code, message: String| {
            evidence
                .findings
                .push(Level::Error.finding(code.error(message).hint("copy the whole root again")))
        };
        if is_in_place && self.needs_stats && !has_bytes(&stats_path(folder)) {
            error(
                Code::BundleFileMissing,
                format!("missing non-empty decoded stats CSV {}", stats_path(folder).display()),
            );
        }
        if is_in_place
            && self.is_capture
            && raw.is_none()
            && self.scan.has(Role::RawTrace)
            && !is_of_empty_traces(&sidecar)
        {
            error(Code::RawMissing, format!("missing non-empty raw ATT trace of {}", folder.display()));
        }
        match (sidecar, raw.zip(self.checks.examine_raw)) {
            (Ok(Some(sidecar)), _) => {
                add_sidecar(evidence, folder, sidecar, raw.map(|raw| self.scan.dispatch(raw)))
            }
            (Ok(None), Some((raw, examine))) if is_in_place => match examine(raw, RawDepth::Tokens) {
                Ok(found) => evidence.add_raw_problems(found.engines),
                Err(problem) => evidence.findings.push(Level::Error.finding(problem)),
            },
            (Ok(None), _) => {}
            (Err(problem), _) => evidence.findings.push(Level::Error.finding(problem)),
        }
    }

    fn raw_only(&self, raw: RawIndex) -> Evidence {
        let name = self.scan.dispatch(raw).name;
        let mut evidence = Evidence { name: Some(name), ..Evidence::default() };
        let unexamined = || Err(self.not_decoded(format!("dispatch {} was not decoded", name.dispatch), 1));
        match self.checks.examine_raw.map_or_else(unexamined, |examine| examine(raw, RawDepth::Code)) {
            Ok(found) => evidence.set_raw(found),
            Err(problem) => evidence.findings.push(Level::Error.finding(problem)),
        }
        evidence
    }
}

fn is_of_empty_traces(sidecar: &Result<Option<Sidecar>>) -> bool {
    matches!(sidecar, Ok(Some(sidecar)) if sidecar.engines.iter().all(|engine| engine.bytes == Some(0)))
}

fn add_sidecar(evidence: &mut Evidence, folder: &Path, sidecar: Sidecar, raw: Option<&DispatchFiles>) {
    for engine in &sidecar.engines {
        if let Some(problem) = raw.and_then(|raw| raw_change(engine, raw)) {
            evidence.findings.push(Level::Error.finding(problem));
            evidence.damaged_engines.insert(engine.shader_engine);
        }
    }
    if sidecar.partial {
        let message = format!("some or all wave files of {} were left out on request", folder.display());
        let hint = "for the viewer, write them all with `att-launch decode --force`";
        evidence.findings.push(Level::Warning.finding(Code::BundlePartial.error(message).hint(hint)));
        evidence.engines = sidecar.engines;
    }
    evidence.info = sidecar.dispatch;
}

/// How the raw trace of an engine differs from the one that was decoded, if it does.
fn raw_change(engine: &EngineHealth, raw: &DispatchFiles) -> Option<Error> {
    let (name, decoded) =
        (uncompressed_name(engine.file.as_deref()?), engine.bytes.filter(|&bytes| bytes > 0)?);
    let problem = match raw.traces.get(&engine.shader_engine).filter(|path| has_bytes(path)) {
        Some(path) if att_capture::layout::is_compressed(path) => return None,
        Some(path) => {
            let bytes = fs::metadata(path).ok().map(|file| file.len()).filter(|&bytes| bytes != decoded)?;
            let message = format!(
                "{} has {} bytes, but had {} when it was decoded",
                path.display(),
                thousands(bytes),
                thousands(decoded)
            );
            Code::RawChanged.error(message)
        }
        None => Code::RawMissing.error(format!("missing non-empty raw ATT trace {name}")),
    };
    Some(problem.hint("copy the whole root again"))
}
