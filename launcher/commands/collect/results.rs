//! After the application: decode what arrived, judge it, and record it.

use std::path::Path;
use std::time::Duration;

use att_capture::Options;
use att_decode::{DecodeOptions, Decoded};
use att_model::{Error, Result};
use att_workflow::application::{Cause, Ending};
use att_workflow::diagnose::{Diagnosis, Evidence, diagnose};
use att_workflow::manifest::{Manifest, Remark};
use att_workflow::processes::{self, TracedProcess};
use att_workflow::root::{Membership, Root};
use att_workflow::stack::Stack;
use att_workflow::{command_line, database};
use indicatif::{ProgressBar, ProgressFinish};

use crate::commands::decode::decode_root;

/// A finished run.
#[derive(Debug)]
pub struct Capture {
    pub options: Options,
    pub ending: Ending,
    pub decoded: Decoded,
    pub diagnosis: Diagnosis,
    pub manifest: Manifest,
    /// Whether the launcher's exit status is to say that the capture failed.
    pub failed: bool,
    /// A known fault of ROCm that may have crashed the application.
    crash_hint: Option<String>,
}

impl Capture {
    /// Makes all that can be made of a run. Whatever fails on the way is in the manifest.
    pub fn gather(
        options: &Options,
        decoding: &DecodeOptions,
        stack: &Stack,
        root: &Root,
        manifest: Manifest,
        ending: Ending,
    ) -> Self {
        let manifest = Manifest { returncode: Some(ending.exit_code()), ..manifest };
        let (decoded, diagnosis) = Default::default();
        let mut capture = Self {
            options: options.clone(),
            ending,
            decoded,
            diagnosis,
            manifest,
            failed: false,
            crash_hint: None,
        };
        let own_failure = match ending.cause {
            Cause::Abandoned => None,
            _ => capture.examine(decoding, stack, root).unwrap_or_else(|cause| Some(cause.into())),
        };
        // The application's failure comes first, since it is the likely cause of any other.
        let mut failures = capture.application_failure(root).map(Remark::from).into_iter().chain(own_failure);
        capture.manifest.error = failures.next();
        capture.manifest.warnings.extend(failures);
        capture.failed = capture.save(root).unwrap_or_else(|cause| {
            match capture.manifest.error {
                Some(_) => capture.warn([cause]),
                None => capture.manifest.error = Some(cause.into()),
            }
            true
        });
        capture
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
    fn save(&mut self, root: &Root) -> Result<bool> {
        self.manifest.write(root)?;
        if root.shared.is_none() {
            return Ok(self.manifest.error.is_some());
        }
        let of_job = Manifest::job_failure(&root.path)?;
        let failed = of_job.is_some();
        if failed || self.ending.failure().is_some() {
            self.manifest.error = self.manifest.error.take().or(of_job);
        } else {
            self.manifest.warnings.extend(self.manifest.error.take());
        }
        Ok(failed)
    }

    /// Returns why the capture is of no use, if so.
    fn examine(&mut self, decoding: &DecodeOptions, stack: &Stack, root: &Root) -> Result<Option<Remark>> {
        if !root.path.is_dir() {
            let message = format!("{} was removed while the application ran", root.path.display());
            return Err(Error::new("output_removed", message).hint("choose another place with --output"));
        }
        let (processes, unreadable) = processes::read(&root.path, self.options.run_id.as_deref())?;
        self.warn(unreadable);
        self.crash_hint = stack.crash_hint(&self.ending, &self.options, &processes);
        let is_left_out = |member: Membership| !self.options.selects_rank(Some(member.rank));
        if processes.is_empty() && Membership::detect(&self.options).is_some_and(is_left_out) {
            return Ok(None);
        }
        let places = Places::of(root, &self.options, &processes);
        let decoded = self.decode(decoding, &places);
        self.manifest.record(&root.path, &processes, &self.decoded.dispatches);
        decoded.map_err(|cause| {
            let hints: Vec<String> = cause.hint.iter().cloned().chain([decode_later(root)]).collect();
            cause.hint(hints.join("; "))
        })?;

        let progress = spinner("writing the results database");
        for process in processes.iter().filter(|process| !process.journal.launches.is_empty()) {
            self.warn(database::write(&process.journal, places.results_of(process)).err());
        }
        self.diagnosis = diagnose(&Evidence {
            options: &self.options,
            processes: &processes,
            dispatches: &self.decoded.dispatches,
            obstacle: stack.obstacle().as_ref(),
            gpus: &stack.gpus,
        });
        self.diagnosis.put_storage_first(&processes, &root.path);
        self.warn(self.diagnosis.warnings.clone());
        progress.set_message("validating");
        let invalid = self.validate(&places)?;
        Ok(self
            .diagnosis
            .failure
            .clone()
            .map(Remark::from)
            .or_else(|| invalid.map(|error| self.with_advice(error))))
    }

    fn decode(&mut self, decoding: &DecodeOptions, places: &Places) -> Result<()> {
        for &(raw, results) in &places.parts {
            let decoded = decode_root(raw, Some(results), decoding)?;
            self.warn(decoded.warnings);
            self.decoded.dispatches.extend(decoded.dispatches);
        }
        Ok(())
    }

    /// Returns the first error. The manifest keeps the validation that found it, or else the last.
    fn validate(&mut self, places: &Places) -> Result<Option<Error>> {
        for (_, results) in &places.parts {
            let validation = att_input::validate(results)?;
            self.manifest.validation = serde_json::to_value(&validation).ok();
            if let Some(failure) = validation.failure() {
                return Ok(Some(failure));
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
struct Places<'a> {
    root: &'a Path,
    /// The folder of the only process that traced, whose results lie at the top.
    only: Option<&'a Path>,
    /// The folders with raw traces to decode, each with the folder for its results.
    parts: Vec<(&'a Path, &'a Path)>,
}

impl<'a> Places<'a> {
    fn of(root: &'a Root, options: &Options, processes: &'a [TracedProcess]) -> Self {
        let traced: Vec<_> = processes.iter().filter(|process| process.has_traces()).collect();
        // A launcher cannot know what other ranks will trace, unless --ranks names its own alone.
        let knows_all =
            root.shared.is_none() || options.ranks.as_ref().is_some_and(|ranks| ranks.single().is_some());
        let only = (knows_all && traced.len() == 1).then(|| &*traced[0].folder);
        let mut places = Self { root: &root.path, only, parts: Vec::new() };
        places.parts = match root.shared {
            None if !traced.is_empty() => vec![(places.root, places.root)],
            _ => traced.into_iter().map(|process| (&*process.folder, places.results_of(process))).collect(),
        };
        places
    }

    fn results_of(&self, process: &'a TracedProcess) -> &'a Path {
        if self.only == Some(&process.folder) { self.root } else { &process.folder }
    }
}

fn decode_later(root: &Root) -> String {
    format!(
        "the raw traces are kept: {}",
        command_line::quoted(&["att-launch", "decode", &root.path.to_string_lossy()])
    )
}

/// Shows only on a terminal, and goes when dropped.
fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(message).with_finish(ProgressFinish::AndClear);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner
}
