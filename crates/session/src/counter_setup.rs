//! The counters that are collected on one GPU, and from the SDK's records to their values.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use att_model::CounterInfo;
use att_model::service::CounterValue;
use att_sys::sdk::*;

/// In the order of [`CounterValue::place`].
const DIMENSIONS: [u64; 6] = [
    ATT_DIMENSION_XCC,
    ATT_DIMENSION_AID,
    ATT_DIMENSION_SHADER_ENGINE,
    ATT_DIMENSION_SHADER_ARRAY,
    ATT_DIMENSION_WGP,
    ATT_DIMENSION_INSTANCE,
];

#[derive(Default)]
pub(crate) struct CounterSetup {
    /// The sets that take turns. It is empty if this GPU collects nothing.
    configs: Vec<rocprofiler_counter_config_id_t>,
    counters: Vec<Collected>,
    launches: AtomicU64,
    /// For device counters, the context that reads this GPU alone.
    pub device_context: Option<rocprofiler_context_id_t>,
}

struct Collected {
    info: CounterInfo,
    has_value: AtomicBool,
    has_counted: AtomicBool,
}

impl CounterSetup {
    pub fn add(&mut self, config: rocprofiler_counter_config_id_t, counters: Vec<&CounterInfo>) {
        self.configs.push(config);
        for info in counters {
            if self.counters().all(|known| known.id != info.id) {
                self.counters.push(Collected {
                    info: info.clone(),
                    has_value: false.into(),
                    has_counted: false.into(),
                });
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.configs.is_empty()
    }

    pub fn counters(&self) -> impl Iterator<Item = &CounterInfo> {
        self.counters.iter().map(|counter| &counter.info)
    }

    /// The set whose turn it is, where each keeps it for `interval` calls.
    pub fn next_config(&self, interval: u64) -> Option<rocprofiler_counter_config_id_t> {
        if let [only] = self.configs[..] {
            return Some(only);
        }
        let turn = self.launches.fetch_add(1, Relaxed).checked_div(interval)?;
        Some(self.configs[turn.checked_rem(self.configs.len() as u64)? as usize])
    }

    /// The value of the counter's instance with that id.
    pub fn value(&self, sdk: &Sdk, instance: u64, value: f64) -> Option<CounterValue> {
        let (query_counter, query_position) =
            sdk.query_record_counter_id.zip(sdk.query_record_dimension_position)?;
        let mut id = rocprofiler_counter_id_t::default();
        // SAFETY: it only takes the id apart.
        unsafe { query_counter(instance, &mut id) };
        // A counter's own id has 16 bits. ROCm 7.10 and 7.11 put the GPU above them.
        let counter = self.counters.iter().find(|counter| counter.info.id as u16 == id.handle as u16)?;
        counter.has_value.store(true, Relaxed);
        if value != 0.0 {
            counter.has_counted.store(true, Relaxed);
        }
        let place = DIMENSIONS.map(|dimension| {
            let mut position = 0;
            // SAFETY: as above.
            unsafe { query_position(instance, dimension, &mut position) };
            position as u16
        });
        Some(CounterValue { counter: counter.info.id, value, place: Some(place) })
    }

    /// The counters that have had values, and only zeros.
    pub fn always_zero(&self) -> Vec<&str> {
        let is_zero =
            |counter: &&Collected| counter.has_value.load(Relaxed) && !counter.has_counted.load(Relaxed);
        self.counters.iter().filter(is_zero).map(|counter| &*counter.info.name).collect()
    }
}
