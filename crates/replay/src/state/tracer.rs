//! Thread trace on one agent, and the parameters that the SDK takes for it.

use att_replay_plan::{CallbackForm, Recording};
use att_sys::sdk::*;

use crate::agents::GPU_MEMORY;
use crate::capture::plan;
use crate::catalogue::Counter;

pub const INVALID: Status = ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
const PAGE: u64 = 4096;

/// A launch that ran under a trace.
#[derive(Clone, Copy)]
pub struct Played {
    pub dispatch_id: u64,
    pub recording: &'static Recording,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Dispatch,
    Device,
}

#[derive(Clone, Default)]
pub struct Parameters {
    pub target_cu: u8,
    pub engine_mask: u32,
    pub buffer_size: u64,
    pub simd_select: u8,
    pub counter_period: u8,
    pub counters: Vec<(&'static str, u64)>,
    pub serialize_all: bool,
    pub counter_exclude_mask: u64,
    pub no_detail: bool,
}

/// Thread trace on one agent.
#[derive(Clone)]
pub struct Tracer {
    pub agent: rocprofiler_agent_id_t,
    pub parameters: Parameters,
    pub on_dispatch: rocprofiler_thread_trace_dispatch_callback_t,
    pub on_shader_data: unsafe extern "C" fn(),
    /// The dispatch callback's data, or in device mode the shader callback's.
    pub data: usize,
    /// Whether its GPU has a buffer and packets.
    pub built: bool,
    /// What the running device trace has seen.
    pub played: Option<Played>,
}

/// Whether the release refuses unknown agents and counters, which older ones pass over in silence.
pub fn refuses_unknown_ids() -> bool {
    plan().scenario.callback_form != CallbackForm::A
}

impl Parameters {
    pub fn read(given: &[rocprofiler_thread_trace_parameter_t], mode: Mode) -> Result<Self, Status> {
        let mut read = Self {
            target_cu: 1,
            engine_mask: 1,
            buffer_size: 128 << 20,
            simd_select: 0xF,
            ..Self::default()
        };
        given.iter().try_for_each(|parameter| read.set(parameter))?;
        let buffer_sizes = if plan().scenario.rocm_7_0 { 256 << 10..1 << 31 } else { 1 << 20..u64::MAX };
        let valid = read.target_cu <= 15
            && read.simd_select <= 0xF
            && buffer_sizes.contains(&read.buffer_size)
            && !(read.serialize_all && mode == Mode::Device);
        if valid { Ok(read) } else { Err(INVALID) }
    }

    /// The casts are the SDK's: it cuts values before it checks them.
    fn set(&mut self, parameter: &rocprofiler_thread_trace_parameter_t) -> Result<(), Status> {
        let (value, scenario) = (parameter.value, &plan().scenario);
        match parameter.type_ {
            ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU => self.target_cu = value as u8,
            ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK if value != 0 => {
                self.engine_mask = value as u32
            }
            ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE => self.buffer_size = value,
            ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT => self.simd_select = value as u8,
            ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTERS_CTRL => self.counter_period = value as u8,
            ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER => {
                match Counter::with_id(value).filter(|it| it.is_traceable()) {
                    Some(counter) => self.counters.push((counter.name, parameter.att_simd_mask & 0xF)),
                    None if refuses_unknown_ids() => return Err(INVALID),
                    None => {}
                }
            }
            ROCPROFILER_THREAD_TRACE_PARAMETER_SERIALIZE_ALL => self.serialize_all = value != 0,
            _ if scenario.rocm_7_0 => return Err(INVALID),
            ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER_EXCLUDE_MASK => self.counter_exclude_mask = value,
            ROCPROFILER_THREAD_TRACE_PARAMETER_NO_DETAIL => self.no_detail = value != 0,
            // Only single buffering is on offer.
            ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFERING_MODE
                if value <= 1 && scenario.callback_form != CallbackForm::A => {}
            _ => return Err(INVALID),
        }
        Ok(())
    }

    /// The chosen engines that the GPU has, ascending. Others are dropped in silence.
    pub fn engines(&self) -> impl Iterator<Item = u32> {
        (0..plan().chip.shader_engines.min(32)).filter(|engine| self.engine_mask >> engine & 1 == 1)
    }

    /// Bytes that each chosen engine can hold.
    pub fn capacity(&self) -> Option<u64> {
        let [older, newer] = self.shares()?;
        Some(if plan().scenario.callback_form == CallbackForm::A { older } else { newer })
    }

    /// The capacity in SDK 1.0.0, where each other engine up to 64 takes a page, and in 1.3.2, where it
    /// does so only on gfx10 and gfx11.
    fn shares(&self) -> Option<[u64; 2]> {
        let chosen = Some(self.engines().count() as u64).filter(|&chosen| chosen > 0)?;
        let share = |idle: u64| self.buffer_size.saturating_sub((64 - chosen) * idle) / chosen / PAGE * PAGE;
        Some([share(PAGE), share(if matches!(plan().chip.generation(), 10 | 11) { PAGE } else { 0 })])
    }

    pub fn fatal_flaw(&self) -> Option<String> {
        let limit = if plan().chip.generation() == 11 { 512 << 20 } else { 16 << 30 };
        match self.shares().into_iter().flatten().find(|share| !(128 << 10..limit).contains(share)) {
            Some(share) => Some(format!("{share} bytes per engine")),
            _ if self.counters.len() > 8 => Some(format!("{} counters", self.counters.len())),
            _ if self.buffer_size > GPU_MEMORY => Some("the buffer exceeds the GPU's memory".into()),
            _ => None,
        }
    }
}
