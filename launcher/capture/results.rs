//! After the application: decode what arrived, judge it, and record it.

use std::path::Path;
use std::time::Duration;

use att_capture::Options;
use att_model::{Error, Result};
use att_pipeline::{DecodeOptions, Decoded};
use att_workflow::application::{Cause, Ending};
use att_workflow::diagnose::{Diagnosis, Evidence, diagnose};
use att_workflow::manifest::{Manifest, Remark};
use att_workflow::processes::{self, TracedProcess};
use att_workflow::root::{Membership, Root};
use att_workflow::{command_line, database, environment};
use indicatif::{ProgressBar, ProgressFinish};

use crate::decode::decode_root;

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
}

impl Capture {
    /// Makes all that can be made of a run. Whatever fails on the way is in the manifest.
    pub fn gather(
        options: &Options,
        decoding: &DecodeOptions,
        root: &Root,
        manifest: Manifest,
        ending: Ending,
    ) -> Self {
        let manifest = Manifest { returncode: Some(ending.exit_code()), ..manifest };
        let (decoded, diagnosis) = Default::default();
        let mut capture =
            Self { options: options.clone(), ending, decoded, diagnosis, manifest, failed: false };
        let own_failure = match ending.cause {
            Cause::Abandoned => None,
            _ => capture.examine(decoding, root).unwrap_or_else(|cause| Some(cause.into())),
        };
        // The application's failure comes first, since it is the likely cause of any other.
        let mut failures = capture.application_failure(root).map(Remark::from).into_iter().chain(own_failure);
        capture.manifest.error = failures.next();
        capture.manifest.warnings.extend(failures);
        capture.failed = capture.save(root).unwrap_or_else(|cause| {
            let displaced = capture.manifest.error.replace(cause.into());
            capture.manifest.warnings.extend(displaced);
            true
        });
        capture
    }

    fn application_failure(&self, root: &Root) -> Option<Error> {
        let failure = self.ending.failure()?;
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
    fn examine(&mut self, decoding: &DecodeOptions, root: &Root) -> Result<Option<Remark>> {
        let options = &self.options.clone();
        let (processes, unreadable) = processes::read(&root.path, options.run_id.as_deref())?;
        self.warn(unreadable);
        let is_left_out =
            Membership::detect(options).is_some_and(|member| !options.selects_rank(Some(member.rank)));
        if is_left_out && processes.is_empty() {
            return Ok(None);
        }
        let traced: Vec<&TracedProcess> = processes.iter().filter(|process| process.has_traces()).collect();
        // A launcher cannot see what other ranks will trace, unless --ranks names its own alone.
        let sees_all =
            root.shared.is_none() || options.ranks.as_ref().is_some_and(|ranks| ranks.single().is_some());
        let on_top = sees_all && traced.len() == 1;
        let decoded = self.decode(decoding, root, &traced, on_top);
        self.manifest.record(&root.path, &processes, &self.decoded.dispatches);
        decoded.map_err(|cause| Error {
            hint: Some(format!(
                "{}{}",
                cause.hint.iter().map(|hint| format!("{hint}; ")).collect::<String>(),
                decode_later(root)
            )),
            ..cause
        })?;

        let progress = spinner("writing the results database");
        for process in processes.iter().filter(|process| !process.journal.launches.is_empty()) {
            let folder = if on_top && process.has_traces() { &root.path } else { &process.folder };
            self.warn(database::write(&process.journal, folder).err());
        }
        let switch = environment::registration_switch();
        let dispatches = &self.decoded.dispatches;
        self.diagnosis = diagnose(&Evidence {
            options,
            processes: &processes,
            dispatches,
            registration_switch: switch.as_deref(),
        });
        self.warn(self.diagnosis.warnings.clone());

        progress.set_message("validating");
        let mut invalid = None;
        let parts = if sees_all {
            vec![&*root.path]
        } else {
            traced.iter().map(|process| &*process.folder).collect()
        };
        for part in parts.into_iter().filter(|_| !traced.is_empty()) {
            invalid = invalid.or(self.validate(part)?);
        }
        Ok(self
            .diagnosis
            .failure
            .clone()
            .map(Remark::from)
            .or_else(|| invalid.map(|error| self.with_advice(error))))
    }

    fn decode(
        &mut self,
        decoding: &DecodeOptions,
        root: &Root,
        traced: &[&TracedProcess],
        on_top: bool,
    ) -> Result<()> {
        let parts = match root.shared {
            None if traced.is_empty() => Vec::new(),
            None => vec![(&*root.path, None)],
            Some(_) => {
                traced.iter().map(|process| (&*process.folder, on_top.then_some(&*root.path))).collect()
            }
        };
        for (folder, output) in parts {
            let decoded = decode_root(folder, output, decoding)?;
            self.warn(decoded.warnings);
            self.decoded.dispatches.extend(decoded.dispatches);
        }
        Ok(())
    }

    /// Returns the first error. The manifest keeps the first validation that failed, or else the last.
    fn validate(&mut self, folder: &Path) -> Result<Option<Error>> {
        let validation = att_inspect::validate(folder)?;
        if self.manifest.validation.as_ref().is_none_or(|earlier| earlier["valid"] == true) {
            self.manifest.validation = serde_json::to_value(&validation).ok();
        }
        Ok(validation.failure())
    }

    /// The diagnosis of a fault that validation found too, since that has the flags; it is then no longer a warning.
    fn with_advice(&mut self, error: Error) -> Remark {
        let same = self.manifest.warnings.iter().position(|warning| warning.error.code == error.code);
        same.map_or_else(|| error.into(), |position| self.manifest.warnings.remove(position))
    }

    fn warn(&mut self, warnings: impl IntoIterator<Item = impl Into<Remark>>) {
        self.manifest.warnings.extend(warnings.into_iter().map(Into::into));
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
