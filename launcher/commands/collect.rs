//! `collect` and the bare form: from flags to a root with bundles and a manifest.

mod results;
mod summary;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use att_capture::options::{UNSUPPORTED_OPTION, keys};
use att_capture::{Options, secrets};
use att_decode::DecodeOptions;
use att_model::{Error, IoContext, Result, printable};
use att_workflow::application::Cause;
use att_workflow::manifest::Manifest;
use att_workflow::root::{self, Membership, Root};
use att_workflow::{command_line, diagnose};
use serde_json::json;

use self::results::Capture;
use super::probe;
use crate::flags::{DecodeFlags, WaveFlags};
use crate::flags::{OptionFlags, RunFlags, Runner};
use crate::output::{Output, note, warn};

pub const EXAMPLES: &str = "\
Examples:
  att-launch collect --gpu idle --kernel-regex gemm --dispatch 6 --output trace --dry-run -- python3 bench.py
  att-launch collect --gpu 2 --kernel-regex gemm --dispatch 6 --output trace --timeout 600 -- python3 bench.py
  att-launch collect --dispatch 6 --ranks 0 --output trace -- mpirun -n 4 ./solver
  att-launch collect -i att.yaml -d trace -- ./app";

/// How often `--retry` runs the application again: one fix can uncover the next fault.
const MAX_RETRIES: usize = 3;

/// The flags of `collect` and of the bare form.
#[derive(Debug, Default, clap::Args)]
// rocprofv3's --att-library-path takes several folders.
#[command(about = None, long_about = None, mut_arg("decoder_dir", |flag| flag.num_args(1..)))]
pub struct Collect {
    #[command(flatten)]
    options: OptionFlags<false>,
    /// rocprofv3 is never run, but AMD's decoder is also sought in this one's ../lib
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    profiler: Option<PathBuf>,
    #[command(flatten)]
    run: RunFlags,
    /// Check everything and print the manifest; create and run nothing
    #[arg(long)]
    dry_run: bool,
    /// If a flag would mend the capture, run the application again with it, up to 3 times
    #[arg(long)]
    retry: bool,
    #[command(flatten)]
    decode: DecodeFlags,
    #[command(flatten)]
    waves: WaveFlags,
}

/// Where the closing summary goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// To stderr, which leaves stdout to the application.
    Bare,
    /// To stdout.
    Collect,
}

/// One job of the command line or the input file, ready to run.
struct Pass {
    options: Options,
    path: PathBuf,
    /// The path was not the user's choice, so another will do if it is taken.
    path_is_default: bool,
    /// Set if the launchers of other ranks have the same path.
    shared: Option<Membership>,
    /// What `probe` found; null in the bare form, which starts the application at once.
    capability: serde_json::Value,
}

impl Collect {
    pub fn run(self, output: Output, form: Form) -> Result<ExitCode> {
        self.run.require_application()?;
        let mut jobs = self.options.jobs()?;
        jobs.iter_mut().for_each(|options| self.add_decoder_flags(options));
        let mut runner = Runner::prepare(&self.run, &jobs)?;
        let passes = passes(jobs, &runner, form == Form::Collect || self.dry_run)?;
        if self.dry_run {
            return self.describe(&passes, &runner, output);
        }
        let mut captures = Vec::new();
        for pass in &passes {
            let capture = self.capture(pass, &mut runner)?;
            summary::print(&capture, runner.warnings.len(), output, form)?;
            let go_on = capture.ending.failure().is_none() && capture.ending.cause == Cause::Itself;
            captures.push(capture);
            if !go_on {
                break;
            }
        }
        finish(&captures, passes.len(), output)
    }

    /// An input file or a variable may choose the decoder too; the flags override them.
    fn add_decoder_flags(&self, options: &mut Options) {
        options.decoder = self.decode.decoder.unwrap_or(options.decoder);
        options.decoder_dir.splice(..0, self.decode.decoder_dir.iter().cloned());
        if let Some(profiler) = &self.profiler {
            let message =
                format!("--profiler {} is not run: att-launch does the tracing itself", profiler.display());
            warn(
                &Error::new(UNSUPPORTED_OPTION, message)
                    .hint("only its ../lib is searched for AMD's decoder"),
            );
            options.decoder_dir.extend(profiler.ancestors().nth(2).map(|prefix| prefix.join("lib")));
        }
    }

    fn decoding(&self, options: &Options) -> DecodeOptions {
        let (decoder, decoder_dirs) = (options.decoder, options.decoder_dir.clone());
        DecodeOptions { decoder, decoder_dirs, wave_files: self.waves.wave_files(), ..self.decode.options() }
    }

    fn describe(&self, passes: &[Pass], runner: &Runner, output: Output) -> Result<ExitCode> {
        let plan = |pass: &Pass| {
            let root = std::path::absolute(&pass.path).at("find", &pass.path)?;
            Ok(Manifest {
                dry_run: true,
                capability: pass.capability.clone(),
                ..self.manifest(&pass.options, runner, &root)
            })
        };
        runner.missing_program().iter().for_each(warn);
        let manifests = passes.iter().map(plan).collect::<Result<Vec<_>>>()?;
        let text = || {
            passes
                .iter()
                .zip(&manifests)
                .map(|(pass, manifest)| summary::plan(&pass.options, manifest))
                .collect()
        };
        output.result(&whole(&manifests.iter().collect::<Vec<_>>(), passes.len()), text)?;
        Ok(ExitCode::SUCCESS)
    }

    /// The manifest before the application runs.
    fn manifest(&self, options: &Options, runner: &Runner, root: &Path) -> Manifest {
        let options = Options { output: Some(keys::escape(root)), run_id: None, ..options.clone() };
        let application = secrets::redacted(&self.run.application);
        let command = command_line::command(&options, &runner.own_flags(), &application);
        let blank = Manifest::new(&options);
        // A retry may have changed the value since it was typed.
        let as_typed = |key, value: &String| {
            let same = |typed: &String| att_model::parse_integer(typed) == att_model::parse_integer(value);
            self.options.typed(key).filter(same).unwrap_or_else(|| value.clone())
        };
        Manifest {
            working_directory: runner.directory.display().to_string(),
            application,
            command_display: command_line::quoted(&command),
            command,
            root: root.display().to_string(),
            gpu: runner.gpu.as_ref().map(|choice| choice.for_runtime.clone()),
            shader_engine_mask: as_typed("shader_engine_mask", &blank.shader_engine_mask),
            simd_select: as_typed("simd_select", &blank.simd_select),
            warnings: runner.warnings.iter().cloned().map(Into::into).collect(),
            ..blank
        }
    }

    /// Runs one pass, and again where `--retry` finds a fix.
    fn capture(&self, pass: &Pass, runner: &mut Runner) -> Result<Capture> {
        let take = if pass.path_is_default { Root::take_new } else { Root::take };
        let mut root = take(&pass.path, pass.shared.clone())?;
        let (mut options, mut earlier_attempts) = (pass.options.clone(), Vec::new());
        options.run_id =
            root.shared.as_ref().map(|member| format!("{}-rank-{}", member.job, member.rank.rank));
        loop {
            let manifest = Manifest {
                capability: pass.capability.clone(),
                earlier_attempts: earlier_attempts.clone(),
                ..self.manifest(&options, runner, &root.path)
            };
            let ending = match manifest.write(&root).and_then(|()| runner.run(&options, &root.path)) {
                Ok(ending) => ending,
                Err(cause) => {
                    root.release();
                    return Err(cause);
                }
            };
            let capture =
                Capture::gather(&options, &self.decoding(&options), &runner.stack, &root, manifest, ending);
            let Some(mended) = self.next_attempt(&capture).filter(|_| earlier_attempts.len() < MAX_RETRIES)
            else {
                return Ok(capture);
            };
            let aside = match root.set_aside() {
                Ok(aside) => aside.display().to_string(),
                Err(cause) => {
                    warn(
                        &cause
                            .hint("--retry needs room beside the root, so the application is not run again"),
                    );
                    return Ok(capture);
                }
            };
            capture
                .manifest
                .warnings
                .iter()
                .skip(runner.warnings.len())
                .chain(&capture.manifest.error)
                .for_each(|remark| warn(&remark.error));
            let flags = command_line::quoted(&diagnose::flags(&capture.diagnosis.fix()));
            note(&printable(&format!(
                "att-launch: running again with {flags}; that attempt is kept in {aside}"
            )));
            earlier_attempts.push(aside);
            (root, options) = (Root::take(&root.path, None)?, mended);
        }
    }

    fn next_attempt(&self, capture: &Capture) -> Option<Options> {
        let ran_well = capture.ending.cause == Cause::Itself && capture.ending.status.success();
        // Another run would only take more of the room that this one lacked.
        let mut remarks = capture.manifest.warnings.iter().chain(&capture.manifest.error);
        let had_room = !remarks.any(|remark| remark.error.code == "disk_full");
        let mended = capture.diagnosis.mend(&capture.options).ok().filter(|_| had_room);
        let mended = mended.filter(|mended| self.retry && ran_well && *mended != capture.options)?;
        if Membership::detect(&capture.options).is_some() {
            let refusal = Error::new("retry_in_job", "--retry cannot run one rank of a job again");
            warn(&refusal.hint("put att-launch before mpirun or srun, not after it"));
            return None;
        }
        Some(mended)
    }
}

/// Gives each job its root, and refuses a root that is in use before any job runs.
fn passes(jobs: Vec<Options>, runner: &Runner, with_probe: bool) -> Result<Vec<Pass>> {
    let several = jobs.len() > 1;
    let process = runner.keys(&jobs[0]);
    let pass = |(number, options): (usize, Options)| {
        let is_own =
            options.output.as_ref().is_some_and(|pattern| process.is_singled_out_by(pattern.as_os_str()));
        let shared = Membership::detect(&options).filter(|_| !is_own);
        let chosen =
            options.output.as_ref().map(|pattern| PathBuf::from(process.expand(pattern.as_os_str())));
        let base = chosen.clone().unwrap_or_else(|| root::default_path(&process, shared.as_ref()));
        let path = if several { base.join(format!("pass_{number}")) } else { base.clone() };
        // In a job, other ranks may have made the folders of the passes already.
        chosen
            .iter()
            .try_for_each(|_| root::check(if shared.is_some() { &path } else { &base }, shared.as_ref()))?;
        let rocm = runner.stack.rocm.as_ref().map(|rocm| &*rocm.folder);
        let capability = json!(with_probe.then(|| probe::capability(rocm, &options.decoder_dir)));
        Ok(Pass { options, path, path_is_default: chosen.is_none(), shared, capability })
    };
    (1..).zip(jobs).map(pass).collect()
}

/// The result: the manifest, or for an input file with several jobs, those of the passes.
fn whole(manifests: &[&Manifest], passes: usize) -> serde_json::Value {
    if passes == 1 { json!(manifests[0]) } else { json!({"passes": manifests}) }
}

/// Prints the result as JSON if that is wanted, and gives the exit status.
fn finish(captures: &[Capture], passes: usize, output: Output) -> Result<ExitCode> {
    let manifests: Vec<&Manifest> = captures.iter().map(|capture| &capture.manifest).collect();
    let mut result = whole(&manifests, passes);
    let failure = manifests.iter().find_map(|manifest| manifest.error.as_ref());
    if let Some(failure) = failure {
        result["error"] = json!(failure);
    }
    output.result(&result, String::new)?;
    let own_status = captures.iter().map(|capture| capture.ending.exit_code()).max().unwrap_or(0);
    Ok(ExitCode::from(own_status.max(captures.iter().any(|capture| capture.failed).into())))
}
