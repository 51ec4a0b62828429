//! The compute registers whose writes the trace shows: where a kernel starts and what it holds.

use att_model::DispatchRecord;

use crate::Header;
use crate::bits::{Bits, Halves};
use crate::markers::Markers;
use crate::queue::Queue;

pub(crate) const NUM_THREAD_X: u32 = 0x07;
const NUM_THREAD_Z: u32 = 0x09;
pub(crate) const PGM_LO: u32 = 0x0C;
pub(crate) const PGM_HI: u32 = 0x0D;
pub(crate) const PACKET_LOW: u32 = 0x0E;
pub(crate) const PACKET_HIGH: u32 = 0x0F;
pub(crate) const PGM_RSRC1: u32 = 0x12;
pub(crate) const PGM_RSRC2: u32 = 0x13;
pub(crate) const TRACE_ENABLE: u32 = 0x1E;

#[derive(Debug, Default)]
pub(crate) struct Registers {
    program: [Halves; Queue::COUNT],
    packet: [Halves; Queue::COUNT],
    threads: [u32; 3],
    resources: [u32; 2],
}

impl Registers {
    pub fn write(&mut self, queue: Queue, register: u32, data: u32) {
        match register {
            NUM_THREAD_X..=NUM_THREAD_Z => self.threads[(register - NUM_THREAD_X) as usize] = data,
            PGM_LO => self.program[queue.index()].low = data,
            PGM_HI => self.program[queue.index()].high = data,
            PACKET_LOW => self.packet[queue.index()].low = data,
            PACKET_HIGH => self.packet[queue.index()].high = data,
            PGM_RSRC1 => self.resources[0] = data,
            PGM_RSRC2 => self.resources[1] = data,
            _ => {}
        }
    }

    /// Where the waves of that queue start.
    pub fn entry_address(&self, queue: Queue) -> u64 {
        (self.program[queue.index()].value() << 8).field(0..=47)
    }

    pub fn dispatch(&self, time: i64, queue: Queue, header: &Header, markers: &Markers) -> DispatchRecord {
        let [rsrc1, rsrc2] = self.resources;
        // After RDNA's first format, every wave gets all its SGPRs.
        let counts_sgprs = header.gfxip == 9 || header.version == 1;
        DispatchRecord {
            time,
            me_id: queue.me,
            pipe_id: queue.pipe,
            user_sgprs: rsrc2.small(1..=5).into(),
            flags: rsrc1.dword(10..=11) | rsrc1.dword(14..=14) << 2 | rsrc2.dword(0..=0) << 3,
            vgprs: 8 * (rsrc1.dword(0..=5) + 1),
            sgprs: if counts_sgprs { 16 * (rsrc1.dword(7..=9) + 1) } else { 128 },
            lds_size: rsrc2.dword(15..=23) * lds_granule(header),
            thread_dim: self.threads,
            packet_address: self.packet[queue.index()].value(),
            byte_offset: 0,
            entry: markers.locate(self.entry_address(queue)),
        }
    }
}

/// The bytes in one unit of the LDS size register.
pub(crate) fn lds_granule(header: &Header) -> u32 {
    if matches!((header.gfxip, header.version), (9, 6) | (10.., 1)) { 1280 } else { 512 }
}
