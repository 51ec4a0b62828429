//! A GPU application that needs no GPU: it plays a raw capture on the replay runtime.
//!
//! Reading the capture is done here and not in the runtime, which is loaded into other programs and
//! so must stay small. `att-replay-plan` is what passes between the two.

mod application;
mod plan;
mod recorded;
mod runtime;
mod sample_sites;
mod script;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use att_model::{Error, Origin, Result};
use att_replay_plan::{LIBRARY_VARIABLE, PLAN_VARIABLE, Plan};
use serde::Serialize;

use self::application::Application;
pub use self::plan::Settings;
use self::runtime::Runtime;
pub use self::script::{Crash, ForkMoment, Rounds, Script};

/// A capture that is ready to be played.
#[derive(Debug)]
pub struct Replay {
    plan: Plan,
    /// The runtime opens it by its descriptor's name.
    file: File,
    /// The replay runtime.
    library: PathBuf,
}

/// What the built-in application did.
#[derive(Debug, Serialize)]
pub struct Played {
    /// The chip.
    pub gfx_target: String,
    /// How many GPUs were visible.
    pub gpus: u32,
    /// Each kernel's symbol, if the capture gives it.
    pub kernels: Vec<Option<String>>,
    /// How often each was launched on each GPU.
    pub launches: u64,
    /// For a recorded run, which is played once: how many launches it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded_launches: Option<u64>,
    /// Replayed, or synthetic.
    pub origin: Origin,
}

impl Replay {
    /// Reads the capture, for the runtime in `library`.
    pub fn prepare(settings: &Settings, library: PathBuf, warn: fn(&Error)) -> Result<Self> {
        let (plan, file) = plan::write(settings, warn)?;
        Ok(Self { plan, file, library })
    }

    /// Replaces this process by `program`, with the runtime preloaded. Returns only if that fails.
    pub fn become_program(&self, program: &OsStr, arguments: &[OsString]) -> Error {
        let mut preload = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        if !preload.is_empty() {
            preload.push(":");
        }
        preload.push(&self.library);
        let cause =
            Command::new(program).args(arguments).envs(self.variables()).env("LD_PRELOAD", preload).exec();
        Error::io("run", program.as_ref(), &cause)
    }

    /// Runs the built-in application in this process, which must have no other thread.
    pub fn play(&self, script: &Script, note: fn(&str)) -> Result<Played> {
        for (name, value) in self.variables() {
            // SAFETY: no other thread is running. The runtime has no other way to learn of its plan.
            unsafe { std::env::set_var(name, value) };
        }
        let runtime = Runtime::open(&self.library)?;
        let (plan, gpus) = (&self.plan, runtime.gpu_count()?);
        let (kernels, plays_run) = (plan.kernels.len() as u32, plan.run.is_some());
        let script = &if plays_run {
            Script { launches: 1, threads: 1, forever: false, ..script.clone() }
        } else {
            script.clone()
        };
        Application { runtime: &runtime, script, kernels, plays_run, gpus, note }.run()?;
        let symbols = plan.kernels.iter().map(|kernel| plan.symbol_of(kernel));
        Ok(Played {
            gfx_target: plan.chip.gfx_target.clone(),
            gpus,
            kernels: symbols.map(|symbol| symbol.map(|symbol| symbol.name.clone())).collect(),
            launches: script.launches.saturating_mul(script.threads),
            recorded_launches: plan.run.as_ref().map(|run| run.launches.len() as u64),
            origin: plan.origin.max(Origin::Replayed),
        })
    }

    fn variables(&self) -> [(&'static str, OsString); 2] {
        // Unlike /proc/self, this name also works in children that have closed the file.
        let plan = format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd());
        [(PLAN_VARIABLE, plan.into()), (LIBRARY_VARIABLE, self.library.clone().into())]
    }
}
