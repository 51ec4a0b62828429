//! Records in the layouts of AMD's library.

use std::ffi::c_void;
use std::ptr;

use att_model::{
    CounterSample, DispatchRecord, Event, Instruction, Occupancy, OtherSimd, Pc, Realtime, Record,
    ShaderData, Wave,
};
use att_sys::decoder::*;

use crate::Release;

/// The caller's record callback.
pub(crate) struct Receiver {
    pub callback: rocprof_trace_decoder_trace_callback_t,
    pub data: *mut c_void,
    pub release: Release,
}

impl Receiver {
    pub fn send(&self, record: Record<'_>) {
        let is_old = self.release == Release::V0_1_6;
        match record {
            Record::GfxIp(major) => {
                self.call(
                    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_GFXIP,
                    ptr::without_provenance_mut(major.into()),
                    0,
                );
                if is_old {
                    // As long as an event, for a caller that mistakes it for one.
                    let text = *b"a debug record, which is no event at all";
                    self.batch(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_EVENT, [text]);
                }
            }
            Record::Occupancy(batch) | Record::EarlierOccupancy(batch) => {
                let records = batch.iter().map(|record| occupancy(record, is_old));
                self.batch(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY, records);
            }
            Record::Counters(batch) => {
                self.batch(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_PERFEVENT, batch.iter().map(counters));
            }
            Record::Wave { wave, pcs } => self.wave(wave, pcs),
            Record::Info(info) => self.batch(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO, [info as u32]),
            Record::Event(_) | Record::Dispatch(_) if is_old => {}
            Record::Event(record) => {
                self.batch(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_EVENT, [event(record)])
            }
            Record::Dispatch(record) => {
                self.batch(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_DISPATCH, [dispatch(record)]);
            }
            Record::ShaderData(batch) => {
                self.batch(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_SHADERDATA, batch.iter().map(shader_data));
            }
            Record::Realtime(batch) => {
                self.batch(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REALTIME, batch.iter().map(realtime));
            }
            Record::RealtimeFrequency(hertz) => {
                self.batch(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_RT_FREQUENCY, [hertz]);
            }
            Record::OtherSimd(batch) => {
                self.batch(
                    ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INST_OTHER_SIMD,
                    batch.iter().map(other_simd),
                );
            }
        }
    }

    fn call(&self, kind: u32, records: *mut c_void, count: usize) {
        if let Some(callback) = self.callback {
            // SAFETY: `records` is what the header promises for that kind, and `data` came with the callback.
            unsafe { callback(kind, records, count as u64, self.data) };
        }
    }

    fn batch<T>(&self, kind: u32, records: impl IntoIterator<Item = T>) {
        let mut records = Vec::from_iter(records);
        self.call(kind, records.as_mut_ptr().cast(), records.len());
    }

    fn wave(&self, wave: &Wave, pcs: &[Pc]) {
        let mut instructions: Vec<_> = wave.instructions.iter().map(|each| instruction(each, pcs)).collect();
        let mut timeline =
            Vec::from_iter(wave.timeline.iter().map(|span| rocprofiler_thread_trace_decoder_wave_state_t {
                type_: span.state.0.into(),
                duration: span.duration,
            }));
        let mut record = rocprofiler_thread_trace_decoder_wave_t {
            cu: wave.cu,
            simd: wave.key.simd,
            wave_id: wave.key.slot,
            contexts: wave.contexts,
            begin_time: wave.begin,
            end_time: wave.end,
            timeline_size: timeline.len() as u64,
            instructions_size: instructions.len() as u64,
            timeline_array: array(&mut timeline),
            instructions_array: array(&mut instructions),
            ..Default::default()
        };
        if self.release == Release::V0_2_0 {
            (record.dispatcher, record.workgroup_id) = (wave.dispatcher, wave.workgroup_id);
            record.size = size_of_val(&record) as u64;
        }
        self.batch(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE, [record]);
    }
}

/// Null if empty, as an empty C++ vector's is.
fn array<T>(items: &mut [T]) -> *mut T {
    if items.is_empty() { ptr::null_mut() } else { items.as_mut_ptr() }
}

pub(crate) fn pc(pc: Pc) -> rocprofiler_thread_trace_decoder_pc_t {
    rocprofiler_thread_trace_decoder_pc_t { address: pc.address, code_object_id: pc.code_object }
}

fn instruction(instruction: &Instruction, pcs: &[Pc]) -> rocprofiler_thread_trace_decoder_inst_t {
    rocprofiler_thread_trace_decoder_inst_t {
        att_bits: instruction.stall << 8 | u32::from(instruction.category.0),
        duration: instruction.duration,
        time: instruction.time,
        pc: pc(instruction.code.get().map_or(Pc::NULL, |index| pcs[index])),
    }
}

fn occupancy(record: &Occupancy, is_old: bool) -> rocprofiler_thread_trace_decoder_occupancy_t {
    let newer = [(record.me_id, 1), (record.pipe_id, 4), (record.is_ext.into(), 8), (record.workgroup_id, 9)];
    let newer: u32 = newer.iter().map(|&(value, shift)| u32::from(value) << shift).sum();
    rocprofiler_thread_trace_decoder_occupancy_t {
        pc: pc(record.pc),
        time: record.time as u64,
        reserved: 0,
        cu: record.cu,
        simd: record.simd,
        wave_id: record.slot,
        att_bits: u32::from(record.start) | if is_old { 0 } else { newer },
    }
}

fn counters(record: &CounterSample) -> rocprofiler_thread_trace_decoder_perfevent_t {
    let CounterSample { time, counts: [events0, events1, events2, events3], cu, bank } = *record;
    rocprofiler_thread_trace_decoder_perfevent_t { time, events0, events1, events2, events3, CU: cu, bank }
}

fn event(record: Event) -> rocprofiler_thread_trace_decoder_event_t {
    let Event { time, kind, me_id, pipe_id, flags, payload, byte_offset } = record;
    let size = size_of::<rocprofiler_thread_trace_decoder_event_t>() as u64;
    rocprofiler_thread_trace_decoder_event_t {
        size,
        time,
        type_: kind,
        me_id,
        pipe_id,
        flags,
        payload,
        byte_offset,
    }
}

fn shader_data(record: &ShaderData) -> rocprofiler_thread_trace_decoder_shaderdata_t {
    let ShaderData { time, value, cu, simd, slot, flags } = *record;
    rocprofiler_thread_trace_decoder_shaderdata_t { time, value, cu, simd, wave_id: slot, flags, reserved: 0 }
}

fn realtime(record: &Realtime) -> rocprofiler_thread_trace_decoder_realtime_t {
    let Realtime { shader_clock, realtime_clock } = *record;
    rocprofiler_thread_trace_decoder_realtime_t { shader_clock, realtime_clock, reserved: 0 }
}

fn other_simd(record: &OtherSimd) -> rocprofiler_thread_trace_decoder_inst_other_simd_t {
    let OtherSimd { time, cycles, wgp, category } = *record;
    let size = size_of::<rocprofiler_thread_trace_decoder_inst_other_simd_t>() as u64;
    rocprofiler_thread_trace_decoder_inst_other_simd_t { size, time, cycles, wgp, category: category.0 }
}

fn dispatch(record: DispatchRecord) -> rocprofiler_thread_trace_decoder_dispatch_t {
    rocprofiler_thread_trace_decoder_dispatch_t {
        size: size_of::<rocprofiler_thread_trace_decoder_dispatch_t>() as u64,
        time: record.time,
        me_id: record.me_id,
        pipe_id: record.pipe_id,
        user_sgprs: record.user_sgprs,
        flags: record.flags as i32,
        vgprs: record.vgprs,
        sgprs: record.sgprs,
        lds_size: record.lds_size,
        thread_dim_x: record.thread_dim[0],
        thread_dim_y: record.thread_dim[1],
        thread_dim_z: record.thread_dim[2],
        dispatch_pkt_addr: record.packet_address,
        byte_offset: record.byte_offset,
        entry_point: pc(record.entry),
    }
}
