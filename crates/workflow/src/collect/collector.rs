//! Runs the passes in turn, and each again where a diagnosis knows a fix.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use att_capture::{Options, secrets};
use att_decode::DecodeOptions;
use att_model::{Code, IoContext, Result, parse_integer, printable};

use super::outcome::Capture;
use super::pass::Pass;
use super::site::{Site, announce_moves};
use crate::console::Console;
use crate::in_place::{Mark, Visit};
use crate::manifest::Manifest;
use crate::probe::Capability;
use crate::root::{Membership, Root};
use crate::runner::{RunSettings, Runner};
use crate::spelling::Task;
use crate::{diagnose, results};

/// How often `--retry` runs the application again: one fix can uncover the next fault.
const MAX_RETRIES: usize = 3;

/// What to capture, and how.
#[derive(Debug)]
pub struct Settings {
    /// There is at least one.
    pub tasks: Vec<Task>,
    /// The application.
    pub run: RunSettings,
    /// How to decode. The choice of decoder is each job's own.
    pub decoding: DecodeOptions,
    /// Analyse the largest trace of each pass.
    pub explain: bool,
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
    /// What this launcher's files are known by in rocprofv3's layout.
    mark: Mark,
    /// How often the application has been started.
    runs: usize,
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
        let jobs: Vec<_> = settings.tasks.iter().map(|task| task.options.clone()).collect();
        jobs.iter().try_for_each(results::check)?;
        let mut runner = Runner::prepare(&settings.run, &jobs, console)?;
        let planned = runner.plan_passes(&jobs)?;
        let process = runner.keys(&jobs[0]);
        let usual_folder = (planned.len() > 1).then_some("pass_");
        let mut passes = Vec::new();
        for (number, (job, options)) in (1..).zip(planned) {
            let folder = settings.tasks[job].pass_folder.or(usual_folder);
            let mut pass = Pass::new(options, folder.map(|start| format!("{start}{number}")), &process)?;
            if settings.probe {
                let rocm_folder = runner.stack.rocm.as_ref().map(|rocm| &*rocm.folder);
                pass.capability = Some(Capability::find(rocm_folder, &pass.options.decoder_dir));
            }
            passes.push(pass);
        }
        let options: Vec<_> = jobs.iter().map(Options::to_env).collect();
        let command = (options, secrets::redacted(&settings.run.application), &runner.directory);
        let mark = Mark::new(command, Membership::detect(&jobs[0]).as_ref());
        Ok(Self { settings, passes, runner, mark, runs: 0, console })
    }

    /// The options of each pass. One job can take several.
    pub fn passes(&self) -> impl Iterator<Item = &Options> {
        self.passes.iter().map(|pass| &pass.options)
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
        let passes = std::mem::take(&mut self.passes);
        // All at once, or a pass that is never reached would leave its earlier results among the new ones.
        let moved = passes.iter().map(|pass| self.clear(pass)).collect::<Result<Vec<_>>>()?;
        let mut waiting: VecDeque<_> = passes.into_iter().zip(moved).collect();
        while let Some((pass, moved)) = waiting.pop_front() {
            let mut capture = self.run_with_retries(&pass, moved)?;
            capture.folder_of_passes = folder_of_passes(&captures, &capture);
            self.show_new_warnings(&capture);
            on_pass(&capture)?;
            if !capture.ran_well() {
                waiting.clear();
            } else {
                for further in self.further_passes(&pass, &capture, captures.len() + 1 + waiting.len()) {
                    let moved = self.clear(&further)?;
                    waiting.push_back((further, moved));
                }
            }
            captures.push(capture);
        }
        Ok(Collected { captures })
    }

    /// The passes for counters that did not fit, where the SDK could not be asked beforehand. They are
    /// numbered after the `known` ones.
    fn further_passes(&self, pass: &Pass, capture: &Capture, known: usize) -> Vec<Pass> {
        let mut passes = Vec::new();
        for (number, names) in (known + 1..).zip(&capture.counters_left) {
            let options = pass.options.with_counters(names, false);
            // The ranks that collect nothing would not run again with this one.
            if Membership::detect(&options).is_some() {
                let warning =
                    Code::CountersDoNotFit.error(format!("{} did not fit this run", options.subject()));
                self.console.warn(
                    &warning.hint("run the job again with those, or put att-launch before mpirun or srun"),
                );
                continue;
            }
            self.console
                .note(&printable(&format!("att-launch: pass {number} is added, for {}", options.subject())));
            passes.push(pass.further(options, &format!("pass_{number}"), capture.manifest.root.as_ref()));
        }
        passes
    }

    /// In rocprofv3's layout, moves aside the earlier results of a pass's names, and says where to.
    fn clear(&self, pass: &Pass) -> Result<Vec<String>> {
        let Some((prefix, folder)) = pass.path_prefix.as_ref().zip(pass.path.canonicalize().ok()) else {
            return Ok(Vec::new());
        };
        // A slip in the program's name should disturb nothing.
        if self.runner.missing_program().is_some() {
            return Ok(Vec::new());
        }
        let mut visit = Visit::new(&folder, prefix, &self.mark);
        let cleared = visit.clear();
        let moved = announce_moves(&mut visit, self.console);
        cleared.map(|()| moved)
    }

    fn run_with_retries(&mut self, pass: &Pass, earlier_results: Vec<String>) -> Result<Capture> {
        let mut site = self.site(pass, pass.take_root()?);
        let mut options = pass.options.clone();
        let mut earlier_attempts = Vec::new();
        loop {
            options.run_id = self.next_run_id(&site);
            let mut manifest = self.manifest(pass, &options, &site.root.path);
            manifest.earlier_attempts.clone_from(&earlier_attempts);
            manifest.earlier_results.clone_from(&earlier_results);
            let capture = Capture::take(
                &mut self.runner,
                &options,
                &self.settings.decoding,
                self.settings.explain,
                &mut site,
                manifest,
                self.console,
            )?;
            let mended = match self.options_for_retry(&capture) {
                Some(mended) if earlier_attempts.len() < MAX_RETRIES => mended,
                _ => return Ok(capture),
            };
            let aside = match site.set_aside() {
                Ok(aside) => aside.display().to_string(),
                Err(cause) => {
                    let hint = "--retry needs room beside the root, so the application is not run again";
                    self.console.warn(&cause.hint(hint));
                    return Ok(capture);
                }
            };
            self.announce_retry(&capture, &aside);
            earlier_attempts.push(aside);
            let root =
                if site.visit.is_some() { pass.take_root() } else { Root::take(&site.root.path, None) };
            site = self.site(pass, root?);
            options = mended;
        }
    }

    fn site(&self, pass: &Pass, root: Root) -> Site {
        let visit = pass.path_prefix.as_ref().map(|prefix| Visit::new(&root.path, prefix, &self.mark));
        Site::new(root, visit)
    }

    /// Where others write too, this tells the processes of one run of the application from theirs.
    fn next_run_id(&mut self, site: &Site) -> Option<String> {
        self.runs += 1;
        if site.visit.is_some() {
            return Some(format!("{}-{}", self.mark.launcher, self.runs));
        }
        site.root.shared.as_ref().map(|member| format!("{}-rank-{}", member.job, member.rank.rank))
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
        let blank = self.runner.manifest(options, root);
        Manifest {
            shader_engine_mask: self.as_typed("shader_engine_mask", &blank.shader_engine_mask),
            simd_select: self.as_typed("simd_select", &blank.simd_select),
            job: self.mark.job.clone().filter(|_| pass.path_prefix.is_some()),
            capability: pass.capability.clone(),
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

/// Passes lie side by side, or in the root of a first that was planned as the only one.
fn folder_of_passes(earlier: &[Capture], latest: &Capture) -> Option<String> {
    let folder = Path::new(&latest.manifest.root).parent()?;
    let is_there =
        |capture: &Capture| Path::new(&capture.manifest.root).ancestors().take(2).any(|it| it == folder);
    (!earlier.is_empty() && earlier.iter().all(is_there)).then(|| folder.display().to_string())
}
