//! Listings to stitch against, traces to start from, and a decoding kept whole.

use std::collections::HashMap;
use std::ops::ControlFlow;

use att_model::{
    Category, CodeObjectLoad, CounterSample, Disassembly, DispatchRecord, Event, Info, Occupancy, OtherSimd,
    Pc, Realtime, Record, ShaderData, Wave,
};
use att_sqtt::Outcome;
use att_sqtt::encode::{Gfx9Chip, Gfx9Encoder, Gfx9Op, Issue, Launch, Location, Marker, RdnaEncoder};
use proptest::test_runner::{Config, RngSeed};

/// The code object of the test kernels, which begin at its address 0.
pub const OBJECT: CodeObjectLoad = CodeObjectLoad { id: 7, address: 0x7F00_0000_0000, size: 0x1_0000 };
/// Slot 0 of the traced SIMD.
pub const HOME: Location = Location { cu: 1, simd: 0, slot: 0 };

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() }
}

pub fn launch() -> Launch {
    Launch { entry_address: OBJECT.address, ..Launch::default() }
}

/// A gfx9 trace in which a wave has started at [`HOME`] at time 2000.
pub fn gfx9_wave() -> Gfx9Encoder {
    let mut trace = Gfx9Encoder::new(Gfx9Chip::Gfx942, 0, HOME.cu);
    trace.marker(Marker::Begin).marker(Marker::Load(OBJECT)).dispatch(&launch()).at(2000).wave_start(HOME, 0);
    trace
}

/// Lets the wave at [`HOME`] run one instruction of four cycles.
pub fn run(trace: &mut Gfx9Encoder, time: i64, op: Gfx9Op) -> &mut Gfx9Encoder {
    trace.at(time).issue(0, &[(0, Issue::Issued)]).inst(0, 0, op)
}

/// An RDNA trace in which a wave has started at [`HOME`] at time 100.
pub fn rdna_wave(gfxip: u8) -> RdnaEncoder {
    let mut trace = RdnaEncoder::new(gfxip, HOME.cu, HOME.simd);
    trace.marker(Marker::Begin).marker(Marker::Load(OBJECT)).dispatch(&launch()).at(100).wave_start(HOME, 32);
    trace
}

/// The text and size of each readable instruction.
#[derive(Debug, Clone, Default)]
pub struct Listing(pub HashMap<Pc, (String, u32)>);

impl Listing {
    /// Lines of four bytes at the start of [`OBJECT`].
    pub fn of(lines: &[&str]) -> Self {
        let pcs = (0..).map(|line| Pc::new(OBJECT.id, 4 * line));
        Self(pcs.zip(lines.iter().map(|&text| (text.to_owned(), 4))).collect())
    }
}

impl Disassembly for Listing {
    fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)> {
        self.0.get(&pc).map(|(text, size)| (text.as_str(), *size))
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Decoded {
    pub outcome: Outcome,
    pub waves: Vec<Wave>,
    pub pcs: Vec<Pc>,
    pub infos: Vec<Info>,
    pub events: Vec<Event>,
    pub dispatches: Vec<DispatchRecord>,
    pub occupancy: Vec<Occupancy>,
    pub counters: Vec<CounterSample>,
    pub shader_data: Vec<ShaderData>,
    pub realtime: Vec<Realtime>,
    pub frequency: Option<u64>,
    pub other_simd: Vec<OtherSimd>,
}

impl Decoded {
    pub fn add(&mut self, record: Record<'_>) -> ControlFlow<()> {
        match record {
            Record::GfxIp(_) => {}
            Record::Occupancy(batch) => self.occupancy.extend(batch),
            Record::EarlierOccupancy(batch) => drop(self.occupancy.splice(..0, batch.iter().copied())),
            Record::Counters(batch) => self.counters.extend(batch),
            Record::Wave { wave, pcs } => {
                self.waves.push(wave.clone());
                self.pcs = pcs.to_vec();
            }
            Record::Info(info) => self.infos.push(info),
            Record::Event(event) => self.events.push(event),
            Record::ShaderData(batch) => self.shader_data.extend(batch),
            Record::Realtime(batch) => self.realtime.extend(batch),
            Record::RealtimeFrequency(hertz) => self.frequency = Some(hertz),
            Record::OtherSimd(batch) => self.other_simd.extend(batch),
            Record::Dispatch(dispatch) => self.dispatches.push(dispatch),
        }
        ControlFlow::Continue(())
    }

    /// The line of each instruction of a wave; -1 for none.
    pub fn lines(&self, wave: usize) -> Vec<i64> {
        let codes = self.waves[wave].instructions.iter().map(|instruction| instruction.code.get());
        codes.map(|code| code.map_or(-1, |code| self.pcs[code].address as i64 / 4)).collect()
    }

    /// The category, time, stall and duration of each instruction of the first wave.
    pub fn timings(&self) -> Vec<(Category, i64, u32, i32)> {
        self.waves[0]
            .instructions
            .iter()
            .map(|each| (each.category, each.time, each.stall, each.duration))
            .collect()
    }

    /// The first wave's timeline.
    pub fn states(&self) -> Vec<(&'static str, i32)> {
        self.waves[0].timeline.iter().map(|span| (span.state.name(), span.duration)).collect()
    }

    /// The time, slot and `start` of each occupancy record.
    pub fn starts_and_ends(&self) -> Vec<(i64, u8, bool)> {
        self.occupancy.iter().map(|record| (record.time, record.slot, record.start)).collect()
    }
}

pub fn decode(bytes: &[u8], code: &[&str]) -> Decoded {
    let mut decoded = Decoded::default();
    decoded.outcome = att_sqtt::decode(bytes, &mut Listing::of(code), &mut |record| decoded.add(record));
    decoded
}
