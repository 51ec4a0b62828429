//! Wave starts and ends on every CU of the shader engine.

use std::collections::VecDeque;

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
    /// A wave that is older than the trace gets its start at the front.
    pub waiting: VecDeque<Occupancy>,
}

impl OccupancyLog {
    pub fn flush(&mut self, out: &mut Delivery<'_>) -> Flow {
        let records = self.waiting.make_contiguous();
        records.iter_mut().for_each(|record| out.markers.relocate(&mut record.pc));
        if !records.is_empty() {
            out.send(Record::Occupancy(records))?;
        }
        self.waiting.clear();
        Flow::Continue(())
    }

    pub fn flush_if_full(&mut self, out: &mut Delivery<'_>) -> Flow {
        if self.waiting.len() >= BATCH { self.flush(out) } else { Flow::Continue(()) }
    }
}
