//! Asks running processes for a trace, and decodes it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use att_capture::journal::Journal;
use att_capture::layout;
use att_capture::layout::triggers::{Mailbox, Reply, Request};
use att_capture::options::Options;
use att_decode::{DecodeOptions, Decoded};
use att_model::names;
use att_model::{Code, Error, Result};
use rustix::process::{Pid, test_kill_process};

use crate::console::Console;
use crate::decoding::{FirstReport, decode_run};

const POLL_PERIOD: Duration = Duration::from_millis(25);
/// How long a process may take to notice a request. One that does not is stopped, or gone.
const ANSWER_PATIENCE: Duration = Duration::from_secs(10);
/// How long the others may take once one process is done. Some workers never run the kernel.
const SIBLING_PATIENCE: Duration = Duration::from_secs(2);

/// A request for traces.
#[derive(Debug)]
pub struct Trigger {
    /// The capture root of the running application, or the folder of one of its processes.
    pub root: PathBuf,
    /// The kernels to trace, in place of the application's own filters.
    pub kernel_regex: Option<String>,
    /// How many of the next matching launches each process traces.
    pub count: u64,
    /// A name for the traces.
    pub label: Option<String>,
    /// When to give up.
    pub timeout: Duration,
}

/// A request to one process. Dropping it withdraws the request.
struct Pending {
    folder: PathBuf,
    mailbox: Mailbox,
    id: String,
    reply: Option<Reply>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.mailbox.withdraw(&self.id);
    }
}

impl Pending {
    fn is_done(&self) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply.done)
    }

    fn dispatch_ids(&self) -> &[u64] {
        self.reply.as_ref().map_or(&[], |reply| &reply.dispatch_ids)
    }
}

impl Trigger {
    /// Asks every process that listens, waits for the traces, and decodes them.
    pub fn run(
        &self,
        decoding: &DecodeOptions,
        report: Option<&FirstReport>,
        console: &dyn Console,
    ) -> Result<Decoded> {
        // A bad regex is refused here, in the words that the other commands use.
        Options::default().set("--kernel-regex", self.kernel_regex.as_deref().unwrap_or_default())?;
        let mut pending = self.ask()?;
        self.await_replies(&mut pending);
        let mut warnings: Vec<_> =
            pending.iter().filter_map(|process| process.reply.as_ref()?.error.clone()).collect();
        if pending.iter().all(|process| process.dispatch_ids().is_empty()) {
            return Err(warnings.into_iter().next().unwrap_or_else(|| self.nothing_came(&pending)));
        }
        warnings.extend(pending.iter().filter_map(|process| self.shortfall(process)));
        let traced: Vec<_> =
            pending.iter().map(|process| (process.folder.clone(), process.dispatch_ids().to_vec())).collect();
        // Withdrawn before the long part, or a slow process would take traces that nobody decodes.
        drop(pending);

        let mut decoded = Decoded { warnings, ..Decoded::default() };
        for (folder, dispatch_ids) in traced.into_iter().filter(|(_, ids)| !ids.is_empty()) {
            let options = DecodeOptions { dispatch_ids, ..decoding.clone() };
            decoded.absorb(decode_run(
                &folder,
                Some(layout::bundle_folder(&folder)),
                &options,
                report,
                console,
            )?);
        }
        Ok(decoded)
    }

    fn ask(&self) -> Result<Vec<Pending>> {
        let request = Request {
            kernel_regex: self.kernel_regex.clone(),
            count: self.count,
            label: self.label.clone(),
            lifetime_seconds: self.timeout.as_secs().saturating_add(5),
        };
        let id = format!("{}-{}", layout::host_name().replace('/', "-"), std::process::id());
        let mut pending = Vec::new();
        // Absolute, so that a process folder given as `.` has a parent.
        let root = self.root.canonicalize().map_err(|cause| Error::io("find", &self.root, &cause))?;
        for folder in layout::process_folders(&root)? {
            let Some(mailbox) = Mailbox::find(&folder).filter(|_| may_be_running(&folder)) else { continue };
            if !mailbox.is_own() {
                let message =
                    format!("{} belongs to another user, and only its owner can trigger", folder.display());
                return Err(Code::PermissionDenied.error(message).hint("run this as the application's user"));
            }
            mailbox.ask(&id, &request)?;
            pending.push(Pending { folder, mailbox, id: id.clone(), reply: None });
        }
        if pending.is_empty() {
            return Err(self.not_listening());
        }
        Ok(pending)
    }

    fn await_replies(&self, pending: &mut [Pending]) {
        let (started, mut patience) = (Instant::now(), self.timeout);
        while started.elapsed() < patience {
            std::thread::sleep(POLL_PERIOD);
            for process in pending.iter_mut() {
                process.reply = process.mailbox.reply(&process.id).or(process.reply.take());
            }
            let silent = |process: &Pending| process.reply.is_none() && started.elapsed() > ANSWER_PATIENCE;
            if pending.iter().all(|process| process.is_done() || silent(process)) {
                return;
            }
            if pending.iter().any(|process| process.is_done() && !process.dispatch_ids().is_empty()) {
                patience = patience.min(started.elapsed() + SIBLING_PATIENCE);
            }
        }
    }

    fn shortfall(&self, process: &Pending) -> Option<Error> {
        let taken = process.dispatch_ids().len() as u64;
        let message =
            format!("{} took {taken} of the {} traces asked for", process.folder.display(), self.count);
        (taken < self.count).then(|| Code::TriggerIncomplete.error(message))
    }

    fn not_listening(&self) -> Error {
        Code::NotListening.error(format!("no running process listens for triggers in {}", self.root.display()),
        )
        .hint(
            "start the application with --on-trigger and this --output, and let it reach its first GPU call",
        )
    }

    fn nothing_came(&self, pending: &[Pending]) -> Error {
        if pending.iter().all(|process| process.reply.is_none()) {
            return self.not_listening();
        }
        let wanted = self
            .kernel_regex
            .as_ref()
            .map_or("that the filters let through".into(), |regex| format!("matching `{regex}`"));
        let when = if pending.iter().all(Pending::is_done) {
            "before the application ended".into()
        } else {
            format!("in {:?}", self.timeout)
        };
        let hint = match busiest_kernels(pending).as_slice() {
            [] => "it has launched no named kernel yet; give it work, or a longer --timeout".to_owned(),
            kernels => {
                format!("allow a longer --timeout, or choose a kernel that ran: {}", kernels.join(", "))
            }
        };
        Code::TriggerTimeout.error(format!("no kernel {wanted} was launched {when}")).hint(hint)
    }
}

/// A killed process leaves its mailbox behind. Of one on another machine, only silence tells.
fn may_be_running(folder: &Path) -> bool {
    let Ok(Journal { header: process, finalised, .. }) = Journal::read_without_launches(folder) else {
        return true;
    };
    if finalised {
        return false;
    }
    match i32::try_from(process.pid).ok().and_then(Pid::from_raw) {
        Some(pid) if process.host == layout::host_name() => {
            test_kill_process(pid) != Err(rustix::io::Errno::SRCH)
        }
        _ => true,
    }
}

fn busiest_kernels(pending: &[Pending]) -> Vec<String> {
    let journals = pending.iter().filter_map(|process| Journal::read(&process.folder).ok());
    let mut kernels: Vec<_> = journals
        .flat_map(|journal| journal.process.kernels.into_values())
        .filter(|kernel| kernel.id != 0 && kernel.launches > 0)
        .collect();
    kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.launches));
    let mut seen = std::collections::HashSet::new();
    let short = kernels.iter().map(|kernel| names::truncate(&kernel.name()).to_owned());
    short.filter(|name| seen.insert(name.clone())).take(8).collect()
}
