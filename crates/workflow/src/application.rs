//! Runs the application as if it had been started directly.
//!
//! It stays in the launcher's process group and keeps its streams, so the terminal's keys and job
//! control reach it on their own. Signals that are sent to the launcher alone are passed on.

mod descendants;

use std::ffi::{OsString, c_int};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use att_model::{Code, Error, IoContext, Result};
use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::process::Signal;
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::environment::{self, Variables};
use descendants::Family;

/// The signals that would otherwise end the launcher and leave the application running.
const PASSED_ON: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// How long an application that has run out of time gets between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(5);

/// What to run.
#[derive(Debug, Clone, Copy)]
pub struct Application<'a> {
    /// The program and its arguments.
    pub command: &'a [OsString],
    /// Its working directory, if not the launcher's.
    pub directory: Option<&'a Path>,
    /// Its standard input, if not the launcher's.
    pub input: Option<BorrowedFd<'a>>,
    /// When to end it.
    pub timeout: Option<Duration>,
    /// It is ROCm's attach program, which takes the tool out of its process again only at SIGINT or at a line of input.
    pub is_attacher: bool,
}

/// Why the application ended when it did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// Of its own accord, or by a crash.
    Itself,
    /// After Ctrl-C, or another request to end.
    Interrupted,
    /// After Ctrl-C twice: nothing more is to be done.
    Abandoned,
    /// Its time ran out.
    TimedOut,
}

/// How the application ended.
#[derive(Debug, Clone, Copy)]
pub struct Ending {
    /// As the kernel reported it.
    pub status: ExitStatus,
    /// Why then.
    pub cause: Cause,
}

impl Ending {
    /// Its status as a shell reports it: 128 plus the signal, if one killed it.
    pub fn exit_code(&self) -> u8 {
        if self.cause == Cause::Abandoned {
            return 128 + SIGINT as u8;
        }
        self.status.code().or(self.status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
    }

    /// What to report, unless it succeeded.
    pub fn failure(&self) -> Option<Error> {
        let how = match self.status.signal() {
            Some(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => format!("was ended by {name}"),
                None => format!("was ended by signal {signal}"),
            },
            None => format!("exited with status {}", self.exit_code()),
        };
        match self.cause {
            Cause::TimedOut => Some(
                Code::Timeout
                    .error(format!("the application ran out of time and {how}"))
                    .hint("raise --timeout; kernels that wait for each other can hang when traced"),
            ),
            Cause::Abandoned => Some(Code::Interrupted.error("interrupted twice, so nothing was decoded")),
            _ if self.status.success() => None,
            Cause::Interrupted => Some(Code::Interrupted.error(format!("the application {how}"))),
            Cause::Itself => Some(Code::ApplicationFailed.error(format!("the application {how}"))),
        }
    }
}

/// Takes the launcher's signals while an application runs. At other times they act as ever.
#[derive(Debug)]
pub struct Supervisor {
    signals: SignalDelivery<UnixStream, WithRawSiginfo>,
    idle: Arc<AtomicBool>,
}

impl Supervisor {
    /// Installs the handlers.
    pub fn new() -> Result<Self> {
        Self::install().map_err(|cause| Code::Io.error(format!("cannot handle signals: {cause}")))
    }

    fn install() -> io::Result<Self> {
        // One that is ignored, as under `nohup`, must stay so: the application inherits that.
        let taken: Vec<c_int> = PASSED_ON.into_iter().filter(|&signal| !is_ignored(signal)).collect();
        let idle = Arc::new(AtomicBool::new(true));
        for &signal in &taken {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&idle))?;
        }
        let (read, write) = UnixStream::pair()?;
        let signals = SignalDelivery::with_pipe(read, write, WithRawSiginfo, taken.iter().chain([&SIGCHLD]))?;
        Ok(Self { signals, idle })
    }

    /// Runs the application to its end. `on_interrupt` is called at the first Ctrl-C.
    pub fn run(
        &mut self,
        application: &Application,
        variables: &Variables,
        on_interrupt: &dyn Fn(),
    ) -> Result<Ending> {
        self.idle.store(false, Ordering::SeqCst);
        let ending = spawn(application, variables).and_then(|mut child| {
            self.wait(&mut child, application, on_interrupt).at("wait for", &application.command[0])
        });
        self.idle.store(true, Ordering::SeqCst);
        ending
    }

    fn wait(
        &mut self,
        child: &mut Child,
        application: &Application,
        on_interrupt: &dyn Fn(),
    ) -> io::Result<Ending> {
        let mut family = Family::of(child.id());
        let mut deadline = application.timeout.map(|timeout| Instant::now() + timeout);
        let (mut cause, mut interrupts) = (Cause::Itself, 0);
        loop {
            let status = child.try_wait()?;
            for signal in self.signals.pending().filter(|signal| signal.si_signo != SIGCHLD) {
                let number = signal.si_signo;
                // The terminal signals the whole process group, but a hang-up only its leader.
                if status.is_none()
                    && (signal.si_code != libc::SI_KERNEL || ![SIGINT, SIGQUIT].contains(&number))
                {
                    descendants::send(child.id(), if application.is_attacher { SIGINT } else { number });
                }
                if cause == Cause::Itself && [SIGHUP, SIGINT, SIGQUIT, SIGTERM].contains(&number) {
                    cause = Cause::Interrupted;
                }
                interrupts += u32::from(number == SIGINT);
                if number == SIGINT && interrupts == 1 {
                    on_interrupt();
                } else if number == SIGINT {
                    cause = Cause::Abandoned;
                    family.send(SIGKILL);
                }
            }
            if let Some(status) = status {
                if cause == Cause::TimedOut {
                    family.end_by(deadline.unwrap_or_else(Instant::now));
                }
                return Ok(Ending { status, cause });
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                let first_call = cause != Cause::TimedOut;
                family.send(if first_call { SIGTERM } else { SIGKILL });
                (cause, deadline) = (Cause::TimedOut, first_call.then(|| Instant::now() + GRACE));
            }
            // Taking the signals above may have taken the SIGCHLD of an exit since `try_wait`.
            if child.try_wait()?.is_none() {
                self.sleep(deadline)?;
            }
        }
    }

    /// Returns at the next signal or at the deadline.
    fn sleep(&mut self, deadline: Option<Instant>) -> io::Result<()> {
        let left = |deadline: Instant| {
            deadline.saturating_duration_since(Instant::now()).max(Duration::from_millis(1))
        };
        let wake_ups = self.signals.get_read_mut();
        wake_ups.set_read_timeout(deadline.map(left))?;
        match wake_ups.read(&mut [0]) {
            Err(cause) if !matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                Err(cause)
            }
            _ => Ok(()),
        }
    }
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: `sigaction` is plain data, and with no new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Input that gives an empty line when the launcher's own has a line or ends. At a bare end the attach program would fail, still attached.
fn enter_at_end_of_input() -> io::Result<io::PipeReader> {
    let (reader, mut writer) = io::pipe()?;
    std::thread::spawn(move || {
        let _ = io::stdin().read_line(&mut String::new());
        let _ = writer.write_all(b"\n");
    });
    Ok(reader)
}

fn spawn(application: &Application, variables: &Variables) -> Result<Child> {
    let program = &application.command[0];
    let mut command = Command::new(program);
    command.args(&application.command[1..]);
    if let Some(directory) = application.directory {
        command.current_dir(directory).env("PWD", directory);
    }
    if let Some(input) = application.input {
        command.stdin(input.try_clone_to_owned().at("pass on", "standard input")?);
    }
    environment::apply(variables, &mut command);
    if application.is_attacher {
        command.stdin(enter_at_end_of_input().at("make a pipe for", program)?);
    }
    // SIGKILL cannot be passed on, yet whoever sends it means the application.
    let last_signal = if application.is_attacher { Signal::INT } else { Signal::KILL };
    let follow_launcher = move || Ok(rustix::process::set_parent_process_death_signal(Some(last_signal))?);
    // SAFETY: the closure makes one system call, which is safe between `fork` and `exec`.
    unsafe { command.pre_exec(follow_launcher) };
    if application.is_attacher {
        // A script's background job inherits SIGINT as ignored, and it is the attach program's only signal to detach.
        // SAFETY: as above.
        unsafe {
            command.pre_exec(|| {
                libc::signal(SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
    }
    command.spawn().map_err(|cause| {
        let hint = match cause.kind() {
            ErrorKind::NotFound => "check the name after --; a program in this folder needs ./ before it",
            _ => "make it executable, or put its interpreter first, as in -- python3 app.py",
        };
        Code::ApplicationNotStarted.error(format!("cannot run {}: {cause}", program.display())).hint(hint)
    })
}
