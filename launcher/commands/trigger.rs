//! `att-launch trigger`: asks running processes for a trace, and decodes it.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use att_capture::journal::Journal;
use att_capture::layout::triggers::{Mailbox, Reply, Request};
use att_capture::options::{Options, parse_duration};
use att_capture::{layout, names};
use att_decode::{DecodeOptions, Decoded, DecodedDispatch};
use att_model::{Error, Result};
use rustix::process::{Pid, test_kill_process};

use super::decode::decode_root;
use crate::flags::DecodeFlags;
use crate::output::{Output, warn};
use crate::summary::summary;

pub const EXAMPLES: &str = "\
Examples:
  att-launch --on-trigger --output trace -- ./server &
  att-launch trigger trace --kernel-regex attention
  att-launch trigger trace --count 3 --label after-warm-up --timeout 120";

const POLL_PERIOD: Duration = Duration::from_millis(25);
/// How long a process may take to notice a request. One that does not is stopped, or gone.
const ANSWER_PATIENCE: Duration = Duration::from_secs(10);
/// How long the others may take once one process is done. Some workers never run the kernel.
const SIBLING_PATIENCE: Duration = Duration::from_secs(2);

/// The arguments of `trigger`.
#[derive(Debug, clap::Args)]
pub struct Trigger {
    /// The capture root of the running application, or the folder of one of its processes
    root: PathBuf,
    /// Trace a kernel whose name holds a match [default: the application's own filters]
    #[arg(long, alias = "kernel-include-regex", value_name = "RE")]
    kernel_regex: Option<String>,
    /// How many of the next matching launches each process traces
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=1000))]
    count: u64,
    /// A name for the traces, which reports show
    #[arg(long, alias = "name", value_name = "LABEL")]
    label: Option<String>,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    decode: DecodeFlags,
}

/// A request to one process. Dropping it withdraws the request.
struct Asked {
    folder: PathBuf,
    mailbox: Mailbox,
    id: String,
    reply: Option<Reply>,
}

impl Drop for Asked {
    fn drop(&mut self) {
        self.mailbox.withdraw(&self.id);
    }
}

impl Asked {
    fn is_done(&self) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply.done)
    }

    fn dispatch_ids(&self) -> &[u64] {
        self.reply.as_ref().map_or(&[], |reply| &reply.dispatch_ids)
    }
}

impl Trigger {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        // A bad regex is refused here, in the words that the other commands use.
        Options::default().set("--kernel-regex", self.kernel_regex.as_deref().unwrap_or_default())?;
        let mut asked = self.ask()?;
        self.await_replies(&mut asked);
        let refusals: Vec<_> =
            asked.iter().filter_map(|process| process.reply.as_ref()?.error.clone()).collect();
        if asked.iter().all(|process| process.dispatch_ids().is_empty()) {
            return Err(refusals.into_iter().next().unwrap_or_else(|| self.nothing_came(&asked)));
        }
        let shortfalls = asked.iter().filter_map(|process| self.shortfall(process));
        let mut decoded =
            Decoded { warnings: refusals.into_iter().chain(shortfalls).collect(), ..Decoded::default() };
        let traced: Vec<_> = asked
            .into_iter()
            .map(|process| (process.folder.clone(), process.dispatch_ids().to_vec()))
            .collect();
        for (folder, dispatch_ids) in traced.into_iter().filter(|(_, ids)| !ids.is_empty()) {
            let options = DecodeOptions { dispatch_ids, ..self.decode.options() };
            let part = decode_root(&folder, Some(layout::bundle_folder(&folder)), &options)?;
            decoded.dispatches.extend(part.dispatches);
            decoded.warnings.extend(part.warnings);
        }
        decoded
            .warnings
            .iter()
            .chain(decoded.dispatches.iter().flat_map(DecodedDispatch::problems))
            .for_each(warn);
        output.result(&decoded, || summary(&decoded)).map(|()| ExitCode::SUCCESS)
    }

    fn ask(&self) -> Result<Vec<Asked>> {
        let request = Request {
            kernel_regex: self.kernel_regex.clone(),
            count: self.count,
            label: self.label.clone(),
            lifetime_seconds: self.timeout.as_secs().saturating_add(5),
        };
        let id = format!("{}-{}", layout::host_name().replace('/', "-"), std::process::id());
        let mut asked = Vec::new();
        // Absolute, so that a process folder given as `.` has a parent.
        let root = self.root.canonicalize().map_err(|cause| Error::io("find", &self.root, &cause))?;
        for folder in layout::process_folders(&root)? {
            let Some(mailbox) = Mailbox::find(&folder).filter(|_| may_be_running(&folder)) else { continue };
            if !mailbox.is_own() {
                let message =
                    format!("{} belongs to another user, and only its owner can trigger", folder.display());
                return Err(
                    Error::new("permission_denied", message).hint("run this as the application's user")
                );
            }
            mailbox.ask(&id, &request)?;
            asked.push(Asked { folder, mailbox, id: id.clone(), reply: None });
        }
        if asked.is_empty() {
            return Err(self.not_listening());
        }
        Ok(asked)
    }

    fn await_replies(&self, asked: &mut [Asked]) {
        let (started, mut patience) = (Instant::now(), self.timeout);
        while started.elapsed() < patience {
            std::thread::sleep(POLL_PERIOD);
            for process in asked.iter_mut() {
                process.reply = process.mailbox.reply(&process.id).or(process.reply.take());
            }
            let silent = |process: &Asked| process.reply.is_none() && started.elapsed() > ANSWER_PATIENCE;
            if asked.iter().all(|process| process.is_done() || silent(process)) {
                return;
            }
            if asked.iter().any(|process| process.is_done() && !process.dispatch_ids().is_empty()) {
                patience = patience.min(started.elapsed() + SIBLING_PATIENCE);
            }
        }
    }

    fn shortfall(&self, process: &Asked) -> Option<Error> {
        let taken = process.dispatch_ids().len() as u64;
        let message =
            format!("{} took {taken} of the {} traces asked for", process.folder.display(), self.count);
        (taken < self.count).then(|| Error::new("trigger_incomplete", message))
    }

    fn not_listening(&self) -> Error {
        Error::new(
            "not_listening",
            format!("no running process listens for triggers in {}", self.root.display()),
        )
        .hint(
            "start the application with --on-trigger and this --output, and let it reach its first GPU call",
        )
    }

    fn nothing_came(&self, asked: &[Asked]) -> Error {
        if asked.iter().all(|process| process.reply.is_none()) {
            return self.not_listening();
        }
        let wanted = self
            .kernel_regex
            .as_ref()
            .map_or("that the filters let through".into(), |regex| format!("matching `{regex}`"));
        let when = if asked.iter().all(Asked::is_done) {
            "before the application ended".into()
        } else {
            format!("in {:?}", self.timeout)
        };
        let hint = match busiest_kernels(asked).as_slice() {
            [] => "it has launched no named kernel yet; give it work, or a longer --timeout".to_owned(),
            kernels => {
                format!("allow a longer --timeout, or choose a kernel that ran: {}", kernels.join(", "))
            }
        };
        Error::new("trigger_timeout", format!("no kernel {wanted} was launched {when}")).hint(hint)
    }
}

/// A killed process leaves its mailbox behind. Of one on another machine, only silence tells.
fn may_be_running(folder: &Path) -> bool {
    let Ok(Journal { process, ended_ns, .. }) = Journal::read_without_launches(folder) else { return true };
    let gone = |pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH);
    ended_ns.is_none()
        && !(process.host == layout::host_name()
            && i32::try_from(process.pid).ok().and_then(Pid::from_raw).is_some_and(gone))
}

fn busiest_kernels(asked: &[Asked]) -> Vec<String> {
    let journals = asked.iter().filter_map(|process| Journal::read(&process.folder).ok());
    let mut kernels: Vec<_> = journals
        .flat_map(|journal| journal.kernels.into_values())
        .filter(|kernel| kernel.id != 0 && kernel.launches > 0)
        .collect();
    kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.launches));
    let mut seen = std::collections::HashSet::new();
    let short = kernels.iter().map(|kernel| names::truncate(&kernel.name()).to_owned());
    short.filter(|name| seen.insert(name.clone())).take(8).collect()
}
