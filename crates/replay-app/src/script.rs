//! What the built-in application does.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

/// Some of the rounds, counted from 1. A round launches each kernel once on each GPU.
pub type Rounds = RangeInclusive<u64>;

/// What the built-in application does.
#[derive(Debug, Clone)]
pub struct Script {
    /// The number of rounds.
    pub launches: u64,
    /// Go on until killed instead, as a server does.
    pub forever: bool,
    /// The wait after start-up.
    pub delay: Duration,
    /// The wait after each round.
    pub interval: Duration,
    /// Each runs all the rounds.
    pub threads: u64,
    /// How many copies to fork.
    pub forks: u64,
    /// When to fork them.
    pub fork_when: ForkMoment,
    /// How many times to start this program again, with the same arguments.
    pub children: u64,
    /// ROCTx ranges, by name.
    pub ranges: Vec<(String, Rounds)>,
    /// Rounds between a ROCTx pause and a resume.
    pub paused: Vec<Rounds>,
    /// Rounds between a ROCTx resume and a pause.
    pub resumed: Vec<Rounds>,
    /// A tool library to attach while running.
    pub attach: Option<PathBuf>,
    /// When it is attached; throughout, if this is empty.
    pub attach_during: Vec<Rounds>,
    /// The attaching process's variables, as `NAME=VALUE`.
    pub attach_env: Vec<OsString>,
    /// The status of [`Crash::ExitNow`].
    pub exit: u8,
    /// How to end, once the traces are delivered.
    pub crash: Option<Crash>,
}

/// When the application forks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ForkMoment {
    /// Before start-up
    Before,
    /// With the tools initialised, so that the copies share every id
    Initialized,
    /// After the launches; the copies only exit
    Running,
}

/// An ending that runs no exit handler.
#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Crash {
    /// SIGABRT
    Abort,
    /// SIGSEGV
    Segv,
    /// SIGTERM
    Term,
    /// SIGKILL
    Kill,
    /// A call of _exit
    ExitNow,
}
