//! The flags of `replay`: what the application does, and how the SDK and the machine behave.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use att_model::parse_integer;
use att_replay_app::{Crash, ForkMoment, Rounds, Script};
use att_replay_plan::{CallbackForm, Fault, MAX_GPUS, Scenario};
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Milliseconds between the rounds of `--forever`, which would otherwise take a whole core.
const SERVING_INTERVAL: u64 = 20;

/// An hour, in milliseconds.
const LONGEST_WAIT: u64 = 3_600_000;

/// What the built-in application does.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "The application")]
#[group(conflicts_with = "program")]
pub struct ApplicationFlags {
    /// How often each kernel is launched
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = parse_integer)]
    pub launches: u64,
    /// Serve until killed
    #[arg(long, conflicts_with = "launches")]
    pub forever: bool,
    /// Wait this long after start-up
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = within(0..=LONGEST_WAIT))]
    pub delay: u64,
    /// Wait this long after each round of launches [default: 0, or 20 with --forever]
    #[arg(long, value_name = "MS", value_parser = within(0..=LONGEST_WAIT))]
    pub interval: Option<u64>,
    /// Run all the rounds on each of N threads
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = within(1..=256))]
    pub threads: u64,
    /// Fork N copies
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = within(0..=256))]
    pub forks: u64,
    /// When to fork
    #[arg(long, value_name = "WHEN", default_value = "before")]
    pub fork_when: ForkMoment,
    /// Start N child processes that replay too
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = within(0..=256))]
    pub children: u64,
    /// Put a ROCTx range around these rounds, such as steady=3-5
    #[arg(long, value_name = "NAME=ROUNDS", value_parser = named_rounds)]
    pub range: Vec<(String, Rounds)>,
    /// ROCTx pause before these rounds, and resume after them
    #[arg(long, value_name = "ROUNDS", value_parser = rounds)]
    pub pause: Vec<Rounds>,
    /// ROCTx resume before these rounds, and pause after them
    #[arg(long, value_name = "ROUNDS", value_parser = rounds)]
    pub resume: Vec<Rounds>,
    /// Attach this tool library while running; needs ROCP_TOOL_ATTACH=1
    #[arg(long, value_name = "TOOL", conflicts_with = "threads")]
    pub attach: Option<PathBuf>,
    /// Attach before these rounds, and detach after them [default: all]
    #[arg(long, value_name = "ROUNDS", value_parser = rounds, requires = "attach")]
    pub attach_during: Vec<Rounds>,
    /// A variable of the attaching process
    #[arg(long, value_name = "NAME=VALUE", requires = "attach")]
    pub attach_env: Vec<OsString>,
    /// End with this status
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub exit: u8,
    /// End in this way, once the traces are delivered
    #[arg(long, value_name = "HOW")]
    pub crash: Option<Crash>,
}

impl ApplicationFlags {
    pub fn script(self) -> Script {
        let usual_interval = if self.forever { SERVING_INTERVAL } else { 0 };
        Script {
            launches: self.launches,
            forever: self.forever,
            delay: Duration::from_millis(self.delay),
            interval: Duration::from_millis(self.interval.unwrap_or(usual_interval)),
            threads: self.threads,
            forks: self.forks,
            fork_when: self.fork_when,
            children: self.children,
            ranges: self.range,
            paused: self.pause,
            resumed: self.resume,
            attach: self.attach,
            attach_during: self.attach_during,
            attach_env: self.attach_env,
            exit: self.exit,
            crash: self.crash,
        }
    }
}

const FORMS: [(&str, CallbackForm); 5] = [
    ("a", CallbackForm::A),
    ("b", CallbackForm::B),
    ("b7", CallbackForm::B7),
    ("c64", CallbackForm::C64),
    ("c96", CallbackForm::C96),
];

const FAULTS: [(&str, Fault); 3] = [("full", Fault::Full), ("zeros", Fault::Zeros), ("empty", Fault::Empty)];

/// How the SDK and the machine behave.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "The SDK and the GPU")]
pub struct MachineFlags {
    /// The shape of the shader-data callback: ROCm 7.0, 7.13, an interim one, 10.0, 10.2
    #[arg(long, value_name = "FORM", default_value = "a", ignore_case = true, value_parser = one_of(&FORMS))]
    callback_form: CallbackForm,
    /// Refuse the parameters that ROCm 7.0 lacks
    #[arg(long, conflicts_with = "callback_form")]
    rocm_7_0: bool,
    /// Be the SDK of a PyTorch wheel, which aborts unless ROCPROFILER_METRICS_PATH has a list of counters
    #[arg(long)]
    wheel_sdk: bool,
    /// Be SDK 1.1.0, which gives each launch of a graph its own correlation id
    #[arg(long, conflicts_with_all = ["callback_form", "rocm_7_0"])]
    split_graph_ids: bool,
    /// Give all GPUs one unique id, as older drivers do with partitions
    #[arg(long)]
    shared_gpu_id: bool,
    /// How many GPUs the machine has [default: as many as ROCR_VISIBLE_DEVICES needs]
    #[arg(long, value_name = "N", value_parser = within(0..=MAX_GPUS.into()))]
    gpus: Option<u64>,
    /// Another process samples the GPUs by host trap, every N microseconds
    #[arg(long, value_name = "N", value_parser = parse_integer)]
    sampled_elsewhere: Option<u64>,
    /// The driver's devices cannot be opened: chip and product names are empty
    #[arg(long)]
    nameless_gpus: bool,
    /// Add a kernel with this symbol, which plays the first kernel's recording
    #[arg(long, value_name = "SYMBOL")]
    pub kernel: Vec<String>,
    /// Launch the runtime's own fill and copy kernels first
    #[arg(long)]
    pub runtime_kernels: bool,
    /// Make this launch of each kernel take ten times as long
    #[arg(long, value_name = "N", value_parser = parse_integer)]
    slow_launch: Option<u64>,
    /// Spoil every trace
    #[arg(long, ignore_case = true, value_parser = one_of(&FAULTS))]
    fault: Option<Fault>,
    /// Deliver this capture's first recording instead, unless the target CU is the right one
    #[arg(long, value_name = "PATH", requires = "unless_target_cu")]
    pub missed: Option<PathBuf>,
    /// The right target CU for --missed
    #[arg(long, value_name = "N", requires = "missed")]
    pub unless_target_cu: Option<u8>,
    /// The time for which each kernel holds its queue
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = within(0..=LONGEST_WAIT))]
    kernel_time: u64,
    /// The time from a kernel's end to its trace
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = within(0..=LONGEST_WAIT))]
    delivery_delay: u64,
    /// Announce code objects by file descriptor
    #[arg(long)]
    file_storage: bool,
    /// Register another tool first, which does nothing
    #[arg(long)]
    dormant_tool: bool,
    /// Append a JSON line for each tracer and each delivery
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
}

impl MachineFlags {
    pub fn scenario(&self) -> Scenario {
        Scenario {
            callback_form: self.callback_form,
            rocm_7_0: self.rocm_7_0,
            wheel_sdk: self.wheel_sdk,
            split_graph_ids: self.split_graph_ids,
            shared_gpu_id: self.shared_gpu_id,
            gpus: self.gpus.map(|count| count as u32),
            sampled_elsewhere: self.sampled_elsewhere,
            nameless_gpus: self.nameless_gpus,
            slow_launch: self.slow_launch,
            fault: self.fault,
            unless_target_cu: None,
            kernel_time_ms: self.kernel_time,
            delivery_delay_ms: self.delivery_delay,
            file_storage: self.file_storage,
            dormant_tool: self.dormant_tool,
            // The application may change its directory.
            log: self.log.as_ref().and_then(|path| std::path::absolute(path).ok()).map(Into::into),
        }
    }
}

fn one_of<T: Copy + Send + Sync>(choices: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(name, _)| *name)).try_map(|typed| {
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&typed));
        found.map(|(_, value)| *value).ok_or("no such choice")
    })
}

fn within(limits: RangeInclusive<u64>) -> impl Fn(&str) -> Result<u64, String> + Clone {
    move |text| {
        let refusal = || format!("it must be from {} to {}", limits.start(), limits.end());
        Some(parse_integer(text)?).filter(|number| limits.contains(number)).ok_or_else(refusal)
    }
}

fn rounds(text: &str) -> Result<Rounds, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let (first, last) = (parse_integer(first)?, parse_integer(last)?);
    if first == 0 || last < first {
        return Err("rounds count from 1; write them like 3 or 3-5".into());
    }
    Ok(first..=last)
}

fn named_rounds(text: &str) -> Result<(String, Rounds), String> {
    let (name, range) = text.rsplit_once('=').ok_or("write it like steady=3-5")?;
    Ok((name.to_owned(), rounds(range)?))
}
