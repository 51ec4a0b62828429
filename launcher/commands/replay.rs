//! `att-launch replay`: a GPU application that needs no GPU.

mod application;
mod flags;
mod plan;
mod runtime;

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use att_model::{Error, Origin, Result, printable, thousands};
use att_replay_plan::{LIBRARY_VARIABLE, PLAN_VARIABLE, Plan};

use self::application::Application;
use self::flags::{ApplicationFlags, MachineFlags};
use self::runtime::Runtime;
use crate::libraries::REPLAY;
use crate::output::{Output, note};

pub const EXAMPLES: &str = "\
Examples:
  att-launch --dispatch 6 --shader-engine-mask 0xF -- att-launch replay CAPTURE
  att-launch --roctx-range steady -- att-launch replay CAPTURE --launches 20 --range steady=11-20
  att-launch replay CAPTURE -- python3 test_harness.py";

#[derive(Debug, clap::Args)]
pub struct Replay {
    /// A raw capture: a root, a rocprofv3 output folder, one .att file, or an archive
    path: PathBuf,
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
        let (plan, file) = plan::write(&self.path, &self.load_address, &self.machine)?;
        let library = REPLAY.path()?;
        // SAFETY: no other thread is running.
        unsafe {
            std::env::set_var(PLAN_VARIABLE, path_of(&file));
            std::env::set_var(LIBRARY_VARIABLE, &library);
        }
        if let Some((program, arguments)) = self.program.split_first() {
            return Err(become_program(program, arguments, &library));
        }
        let runtime = Runtime::open(&library)?;
        let (kernels, gpus) = (plan.kernels.len() as u32, runtime.gpu_count()?);
        Application { runtime: &runtime, flags: &self.application, kernels, gpus }.run()?;
        self.report(&plan, gpus, output)?;
        Ok(self.application.exit.into())
    }

    /// Text goes to stderr, so that a launcher around this command has stdout to itself.
    fn report(&self, plan: &Plan, gpus: u32, output: Output) -> Result<()> {
        let launches = self.application.launches.saturating_mul(self.application.threads);
        let (chip, origin) = (&plan.chip.gfx_target, plan.origin.max(Origin::Replayed));
        let kernels: Vec<_> =
            plan.kernels.iter().map(|kernel| plan.symbol_of(kernel).map(|it| &it.name)).collect();
        if output.json {
            let result = serde_json::json!({
                "gfx_target": chip, "gpus": gpus, "kernels": kernels, "launches": launches, "origin": origin,
            });
            return output.result(&result, String::new);
        }
        let what = match kernels[..] {
            [Some(name)] => att_capture::names::truncate(&att_capture::names::demangle(name)).to_string(),
            [None] => "a kernel of unknown name".into(),
            _ => format!("each of {} kernels", kernels.len()),
        };
        let (times, label) =
            (if launches == 1 { "time" } else { "times" }, origin.label().unwrap_or_default());
        note(&printable(&format!(
            "replay: launched {what} {} {times} on {chip} ({label})",
            thousands(launches)
        )));
        Ok(())
    }
}

/// A name for the open file that also works after `exec`, and in children that closed it.
fn path_of(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

/// Returns only if the program cannot be started.
fn become_program(program: &OsString, arguments: &[OsString], library: &Path) -> Error {
    let mut preload = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    preload.extend([if preload.is_empty() { "" } else { ":" }.as_ref(), library.as_os_str()]);
    let cause = Command::new(program).args(arguments).env("LD_PRELOAD", preload).exec();
    Error::io("run", program.as_ref(), &cause)
}
