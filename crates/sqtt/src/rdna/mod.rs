//! RDNA (gfx10, gfx11, gfx12): from tokens to records.

mod ops;
mod order;
mod realtime;
mod slots;
pub(crate) mod token;
mod wave;

use std::ops::ControlFlow::{self, Continue};

use att_model::{Event, OtherSimd, Realtime, Record, ShaderData};

use self::ops::{Action, Ops};
use self::order::Reorder;
use self::realtime::Readings;
use self::slots::{Slots, Start, location};
use self::token::{Kind, Stream, Token, Tokens};
use crate::bits::{self, Bits};
use crate::delivery::{Delivery, Flow, event};
use crate::markers::{Marker, Markers, USERDATA_2};
use crate::registers::{Queue, Registers};
use crate::{Header, Outcome};

/// The clock wraps here, after 18 years at 2 GHz, so that no sum of times can overflow.
const CLOCK_MASK: i64 = (1 << 60) - 1;

pub(crate) fn decode(bytes: &[u8], header: Header, out: &mut Delivery<'_>, outcome: &mut Outcome) -> Flow {
    out.send(Record::GfxIp(header.gfxip))?;
    let stream = Stream { bytes, used: outcome.used_bytes };
    match header.gfxip {
        10 => Decoder::<10>::new(stream, header, out).run(outcome),
        11 => Decoder::<11>::new(stream, header, out).run(outcome),
        _ => Decoder::<12>::new(stream, header, out).run(outcome),
    }
}

pub(crate) fn scan_markers(bytes: &[u8], gfxip: u8, markers: &mut Markers) {
    let stream = Stream { bytes, used: bytes.len() };
    let mut tokens = Tokens::new(stream, gfxip);
    while let Some(token) = tokens.next() {
        match token.kind {
            Kind::WaveStartExtended => tokens.skip_extensions(),
            Kind::Register => {
                let write = RegisterWrite::read(stream.wide(token.start));
                if write.is_userdata(gfxip) {
                    markers.write(write.queue, write.data);
                }
            }
            _ => {}
        }
    }
}

struct RegisterWrite {
    queue: Queue,
    is_compute: bool,
    register: u32,
    data: u32,
}

impl RegisterWrite {
    fn read(token: u128) -> Self {
        let queue = Queue { me: token.small(9..=9), pipe: token.small(7..=8) };
        Self { queue, is_compute: token.flag(15), register: token.dword(16..=31), data: token.dword(32..=63) }
    }

    fn is_userdata(&self, gfxip: u8) -> bool {
        self.register == USERDATA_2 && (gfxip == 10 || !self.is_compute)
    }
}

struct Decoder<'d, 'a, const GFXIP: u8> {
    stream: Stream<'d>,
    header: Header,
    out: &'d mut Delivery<'a>,
    ops: Ops,
    slots: Slots,
    registers: Registers,
    realtime: Readings,
    shader_data: Vec<ShaderData>,
    other_simd: Vec<OtherSimd>,
    /// A timestamp has told of a loss, and no event has reported it yet.
    fresh_loss: bool,
    data_lost: bool,
    unknown_tokens: u64,
}

impl<'d, 'a, const GFXIP: u8> Decoder<'d, 'a, GFXIP> {
    fn new(stream: Stream<'d>, header: Header, out: &'d mut Delivery<'a>) -> Self {
        Self {
            stream,
            header,
            out,
            ops: Ops::new(&header),
            slots: Slots::default(),
            registers: Registers::default(),
            realtime: Readings::default(),
            shader_data: Vec::new(),
            other_simd: Vec::new(),
            fresh_loss: false,
            data_lost: false,
            unknown_tokens: 0,
        }
    }

    fn run(mut self, outcome: &mut Outcome) -> Flow {
        let mut tokens = Tokens::new(self.stream, GFXIP);
        let mut reorder = Reorder::default();
        while let Some(token) = tokens.next() {
            match token.kind {
                Kind::Time => continue,
                Kind::Timestamp => {
                    tokens.clock = self.timestamp(token, tokens.in_tail())?;
                    continue;
                }
                Kind::WaveStartExtended => tokens.skip_extensions(),
                _ => {}
            }
            if GFXIP == 12 {
                self.apply(token)?;
            } else {
                reorder.push(token, tokens.in_tail(), |token| self.apply(token))?;
            }
        }
        reorder.enter_tail(&mut |token| self.apply(token))?;
        // Unless it still holds tokens, AMD's decoder reads one more, an inert one at time 0.
        if reorder.is_empty() {
            self.inert(0)?;
        }
        reorder.release(|token| self.apply(token))?;
        outcome.cut_token = tokens.was_cut();
        outcome.unknown_tokens = self.unknown_tokens;
        self.finish()
    }

    /// Returns the clock after it.
    #[inline(never)]
    fn timestamp(&mut self, token: Token, in_tail: bool) -> ControlFlow<(), i64> {
        let word = self.stream.wide(token.start);
        let (value, is_realtime, is_loss) = match GFXIP {
            10 if word.flag(14) == word.flag(15) => return Continue(token.time),
            10 => (word.field(16..=63), word.flag(15), false),
            11 => (word.field(12..=47), word.flag(9), word.flag(8)),
            _ => (word.field(12..=63), word.flag(7), word.flag(8)),
        };
        if !is_realtime {
            self.fresh_loss |= is_loss;
            self.data_lost |= is_loss;
            return Continue((token.time + value as i64) & CLOCK_MASK);
        }
        if !is_loss && value != 0 {
            let merges = in_tail != (GFXIP == 12);
            self.realtime.add(
                Realtime { shader_clock: token.time, realtime_clock: value },
                merges,
                self.out,
            )?;
        }
        Continue(token.time)
    }

    #[inline(always)]
    fn apply(&mut self, token: Token) -> Flow {
        let Token { kind, head, time, .. } = token;
        let waves = &mut self.slots.newest;
        match kind {
            Kind::Valu => waves[head.field(7..=11) as usize].iter_mut().for_each(|wave| wave.valu(time)),
            Kind::Inst => {
                return self.instruction(time, if GFXIP == 12 { head << 1 } else { head & 0xF_FFFF });
            }
            Kind::Immediate => {
                waves[head.field(7..=11) as usize].iter_mut().for_each(|wave| wave.immediate(time))
            }
            Kind::ImmediateMask => {
                for slot in bits::ones(head.dword(8..=23)) {
                    waves[slot].iter_mut().for_each(|wave| wave.immediate(time));
                }
            }
            Kind::Ready => {
                for slot in bits::ones(head.dword(8..=23)) {
                    waves[slot].iter_mut().for_each(|wave| wave.ready(time));
                }
            }
            _ => return self.other(token),
        }
        Flow::Continue(())
    }

    #[inline(always)]
    fn instruction(&mut self, time: i64, token: u32) -> Flow {
        let op = self.ops.get(token.small(13..=20));
        if op.action == Action::OtherSimd {
            let wgp = self.header.target_cu;
            self.other_simd.push(OtherSimd { time, cycles: op.cycles, wgp, category: op.category });
            return self.out.flush_if_full(&mut self.other_simd, |batch| Record::OtherSimd(batch));
        }
        if let Some(wave) = &mut self.slots.newest[token.field(8..=12) as usize] {
            wave.instruction(time, op, GFXIP);
        }
        Flow::Continue(())
    }

    #[inline(never)]
    fn other(&mut self, token: Token) -> Flow {
        let (word, time) = (self.stream.wide(token.start), token.time);
        match token.kind {
            Kind::NewPc => self.new_pc(token, word),
            Kind::WaveStart | Kind::WaveStartExtended => {
                let start = Start::read(time, word, GFXIP, token.kind == Kind::WaveStartExtended);
                let entry = self.out.markers.locate(self.registers.entry_address(start.queue));
                self.slots.start(&start, entry, &self.header, self.fresh_loss, self.out)?;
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
                self.header = Header::rdna(GFXIP, word as u64);
                self.ops = Ops::new(&self.header);
                self.out.omits_barrier_waits = self.header.omits_barrier_waits();
            }
            _ => {
                self.unknown_tokens += u64::from(token.kind == Kind::Unknown);
                self.inert(time)?;
            }
        }
        Flow::Continue(())
    }

    fn inert(&mut self, time: i64) -> Flow {
        self.realtime.flush_if_full(self.out)?;
        if std::mem::take(&mut self.fresh_loss) {
            self.out.event(time, Event::PACKET_LOSS)?;
        }
        Flow::Continue(())
    }

    fn new_pc(&mut self, token: Token, word: u128) {
        let (slot, pc) = match GFXIP {
            // AMD's decoder reads this one a byte too early.
            12 if self.stream.is_late(token.start) => (word.field(3..=7), word.field(8..=62)),
            12 => (word.field(11..=15), word.field(16..=70)),
            _ => (word.field(11..=15), word.field(16..=61)),
        };
        if let Some(wave) = &mut self.slots.newest[slot as usize] {
            wave.jump_to(token.time, self.out.markers.locate(pc << 2));
        }
    }

    fn shader_data(&mut self, time: i64, word: u128, is_short: bool) -> Flow {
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

    fn register_init(&mut self, time: i64, word: u128) -> Flow {
        if word.field(18..=19) != 2 || !word.flag(20) {
            return Flow::Continue(());
        }
        let queue = Queue { me: word.small(16..=17), pipe: word.small(14..=15) };
        let dispatch = self.registers.dispatch(time, queue, &self.header, &self.out.markers);
        self.out.send(Record::Dispatch(dispatch))
    }

    fn event(&mut self, time: i64, word: u128) -> Flow {
        let kind = match word.field(18..=23) {
            0x07 => event::CS_PARTIAL_FLUSH,
            0x28 => event::BOTTOM_OF_PIPE,
            0x04 | 0x06 | 0x14 | 0x16 => event::CACHE_FLUSH,
            0x36 => event::TRACE_FLUSH,
            _ => return Flow::Continue(()),
        };
        let (me_id, pipe_id) = (word.small(16..=16), word.small(14..=15));
        let flags = 1 | u16::from(word.flag(11)) << 1;
        self.out.send(Record::Event(Event { time, kind, me_id, pipe_id, flags, ..Event::default() }))
    }

    fn misc(&mut self, time: i64, word: u128) -> Flow {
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
        events.into_iter().filter(|event| event.0).try_for_each(|(_, kind)| self.out.event(time, kind))
    }

    fn finish(mut self) -> Flow {
        self.slots.occupancy.flush(self.out)?;
        self.realtime.flush(self.out)?;
        self.out.flush(&mut self.shader_data, |batch| Record::ShaderData(batch))?;
        self.out.flush(&mut self.other_simd, |batch| Record::OtherSimd(batch))?;
        self.out.close(self.slots.into_waves(), self.data_lost)
    }
}
