//! The things that are timed, and how each is run.

use std::path::{Path, PathBuf};
use std::process::Command;

use att_decode::DecoderLibrary;

use crate::measure::{alone, seconds, warm};
use crate::traces::{self, Trace};

const BINARY: &str = env!("CARGO_BIN_EXE_att-launch");
/// How often `profile` runs the application: for the times, and for the thread trace.
pub const PROFILE_PASSES: u8 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Decode,
    EarlierDecode,
    Copy,
    Report,
    Capture,
    View,
    Package,
    Export,
    Profile,
    Replay,
    BuiltinAlone,
    LibraryAlone,
    DecodeWithLibrary,
    StatsOnly,
    OneWave,
    Validate,
}

impl Step {
    pub fn name(self) -> &'static str {
        match self {
            Self::Decode => "`decode`",
            Self::EarlierDecode => "The earlier `decode`",
            Self::Copy => "`cp -r`",
            Self::Report => "`report`",
            Self::Capture => "A capture through `replay`",
            Self::View => "`view`",
            Self::Package => "`package` to `.tar.gz`",
            Self::Export => "`export` to Perfetto",
            Self::Profile => "`profile` of `replay`",
            Self::Replay => "`replay` alone",
            Self::BuiltinAlone => "Built-in alone",
            Self::LibraryAlone => "AMD's alone",
            Self::DecodeWithLibrary => "`decode` with AMD's",
            Self::StatsOnly => "`--stats-only`",
            Self::OneWave => "`--waves`",
            Self::Validate => "`validate`",
        }
    }
}

/// What the steps run with.
pub struct Bench<'a> {
    pub scratch: &'a Path,
    pub library: Option<DecoderLibrary>,
    /// Another build of the launcher.
    pub earlier: Option<PathBuf>,
}

pub fn att_launch(arguments: &[&str], path: &Path) -> Command {
    let mut command = Command::new(BINARY);
    command.args(arguments).arg(path);
    command
}

impl Bench<'_> {
    /// The folder that a command writes in. It is emptied before each run.
    pub fn output(&self) -> PathBuf {
        self.scratch.join("output")
    }

    /// The finished bundle of the trace at hand.
    pub fn bundle(&self) -> PathBuf {
        self.scratch.join("bundle")
    }

    /// That bundle with its raw files, as a capture leaves them.
    fn root(&self) -> PathBuf {
        self.scratch.join("root")
    }

    /// Makes the bundle and the root.
    pub fn prepare(&self, trace: &Trace) {
        [self.bundle(), self.root()].iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
        seconds(&mut self.decode(trace, &[]), Some(&self.output()));
        trace.check_sums(&self.output());
        std::fs::rename(self.output(), self.bundle()).expect("it was written here");
        seconds(Command::new("cp").arg("-r").arg(trace.folder.join(".")).arg(self.root()), None);
        seconds(Command::new("cp").arg("-rlf").arg(self.bundle().join(".")).arg(self.root()), None);
    }

    pub fn decode(&self, trace: &Trace, flags: &[&str]) -> Command {
        let mut command = self.decode_by(BINARY.as_ref(), "builtin", trace);
        command.args(flags);
        command
    }

    pub fn decode_with_library(&self, trace: &Trace) -> Command {
        self.decode_by(BINARY.as_ref(), "library", trace)
    }

    fn decode_by(&self, binary: &Path, decoder: &str, trace: &Trace) -> Command {
        let mut command = Command::new(binary);
        command.args(["decode", "--decoder", decoder, "--output"]).arg(self.output()).arg(&trace.folder);
        command
    }

    /// The seconds of a step, unless what it needs is not at hand.
    pub fn time(&self, step: Step, trace: &Trace) -> Option<f64> {
        let (output, library) = (self.output(), self.library.as_ref());
        let mut command = match step {
            Step::BuiltinAlone => return Some(warm(|| alone(&trace.folder, None))),
            Step::LibraryAlone => return library.map(|library| warm(|| alone(&trace.folder, Some(library)))),
            Step::Decode => self.decode(trace, &[]),
            Step::EarlierDecode => self.decode_by(self.earlier.as_ref()?, "builtin", trace),
            Step::DecodeWithLibrary => library.map(|_| self.decode_with_library(trace))?,
            Step::StatsOnly => self.decode(trace, &["--stats-only"]),
            Step::OneWave => self.decode(trace, &["--waves", "sl0_wv0"]),
            Step::Copy => {
                let mut copy = Command::new("cp");
                copy.args(["-r", "--reflink=never"]).arg(self.bundle()).arg(&output);
                copy
            }
            Step::Report => report(trace),
            Step::Validate => att_launch(&["validate"], &traces::ui_folder(&self.bundle())),
            Step::View => self.writing(&["view", "--decoder", "builtin"], &trace.folder, "view.html"),
            Step::Export => self.writing(&["export", "--decoder", "builtin"], &trace.folder, "trace.pftrace"),
            Step::Package => self.writing(&["package"], &self.root(), "capture.tar.gz"),
            Step::Replay => att_launch(&["replay"], &trace.folder),
            Step::Capture => self.around_replay(&[], trace),
            Step::Profile => self.around_replay(&["profile", "--passes", &PROFILE_PASSES.to_string()], trace),
        };
        let time = warm(|| seconds(&mut command, Some(&output)));
        if matches!(step, Step::Decode | Step::EarlierDecode | Step::StatsOnly | Step::OneWave) {
            trace.check_sums(&output);
        }
        Some(time)
    }

    fn writing(&self, arguments: &[&str], input: &Path, name: &str) -> Command {
        let mut command = att_launch(arguments, input);
        command.arg("--output").arg(self.output().join(name));
        command
    }

    fn around_replay(&self, arguments: &[&str], trace: &Trace) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments).args(["--decoder", "builtin", "--output"]).arg(self.output().join("root"));
        command.args(["--", BINARY, "replay"]).arg(&trace.folder);
        command
    }
}

pub fn report(trace: &Trace) -> Command {
    att_launch(&["report", "--decoder", "builtin"], &trace.folder)
}
