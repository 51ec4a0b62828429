//! The two thread-trace services: what they accept, and what they die of later.

use std::ffi::c_void;

use att_replay_plan::CallbackForm;
use att_sys::sdk::*;
use serde_json::json;

use crate::agents::{GPU_MEMORY, MACHINE};
use crate::capture::{log, plan};
use crate::delivery::Played;
use crate::state::{die, state};
use crate::tracing::items;
use crate::{contexts, counters};

const INVALID: Status = ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
const PAGE: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Dispatch,
    Device,
}

#[derive(Clone, Default)]
pub struct Parameters {
    pub target_cu: u8,
    engine_mask: u32,
    buffer_size: u64,
    pub simd_select: u8,
    counter_period: u8,
    counters: Vec<(&'static str, u64)>,
    serialize_all: bool,
    counter_exclude_mask: u64,
    no_detail: bool,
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
fn refuses_unknown_ids() -> bool {
    plan().scenario.callback_form != CallbackForm::A
}

impl Parameters {
    fn read(given: &[rocprofiler_thread_trace_parameter_t], mode: Mode) -> Result<Self, Status> {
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
            ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER => match counters::traceable(value) {
                Some(name) => self.counters.push((name, parameter.att_simd_mask & 0xF)),
                None if refuses_unknown_ids() => return Err(INVALID),
                None => {}
            },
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

    fn fatal_flaw(&self) -> Option<String> {
        let limit = if plan().chip.generation() == 11 { 512 << 20 } else { 16 << 30 };
        match self.shares().into_iter().flatten().find(|share| !(128 << 10..limit).contains(share)) {
            Some(share) => Some(format!("{share} bytes per engine")),
            _ if self.counters.len() > 8 => Some(format!("{} counters", self.counters.len())),
            _ if self.buffer_size > GPU_MEMORY => Some("the buffer exceeds the GPU's memory".into()),
            _ => None,
        }
    }
}

/// What the SDK does inside `hsa_init`, whether or not a context has been started.
pub fn build_all() {
    for context in &mut state().contexts.all {
        let Some(mode) = context.mode else { continue };
        context.tracers.iter_mut().for_each(|tracer| build(tracer, mode));
    }
}

fn build(tracer: &mut Tracer, mode: Mode) {
    if MACHINE.is_cpu(tracer.agent) {
        segfault("thread trace was configured on a CPU agent");
    }
    let Some(gpu) = MACHINE.gpu(tracer.agent) else { return };
    match mode {
        _ if MACHINE.hsa_gpus.contains(&gpu) => tracer.built = true,
        Mode::Device => segfault("device thread trace was configured on a hidden GPU"),
        Mode::Dispatch => return,
    }
    let parameters = &tracer.parameters;
    if let Some(flaw) = parameters.fatal_flaw() {
        die(&format!("failed to create ATT packet: {flaw}"));
    }
    log("configured", || {
        json!({
            "gpu": gpu,
            "mode": format!("{mode:?}").to_lowercase(),
            "target_cu": parameters.target_cu,
            "shader_engine_mask": parameters.engine_mask,
            "buffer_size": parameters.buffer_size,
            "simd_select": parameters.simd_select,
            "counter_period": parameters.counter_period,
            "counters": parameters.counters,
            "serialize_all": parameters.serialize_all,
            "counter_exclude_mask": parameters.counter_exclude_mask,
            "no_detail": parameters.no_detail,
        })
    });
}

fn segfault(cause: &str) -> ! {
    crate::state::warn(&format!("{cause}: the SDK would crash"));
    // SAFETY: the process is meant to end here, past any handler.
    unsafe {
        libc::signal(libc::SIGSEGV, libc::SIG_DFL);
        libc::raise(libc::SIGSEGV);
    }
    std::process::abort()
}

struct Request<'a> {
    mode: Mode,
    agent: rocprofiler_agent_id_t,
    parameters: &'a [rocprofiler_thread_trace_parameter_t],
    on_dispatch: rocprofiler_thread_trace_dispatch_callback_t,
    on_shader_data: rocprofiler_thread_trace_shader_data_callback_t,
    data: usize,
}

fn configure(context: rocprofiler_context_id_t, request: Request) -> Status {
    let Request { mode, agent, parameters, on_dispatch, on_shader_data, data } = request;
    counters::load();
    contexts::configure(context, |context| {
        if *context.mode.get_or_insert(mode) != mode {
            return Err(ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID);
        }
        let unknown_agent = MACHINE.gpu(agent).is_none() && !MACHINE.is_cpu(agent);
        if (mode == Mode::Dispatch && on_dispatch.is_none()) || (unknown_agent && refuses_unknown_ids()) {
            return Err(INVALID);
        }
        let (parameters, on_shader_data) =
            (Parameters::read(parameters, mode)?, on_shader_data.ok_or(INVALID)?);
        context.tracers.retain(|earlier| earlier.agent.handle != agent.handle);
        let tracer =
            Tracer { agent, parameters, on_dispatch, on_shader_data, data, built: false, played: None };
        context.tracers.push(tracer);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_configure_dispatch_thread_trace_service(
    context: rocprofiler_context_id_t,
    agent: rocprofiler_agent_id_t,
    parameters: *mut rocprofiler_thread_trace_parameter_t,
    count: usize,
    on_dispatch: rocprofiler_thread_trace_dispatch_callback_t,
    on_shader_data: rocprofiler_thread_trace_shader_data_callback_t,
    data: *mut c_void,
) -> Status {
    // SAFETY: the SDK's contract.
    let (parameters, data) = (unsafe { items(parameters, count) }, data as usize);
    configure(context, Request { mode: Mode::Dispatch, agent, parameters, on_dispatch, on_shader_data, data })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_configure_device_thread_trace_service(
    context: rocprofiler_context_id_t,
    agent: rocprofiler_agent_id_t,
    parameters: *mut rocprofiler_thread_trace_parameter_t,
    count: usize,
    on_shader_data: rocprofiler_thread_trace_shader_data_callback_t,
    user: rocprofiler_user_data_t,
) -> Status {
    // SAFETY: the SDK's contract.
    let (parameters, data) = (unsafe { items(parameters, count) }, user.value as usize);
    configure(
        context,
        Request { mode: Mode::Device, agent, parameters, on_dispatch: None, on_shader_data, data },
    )
}
