//! After the application: decode what arrived, diagnose it, and record it.

use std::path::{Path, PathBuf};

use att_capture::Options;
use att_decode::{DecodeOptions, Decoded};
use att_model::{Code, Error, Result};

use super::site::{Placement, Site};
use crate::application::{Cause, Ending};
use crate::console::Console;
use crate::decoding::{FirstReport, decode_run};
use crate::diagnose::{Diagnosis, Evidence, diagnose};
use crate::manifest::{Manifest, Remark};
use crate::processes::{self, TracedProcess};
use crate::results;
use crate::root::{Membership, Root};
use crate::runner::Runner;
use crate::stack::Stack;

/// A finished run.
#[derive(Debug)]
pub struct Capture {
    /// What it ran with.
    pub options: Options,
    /// How the application ended.
    pub ending: Ending,
    /// Its bundles.
    pub decoded: Decoded,
    /// The report of its largest trace, if one was asked for.
    pub report: Option<FirstReport>,
    /// The tables of `--summary`, unless they went to files.
    pub summary: String,
    /// What is wrong with its traces.
    pub diagnosis: Diagnosis,
    /// Its record, which holds whatever failed on the way.
    pub manifest: Manifest,
    /// Whether the launcher's exit status is to say that the capture failed.
    pub failed: bool,
    /// After a first pass, the folder that holds this one and all before it, if one does.
    pub folder_of_passes: Option<String>,
    /// Counters that the tool found not to fit, in sets that each fit another run.
    pub(crate) counters_left: Vec<Vec<String>>,
    /// A known fault of ROCm that may have crashed the application.
    crash_hint: Option<String>,
}

impl Capture {
    /// Runs the application once. If it cannot be started, the root is left as it was found.
    pub(crate) fn take(
        runner: &mut Runner<'_>,
        options: &Options,
        decoding: &DecodeOptions,
        explain: bool,
        site: &mut Site,
        manifest: Manifest,
        console: &dyn Console,
    ) -> Result<Self> {
        let started = site.begin(options, &manifest).and_then(|()| runner.run(options, &site.root.path));
        let ending = started.inspect_err(|_| site.release())?;
        let decoding = DecodeOptions {
            decoder: options.decoder,
            decoder_dirs: options.decoder_dir.clone(),
            ..decoding.clone()
        };
        let mut capture = Self::new(options, manifest, ending);
        capture.report = explain.then(FirstReport::default);
        capture.finish(&decoding, &runner.stack, site, console);
        Ok(capture)
    }

    fn new(options: &Options, manifest: Manifest, ending: Ending) -> Self {
        Self {
            options: options.clone(),
            ending,
            decoded: Decoded::default(),
            report: None,
            summary: String::new(),
            diagnosis: Diagnosis::default(),
            manifest: Manifest { returncode: Some(ending.exit_code()), ..manifest },
            failed: false,
            counters_left: Vec::new(),
            folder_of_passes: None,
            crash_hint: None,
        }
    }

    /// Makes all that can be made of the run, and writes the manifest.
    fn finish(&mut self, decoding: &DecodeOptions, stack: &Stack, site: &mut Site, console: &dyn Console) {
        let own_failure = match self.ending.cause {
            Cause::Abandoned => None,
            _ => self.examine(decoding, stack, site, console).unwrap_or_else(|cause| Some(cause.into())),
        };
        // The application's failure comes first, since it is the likely cause of any other.
        for failure in
            [self.application_failure(&site.root).map(Remark::from), own_failure].into_iter().flatten()
        {
            self.fail(failure);
        }
        match self.save(site, console) {
            Ok(failed) => self.failed = failed,
            Err(cause) => {
                self.fail(cause.into());
                self.failed = true;
            }
        }
    }

    /// Whether the application succeeded, and nobody asked it to end.
    pub(crate) fn ran_well(&self) -> bool {
        self.ending.cause == Cause::Itself && self.ending.status.success()
    }

    /// The first failure is the manifest's error, and later ones are warnings.
    fn fail(&mut self, failure: Remark) {
        match self.manifest.error {
            Some(_) => self.manifest.warnings.push(failure),
            None => self.manifest.error = Some(failure),
        }
    }

    fn application_failure(&self, root: &Root) -> Option<Error> {
        let mut failure = self.ending.failure()?;
        failure.hint = self.crash_hint.clone().or(failure.hint);
        Some(match self.ending.cause {
            Cause::Abandoned => failure.hint(decode_later(root)),
            _ if failure.hint.is_none() && !self.decoded.dispatches.is_empty() => {
                failure.hint("the traces that had arrived were decoded")
            }
            _ => failure,
        })
    }

    /// Writes the manifest, and says whether this launcher is to report a failure.
    fn save(&mut self, site: &mut Site, console: &dyn Console) -> Result<bool> {
        site.close(&mut self.manifest, console)?;
        let root = &site.root;
        if root.shared.is_none() {
            return Ok(self.manifest.error.is_some());
        }
        let of_job = Manifest::job_failure(&root.path)?;
        let failed = of_job.is_some();
        if failed || self.ending.failure().is_some() {
            self.manifest.error = self.manifest.error.take().or(of_job);
        } else {
            // Other ranks are still at work or have traced, so the job as a whole has not failed.
            self.manifest.warnings.extend(self.manifest.error.take());
        }
        Ok(failed)
    }

    /// Returns why the capture is of no use, if so.
    fn examine(
        &mut self,
        decoding: &DecodeOptions,
        stack: &Stack,
        site: &mut Site,
        console: &dyn Console,
    ) -> Result<Option<Remark>> {
        let root = &site.root;
        if !root.path.is_dir() {
            let message = format!("{} was removed while the application ran", root.path.display());
            return Err(Code::OutputRemoved.error(message).hint("choose another place with --output"));
        }
        let (mut processes, unreadable) = processes::read(&root.path, self.options.run_id.as_deref())?;
        self.warn(unreadable);
        let left = processes.iter().map(|process| &process.journal.counters_left);
        self.counters_left = left.max_by_key(|sets| sets.concat().len()).cloned().unwrap_or_default();
        self.crash_hint = stack.crash_hint(&self.ending, &self.options, &processes);
        // A rank that --ranks leaves out is meant to trace nothing.
        let is_left_out = |member: Membership| !self.options.selects_rank(Some(member.rank));
        let verdict = if processes.is_empty() && Membership::detect(&self.options).is_some_and(is_left_out) {
            Ok(None)
        } else {
            self.make_results(decoding, stack, site, &mut processes, console)
        };
        // Whatever failed, the raw files belong in their places.
        let placement = site.place(&mut processes);
        self.follow(&placement, site);
        self.manifest.record(&site.root.path, &processes, &self.decoded.dispatches);
        self.warn(placement.warnings);
        verdict.and_then(|failure| placement.failure.map_or(Ok(failure), Err))
    }

    /// Brings the paths up to date after files were placed.
    fn follow(&mut self, placement: &Placement, site: &Site) {
        if site.visit.is_none() {
            return;
        }
        self.manifest.root = site.root.path.display().to_string();
        for dispatch in &mut self.decoded.dispatches {
            placement.follow(&mut dispatch.folder);
            placement.follow(&mut dispatch.stats_csv);
        }
        if let Some(validation) = &mut self.manifest.validation {
            let checked = std::mem::replace(&mut validation.root, self.manifest.root.clone());
            for file in validation.raw_traces.iter_mut().chain(&mut validation.results_databases) {
                let mut path = Path::new(&checked).join(&file);
                placement.follow(&mut path);
                *file = site.relative(&path);
            }
        }
    }

    /// Decodes, writes, diagnoses and validates. Returns why the capture is of no use, if so.
    fn make_results(
        &mut self,
        decoding: &DecodeOptions,
        stack: &Stack,
        site: &Site,
        processes: &mut [TracedProcess],
        console: &dyn Console,
    ) -> Result<Option<Remark>> {
        let root = &site.root;
        let folders = ResultFolders::of(site, &self.options, processes);
        self.decode(decoding, &folders, console).map_err(|cause| {
            let hints: Vec<String> = cause.hint.iter().cloned().chain([decode_later(root)]).collect();
            cause.hint(hints.join("; "))
        })?;

        let writing = console.working("writing the results");
        let unwritten = self.write_results(site, &folders, processes);
        self.diagnosis = diagnose(&Evidence {
            options: &self.options,
            processes,
            dispatches: &self.decoded.dispatches,
            obstacle: stack.obstacle().as_ref(),
            gpus: &stack.gpus,
        });
        self.diagnosis.put_storage_first(processes, &root.path);
        self.warn(self.diagnosis.warnings.clone());
        drop(writing);
        let _validating = console.working("validating");
        let invalid = self.validate(&folders)?;
        if let Some(failure) = &self.diagnosis.failure {
            return Ok(Some(failure.clone().into()));
        }
        Ok(invalid.map(|error| self.with_advice(error)).or(unwritten.map(Remark::from)))
    }

    /// Returns the first failure to write what was asked for.
    fn write_results(
        &mut self,
        site: &Site,
        folders: &ResultFolders,
        processes: &mut [TracedProcess],
    ) -> Option<Error> {
        let mut failures = Vec::new();
        for process in processes {
            match results::write_or_else(
                &process.folder,
                folders.results_of(process),
                &self.options,
                site.usual_formats,
            ) {
                Ok(results) => process.results = results,
                Err(cause) => failures.push(cause),
            }
            self.warn(std::mem::take(&mut process.results.warnings));
            self.summary += &process.results.summary;
        }
        // The database that a thread trace gets unasked can be done without.
        let is_wanted = self.options.wants_other_service() || !self.options.output_format.is_empty();
        let mut failures = failures.into_iter();
        let first = is_wanted.then(|| failures.next()).flatten();
        self.warn(failures);
        first
    }

    fn decode(
        &mut self,
        decoding: &DecodeOptions,
        folders: &ResultFolders,
        console: &dyn Console,
    ) -> Result<()> {
        for (raw, results) in &folders.parts {
            let decoded = decode_run(raw, Some(results), decoding, self.report.as_ref(), console)?;
            self.warn(decoded.warnings);
            self.decoded.dispatches.extend(decoded.dispatches);
        }
        Ok(())
    }

    /// Returns the first error. The manifest keeps the validation that found it, or else the last.
    fn validate(&mut self, folders: &ResultFolders) -> Result<Option<Error>> {
        let written = self.decoded.dispatches.iter().filter(|dispatch| !dispatch.kept);
        let written: Vec<_> = written.filter_map(|dispatch| dispatch.folder.canonicalize().ok()).collect();
        for (_, results) in &folders.parts {
            let validation = att_input::validate_fresh(results, &written)?;
            // As in one root, a process's empty traces spoil nothing while another's have waves.
            let is_harmless = |failure: &Error| {
                folders.parts.len() > 1
                    && self.diagnosis.failure.is_none()
                    && failure.is_any(&[Code::NoWaves, Code::TraceAllZeros])
            };
            let failure = validation.failure().filter(|failure| !is_harmless(failure));
            self.manifest.validation = Some(validation);
            if failure.is_some() {
                return Ok(failure);
            }
        }
        Ok(None)
    }

    /// A fault that validation found. If it was diagnosed too, that warning has the flags and takes its place.
    fn with_advice(&mut self, error: Error) -> Remark {
        let same = self.manifest.warnings.iter().position(|warning| warning.error.code == error.code);
        same.map_or_else(|| error.into(), |position| self.manifest.warnings.remove(position))
    }

    fn warn(&mut self, warnings: impl IntoIterator<Item = impl Into<Remark>>) {
        self.manifest.warnings.extend(warnings.into_iter().map(Into::into));
    }
}

/// Where in the root a launcher's work lies.
struct ResultFolders {
    root: PathBuf,
    /// The folder of the only process that traced or recorded, whose results lie at the top.
    only: Option<PathBuf>,
    /// The folders with raw traces to decode, each with the folder for its results.
    parts: Vec<(PathBuf, PathBuf)>,
}

impl ResultFolders {
    fn of(site: &Site, options: &Options, processes: &[TracedProcess]) -> Self {
        // In rocprofv3's layout the root may hold anything, so all work stays in the processes' folders.
        let (root, is_own) = (&site.root, site.visit.is_none());
        let traced: Vec<_> = processes.iter().filter(|process| process.has_traces()).collect();
        let recorded: Vec<_> = processes.iter().filter(|process| process.has_records()).collect();
        // A launcher cannot know what other ranks will trace, unless --ranks names its own alone.
        let knows_all =
            root.shared.is_none() || options.ranks.as_ref().is_some_and(|ranks| ranks.single().is_some());
        let only = match if traced.is_empty() { &recorded[..] } else { &traced[..] } {
            [only] if is_own && knows_all => Some(only.folder.clone()),
            _ => None,
        };
        let mut folders = Self { root: root.path.clone(), only, parts: Vec::new() };
        folders.parts = match root.shared {
            None if is_own && !traced.is_empty() => vec![(root.path.clone(), root.path.clone())],
            _ => traced.iter().map(|it| (it.folder.clone(), folders.results_of(it).to_owned())).collect(),
        };
        folders
    }

    fn results_of<'a>(&'a self, process: &'a TracedProcess) -> &'a Path {
        if self.only.as_ref() == Some(&process.folder) { &self.root } else { &process.folder }
    }
}

fn decode_later(root: &Root) -> String {
    format!(
        "the raw traces are kept: {}",
        att_model::shell_quoted(&["att-launch", "decode", &root.path.to_string_lossy()])
    )
}
