//! Asking the application's SDK what it can collect, without the application.
//!
//! A child process asks, because the SDK reads its counters only once, prints, and may abort. The child is
//! `att-launch list` with a [`Question`] in its variables. Where the application is `att-launch replay`, the
//! child starts as that command, which puts the replay runtime in the SDK's place.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use att_capture::Options;
use att_capture::offer::Offer;
use att_model::{Code, Error, IoContext, Result, printable};
use att_replay_plan::LIBRARY_VARIABLE as REPLAY_LIBRARY;

use crate::environment::{self, Variables};
use crate::injection::option_variables;
use crate::stack::Stack;

/// The child's scratch folder, its SDK, and whether it is to list each GPU.
const FOLDER: &str = "ATT_LAUNCH_QUESTION";
const LIBRARY: &str = "ATT_LAUNCH_QUESTION_SDK";
const LISTS_GPUS: &str = "ATT_LAUNCH_QUESTION_LISTS_GPUS";

const ANSWER: &str = "answer.json";
const PATIENCE: Duration = Duration::from_secs(120);

/// What this process was started to ask the SDK.
#[derive(Debug)]
pub struct Question {
    /// A folder for its own use.
    pub scratch: PathBuf,
    /// The SDK.
    pub library: PathBuf,
    /// Whether all that each GPU offers is wanted.
    pub lists_gpus: bool,
}

impl Question {
    /// `None` unless this process is such a child.
    pub fn pending() -> Option<Self> {
        Some(Self {
            scratch: env::var_os(FOLDER)?.into(),
            library: env::var_os(REPLAY_LIBRARY).or_else(|| env::var_os(LIBRARY)).unwrap_or_default().into(),
            lists_gpus: env::var_os(LISTS_GPUS).is_some(),
        })
    }

    /// Hands the outcome to the parent.
    pub fn answer(&self, outcome: &Result<Offer>) -> Result<()> {
        let path = self.scratch.join(ANSWER);
        fs::write(&path, serde_json::json!(outcome).to_string()).at("write", &path)
    }
}

/// Where the application would run.
pub(crate) struct Surroundings<'a> {
    pub application: &'a [OsString],
    pub directory: &'a Path,
    pub stack: &'a Stack,
    /// Those of `--gpu`.
    pub gpu_variables: Variables,
}

impl Surroundings<'_> {
    /// The SDK's answer, or its refusal of the options. `SdkNotFound` and `SdkUnusable` mean that it gave neither.
    pub fn ask(&self, options: &Options, lists_gpus: bool) -> Result<Offer> {
        let scratch =
            tempfile::Builder::new().prefix("att-question-").tempdir().at("write to", env::temp_dir())?;
        let (folder, log) =
            (std::path::absolute(scratch.path()).at("find", &scratch)?, scratch.path().join("log"));
        let mut child = self.command()?;
        environment::apply(&option_variables(options)?, &mut child);
        environment::apply(&self.gpu_variables, &mut child);
        // An SDK must not start up and look for tools.
        child.env_remove("ROCPROFILER_LIBRARY_CTOR").env_remove(environment::TOOL_LIBRARIES);
        child.env(FOLDER, &folder).envs(lists_gpus.then_some((LISTS_GPUS, "1"))).current_dir(self.directory);
        child.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log).at("create", &log)?);
        let status = run(&mut child)
            .map_err(|cause| Code::SdkUnusable.error(format!("cannot ask the SDK: {cause}")))?;
        let answer = fs::read(folder.join(ANSWER)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        answer.unwrap_or_else(|| Err(no_answer(options, status, &fs::read(&log).unwrap_or_default())))
    }

    fn command(&self) -> Result<Command> {
        let own_path = env::current_exe().at("find", "att-launch itself")?;
        let mut command = Command::new(&own_path);
        if let Some(words) = replay_command(self.application) {
            command.args(words);
            return Ok(command);
        }
        if env::var_os(REPLAY_LIBRARY).is_none() {
            let missing = || Code::SdkNotFound.error("no rocprofiler-sdk was found to ask");
            command.env(LIBRARY, self.stack.sdk_file().ok_or_else(missing)?);
        }
        command.arg("list");
        Ok(command)
    }
}

/// The application's words from `replay` on, if it is `att-launch replay`.
pub fn replay_command(application: &[OsString]) -> Option<&[OsString]> {
    let own_path = env::current_exe().ok()?;
    let is_own_name =
        |word: &Path| [own_path.file_name(), Some("att-launch".as_ref())].contains(&word.file_name());
    let start =
        application.windows(2).position(|pair| is_own_name(pair[0].as_ref()) && pair[1] == "replay")?;
    Some(&application[start + 1..])
}

fn run(command: &mut Command) -> io::Result<ExitStatus> {
    let (mut child, start) = (command.spawn()?, Instant::now());
    while start.elapsed() < PATIENCE {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        thread::sleep(Duration::from_millis(2));
    }
    child.kill().and_then(|()| child.wait())?;
    Err(io::Error::other(format!("it did not answer in {} s", PATIENCE.as_secs())))
}

fn no_answer(options: &Options, status: ExitStatus, log: &[u8]) -> Error {
    let log = String::from_utf8_lossy(log);
    let last_lines: Vec<_> = log.lines().rev().take(3).map(printable).collect();
    let said: String = last_lines.iter().rev().map(|line| format!("\n{line}")).collect();
    match &options.extra_counters {
        Some(path) if status.signal() == Some(libc::SIGABRT) => Code::ExtraCountersInvalid
            .error(format!("the SDK aborts when it is given {}{said}", path.display())),
        _ => Code::SdkUnusable
            .error(format!("the process that asks the SDK ended with no answer ({status}){said}"))
            .hint("see att-launch probe"),
    }
}
