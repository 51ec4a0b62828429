//! The options of counters, SPM and PC sampling: their names as text, what they add up to, and their limits.

use std::collections::HashSet;

use att_model::{Code, Result};

use super::choices::{SamplingMethod, SamplingUnit};
use super::fields::Options;
use super::values::parse_switch;
use crate::offer::{Intervals, Step};

/// Without it the SDK refuses PC sampling.
pub const PC_SAMPLING_VARIABLE: &str = "ROCPROFILER_PC_SAMPLING_BETA_ENABLED";
/// Without it the SDK refuses SPM.
pub const SPM_VARIABLE: &str = "ROCPROFILER_SPM_BETA_ENABLED";

/// After a counter's name, it keeps the counter to one GPU.
const DEVICE: &str = ":device=";

const STOCHASTIC_CYCLES: Intervals =
    Intervals { min_interval: 256, max_interval: 1 << 31, step: Step::PowerOfTwo };
const SPM_CYCLES: Intervals = Intervals { min_interval: 32, max_interval: 65_504, step: Step::MultipleOf32 };

/// A service that reads the hardware's counters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CounterService {
    /// One value of each launch.
    Dispatch,
    /// The whole GPU, over time.
    Device,
    /// Many values during each launch.
    Spm,
}

impl CounterService {
    /// The flag that names its counters.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Dispatch => "--pmc",
            Self::Device => "--device-counters",
            Self::Spm => "--spm",
        }
    }
}

/// How PC samples are to be taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sampling {
    /// The method.
    pub method: SamplingMethod,
    /// The method's unit.
    pub unit: SamplingUnit,
    /// The interval.
    pub interval: u64,
}

/// A counter's own name, and the GPU that `:device=N` keeps it to.
pub fn split_device(name: &str) -> (&str, Option<u64>) {
    let qualified = name.split_once(DEVICE).and_then(|(bare, gpu)| Some((bare, Some(gpu.parse().ok()?))));
    qualified.unwrap_or((name, None))
}

/// Reads `A B,C`. Repeats are dropped.
pub(super) fn parse_names(text: &str) -> Result<Vec<String>, String> {
    let mut seen = HashSet::new();
    let words = text.split(|letter: char| letter.is_whitespace() || ",[]'\"".contains(letter));
    let names: Vec<String> =
        words.filter(|word| !word.is_empty() && seen.insert(*word)).map(Into::into).collect();
    let is_sound = |name: &str| {
        let (bare, _) = split_device(name);
        !bare.is_empty() && bare.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    match names.iter().find(|name| !is_sound(name)) {
        Some(name) => Err(format!("`{name}` is no counter's name; write NAME or NAME{DEVICE}N")),
        None if names.is_empty() => Err("it names no counter".to_owned()),
        None => Ok(names),
    }
}

/// Reads `A B; C`.
pub(super) fn parse_sets(text: &str) -> Result<Vec<Vec<String>>, String> {
    text.split(';').map(parse_names).collect()
}

impl Options {
    /// Whether they ask for counters, SPM or PC samples.
    pub fn measures(&self) -> bool {
        self.counter_service().is_some() || self.sampling().is_some()
    }

    /// The service that reads counters in one of [`Self::passes`], and its sets. Only `pmc_groups` has several.
    pub fn counter_service(&self) -> Option<(CounterService, &[Vec<String>])> {
        let services = [
            (CounterService::Dispatch, &self.pmc[..]),
            (CounterService::Dispatch, &self.pmc_groups[..]),
            (CounterService::Device, std::slice::from_ref(&self.device_counters)),
            (CounterService::Spm, std::slice::from_ref(&self.spm)),
        ];
        services.into_iter().find(|(_, sets)| sets.iter().any(|names| !names.is_empty()))
    }

    /// PC sampling, if any of its method, unit and interval is given. The others follow from that.
    pub fn sampling(&self) -> Option<Sampling> {
        let method = match (self.pc_sampling_method, self.pc_sampling_unit, self.pc_sampling_interval) {
            (None, None, None) => return None,
            (Some(method), ..) => method,
            (None, Some(SamplingUnit::Time), _) => SamplingMethod::HostTrap,
            (None, ..) => SamplingMethod::Stochastic,
        };
        // Both are about half a millisecond.
        let (unit, usual) = match method {
            SamplingMethod::Stochastic => (SamplingUnit::Cycles, 1 << 20),
            SamplingMethod::HostTrap => (SamplingUnit::Time, 500),
        };
        Some(Sampling { method, unit, interval: self.pc_sampling_interval.unwrap_or(usual) })
    }

    /// Refuses what can work on no GPU.
    pub(super) fn check_counting(&self) -> Result<()> {
        if let Some(sampling) = self.sampling() {
            self.check_sampling(sampling)?;
        }
        if self.spm.is_empty() {
            return Ok(());
        }
        if !self.spm_beta_enabled && !is_switched_on(SPM_VARIABLE) {
            let message = "the SDK offers SPM only as a beta, which must be allowed";
            return Err(Code::ConflictingOptions.error(message).hint("add --spm-beta-enabled"));
        }
        SPM_CYCLES.check("--spm-sample-interval", self.spm_sample_interval, "SPM")
    }

    fn check_sampling(&self, Sampling { method, unit, interval }: Sampling) -> Result<()> {
        if !self.pc_sampling_beta_enabled && !is_switched_on(PC_SAMPLING_VARIABLE) {
            let message = "PC sampling can hang a GPU until the machine is restarted, so it must be allowed";
            let hint = "add --pc-sampling-beta-enabled, and a --timeout";
            return Err(Code::ConflictingOptions.error(message).hint(hint));
        }
        if let Some(other) = self.pc_sampling_unit.filter(|&given| given != unit) {
            let message = format!("{method} sampling cannot count its interval in {other}");
            return Err(Code::ConflictingOptions
                .error(message)
                .hint(format!("use --pc-sampling-unit {unit}")));
        }
        match method {
            SamplingMethod::Stochastic => {
                STOCHASTIC_CYCLES.check("--pc-sampling-interval", interval, "stochastic sampling")
            }
            SamplingMethod::HostTrap => Ok(()),
        }
    }
}

fn is_switched_on(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| parse_switch(&value) == Ok(true))
}
