//! PC sampling. A recorded run has its own samples. Others are synthetic: they fall on a kernel's instructions by the plan's weights.

use std::ffi::{c_int, c_void};

use att_replay_plan::{CallbackForm, RecordedSample, SampleSite};
use att_sys::sdk::*;

use crate::agents::MACHINE;
use crate::capture::plan;
use crate::contexts::{self, status_of};
use crate::counter_values::{CLOCK_MHZ, Work};
use crate::discovery::switch;
use crate::state::measuring::{Measuring, Sampler};
use crate::state::queue::Launch;
use crate::state::state;
use crate::{buffers, recorded};

type Offer = rocprofiler_pc_sampling_configuration_t;

/// Far fewer than a GPU gives, to keep a replay quick.
const WAVES_IN_A_SAMPLING: u64 = 5;
const MOST_SAMPLES_OF_A_LAUNCH: u64 = 10_000;

/// Below this interval in cycles, most stochastic samples are invalid. From it on, a fifth are.
const SHORTEST_SOUND_INTERVAL: u64 = 1 << 12;

/// The stochastic record from SDK 1.3.2 on.
#[repr(C)]
#[derive(Clone, Copy)]
struct WideStochastic(rocprofiler_pc_sampling_record_stochastic_v0_t, u64);

/// What the GPU offers just now.
fn offers(agent: rocprofiler_agent_id_t) -> Result<Vec<Offer>, Status> {
    if switch("ROCPROFILER_PC_SAMPLING_BETA_ENABLED") != Some(true) {
        return Err(ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED);
    }
    MACHINE.gpu(agent).ok_or(ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND)?;
    let host_trap = Offer {
        size: size_of::<Offer>() as u64,
        method: ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP,
        unit: ROCPROFILER_PC_SAMPLING_UNIT_TIME,
        min_interval: 1,
        max_interval: u64::MAX,
        flags: 0,
    };
    let stochastic = Offer {
        method: ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC,
        unit: ROCPROFILER_PC_SAMPLING_UNIT_CYCLES,
        min_interval: 256,
        max_interval: 1 << 31,
        flags: ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2,
        ..host_trap
    };
    let own = match plan().chip.version() {
        90_400..100_000 | 120_500 => vec![host_trap, stochastic],
        90_010 | 120_000.. => vec![host_trap],
        _ => return Err(ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE),
    };
    let in_use = |interval| vec![Offer { min_interval: interval, max_interval: interval, ..host_trap }];
    Ok(plan().scenario.sampled_elsewhere.map_or(own, in_use))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_query_pc_sampling_agent_configurations(
    agent: rocprofiler_agent_id_t,
    callback: rocprofiler_available_pc_sampling_configurations_cb_t,
    data: *mut c_void,
) -> Status {
    match (offers(agent), callback) {
        // SAFETY: the tool's own callback and data, with that many structs.
        (Ok(offers), Some(callback)) => unsafe { callback(offers.as_ptr(), offers.len(), data) },
        (Ok(_), None) => ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT,
        (Err(status), _) => status,
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_configure_pc_sampling_service(
    context: rocprofiler_context_id_t,
    agent: rocprofiler_agent_id_t,
    method: rocprofiler_pc_sampling_method_t,
    unit: rocprofiler_pc_sampling_unit_t,
    interval: u64,
    buffer: rocprofiler_buffer_id_t,
    _flags: c_int,
) -> Status {
    let sampler = match sampler(agent, method, unit, interval, buffer) {
        Ok(sampler) => sampler,
        refusal => return status_of(refusal.map(drop)),
    };
    contexts::configure(context, |context| {
        if let Measuring::Sampling(samplers) = context.measure_by(Measuring::Sampling(Vec::new()))? {
            samplers.push(sampler);
        }
        Ok(())
    })
}

fn sampler(
    agent: rocprofiler_agent_id_t,
    method: rocprofiler_pc_sampling_method_t,
    unit: rocprofiler_pc_sampling_unit_t,
    interval: u64,
    buffer: rocprofiler_buffer_id_t,
) -> Result<Sampler, Status> {
    let (offers, gpu) = (offers(agent)?, MACHINE.gpu(agent).unwrap_or_default());
    let state = &mut *state();
    buffers::find(state, buffer)?;
    let is_sampled = |service: &Measuring| matches!(service, Measuring::Sampling(all) if all.iter().any(|it| it.gpu == gpu));
    if state.contexts.all.iter().filter_map(|context| context.measuring.as_ref()).any(is_sampled) {
        return Err(ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED);
    }
    let offer =
        offers.iter().find(|offer| offer.method == method).ok_or(ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE)?;
    let is_valid = offer.unit == unit
        && (offer.min_interval..=offer.max_interval).contains(&interval)
        && (offer.flags == 0 || interval.is_power_of_two());
    if !is_valid {
        let is_in_use = plan().scenario.sampled_elsewhere.is_some();
        return Err(if is_in_use {
            ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE
        } else {
            ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT
        });
    }
    let interval_cycles =
        if unit == ROCPROFILER_PC_SAMPLING_UNIT_TIME { interval.saturating_mul(CLOCK_MHZ) } else { interval };
    Ok(Sampler { gpu, method, interval_cycles, buffer, cycles: 0 })
}

/// Puts the samples of a kernel that has run into the buffer. The first is taken as the first kernel starts.
pub fn sample(launch: &Launch, start_ns: u64) {
    let cycles = Work::of(&launch.info, launch.duration_ns).cycles;
    let Some(sampler) = advance(launch, cycles) else { return };
    if let Some(recorded) = launch.recorded {
        return recorded.samples.iter().for_each(|sample| emplace_recorded(&sampler, launch, sample));
    }
    let samplings = sampler.cycles.div_ceil(sampler.interval_cycles)
        ..(sampler.cycles + cycles).div_ceil(sampler.interval_cycles);
    let serials = samplings.start * WAVES_IN_A_SAMPLING..samplings.end * WAVES_IN_A_SAMPLING;
    for serial in serials.take(MOST_SAMPLES_OF_A_LAUNCH as usize) {
        let cycle = serial / WAVES_IN_A_SAMPLING * sampler.interval_cycles - sampler.cycles;
        emplace(&sampler, launch, serial, start_ns + cycle * 1000 / CLOCK_MHZ);
    }
}

/// The sampler of the launch's GPU, as it was before these cycles.
fn advance(launch: &Launch, cycles: u64) -> Option<Sampler> {
    let contexts = &mut state().contexts;
    let services = contexts
        .measuring()
        .filter_map(|it| if let Measuring::Sampling(all) = it { Some(all) } else { None });
    let sampler =
        services.flatten().find(|sampler| MACHINE.gpu(launch.info.agent_id) == Some(sampler.gpu))?;
    let before = *sampler;
    sampler.cycles += cycles;
    Some(before)
}

fn emplace(sampler: &Sampler, launch: &Launch, serial: u64, timestamp: u64) {
    let (kernel, code_object_id) = launch.code;
    let entry = SampleSite {
        address: plan().symbol_of(kernel).map_or(0, |symbol| symbol.entry),
        ..SampleSite::ENTRY
    };
    let site = site_of(&kernel.sample_sites, serial).unwrap_or(entry);
    let engine = serial % u64::from(plan().chip.shader_engines.clamp(1, 32));
    let trap = rocprofiler_pc_sampling_record_host_trap_v0_t {
        size: size_of::<rocprofiler_pc_sampling_record_host_trap_v0_t>() as u64,
        // Its shader engine, CU and SIMD.
        hw_id: engine << 24 | (serial % 16) << 19 | (serial % 4) << 13,
        pc: rocprofiler_pc_t { code_object_id, code_object_offset: site.address },
        exec_mask: if plan().chip.generation() == 9 { u64::MAX } else { u32::MAX.into() },
        timestamp,
        dispatch_id: launch.info.dispatch_id,
        correlation_id: launch.correlation_id(),
        ..Default::default()
    };
    let (buffer, category) = (sampler.buffer, ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING);
    if sampler.method == ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP {
        return buffers::emplace(buffer, category, ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE, &trap);
    }
    let valid_of_five = if sampler.interval_cycles < SHORTEST_SOUND_INTERVAL { 1 } else { 4 };
    if serial % 5 >= valid_of_five {
        return buffers::emplace(
            buffer,
            category,
            ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE,
            &size_of::<u64>(),
        );
    }
    let kind = ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE;
    let mut record = stochastic(&trap, site);
    if plan().scenario.callback_form == CallbackForm::A {
        record.att_narrow_memory_counters = site.loads_in_flight();
        return buffers::emplace(buffer, category, kind, &record);
    }
    record.size = size_of::<WideStochastic>() as u64;
    buffers::emplace(buffer, category, kind, &WideStochastic(record, site.loads_in_flight().into()));
}

/// Only a sample of the method that was asked for arrives.
fn emplace_recorded(sampler: &Sampler, launch: &Launch, sample: &RecordedSample) {
    let pc = sample
        .offset
        .map(|code_object_offset| rocprofiler_pc_t { code_object_id: launch.code.1, code_object_offset });
    let trap = rocprofiler_pc_sampling_record_host_trap_v0_t {
        size: size_of::<rocprofiler_pc_sampling_record_host_trap_v0_t>() as u64,
        hw_id: sample.hardware_id,
        pc: pc.unwrap_or_default(),
        exec_mask: sample.exec_mask,
        timestamp: recorded::time(sample.time_ns),
        dispatch_id: launch.info.dispatch_id,
        correlation_id: launch.correlation_id(),
        ..Default::default()
    };
    let (buffer, category) = (sampler.buffer, ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING);
    match (sampler.method, sample.state) {
        (ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP, None) => {
            buffers::emplace(buffer, category, ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE, &trap);
        }
        (ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC, Some(state)) => {
            let record = rocprofiler_pc_sampling_record_stochastic_v0_t {
                flags: 0,
                att_issue: state.instruction_type << 1 | u8::from(state.issued),
                wave_count: state.resident_waves,
                snapshot: state.snapshot.unwrap_or(state.stall_reason.into()),
                ..stochastic(&trap, SampleSite::ENTRY)
            };
            buffers::emplace(buffer, category, ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE, &record);
        }
        _ => {}
    }
}

/// Steps of the golden ratio spread any number of samples evenly over the weights.
fn site_of(sites: &[SampleSite], serial: u64) -> Option<SampleSite> {
    let fraction = u128::from(serial.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let weight = ((fraction * u128::from(sites.last()?.weight_so_far)) >> 64) as u64;
    sites.get(sites.partition_point(|site| site.weight_so_far <= weight)).copied()
}

fn stochastic(
    trap: &rocprofiler_pc_sampling_record_host_trap_v0_t,
    site: SampleSite,
) -> rocprofiler_pc_sampling_record_stochastic_v0_t {
    rocprofiler_pc_sampling_record_stochastic_v0_t {
        size: size_of::<rocprofiler_pc_sampling_record_stochastic_v0_t>() as u64,
        flags: ATT_SAMPLE_HAS_MEMORY_COUNTERS,
        att_issue: site.instruction_type << 1 | u8::from(site.stall_reason.is_none()),
        hw_id: trap.hw_id,
        pc: trap.pc,
        exec_mask: trap.exec_mask,
        wave_count: 8,
        timestamp: trap.timestamp,
        dispatch_id: trap.dispatch_id,
        correlation_id: trap.correlation_id,
        // As on a GPU, a sample that issued has a reason too.
        snapshot: site.stall_reason.unwrap_or(SampleSite::OTHER_WAIT).into(),
        ..Default::default()
    }
}
