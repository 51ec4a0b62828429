//! The built-in application: rounds of launches, with threads, forks, children and an ending.

use std::process::{Child, Command};
use std::{env, io, thread};

use att_model::Result;
use rustix::process::{Pid, WaitOptions, waitpid};

use crate::runtime::{Call, Runtime, failed};
use crate::script::{Crash, ForkMoment, Rounds, Script};

/// Set for a child of `--children`, which only replays.
const CHILD_VARIABLE: &str = "ATT_REPLAY_CHILD";

pub struct Application<'a> {
    pub runtime: &'a Runtime,
    pub script: &'a Script,
    pub kernels: u32,
    /// A round plays a recorded run, instead of launching each kernel.
    pub plays_run: bool,
    pub gpus: u32,
    /// Shows a line to the user.
    pub note: fn(&str),
}

impl Application<'_> {
    /// Returns in the first process only, once all the others have ended.
    pub fn run(&self) -> Result<()> {
        if env::var_os(CHILD_VARIABLE).is_some() {
            return self.replay().map(|()| std::process::exit(0));
        }
        let children: Vec<_> = (0..self.script.children).map(|_| start_child()).collect::<Result<_>>()?;
        if self.script.fork_when == ForkMoment::Initialized {
            // A ROCTx call initialises the tools, but not the GPU runtime.
            self.runtime.range_push("start-up")?;
            self.runtime.call(Call::RangePop)?;
        }
        let forks = if self.script.fork_when == ForkMoment::Running {
            self.replay()?;
            self.runtime.call(Call::Drain)?;
            self.fork(|| Ok(()))?
        } else {
            let forks = self.fork(|| self.replay())?;
            self.replay()?;
            forks
        };
        forks.into_iter().chain(children.iter().map(Pid::from_child)).try_for_each(wait_for)?;
        if let Some(how) = self.script.crash {
            self.runtime.call(Call::Drain)?;
            crash(how, self.script.exit);
        }
        Ok(())
    }

    fn fork(&self, work: impl Fn() -> Result<()>) -> Result<Vec<Pid>> {
        // SAFETY: this program runs no other thread here, and the runtime and a tool must bear a fork.
        let fork = |_| match unsafe { libc::fork() } {
            0 => std::process::exit(work().inspect_err(|error| (self.note)(&error.message)).is_err().into()),
            child => Pid::from_raw(child.max(0))
                .ok_or_else(|| failed(format!("cannot fork: {}", io::Error::last_os_error()))),
        };
        (0..self.script.forks).map(fork).collect()
    }

    fn replay(&self) -> Result<()> {
        self.runtime.call(Call::Start)?;
        if self.gpus == 0 {
            return Err(failed("no GPU is visible")
                .hint("check --gpus, ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES"));
        }
        thread::sleep(self.script.delay);
        thread::scope(|scope| {
            let others: Vec<_> = (1..self.script.threads).map(|_| scope.spawn(|| self.rounds())).collect();
            self.rounds()?;
            others
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|_| Err(failed("a thread failed"))))
        })
    }

    fn rounds(&self) -> Result<()> {
        let Script { launches, forever, interval, .. } = *self.script;
        for round in 1..=if forever { u64::MAX } else { launches } {
            self.open_spans(round)?;
            self.launch_all()?;
            self.runtime.call(Call::Synchronize)?;
            self.close_spans(round)?;
            if forever && round == 1 {
                (self.note)("replay: serving");
            }
            thread::sleep(interval);
        }
        Ok(())
    }

    fn launch_all(&self) -> Result<()> {
        if self.plays_run {
            return self.runtime.call(Call::Play);
        }
        for gpu in 0..self.gpus {
            (0..self.kernels).try_for_each(|kernel| self.runtime.launch(kernel, gpu))?;
        }
        Ok(())
    }

    fn open_spans(&self, round: u64) -> Result<()> {
        let Script { ranges, paused, resumed, attach, attach_during, attach_env, .. } = self.script;
        let opens = |rounds: &&Rounds| *rounds.start() == round;
        let attaches =
            if attach_during.is_empty() { round == 1 } else { attach_during.iter().any(|it| opens(&it)) };
        if let Some(tool) = attach
            && attaches
        {
            self.runtime.attach(tool, attach_env)?;
        }
        for (name, _) in ranges.iter().filter(|(_, rounds)| opens(&rounds)) {
            self.runtime.range_push(name)?;
        }
        for _ in paused.iter().filter(opens) {
            self.runtime.call(Call::Pause)?;
        }
        for _ in resumed.iter().filter(opens) {
            self.runtime.call(Call::Resume)?;
        }
        Ok(())
    }

    /// In the reverse order of [`Self::open_spans`], so that the spans nest.
    fn close_spans(&self, round: u64) -> Result<()> {
        let Script { ranges, paused, resumed, attach, attach_during, .. } = self.script;
        let closes = |rounds: &&Rounds| *rounds.end() == round;
        for _ in resumed.iter().filter(closes) {
            self.runtime.call(Call::Pause)?;
        }
        for _ in paused.iter().filter(closes) {
            self.runtime.call(Call::Resume)?;
        }
        for _ in ranges.iter().filter(|(_, rounds)| closes(&rounds)) {
            self.runtime.call(Call::RangePop)?;
        }
        let is_last = !self.script.forever && round == self.script.launches;
        let detaches =
            if attach_during.is_empty() { is_last } else { attach_during.iter().any(|it| closes(&it)) };
        if attach.is_some() && detaches {
            // Detaching would lose a trace in flight.
            self.runtime.call(Call::Drain)?;
            self.runtime.call(Call::Detach)?;
        }
        Ok(())
    }
}

fn start_child() -> Result<Child> {
    let start =
        || Command::new(env::current_exe()?).args(env::args_os().skip(1)).env(CHILD_VARIABLE, "1").spawn();
    start().map_err(|cause| failed(format!("cannot start a child: {cause}")))
}

fn wait_for(child: Pid) -> Result<()> {
    match waitpid(Some(child), WaitOptions::empty()) {
        Ok(Some((_, status))) if status.exit_status() == Some(0) => Ok(()),
        _ => Err(failed(format!("the child process {} failed", child.as_raw_nonzero()))),
    }
}

fn crash(how: Crash, status: u8) -> ! {
    // SAFETY: the process is meant to end here, past any handler, and to leave no core file.
    unsafe {
        let signal = match how {
            Crash::Abort => libc::SIGABRT,
            Crash::Segv => libc::SIGSEGV,
            Crash::Term => libc::SIGTERM,
            Crash::Kill => libc::SIGKILL,
            Crash::ExitNow => libc::_exit(status.into()),
        };
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::abort()
    }
}
