//! Runs the passes of a profile, and keeps the root's manifest true after each.

use std::path::Path;
use std::time::Instant;

use att_capture::Options;
use att_capture::options::keys;
use att_model::{Code, Error, IoContext, Result, counted, printable};

use super::chosen::{self, Chosen};
use super::plan::{Plan, Planner, serializes_all};
use super::profiled::Profiled;
use super::settings::Settings;
use super::traces;
use crate::application::{Cause, Ending};
use crate::collect::{Capture, Pass, Site};
use crate::console::Console;
use crate::manifest::{Manifest, PassEntry, PassStatus, Remark};
use crate::probe::Capability;
use crate::root::Root;
use crate::runner::Runner;
use crate::standard_input::RepeatedInput;
use crate::{command_line, results};

/// A profile that has been checked as far as it can be without running the application.
pub struct Profiler<'a> {
    settings: &'a Settings,
    console: &'a dyn Console,
    runner: Runner<'a>,
    planner: Planner<'a>,
    /// The first run, with the root of all.
    timing: Pass,
}

impl<'a> Profiler<'a> {
    /// Checks the options and the root, and asks the SDK how many runs the counters take.
    pub fn prepare(settings: &'a Settings, console: &'a dyn Console) -> Result<Self> {
        settings.check()?;
        let jobs: Vec<_> = [settings.timing()].into_iter().chain(settings.thread_trace()).collect();
        results::check(&jobs[0])?;
        let mut runner = Runner::prepare(&settings.run, &jobs, console)?;
        let mut timing = Pass::new(settings.timing(), None, &runner.keys(&jobs[0]))?;
        let rocm_folder = runner.stack.rocm.as_ref().map(|rocm| &*rocm.folder);
        timing.capability = Some(Capability::find(rocm_folder, &settings.options.decoder_dir));
        let _asking = console.working("asking the SDK for its counters");
        let planner = Planner::new(settings, &mut runner)?;
        Ok(Self { settings, console, runner, planner, timing })
    }

    /// The manifest with the planned passes. Nothing is created or run.
    pub fn dry_run(&self) -> Result<Manifest> {
        if let Some(missing) = self.runner.missing_program() {
            self.console.warn(&missing);
        }
        let root = std::path::absolute(&self.timing.path).at("find", &self.timing.path)?;
        Ok(Manifest { dry_run: true, ..self.first_manifest(&root) })
    }

    /// Runs every pass that can still be of use. `Err` means that the application never ran.
    pub fn run(mut self) -> Result<Profiled> {
        if let Some(missing) = self.runner.missing_program() {
            return Err(missing.hint("check the name after --; a program in this folder needs ./ before it"));
        }
        self.runner.input = RepeatedInput::of_launcher()?;
        let root = self.timing.take_root()?;
        let mut whole = self.first_manifest(&root.path);
        self.note(&format!("att-launch: the application is run {}", planned_runs(&whole.passes)));
        whole.passes.retain(|pass| pass.number.is_some());
        let planned = std::mem::take(&mut whole.passes).len();

        let started =
            whole.write(&root).and_then(|()| self.pass(self.settings.timing(), planned, &root, &mut whole));
        let timing = started.inspect_err(|_| root.release())?;
        whole.adopt(&timing.manifest, "pass_1/");
        whole.error.clone_from(&timing.manifest.error);
        let has_launches = timing.manifest.processes.iter().any(|process| process.launches > Some(0));
        let mut last = timing.ending;
        // A server ends only when its time is up, in the later runs too.
        if timing.ran_well() && whole.error.is_none() || last.cause == Cause::TimedOut {
            whole.write(&root)?;
            let choosing = self.console.working("choosing launches");
            let chosen = Chosen::from_run(&timing.manifest, self.settings);
            drop(choosing);
            match chosen {
                Ok(chosen) => last = self.measure(&chosen, timing.ending, &root, &mut whole)?,
                Err(cause) => drop(whole.error.get_or_insert(cause.into())),
            }
        } else if let Some(warning) = interruption(last).filter(|_| whole.error.is_none()) {
            self.warn_once(warning.into(), &mut whole);
        }
        whole.write(&root)?;
        let can_be_explained = has_launches && last.cause != Cause::Abandoned;
        Ok(Profiled { manifest: whole, summary: timing.summary, can_be_explained })
    }

    /// The runs after the first, which ended with `first`. Returns how the last one ended.
    fn measure(
        &mut self,
        chosen: &Chosen,
        first: Ending,
        root: &Root,
        whole: &mut Manifest,
    ) -> Result<Ending> {
        whole.chosen_launches.clone_from(&chosen.launches);
        let Plan { runs, left_out } = self.planner.for_gpu(&chosen.gpu, chosen.collective.as_deref());
        left_out.iter().for_each(|pass| self.report(pass, whole));
        if !runs.is_empty() {
            let lines: String =
                chosen.launches.iter().map(|it| format!("\n  {}", chosen::describe(it))).collect();
            self.note(&format!("att-launch: the other runs measure{lines}"));
        }
        let (planned, mut last) = (runs.len() + 1, first);
        let (mut dropped, mut fate_of_counters) = (Plan::default(), None);
        for options in runs {
            let obstacle =
                interruption(last).or(fate_of_counters.clone().filter(|_| !options.pmc.is_empty()));
            let outcome = match obstacle {
                Some(reason) => Err(reason),
                None => self.pass(chosen.narrow(options.clone()), planned, root, whole),
            };
            match outcome {
                Ok(capture) => {
                    last = capture.ending;
                    fate_of_counters = fate_of_counters.or(lasting_failure(&capture, first));
                    self.conclude(&capture, chosen, whole);
                    whole.write(root)?;
                }
                Err(reason) => dropped.leave_out(&options, reason),
            }
        }
        dropped.left_out.iter().for_each(|pass| self.report(pass, whole));
        whole.passes.extend(dropped.left_out.into_iter().chain(left_out));
        Ok(last)
    }

    /// Runs the application once, into the next folder, and adds that pass to `whole`.
    fn pass(
        &mut self,
        mut options: Options,
        planned: usize,
        root: &Root,
        whole: &mut Manifest,
    ) -> Result<Capture> {
        let number = whole.passes.len() + 1;
        let entry = PassEntry::planned(number, &options);
        let caution =
            if serializes_all(&options) { "; if it hangs, Ctrl-C keeps the results so far" } else { "" };
        self.note(&format!("att-launch: run {number} of {planned}: {}{caution}", entry.purpose()));

        let mut folder = format!("pass_{number}");
        let mut site = Site::new(Root::take(&root.path.join(&folder), None)?, None);
        if !options.wants_thread_trace() {
            // A database of every call takes longer than most applications, and `export` makes one at any time.
            site.usual_formats = &[];
        }
        options.run_id = None;
        let manifest = self.runner.manifest(&options, &site.root.path);
        let start = Instant::now();
        let mut capture = Capture::take(
            &mut self.runner,
            &options,
            &self.settings.decoding,
            false,
            &mut site,
            manifest,
            self.console,
        )?;

        if options.wants_thread_trace() {
            folder = traces::place(&mut capture, &root.path, folder)?;
        }
        if folder == traces::AT_TOP {
            whole.adopt(&capture.manifest, "");
        }
        whole.returncode = whole.returncode.filter(|&status| status != 0).or(capture.manifest.returncode);
        // The pass's own manifest keeps those that only repeat its failure for other launches.
        let failure = capture.manifest.error.as_ref().map(|failure| &failure.error.code);
        for warning in capture.manifest.warnings.iter().filter(|it| Some(&it.error.code) != failure) {
            self.warn_once(warning.clone(), whole);
        }
        // If the first run went on until its time was up, so does each.
        let is_timeout = |remark: &Remark| remark.error.code == Code::Timeout;
        let is_server = whole.passes.first().and_then(|first| first.error.as_ref()).is_some_and(is_timeout);
        let error = capture.manifest.error.clone().filter(|it| !(is_server && is_timeout(it)));
        whole.passes.push(PassEntry {
            status: if error.is_some() { PassStatus::Failed } else { PassStatus::Done },
            folder: Some(folder),
            returncode: capture.manifest.returncode,
            seconds: Some(start.elapsed().as_secs_f64()),
            error,
            ..entry
        });
        Ok(capture)
    }

    /// Says what the latest pass lacks.
    fn conclude(&self, capture: &Capture, chosen: &Chosen, whole: &mut Manifest) {
        let mut pass = whole.passes.pop().expect("a pass has just run");
        let options = &capture.options;
        let is_by_launch = options.wants_thread_trace() || serializes_all(options);
        let found_none = pass.error.as_ref().is_some_and(|remark| remark.error.code == Code::TooFewLaunches);
        if is_by_launch && (pass.error.is_none() || found_none) {
            match chosen.without_partner(&capture.manifest).unwrap_or_else(Some) {
                Some(missed) if found_none => pass.error = Some(missed.into()),
                Some(missed) => self.warn_once(in_pass(&pass, &missed).into(), whole),
                None => {}
            }
        }
        if !capture.counters_left.is_empty() {
            let message = format!("{} did not fit", capture.counters_left.concat().join(" "));
            self.warn_once(in_pass(&pass, &Code::CountersDoNotFit.error(message)).into(), whole);
        }
        self.report(&pass, whole);
        if !capture.ran_well() && whole.error.is_none() {
            whole.error = pass.error.as_ref().map(|remark| in_pass(&pass, &remark.error).into());
        }
        whole.passes.push(pass);
    }

    /// Tells why a pass failed or was left out, if it was.
    fn report(&self, pass: &PassEntry, whole: &mut Manifest) {
        if let Some(remark) = &pass.error {
            self.warn_once(Remark { error: in_pass(pass, &remark.error), fix: remark.fix.clone() }, whole);
        }
    }

    /// Each run repeats the warnings of the one before it.
    fn warn_once(&self, warning: Remark, whole: &mut Manifest) {
        if !whole.warnings.contains(&warning) {
            self.console.warn(&warning.error);
            whole.warnings.push(warning);
        }
    }

    fn note(&self, text: &str) {
        text.lines().for_each(|line| self.console.note(&printable(line)));
    }

    fn first_manifest(&self, root: &Path) -> Manifest {
        let Settings { options, top, passes, serialize_collectives, .. } = self.settings;
        let blank = self.runner.manifest(options, root);
        let mut flags = self.runner.own_flags();
        for (flag, count) in [("--top", top), ("--passes", passes)] {
            flags.extend(count.iter().flat_map(|count| [flag.to_owned(), count.to_string()]));
        }
        flags.extend(serialize_collectives.then(|| "--serialize-collectives".to_owned()));
        let options = Options { output: Some(keys::escape(root)), ..options.clone() };
        let mut command = command_line::command(&options, &flags, &blank.application);
        command.insert(1, "profile".to_owned());

        let Plan { runs, left_out } = self.planner.longest();
        let runs = [&self.timing.options].into_iter().chain(&runs);
        Manifest {
            command_display: att_model::shell_quoted(&command),
            command,
            dispatch: None,
            capability: self.timing.capability.clone(),
            passes: (1..)
                .zip(runs)
                .map(|(number, run)| PassEntry::planned(number, run))
                .chain(left_out)
                .collect(),
            ..blank
        }
    }
}

/// How often the application is to run, and a line for each time.
pub fn planned_runs(passes: &[PassEntry]) -> String {
    let line = |pass: &PassEntry| Some(format!("\n  {}. {}", pass.number?, pass.purpose()));
    match &passes.iter().filter_map(line).collect::<Vec<_>>()[..] {
        [only] => format!("once, for{only}"),
        lines => format!("up to {}, for{}", counted(lines.len() as u64, "time"), lines.concat()),
    }
}

/// Why no run follows one that ended so, if none does.
fn interruption(ending: Ending) -> Option<Error> {
    matches!(ending.cause, Cause::Interrupted | Cause::Abandoned)
        .then(|| Code::Interrupted.error("the profile was interrupted before its last run"))
}

/// Why other counters would fare no better than those of `capture`, if so. The first run ended with `first`.
fn lasting_failure(capture: &Capture, first: Ending) -> Option<Error> {
    let failure = &capture.manifest.error.as_ref().filter(|_| !capture.options.pmc.is_empty())?.error;
    let has_hung = failure.code == Code::Timeout && first.cause != Cause::TimedOut;
    let is_lacking = failure.is_any(&[Code::ServiceUnavailable, Code::NoCounterList]);
    (has_hung || is_lacking).then(|| Code::PassLeftOut.error("they would fail as the earlier counters did"))
}

fn in_pass(pass: &PassEntry, cause: &Error) -> Error {
    let opening = match (pass.number, pass.status) {
        (None, _) => "no run is made for".to_owned(),
        (Some(number), PassStatus::Failed) => format!("run {number} failed, which was for"),
        (Some(number), _) => format!("in run {number}, for"),
    };
    Error { message: format!("{opening} {}: {}", pass.purpose(), cause.message), ..cause.clone() }
}
