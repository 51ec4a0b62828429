//! The way out: finishes waves, and hands all records to the sink.

use std::mem::take;
use std::ops::ControlFlow;

use att_model::{Disassembly, Event, Info, Instruction, Record, RecordSink, StateSpan, Wave, WaveKey};

use crate::location::Location;
use crate::markers::Markers;
use crate::stitch::{Anchors, Stitcher};

/// `Break` means that the sink wants no more.
pub(crate) type Flow = ControlFlow<()>;

/// How many records of one kind are gathered before they are sent.
pub(crate) const BATCH: usize = 65_536;

/// The kinds and flags of [`Event`] that only this crate names.
pub(crate) mod event {
    pub const CS_PARTIAL_FLUSH: u32 = 1;
    pub const BOTTOM_OF_PIPE: u32 = 2;
    pub const SAVE_CONTEXT: u32 = 3;
    pub const CACHE_FLUSH: u32 = 5;
    pub const TRACE_STALL_BEGIN: u32 = 9;
    pub const TRACE_STALL_END: u32 = 10;
    pub const TRACE_FLUSH: u32 = 11;
    pub const POWER_STALL_BEGIN: u32 = 12;
    pub const POWER_STALL_END: u32 = 13;
    pub const CACHE_RINSE: u32 = 16;
    pub const COUNTER_SAMPLE: u32 = 17;

    pub const PER_PIPE: u16 = 1;
    pub const AT_BOTTOM_OF_PIPE: u16 = 2;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Batching {
    AsAmd,
    /// No list of records is held to the end.
    Streaming,
}

/// A wave whose instructions have no PCs yet.
#[derive(Debug)]
pub(crate) struct UnstitchedWave {
    /// It is `truncated` until its end token comes.
    pub wave: Wave,
    pub anchors: Anchors,
    /// It was saved or entered a trap handler (gfx9), which excuses a missing end.
    pub trapped: bool,
    /// As the header said when it began.
    pub omits_barrier_waits: bool,
}

impl UnstitchedWave {
    #[inline(always)]
    pub fn push(&mut self, instruction: Instruction) {
        let instructions = &mut self.wave.instructions;
        att_model::prefetch_after(instructions, instructions.len());
        instructions.push(instruction);
    }
}

pub(crate) struct Delivery<'a> {
    pub markers: Markers,
    batching: Batching,
    stitcher: Stitcher<'a>,
    sink: &'a mut RecordSink<'a>,
    /// The buffers of delivered waves, for the next ones.
    spare: Vec<(Vec<Instruction>, Vec<StateSpan>)>,
    sent_infos: Vec<Info>,
}

impl<'a> Delivery<'a> {
    pub fn new(
        gfxip: u8,
        batching: Batching,
        code: &'a mut dyn Disassembly,
        sink: &'a mut RecordSink<'a>,
    ) -> Self {
        Self {
            markers: Markers::default(),
            batching,
            stitcher: Stitcher::new(gfxip, code),
            sink,
            spare: Vec::new(),
            sent_infos: Vec::new(),
        }
    }

    pub fn lines_skipped(&self) -> u64 {
        self.stitcher.lines_skipped
    }

    pub fn send(&mut self, record: Record<'_>) -> Flow {
        (self.sink)(record)
    }

    /// Sends an event that belongs to no queue.
    pub fn event(&mut self, time: i64, kind: u32) -> Flow {
        self.send(Record::Event(Event { time, kind, ..Event::default() }))
    }

    /// Sends a batch, unless it is empty, and clears it.
    pub fn flush<T>(&mut self, batch: &mut Vec<T>, record: fn(&[T]) -> Record<'_>) -> Flow {
        if !batch.is_empty() {
            self.send(record(batch))?;
        }
        batch.clear();
        Flow::Continue(())
    }

    #[inline]
    pub fn flush_if_full<T>(&mut self, batch: &mut Vec<T>, record: fn(&[T]) -> Record<'_>) -> Flow {
        if batch.len() >= BATCH { self.flush(batch, record) } else { Flow::Continue(()) }
    }

    /// Whether a list that AMD's decoder would go on holding is to be sent now.
    pub fn is_due_early(&self, pending: usize) -> bool {
        self.batching == Batching::Streaming && pending >= BATCH
    }

    /// Sends it the first time only.
    fn send_once(&mut self, info: Info) -> Flow {
        if self.sent_infos.contains(&info) {
            return Flow::Continue(());
        }
        self.sent_infos.push(info);
        self.send(Record::Info(info))
    }

    /// A new wave, in the buffers of a spent one if there is any.
    pub fn open_wave(&mut self, at: Location, begin: i64) -> UnstitchedWave {
        let (mut instructions, mut timeline) = self.spare.pop().unwrap_or_default();
        instructions.clear();
        timeline.clear();
        let key = WaveKey { simd: at.simd, slot: at.slot, ..WaveKey::default() };
        let wave = Wave { key, cu: at.cu, truncated: true, begin, instructions, timeline, ..Wave::default() };
        UnstitchedWave { wave, anchors: Anchors::default(), trapped: false, omits_barrier_waits: false }
    }

    /// Gives a wave its PCs and sends it.
    pub fn wave(&mut self, unstitched: UnstitchedWave) -> Flow {
        let UnstitchedWave { mut wave, anchors, trapped, omits_barrier_waits } = unstitched;
        let mut anchors = anchors.into_list();
        anchors.iter_mut().for_each(|anchor| self.markers.relocate(&mut anchor.pc));
        let followed = self.stitcher.stitch(&mut wave, &anchors, omits_barrier_waits);
        let has_code_object = anchors.first().is_some_and(|anchor| anchor.pc.code_object != 0);
        if wave.truncated && !trapped {
            self.send_once(Info::WaveIncomplete)?;
        } else if !followed && has_code_object {
            self.send_once(Info::StitchIncomplete)?;
        }
        if wave.truncated {
            // AMD's decoder ends it four cycles after its last instruction, on every chip.
            wave.end = wave.instructions.iter().map(|last| last.end() + 4).fold(wave.end, i64::max);
        }
        (self.sink)(Record::Wave { wave: &mut wave, pcs: self.stitcher.pcs() })?;
        self.spare.push((take(&mut wave.instructions), take(&mut wave.timeline)));
        Flow::Continue(())
    }

    /// Sends the waves that the end of the data leaves, and then the closing records.
    pub fn close(&mut self, waves: impl Iterator<Item = UnstitchedWave>, data_lost: bool) -> Flow {
        for unstitched in waves {
            // No wave will be opened any more.
            self.spare.clear();
            self.wave(unstitched)?;
        }
        if data_lost {
            self.send_once(Info::DataLost)?;
        }
        match self.markers.realtime_frequency {
            0 => Flow::Continue(()),
            hertz => self.send(Record::RealtimeFrequency(hertz)),
        }
    }
}
