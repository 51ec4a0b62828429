//! Wave starts and ends on every CU of the shader engine.

use att_model::{Occupancy, Pc, Record, ShaderData};
use rustc_hash::FxHashMap;

use crate::delivery::{BATCH, Delivery, Flow};

/// A wave slot of the shader engine.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// The CU; from gfx10 on, the WGP with the shader array in bit 7.
    pub cu: u8,
    /// The SIMD, 0 to 3.
    pub simd: u8,
    /// The slot: 0 to 9 on gfx9, 0 to 31 later.
    pub slot: u8,
}

impl Location {
    /// The record of a wave's end here. A start is this with more fields set.
    pub(crate) fn end_record(self, time: i64, pc: Pc) -> Occupancy {
        Occupancy { pc, time, cu: self.cu, simd: self.simd, slot: self.slot, ..Occupancy::default() }
    }

    pub(crate) fn shader_data(self, time: i64, value: u64, flags: u8) -> ShaderData {
        ShaderData { time, value, cu: self.cu, simd: self.simd, slot: self.slot, flags }
    }
}

#[derive(Debug, Default)]
pub(crate) struct OccupancyLog {
    /// The entry point of the wave at each occupied location.
    pub running: FxHashMap<Location, Pc>,
    pub waiting: Vec<Occupancy>,
    /// The starts of waves that are older than the trace. Each belongs before all other records.
    pub earlier: Vec<Occupancy>,
    /// A batch has been streamed, so `earlier` cannot go in front any more.
    streamed: bool,
}

impl OccupancyLog {
    /// Sends all that waits.
    pub fn flush(&mut self, out: &mut Delivery<'_>) -> Flow {
        if !self.streamed {
            self.waiting.splice(..0, self.earlier.drain(..).rev());
        }
        self.send_waiting(out)?;
        self.earlier.reverse();
        out.flush(&mut self.earlier, |batch| Record::EarlierOccupancy(batch))
    }

    /// Sends a full batch, where the trace or the caller allows that before the end.
    pub fn flush_if_full(&mut self, double_buffered: bool, out: &mut Delivery<'_>) -> Flow {
        if double_buffered && !self.streamed && self.waiting.len() + self.earlier.len() >= BATCH {
            self.flush(out)?;
        } else if out.is_due_early(self.waiting.len()) {
            self.streamed = true;
            self.send_waiting(out)?;
        }
        Flow::Continue(())
    }

    fn send_waiting(&mut self, out: &mut Delivery<'_>) -> Flow {
        self.waiting.iter_mut().for_each(|record| out.markers.relocate(&mut record.pc));
        out.flush(&mut self.waiting, |batch| Record::Occupancy(batch))
    }
}
