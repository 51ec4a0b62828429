//! `probe --self-test`: builds a small kernel, traces it in each mode, and compares the two decoders.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use att_capture::options::DecoderChoice;
use att_decode::{DecodeOptions, DecodedDispatch, Existing};
use att_model::{EngineHealth, Error, IoContext, Origin, Result, printable, thousands};
use att_rocm::search_path;
use serde::Serialize;

use super::privacy::Privacy;
use super::{Report, text};
use crate::commands::decode::decode_root;
use crate::output::{self, Output};

const SOURCE: &str = include_str!("self_test.hip");
const KERNEL: &str = "att_self_test";
const SECONDS_PER_MODE: &str = "120";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Self-test")]
#[group(id = "self_test_flags", requires = "self_test")]
pub struct Flags {
    /// The compiler [default: hipcc on PATH, or in ROCm's bin]
    #[arg(long, value_name = "PATH")]
    hipcc: Option<PathBuf>,
    /// The GPU to test; `idle` picks one that nothing uses
    #[arg(long, value_name = "N|idle")]
    gpu: Option<String>,
    /// Keep the program and the captures in this new folder [default: a temporary one, kept on failure]
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
}

/// A way to trace, and the flags that choose it.
const MODES: [(&str, &[&str]); 7] = [
    ("dispatch", &["--dispatch=6"]),
    ("serialize-all", &["--dispatch=6", "--serialize-all"]),
    ("counters", &["--dispatch=6", "--activity=8"]),
    ("occupancy-only", &["--dispatch=6", "--occupancy-only"]),
    ("consecutive-kernels", &["--dispatch=3", "--consecutive-kernels=2"]),
    ("selected-regions", &["--selected-regions"]),
    ("injected", &["--dispatch=6"]),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Passed,
    Failed,
    Skipped,
}

#[derive(Debug, Serialize)]
struct Check {
    name: &'static str,
    verdict: Verdict,
    detail: String,
}

/// What a check has to say, if it did not fail.
type Outcome = Result<(Verdict, String), String>;

struct SelfTest<'a> {
    flags: &'a Flags,
    decoder_dirs: &'a [PathBuf],
    machine: &'a Report,
    folder: PathBuf,
    checks: Vec<Check>,
    has_roctx: bool,
    /// The first trace, which tells what the GPU is.
    first: Option<DecodedDispatch>,
}

pub fn run(flags: &Flags, decoder_dirs: &[PathBuf], machine: &Report, output: Output) -> Result<ExitCode> {
    let hipcc = find_hipcc(flags)?;
    let folder = new_folder(flags.output.as_deref())?;
    let mut test =
        SelfTest { flags, decoder_dirs, machine, folder, checks: Vec::new(), has_roctx: false, first: None };
    if test.check("build", |test| test.build(&hipcc)) {
        for (name, mode_flags) in MODES {
            test.check(name, |test| test.trace(name, mode_flags));
        }
        test.check("decoders", |test| test.compare_decoders());
    }
    let passed = test.checks.iter().all(|check| check.verdict != Verdict::Failed);
    let kept = (!passed || flags.output.is_some()).then(|| test.folder.display().to_string());
    if kept.is_none() {
        fs::remove_dir_all(&test.folder).at("remove", &test.folder)?;
    }
    let origin = test.first.as_ref().map(|first| first.info.origin);
    let privacy = Privacy::new();
    let mut result =
        serde_json::json!({"passed": passed, "checks": test.checks, "origin": origin, "machine": machine});
    privacy.json(&mut result);
    // Scripts open this one.
    result["folder"] = serde_json::json!(kept);
    output.result(&result, || privacy.text(&render(machine, &test.checks, origin, kept.as_deref())))?;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn find_hipcc(flags: &Flags) -> Result<PathBuf> {
    let beside_libraries =
        search_path::library_folders(None).into_iter().map(|folder| folder.with_file_name("bin/hipcc"));
    let mut candidates = search_path::find_program("hipcc").into_iter().chain(beside_libraries);
    flags.hipcc.clone().or_else(|| candidates.find(|path| path.is_file())).ok_or_else(|| {
        Error::new("hipcc_not_found", "the self-test needs an AMD GPU and hipcc, and hipcc was not found")
            .hint("name it with --hipcc; with no GPU, `att-launch demo` checks all that can be checked")
    })
}

fn new_folder(chosen: Option<&Path>) -> Result<PathBuf> {
    let Some(folder) = chosen else {
        let made = tempfile::Builder::new().prefix("att-self-test-").tempdir();
        return made.map(tempfile::TempDir::keep).at("create a folder in", std::env::temp_dir());
    };
    fs::create_dir(folder).and_then(|()| folder.canonicalize()).at("create", folder)
}

impl SelfTest<'_> {
    /// Returns whether it passed.
    fn check(&mut self, name: &'static str, run: impl FnOnce(&mut Self) -> Outcome) -> bool {
        output::note(&format!("self-test: {name}"));
        let (verdict, detail) = run(self).unwrap_or_else(|cause| (Verdict::Failed, cause));
        self.checks.push(Check { name, verdict, detail });
        verdict == Verdict::Passed
    }

    /// Runs a command, and keeps its output in `<name>.log`. A failure is told by its last lines.
    fn execute(&self, name: &str, command: &mut Command) -> Result<String, String> {
        let program = command.get_program().display().to_string();
        let done = command
            .stdin(Stdio::null())
            .output()
            .map_err(|cause| format!("cannot run {program}: {cause}"))?;
        let (stdout, stderr) = (String::from_utf8_lossy(&done.stdout), String::from_utf8_lossy(&done.stderr));
        let log = self.folder.join(format!("{name}.log"));
        fs::write(&log, format!("{command:?}\n{stdout}{stderr}"))
            .at("write", &log)
            .map_err(|it| it.message)?;
        if done.status.success() {
            return Ok(stdout.into());
        }
        let lines: Vec<_> = stderr.lines().collect();
        Err(format!("{}\n{}", done.status, lines[lines.len().saturating_sub(6)..].join("\n")))
    }

    fn build(&mut self, hipcc: &Path) -> Outcome {
        let source = self.folder.join(format!("{KERNEL}.hip"));
        fs::write(&source, SOURCE).at("write", &source).map_err(|it| it.message)?;
        let compile = |extra: &[&str]| {
            let mut command = Command::new(hipcc);
            command.args(["-O2", "-gline-tables-only"]).arg(&source).arg("-o").arg(self.folder.join(KERNEL));
            self.execute("build", command.args(extra))
        };
        let has_roctx = compile(&["-DWITH_ROCTX", "-lrocprofiler-sdk-roctx"]).is_ok();
        if !has_roctx {
            compile(&[])?;
        }
        self.has_roctx = has_roctx;
        Ok((Verdict::Passed, hipcc.display().to_string()))
    }

    fn reason_to_skip(&self, mode: &str) -> Option<&'static str> {
        let chip = self.first.as_ref().and_then(|first| first.info.gfx_target.as_deref());
        match mode {
            "counters" if chip.is_some_and(|chip| !chip.starts_with("gfx9")) => {
                Some("only gfx9 has counters in a trace")
            }
            "selected-regions" if !self.has_roctx => {
                Some("the program does not link with librocprofiler-sdk-roctx")
            }
            _ => None,
        }
    }

    fn launcher(&self, verb: &str, mode: &str, mode_flags: &[&str]) -> Result<Command, String> {
        let mut command = Command::new(std::env::current_exe().map_err(|cause| cause.to_string())?);
        command.args([verb, "--kernel-regex", KERNEL, "--shader-engine-mask=0x3"]).args(mode_flags);
        command.arg("--output").arg(att_capture::options::keys::escape(&self.folder.join(mode)));
        self.decoder_dirs.iter().for_each(|folder| _ = command.arg("--decoder-dir").arg(folder));
        Ok(command)
    }

    /// The program, in an environment that `env` made.
    fn injected(&self, mode: &str, mode_flags: &[&str]) -> Result<Command, String> {
        let mut env = self.launcher("env", mode, mode_flags)?;
        let exports = self.execute("env", env.arg("--").arg(self.folder.join(KERNEL)))?;
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{exports}exec \"$0\"")]).arg(self.folder.join(KERNEL));
        // The GPU that the first capture ran on.
        let manifest = fs::read(self.folder.join(MODES[0].0).join("att_manifest.json")).unwrap_or_default();
        if let Some(gpu) =
            serde_json::from_slice::<serde_json::Value>(&manifest).unwrap_or_default()["gpu"].as_str()
        {
            for (name, value) in att_workflow::environment::gpu_variables(gpu) {
                match value {
                    Some(value) => shell.env(name, value),
                    None => shell.env_remove(name),
                };
            }
        }
        Ok(shell)
    }

    fn trace(&mut self, mode: &str, mode_flags: &[&str]) -> Outcome {
        if let Some(reason) = self.reason_to_skip(mode) {
            return Ok((Verdict::Skipped, reason.into()));
        }
        let mut command = if mode == "injected" {
            self.injected(mode, mode_flags)?
        } else {
            self.launcher("collect", mode, mode_flags)?
        };
        if mode != "injected" {
            command.args(self.flags.gpu.iter().flat_map(|gpu| ["--gpu", gpu]));
            command.args(["--text", "--timeout", SECONDS_PER_MODE, "--"]).arg(self.folder.join(KERNEL));
        }
        self.execute(mode, &mut command)?;
        let dispatch = self.only_dispatch(mode, DecoderChoice::Auto, None)?;
        let outcome = judge(&dispatch, mode == "occupancy-only").and_then(|passed| {
            if mode == "counters" { judge_counters(&dispatch, passed) } else { Ok(passed) }
        });
        self.first.get_or_insert(dispatch);
        outcome
    }

    /// The one trace of a mode: as it was decoded, or else decoded anew into `output`.
    fn only_dispatch(
        &self,
        mode: &str,
        decoder: DecoderChoice,
        output: Option<&Path>,
    ) -> Result<DecodedDispatch, String> {
        let decoder_dirs = self.decoder_dirs.to_vec();
        let options =
            DecodeOptions { decoder, decoder_dirs, existing: Existing::Keep, ..DecodeOptions::default() };
        let decoded =
            decode_root(&self.folder.join(mode), output, &options).map_err(|error| error.to_string())?;
        let count = decoded.dispatches.len();
        let [dispatch] =
            decoded.dispatches.try_into().map_err(|_| format!("{count} traces instead of one"))?;
        Ok(dispatch)
    }

    fn compare_decoders(&self) -> Outcome {
        let (Some(library), Some(_)) = (self.machine.decoders.found.first(), &self.first) else {
            return Ok((Verdict::Skipped, "it needs AMD's decoder library and a trace".into()));
        };
        let decode = |name: &str, decoder| {
            let dispatch = self.only_dispatch(MODES[0].0, decoder, Some(&self.folder.join(name)))?;
            let rows = fs::read_to_string(&dispatch.stats_csv).map_err(|cause| cause.to_string())?;
            Ok::<_, String>((dispatch.engines.iter().map(|engine| engine.waves).sum::<u64>(), rows))
        };
        let ((waves, ours), (their_waves, theirs)) =
            (decode("builtin", DecoderChoice::Builtin)?, decode("library", DecoderChoice::Library)?);
        let (rows, version) = (ours.lines().count().max(theirs.lines().count()), &library.facts.version);
        let differing =
            rows - ours.lines().zip(theirs.lines()).filter(|(ours, theirs)| ours == theirs).count();
        let detail = format!(
            "{waves} and {their_waves} waves; {differing} of {rows} rows differ from library {version}"
        );
        match differing {
            _ if waves != their_waves => Err(detail),
            0 => Ok((Verdict::Passed, detail)),
            // The built-in decoder follows the rules of 0.2.
            _ if version.starts_with("0.1") => {
                Ok((Verdict::Passed, detail + ", whose timing rules are older"))
            }
            _ => Err(detail),
        }
    }
}

fn judge(dispatch: &DecodedDispatch, occupancy_only: bool) -> Outcome {
    let sum = |count: fn(&EngineHealth) -> u64| dispatch.engines.iter().map(count).sum::<u64>();
    let started = sum(|engine| engine.waves_by_cu.iter().map(|(_, waves)| waves).sum());
    let (waves, instructions, without_pc) =
        (sum(|it| it.waves), sum(|it| it.instructions), sum(|it| it.without_pc));
    let mut detail = format!(
        "{} waves started, {} traced; {} instructions, {} without a PC",
        thousands(started),
        thousands(waves),
        thousands(instructions),
        thousands(without_pc),
    );
    // An engine may well have seen no wave.
    let problems =
        dispatch.engines.iter().filter(|engine| !engine.waves_by_cu.is_empty()).flat_map(|it| &it.problems);
    let faults: String = problems.map(|problem| format!("\n{}", problem.message)).collect();
    detail += &faults;
    if !dispatch.kept {
        return Err("the run left no bundle".into());
    }
    let complete = if occupancy_only { started > 0 } else { instructions > 0 && without_pc == 0 };
    if complete && faults.is_empty() { Ok((Verdict::Passed, detail)) } else { Err(detail) }
}

fn judge_counters(dispatch: &DecodedDispatch, passed: (Verdict, String)) -> Outcome {
    let file =
        |engine: &EngineHealth| dispatch.folder.join(att_bundle::names::counters(engine.shader_engine));
    match dispatch.info.origin {
        _ if dispatch.engines.iter().any(|engine| file(engine).exists()) => Ok(passed),
        Origin::Hardware => Err("the trace holds no counter samples".into()),
        _ => Ok((Verdict::Skipped, "the recording holds no counter samples".into())),
    }
}

fn render(machine: &Report, checks: &[Check], origin: Option<Origin>, kept: Option<&str>) -> String {
    let mut lines = text::inventory(machine, false);
    lines.extend(machine.warnings.iter().map(|warning| format!("Warning       {warning}")));
    lines.push(String::new());
    for Check { name, verdict, detail } in checks {
        let mut head = format!("{:<8}{name}", format!("{verdict:?}").to_lowercase());
        lines.extend(detail.lines().map(|line| format!("{:<29}{line}", std::mem::take(&mut head))));
    }
    lines.push(String::new());
    lines.extend(
        origin
            .and_then(Origin::label)
            .map(|label| format!("This was no test of hardware: the traces are {label}.")),
    );
    lines.push(match checks.iter().filter(|check| check.verdict == Verdict::Failed).count() {
        0 => "The self-test passed.".into(),
        failed => format!("{failed} of {} checks failed. Paste this report into a bug.", checks.len()),
    });
    lines.extend(kept.map(|folder| format!("The logs and captures are in {folder}")));
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}
