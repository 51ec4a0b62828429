//! Runs the passes in turn, and each again where a diagnosis knows a fix.

use std::collections::BTreeMap;
use std::path::Path;

use att_capture::options::keys;
use att_capture::{Options, secrets};
use att_decode::DecodeOptions;
use att_model::{Code, IoContext, Result, parse_integer, printable};

use super::outcome::Capture;
use super::pass::Pass;
use crate::console::Console;
use crate::manifest::Manifest;
use crate::probe::Capability;
use crate::root::{Membership, Root};
use crate::runner::{RunSettings, Runner};
use crate::{command_line, diagnose};

/// How often `--retry` runs the application again: one fix can uncover the next fault.
const MAX_RETRIES: usize = 3;

/// What to capture, and how.
#[derive(Debug)]
pub struct Settings {
    /// The options of each pass. There is at least one.
    pub jobs: Vec<Options>,
    /// The application.
    pub run: RunSettings,
    /// How to decode. The choice of decoder is each job's own.
    pub decoding: DecodeOptions,
    /// Run the application again if a flag would mend the capture.
    pub retry: bool,
    /// Record the machine's libraries in the manifest. That loads each, and so delays the application.
    pub probe: bool,
    /// The options that were given as flags, by key. The manifest keeps the spelling of the masks.
    pub typed: BTreeMap<&'static str, String>,
}

/// A capture that has been checked as far as it can be without running the application.
pub struct Collector<'a> {
    settings: &'a Settings,
    passes: Vec<Pass>,
    runner: Runner<'a>,
    console: &'a dyn Console,
}

/// The passes that ran.
#[derive(Debug)]
pub struct Collected {
    /// In their order. There is at least one.
    pub captures: Vec<Capture>,
}

impl Collected {
    /// The application's own status if it failed; else 1 if a capture did.
    pub fn exit_status(&self) -> u8 {
        let of_capture = |capture: &Capture| capture.ending.exit_code().max(capture.failed.into());
        self.captures.iter().map(of_capture).max().unwrap_or(0)
    }
}

impl<'a> Collector<'a> {
    /// Checks every pass, so that a bad one is refused before the first runs.
    pub fn prepare(settings: &'a Settings, console: &'a dyn Console) -> Result<Self> {
        let jobs = &settings.jobs;
        let runner = Runner::prepare(&settings.run, jobs, console)?;
        let process = runner.keys(&jobs[0]);
        let mut passes = Vec::new();
        for (number, options) in (1..).zip(jobs) {
            let mut pass = Pass::new(options.clone(), (jobs.len() > 1).then_some(number), &process)?;
            if settings.probe {
                let rocm_folder = runner.stack.rocm.as_ref().map(|rocm| &*rocm.folder);
                pass.capability = Some(Capability::find(rocm_folder, &options.decoder_dir));
            }
            passes.push(pass);
        }
        Ok(Self { settings, passes, runner, console })
    }

    /// The manifest that each pass would start with. Nothing is created or run.
    pub fn dry_run(&self) -> Result<Vec<Manifest>> {
        if let Some(missing) = self.runner.missing_program() {
            self.console.warn(&missing);
        }
        let mut manifests = Vec::new();
        for pass in &self.passes {
            let root = std::path::absolute(&pass.path).at("find", &pass.path)?;
            manifests.push(Manifest { dry_run: true, ..self.manifest(pass, &pass.options, &root) });
        }
        Ok(manifests)
    }

    /// Runs the passes until the application fails or is interrupted. `on_pass` gets each as it ends.
    pub fn run(mut self, mut on_pass: impl FnMut(&Capture) -> Result<()>) -> Result<Collected> {
        let mut captures = Vec::new();
        for pass in std::mem::take(&mut self.passes) {
            let capture = self.run_with_retries(&pass)?;
            self.show_new_warnings(&capture);
            on_pass(&capture)?;
            let ran_well = capture.ran_well();
            captures.push(capture);
            if !ran_well {
                break;
            }
        }
        Ok(Collected { captures })
    }

    fn run_with_retries(&mut self, pass: &Pass) -> Result<Capture> {
        let mut root = pass.take_root()?;
        let mut options = pass.options.clone();
        // In a shared root, this tells the launcher's own processes from those of other ranks.
        options.run_id =
            root.shared.as_ref().map(|member| format!("{}-rank-{}", member.job, member.rank.rank));
        let mut earlier_attempts = Vec::new();
        loop {
            let mut manifest = self.manifest(pass, &options, &root.path);
            manifest.earlier_attempts.clone_from(&earlier_attempts);
            let capture = self.attempt(&options, &root, manifest)?;
            let mended = match self.options_for_retry(&capture) {
                Some(mended) if earlier_attempts.len() < MAX_RETRIES => mended,
                _ => return Ok(capture),
            };
            let aside = match root.set_aside() {
                Ok(aside) => aside.display().to_string(),
                Err(cause) => {
                    let hint = "--retry needs room beside the root, so the application is not run again";
                    self.console.warn(&cause.hint(hint));
                    return Ok(capture);
                }
            };
            self.announce_retry(&capture, &aside);
            earlier_attempts.push(aside);
            root = Root::take(&root.path, None)?;
            options = mended;
        }
    }

    /// Runs the application once. If it cannot be started, the root is left as it was found.
    fn attempt(&mut self, options: &Options, root: &Root, manifest: Manifest) -> Result<Capture> {
        let ending = manifest
            .write(root)
            .and_then(|()| self.runner.run(options, &root.path))
            .inspect_err(|_| root.release())?;
        let decoding = DecodeOptions {
            decoder: options.decoder,
            decoder_dirs: options.decoder_dir.clone(),
            ..self.settings.decoding.clone()
        };
        let mut capture = Capture::new(options, manifest, ending);
        capture.finish(&decoding, &self.runner.stack, root, self.console);
        Ok(capture)
    }

    /// The mended options, if another run is wanted and may do better.
    fn options_for_retry(&self, capture: &Capture) -> Option<Options> {
        if !self.settings.retry || !capture.ran_well() {
            return None;
        }
        // Another run would only take more of the room that this one lacked.
        let mut remarks = capture.manifest.warnings.iter().chain(&capture.manifest.error);
        if remarks.any(|remark| remark.error.code == Code::DiskFull) {
            return None;
        }
        let mended = capture.diagnosis.mend(&capture.options).ok()?;
        if mended == capture.options {
            return None;
        }
        if Membership::detect(&capture.options).is_some() {
            let refusal = Code::RetryInJob.error("--retry cannot run one rank of a job again");
            self.console.warn(&refusal.hint("put att-launch before mpirun or srun, not after it"));
            return None;
        }
        Some(mended)
    }

    fn announce_retry(&self, capture: &Capture, aside: &str) {
        self.show_new_warnings(capture);
        if let Some(failure) = &capture.manifest.error {
            self.console.warn(&failure.error);
        }
        let flags = att_model::shell_quoted(&diagnose::flags(&capture.diagnosis.fix()));
        let text = format!("att-launch: running again with {flags}; that attempt is kept in {aside}");
        self.console.note(&printable(&text));
    }

    /// A manifest's warnings start with the runner's, which were shown before the application ran.
    fn show_new_warnings(&self, capture: &Capture) {
        for warning in capture.manifest.warnings.iter().skip(self.runner.warnings.len()) {
            self.console.warn(&warning.error);
        }
    }

    /// The manifest before the application runs with `options`, which a retry may have changed.
    fn manifest(&self, pass: &Pass, options: &Options, root: &Path) -> Manifest {
        let options = Options { output: Some(keys::escape(root)), run_id: None, ..options.clone() };
        let application = secrets::redacted(&self.settings.run.application);
        let command = command_line::command(&options, &self.runner.own_flags(), &application);
        let blank = Manifest::new(&options);
        Manifest {
            working_directory: self.runner.directory.display().to_string(),
            application,
            command_display: att_model::shell_quoted(&command),
            command,
            root: root.display().to_string(),
            gpu: self.runner.gpu.as_ref().map(|choice| choice.for_runtime.clone()),
            shader_engine_mask: self.as_typed("shader_engine_mask", &blank.shader_engine_mask),
            simd_select: self.as_typed("simd_select", &blank.simd_select),
            capability: pass.capability.clone(),
            warnings: self.runner.warnings.iter().cloned().map(Into::into).collect(),
            ..blank
        }
    }

    /// A number in the user's spelling, unless a retry has changed it.
    fn as_typed(&self, key: &str, number: &str) -> String {
        match self.settings.typed.get(key) {
            Some(typed) if parse_integer(typed) == parse_integer(number) => typed.clone(),
            _ => number.to_owned(),
        }
    }
}
