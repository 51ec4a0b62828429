//! gfx9 and CDNA (gfx90a, gfx942, gfx950): from tokens to records.

mod bulk;
pub(crate) mod clock;
mod counters;
pub(crate) mod op;
mod order;
mod scan;
mod step;
pub(crate) mod token;
mod wave;

use att_model::{Event, Occupancy, Pc, RELAY_BATCH, Realtime, Record, ShaderData};
use fearless_simd::{Level, dispatch};

use self::clock::{RealtimeWords, USERDATA_3};
use self::counters::Counters;
use self::scan::{Batch, Scanner};
use self::step::{PLACES, SLOTS, place};
use self::token::{Token, Tokens, misc};
use self::wave::{OpenWave, TrapState};
use crate::bits::Bits;
use crate::delivery::{Delivery, Flow, event};
use crate::location::Location;
use crate::markers::{Marker, Markers, USERDATA_2};
use crate::occupancy::OccupancyLog;
use crate::queue::Queue;
use crate::registers::Registers;
use crate::{Failure, FailureKind, Header, Outcome, ahead};

pub(crate) const DISPATCH_INITIATOR: u32 = 0x00;
const PIPELINE_EVENT: u32 = 0x7F;
const PARTIAL_FLUSH: u32 = 7;
/// A start token with more lanes than this launches a context save or restore.
const LANES: u8 = 64;

/// Why the tokens are not read on.
enum Halt {
    Sink,
    Damaged,
}

fn halt_on_break(flow: Flow) -> Result<(), Halt> {
    if flow.is_break() { Err(Halt::Sink) } else { Ok(()) }
}

pub(crate) fn decode(bytes: &[u8], header: Header, out: &mut Delivery<'_>, outcome: &mut Outcome) -> Flow {
    out.send(Record::GfxIp(9))?;
    let (on_own_thread, used_bytes) = (out.more_threads() > 1, outcome.used_bytes);
    let mut decoder = Decoder::new(header, out, used_bytes);
    let scanner = || Scanner::new(Tokens::new(bytes, used_bytes));
    let apply = &mut |batch: &mut Batch| match decoder.apply_batch(batch) {
        Ok(()) => {
            outcome.cut_token = batch.was_cut;
            Flow::Continue(())
        }
        Err((Halt::Sink, _)) => Flow::Break(()),
        Err((Halt::Damaged, offset)) => {
            outcome.failure = Some(Failure { kind: FailureKind::Damaged, offset });
            Flow::Break(())
        }
    };
    let scan_ahead = |filled: &mut ahead::Filled<'_, Batch>| scanner().scan(filled);
    let flow = on_own_thread.then(|| ahead::on_own_thread(scan_ahead, RELAY_BATCH / 8, apply));
    let flow = flow.flatten().unwrap_or_else(|| scanner().scan(apply));
    if flow.is_break() && outcome.failure.is_none() { flow } else { decoder.finish() }
}

pub(crate) fn scan_markers(bytes: &[u8], markers: &mut Markers) {
    let mut tokens = Tokens::new(bytes, bytes.len());
    dispatch!(Level::new(), simd => {
        while let Some(token) = tokens.next() {
            if let Some((USERDATA_2, word)) = token.register_write() {
                markers.write(token.queue(), word);
            }
            while tokens.next_run(simd).is_some() {}
        }
    });
}

struct Decoder<'d, 'a> {
    header: Header,
    out: &'d mut Delivery<'a>,
    /// The waves of the target CU, by their [`place`].
    waves: [Option<Box<OpenWave>>; PLACES],
    /// Tells when INST tokens are due; see [`OpenWave::complete`].
    phase: u8,
    registers: Registers,
    occupancy: OccupancyLog,
    counters: Counters,
    realtime_words: RealtimeWords,
    realtime: Vec<Realtime>,
    shader_data: Vec<ShaderData>,
    data_lost: bool,
}

impl<'d, 'a> Decoder<'d, 'a> {
    fn new(header: Header, out: &'d mut Delivery<'a>, trace_bytes: usize) -> Self {
        Self {
            header,
            out,
            waves: [const { None }; _],
            phase: 15,
            registers: Registers::default(),
            occupancy: OccupancyLog::default(),
            counters: Counters::new(trace_bytes),
            realtime_words: RealtimeWords::default(),
            realtime: Vec::new(),
            shader_data: Vec::new(),
            data_lost: false,
        }
    }

    #[cold]
    fn open(&mut self, at: Location, time: i64) -> &mut OpenWave {
        let wave = Box::new(OpenWave::new(self.out.open_wave(at, time)));
        self.slot(at).insert(wave)
    }

    fn slot(&mut self, at: Location) -> &mut Option<Box<OpenWave>> {
        &mut self.waves[place(at.simd, at.slot)]
    }

    fn is_on_target(&self, token: Token) -> bool {
        token.location().cu == self.header.target_cu && !token.is_of_second_array()
    }

    fn apply(&mut self, time: i64, token: Token) -> Result<(), Halt> {
        match token.kind() {
            token::WAVE_START | token::WAVE_ALLOC | token::WAVE_END | token::SHADER_DATA
                if usize::from(token.location().slot) >= SLOTS =>
            {
                return Err(Halt::Damaged);
            }
            token::WAVE_START => self.wave_start(time, token),
            token::WAVE_END => halt_on_break(self.wave_end(time, token))?,
            token::SHADER_DATA => {
                self.shader_data.push(token.location().shader_data(time, token.0.field(16..=47), 0));
                halt_on_break(
                    self.out.flush_if_full(&mut self.shader_data, |batch| Record::ShaderData(batch)),
                )?;
            }
            token::INST_PC if token.0.field(5..=8) as usize >= SLOTS => return Err(Halt::Damaged),
            token::INST_PC => {
                if let Some(wave) = &mut self.waves[token.0.field(5..=10) as usize] {
                    wave.jump_to(self.out.markers.locate(token.0.field(16..=63) * 4));
                }
            }
            token::PERF if !token.is_of_second_array() => {
                self.counters.sample(time, token.0);
                if self.out.is_due_early(self.counters.samples.len()) {
                    halt_on_break(
                        self.out.flush(&mut self.counters.samples, |batch| Record::Counters(batch)),
                    )?;
                }
            }
            token::MISC => halt_on_break(self.misc(time, token.0.field(13..=15)))?,
            token::REG => halt_on_break(self.userdata(time, token))?,
            token::REG_CS | token::REG_CS_PRIVILEGED => halt_on_break(self.compute_register(time, token))?,
            _ => {}
        }
        Ok(())
    }

    fn wave_start(&mut self, time: i64, token: Token) {
        let (at, lanes) = (token.location(), token.0.small(22..=28));
        let queue = Queue { me: token.0.small(18..=19), pipe: token.0.small(16..=17) };
        let entry = self.out.markers.locate(self.registers.entry_address(queue));
        if self.is_on_target(token) {
            if lanes > LANES {
                if let Some(wave) = self.slot(at) {
                    wave.switch_context(time);
                }
                return;
            }
            if self.slot(at).is_none() {
                let unstitched = &mut self.open(at, time).unstitched;
                unstitched.anchors.enter(entry);
                unstitched.wave.dispatcher = queue.dispatcher();
                unstitched.wave.workgroup_id = lanes;
            }
        }
        if self.occupancy.running.insert(at, entry).is_none() {
            self.occupancy.pending.push(Occupancy {
                start: true,
                me_id: queue.me,
                pipe_id: queue.pipe,
                is_ext: true,
                workgroup_id: token.0.small(29..=31),
                ..at.end_record(time, entry)
            });
        }
    }

    fn wave_end(&mut self, time: i64, token: Token) -> Flow {
        let at = token.location();
        if self.is_on_target(token) {
            let Some(wave) = self.slot(at).take_if(|wave| wave.trap_state == TrapState::Active) else {
                return Flow::Continue(());
            };
            self.out.wave(wave.into_unstitched(Some(time)))?;
        }
        let record = |time, pc| Occupancy { is_ext: true, ..at.end_record(time, pc) };
        if let Some(entry) = self.occupancy.running.remove(&at) {
            self.occupancy.pending.push(record(time, entry));
        } else if !self.data_lost {
            // With no packet lost, an end without a start is that of a wave older than the trace.
            self.occupancy.earlier.push(Occupancy { start: true, ..record(0, Pc::NULL) });
            self.occupancy.pending.push(record(0, Pc::NULL));
        }
        self.occupancy.flush_if_full(self.header.double_buffered, self.out)
    }

    fn misc(&mut self, time: i64, kind: u64) -> Flow {
        let kind = match kind {
            misc::PACKET_LOST => {
                self.data_lost = true;
                Event::PACKET_LOSS
            }
            misc::SAVE_CONTEXT => {
                self.waves.iter_mut().flatten().for_each(|wave| wave.trap_state = TrapState::SaveRequested);
                event::SAVE_CONTEXT
            }
            misc::STALL_BEGIN => event::TRACE_STALL_BEGIN,
            misc::STALL_END => event::TRACE_STALL_END,
            _ => return Flow::Continue(()),
        };
        self.out.event(time, kind)
    }

    fn userdata(&mut self, time: i64, token: Token) -> Flow {
        match token.register_write() {
            Some((USERDATA_2, word)) => match self.out.markers.write(token.queue(), word) {
                Some(Marker::Event(event)) => {
                    self.out.send(Record::Event(Event { time, flags: event::PER_PIPE, ..event }))?
                }
                Some(Marker::CounterInterval(cycles)) => self.counters.set_interval(cycles),
                None => {}
            },
            Some((USERDATA_3, word)) if self.out.markers.enabled() => {
                let reading = self.realtime_words.write(word);
                self.realtime
                    .extend(reading.map(|clock| Realtime { shader_clock: time, realtime_clock: clock }));
                if self.out.is_due_early(self.realtime.len()) {
                    self.out.flush(&mut self.realtime, |batch| Record::Realtime(batch))?;
                }
            }
            _ => {}
        }
        Flow::Continue(())
    }

    fn compute_register(&mut self, time: i64, token: Token) -> Flow {
        let queue = token.queue();
        match (token.0.dword(9..=15), token.0.dword(16..=47)) {
            (DISPATCH_INITIATOR, data) if data.flag(0) => {
                let dispatch = self.registers.dispatch(time, queue, &self.header, &self.out.markers);
                self.out.send(Record::Dispatch(dispatch))
            }
            (PIPELINE_EVENT, PARTIAL_FLUSH) => self.out.send(Record::Event(Event {
                time,
                kind: event::CS_PARTIAL_FLUSH,
                me_id: queue.me,
                pipe_id: queue.pipe,
                ..Event::default()
            })),
            (register, data) => {
                self.registers.write(queue, register, data);
                Flow::Continue(())
            }
        }
    }

    fn finish(mut self) -> Flow {
        self.occupancy.flush(self.out)?;
        self.out.flush(&mut self.realtime, |batch| Record::Realtime(batch))?;
        self.out.flush(&mut self.shader_data, |batch| Record::ShaderData(batch))?;
        self.out
            .close(self.waves.into_iter().flatten().map(|wave| wave.into_unstitched(None)), self.data_lost)?;
        self.out.flush(&mut self.counters.finish(), |batch| Record::Counters(batch))
    }
}
