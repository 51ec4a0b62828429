//! What a recorder keeps for counters, SPM and PC sampling: which launches they cover, and what is due.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, OnceLock};

use att_capture::filter::{KernelFilter, LaunchFilter};
use att_capture::options::Options;
use att_model::{Code, Error, Launch, Result, counted, thousands};
use rustc_hash::FxHashMap;

use crate::awaited::Awaited;
use crate::gpus::SdkGpu;
use crate::kernels::KernelState;

pub(crate) struct Measuring {
    kernel_filter: KernelFilter,
    launch_filter: LaunchFilter,
    /// The launches whose samples are dropped. Sampling itself covers every kernel.
    pub passed_over: DispatchSet,
    pub awaited: Awaited,
    pub valid_samples: AtomicU64,
    pub invalid_samples: AtomicU64,
    /// By the GPU's handle.
    pub devices: FxHashMap<u64, Device>,
}

/// The reading of one GPU's counters over time.
#[derive(Default)]
pub(crate) struct Device {
    pub has_started: AtomicBool,
    /// A chosen launch has been made since the last reading.
    pub has_launch: AtomicBool,
    /// `None` before the start and after the end.
    pub last: Mutex<Option<Reading>>,
}

/// A GPU's counts since its context was started.
pub(crate) struct Reading {
    pub time_ns: u64,
    /// By the id of a counter's instance.
    pub totals: FxHashMap<u64, f64>,
}

impl Measuring {
    pub fn new(options: &Options, gpus: &[SdkGpu]) -> Result<Self> {
        let devices = gpus.iter().filter(|gpu| gpu.counters.device_context.is_some());
        // A thread trace's narrow defaults, such as the first launch alone, are not these services'.
        let own = Options { thread_trace: Some(false), ..options.clone() };
        Ok(Self {
            kernel_filter: KernelFilter::new(&own)?,
            launch_filter: LaunchFilter::new(&own),
            passed_over: DispatchSet::new(),
            awaited: Awaited::new(),
            valid_samples: 0.into(),
            invalid_samples: 0.into(),
            devices: devices.map(|gpu| (gpu.agent.spec.handle, Device::default())).collect(),
        })
    }

    pub fn covers(&self, kernel: &KernelState, launch: &Launch) -> bool {
        self.launch_filter.selects(&kernel.symbol, kernel.code_mark, launch)
            && *kernel.is_measured.get_or_init(|| self.kernel_filter.matches(&kernel.symbol))
    }

    /// The warning for samples that were mostly of no use. A fifth is usual.
    pub fn too_many_invalid_samples(&self) -> Option<Error> {
        let (valid, invalid) = (self.valid_samples.load(Relaxed), self.invalid_samples.load(Relaxed));
        let message =
            format!("{} of {} were invalid", thousands(invalid), counted(valid + invalid, "PC sample"));
        (invalid > valid).then(|| Code::SamplesInvalid.error(message))
    }
}

/// Dispatch ids, at a bit each and with no lock. It holds the first 2^34.
pub(crate) struct DispatchSet(Box<[OnceLock<Box<[AtomicU64]>>]>);

impl DispatchSet {
    const PAGES: u64 = 1 << 12;
    const IDS_IN_A_PAGE: u64 = 1 << 22;

    fn new() -> Self {
        Self((0..Self::PAGES).map(|_| OnceLock::new()).collect())
    }

    pub fn insert(&self, id: u64) {
        let Some(page) = self.0.get((id / Self::IDS_IN_A_PAGE) as usize) else { return };
        let words = page.get_or_init(|| (0..Self::IDS_IN_A_PAGE / 64).map(|_| 0.into()).collect());
        words[(id % Self::IDS_IN_A_PAGE / 64) as usize].fetch_or(1 << (id % 64), Release);
    }

    pub fn contains(&self, id: u64) -> bool {
        let words = self.0.get((id / Self::IDS_IN_A_PAGE) as usize).and_then(OnceLock::get);
        words.is_some_and(|words| {
            words[(id % Self::IDS_IN_A_PAGE / 64) as usize].load(Acquire) >> (id % 64) & 1 == 1
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_holds_ids_across_words_and_pages() {
        let (set, ids) = (DispatchSet::new(), [0, 63, 64, 1 << 22, (1 << 33) + 5]);
        ids.into_iter().chain([u64::MAX]).for_each(|id| set.insert(id));
        assert!(ids.into_iter().all(|id| set.contains(id)));
        assert!(![1, 65, (1 << 22) - 1, 1 << 23, u64::MAX].into_iter().any(|id| set.contains(id)));
    }
}
