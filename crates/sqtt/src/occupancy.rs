//! Wave starts and ends on every CU of the shader engine.

use att_model::{Occupancy, Pc, Record};
use rustc_hash::FxHashMap;

use crate::delivery::{BATCH, Delivery, Flow};
use crate::location::Location;

#[derive(Debug, Default)]
pub(crate) struct OccupancyLog {
    /// The entry point of the wave at each occupied location.
    pub running: FxHashMap<Location, Pc>,
    pub pending: Vec<Occupancy>,
    /// The starts of waves that are older than the trace. Each belongs before all other records.
    pub earlier: Vec<Occupancy>,
    /// A batch has been streamed, so `earlier` cannot go in front any more.
    streamed: bool,
}

impl OccupancyLog {
    /// Sends all that waits.
    pub fn flush(&mut self, out: &mut Delivery<'_>) -> Flow {
        if !self.streamed {
            self.pending.splice(..0, self.earlier.drain(..).rev());
        }
        self.send_pending(out)?;
        self.earlier.reverse();
        out.flush(&mut self.earlier, |batch| Record::EarlierOccupancy(batch))
    }

    /// Sends a full batch, where the trace or the caller allows that before the end.
    pub fn flush_if_full(&mut self, double_buffered: bool, out: &mut Delivery<'_>) -> Flow {
        if double_buffered && !self.streamed && self.pending.len() + self.earlier.len() >= BATCH {
            self.flush(out)?;
        } else if out.is_due_early(self.pending.len()) {
            self.streamed = true;
            self.send_pending(out)?;
        }
        Flow::Continue(())
    }

    fn send_pending(&mut self, out: &mut Delivery<'_>) -> Flow {
        self.pending.iter_mut().for_each(|record| out.markers.relocate(&mut record.pc));
        out.flush(&mut self.pending, |batch| Record::Occupancy(batch))
    }
}
