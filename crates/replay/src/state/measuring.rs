//! Sets of counters, and the one service of counters or samples that a context can have.

use std::sync::Arc;

use att_sys::sdk::*;

use crate::catalogue::Counter;
use crate::counter_values::Work;

/// A set of counters for one GPU.
pub struct Config {
    pub gpu: usize,
    pub counters: Vec<&'static Counter>,
    /// In shader cycles.
    pub spm_interval: u64,
}

/// Their handles count from 1.
#[derive(Default)]
pub struct Configs(Vec<Option<Arc<Config>>>);

impl Configs {
    pub fn add(&mut self, config: Config) -> rocprofiler_counter_config_id_t {
        self.0.push(Some(config.into()));
        rocprofiler_counter_config_id_t { handle: self.0.len() as u64 }
    }

    pub fn get(&self, id: rocprofiler_counter_config_id_t) -> Option<Arc<Config>> {
        self.0.get(id.handle.checked_sub(1)? as usize)?.clone()
    }

    pub fn remove(&mut self, id: rocprofiler_counter_config_id_t) {
        self.0.get_mut(id.handle.wrapping_sub(1) as usize).map(Option::take);
    }
}

pub enum Measuring {
    EachLaunch(LaunchService),
    Devices(Vec<DeviceService>),
    Sampling(Vec<Sampler>),
}

/// A tool's two callbacks, and their data.
#[derive(Clone, Copy)]
pub enum LaunchService {
    Counters(
        rocprofiler_dispatch_counting_service_cb_t,
        rocprofiler_dispatch_counting_record_cb_t,
        [usize; 2],
    ),
    Spm(
        rocprofiler_spm_dispatch_counting_service_cb_t,
        rocprofiler_spm_dispatch_counting_record_cb_t,
        [usize; 2],
    ),
}

/// What a tool has asked of one launch.
pub struct Measurement {
    pub service: LaunchService,
    pub config: Arc<Config>,
    pub user: rocprofiler_user_data_t,
}

#[derive(Clone)]
pub struct DeviceService {
    pub gpu: usize,
    pub on_start: rocprofiler_device_counting_service_cb_t,
    pub data: usize,
    /// Set while it counts.
    pub config: Option<Arc<Config>>,
    /// Since the start.
    pub work: Work,
}

#[derive(Clone, Copy)]
pub struct Sampler {
    pub gpu: usize,
    pub method: rocprofiler_pc_sampling_method_t,
    pub interval_cycles: u64,
    pub buffer: rocprofiler_buffer_id_t,
    /// The cycles for which kernels have run under it.
    pub cycles: u64,
}

impl Measuring {
    /// The status of configuring `self` in a context that has `other`, if the two exclude each other.
    pub fn conflict_with(&self, other: &Self) -> Option<Status> {
        use {LaunchService::Counters, Measuring::*};
        match (self, other) {
            (Devices(_), Devices(_)) | (Sampling(_), Sampling(_)) => None,
            (EachLaunch(Counters(..)), Devices(_)) | (Devices(_), EachLaunch(Counters(..))) => {
                Some(ROCPROFILER_STATUS_ERROR_AGENT_DISPATCH_CONFLICT)
            }
            _ => Some(ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT),
        }
    }
}
