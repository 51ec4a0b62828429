//! `att-launch trigger`: asks running processes for a trace, and decodes it.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use att_capture::options::parse_duration;
use att_decode::DecodedDispatch;
use att_model::Result;
use att_workflow::decoding::FirstReport;
use att_workflow::trigger;

use crate::flags::DecodeFlags;
use crate::output::{Output, Stderr, warn_all};
use crate::summary;

pub const EXAMPLES: &str = "\
Examples:
  att-launch --on-trigger --output trace -- ./server &
  att-launch trigger trace --kernel-regex attention
  att-launch trigger trace --count 3 --label after-warm-up --timeout 120";

/// The arguments of `trigger`.
#[derive(Debug, clap::Args)]
pub struct Trigger {
    /// The capture root of the running application, or the folder of one of its processes
    root: PathBuf,
    /// Trace a kernel whose name holds a match [default: the application's own filters]
    #[arg(long, alias = "kernel-include-regex", value_name = "RE")]
    kernel_regex: Option<String>,
    /// How many of the next matching launches each process traces
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=1000))]
    count: u64,
    /// A name for the traces, which reports show
    #[arg(long, alias = "name", value_name = "LABEL")]
    label: Option<String>,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    decode: DecodeFlags,
}

impl Trigger {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let Self { root, kernel_regex, count, label, timeout, decode } = self;
        let request = trigger::Trigger { root, kernel_regex, count, label, timeout };
        let report = FirstReport::default();
        let decoded = request.run(&decode.options(), (!output.json).then_some(&report), &Stderr)?;
        let problems = decoded.dispatches.iter().flat_map(DecodedDispatch::problems);
        warn_all(decoded.warnings.iter().chain(problems));
        output.result(&decoded, || summary::capture::triggered(&decoded, report.get()))?;
        Ok(ExitCode::SUCCESS)
    }
}
