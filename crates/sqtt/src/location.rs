//! Where in a shader engine a wave runs.

use att_model::{Occupancy, Pc, ShaderData};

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
