//! The way out of the token readers, for records and for waves that have ended.

use std::ops::ControlFlow;

use att_model::{Event, Info, Record, Spares};

use crate::location::Location;
use crate::markers::Markers;
use crate::piece::Resources;
use crate::unstitched::{Open, UnstitchedWave};

/// `Break` means that the sink wants no more.
pub(crate) type Flow = ControlFlow<()>;

/// How many records of one kind are gathered before they are sent.
pub(crate) const BATCH: usize = 65_536;

/// After so many bytes of a trace, the long waves are packed.
const PACKING_INTERVAL: usize = 32 << 10;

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

#[derive(Clone, Copy)]
pub(crate) enum Mode<'a> {
    AsAmd,
    /// No list of records is held to the end.
    Streaming,
    /// Nor are very long waves held whole.
    InPieces(Resources<'a>),
}

/// Takes what the tokens give, in order.
pub(crate) trait Output {
    /// Any record but a wave.
    fn record(&mut self, record: Record<'_>) -> Flow;

    fn wave(&mut self, unstitched: UnstitchedWave) -> Flow;
}

pub(crate) struct Delivery<'a> {
    pub markers: Markers,
    mode: Mode<'a>,
    output: &'a mut dyn Output,
    spares: &'a Spares,
    /// The offset in the trace at which long waves are packed next.
    next_packing: usize,
    /// The open waves have once been too long to be held whole.
    packs: bool,
}

impl<'a> Delivery<'a> {
    pub fn new(mode: Mode<'a>, output: &'a mut dyn Output, spares: &'a Spares) -> Self {
        Self {
            markers: Markers::default(),
            mode,
            output,
            spares,
            next_packing: PACKING_INTERVAL,
            packs: false,
        }
    }

    pub fn send(&mut self, record: Record<'_>) -> Flow {
        self.output.record(record)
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
        !matches!(self.mode, Mode::AsAmd) && pending >= BATCH
    }

    /// How many threads may be started to read the tokens.
    pub fn more_threads(&self) -> usize {
        if let Mode::InPieces(resources) = self.mode { resources.more_threads } else { 0 }
    }

    /// Notes that the trace is read up to `offset`. Now and then, it packs the long ones among the open waves.
    #[inline]
    pub fn progress<'w, W: Open + 'w>(&mut self, offset: usize, waves: impl Iterator<Item = &'w mut W>) {
        if offset >= self.next_packing {
            self.next_packing = offset + PACKING_INTERVAL;
            self.pack(offset, waves.map(|wave| wave as &mut dyn Open).collect());
        }
    }

    fn pack(&mut self, offset: usize, waves: Vec<&mut (dyn Open + '_)>) {
        let Mode::InPieces(resources) = self.mode else { return };
        (resources.on_progress)(offset);
        self.packs |= waves.iter().map(|wave| wave.len()).sum::<usize>() > resources.most_unpacked;
        if self.packs {
            waves.into_iter().for_each(|wave| wave.pack(resources.store));
        }
    }

    pub fn open_wave(&mut self, at: Location, begin: i64) -> UnstitchedWave {
        let with_states = !matches!(self.mode, Mode::InPieces(Resources { with_states: false, .. }));
        UnstitchedWave { with_states, ..UnstitchedWave::new(at, begin, self.spares.take()) }
    }

    pub fn wave(&mut self, mut unstitched: UnstitchedWave) -> Flow {
        unstitched.anchors.list.iter_mut().for_each(|anchor| self.markers.relocate(&mut anchor.pc));
        self.output.wave(unstitched)
    }

    /// Sends the waves that the end of the data leaves, and then the closing records.
    pub fn close(&mut self, waves: impl Iterator<Item = UnstitchedWave>, data_lost: bool) -> Flow {
        for unstitched in waves {
            self.wave(unstitched)?;
            // No wave will be opened any more.
            drop(self.spares.take());
        }
        if data_lost {
            self.send(Record::Info(Info::DataLost))?;
        }
        match self.markers.realtime_frequency {
            0 => Flow::Continue(()),
            hertz => self.send(Record::RealtimeFrequency(hertz)),
        }
    }
}
