//! `att-launch replay`: a GPU application that needs no GPU.

mod flags;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use att_capture::scan::Scan;
use att_model::names;
use att_model::{IoContext, Result, counted, printable};
use att_replay_app::{Played, Settings};
use att_workflow::question::{Question, replay_command};
use att_workflow::runner::RunSettings;
use clap::Args;

use self::flags::{ApplicationFlags, MachineFlags};
use crate::libraries::REPLAY;
use crate::output::{Output, note, warn};

pub const EXAMPLES: &str = "\
Examples:
  att-launch --launch 6 --shader-engine-mask 0xF -- att-launch replay CAPTURE
  att-launch --roctx-range steady -- att-launch replay CAPTURE --launches 20 --range steady=11-20
  att-launch replay CAPTURE -- python3 test_harness.py";

#[derive(Debug, clap::Args)]
pub struct Replay {
    /// A raw capture: a root, a rocprofv3 output folder, one .att file, or an archive. Or else the files of a run without thread traces
    path: PathBuf,
    /// Play the recorded run once, with its times, calls and counters, even if it has thread traces too
    #[arg(long)]
    as_recorded: bool,
    /// Where a code object was loaded, if the capture does not say; repeatable
    #[arg(long, value_name = "ID=ADDRESS", value_delimiter = ',', value_parser = crate::flags::load_address)]
    load_address: Vec<(u64, u64)>,
    /// Run this program on the replay runtime, in place of the built-in application
    #[arg(last = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
    #[command(flatten)]
    application: ApplicationFlags,
    #[command(flatten)]
    machine: MachineFlags,
}

impl Replay {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let settings = Settings {
            path: self.path,
            as_recorded: self.as_recorded,
            load_addresses: self.load_address,
            scenario: self.machine.scenario(),
            extra_kernels: self.machine.kernel,
            runtime_kernels: self.machine.runtime_kernels,
            missed: self.machine.missed.zip(self.machine.unless_target_cu),
        };
        let replay = att_replay_app::Replay::prepare(&settings, REPLAY.path()?, warn)?;
        if Question::pending().is_some() {
            // A launcher wants to know what this runtime offers, before it starts the application.
            let own_path = std::env::current_exe().at("find", "att-launch itself")?;
            return Err(replay.become_program(own_path.as_os_str(), &["list".into()]));
        }
        if let Some((program, arguments)) = self.program.split_first() {
            return Err(replay.become_program(program, arguments));
        }
        let script = self.application.script();
        let played = replay.play(&script, note)?;
        if output.json {
            output.result(&played, String::new)?;
        } else {
            // To stderr, so that a launcher around this command has stdout to itself.
            note(&printable(&text(&played)));
        }
        Ok(script.exit.into())
    }
}

/// The bundles in the folder that the application plays, if it is this command. Its faults are for it to tell.
pub fn played_bundles(run: &RunSettings) -> Vec<PathBuf> {
    let Some(scan) = played_path(run).and_then(|path| Scan::of(&path).ok()) else { return Vec::new() };
    att_bundle::places(&scan).into_iter().map(|place| place.folder).collect()
}

fn played_path(run: &RunSettings) -> Option<PathBuf> {
    let words = replay_command(&run.application)?;
    // It lacks the flags that all commands share.
    let definition = Replay::augment_args(clap::Command::new("replay")).ignore_errors(true);
    let matches = definition.try_get_matches_from(words).ok()?;
    Some(run.cwd.clone().unwrap_or_default().join(matches.get_one::<PathBuf>("path")?))
}

fn text(played: &Played) -> String {
    let label = played.origin.label().unwrap_or_default();
    if let Some(launches) = played.recorded_launches {
        return format!("replay: played a run with {} ({label})", counted(launches, "launched kernel"));
    }
    let kernels = match &played.kernels[..] {
        [Some(symbol)] => names::truncate(&names::demangle(symbol)).to_string(),
        [None] => "a kernel of unknown name".into(),
        several => format!("each of {} kernels", several.len()),
    };
    let times = counted(played.launches, "time");
    format!("replay: launched {kernels} {times} on {} ({label})", played.gfx_target)
}
