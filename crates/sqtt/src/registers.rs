//! The compute registers whose writes the trace shows: where a kernel starts and what it holds.

use att_model::DispatchRecord;

use crate::Header;
use crate::bits::{Bits, Halves};
use crate::markers::Markers;
use crate::queue::Queue;

pub(crate) const THREADS_X: u32 = 0x07;
const THREADS_Z: u32 = 0x09;
pub(crate) const PROGRAM_LOW: u32 = 0x0C;
pub(crate) const PROGRAM_HIGH: u32 = 0x0D;
pub(crate) const PACKET_LOW: u32 = 0x0E;
pub(crate) const PACKET_HIGH: u32 = 0x0F;
pub(crate) const RESOURCES_1: u32 = 0x12;
pub(crate) const RESOURCES_2: u32 = 0x13;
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
            THREADS_X..=THREADS_Z => self.threads[(register - THREADS_X) as usize] = data,
            PROGRAM_LOW => self.program[queue.index()].low = data,
            PROGRAM_HIGH => self.program[queue.index()].high = data,
            PACKET_LOW => self.packet[queue.index()].low = data,
            PACKET_HIGH => self.packet[queue.index()].high = data,
            RESOURCES_1 => self.resources[0] = data,
            RESOURCES_2 => self.resources[1] = data,
            _ => {}
        }
    }

    /// Where the waves of that queue start.
    pub fn entry_address(&self, queue: Queue) -> u64 {
        (self.program[queue.index()].value() << 8).field(0..=47)
    }

    pub fn dispatch(&self, time: i64, queue: Queue, header: &Header, markers: &Markers) -> DispatchRecord {
        let [first, second] = self.resources;
        let first_rdna = header.gfxip > 9 && header.version == 1;
        let counts_sgprs = header.gfxip == 9 || first_rdna;
        DispatchRecord {
            time,
            me_id: queue.me,
            pipe_id: queue.pipe,
            user_sgprs: second.small(1..=5).into(),
            flags: first.dword(10..=11) | first.dword(14..=14) << 2 | second.dword(0..=0) << 3,
            vgprs: 8 * (first.dword(0..=5) + 1),
            sgprs: if counts_sgprs { 16 * (first.dword(7..=9) + 1) } else { 128 },
            lds_size: second.dword(15..=23) * lds_granule(header),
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
