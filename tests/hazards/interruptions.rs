//! Hazards to the launcher: Ctrl-C at a real terminal, and a kill while it decodes.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;
use std::{ptr, thread};

use super::{Hazard, Way, bundles, raw_traces};
use crate::machine::scene::{files_under, name_of};
use crate::support::{Run, att_launch};

/// The launcher in the foreground of a terminal, with its application serving.
struct Terminal {
    keyboard: File,
    launcher: Child,
    stdout: BufReader<ChildStdout>,
}

impl Terminal {
    fn start(hazard: &Hazard) -> Self {
        let (mut keyboard, mut line) = (0, 0);
        // SAFETY: it opens two descriptors, which become ours.
        let (keyboard, line) = unsafe {
            assert_eq!(libc::openpty(&mut keyboard, &mut line, ptr::null_mut(), ptr::null(), ptr::null()), 0);
            (File::from_raw_fd(keyboard), File::from_raw_fd(line))
        };
        let mut command = hazard.traced(Way::Launcher, &hazard.root(Way::Launcher));
        // SAFETY: three system calls, which are safe between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY, 0);
                Ok(())
            })
        };
        let mut launcher = command.stdin(line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut terminal =
            Self { keyboard, stdout: BufReader::new(launcher.stdout.take().unwrap()), launcher };
        assert!(terminal.next_line().starts_with("serving"));
        terminal
    }

    /// Empty once both the launcher and the application have ended.
    fn next_line(&mut self) -> String {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        line
    }

    fn ctrl_c(&mut self) {
        self.keyboard.write_all(b"\x03").unwrap();
    }
}

#[test]
fn ctrl_c_once_ends_the_application_and_keeps_the_traces() {
    let hazard = Hazard::new("serve");
    let mut terminal = Terminal::start(&hazard);
    terminal.ctrl_c();
    assert_eq!((terminal.launcher.wait().unwrap().code(), &*terminal.next_line()), (Some(130), ""));
    hazard.assert_nothing_lost(&hazard.root(Way::Launcher), 1);
}

#[test]
fn ctrl_c_twice_ends_everything() {
    let hazard = Hazard::new("serve").argument("stubborn");
    let root = hazard.root(Way::Launcher);
    let mut terminal = Terminal::start(&hazard);
    terminal.ctrl_c();
    assert_eq!(terminal.next_line(), "shrugged\n");
    // Signals of one kind merge while they are pending, so a busy machine may need another.
    while terminal.launcher.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(200));
        terminal.ctrl_c();
    }
    assert_eq!(terminal.launcher.wait().unwrap().code(), Some(130));
    let start = std::time::Instant::now();
    while !terminal.next_line().is_empty() {}
    assert!(start.elapsed() < Duration::from_secs(60), "the application outlived the launcher");
    att_launch(["decode"]).arg(&root).succeeds();
    hazard.assert_nothing_lost(&root, 1);
}

fn file_names(bundle: &Path) -> Vec<String> {
    files_under(bundle).iter().map(|file| name_of(file)).collect()
}

#[test]
fn a_launcher_killed_while_decoding_leaves_nothing_that_looks_whole() {
    const TRACES: usize = 6;
    let hazard = Hazard::new("threads").options(&["--dispatch=1-6"]);
    let root = hazard.root(Way::Launcher);
    let mut launcher =
        hazard.traced(Way::Launcher, &root).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !files_under(&root).iter().any(|file| name_of(file).starts_with("se0_sm")) {
        assert_eq!(launcher.try_wait().unwrap(), None, "it ended without decoding");
        thread::sleep(Duration::from_millis(2));
    }
    launcher.kill().unwrap();
    launcher.wait().unwrap();
    let survivors: Vec<_> = bundles(&root).iter().map(|bundle| file_names(bundle)).collect();

    att_launch(["decode"]).args((survivors.len() == TRACES).then_some("--force")).arg(&root).succeeds();
    assert_eq!((raw_traces(&root).len(), bundles(&root).len()), (TRACES, TRACES));
    hazard.assert_nothing_lost(&root, TRACES);
    att_launch(["validate"]).arg(&root).succeeds();
    let whole = file_names(bundles(&root).last().unwrap());
    assert!(survivors.iter().all(|survivor| *survivor == whole), "{survivors:?}");
    assert!(
        !files_under(&root).iter().any(|file| file.to_string_lossy().contains(att_model::PARTIAL_PREFIX))
    );
}
