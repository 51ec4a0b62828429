//! The records of AMD's library, as those of the model.

use att_model::{
    Category, CodeIndex, CounterSample, Disassembly, DispatchRecord, Event, Info, Instruction, Occupancy,
    OtherSimd, Pc, Realtime, Record, RecordSink, ShaderData, StateSpan, WaveKey, WaveState,
};
use att_sys::decoder as amd;
use rustc_hash::FxHashMap;

/// The other side of the library's callbacks.
pub(super) trait Host {
    /// The text and size of an instruction.
    fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)>;

    /// An array of records in the library's layout.
    fn records(&mut self, kind: Kind, bytes: &[u8]);
}

pub(super) type Wave = amd::rocprofiler_thread_trace_decoder_wave_t;

/// What an array of records holds. A wave comes as its timeline, its instructions, and then itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    GfxIp,
    Occupancy,
    Counters,
    Wave,
    Info,
    Event,
    ShaderData,
    Realtime,
    Frequency,
    OtherSimd,
    Dispatch,
    Timeline,
    Instructions,
}

impl Kind {
    /// By number. The first eleven are the library's record types.
    pub const ALL: [Self; 13] = {
        use Kind::*;
        [
            GfxIp,
            Occupancy,
            Counters,
            Wave,
            Info,
            Event,
            ShaderData,
            Realtime,
            Frequency,
            OtherSimd,
            Dispatch,
            Timeline,
            Instructions,
        ]
    };

    pub fn from_library(kind: amd::rocprofiler_thread_trace_decoder_record_type_t) -> Option<Self> {
        Self::ALL[..=Self::Dispatch as usize].get(kind as usize).copied()
    }

    pub fn states_its_size(self) -> bool {
        matches!(self, Self::Event | Self::OtherSimd | Self::Dispatch)
    }

    pub fn record_size(self) -> usize {
        match self {
            Self::GfxIp => 1,
            Self::Occupancy => size_of::<amd::rocprofiler_thread_trace_decoder_occupancy_t>(),
            Self::Counters => size_of::<amd::rocprofiler_thread_trace_decoder_perfevent_t>(),
            Self::Wave => size_of::<Wave>(),
            Self::Info => size_of::<amd::rocprofiler_thread_trace_decoder_info_t>(),
            Self::Event => size_of::<amd::rocprofiler_thread_trace_decoder_event_t>(),
            Self::ShaderData => size_of::<amd::rocprofiler_thread_trace_decoder_shaderdata_t>(),
            Self::Realtime => size_of::<amd::rocprofiler_thread_trace_decoder_realtime_t>(),
            Self::Frequency => size_of::<u64>(),
            Self::OtherSimd => size_of::<amd::rocprofiler_thread_trace_decoder_inst_other_simd_t>(),
            Self::Dispatch => size_of::<amd::rocprofiler_thread_trace_decoder_dispatch_t>(),
            Self::Timeline => size_of::<amd::rocprofiler_thread_trace_decoder_wave_state_t>(),
            Self::Instructions => size_of::<amd::rocprofiler_thread_trace_decoder_inst_t>(),
        }
    }
}

/// The values in `bytes`. Only for the library's records and integers, which take any bit pattern.
fn each<T: Copy>(bytes: &[u8]) -> impl Iterator<Item = T> {
    // SAFETY: each chunk has the size of a `T`, and any bytes are a valid `T`.
    bytes.chunks_exact(size_of::<T>()).map(|record| unsafe { record.as_ptr().cast::<T>().read_unaligned() })
}

fn all<T: Copy, Ours>(bytes: &[u8], convert: fn(T) -> Ours) -> Vec<Ours> {
    each(bytes).map(convert).collect()
}

pub(super) fn pc(pc: amd::rocprofiler_thread_trace_decoder_pc_t) -> Pc {
    Pc::new(pc.code_object_id, pc.address)
}

/// Numbers PCs as they are met.
#[derive(Default)]
struct PcTable {
    pcs: Vec<Pc>,
    indices: FxHashMap<Pc, u32>,
    previous: u32,
}

impl PcTable {
    #[inline]
    fn index(&mut self, pc: Pc) -> CodeIndex {
        // Code mostly runs on in the order in which it was first met, which spares the hashing.
        if self.pcs.get(self.previous as usize + 1) == Some(&pc) {
            self.previous += 1;
        } else if pc == Pc::NULL {
            return CodeIndex::NONE;
        } else {
            self.previous = *self.indices.entry(pc).or_insert_with(|| {
                self.pcs.push(pc);
                self.pcs.len() as u32 - 1
            });
        }
        CodeIndex(self.previous)
    }
}

/// Joins the library's callbacks to a [`Disassembly`] and a [`RecordSink`].
pub(super) struct Translator<'a, 'sink> {
    code: &'a mut dyn Disassembly,
    sink: &'a mut RecordSink<'sink>,
    has_events: bool,
    wave: att_model::Wave,
    table: PcTable,
    /// The sink wants no more.
    pub stopped: bool,
}

impl<'a, 'sink> Translator<'a, 'sink> {
    pub fn new(code: &'a mut dyn Disassembly, sink: &'a mut RecordSink<'sink>, has_events: bool) -> Self {
        Self { code, sink, has_events, wave: Default::default(), table: PcTable::default(), stopped: false }
    }

    fn send(&mut self, record: Record<'_>) {
        self.stopped = self.stopped || (self.sink)(record).is_break();
    }

    fn add_instructions(&mut self, bytes: &[u8]) {
        self.wave.instructions.extend(each(bytes).map(
            |record: amd::rocprofiler_thread_trace_decoder_inst_t| Instruction {
                time: record.time,
                duration: record.duration,
                stall: record.att_bits >> 8,
                code: self.table.index(pc(record.pc)),
                category: Category(record.att_bits as u8),
            },
        ));
    }

    fn finish_wave(&mut self, record: Wave) {
        let Wave {
            cu,
            simd,
            wave_id: slot,
            contexts,
            dispatcher,
            workgroup_id,
            cluster_id,
            begin_time: begin,
            end_time: end,
            ..
        } = record;
        let key = WaveKey { simd, slot, ..WaveKey::default() };
        let parts = std::mem::take(&mut self.wave);
        self.wave = att_model::Wave {
            key,
            cu,
            contexts,
            dispatcher,
            workgroup_id,
            cluster_id,
            truncated: false,
            begin,
            end,
            ..parts
        };
        self.stopped = (self.sink)(Record::Wave { wave: &mut self.wave, pcs: &self.table.pcs }).is_break();
        self.wave.instructions.clear();
        self.wave.timeline.clear();
    }
}

impl Host for Translator<'_, '_> {
    fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)> {
        self.code.instruction(pc)
    }

    fn records(&mut self, kind: Kind, bytes: &[u8]) {
        match kind {
            _ if self.stopped || bytes.is_empty() => {}
            Kind::GfxIp => self.send(Record::GfxIp(bytes[0])),
            Kind::Occupancy => self.send(Record::Occupancy(&all(bytes, occupancy))),
            Kind::Counters => self.send(Record::Counters(&all(bytes, counter_sample))),
            Kind::Timeline => self.wave.timeline.extend(each(bytes).map(state_span)),
            Kind::Instructions => self.add_instructions(bytes),
            Kind::Wave => each(bytes).for_each(|wave| self.finish_wave(wave)),
            Kind::Info => each(bytes).filter_map(info).for_each(|info| self.send(Record::Info(info))),
            Kind::Event if self.has_events => {
                each(bytes).for_each(|record| self.send(Record::Event(event(record))))
            }
            Kind::Event => {}
            Kind::ShaderData => self.send(Record::ShaderData(&all(bytes, shader_data))),
            Kind::Realtime => self.send(Record::Realtime(&all(bytes, realtime))),
            Kind::Frequency => each(bytes).for_each(|hertz| self.send(Record::RealtimeFrequency(hertz))),
            Kind::OtherSimd => self.send(Record::OtherSimd(&all(bytes, other_simd))),
            Kind::Dispatch => each(bytes).for_each(|record| self.send(Record::Dispatch(dispatch(record)))),
        }
    }
}

fn info(number: u32) -> Option<Info> {
    [Info::DataLost, Info::StitchIncomplete, Info::WaveIncomplete]
        .into_iter()
        .find(|info| *info as u32 == number)
}

fn state_span(record: amd::rocprofiler_thread_trace_decoder_wave_state_t) -> StateSpan {
    StateSpan { state: WaveState(record.type_ as u8), duration: record.duration }
}

fn occupancy(record: amd::rocprofiler_thread_trace_decoder_occupancy_t) -> Occupancy {
    let bits = |first: u32, count: u32| (record.att_bits >> first & ((1 << count) - 1)) as u8;
    Occupancy {
        pc: pc(record.pc),
        time: record.time as i64,
        cu: record.cu,
        simd: record.simd,
        slot: record.wave_id,
        start: bits(0, 1) == 1,
        me_id: bits(1, 3),
        pipe_id: bits(4, 4),
        is_ext: bits(8, 1) == 1,
        workgroup_id: bits(9, 7),
        cluster_id: bits(16, 5),
    }
}

fn counter_sample(record: amd::rocprofiler_thread_trace_decoder_perfevent_t) -> CounterSample {
    let counts = [record.events0, record.events1, record.events2, record.events3];
    CounterSample { time: record.time, counts, cu: record.CU, bank: record.bank }
}

fn event(record: amd::rocprofiler_thread_trace_decoder_event_t) -> Event {
    let amd::rocprofiler_thread_trace_decoder_event_t {
        time,
        type_: kind,
        me_id,
        pipe_id,
        flags,
        payload,
        byte_offset,
        ..
    } = record;
    Event { time, kind, me_id, pipe_id, flags, payload, byte_offset }
}

fn shader_data(record: amd::rocprofiler_thread_trace_decoder_shaderdata_t) -> ShaderData {
    ShaderData {
        time: record.time,
        value: record.value,
        cu: record.cu,
        simd: record.simd,
        slot: record.wave_id,
        flags: record.flags,
    }
}

fn realtime(record: amd::rocprofiler_thread_trace_decoder_realtime_t) -> Realtime {
    Realtime { shader_clock: record.shader_clock, realtime_clock: record.realtime_clock }
}

fn other_simd(record: amd::rocprofiler_thread_trace_decoder_inst_other_simd_t) -> OtherSimd {
    OtherSimd {
        time: record.time,
        cycles: record.cycles,
        wgp: record.wgp,
        category: Category(record.category),
    }
}

fn dispatch(record: amd::rocprofiler_thread_trace_decoder_dispatch_t) -> DispatchRecord {
    DispatchRecord {
        time: record.time,
        me_id: record.me_id,
        pipe_id: record.pipe_id,
        user_sgprs: record.user_sgprs,
        flags: record.flags as u32,
        vgprs: record.vgprs,
        sgprs: record.sgprs,
        lds_size: record.lds_size,
        thread_dim: [record.thread_dim_x, record.thread_dim_y, record.thread_dim_z],
        packet_address: record.dispatch_pkt_addr,
        byte_offset: record.byte_offset,
        entry: pc(record.entry_point),
    }
}
