//! What a decoder gives for the trace of one shader engine. Both decoders speak these types.

use std::ops::ControlFlow;

use crate::{Category, Pc, Wave};

/// Where a decoder learns the code that ran.
pub trait Disassembly {
    /// The text (mnemonic first, branch offsets as raw numbers) and size in bytes of the
    /// instruction at `pc`, or `None` if it cannot be read.
    fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)>;
}

/// Takes a decoder's records in order. `Break` ends the decoding early.
pub type RecordSink<'a> = dyn FnMut(Record<'_>) -> ControlFlow<()> + 'a;

/// One delivery of a decoder: a record, or a batch of them.
#[derive(Debug)]
pub enum Record<'a> {
    /// The architecture's major version, 9 to 12. It comes first.
    GfxIp(u8),
    /// Wave starts and ends on all CUs.
    Occupancy(&'a [Occupancy]),
    /// Starts of waves that predate the trace, which belong before all earlier batches. Only a
    /// decoder that delivers occupancy before the trace's end gives these.
    EarlierOccupancy(&'a [Occupancy]),
    /// Counter samples.
    Counters(&'a [CounterSample]),
    /// A wave of the traced CU.
    Wave {
        /// The sink may swap it for a spent wave, whose buffers the decoder then reuses.
        wave: &'a mut Wave,
        /// What its instructions' `code` indexes. Within one trace this list only grows.
        pcs: &'a [Pc],
    },
    /// A notice of damage.
    Info(Info),
    /// A pipeline event.
    Event(Event),
    /// Values of `s_ttracedata`.
    ShaderData(&'a [ShaderData]),
    /// Readings of the constant-rate clock.
    Realtime(&'a [Realtime]),
    /// That clock's frequency in Hz.
    RealtimeFrequency(u64),
    /// Memory instructions of the SIMD beside the traced one.
    OtherSimd(&'a [OtherSimd]),
    /// A kernel launch.
    Dispatch(DispatchRecord),
}

/// A notice of damage, by the numbers of AMD's decoder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Info {
    /// The hardware dropped packets.
    DataLost = 1,
    /// A wave could not be followed through its code to the end.
    StitchIncomplete = 2,
    /// The trace ended before a wave did.
    WaveIncomplete = 3,
}

/// The start or end of a wave on any CU.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Occupancy {
    /// The kernel's entry point.
    pub pc: Pc,
    /// When.
    pub time: i64,
    /// As [`Wave::cu`].
    pub cu: u8,
    /// The SIMD.
    pub simd: u8,
    /// The wave slot.
    pub slot: u8,
    /// A start, not an end.
    pub start: bool,
    /// The micro engine of the launching queue.
    pub me_id: u8,
    /// The pipe of the launching queue.
    pub pipe_id: u8,
    /// Whether `workgroup_id` is valid.
    pub is_ext: bool,
    /// The workgroup's place in the CU.
    pub workgroup_id: u8,
    /// The cluster, on gfx1250.
    pub cluster_id: u8,
}

/// Four counters of one CU, counted since its previous sample.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CounterSample {
    /// When.
    pub time: i64,
    /// The counters `4 × bank` to `4 × bank + 3`.
    pub counts: [u16; 4],
    /// The CU.
    pub cu: u8,
    /// Which four counters.
    pub bank: u8,
}

impl CounterSample {
    /// Each count, after its counter's position among those asked for. A bank always has four, so the
    /// last bank can end in padding.
    pub fn values(&self) -> impl Iterator<Item = (usize, u16)> + use<> {
        (self.counts.len() * usize::from(self.bank)..).zip(self.counts)
    }
}

/// A pipeline event.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Event {
    /// When.
    pub time: i64,
    /// What happened, by the numbers of AMD's decoder.
    pub kind: u32,
    /// The queue's micro engine.
    pub me_id: u8,
    /// The queue's pipe.
    pub pipe_id: u8,
    /// Bit 0: per pipe. Bit 1: bottom of pipe.
    pub flags: u16,
    /// For a load or unload, the code object's id.
    pub payload: u64,
    /// Where in the trace, if the decoder says.
    pub byte_offset: u64,
}

impl Event {
    /// The running waves were saved, to make room for others.
    pub const SAVE_CONTEXT: u32 = 3;
    /// The hardware dropped packets.
    pub const PACKET_LOSS: u32 = 6;
    /// A code object was loaded.
    pub const CODE_OBJECT_LOAD: u32 = 7;
    /// A code object was unloaded.
    pub const CODE_OBJECT_UNLOAD: u32 = 8;
    /// A cluster barrier, on gfx1250.
    pub const CLUSTER_BARRIER: u32 = 14;
}

/// A value that a wave wrote with `s_ttracedata`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShaderData {
    /// When.
    pub time: i64,
    /// The value.
    pub value: u64,
    /// As [`Wave::cu`].
    pub cu: u8,
    /// The SIMD.
    pub simd: u8,
    /// The wave slot.
    pub slot: u8,
    /// Bit 0: an immediate. Bit 1: from the trap handler.
    pub flags: u8,
}

impl ShaderData {
    /// Whether the trap handler wrote it, and not the kernel.
    pub fn is_from_trap_handler(&self) -> bool {
        self.flags & 2 != 0
    }
}

/// The shader clock and the constant-rate clock at one moment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Realtime {
    /// The shader clock.
    pub shader_clock: i64,
    /// The constant-rate clock.
    pub realtime_clock: u64,
}

/// A memory instruction of the untraced SIMD that shares the memory pipes (gfx11 and later).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct OtherSimd {
    /// When.
    pub time: i64,
    /// How long it held the pipe.
    pub cycles: u16,
    /// As [`Wave::cu`].
    pub wgp: u8,
    /// Its kind.
    pub category: Category,
}

/// A kernel launch, as the trace's register writes show it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct DispatchRecord {
    /// When.
    pub time: i64,
    /// The queue's micro engine.
    pub me_id: u8,
    /// The queue's pipe.
    pub pipe_id: u8,
    /// SGPRs that the launch fills.
    pub user_sgprs: u16,
    /// Bit 0 and 1: scalar and vector cache invalidated. 2: context restore. 3: scratch. 4: realtime stamp.
    pub flags: u32,
    /// VGPRs allocated per lane.
    pub vgprs: u32,
    /// SGPRs allocated.
    pub sgprs: u32,
    /// LDS bytes per workgroup. Too low by 512/1280 for a gfx950 trace with an older header.
    pub lds_size: u32,
    /// The workgroup's size.
    pub thread_dim: [u32; 3],
    /// The address of the dispatch packet.
    pub packet_address: u64,
    /// Where in the trace, if the decoder says.
    pub byte_offset: u64,
    /// The kernel's entry point.
    pub entry: Pc,
}
