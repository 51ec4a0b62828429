use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::capture::site::{Site, says};
use crate::support::Run;

/// A launcher in the background. All of its family share its stderr, whose end is therefore theirs.
struct Running {
    launcher: Child,
    stderr: BufReader<ChildStderr>,
}

impl Running {
    fn start(mut command: Command) -> Self {
        let restore_ctrl_c = || {
            // SAFETY: `signal` may be called between `fork` and `exec`.
            unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
            Ok(())
        };
        // SAFETY: the closure makes only that call. Tests that a shell runs in the background ignore SIGINT.
        let mut launcher =
            unsafe { command.pre_exec(restore_ctrl_c) }.stderr(Stdio::piped()).spawn().unwrap();
        Self { stderr: BufReader::new(launcher.stderr.take().unwrap()), launcher }
    }

    fn wait_for(&mut self, text: &str) {
        assert!(
            self.stderr.by_ref().lines().any(|line| line.unwrap().contains(text)),
            "no line with `{text}`"
        );
    }

    fn send(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.launcher), signal).unwrap();
    }

    /// Its exit status and the rest of stderr, once its whole family has ended.
    fn finish(mut self) -> (Option<i32>, String) {
        let mut rest = String::new();
        self.stderr.read_to_string(&mut rest).unwrap();
        (self.launcher.wait().unwrap().code(), rest)
    }
}

/// Gives the command a terminal of its own as stdin, and returns the keyboard and screen.
fn attach_terminal(command: &mut Command) -> (std::fs::File, OwnedFd) {
    let (mut master, mut slave) = (0, 0);
    // SAFETY: `openpty` fills in two descriptors, which are ours from then on.
    let (master, slave) = unsafe {
        assert_eq!(
            libc::openpty(&mut master, &mut slave, std::ptr::null_mut(), std::ptr::null(), std::ptr::null()),
            0
        );
        for descriptor in [master, slave] {
            libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        }
        (OwnedFd::from_raw_fd(master), OwnedFd::from_raw_fd(slave))
    };
    let take_terminal = || {
        rustix::process::setsid()?;
        // SAFETY: descriptor 0 is the terminal.
        unsafe { libc::ioctl(0, libc::TIOCSCTTY, 0) };
        Ok(())
    };
    // SAFETY: the closure makes only system calls.
    unsafe { command.stdin(slave.try_clone().unwrap()).pre_exec(take_terminal) };
    (master.into(), slave)
}

#[test]
fn ctrl_c_once_ends_the_application_and_keeps_the_traces() {
    let site = Site::new();
    let mut command = site.launcher("--output out -- sh -c 'REPLAY; echo ready >&2; exec sleep 60'");
    let (mut keyboard, _terminal) = attach_terminal(&mut command);
    let mut running = Running::start(command);
    running.wait_for("ready");
    keyboard.write_all(b"\x03").unwrap();
    let (status, stderr) = running.finish();
    assert_eq!(status, Some(130));
    says(&stderr, &["Ctrl-C again", "Bound by", "SIGINT"]);
    assert_eq!(site.manifest("out")["validation"]["valid"], true);
}

#[test]
fn ctrl_c_twice_ends_everything() {
    let site = Site::new();
    let mut running = Running::start(
        site.launcher(r#"-d out -- sh -c 'REPLAY; trap "" INT; sleep 60 & echo ready >&2; wait'"#),
    );
    running.wait_for("ready");
    running.send(Signal::INT);
    running.wait_for("Ctrl-C again");
    running.send(Signal::INT);
    let (status, stderr) = running.finish();
    assert_eq!(status, Some(130));
    says(&stderr, &["nothing was decoded", "att-launch decode"]);
    assert!(site.names("out", "ui_output").is_empty());
    site.launcher("decode out").succeeds();
}

#[test]
fn signals_to_the_launcher_reach_the_application() {
    let site = Site::new();
    let script =
        r#"trap "echo got USR1 >&2" USR1; trap "exit 9" TERM; echo ready >&2; while :; do sleep 0.05; done"#;
    let mut running = Running::start(site.launcher(&format!("-- sh -c '{script}'")));
    running.wait_for("ready");
    running.send(Signal::USR1);
    running.wait_for("got USR1");
    running.send(Signal::TERM);
    assert_eq!(running.finish().0, Some(9));
}

#[test]
fn killing_the_launcher_kills_the_application() {
    let site = Site::new();
    let mut running = Running::start(
        site.launcher("-- sh -c 'echo ready >&2; for i in $(seq 99); do sleep 0.1; done; echo survived >&2'"),
    );
    running.wait_for("ready");
    running.send(Signal::KILL);
    assert_eq!(running.finish(), (None, String::new()));
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let site = Site::new();
    let nested = r#"-d outer -- sh -c 'trap "" HUP; $ATT_LAUNCH -d inner -- sh -c "kill -HUP \$PPID \$\$; echo alive"'"#;
    assert_eq!(site.launcher(nested).exits(1).stdout, "alive\n");
}

#[test]
fn a_timeout_ends_the_application_and_its_children() {
    let site = Site::new();
    let finished =
        site.launcher("--timeout 0.2 -d out -- sh -c '(sleep 20; echo survived); true'").exits(143);
    assert_eq!(finished.stdout, "");
    assert_eq!(site.manifest("out")["error"]["code"], "timeout");
}

#[test]
fn progress_shows_on_a_terminal_only() {
    let site = Site::new();
    let mut command = site.launcher("-d shown -- REPLAY");
    let (mut screen, terminal) = attach_terminal(&mut command);
    let mut launcher = command.env("TERM", "xterm").stderr(terminal).spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    // The end of a terminal reads as an error.
    let _ = screen.read_to_end(&mut shown);
    assert!(launcher.wait().unwrap().success());
    says(&String::from_utf8_lossy(&shown), &["validating"]);
    assert!(!site.capture("", "", 0).1.stderr.contains("validating"));
}
