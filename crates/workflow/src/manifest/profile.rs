//! What the manifest of a profile adds: its passes, and the launches that they measured.

use att_capture::Options;
use att_capture::options::CounterService;
use att_model::{Error, counted};
use serde::{Deserialize, Serialize};

use super::remark::Remark;

/// One run of the application, or one that was left out.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PassEntry {
    /// From 1, unless it was left out.
    pub number: Option<usize>,
    /// What it is for.
    pub services: Vec<Service>,
    /// The counters that it collects.
    pub counters: Vec<String>,
    /// What became of it.
    pub status: PassStatus,
    /// Where its files are, relative to the root.
    pub folder: Option<String>,
    /// The application's exit status.
    pub returncode: Option<u8>,
    /// How long it took, with the writing of its results.
    pub seconds: Option<f64>,
    /// Why it failed or was left out.
    pub error: Option<Remark>,
}

/// What a pass is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    /// The times of launches, calls, ranges and copies.
    Timing,
    /// Thread traces.
    ThreadTrace,
    /// The counters of launches.
    Counters,
    /// Those of the whole GPU.
    DeviceCounters,
    /// Streamed counters.
    Spm,
    /// PC samples.
    PcSampling,
}

/// What became of a pass.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PassStatus {
    /// It is yet to run.
    Planned,
    /// It ran well.
    Done,
    /// It ran, and may have brought a part.
    Failed,
    /// It did not run.
    #[default]
    LeftOut,
}

/// The launch that stands for a kernel, as the first run saw it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ChosenLaunch {
    /// The demangled name.
    pub kernel: String,
    /// The mangled one.
    pub symbol: String,
    /// Its launch number.
    pub launch: u64,
    /// That of an earlier launch which is measured too, in case an autotuner leaves too few.
    pub spare_launch: Option<u64>,
    /// In work-items.
    pub grid: Option<[u32; 3]>,
    /// As `--gpu-index` counts.
    pub gpu: Option<u32>,
    /// Its process's rank.
    pub rank: Option<u32>,
    /// Its time.
    pub duration_ns: Option<u64>,
}

impl PassEntry {
    pub(crate) fn planned(number: usize, options: &Options) -> Self {
        Self { number: Some(number), status: PassStatus::Planned, ..Self::of(options) }
    }

    pub(crate) fn left_out(options: &Options, reason: Error) -> Self {
        Self { error: Some(reason.into()), ..Self::of(options) }
    }

    fn of(options: &Options) -> Self {
        let (counting, sets) = options.counter_service().unzip();
        let services = [
            options.wants_only_tracing().then_some(Service::Timing),
            options.wants_thread_trace().then_some(Service::ThreadTrace),
            counting.map(|service| match service {
                CounterService::Dispatch => Service::Counters,
                CounterService::Device => Service::DeviceCounters,
                CounterService::Spm => Service::Spm,
            }),
            options.sampling().map(|_| Service::PcSampling),
        ];
        let counters = sets.map(|sets| sets.concat()).unwrap_or_default();
        Self { services: services.into_iter().flatten().collect(), counters, ..Self::default() }
    }

    /// What it is for, in a few words.
    pub fn purpose(&self) -> String {
        let counters = |noun| match self.counters.len() {
            0 => format!("{noun}s"),
            count => counted(count as u64, noun),
        };
        let words = |service: &Service| match service {
            Service::Timing => "the times of kernels, calls and copies".to_owned(),
            Service::ThreadTrace => "thread traces".to_owned(),
            Service::Counters => counters("counter"),
            Service::DeviceCounters => counters("device counter"),
            Service::Spm => counters("SPM counter"),
            Service::PcSampling => "PC samples".to_owned(),
        };
        self.services.iter().map(words).collect::<Vec<_>>().join(" and ")
    }
}
