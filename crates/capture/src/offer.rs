//! What the SDK says it can collect on each GPU, when it is asked with no application.

use att_model::{Code, Error, Origin, Result};
use serde::{Deserialize, Serialize};

/// Counters that fit one run, for each of the runs that a set needs.
pub type CounterParts = Vec<Vec<String>>;

/// All that the SDK answers about some options.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Offer {
    /// The version that it reports.
    pub sdk_version: String,
    /// Whether it is the replay runtime.
    pub origin: Origin,
    /// The GPUs that the options choose, if a listing was asked for.
    pub gpus: Vec<GpuOffer>,
    /// For each of [`Options::passes`](crate::Options::passes), the parts of its set of counters.
    pub parts: Vec<CounterParts>,
    /// What will make values wrong.
    pub warnings: Vec<Error>,
}

/// What can be collected on one GPU.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GpuOffer {
    /// As `--gpu-index` counts.
    pub index: u64,
    /// The chip.
    pub gfx_target: Option<String>,
    /// The product's name.
    pub name: Option<String>,
    /// By name.
    pub counters: Vec<OfferedCounter>,
    /// Its methods of PC sampling.
    pub pc_sampling: Vec<SamplingOffer>,
    /// The intervals at which it streams counters, if it does.
    pub spm: Option<Intervals>,
    /// Why it has no counters, no PC sampling or no SPM.
    pub unavailable: Vec<String>,
}

/// A counter of one GPU.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OfferedCounter {
    /// Such as `SQ_WAVES`.
    pub name: String,
    /// What it counts.
    pub description: Option<String>,
    /// The hardware block of a basic counter.
    pub block: Option<String>,
    /// The formula of a derived one.
    pub expression: Option<String>,
    /// How its instances are laid out. It is empty where the SDK does not say.
    pub dimensions: Vec<Dimension>,
    /// Whether `--spm` takes it.
    pub spm: bool,
}

/// One way in which a counter has several instances.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Dimension {
    /// Such as `DIMENSION_SHADER_ENGINE`.
    pub name: String,
    /// How many.
    pub size: u64,
}

/// A method of PC sampling.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SamplingOffer {
    /// As `--pc-sampling-method` takes it.
    pub method: String,
    /// As `--pc-sampling-unit` takes it.
    pub unit: String,
    /// In that unit.
    #[serde(flatten)]
    pub intervals: Intervals,
}

/// The intervals that a service takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intervals {
    /// The shortest.
    pub min_interval: u64,
    /// The longest.
    pub max_interval: u64,
    /// Which of those between them.
    pub step: Step,
}

/// Which intervals within its limits a service takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// All.
    Any,
    /// Powers of two.
    PowerOfTwo,
    /// Multiples of 32.
    #[serde(rename = "multiple_of_32")]
    MultipleOf32,
}

impl Intervals {
    /// Refuses any other value of `flag`, and names the nearest that `service` takes.
    pub fn check(self, flag: &str, interval: u64, service: &str) -> Result<()> {
        let nearest = self.nearest(interval);
        if nearest == interval {
            return Ok(());
        }
        let message = format!("{flag} cannot be {interval}: {service} takes {self}");
        Err(Code::InvalidOption.error(message).hint(format!("use {flag} {nearest}")))
    }

    fn nearest(self, wanted: u64) -> u64 {
        let within = |interval: u64| interval.min(self.max_interval).max(self.min_interval);
        let wanted = within(wanted).max(1);
        let (below, distance): (u64, u64) = match self.step {
            Step::Any => return wanted,
            Step::PowerOfTwo => (1 << wanted.ilog2(), 1 << wanted.ilog2()),
            Step::MultipleOf32 => (wanted - wanted % 32, 32),
        };
        within(if wanted - below < distance.div_ceil(2) { below } else { below.saturating_add(distance) })
    }
}

impl std::fmt::Display for Intervals {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (least, most) = (self.min_interval, self.max_interval);
        match self.step {
            _ if least == most => write!(out, "only {least}"),
            Step::Any if most == u64::MAX => write!(out, "{least} or more"),
            Step::Any => write!(out, "{least} to {most}"),
            Step::PowerOfTwo => write!(out, "a power of two from {least} to {most}"),
            Step::MultipleOf32 => write!(out, "a multiple of 32 from {least} to {most}"),
        }
    }
}
