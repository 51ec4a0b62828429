//! `probe --self-test`: builds a small kernel, traces it in each mode, and compares the two decoders.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use att_capture::options::DecoderChoice;
use att_decode::{DecodeOptions, DecodedDispatch};
use att_model::{Code, Error, IoContext, Result};
use att_rocm::search_path;

use super::listing::{self, Listing};
use super::report::Report;
use super::test_modes::{
    COUNTERS, COUNTING, DISPATCH, INJECTED, MODES, Mode, OCCUPANCY_ONLY, REGIONS, SAMPLING, TRACING,
};
use super::test_results::{Check, Outcome, TestResults, Verdict};
use super::{measured_records, traced_records, traced_waves};
use crate::console::Console;
use crate::decoding::decode_run;
use crate::environment;
use crate::manifest::Manifest;

const SOURCE: &str = include_str!("self_test.hip");
const KERNEL: &str = "att_self_test";
const SECONDS_PER_MODE: &str = "120";

/// The settings of the self-test. It starts `att-launch` as a user would, since that is what it tests.
#[derive(Debug)]
pub struct SelfTest {
    /// The compiler, if not the one on `PATH` or in ROCm.
    pub hipcc: Option<PathBuf>,
    /// The GPU to test, as `--gpu` takes it.
    pub gpu: Option<String>,
    /// A new folder for the program and the captures. A temporary one is kept only on failure.
    pub output: Option<PathBuf>,
    /// Where to look first for AMD's decoder.
    pub decoder_dirs: Vec<PathBuf>,
    /// Test PC sampling too, which can hang a GPU.
    pub pc_sampling: bool,
}

impl SelfTest {
    /// Runs every check. One that fails is a result, not an error.
    pub fn run<'a>(&self, machine: &'a Report, console: &dyn Console) -> Result<TestResults<'a>> {
        let hipcc = self.hipcc.clone().map_or_else(find_hipcc, Ok)?;
        let folder = new_folder(self.output.as_deref())?;
        let mut test = TestRun {
            settings: self,
            machine,
            console,
            folder,
            checks: Vec::new(),
            has_roctx: false,
            first: None,
        };
        if test.check("build", |test| test.build(&hipcc)) {
            for mode in MODES {
                test.check(mode.name, |test| test.trace(mode));
            }
            test.check("decoders", |test| test.compare_decoders());
            test.check(TRACING.name, |test| test.check_tracing());
            test.check("list", |test| test.check_list());
            for mode in COUNTING {
                test.check(mode.name, |test| test.measure(mode, measured_records::check_waves));
            }
            // Last, so that a hang costs no other check.
            for mode in SAMPLING {
                test.check(mode.name, |test| test.sample(mode));
            }
        }
        let passed = test.checks.iter().all(|check| check.verdict != Verdict::Failed);
        let keep = !passed || self.output.is_some();
        if !keep {
            fs::remove_dir_all(&test.folder).at("remove", &test.folder)?;
        }
        Ok(TestResults {
            passed,
            checks: test.checks,
            origin: test.first.map(|first| first.info.origin),
            machine,
            folder: keep.then(|| test.folder.display().to_string()),
        })
    }
}

struct TestRun<'a> {
    settings: &'a SelfTest,
    machine: &'a Report,
    console: &'a dyn Console,
    folder: PathBuf,
    checks: Vec<Check>,
    has_roctx: bool,
    /// The first trace, which tells what the GPU is.
    first: Option<DecodedDispatch>,
}

fn find_hipcc() -> Result<PathBuf> {
    let beside_libraries =
        search_path::library_folders(None).into_iter().map(|folder| folder.with_file_name("bin/hipcc"));
    let mut candidates = search_path::find_program("hipcc").into_iter().chain(beside_libraries);
    candidates.find(|path| path.is_file()).ok_or_else(|| {
        Code::HipccNotFound
            .error("the self-test needs an AMD GPU and hipcc, and hipcc was not found")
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

impl TestRun<'_> {
    /// Returns whether it passed.
    fn check(&mut self, name: &'static str, run: impl FnOnce(&mut Self) -> Outcome) -> bool {
        self.console.note(&format!("self-test: {name}"));
        let (verdict, detail) = run(self).unwrap_or_else(|cause| (Verdict::Failed, cause));
        self.checks.push(Check { name, verdict, detail });
        verdict == Verdict::Passed
    }

    /// Runs a command that must succeed, and gives its standard output.
    fn execute(&self, name: &str, command: &mut Command) -> Result<String, String> {
        output_of(&self.run_logged(name, command)?)
    }

    /// Runs a command, and keeps its output in `<name>.log`.
    fn run_logged(&self, name: &str, command: &mut Command) -> Result<Output, String> {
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
        Ok(done)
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

    fn chip(&self) -> Option<&str> {
        self.first.as_ref()?.info.gpu.gfx_target.as_deref()
    }

    fn reason_to_skip(&self, mode: Mode) -> Option<&'static str> {
        match mode {
            COUNTERS if self.chip().is_some_and(|chip| !chip.starts_with("gfx9")) => {
                Some("only gfx9 has counters in a trace")
            }
            REGIONS if !self.has_roctx => Some("the program does not link with librocprofiler-sdk-roctx"),
            _ => None,
        }
    }

    fn launcher(&self, verb: &str, mode: Mode) -> Result<Command, String> {
        let mut command = own_command()?;
        command.args([verb, "--kernel-regex", KERNEL, "--shader-engine-mask=0x3"]).args(mode.flags);
        command.arg("--output").arg(att_capture::options::keys::escape(&self.folder.join(mode.name)));
        for folder in &self.settings.decoder_dirs {
            command.arg("--decoder-dir").arg(folder);
        }
        Ok(command)
    }

    /// The program, under `collect`. `format` is the flag for the form of its result.
    fn collected(&self, mode: Mode, format: &str) -> Result<Command, String> {
        let mut command = self.launcher("collect", mode)?;
        if let Some(gpu) = &self.settings.gpu {
            command.args(["--gpu", gpu]);
        }
        command.args([format, "--timeout", SECONDS_PER_MODE, "--"]).arg(self.folder.join(KERNEL));
        Ok(command)
    }

    /// The program, in an environment that `env` made.
    fn injected(&self, mode: Mode) -> Result<Command, String> {
        let mut env = self.launcher("env", mode)?;
        let exports = self.execute("env", env.arg("--").arg(self.folder.join(KERNEL)))?;
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{exports}exec \"$0\"")]).arg(self.folder.join(KERNEL));
        // `env` chooses no GPU, so this takes the one that the first capture ran on.
        let first = Manifest::read(&self.folder.join(DISPATCH.name).join(att_capture::layout::MANIFEST));
        if let Some(gpu) = first.and_then(|manifest| manifest.gpu) {
            environment::apply(&environment::gpu_variables(&gpu), &mut shell);
        }
        Ok(shell)
    }

    fn trace(&mut self, mode: Mode) -> Outcome {
        if let Some(reason) = self.reason_to_skip(mode) {
            return Ok((Verdict::Skipped, reason.into()));
        }
        let mut command =
            if mode == INJECTED { self.injected(mode)? } else { self.collected(mode, "--text")? };
        self.execute(mode.name, &mut command)?;
        let dispatch = self.only_dispatch(mode, DecoderChoice::Auto, None)?;
        let outcome = match traced_waves::check(&dispatch, mode == OCCUPANCY_ONLY) {
            Ok(passed) if mode == COUNTERS => traced_waves::check_counters(&dispatch, passed),
            outcome => outcome,
        };
        self.first.get_or_insert(dispatch);
        outcome
    }

    fn check_tracing(&self) -> Outcome {
        self.execute(TRACING.name, &mut self.collected(TRACING, "--text")?)?;
        Ok((Verdict::Passed, traced_records::check(&self.folder.join(TRACING.name), self.has_roctx)?))
    }

    fn check_list(&self) -> Outcome {
        let mut command = own_command()?;
        command.args(["list", "--json", "--pmc", listing::COUNTER, "--"]).arg(self.folder.join(KERNEL));
        let done = self.run_logged("list", &mut command)?;
        if let Some(reason) = lacking_service(&done) {
            return Ok((Verdict::Skipped, reason));
        }
        let listing: Listing = serde_json::from_str(&output_of(&done)?).map_err(|cause| cause.to_string())?;
        listing.check(self.chip())
    }

    /// A service that this SDK or GPU lacks is skipped.
    fn measure(&self, mode: Mode, check: fn(&Path) -> Result<String, String>) -> Outcome {
        let done = self.run_logged(mode.name, &mut self.collected(mode, "--json")?)?;
        if let Some(reason) = lacking_service(&done) {
            return Ok((Verdict::Skipped, reason));
        }
        output_of(&done)?;
        Ok((Verdict::Passed, check(&self.folder.join(mode.name))?))
    }

    fn sample(&self, mode: Mode) -> Outcome {
        if !self.settings.pc_sampling {
            return Ok((
                Verdict::Skipped,
                "it can hang a GPU; allow it with --pc-sampling-beta-enabled".into(),
            ));
        }
        self.measure(mode, measured_records::check_samples)
    }

    /// The one trace of a mode: as it was decoded, or else decoded anew into `output`.
    fn only_dispatch(
        &self,
        mode: Mode,
        decoder: DecoderChoice,
        output: Option<&Path>,
    ) -> Result<DecodedDispatch, String> {
        let decoder_dirs = self.settings.decoder_dirs.clone();
        let options = DecodeOptions { decoder, decoder_dirs, ..DecodeOptions::default() };
        let decoded = decode_run(&self.folder.join(mode.name), output, &options, None, self.console)
            .map_err(|error| error.to_string())?;
        let count = decoded.dispatches.len();
        let [dispatch] =
            decoded.dispatches.try_into().map_err(|_| format!("{count} traces instead of one"))?;
        Ok(dispatch)
    }

    /// Decodes the first trace anew into the folder `name`, and gives its waves and its statistics CSV.
    fn waves_and_statistics(&self, name: &str, decoder: DecoderChoice) -> Result<(u64, String), String> {
        let dispatch = self.only_dispatch(DISPATCH, decoder, Some(&self.folder.join(name)))?;
        let statistics = fs::read_to_string(&dispatch.stats_csv).map_err(|cause| cause.to_string())?;
        Ok((dispatch.waves(), statistics))
    }

    fn compare_decoders(&self) -> Outcome {
        let (Some(library), Some(_)) = (self.machine.decoders.found.first(), &self.first) else {
            return Ok((Verdict::Skipped, "it needs AMD's decoder library and a trace".into()));
        };
        let (waves, ours) = self.waves_and_statistics("builtin", DecoderChoice::Builtin)?;
        let (their_waves, theirs) = self.waves_and_statistics("library", DecoderChoice::Library)?;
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

fn own_command() -> Result<Command, String> {
    std::env::current_exe().map(Command::new).map_err(|cause| cause.to_string())
}

/// The message of a command with `--json`, if it failed because this SDK or GPU lacks its service.
fn lacking_service(done: &Output) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Failure {
        error: Error,
    }
    let Failure { error } = serde_json::from_slice(&done.stdout).ok()?;
    error.is_any(&[Code::ServiceUnavailable, Code::NoCounterList]).then_some(error.message)
}

/// A command's standard output. A failure is told by its last lines.
fn output_of(done: &Output) -> Result<String, String> {
    if done.status.success() {
        return Ok(String::from_utf8_lossy(&done.stdout).into());
    }
    let stderr = String::from_utf8_lossy(&done.stderr);
    let lines: Vec<_> = stderr.lines().collect();
    Err(format!("{}\n{}", done.status, lines[lines.len().saturating_sub(6)..].join("\n")))
}
