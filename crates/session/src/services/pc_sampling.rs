//! PC sampling, by host trap or stochastic. It covers every kernel, so the filters apply to its samples.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use att_capture::options::Sampling;
use att_model::service::{PcSample, SampleState, ServiceRecord};
use att_model::{Error, Result, known};
use att_sys::sdk::*;

use crate::buffers::records_in;
use crate::host::shielded;
use crate::recorder::Recorder;
use crate::records::Batch;
use crate::sampling_support;
use crate::setup::{Setup, needed};

type Stochastic = rocprofiler_pc_sampling_record_stochastic_v0_t;

/// Returns its context, which may start before the runtime does. GPUs that refuse become `problems`.
pub(super) fn configure(
    setup: &mut Setup,
    chosen: &[usize],
    wanted: Sampling,
    problems: &mut Vec<Error>,
) -> Result<rocprofiler_context_id_t> {
    let configure = needed(setup.sdk.configure_pc_sampling_service, "PC sampling")?;
    let context = setup.create_context()?;
    let buffer = setup.create_buffer(context, Some(on_records), ptr::null_mut())?;
    let (_, refusals) = setup.on_any_gpu(chosen, |position| {
        let gpu = &setup.gpus[position];
        let offer = sampling_support::choose(&setup.sdk, gpu, wanted)?.raw;
        // SAFETY: this runs inside `initialize`, with a context and a buffer of ours.
        match unsafe { configure(context, gpu.id(), offer.method, offer.unit, wanted.interval, buffer, 0) } {
            ROCPROFILER_STATUS_SUCCESS => Ok(()),
            status => Err(sampling_support::refusal(&setup.sdk, status)),
        }
    })?;
    problems.extend(refusals);
    Ok(context)
}

/// Runs on a thread of the SDK's. The records are gone when it returns.
unsafe extern "C" fn on_records(
    _: rocprofiler_context_id_t,
    _: rocprofiler_buffer_id_t,
    headers: *mut *mut rocprofiler_record_header_t,
    count: usize,
    _: *mut c_void,
    _dropped: u64,
) {
    shielded(|| {
        let recorder = Recorder::current()?;
        let (measuring, mut batch) = (recorder.measuring.as_ref()?, Batch::new(&recorder.store));
        let (mut valid, mut invalid) = (0, 0);
        // SAFETY: these are the callback's arguments.
        for header in unsafe { records_in(headers, count, ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING) } {
            invalid += u64::from(header.kind == ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE);
            // SAFETY: the header is one of PC sampling.
            let Some(sample) = (unsafe { sample_in(&header) }) else { continue };
            valid += 1;
            if !measuring.passed_over.contains(sample.dispatch_id) {
                batch.push(&ServiceRecord::Sample(sample));
            }
        }
        if invalid > 0 {
            batch.push(&ServiceRecord::InvalidSamples(invalid));
        }
        measuring.valid_samples.fetch_add(valid, Relaxed);
        measuring.invalid_samples.fetch_add(invalid, Relaxed);
        Some(())
    });
}

/// # Safety
/// The header is one of PC sampling, in a buffer's callback.
unsafe fn sample_in(header: &rocprofiler_record_header_t) -> Option<PcSample<'static>> {
    // SAFETY: the kind says what the payload is, and a stochastic one's size whether it has the wider word.
    unsafe {
        match header.kind {
            ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE => Some(host_trap(
                header.payload.cast::<rocprofiler_pc_sampling_record_host_trap_v0_t>().read_unaligned(),
            )),
            ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE => {
                let start = header.payload.cast::<Stochastic>();
                let record = start.read_unaligned();
                let has_wider_word = record.size as usize >= size_of::<Stochastic>() + size_of::<u64>();
                let wider_word = has_wider_word.then(|| start.add(1).cast::<u64>().read_unaligned());
                Some(stochastic(record, wider_word.unwrap_or(record.att_narrow_memory_counters.into())))
            }
            _ => None,
        }
    }
}

fn host_trap(record: rocprofiler_pc_sampling_record_host_trap_v0_t) -> PcSample<'static> {
    let rocprofiler_dim3_t { x, y, z } = record.workgroup_id;
    PcSample {
        time_ns: record.timestamp,
        dispatch_id: record.dispatch_id,
        correlation: known(record.correlation_id.internal),
        pc: Some((record.pc.code_object_id, record.pc.code_object_offset)),
        exec_mask: record.exec_mask,
        hardware_id: Some(record.hw_id),
        workgroup: Some([x, y, z]),
        wave_in_workgroup: Some(record.att_wave_in_group),
        ..PcSample::default()
    }
}

fn stochastic(record: Stochastic, memory_counters: u64) -> PcSample<'static> {
    let rocprofiler_dim3_t { x, y, z } = record.workgroup_id;
    let state = SampleState {
        issued: record.att_issue & ATT_SAMPLE_ISSUED != 0,
        instruction_type: (record.att_issue & ATT_SAMPLE_INSTRUCTION_TYPE) >> 1,
        stall_reason: (record.snapshot & ATT_SAMPLE_STALL_REASON) as u8,
        resident_waves: record.wave_count,
        snapshot: Some(record.snapshot),
        memory_counters: (record.flags & ATT_SAMPLE_HAS_MEMORY_COUNTERS != 0).then_some(memory_counters),
    };
    PcSample {
        time_ns: record.timestamp,
        dispatch_id: record.dispatch_id,
        correlation: known(record.correlation_id.internal),
        pc: Some((record.pc.code_object_id, record.pc.code_object_offset)),
        exec_mask: record.exec_mask,
        hardware_id: Some(record.hw_id),
        workgroup: Some([x, y, z]),
        wave_in_workgroup: Some(record.wave_in_group),
        state: Some(state),
        ..PcSample::default()
    }
}
