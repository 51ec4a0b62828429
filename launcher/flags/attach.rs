//! The flags that name a running process in place of an application.

use att_capture::options::parse_switch;
use att_model::Result;
use att_workflow::attach::Attach;
use att_workflow::runner::RunSettings;

use super::run::RunFlags;

/// The process to attach to, and for how long.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Attaching to a process", about = None, long_about = None)]
pub struct AttachFlags {
    /// Capture this process, which was started with ROCP_TOOL_ATTACH=1, until Enter or Ctrl-C
    #[arg(short = 'p', long, alias = "pid", value_name = "PID")]
    #[arg(conflicts_with_all = ["application", "gpu", "cwd", "timeout", "retry"])]
    attach: Option<u32>,
    /// Detach after this many milliseconds instead
    #[arg(long, value_name = "MS", requires = "attach")]
    attach_duration_msec: Option<u64>,
    /// Capture its descendants too [default: true]
    #[arg(long, value_name = "BOOL", value_parser = parse_switch, num_args = 0..=1, default_missing_value = "true")]
    attach_children: Option<bool>,
}

impl AttachFlags {
    /// The settings for the process, or else for the application of `run`.
    pub fn settings(&self, run: &RunFlags) -> Result<RunSettings> {
        let Some(pid) = self.attach else { return run.settings() };
        let (attach, application) =
            Attach::to(pid, self.attach_duration_msec, self.attach_children != Some(false))?;
        Ok(RunSettings { attach: Some(attach), ..RunFlags { application, ..run.clone() }.settings()? })
    }
}
