//! Wave starts and ends: occupancy for the whole shader engine, and the waves of the traced SIMD.

use att_model::{Occupancy, Pc};
use rustc_hash::FxHashMap;

use super::wave::OpenWave;
use crate::Header;
use crate::bits::Bits;
use crate::delivery::{Delivery, Flow};
use crate::location::Location;
use crate::occupancy::OccupancyLog;
use crate::queue::Queue;
use crate::unstitched::UnstitchedWave;

const SLOTS: usize = 32;

/// The location whose shader array is at bit `first`, with the SIMD and the WGP after it, and the slot at bit `slot`.
pub(super) fn location(token: u64, gfxip: u8, first: u32, slot: u32) -> Location {
    let wgp = token.small(first + 3..=first + if gfxip == 12 { 6 } else { 5 });
    let cu = token.small(first..=first) << 7 | wgp;
    Location { cu, simd: token.small(first + 1..=first + 2), slot: token.small(slot..=slot + 4) }
}

/// What a WAVE_START token starts.
#[derive(Clone, Copy)]
enum Purpose {
    Launch,
    ContextSave,
    ContextRestore,
    Other,
}

impl Purpose {
    /// The field counts a launch's lanes, so the codes for the rest lie above 64.
    fn of(count: u8) -> Self {
        match count {
            66 | 67 | 70 | 71 => Self::ContextSave,
            68 | 69 | 72..=75 => Self::ContextRestore,
            76..=89 => Self::Other,
            _ => Self::Launch,
        }
    }
}

/// A WAVE_START token, of either length.
pub(super) struct WaveStart {
    time: i64,
    at: Location,
    pub queue: Queue,
    purpose: Purpose,
    workgroup: Option<u8>,
}

impl WaveStart {
    pub fn read(time: i64, token: u64, gfxip: u8, extended: bool) -> Self {
        let (slot, pipe) = if gfxip == 12 { (15, 20) } else { (13, 21) };
        Self {
            time,
            at: location(token, gfxip, 7, slot),
            queue: Queue { me: token.flag(pipe + 2).into(), pipe: token.small(pipe..=pipe + 1) },
            purpose: Purpose::of(token.small(25..=31)),
            workgroup: (extended && gfxip == 12 && !token.flag(32)).then(|| token.small(33..=37)),
        }
    }

    fn record(&self, start: bool, pc: Pc) -> Occupancy {
        Occupancy {
            start,
            me_id: self.queue.me,
            pipe_id: self.queue.pipe,
            is_ext: self.workgroup.is_some(),
            workgroup_id: self.workgroup.unwrap_or(0),
            ..self.at.end_record(self.time, pc)
        }
    }
}

#[derive(Default)]
pub(super) struct WaveSlots {
    /// The newest wave of each slot. It stays after its end, as a PC token can still come for it.
    pub newest: [Option<OpenWave>; SLOTS],
    /// The older waves of each slot, which could not be delivered when it was reused.
    older: [Vec<OpenWave>; SLOTS],
    pub occupancy: OccupancyLog,
    /// The entry points of the waves whose contexts are saved.
    saved: FxHashMap<Location, Pc>,
}

fn is_traced(at: Location, header: &Header) -> bool {
    at.cu == header.target_cu && Some(at.simd) == header.target_simd
}

impl WaveSlots {
    /// After a loss, a launch also ends whatever ran at its location.
    pub fn start(
        &mut self,
        start: &WaveStart,
        entry: Pc,
        header: &Header,
        after_loss: bool,
        out: &mut Delivery<'_>,
    ) -> Flow {
        match start.purpose {
            Purpose::ContextSave => self.save(start, header),
            Purpose::ContextRestore => self.restore(start, header, out),
            Purpose::Other => {}
            Purpose::Launch => {
                if self.occupancy.running.insert(start.at, entry).is_some() && after_loss {
                    self.occupancy.pending.push(start.at.end_record(start.time - 1, Pc::NULL));
                }
                self.occupancy.pending.push(start.record(true, entry));
                self.occupancy.flush_if_full(header.double_buffered, out)?;
                if is_traced(start.at, header) {
                    self.deliver_ended(start.at.slot.into(), out)?;
                    self.open(start, header, out).unstitched.anchors.enter(entry);
                }
            }
        }
        Flow::Continue(())
    }

    fn deliver_ended(&mut self, slot: usize, out: &mut Delivery<'_>) -> Flow {
        while let Some(wave) = self.newest[slot].take_if(|wave| wave.has_ended()) {
            self.newest[slot] = self.older[slot].pop();
            out.wave(wave.into_unstitched())?;
        }
        Flow::Continue(())
    }

    fn open(&mut self, start: &WaveStart, header: &Header, out: &mut Delivery<'_>) -> &mut OpenWave {
        let mut unstitched = out.open_wave(start.at, start.time);
        unstitched.wave.dispatcher = start.queue.dispatcher();
        unstitched.wave.workgroup_id = start.workgroup.unwrap_or(0);
        unstitched.omits_barrier_waits = header.omits_barrier_waits();
        let slot = usize::from(start.at.slot);
        self.older[slot].extend(self.newest[slot].take());
        self.newest[slot].insert(OpenWave::new(unstitched))
    }

    fn traced_wave(&mut self, at: Location, header: &Header) -> Option<&mut OpenWave> {
        if is_traced(at, header) { self.newest[usize::from(at.slot)].as_mut() } else { None }
    }

    fn save(&mut self, start: &WaveStart, header: &Header) {
        if let Some(&entry) = self.occupancy.running.get(&start.at) {
            self.occupancy.pending.push(start.record(false, entry));
            self.saved.insert(start.at, entry);
        }
        if let Some(wave) = self.traced_wave(start.at, header) {
            wave.save(start.time);
        }
    }

    fn restore(&mut self, start: &WaveStart, header: &Header, out: &mut Delivery<'_>) {
        let entry = self.saved.remove(&start.at).unwrap_or_default();
        self.occupancy.running.insert(start.at, entry);
        self.occupancy.pending.push(start.record(true, entry));
        match self.traced_wave(start.at, header) {
            Some(wave) if !wave.has_ended() => wave.restore(start.time),
            _ if is_traced(start.at, header) => self.open(start, header, out).restore(start.time),
            _ => {}
        }
    }

    pub fn end(&mut self, time: i64, at: Location, header: &Header) {
        if let Some(wave) = self.traced_wave(at, header) {
            wave.end(time);
        }
        let entry = self.occupancy.running.remove(&at);
        if entry.is_none() {
            // The wave is older than the trace.
            self.occupancy.earlier.push(Occupancy { start: true, ..at.end_record(0, Pc::NULL) });
        }
        self.occupancy.pending.push(at.end_record(time, entry.unwrap_or_default()));
    }

    /// The undelivered waves, by slot and then by age.
    pub fn into_waves(self) -> impl Iterator<Item = UnstitchedWave> {
        let slots = self.older.into_iter().zip(self.newest);
        slots.flat_map(|(older, newest)| older.into_iter().chain(newest)).map(OpenWave::into_unstitched)
    }
}
