//! RDNA (gfx10, gfx11, gfx12): from tokens to records.

pub(crate) mod layout;
mod ops;
mod realtime;
mod reorder;
mod scan;
mod slots;
mod token;
mod wave;

use std::hint::{cold_path, select_unpredictable};

use att_model::{Event, OtherSimd, Record, ShaderData};

use self::layout::{INIT_DISPATCH, Kind};
use self::ops::{Action, Op, Ops};
use self::realtime::RealtimeLog;
use self::reorder::{ReorderBuffer, Token};
use self::scan::Note;
use self::slots::{WaveSlots, WaveStart, location};
use self::token::Tokens;
use crate::bits::{self, Bits};
use crate::delivery::{Delivery, Flow, event};
use crate::markers::{Marker, Markers, USERDATA_2};
use crate::queue::Queue;
use crate::registers::{Registers, TRACE_ENABLE};
use crate::{Header, Outcome};

pub(crate) fn decode(bytes: &[u8], header: Header, out: &mut Delivery<'_>, outcome: &mut Outcome) -> Flow {
    out.send(Record::GfxIp(header.gfxip))?;
    match header.gfxip {
        10 => Decoder::<10>::new(header, out).run(bytes, outcome),
        11 => Decoder::<11>::new(header, out).run(bytes, outcome),
        _ => Decoder::<12>::new(header, out).run(bytes, outcome),
    }
}

pub(crate) fn scan_markers(bytes: &[u8], gfxip: u8, markers: &mut Markers) {
    match gfxip {
        10 => read_markers::<10>(bytes, markers),
        11 => read_markers::<11>(bytes, markers),
        _ => read_markers::<12>(bytes, markers),
    }
}

fn read_markers<const GFXIP: u8>(bytes: &[u8], markers: &mut Markers) {
    let mut tokens = Tokens::<GFXIP>::new(bytes, bytes.len());
    let mut skipped = ReorderBuffer::new();
    while let Some(write) = next_register_write(&mut tokens, &mut skipped) {
        if write.is_userdata(GFXIP) {
            markers.write(write.queue, write.data);
        }
    }
}

/// Where the hardware's last line ends, by the register write with which the profiler stops a trace.
pub(crate) fn gfx11_end(bytes: &[u8]) -> Option<usize> {
    let mut tokens = Tokens::<11>::new(bytes, bytes.len());
    let mut skipped = ReorderBuffer::new();
    while !next_register_write(&mut tokens, &mut skipped)?.stops_trace() {}
    Some(tokens.next_clean_line_end())
}

/// `skipped` is scratch space for the tokens before it.
fn next_register_write<const GFXIP: u8>(
    tokens: &mut Tokens<'_, GFXIP>,
    skipped: &mut ReorderBuffer<GFXIP>,
) -> Option<RegisterWrite> {
    loop {
        let token = tokens.next()?;
        if token.kind == Kind::Register {
            return Some(RegisterWrite::read(token.word));
        }
        // A register write is too long to be read in bulk, so none is missed.
        tokens.read_ahead(skipped);
        skipped.len = 0;
    }
}

struct RegisterWrite {
    queue: Queue,
    is_compute: bool,
    register: u32,
    data: u32,
}

impl RegisterWrite {
    fn read(token: u64) -> Self {
        let queue = Queue { me: token.small(9..=9), pipe: token.small(7..=8) };
        Self { queue, is_compute: token.flag(15), register: token.dword(16..=31), data: token.dword(32..=63) }
    }

    fn stops_trace(&self) -> bool {
        self.is_compute && self.register == TRACE_ENABLE && self.data == 0
    }

    fn is_userdata(&self, gfxip: u8) -> bool {
        self.register == USERDATA_2 && (gfxip == 10 || !self.is_compute)
    }
}

struct Decoder<'d, 'a, const GFXIP: u8> {
    header: Header,
    out: &'d mut Delivery<'a>,
    ops: Ops,
    slots: WaveSlots,
    registers: Registers,
    realtime: RealtimeLog,
    shader_data: Vec<ShaderData>,
    other_simd: Vec<OtherSimd>,
    /// A timestamp has told of a loss, and no event has reported it yet.
    unreported_loss: bool,
    data_lost: bool,
    unknown_tokens: u64,
}

impl<'d, 'a, const GFXIP: u8> Decoder<'d, 'a, GFXIP> {
    fn new(header: Header, out: &'d mut Delivery<'a>) -> Self {
        Self {
            header,
            out,
            ops: Ops::new(&header),
            slots: WaveSlots::default(),
            registers: Registers::default(),
            realtime: RealtimeLog::default(),
            shader_data: Vec::new(),
            other_simd: Vec::new(),
            unreported_loss: false,
            data_lost: false,
            unknown_tokens: 0,
        }
    }

    fn run(mut self, bytes: &[u8], outcome: &mut Outcome) -> Flow {
        let (tokens, on_own_thread) =
            (Tokens::<GFXIP>::new(bytes, outcome.used_bytes), self.out.more_threads() > 1);
        scan::scan(tokens, on_own_thread, &mut |tokens, note| {
            self.apply_all(tokens)?;
            match note {
                Note::Reached(offset) => self.out.progress(offset, self.slots.newest.iter_mut().flatten()),
                Note::PacketsLost => (self.unreported_loss, self.data_lost) = (true, true),
                Note::Realtime(reading, merges) => self.realtime.add(reading, merges, self.out)?,
                Note::End { was_cut } => outcome.cut_token = was_cut,
            }
            Flow::Continue(())
        })?;
        outcome.unknown_tokens = self.unknown_tokens;
        self.finish()
    }

    #[inline(never)]
    fn apply_all(&mut self, tokens: &[Token]) -> Flow {
        for token in tokens {
            att_model::prefetch::for_reading(token);
            self.apply(token)?;
        }
        Flow::Continue(())
    }

    #[inline(always)]
    fn apply(&mut self, token: &Token) -> Flow {
        let (kind, head, time) = (token.kind, token.word as u32, token.time);
        if matches!(kind, Kind::Valu | Kind::Inst) {
            return self.instruction(time, head, kind == Kind::Inst);
        }
        // Not rare, but this keeps the tests out of a jump table, which is predicted badly.
        cold_path();
        if kind == Kind::Ready {
            for slot in bits::ones(head.dword(8..=23)) {
                if let Some(wave) = &mut self.slots.newest[slot] {
                    wave.ready(time);
                }
            }
            return Flow::Continue(());
        }
        let slots = match kind {
            Kind::Immediate => 1 << head.field(7..=11),
            Kind::ImmediateMask => head.dword(8..=23),
            _ => return self.apply_rare(*token),
        };
        for slot in bits::ones(slots) {
            if let Some(wave) = &mut self.slots.newest[slot] {
                wave.immediate(time);
            }
        }
        Flow::Continue(())
    }

    /// INST and VALU tokens alternate at random, so they share one path.
    #[inline(always)]
    fn instruction(&mut self, time: i64, head: u32, is_inst: bool) -> Flow {
        // Before gfx12, the slot and the opcode of an INST token lie one bit higher.
        let fields = if GFXIP == 12 { head } else { (head & 0xF_FFFF) >> u32::from(is_inst) };
        let op = self.ops.get(select_unpredictable(is_inst, fields.field(12..=19) as usize, Ops::VALU));
        let slot = fields.field(7..=11) as usize;
        match &mut self.slots.newest[slot] {
            Some(wave) if op.action == Action::Issue && wave.is_running() => {
                wave.instruction(time, op, is_inst)
            }
            _ => return self.unusual_instruction(time, slot, *op, is_inst),
        }
        Flow::Continue(())
    }

    #[inline(never)]
    fn unusual_instruction(&mut self, time: i64, slot: usize, op: Op, is_inst: bool) -> Flow {
        if op.action == Action::OtherSimd {
            let wgp = self.header.target_cu;
            self.other_simd.push(OtherSimd { time, cycles: op.cycles, wgp, category: op.category });
            return self.out.flush_if_full(&mut self.other_simd, |batch| Record::OtherSimd(batch));
        }
        if let Some(wave) = &mut self.slots.newest[slot] {
            wave.any_instruction(time, op, is_inst, GFXIP);
        }
        Flow::Continue(())
    }

    #[inline(never)]
    fn apply_rare(&mut self, token: Token) -> Flow {
        let Token { word, time, .. } = token;
        match token.kind {
            Kind::NewPc => self.new_pc(time, word),
            Kind::WaveStart | Kind::WaveStartExtended => {
                let start = WaveStart::read(time, word, GFXIP, token.kind == Kind::WaveStartExtended);
                let entry = self.out.markers.locate(self.registers.entry_address(start.queue));
                self.slots.start(&start, entry, &self.header, self.unreported_loss, self.out)?;
            }
            Kind::WaveEnd => self.slots.end(time, location(word, GFXIP, 8, 15), &self.header),
            Kind::ShaderData | Kind::ShaderDataShort => {
                self.shader_data(time, word, token.kind == Kind::ShaderDataShort)?;
            }
            Kind::Register => self.register(time, &RegisterWrite::read(word))?,
            Kind::RegisterInit => self.register_init(time, word)?,
            Kind::Event => self.event(time, word)?,
            Kind::Misc => self.misc(time, word)?,
            Kind::Header => {
                self.header = Header::rdna(GFXIP, word);
                self.ops = Ops::new(&self.header);
            }
            _ => {
                self.unknown_tokens += u64::from(token.kind == Kind::Unknown);
                self.inert(time)?;
            }
        }
        Flow::Continue(())
    }

    /// A token that only moves the clock. AMD's decoder sends what is due at these, so this one does too.
    fn inert(&mut self, time: i64) -> Flow {
        self.realtime.flush_if_full(self.out)?;
        if std::mem::take(&mut self.unreported_loss) {
            self.out.event(time, Event::PACKET_LOSS)?;
        }
        Flow::Continue(())
    }

    fn new_pc(&mut self, time: i64, word: u64) {
        let (slot, dwords) = if GFXIP == 12 { (3..=7, 8..=62) } else { (11..=15, 16..=61) };
        let (slot, address) = (word.field(slot), 4 * word.field(dwords));
        if let Some(wave) = &mut self.slots.newest[slot as usize] {
            wave.jump_to(time, self.out.markers.locate(address));
        }
    }

    fn shader_data(&mut self, time: i64, word: u64, is_short: bool) -> Flow {
        // AMD's decoder drops those of gfx11 that have the EXEC bit.
        if GFXIP == 11 && word.flag(14) {
            return Flow::Continue(());
        }
        let (place, data) = if GFXIP == 12 { (10, 22) } else { (8, 20) };
        let after = data + if is_short { 8 } else { 32 };
        let from_trap_handler = GFXIP == 12 && word.field(after..=after + 1) != 0;
        let flags = u8::from(is_short) | u8::from(from_trap_handler) << 1;
        let at = location(word, GFXIP, place, place + 7);
        self.shader_data.push(at.shader_data(time, word.field(data..=after - 1), flags));
        self.out.flush_if_full(&mut self.shader_data, |batch| Record::ShaderData(batch))
    }

    fn register(&mut self, time: i64, write: &RegisterWrite) -> Flow {
        if write.is_userdata(GFXIP) {
            if let Some(Marker::Event(event)) = self.out.markers.write(write.queue, write.data) {
                self.out.send(Record::Event(Event { time, ..event }))?;
            }
        } else if write.is_compute {
            self.registers.write(write.queue, write.register, write.data);
        }
        Flow::Continue(())
    }

    fn register_init(&mut self, time: i64, word: u64) -> Flow {
        let launches_kernel = word.small(18..=19) == INIT_DISPATCH && word.flag(20);
        if !launches_kernel {
            return Flow::Continue(());
        }
        let queue = Queue { me: word.small(16..=17), pipe: word.small(14..=15) };
        let dispatch = self.registers.dispatch(time, queue, &self.header, &self.out.markers);
        self.out.send(Record::Dispatch(dispatch))
    }

    fn event(&mut self, time: i64, word: u64) -> Flow {
        let kind = match word.field(18..=23) {
            0x07 => event::CS_PARTIAL_FLUSH,
            0x28 => event::BOTTOM_OF_PIPE,
            0x04 | 0x06 | 0x14 | 0x16 => event::CACHE_FLUSH,
            0x36 => event::TRACE_FLUSH,
            _ => return Flow::Continue(()),
        };
        let (me_id, pipe_id) = (word.small(16..=16), word.small(14..=15));
        let flags = event::PER_PIPE | if word.flag(11) { event::AT_BOTTOM_OF_PIPE } else { 0 };
        self.out.send(Record::Event(Event { time, kind, me_id, pipe_id, flags, ..Event::default() }))
    }

    fn misc(&mut self, time: i64, word: u64) -> Flow {
        // Bit 16 tells of lost packets on gfx10, and of a counter sample later.
        let (lost, saves) = (GFXIP == 10 && word.flag(16), word.flag(19));
        self.data_lost |= lost;
        if saves {
            self.slots.newest.iter_mut().flatten().for_each(|wave| wave.suspended = true);
        }
        let events = [
            (lost, Event::PACKET_LOSS),
            (saves, event::SAVE_CONTEXT),
            (word.flag(20), event::TRACE_STALL_BEGIN),
            (word.flag(21), event::TRACE_STALL_END),
            (word.flag(22), event::POWER_STALL_BEGIN),
            (word.flag(23), event::POWER_STALL_END),
            (word.flag(17), event::CACHE_RINSE),
            (GFXIP > 10 && word.flag(16), event::COUNTER_SAMPLE),
        ];
        for (happened, kind) in events {
            if happened {
                self.out.event(time, kind)?;
            }
        }
        Flow::Continue(())
    }

    fn finish(mut self) -> Flow {
        self.slots.occupancy.flush(self.out)?;
        self.realtime.flush(self.out)?;
        self.out.flush(&mut self.shader_data, |batch| Record::ShaderData(batch))?;
        self.out.flush(&mut self.other_simd, |batch| Record::OtherSimd(batch))?;
        self.out.close(self.slots.into_waves(), self.data_lost)
    }
}
