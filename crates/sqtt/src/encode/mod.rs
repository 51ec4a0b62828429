//! Writes traces token by token, for the demo and for tests. No GPU ever ran what it gives.
//!
//! An encoder has a clock. `at` moves it, and every other call writes its tokens at that time.
//! All registers and markers go through one queue. Values are cut to the width of their fields.

mod gfx9;
mod rdna;

use att_model::CodeObjectLoad;

pub use self::gfx9::{Gfx9Chip, Gfx9Encoder, Issue};
pub use self::rdna::RdnaEncoder;
use crate::bits::Halves;
pub use crate::gfx9::op::Gfx9Op;
pub use crate::location::Location;
use crate::markers::{self, part};
use crate::registers;

/// A kernel launch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Launch {
    /// The GPU address of the first instruction, a multiple of 256.
    pub entry_address: u64,
    /// The workgroup's size.
    pub workgroup: [u32; 3],
    /// Vector registers per lane; rounded up to 8.
    pub vgprs: u32,
    /// Scalar registers; rounded up to 16.
    pub sgprs: u32,
    /// Those among them that the launch fills.
    pub user_sgprs: u32,
    /// LDS per workgroup; rounded up to the chip's granule.
    pub lds_bytes: u32,
    /// The address of the dispatch packet.
    pub packet_address: u64,
}

impl Launch {
    fn register_writes(&self, lds_granule: u32) -> [(u32, u32); 9] {
        let (program, packet) = (Halves::of(self.entry_address >> 8), Halves::of(self.packet_address));
        let blocks = |count: u32, size| count.div_ceil(size).saturating_sub(1);
        [
            (registers::NUM_THREAD_X, self.workgroup[0]),
            (registers::NUM_THREAD_X + 1, self.workgroup[1]),
            (registers::NUM_THREAD_X + 2, self.workgroup[2]),
            (registers::PGM_LO, program.low),
            (registers::PGM_HI, program.high),
            (registers::PACKET_LOW, packet.low),
            (registers::PACKET_HIGH, packet.high),
            (
                registers::PGM_RSRC1,
                pack([(blocks(self.vgprs, 8), 0, 5), (blocks(self.sgprs, 16), 7, 9)]) as u32,
            ),
            (
                registers::PGM_RSRC2,
                pack([(self.user_sgprs, 1, 5), (self.lds_bytes.div_ceil(lds_granule), 15, 23)]) as u32,
            ),
        ]
    }
}

/// What the profiler announces in a trace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    /// Must come before all others, and before gfx9's realtime readings.
    Begin,
    /// The constant-rate clock's frequency in Hz, a multiple of 1000.
    RealtimeFrequency(u32),
    /// The cycles between two counter samples of a CU.
    CounterInterval(u32),
    /// A code object that was loaded before the trace began.
    Preloaded(CodeObjectLoad),
    /// A code object is loaded.
    Load(CodeObjectLoad),
    /// The code object with this id is unloaded.
    Unload(u64),
}

impl Marker {
    /// The words to write to USERDATA_2.
    fn words(self) -> Vec<u32> {
        const VERSION: u32 = 524_801;
        const UNLOADS: u32 = 0b01;
        const PRELOADED: u32 = 0b10;
        let setting = |which: u32, value: u32| vec![value << 12 | which << 8 | markers::OPCODE_SETTING];
        match self {
            Self::Begin => vec![markers::MAGIC, VERSION],
            Self::RealtimeFrequency(hertz) => setting(markers::SETTING_KILOHERTZ, hertz / 1000),
            Self::CounterInterval(cycles) => setting(markers::SETTING_COUNTER_INTERVAL, cycles),
            Self::Preloaded(load) => code_object_words(load.id, Some(load), PRELOADED),
            Self::Load(load) => code_object_words(load.id, Some(load), 0),
            Self::Unload(id) => code_object_words(id, None, UNLOADS),
        }
    }
}

fn code_object_words(id: u64, load: Option<CodeObjectLoad>, flags: u32) -> Vec<u32> {
    let mut words = Vec::new();
    let mut add = |part: u32, word| words.extend([part << 8 | markers::OPCODE_CODE_OBJECT, word]);
    if let Some(load) = load {
        let (address, size) = (Halves::of(load.address), Halves::of(load.size));
        add(part::ADDRESS_LOW, address.low);
        add(part::ADDRESS_HIGH, address.high);
        add(part::SIZE_LOW, size.low);
        add(part::SIZE_HIGH, size.high);
    }
    if id < 1 << 30 {
        add(part::TAIL, (id as u32) << 2 | flags);
    } else {
        add(part::ID_LOW, Halves::of(id).low);
        add(part::ID_HIGH, Halves::of(id).high);
        add(part::TAIL, flags);
    }
    words
}

/// Puts each value into its bits, given as the first and the last.
fn pack<T: Into<u64>, const N: usize>(fields: [(T, u32, u32); N]) -> u64 {
    let placed =
        fields.map(|(value, first, last)| (value.into() & (u64::MAX >> (63 - last + first))) << first);
    placed.into_iter().fold(0, |word, field| word | field)
}
